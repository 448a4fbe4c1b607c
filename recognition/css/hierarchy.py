"""Section 4.2: zero-crossings tracked through the scale space, its apex points, and the hierarchy of segmentations."""

from dataclasses import dataclass

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.css.scale_space import ScaleSpace, Stage, arc_lengths


@dataclass(frozen=True, eq=False)
class Apex:
    """The top of an arch in the scale-space image, where two zero-crossings meet and vanish."""

    sigma: float
    place: float
    feet: np.ndarray  # the places of the two, tracked down; one alone if it left by the end of an open contour


@dataclass(frozen=True, eq=False)
class Level:
    """One segmentation of a contour."""

    sigma: float
    cuts: np.ndarray  # places, in order
    stage: Stage  # the smoothed contour that the segments are cut from


def track(space: ScaleSpace) -> list[np.ndarray]:
    """For each stage above the first, the number that each zero-crossing has in the stage below, or -1."""
    period = space.contour.length if space.contour.closed else np.inf
    return [
        _forerunners(upper.crossings, upper.rising, lower.crossings, lower.rising, period)
        for lower, upper in zip(space.stages, space.stages[1:], strict=False)
    ]


def localised(space: ScaleSpace, tracks: list[np.ndarray]) -> list[np.ndarray]:
    """For each stage, the places of its zero-crossings when followed down to the first stage."""
    feet = [space.stages[0].crossings]
    for stage, below in zip(space.stages[1:], tracks, strict=True):
        places = stage.crossings.copy()
        places[below >= 0] = feet[-1][below[below >= 0]]
        feet.append(places)
    return feet


def apex_points(space: ScaleSpace) -> list[Apex]:
    """Coarsest first."""
    tracks, apexes = track(space), []
    for number, (stage, feet) in enumerate(zip(space.stages, localised(space, tracks), strict=True)):
        ending = np.ones(len(feet), bool)
        if number < len(tracks):
            ending[tracks[number][tracks[number] >= 0]] = False
        if ending.any():
            ceiling = space.stages[min(number + 1, len(tracks))].sigma
            apexes += _paired(space, stage, feet, ending, ceiling)
    return sorted(apexes, key=lambda apex: -apex.sigma)


def levels_at_apexes(space: ScaleSpace, fewest: int, most: int) -> list[Level]:
    """The paper's hierarchy: each apex adds its two cuts, localised in the first stage. Coarsest first."""
    levels, cuts = [], np.empty(0)
    for apex in apex_points(space):
        cuts = np.union1d(cuts, apex.feet)
        if len(cuts) > most:
            break
        if len(cuts) >= fewest:
            levels.append(Level(apex.sigma, cuts, space.stages[0]))
    return levels


def levels_at_stages(space: ScaleSpace, fewest: int, most: int, stride: int, detail: float) -> list[Level]:
    """A level at every `stride`th stage, cut where its own zero-crossings lie. Coarsest first.

    Segments are taken from the contour smoothed by `detail` times the level's sigma. Nothing then depends on the
    first stage, whose scale relative to a part is unknown in a heap.
    """
    return [
        Level(stage.sigma, stage.crossings, space.stages[space.stage_near(detail * stage.sigma)])
        for stage in space.stages[::stride][::-1]
        if fewest <= len(stage.crossings) <= most
    ]


def _paired(space: ScaleSpace, stage: Stage, feet: np.ndarray, ending: np.ndarray, ceiling: float) -> list[Apex]:
    """Pair the neighbouring zero-crossings that are last seen in this stage, the closest first."""
    arc, length, closed = arc_lengths(stage.path), space.contour.length, space.contour.closed
    along = np.interp(stage.crossings, stage.places, arc)
    gaps = np.diff(along, append=along[0] + arc[-1] if closed else np.inf)
    waiting, apexes = set(np.flatnonzero(ending).tolist()), []
    for first in sorted(waiting, key=lambda crossing: gaps[crossing]):
        second = (first + 1) % len(feet)
        if {first, second} <= waiting and np.isfinite(gaps[first]):
            waiting -= {first, second}
            # Near its top, an arch of the heat equation is the circle half_gap² + sigma² = top².
            top = min(float(np.hypot(stage.sigma, gaps[first] / 2)), ceiling)
            middle = stage.crossings[first] + (stage.crossings[second] - stage.crossings[first]) % length / 2
            apexes.append(Apex(top, middle % length, feet[[first, second]]))
    return apexes + [Apex(stage.sigma, stage.crossings[alone], feet[[alone]]) for alone in sorted(waiting)]


@kernel
def _forerunners(
    upper: np.ndarray, upper_rising: np.ndarray, lower: np.ndarray, lower_rising: np.ndarray, period: float
) -> np.ndarray:
    """Give each upper zero-crossing the nearest lower one of its direction, unless another has the better claim."""
    forerunners = np.full(len(upper), -1)
    claimants, claims = np.full(len(lower), -1), np.full(len(lower), np.inf)
    ahead = 0
    for i in range(len(upper) if len(lower) else 0):
        while ahead < len(lower) and lower[ahead] < upper[i]:
            ahead += 1
        nearest, least = -1, np.inf
        for near in range(ahead - 2, ahead + 2):  # directions alternate, so it is one of these
            j = near % len(lower)
            apart = min(abs(upper[i] - lower[j]), period - abs(upper[i] - lower[j]))
            if lower_rising[j] == upper_rising[i] and apart < least:
                nearest, least = j, apart
        if nearest >= 0 and least < claims[nearest]:
            if claimants[nearest] >= 0:
                forerunners[claimants[nearest]] = -1
            forerunners[i], claimants[nearest], claims[nearest] = nearest, i, least
    return forerunners
