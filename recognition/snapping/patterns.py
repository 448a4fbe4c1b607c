"""The pose of a pattern that a person has pointed at. It has no outline, so its picture is aligned from many starts."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from recognition.geometry import places
from recognition.geometry.poses import measure_pose
from recognition.geometry.transforms import project, similarity
from recognition.patterns.following import EXACTLY, ROUGHLY
from recognition.patterns.patterns import Pattern
from recognition.tracing.grey_pyramid import GreyPyramid, reduction_of

TURNS = 24
START_SPACING = 2.5  # pixels of the swept template, about twice the distance from which an alignment takes hold
OFF_CENTRE = 0.25  # of its size, how far its middle may be from that of a drag
FOLLOWED = 40  # starts of each size that get a closer look
LEAST_CORRELATION = 0.4  # which a pattern that is half covered still has


class PatternFit(NamedTuple):
    transform: np.ndarray  # from the view's coordinates to the scene's
    correlation: float


class PatternSnapper:
    """`pixels` may be reduced from the scene's `size`."""

    def __init__(self, pixels: np.ndarray, size: tuple[int, int], point: tuple[float, float], centred: bool) -> None:
        self.pyramid = GreyPyramid(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels.copy())
        self.factor = pixels.shape[1] / size[0]
        self.from_scene = similarity(self.factor, 0, ((self.factor - 1) / 2,) * 2)
        self.point, self.centred = point, centred

    def fits(self, pattern: Pattern, least_scale: float, most_scale: float) -> Iterator[PatternFit]:
        """Those that cover the point, at about these multiples of the pattern's own size."""
        least, most = (scale * pattern.size * self.factor for scale in (least_scale, most_scale))
        for level in range(pattern.level_at(least), pattern.level_at(most) + 1):
            fits = pattern.aligner(0).align(self.pyramid, level, self._starts(pattern, level), 0.5, ROUGHLY)
            poses, last = fits.poses[np.argsort(-np.abs(fits.correlations))[:FOLLOWED]], pattern.compared_step(level)
            for step in range(last % 2, last + 1, 2):
                fits = pattern.aligner(step).align(self.pyramid, level - step, poses, LEAST_CORRELATION, EXACTLY)
                poses = fits.poses
            for pose, correlation in zip(poses, np.abs(fits.correlations).tolist(), strict=True):
                in_scene = np.linalg.solve(self.from_scene, pattern.symmetry.upright(pose))
                covers = places.covers([project(in_scene, pattern.corners)], self.point)
                if covers and least <= measure_pose(pose).radius <= most:
                    yield PatternFit(in_scene @ pattern.unit_from_model, correlation)

    def _starts(self, pattern: Pattern, level: int) -> np.ndarray:
        """(n, 3, 3): at each turn, poses that put one place after another of the pattern on the point."""
        reach = np.minimum(pattern.half_sides, OFF_CENTRE if self.centred else math.inf)
        across, down = (
            np.linspace(-each, each, math.ceil(2 * each * pattern.swept_size / START_SPACING) + 1) for each in reach
        )
        shifts = np.array([similarity(1, 0, (x, y)) for x in across for y in down])
        size, (x, y) = pattern.swept_size * reduction_of(level), project(self.from_scene, np.array(self.point, float))
        turns = np.array([similarity(size, 360 * number / TURNS, (x, y)) for number in range(TURNS)])
        return (turns[:, None] @ shifts).reshape(-1, 3, 3)
