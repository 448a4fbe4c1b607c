"""Section 4.1: the curvature scale space (CSS) of a contour, and its resampled form (RCSS).

As in the paper, a Gaussian of one sample is applied again and again. The samples are thinned as the scale rises, so
that an octave takes about nine ever shorter passes, not four times as many as the octave below.

A place on a contour is its arc length along the unsmoothed contour. Every smoothed sample remembers its place.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recognition.compiled.kernels import kernel

SAMPLES_PER_SIGMA = 2.5  # a curve smoothed by sigma has nothing left that closer samples would show
FEWEST_SAMPLES = 24  # fewer, and one pass would shrink a closed curve by more than a thirtieth
MOST_STAGES = 200  # a curve that crosses itself may never become convex
ROUNDING_ERROR = 1e-6  # the bend that arithmetic leaves in a straight side

_GAUSSIAN = np.exp(-0.5 * np.arange(-4, 5) ** 2) / np.sqrt(2 * np.pi)
_GAUSSIAN /= _GAUSSIAN.sum()


@dataclass(frozen=True, eq=False)
class Contour:
    points: np.ndarray  # (n, 2); a closed contour does not repeat its start
    closed: bool = True

    @cached_property
    def path(self) -> np.ndarray:
        """The points, and the start again if the contour is closed."""
        return np.asarray(np.vstack([self.points, self.points[:1]]) if self.closed else self.points, dtype=float)

    @cached_property
    def places(self) -> np.ndarray:
        return arc_lengths(self.path)

    @property
    def length(self) -> float:
        return float(self.places[-1])

    def at(self, places: np.ndarray) -> np.ndarray:
        """The points (..., 2) at some places, which may run on past the start of a closed contour."""
        places = places % self.length if self.closed else places
        return np.stack([np.interp(places, self.places, values) for values in self.path.T], axis=-1)

    def evenly(self, count: int) -> np.ndarray:
        return self.at(np.linspace(0, self.length, count, endpoint=not self.closed))


@dataclass(frozen=True, eq=False)
class Stage:
    """A contour at one scale: one row of the scale-space image."""

    sigma: float  # in the contour's units
    path: np.ndarray  # (n, 2); a closed one repeats its start
    places: np.ndarray  # (n,) rising from 0 to the contour's length
    crossings: np.ndarray  # the places of the curvature's zero-crossings, in order
    rising: np.ndarray  # whether the curvature turns positive at each


@dataclass(frozen=True, eq=False)
class ScaleSpace:
    contour: Contour
    stages: list[Stage]  # finest first

    def stage_near(self, sigma: float) -> int:
        return int(np.abs(self.sigmas - sigma).argmin())

    @cached_property
    def sigmas(self) -> np.ndarray:
        return np.array([stage.sigma for stage in self.stages])


def scale_space(contour: Contour, first_sigma: float, resampled: bool = True, flatness: float = 0) -> ScaleSpace:
    """Smooth a contour until it is convex or, if it is open, nearly straight.

    Where curvature times sigma is within `flatness` of zero, the contour counts as straight. A straight stretch
    between opposite bends has one zero-crossing, in its middle, and one between like bends has none.
    """
    places = np.linspace(0, contour.length, max(round(contour.length / first_sigma), FEWEST_SAMPLES) + 1)
    path, spacing, sigma = contour.at(places), places[1], 0.0
    stages: list[Stage] = []
    while len(stages) < MOST_STAGES:
        path, sigma = _smoothed(path, contour.closed), float(np.hypot(sigma, spacing))
        bends = curvature(path, contour.closed) * sigma
        crossings, rising = _zero_crossings(bends, places, contour.closed, max(flatness, ROUNDING_ERROR))
        stages.append(Stage(sigma, path, places, crossings, rising))
        if len(path) <= FEWEST_SAMPLES + 1 and not (contour.closed and len(crossings)):
            break
        parameter = arc_lengths(path) if resampled else places
        count = max(round(parameter[-1] / max(first_sigma, sigma / SAMPLES_PER_SIGMA)), FEWEST_SAMPLES)
        path, places = _resampled(path, places, parameter, count, contour.closed)
        spacing = parameter[-1] / count
    return ScaleSpace(contour, stages)


@kernel
def arc_lengths(path: np.ndarray) -> np.ndarray:
    lengths = np.zeros(len(path))
    for i in range(1, len(path)):
        lengths[i] = lengths[i - 1] + np.sqrt((path[i, 0] - path[i - 1, 0]) ** 2 + (path[i, 1] - path[i - 1, 1]) ** 2)
    return lengths


@kernel
def curvature(path: np.ndarray, closed: bool) -> np.ndarray:
    """Equation 1 at each sample; positive where the path turns clockwise on screen."""
    values = np.empty(len(path))
    for i in range(len(path)):
        before_x, before_y = _sample(path, i - 1, closed)
        after_x, after_y = _sample(path, i + 1, closed)
        dx, dy = (after_x - before_x) / 2, (after_y - before_y) / 2
        ddx, ddy = after_x - 2 * path[i, 0] + before_x, after_y - 2 * path[i, 1] + before_y
        speed = np.sqrt(dx * dx + dy * dy)
        values[i] = (dx * ddy - dy * ddx) / speed**3 if speed > 0 else 0.0
    return values


@kernel
def _sample(path: np.ndarray, i: int, closed: bool) -> tuple[float, float]:
    """Sample i, also past the ends. An open path is continued through its end points, which pins them."""
    last = len(path) - 1
    if 0 <= i <= last:
        return path[i, 0], path[i, 1]
    if closed:
        return path[i % last, 0], path[i % last, 1]
    end = 0 if i < 0 else last
    return 2 * path[end, 0] - path[2 * end - i, 0], 2 * path[end, 1] - path[2 * end - i, 1]


@kernel
def _smoothed(path: np.ndarray, closed: bool) -> np.ndarray:
    smooth = np.zeros((len(path), 2))
    for i in range(len(path)):
        for tap in range(len(_GAUSSIAN)):
            x, y = _sample(path, i + tap - len(_GAUSSIAN) // 2, closed)
            smooth[i, 0] += _GAUSSIAN[tap] * x
            smooth[i, 1] += _GAUSSIAN[tap] * y
    return smooth


@kernel
def _resampled(
    path: np.ndarray, places: np.ndarray, parameter: np.ndarray, count: int, closed: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The path and its places at even steps of the parameter. Cubic, since chords would smooth the path further."""
    new_path, new_places = np.zeros((count + 1, 2)), np.empty(count + 1)
    i = 0
    for new in range(count + 1):
        stop = parameter[-1] * new / count
        while i < len(path) - 2 and parameter[i + 1] < stop:
            i += 1
        t = (stop - parameter[i]) / max(parameter[i + 1] - parameter[i], 1e-300)
        s = 1 - t
        weights = (-t * s * (1 + s) / 6, (1 + t) * s * (1 + s) / 2, (1 + t) * t * (1 + s) / 2, -(1 + t) * t * s / 6)
        for tap in range(4):
            x, y = _sample(path, i + tap - 1, closed)
            new_path[new, 0] += weights[tap] * x
            new_path[new, 1] += weights[tap] * y
        new_places[new] = s * places[i] + t * places[i + 1]
    return new_path, new_places


@kernel
def _zero_crossings(
    bends: np.ndarray, places: np.ndarray, closed: bool, flatness: float
) -> tuple[np.ndarray, np.ndarray]:
    """The places at which the bend passes from one side of the flat band to the other, and whether it rises."""
    last = len(bends) - 1
    crossings, rising = np.empty(last), np.empty(last, np.bool_)
    count, side, left_at = 0, 0.0, 0.0
    # A lap before the start tells on which side a closed contour begins, and a lap after finishes its last crossing.
    for i in range(-last if closed else 0, 2 * last if closed else last):
        here, ahead = bends[i % last], bends[i % last + 1]
        if side * here > flatness >= side * ahead:
            left_at = i + (here - side * flatness) / (here - ahead)
        if abs(ahead) > flatness and side * ahead <= 0:
            middle = (left_at + i + (here + side * flatness) / (here - ahead)) / 2
            if side != 0 and 0 <= middle < last:
                below = int(middle)
                crossings[count] = places[below] + (middle - below) * (places[below + 1] - places[below])
                rising[count] = ahead > 0
                count += 1
            side = 1.0 if ahead > 0 else -1.0
    return crossings[:count], rising[:count]
