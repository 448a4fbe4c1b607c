"""Follow a sweep's poses into ever finer levels, for as long as they keep fitting."""

from collections.abc import Iterator

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.geometry.transforms import PoseKind
from recognition.patterns.aligning import Fits
from recognition.patterns.patterns import COMPARED_STEP, Pattern
from recognition.tracing.grey_pyramid import GreyPyramid

LEAST_SWEPT, LEAST_CLOSER = 0.6, 0.45  # correlations
ROUGHLY = 0.12  # pixels of a template
SAME_POSE = 0.1  # of the size


def follow(pyramid: GreyPyramid, pattern: Pattern, swept: Fits) -> Fits:
    """From fits at step 0 to those at the step at which they are compared."""
    fits = _distinct(swept, LEAST_SWEPT)
    if len(aliases := pattern.symmetry.aliases):
        turned = aligned(pyramid, pattern, (fits.poses[:, None] @ aliases).reshape(-1, 3, 3), 0, LEAST_SWEPT)
        fits = _distinct(Fits.joined([fits, turned]), LEAST_SWEPT)
    for step in range(2, COMPARED_STEP + 1, 2):
        fits = _distinct(aligned(pyramid, pattern, fits.poses, step, LEAST_CLOSER), LEAST_CLOSER)
    return fits


def aligned(pyramid: GreyPyramid, pattern: Pattern, poses: np.ndarray, step: int, least: float) -> Fits:
    """At this step, or at the finest that pattern and scene have."""
    levels = pattern.levels_of(poses)
    return Fits.joined(
        [
            pattern.aligner(own := min(step, level, pattern.finest_step)).align(
                pyramid, level - own, poses[levels == level], least, ROUGHLY
            )
            for level in set(levels.tolist())
        ]
    )


def _distinct(fits: Fits, least: float) -> Fits:
    """The best first, without those that repeat a better one."""
    strengths = np.abs(fits.correlations)
    fits = fits.where(np.argsort(-strengths, kind="stable")[: np.count_nonzero(strengths >= least)])
    return fits.where(_is_first(fits.poses))


@kernel
def _is_first(poses: np.ndarray) -> np.ndarray:
    first = np.ones(len(poses), np.bool_)
    for row in range(len(poses)):
        near = SAME_POSE**2 * (poses[row, 0, 0] ** 2 + poses[row, 1, 0] ** 2)
        for other in range(row):
            shift = (poses[row, 0, 2] - poses[other, 0, 2]) ** 2 + (poses[row, 1, 2] - poses[other, 1, 2]) ** 2
            turn = (poses[row, 0, 0] - poses[other, 0, 0]) ** 2 + (poses[row, 1, 0] - poses[other, 1, 0]) ** 2
            if shift + turn < near and first[other]:
                first[row] = False
                break
    return first
