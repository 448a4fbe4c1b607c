"""The two edges of a thick part's wall, its top and its foot, found together by one matched filter.

The camera says how far apart they lie, so either may be faint, or the two may blur into one. Which of them a lone edge
is follows from the step that is expected between face and wall. A thick part also casts a shadow, whose edge may be
far stronger than its own, so the edge that counts is the first beyond the face's colour.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.measuring.probing import SIDE_STEPS, profiles

# Log odds: for a plain edge, against one with another colour inside it, and against the weaker reading of one wall.
SURE_EDGE, UNLIKE_FACE, WEAKER_READING, LEAST_ODDS = 4.0, 1.5, 5.0, 0.3
# What they cost a path: each step from the drawn place, up to FAR; the square of a step aside; a jump.
STRAYING, FAR, SWERVING, JUMPING = 0.06, 5, 0.3, 2.0
LEAK = 0.3  # of an edge's slope, that blur adds to the colour half a step inside it
LEAST_SLOPE_IN_NOISE, LEAST_SLOPE_SHARE = 3.75, 0.08  # the share is of the part's usual slope
GRAZING = 1.2  # sigmas of blur across a wall
IN_PLACE = 0.6  # pixels
DIRECTIONS = 12
LIT_ALIKE = 3  # one wall in this many is taken to be lit as a given one is


@dataclass(frozen=True, eq=False)
class Tops:
    """What the gradient at the top of each wall should be, and the weight of that beside the photo's."""

    gradients: np.ndarray  # (n, channels)
    weight: float


@dataclass(frozen=True, eq=False)
class Peaks:
    """The places (n, shifts) where the top may lie. `odds` are 0 where there is no edge."""

    offsets: np.ndarray
    slopes: np.ndarray
    odds: np.ndarray

    def traced(self) -> tuple[np.ndarray, np.ndarray]:
        """The offsets and slopes along the likeliest path through them, or NaN."""
        shifts = np.abs(np.arange(self.odds.shape[1]) - self.odds.shape[1] // 2)
        gains = np.ascontiguousarray(self.odds - STRAYING * np.minimum(shifts, FAR), float)
        path = np.arange(len(gains)), _best_path(gains)
        found = np.where(self.odds[path] > 0, 1, np.nan)
        return found * self.offsets[path], found * self.slopes[path]

    def within(self, offsets: np.ndarray, distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The best odds and the steepest slope at each point, among the edges that lie so near these offsets."""
        near = (np.abs(self.offsets - offsets[:, None]) <= distances[:, None]) & (self.odds > 0)
        return (self.odds * near).max(1), (self.slopes * near).max(1)

    def support(self, offsets: np.ndarray) -> np.ndarray:
        """For each row of offsets (m, n), the sum of the odds of the edges that lie there."""
        peaks = np.nonzero(self.odds)
        places, odds = self.offsets[peaks].astype(float), self.odds[peaks].astype(float)
        return _support(np.array(offsets.T, float, order="C"), peaks[0].copy(), places, odds)


@kernel
def _support(offsets: np.ndarray, points: np.ndarray, places: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """Tukey's weights. `offsets` has a row for each point, and the others an entry for each peak."""
    sums = np.zeros(offsets.shape[1])
    for peak in range(len(points)):
        tried, place, weight = offsets[points[peak]], places[peak], odds[peak]
        for number in range(len(sums)):
            sums[number] += weight * max(1 - ((tried[number] - place) / IN_PLACE) ** 2 / 4, 0.0) ** 2
    return sums


@dataclass(frozen=True, eq=False)
class Walls:
    """Gradients (n, shifts, channels) across the top and the foot of each wall, as both are moved along the normal."""

    tops: np.ndarray
    feet: np.ndarray
    colours: np.ndarray  # across the top, for SIDE_STEPS more each way
    widths: np.ndarray  # in pixels, or NaN where the foot is hidden
    step: float
    sigma: float  # of an edge's gradient, in pixels

    @classmethod
    def read(
        cls,
        pixels: np.ndarray,
        tops: np.ndarray,
        feet: np.ndarray,
        normals: np.ndarray,
        reach: float,
        step: float,
        sigma: float,
    ) -> "Walls":
        widths, steps = ((feet - tops) * normals).sum(1), int(np.ceil(reach / step)) + 1 + SIDE_STEPS
        colours, walled = profiles(pixels, tops, normals, steps, step), widths > 0
        at_tops = _gradients(colours) / step
        # A wall that is seen edge on has its foot far along the outline, where other things show.
        feet = np.where((widths < GRAZING * sigma)[:, None], tops + widths[:, None] * normals, feet)
        at_feet = at_tops * (widths == 0)[:, None, None]
        at_feet[walled] = _gradients(profiles(pixels, feet[walled], normals[walled], steps, step)) / step
        return cls(at_tops, at_feet, colours, widths, step, sigma)

    @cached_property
    def _overlaps(self) -> np.ndarray:
        """The share of each edge's gradient that blur carries to the other."""
        return np.nan_to_num(np.exp(-0.5 * (self.widths / self.sigma) ** 2)).astype(np.float32)[:, None, None]

    @cached_property
    def _own(self) -> np.ndarray:
        """The gradient at the top that the foot does not explain."""
        return self.tops - self._overlaps * self.feet

    def peaks(self, expected: Tops, least: float, faces: np.ndarray, spread: float) -> Peaks:
        """The face's colours lie about `spread` from `faces`."""
        slopes = self._slopes(expected)
        before, here, after = slopes[:, :-2], slopes[:, 1:-1], slopes[:, 2:]
        shifts = np.arange(here.shape[1]) - here.shape[1] // 2
        odds = SURE_EDGE * here / (here + least) - UNLIKE_FACE * np.log1p((self._unlikeness(faces) / spread) ** 2)
        odds -= WEAKER_READING * np.log((self._other_readings(here) + least) / (here + least))
        odds = np.maximum(odds, LEAST_ODDS) * ((here > before) & (here >= after) & (here > least))
        fine = 0.5 * (after - before) / np.maximum(2 * here - before - after, 1e-6)
        return Peaks((shifts + fine) * self.step, here, odds)

    def _slopes(self, expected: Tops) -> np.ndarray:
        """The root of the energy that two blurred steps explain. For a lone edge, that is its slope."""
        prior, weight = expected.gradients[:, None].astype(np.float32), expected.weight
        top = (self._own + weight * prior) ** 2 / (1 - self._overlaps**2 + weight) - weight * prior**2
        return np.sqrt(np.maximum(np.einsum("nsc->ns", self.feet**2 + top), 0))

    def _other_readings(self, slopes: np.ndarray) -> np.ndarray:
        """The most of each slope and those that take its top for a foot, or its foot for a top."""
        apart, columns = np.nan_to_num(self.widths)[:, None] / self.step, np.arange(slopes.shape[1])
        others = (columns + sign * rounded(apart).astype(int) for sign in (-1, 1) for rounded in (np.floor, np.ceil))
        return np.max([slopes, *(np.take_along_axis(slopes, each.clip(0, columns[-1]), 1) for each in others)], axis=0)

    def _unlikeness(self, faces: np.ndarray) -> np.ndarray:
        """How far the colours just inside each place are from the face's."""
        apart, leak = (
            _lengths(self.colours - faces[:, None].astype(np.float32)),
            LEAK * self.step * _lengths(self.tops[:, 1:-1]),
        )
        inside = [apart[:, start : start + leak.shape[1]] for start in range(SIDE_STEPS + 1)]
        return np.max([inside[0], inside[1], (inside[2] + inside[3]) / 2 - leak], axis=0)

    def least_slope(self) -> float:
        """Of an edge that is no noise. Most of the ground beyond the feet is blank."""
        if not len(slopes := _lengths(self.feet[np.isfinite(self.widths)])):
            return np.inf
        noise = np.quantile(slopes[:, slopes.shape[1] // 2 :], 0.25)
        return float(max(LEAST_SLOPE_IN_NOISE * noise, LEAST_SLOPE_SHARE * np.median(slopes.max(1)), 0.5))

    def tops_by_direction(self, normals: np.ndarray, guess: Tops) -> np.ndarray:
        """(DIRECTIONS, channels): the usual gradient at the top of the walls that face each way."""
        middle, apart = self.tops.shape[1] // 2, 1 - self._overlaps[:, 0] ** 2
        tops = (self._own[:, middle] + guess.weight * guess.gradients) / (apart + guess.weight)
        clarity = np.where(np.isfinite(self.widths), apart[:, 0], 0)
        rows = np.flatnonzero(clarity >= clarity.max() / 2)
        likeness = (normals[rows] @ (1, -1j) * np.exp(2j * np.pi * np.arange(DIRECTIONS) / DIRECTIONS)[:, None]).real
        return np.median(tops[rows[np.argsort(-likeness)[:, : len(rows) // LIT_ALIKE + 1]]], axis=1)


def direction_of(normals: np.ndarray) -> np.ndarray:
    return np.rint(np.angle(normals @ (1, 1j)) * DIRECTIONS / (2 * np.pi)).astype(int) % DIRECTIONS


def _lengths(colours: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("nsc,nsc->ns", colours, colours))


def _gradients(colours: np.ndarray) -> np.ndarray:
    """Per step, and without SIDE_STEPS at each end."""
    colours = colours[:, SIDE_STEPS - 2 : colours.shape[1] + 2 - SIDE_STEPS]
    return (2 * (colours[:, 3:-1] - colours[:, 1:-3]) + colours[:, 4:] - colours[:, :-4]) / 8


@kernel
def _best_path(gains: np.ndarray) -> np.ndarray:
    """Viterbi's algorithm: the column in each row, for the most gain less the costs of swerving and jumping."""
    rows, columns = gains.shape
    totals, sources = np.zeros((rows + 1, columns)), np.zeros((rows + 1, columns), np.int64)
    for row in range(rows):
        leader = totals[row].argmax()
        for column in range(columns):
            sources[row + 1, column], totals[row + 1, column] = leader, totals[row, leader] - JUMPING
            for near in range(max(column - 2, 0), min(column + 3, columns)):
                total = totals[row, near] - SWERVING * (near - column) ** 2
                if total > totals[row + 1, column]:
                    sources[row + 1, column], totals[row + 1, column] = near, total
            totals[row + 1, column] += gains[row, column]
    path, column = np.empty(rows, np.int64), int(totals[rows].argmax())
    for row in range(rows, 0, -1):
        path[row - 1], column = column, sources[row, column]
    return path
