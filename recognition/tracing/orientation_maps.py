"""Orientation maps, after LINE-MOD: the salient edges as bits, so that one look-up shows all along a probe's normal.

There is a map for each quantised orientation, which holds the edges that face about that way. Its bits run along rows
if the orientation is nearer to the x axis, and else along columns.
"""

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.tracing.edges import NX, NY, X, Y

MIDDLE = 31  # the bit of a probe's own pixel in what it sees ahead, and so the most pixels that it sees either way
_ORIENTATIONS = 8  # an edge is entered under its own and the two beside it, which allows 19 to 53 degrees
_WORD = 64


@kernel
def orientation_of(nx: np.float32, ny: np.float32) -> int:
    """A normal and its opposite have the same orientation. The first half of them are nearer to the x axis."""
    leaning = (nx if ny >= 0 else -nx) / (abs(nx) + abs(ny) + np.float32(1e-9))
    return int(np.int32((leaning + np.float32(1.5)) * np.float32(_ORIENTATIONS / 2))) & (_ORIENTATIONS - 1)


@kernel
def runs_along_rows(orientation: int) -> bool:
    return orientation < _ORIENTATIONS // 2


@kernel
def _locate(orientation: int, x: int, y: int, height: int, width: int) -> tuple[np.uint64, np.uint64, np.uint64]:
    """A pixel's word and bit, and the word that follows. Edges are entered MIDDLE pixels further on."""
    along, line, lines = (x, y, height) if runs_along_rows(orientation) else (y, x, width)
    word = (along >> 6) * lines + line
    return np.uint64(word), np.uint64(along & (_WORD - 1)), np.uint64(word + lines)


@kernel
def map_orientations(table: np.ndarray, numbers: np.ndarray, height: int, width: int) -> np.ndarray:
    """(orientations, words) uint64, for the numbered edges."""
    bits = np.zeros((_ORIENTATIONS, height * width // _WORD + 3 * max(height, width)), np.uint64)
    set_edges(bits, table, numbers, True, height, width)
    return bits


@kernel
def set_edges(bits: np.ndarray, table: np.ndarray, numbers: np.ndarray, present: bool, height: int, width: int) -> None:
    """Put the numbered edges in, or take them out."""
    for edge in numbers:
        x, y = int(table[edge, X] + 0.5), int(table[edge, Y] + 0.5)
        own = orientation_of(table[edge, NX], table[edge, NY])
        for step in range(-1, 2):
            orientation = (own + step) & (_ORIENTATIONS - 1)
            sideways, layer = runs_along_rows(orientation), np.uint64(orientation)
            word, bit, _ = _locate(orientation, x + MIDDLE * sideways, y + MIDDLE * (not sideways), height, width)
            bits[layer, word] = bits[layer, word] & ~(np.uint64(1) << bit) | np.uint64(present) << bit


@kernel
def look_ahead(bits: np.ndarray, orientation: int, x: int, y: int, steps: int, height: int, width: int) -> np.uint64:
    """A bit for each edge of like orientation within some steps of a pixel, counted from MIDDLE steps before it."""
    word, bit, following = _locate(orientation, x, y, height, width)
    layer, one = np.uint64(orientation), np.uint64(1)
    ahead = (bits[layer, word] >> bit) | ((bits[layer, following] << one) << (np.uint64(_WORD - 1) - bit))
    return ahead & (((one << np.uint64(2 * steps + 1)) - one) << np.uint64(MIDDLE - steps))
