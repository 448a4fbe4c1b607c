"""Propose poses: slide a few gradient directions, at every turn, over a level in which the pattern is tiny.

The score is the mean cosine between the pattern's gradients and the scene's (Steger's measure), which contrast does
not change. Its sign is dropped, so an inverted pattern scores as well. As in LINE-MOD, the cosines are looked up in a
response map for each direction, so that a pose costs one addition of bytes for each probe and place. The places are
the black squares of a chessboard, which misses the true one by no more than the steps in turn and size do.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from recognition.compiled.kernels import inner_kernel, kernel
from recognition.patterns.templates import Template
from recognition.tracing.grey_pyramid import GreyPyramid, reduction_of

PROBES, FULL_RESPONSE = 24, 5  # their product fits a signed byte
DIRECTIONS = 16
FAINTEST = 0.5  # grey levels per pixel. A gradient of this size counts for 0.7, as it may be only noise
TURN_STEP, SIZE_STEP = 2.1, 1.7  # pixels that the outer probes move from one pose to the next
SMALLEST_BATCH, PIXELS_FOR_A_PEAK = 8, 800  # a batch has so many peaks, and one more for so many of a tile's pixels
MOST_BATCHES = 10  # patterns that fill a scene are fewer than these hold
TILE = 512  # pixels. A level is swept in pieces, whose maps stay in the processor's cache
_UNIT, _SHIFT = 64, 12  # fixed point: the length of a unit gradient, and the bits of a response's fraction
_RUN, _VECTOR = 2048, 64  # places that are summed at a time, and in one register
_PROBE_SPACING = 1.7  # pixels
_SAME_DIRECTION = 0.2  # of its worth, what a place loses for each probe of its direction
_WEAKEST_PROBE = 0.2  # of the strong gradients


class Sweep(NamedTuple):
    """A template's probes at each turn, and at each size that one level serves."""

    turns: np.ndarray  # (poses,) complex: z -> turn * z takes unit coordinates to a level's pixels
    probes: np.ndarray  # (poses, PROBES, 3): whole pixels across and down from the middle, and the direction
    reach: int  # the farthest of those

    @classmethod
    def of(cls, template: Template, symmetry: int, own_size: float) -> "Sweep":
        """One of its sizes is `own_size` in some level, since that is the likeliest."""
        places = _spread(template.places.ravel() * template.size, (template.gradients * template.usable).ravel())
        radius, span = max(float(np.quantile(np.abs(places), 0.8)), 5), math.log(reduction_of(1))
        steps = math.ceil(span * radius / SIZE_STEP)
        phases = (math.log(own_size / template.size) / span + np.arange(steps) / steps + 0.5) % 1 - 0.5
        count = math.ceil(2 * math.ceil(math.tau * radius / TURN_STEP / 2) / symmetry) if symmetry else 1
        # Each size's turns lie between those of the next, which leaves smaller gaps.
        angles = math.tau * (np.arange(count) + np.arange(steps)[:, None] % 2 / 2) / count / max(symmetry, 1)
        turns = np.exp(span * phases[:, None] + 1j * angles).ravel()
        offsets = np.round(np.outer(turns, places))
        # Rounding moves a probe, so its direction is read where it has come to lie.
        back = offsets / turns[:, None] / template.size - template.places[0, 0]
        x, y = (
            (back.real / template.pixel.real).astype(np.float32),
            (back.imag / template.pixel.imag).astype(np.float32),
        )
        gradients = cv2.merge([template.gradients.real, template.gradients.imag])
        read = cv2.remap(gradients, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE) @ (1, 1j)
        directions = np.rint(np.angle(read * turns[:, None]) * DIRECTIONS / math.tau).astype(int) % DIRECTIONS
        probes = np.dstack([offsets.real, offsets.imag, directions]).astype(np.int16)
        return cls(template.size * turns, probes, int(np.abs(probes[..., :2]).max()))


def _spread(places: np.ndarray, gradients: np.ndarray) -> np.ndarray:
    """The places of the strongest gradients, as far apart and of as many directions as their number allows.

    Else nearly all would lie along the lines of a text, and fit anywhere along them.
    """
    strengths, angles, chosen = np.abs(gradients), np.angle(gradients), []
    worth = np.where(strengths >= _WEAKEST_PROBE * np.quantile(strengths, 0.98), strengths, 0)
    for _ in range(PROBES):
        chosen.append(places[best := worth.argmax()])
        near = np.exp(-((np.abs(places - places[best]) / _PROBE_SPACING) ** 2))
        worth = worth * (1 - 0.9 * near) * (1 - _SAME_DIRECTION * np.cos(angles - angles[best]) ** 2)
    return np.array(chosen)


class Tile:
    """For each direction, the cosine with it at each pixel of a piece of a level. Beyond the frame it is 0.

    Its pixels are numbered row by row, with a margin. The rows are of odd length, so the even pixels are a
    chessboard's black squares. Each map holds all the even pixels, and then all the odd.
    """

    def __init__(self, grey: np.ndarray, rows: range, columns: range, margin: int) -> None:
        self._corner, self._size, self._margin = (columns.start, rows.start), (len(columns), len(rows)), margin
        # In a level of one tile's width, the blank end of a row is also the blank start of the next.
        self._stride = len(columns) + margin * (1 if len(columns) == grey.shape[1] else 2) | 1
        self._maps = _respond(grey, columns.start - margin, rows.start - margin, self._stride, len(rows) + 2 * margin)

    def peaks(self, sweep: Sweep, reduction: float, least: float) -> Iterator[np.ndarray]:
        """Batches of poses (n, 3, 3) from unit coordinates to the scene's at its full size, the likeliest first."""
        starts, maps = _starts(sweep.probes, self._stride, self._margin, self._maps.shape[2]), self._maps.ravel()
        places = _peaks(maps, starts, self._stride, *self._size, int(least * PROBES * FULL_RESPONSE))
        count = SMALLEST_BATCH + math.prod(self._size) // PIXELS_FOR_A_PEAK
        for first in range(0, min(len(places), MOST_BATCHES * count), count):
            yield _poses(
                maps, starts, sweep.turns, places[first : first + count], self._stride, *self._corner, reduction
            )


def tiles_of(pyramid: GreyPyramid, level: int, margin: int) -> Iterator[Tile]:
    """`margin` is how far a probe may lie from its pattern's middle."""
    grey = pyramid.smooth(level)
    for rows in _pieces(grey.shape[0]):
        for columns in _pieces(grey.shape[1]):
            yield Tile(grey, rows, columns, margin)


def _pieces(length: int) -> list[range]:
    count = math.ceil(length / TILE)
    return [range(length * number // count, length * (number + 1) // count) for number in range(count)]


@kernel
def _respond(grey: np.ndarray, left: int, top: int, stride: int, height: int) -> np.ndarray:
    """The maps (DIRECTIONS, 2, half of the pixels) of a tile whose margin begins at (left, top)."""
    half = (height + 2) * stride // 2 + _VECTOR
    units = np.zeros((2, 2 * half), np.int8)
    first, end = max(left, 1), min(left + stride, grey.shape[1] - 1)
    for y in range(max(top, 1), min(top + height, len(grey) - 1)):
        at = (y - top) * stride + first - left
        above, here, below = grey[y - 1, first - 1 :], grey[y, first - 1 :], grey[y + 1, first - 1 :]
        _unit_gradients(above, here, below, units[0, at : at + max(end - first, 0)], units[1, at:])
    maps, across, down = np.empty((DIRECTIONS, 2, half), np.int8), np.empty(half, np.int16), np.empty(half, np.int16)
    for parity in range(2):
        xs, ys = units[0, parity:], units[1, parity:]
        for at in range(half):
            across[at], down[at] = xs[2 * at], ys[2 * at]
        for direction in range(DIRECTIONS // 2):
            angle, length = 2 * np.pi * direction / DIRECTIONS, FULL_RESPONSE * 2**_SHIFT / _UNIT
            cos, sin = np.int16(np.rint(length * np.cos(angle))), np.int16(np.rint(length * np.sin(angle)))
            along, against = maps[direction, parity], maps[direction + DIRECTIONS // 2, parity]
            for at in range(half):
                response = np.int16(across[at] * cos + down[at] * sin + 2 ** (_SHIFT - 1)) >> _SHIFT
                along[at], against[at] = response, -response
    return maps


@inner_kernel
def _unit_gradients(above: np.ndarray, here: np.ndarray, below: np.ndarray, xs: np.ndarray, ys: np.ndarray) -> None:
    """Of one row, by Sobel's sums, which are eight times the gradient."""
    for at in range(len(xs)):
        rising, falling = np.int32(above[at + 2]) - np.int32(below[at]), np.int32(below[at + 2]) - np.int32(above[at])
        x = np.float32(np.int32(falling + rising + 2 * (np.int32(here[at + 2]) - np.int32(here[at]))))
        y = np.float32(np.int32(falling - rising + 2 * (np.int32(below[at + 1]) - np.int32(above[at + 1]))))
        factor = np.float32(_UNIT) / np.sqrt(x * x + y * y + np.float32((8 * FAINTEST) ** 2))
        xs[at], ys[at] = np.int32(x * factor), np.int32(y * factor)


@kernel
def _starts(probes: np.ndarray, stride: int, margin: int, half: int) -> np.ndarray:
    """Where each probe reads the maps for a tile's first place."""
    starts = np.empty(probes.shape[:2], np.uint64)
    for pose in range(len(probes)):
        for probe in range(PROBES):
            pixel = (probes[pose, probe, 1] + margin) * stride + probes[pose, probe, 0] + margin
            starts[pose, probe] = (2 * probes[pose, probe, 2] + (pixel & 1)) * half + (pixel >> 1)
    return starts


@kernel
def _peaks(maps: np.ndarray, starts: np.ndarray, stride: int, width: int, height: int, least: int) -> np.ndarray:
    count = height * stride // 2
    scores = np.zeros(count + 2 * stride + _VECTOR, np.int8)  # with blank rows before and after
    _best_scores(maps, starts, scores[stride : stride + count + -count % _VECTOR])
    scores[stride + count :] = 0
    return _highest(scores[:-_VECTOR], stride, width, least)


@kernel
def _poses(
    maps: np.ndarray,
    starts: np.ndarray,
    turns: np.ndarray,
    places: np.ndarray,
    stride: int,
    left: int,
    top: int,
    reduction: float,
) -> np.ndarray:
    poses = np.zeros((len(places), 3, 3))
    for row, place in enumerate(places):
        turn, (y, x) = reduction * turns[_best_pose(maps[place:], starts)], divmod(2 * place, stride)
        poses[row, 0, 0], poses[row, 0, 1], poses[row, 0, 2] = turn.real, -turn.imag, (left + x + 0.5) * reduction - 0.5
        poses[row, 1, 0], poses[row, 1, 1], poses[row, 1, 2] = turn.imag, turn.real, (top + y + 0.5) * reduction - 0.5
        poses[row, 2, 2] = 1
    return poses


@kernel
def _best_scores(maps: np.ndarray, starts: np.ndarray, scores: np.ndarray) -> None:
    """At each place, the highest absolute sum of the probes' responses over all poses."""
    sums = np.zeros(_RUN, np.int8)
    for first in range(0, len(scores), _RUN):
        run, best, count = maps[first:], scores[first:], np.uint64(min(_RUN, len(scores) - first))
        for pose in range(len(starts)):
            # Eight at a time, since the processor has no registers for more addresses.
            some, more, last = _eight(starts[pose]), _eight(starts[pose, 8:]), _eight(starts[pose, 16:])
            for x in range(count):
                sums[x] = _sum_of(run, some, x)
            for x in range(count):
                sums[x] += _sum_of(run, more, x)
            for x in range(count):
                total = np.int8(sums[x] + _sum_of(run, last, x))
                best[x] = max(best[x], max(total, np.int8(-total)))


@inner_kernel
def _eight(starts: np.ndarray) -> tuple[int, ...]:
    return starts[0], starts[1], starts[2], starts[3], starts[4], starts[5], starts[6], starts[7]


@inner_kernel
def _sum_of(maps: np.ndarray, starts: tuple[int, ...], x: int) -> int:
    a, b, c, d, e, f, g, h = starts
    return maps[a + x] + maps[b + x] + maps[c + x] + maps[d + x] + maps[e + x] + maps[f + x] + maps[g + x] + maps[h + x]


@inner_kernel
def _best_pose(maps: np.ndarray, starts: np.ndarray) -> int:
    """At the maps' first place. To note that at every place would slow the sweep by half."""
    chosen = best = 0
    for pose in range(len(starts)):
        total = 0
        for probe in range(PROBES):
            total += maps[starts[pose, probe]]
        if abs(total) > best:
            chosen, best = pose, abs(total)
    return chosen


@kernel
def _highest(scores: np.ndarray, stride: int, width: int, least: int) -> np.ndarray:
    """The places that no diagonal neighbour outscores, the highest first, by a counting sort."""
    own, up, down = scores[stride:-stride], scores[stride - stride // 2 - 1 :], scores[stride + stride // 2 :]
    peaks, floor = np.empty(len(own), np.int8), np.int8(least)
    for at in range(len(own)):
        peaks[at] = (own[at] > max(max(up[at], up[at + 1]), floor)) & (own[at] >= max(down[at], down[at + 1]))
    places, count, firsts = np.empty(len(own), np.int64), 0, np.zeros(129, np.int64)
    for at in range(len(own)):
        if peaks[at] and 2 * at % stride < width:
            places[count], count = at, count + 1
            firsts[128 - own[at]] += 1
    firsts, ranked = np.cumsum(firsts), np.empty(count, np.int64)
    for at in places[:count]:
        ranked[firsts[127 - own[at]]] = at
        firsts[127 - own[at]] += 1
    return ranked
