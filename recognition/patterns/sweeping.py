"""Propose poses: slide a few gradient directions, at every turn, over a level in which the pattern is tiny.

The score is the mean cosine between the pattern's gradients and the scene's (Steger's measure), which contrast does
not change. Its sign is dropped, so an inverted pattern scores as well. As in LINE-MOD, the cosines are looked up in a
response map for each direction, so that a pose costs one addition of bytes for each probe and place.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from recognition.compiled.kernels import kernel
from recognition.patterns.templates import Template
from recognition.tracing.grey_pyramid import GreyPyramid, reduction_of

PROBES, FULL_RESPONSE = 40, 3  # their product fits a signed byte
DIRECTIONS = 16
FAINTEST = 0.5  # grey levels per pixel. A gradient of this size counts for 0.7, as it may be only noise
LEAST_SCORE = 0.5
TURN_STEP, SIZE_STEP = 1.8, 1.7  # pixels that the outer probes move from one pose to the next
PIXELS_FOR_A_PEAK = 150  # of a level. Patterns that tile a scene are fewer than this allows
FEWEST_PEAKS = 40
TILE = 512  # pixels. A level is swept in pieces, whose maps stay in the processor's cache
_RUN = 2048  # places that are summed at a time
_PROBE_SPACING = 1.7  # pixels
_WEAKEST_PROBE = 0.2  # of the strong gradients


class Sweep(NamedTuple):
    """A template's probes at each turn, and at each size that one level serves."""

    turns: np.ndarray  # (poses,) complex: z -> turn * z takes unit coordinates to a level's pixels
    across: np.ndarray  # (poses, PROBES), as those that follow: whole pixels from the middle
    down: np.ndarray
    directions: np.ndarray

    @property
    def reach(self) -> int:
        return int(max(np.abs(self.across).max(), np.abs(self.down).max()))

    @classmethod
    def of(cls, template: Template, symmetry: int, own_size: float) -> "Sweep":
        """One of its sizes is `own_size` in some level, since that is the likeliest."""
        places = _spread(template.places.ravel() * template.size, template.strengths.ravel())
        radius, span = max(float(np.quantile(np.abs(places), 0.8)), 5), math.log(reduction_of(1))
        steps = math.ceil(span * radius / SIZE_STEP)
        phases = (math.log(own_size / template.size) / span + np.arange(steps) / steps + 0.5) % 1 - 0.5
        count = math.ceil(4 * math.ceil(math.tau * radius / TURN_STEP / 4) / symmetry) if symmetry else 1
        angles = math.tau * np.arange(count) / count / max(symmetry, 1)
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
        return cls(template.size * turns, offsets.real.astype(int), offsets.imag.astype(int), directions)


def _spread(places: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """The places of the strongest gradients, as far apart as their number allows."""
    worth = np.where(strengths >= _WEAKEST_PROBE * np.quantile(strengths, 0.98), strengths, 0)
    chosen = []
    for _ in range(PROBES):
        chosen.append(place := places[worth.argmax()])
        worth = worth * (1 - 0.9 * np.exp(-((np.abs(places - place) / _PROBE_SPACING) ** 2)))
    return np.array(chosen)


class Tile:
    """For each direction, the cosine with it at each pixel of a piece of a level. Beyond the frame it is 0."""

    def __init__(self, gradients: tuple[np.ndarray, ...], rows: range, columns: range, margin: int) -> None:
        self._corner, self._shape, self._margin = (columns.start, rows.start), (len(rows), len(columns)), margin
        # In a level of one tile's width, the blank end of a row is also the blank start of the next.
        stride = len(columns) + margin * (1 if len(columns) == gradients[0].shape[1] else 2)
        self._maps = np.zeros((DIRECTIONS, len(rows) + 2 * margin + 2, stride), np.int8)
        _respond(gradients[0], gradients[1], columns.start - margin, rows.start - margin, self._maps)

    def peaks(self, sweep: Sweep, reduction: float) -> np.ndarray:
        """The likeliest poses (n, 3, 3), from unit coordinates to those of the scene at its full size."""
        (height, width), (_, rows, stride), maps = self._shape, self._maps.shape, self._maps.ravel()
        starts = (sweep.directions * rows + sweep.down + self._margin) * stride + sweep.across + self._margin
        starts, scores = starts.view(np.uint64), np.zeros((height, stride), np.int8)
        _best_scores(maps, starts, scores.ravel())
        y, x = _highest_peaks(scores, width, FEWEST_PEAKS + height * width // PIXELS_FOR_A_PEAK)
        turns, matrices = reduction * sweep.turns[_best_poses(maps, starts, y * stride + x)], np.zeros((len(x), 3, 3))
        matrices[:, 0, 0] = matrices[:, 1, 1] = turns.real
        matrices[:, 1, 0], matrices[:, 0, 1], matrices[:, 2, 2] = turns.imag, -turns.imag, 1
        matrices[:, 0, 2] = (x + (self._corner[0] + 0.5)) * reduction - 0.5
        matrices[:, 1, 2] = (y + (self._corner[1] + 0.5)) * reduction - 0.5
        return matrices


def tiles_of(pyramid: GreyPyramid, level: int, margin: int) -> Iterator[Tile]:
    """`margin` is how far a probe may lie from its pattern's middle."""
    gradients = cv2.spatialGradient(pyramid.sharp(level), borderType=cv2.BORDER_REPLICATE)
    height, width = gradients[0].shape
    for rows in _pieces(height):
        for columns in _pieces(width):
            yield Tile(gradients, rows, columns, margin)


def _pieces(length: int) -> list[range]:
    count = math.ceil(length / TILE)
    return [range(length * number // count, length * (number + 1) // count) for number in range(count)]


@kernel
def _respond(across: np.ndarray, down: np.ndarray, left: int, top: int, maps: np.ndarray) -> None:
    """From Sobel's sums, which are eight times the gradient. The maps begin at (left, top) of those."""
    first, end = max(left, 0), min(left + maps.shape[2], across.shape[1])
    right, lower = np.empty(end - first, np.float32), np.empty(end - first, np.float32)
    angles = 2 * np.pi * np.arange(DIRECTIONS // 2) / DIRECTIONS
    cosines, sines = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
    for y in range(max(top, 0), min(top + maps.shape[1], len(across))):
        row_across, row_down = across[y, first:end], down[y, first:end]
        for x in range(len(right)):
            gx, gy = np.float32(row_across[x]), np.float32(row_down[x])
            unit = np.float32(FULL_RESPONSE) / np.sqrt(gx * gx + gy * gy + np.float32((8 * FAINTEST) ** 2))
            right[x], lower[x] = gx * unit, gy * unit
        for direction in range(len(angles)):
            along = maps[direction, y - top, first - left :]
            against, cos, sin = (
                maps[direction + len(angles), y - top, first - left :],
                cosines[direction],
                sines[direction],
            )
            for x in range(len(right)):
                along[x] = np.int32(np.rint(right[x] * cos + lower[x] * sin))
            for x in range(len(right)):
                against[x] = -along[x]


@kernel
def _best_scores(maps: np.ndarray, starts: np.ndarray, scores: np.ndarray) -> None:
    """At each place, the highest absolute sum of the probes' responses over all poses."""
    sums = np.empty(_RUN, np.int8)
    for first in range(0, len(scores), _RUN):
        run, best, count = maps[first:], scores[first:], np.uint64(min(_RUN, len(scores) - first))
        for pose in range(len(starts)):
            for x in range(count):
                sums[x] = 0
            for probe in range(0, PROBES, 8):
                at = starts[pose, probe:]
                a, b, c, d, e, f, g, h = at[0], at[1], at[2], at[3], at[4], at[5], at[6], at[7]
                for x in range(count):
                    some = run[a + x] + run[b + x] + run[c + x] + run[d + x]
                    sums[x] += some + run[e + x] + run[f + x] + run[g + x] + run[h + x]
            for x in range(count):
                best[x] = max(best[x], max(sums[x], np.int8(-sums[x])))


@kernel
def _best_poses(maps: np.ndarray, starts: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Which pose has the highest score. To note that at every place would slow the sweep by half."""
    poses = np.zeros(len(places), np.int64)
    for row, place in enumerate(places):
        here, best = maps[place:], 0
        for pose in range(len(starts)):
            total = 0
            for probe in range(PROBES):
                total += here[starts[pose, probe]]
            if abs(total) > best:
                poses[row], best = pose, abs(total)
    return poses


def _highest_peaks(scores: np.ndarray, width: int, most: int) -> tuple[np.ndarray, np.ndarray]:
    scores = scores[:, :width].view(np.uint8)
    highest = np.maximum(cv2.dilate(scores, np.ones((3, 3), np.uint8)), int(LEAST_SCORE * PROBES * FULL_RESPONSE))
    y, x = np.divmod(np.flatnonzero(scores == highest), width)
    best = np.argsort(~scores[y, x], kind="stable")[:most]
    return y[best], x[best]
