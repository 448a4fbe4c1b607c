"""Which ways the salient edges face around each place, so that a guess can be tested by one look-up a point.

The map has levels, with cells twice as wide on each. A cell holds a bit for each bearing of the edges in and beside it.
"""

import numpy as np

from recognition.compiling import kernel
from recognition.tracing.edges import NX, NY, X, Y

LEVELS, FINEST_CELL = 3, 4  # pixels
NO_BEARINGS = np.zeros((0, 0, 0), np.uint16)
_BEARINGS = 16
_LIKE_BEARINGS = 0b11111  # two to either side, which is 22 to 34 degrees


@kernel
def bearing_of(nx: np.float32, ny: np.float32) -> np.int32:
    """A normal and its opposite have the same bearing."""
    leaning = (nx if ny >= 0 else -nx) / (abs(nx) + abs(ny) + np.float32(1e-9))
    return np.int32((leaning + np.float32(1)) * np.float32(_BEARINGS / 2)) & np.int32(_BEARINGS - 1)


@kernel
def map_bearings(table: np.ndarray, numbers: np.ndarray, owners: np.ndarray, height: int, width: int) -> np.ndarray:
    """(LEVELS, rows, columns) uint16, for the numbered edges that have no owner. Coarser levels fill only a corner."""
    bits = np.zeros((LEVELS, height // FINEST_CELL + 2, width // FINEST_CELL + 2), np.uint16)
    for place in range(0, len(numbers), 3):
        edge = numbers[place]
        if owners[edge]:
            continue
        spread = _LIKE_BEARINGS << (bearing_of(table[edge, NX], table[edge, NY]) - 2) % _BEARINGS
        like = np.uint16(spread | spread >> _BEARINGS)
        x, y = int(table[edge, X] * (2 / FINEST_CELL)), int(table[edge, Y] * (2 / FINEST_CELL))
        for level in range(LEVELS):
            right, bottom = (x >> level) + 1 >> 1, (y >> level) + 1 >> 1
            for row in (max(bottom - 1, 0), bottom):
                for column in (max(right - 1, 0), right):
                    bits[level, np.uint32(row), np.uint32(column)] |= like
    return bits
