"""Section 4 (Figure 1): from a contour to the segments of all its levels, each encoded by four moments (4.3)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recognition.css.hierarchy import Level, levels_at_apexes, levels_at_stages
from recognition.css.scale_space import Contour, ScaleSpace, arc_lengths, scale_space
from recognition.css.settings import Settings
from recognition.geometry.cores import without_zones
from recognition.geometry.outlines import Outline

PROFILE_POINTS = 33  # 32 steps, which 2, 3, 5 or 9 landmarks divide evenly
FINEST_SIGMA = 1.5  # pixels; below this a traced edge is mostly noise
STRIDE = 2  # stages from one level to the next, about a quarter of an octave
# As a share of the square of its length, the area under which a segment has no region to speak of.
LEAST_AREA = 0.005


@dataclass(frozen=True, eq=False)
class Segments:
    """The segments of one contour or of many, level after level."""

    points: np.ndarray  # (n, PROFILE_POINTS, 2)
    moments: np.ndarray  # (n, 4)
    levels: np.ndarray  # (n,) 0 for a contour's coarsest
    steps: np.ndarray  # (n,) what to add to a segment's number to get the next on its level; 0 at an open end

    def __len__(self) -> int:
        return len(self.steps)

    def landmarks(self, count: int) -> np.ndarray:
        """Evenly spaced points (n, count, 2) from end to end."""
        return self.points[:, :: (PROFILE_POINTS - 1) // (count - 1)]


def clockwise(contour: Contour, y_up: bool = False) -> Contour:
    """The contour, run clockwise as it looks from the front."""
    x, y = contour.points.T
    is_clockwise = (x @ np.roll(y, -1) > y @ np.roll(x, -1)) != y_up
    return contour if is_clockwise else Contour(contour.points[::-1], contour.closed)


def model_contour(outline: Outline) -> Contour:
    """The outer ring, cut short across any zones; the method makes no use of holes."""
    return clockwise(Contour(without_zones(outline).rings[0]), outline.y_up)


def model_levels(contour: Contour, settings: Settings, coarser: float = 1) -> list[Level]:
    space = scale_space(contour, coarser * contour.length / settings.model_samples, flatness=settings.flatness)
    return hierarchy(space, settings, *settings.model_segments)


def scene_levels(contour: Contour, settings: Settings) -> list[Level]:
    first_sigma = contour.length / settings.scene_samples if settings.scene_samples else FINEST_SIGMA
    return hierarchy(scale_space(contour, first_sigma, flatness=settings.flatness), settings, *settings.scene_segments)


def hierarchy(space: ScaleSpace, settings: Settings, fewest: int, most: int) -> list[Level]:
    if settings.levels == "apexes":
        return levels_at_apexes(space, fewest, most)
    return levels_at_stages(space, fewest, most, STRIDE, settings.detail)


def encode(levels: Sequence[Level], closed: bool = True) -> Segments:
    pieces = [_cut(level, closed) for level in levels]
    points = np.concatenate([np.empty((0, PROFILE_POINTS, 2)), *pieces])
    counts = np.array([len(piece) for piece in pieces], dtype=int)
    steps = np.ones(len(points), np.int32)
    steps[np.cumsum(counts) - 1] = 1 - counts if closed else 0
    return Segments(points, moments(centroidal_profiles(points)), np.repeat(np.arange(len(levels)), counts), steps)


def _cut(level: Level, closed: bool) -> np.ndarray:
    arc = arc_lengths(level.stage.path)
    ends = np.interp(level.cuts, level.stage.places, arc)
    if closed:
        ends = np.append(ends, ends[0] + arc[-1])
    stops = ends[:-1, None] + (ends[1:] - ends[:-1])[:, None] * (np.arange(PROFILE_POINTS) / (PROFILE_POINTS - 1))
    points = np.interp(stops % arc[-1] if closed else stops, arc, level.stage.path.view(complex)[:, 0])
    return points.view(float).reshape(-1, PROFILE_POINTS, 2)


def centroids(segments: np.ndarray) -> np.ndarray:
    """The centroid (n, 2) of the region between each segment (n, k, 2) and its chord.

    As that region vanishes, or its lobes on the two sides of the chord cancel, the points' mean takes over.
    """
    relative = segments - segments[:, :1]
    here, ahead = relative[:, :-1], relative[:, 1:]
    triangles = (here[..., 0] * ahead[..., 1] - here[..., 1] * ahead[..., 0]) / 2
    area = triangles.sum(1, keepdims=True)
    moment = np.einsum("nk,nkd->nd", triangles, here + ahead) / 3 * np.sign(area)
    length = (segments.shape[1] - 1) * np.linalg.norm(relative[:, 1], axis=1, keepdims=True)
    lacking = np.maximum(LEAST_AREA * length**2 - np.abs(area), 1e-300)
    return segments[:, 0] + (moment + lacking * relative.mean(1)) / (np.abs(area) + lacking)


def centroidal_profiles(segments: np.ndarray) -> np.ndarray:
    """The distances (n, k) from evenly spaced points (n, k, 2) to their segment's centroid."""
    offsets = segments - centroids(segments)[:, None]
    return np.sqrt(np.einsum("nkd,nkd->nk", offsets, offsets))


def moments(profiles: np.ndarray) -> np.ndarray:
    """Amplitude variation, skewness, kurtosis and fifth moment (n, 4).

    These are the standardised moments. As the paper prints them, they would depend on the number of points.
    """
    mean = np.maximum(profiles.mean(1, keepdims=True), 1e-300)
    deviations = profiles / mean - 1
    variation = np.sqrt((deviations**2).mean(1, keepdims=True))
    standard = deviations / np.maximum(variation, 1e-9)
    cubes = standard**2 * standard
    return np.column_stack([variation, cubes.mean(1), (cubes * standard).mean(1), (cubes * standard**2).mean(1)])
