"""Which edges a match explains."""

import numpy as np

from recognition.compiling import kernel
from recognition.tracing.edges import X, Y
from recognition.verification.states import CORNER


@kernel
def claim_edges(claimed: np.ndarray, pairs: np.ndarray, states: np.ndarray, reach: int, number_at: np.ndarray) -> None:
    """Mark every edge within `reach` pixels of the supported outline."""
    height, width = number_at.shape
    for row in range(len(pairs)):
        if states[row] <= CORNER:
            x, y = round(pairs[row, X]), round(pairs[row, Y])
            for line in range(max(y - reach, 0), min(y + reach + 1, height)):
                for column in range(max(x - reach, 0), min(x + reach + 1, width)):
                    if number_at[line, column] >= 0:
                        claimed[number_at[line, column]] = True


@kernel
def are_claimed(claimed: np.ndarray, points: np.ndarray, number_at: np.ndarray) -> np.ndarray:
    """Whether each point has a claimed edge in its pixel or the next."""
    height, width = number_at.shape
    answers = np.zeros(len(points), np.bool_)
    for row in range(len(points)):
        x, y = round(points[row, 0]), round(points[row, 1])
        for line in range(max(y - 1, 0), min(y + 2, height)):
            for column in range(max(x - 1, 0), min(x + 2, width)):
                answers[row] |= number_at[line, column] >= 0 and claimed[number_at[line, column]]
    return answers
