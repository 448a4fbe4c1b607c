"""What happens where a part's visible edge ends.

Something that lies on the part has an edge of its own, which crosses the outline there. Where a stranger's material
simply ends, its edge only turns inward. This tells the two apart whatever their colours.
"""

import numpy as np

from recognition.compiling import kernel
from recognition.tracing.edges import NX, NY, STRENGTH, X, Y
from recognition.verification.pairing import Picture
from recognition.verification.states import CORNER, COVERED, OUTSIDE, row_of, runs_of

SHORTEST_GAP = 9.0  # pixels
WINDOW = 15  # pixels to each side of the end
NEAREST = 3.0  # pixels from the outline. Nearer, all edges are bent by the junction
BEHIND, AHEAD = 5.0, 10.0  # pixels along the outline, between which another edge must meet it
LEAST_VOTES = 6
_SLOPES = 8
FADES, TURNS_IN, TURNS_OUT, CROSSED = range(4)


@kernel
def junction_measures(
    pairs: np.ndarray, states: np.ndarray, firsts: np.ndarray, picture: Picture, spacing: float
) -> tuple[float, float, float, float]:
    """Of the gaps' ends, the share that are crossed and how many turn in and out; and how much gap they account for.

    An end at the frame or at a found part counts as crossed. A gap between two crossed ends is accounted for.
    """
    gaps, votes = runs_of(states > CORNER, firsts), np.empty((2, _SLOPES + 1), np.int32)
    kinds, accounted, total = np.zeros(4), 1.0, 1.0
    for gap in range(len(gaps)):
        size, length = gaps[gap, 1], gaps[gap, 3]
        if length * spacing < SHORTEST_GAP or length == size:
            continue
        crossed = 0
        for end, onward in ((0, 1), (length - 1, -1)):
            kind, step = -1, 0
            while kind < 0 and step < min(length, AHEAD / spacing):
                kind = CROSSED if OUTSIDE <= states[row_of(gaps, gap, end + onward * step)] <= COVERED else -1
                step += 1
            if kind < 0:
                tip = row_of(gaps, gap, (end - 2 * onward) % size)
                kind = _kind_of_end(pairs, tip, row_of(gaps, gap, end), picture, votes)
            kinds[kind] += 1
            crossed += kind == CROSSED
        accounted, total = accounted + length * crossed**2 / 4, total + length
    return (
        (kinds[CROSSED] + 0.5) / (kinds.sum() + 0.5),
        np.sqrt(kinds[TURNS_IN]),
        np.sqrt(kinds[TURNS_OUT]),
        accounted / total,
    )


@kernel
def _kind_of_end(pairs: np.ndarray, tip: int, beyond: int, picture: Picture, votes: np.ndarray) -> int:
    """Each salient edge nearby that points at the end votes for its side and its slope."""
    _, table, number_at, salient = picture
    x, y, nx, ny = pairs[tip, X], pairs[tip, Y], pairs[tip, NX], pairs[tip, NY]
    sense = 1 if (pairs[beyond, Y] - y) * nx - (pairs[beyond, X] - x) * ny > 0 else -1
    (height, width), faintest = number_at.shape, 0.1 * pairs[tip, STRENGTH]
    votes[:] = 0
    for line in range(max(int(y) - WINDOW, 0), min(int(y) + WINDOW + 1, height)):
        for column in range(max(int(x) - WINDOW, 0), min(int(x) + WINDOW + 1, width)):
            edge = number_at[np.uint32(line), np.uint32(column)]
            if edge < 0 or not salient[edge] or table[edge, STRENGTH] < faintest:
                continue
            dx, dy = table[edge, X] - x, table[edge, Y] - y
            along, out = sense * (dy * nx - dx * ny), dx * nx + dy * ny
            forward = sense * (table[edge, NX] * nx + table[edge, NY] * ny)
            outward = table[edge, NX] * ny - table[edge, NY] * nx
            if abs(out) > NEAREST and abs(outward) > 0.3 and -BEHIND <= along - out * forward / outward <= AHEAD:
                votes[int(out > 0), int((1 + (forward if outward > 0 else -forward)) * _SLOPES / 2)] += 1
    within = without = 0
    for slope in range(_SLOPES):
        within = max(within, votes[0, slope] + votes[0, slope + 1])
        without = max(without, votes[1, slope] + votes[1, slope + 1])
    return TURNS_IN * (within >= LEAST_VOTES) + TURNS_OUT * (without >= LEAST_VOTES)
