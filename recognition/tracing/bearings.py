"""The salient edges as bits, so that one look-up shows all that lie along a probe's normal.

There is a plane of bits for each bearing, which holds the edges that face about that way. Its bits run along rows if
the bearing is nearer to the x axis, and else along columns.
"""

import numpy as np

from recognition.compiling import kernel
from recognition.tracing.edges import NX, NY, X, Y

MIDDLE = 31  # the bit of a probe's own pixel in what it sees ahead, and so the most pixels that it sees either way
_BEARINGS = 8  # an edge is entered under its own and the two beside it, which allows 19 to 53 degrees
_WORD = 64


@kernel
def bearing_of(nx: np.float32, ny: np.float32) -> int:
    """A normal and its opposite have the same bearing. The first half of them are nearer to the x axis."""
    leaning = (nx if ny >= 0 else -nx) / (abs(nx) + abs(ny) + np.float32(1e-9))
    return int(np.int32((leaning + np.float32(1.5)) * np.float32(_BEARINGS / 2))) & (_BEARINGS - 1)


@kernel
def runs_along_rows(bearing: int) -> bool:
    return bearing < _BEARINGS // 2


@kernel
def _locate(bearing: int, x: int, y: int, height: int, width: int) -> tuple[np.uint64, np.uint64, np.uint64]:
    """A pixel's word and bit, and the word that follows. Edges are entered MIDDLE pixels further on."""
    along, line, lines = (x, y, height) if runs_along_rows(bearing) else (y, x, width)
    word = (along >> 6) * lines + line
    return np.uint64(word), np.uint64(along & (_WORD - 1)), np.uint64(word + lines)


@kernel
def map_bearings(table: np.ndarray, numbers: np.ndarray, height: int, width: int) -> np.ndarray:
    """(bearings, words) uint64, for the numbered edges."""
    bits = np.zeros((_BEARINGS, height * width // _WORD + 3 * max(height, width)), np.uint64)
    enter(bits, table, numbers, True, height, width)
    return bits


@kernel
def enter(bits: np.ndarray, table: np.ndarray, numbers: np.ndarray, present: bool, height: int, width: int) -> None:
    """Put the numbered edges in, or take them out."""
    for edge in numbers:
        x, y = int(table[edge, X] + 0.5), int(table[edge, Y] + 0.5)
        own = bearing_of(table[edge, NX], table[edge, NY])
        for step in range(-1, 2):
            bearing = (own + step) & (_BEARINGS - 1)
            sideways, plane = runs_along_rows(bearing), np.uint64(bearing)
            word, bit, _ = _locate(bearing, x + MIDDLE * sideways, y + MIDDLE * (not sideways), height, width)
            bits[plane, word] = bits[plane, word] & ~(np.uint64(1) << bit) | np.uint64(present) << bit


@kernel
def look_ahead(bits: np.ndarray, bearing: int, x: int, y: int, steps: int, height: int, width: int) -> np.uint64:
    """A bit for each edge of like bearing within some steps of a pixel, counted from MIDDLE steps before it."""
    word, bit, following = _locate(bearing, x, y, height, width)
    plane, one = np.uint64(bearing), np.uint64(1)
    ahead = (bits[plane, word] >> bit) | ((bits[plane, following] << one) << (np.uint64(_WORD - 1) - bit))
    return ahead & (((one << np.uint64(2 * steps + 1)) - one) << np.uint64(MIDDLE - steps))
