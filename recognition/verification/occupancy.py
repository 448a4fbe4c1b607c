"""What the parts found so far take up: the edges that they explain and the ground that they cover."""

import cv2
import numpy as np

from recognition.compiling import kernel
from recognition.tracing.edges import X, Y
from recognition.tracing.scenes import TracedScene
from recognition.verification.matches import Match
from recognition.verification.states import CORNER, COVER_CELL

NOBODY = 0


class Occupancy:
    def __init__(self, scene: TracedScene) -> None:
        self._number_at = scene.edges.number_at
        self.matches: dict[int, Match] = {}
        self.owners = np.full(len(scene.edges.table), NOBODY, np.int32)  # for each edge, a key of `matches`
        self.cover = np.zeros((scene.size[1] // COVER_CELL + 1, scene.size[0] // COVER_CELL + 1), np.uint8)

    def add(self, key: int, match: Match) -> None:
        self.matches[key] = match
        self.claim(key, match)
        window, mask = self._footprint(match)
        window += mask

    def remove(self, key: int) -> None:
        match = self.matches.pop(key)
        _hand_over(self.owners, key, NOBODY, match.pairs, match.states, _reach(match), self._number_at)
        window, mask = self._footprint(match)
        window -= mask

    def claim(self, key: int, match: Match) -> None:
        """Give a match the free edges along its supported outline, and no more."""
        _hand_over(self.owners, NOBODY, key, match.pairs, match.states, _reach(match), self._number_at)

    def explained(self, points: np.ndarray) -> np.ndarray:
        return _are_owned(self.owners, np.ascontiguousarray(points, float), self._number_at)

    def _footprint(self, match: Match) -> tuple[np.ndarray, np.ndarray]:
        rings = [(ring / COVER_CELL).astype(np.int32) for ring in match.outline.rings]
        x, y, width, height = cv2.boundingRect(rings[0])
        left, top = max(x, 0), max(y, 0)
        window = self.cover[top : max(y + height, 0), left : max(x + width, 0)]
        mask = np.zeros_like(window)
        return window, cv2.fillPoly(mask, rings, 1, offset=(-left, -top)) if mask.size else mask


def _reach(match: Match) -> int:
    _, swell, spread, spacing = match.fit
    return round(max(abs(swell) + min(3 * spread, 4), spacing / 2) + 0.51)


@kernel
def _hand_over(
    owners: np.ndarray, former: int, new: int, pairs: np.ndarray, states: np.ndarray, reach: int, number_at: np.ndarray
) -> None:
    height, width = number_at.shape
    for row in range(len(pairs)):
        if states[row] <= CORNER:
            x, y = int(pairs[row, X] + 0.5), int(pairs[row, Y] + 0.5)
            for line in range(max(y - reach, 0), min(y + reach + 1, height)):
                for column in range(max(x - reach, 0), min(x + reach + 1, width)):
                    if number_at[line, column] >= 0 and owners[number_at[line, column]] == former:
                        owners[number_at[line, column]] = new


@kernel
def _are_owned(owners: np.ndarray, points: np.ndarray, number_at: np.ndarray) -> np.ndarray:
    """Whether each point has an owned edge in its pixel or the next."""
    height, width = number_at.shape
    answers = np.zeros(len(points), np.bool_)
    for row in range(len(points)):
        x, y = int(points[row, 0] + 0.5), int(points[row, 1] + 0.5)
        for dx, dy in ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)):
            if 0 <= x + dx < width and 0 <= y + dy < height and number_at[y + dy, x + dx] >= 0:
                answers[row] = owners[number_at[y + dy, x + dx]] != NOBODY
                break
    return answers
