"""Follow a sweep's poses into ever finer levels, for as long as they keep fitting, and score those that last."""

from dataclasses import dataclass, replace

import numpy as np

from recognition.geometry.poses import measure_pose
from recognition.geometry.transforms import PoseKind
from recognition.patterns import scoring
from recognition.patterns.aligning import Fits
from recognition.patterns.patterns import Pattern
from recognition.tracing.grey_pyramid import GreyPyramid

ROUGHLY, EXACTLY = 0.2, 0.03  # pixels of a template
# How far under what it needs a correlation may be: as swept, and from closer. Blur and slant are not yet allowed for.
SWEPT_SLACK, CLOSER_SLACK = 0.14, 0.22
LEAST_SWEPT = 0.6
SLANTS = ((0, PoseKind.AFFINE), (0, PoseKind.HOMOGRAPHY))
BLURS = ((1.2, PoseKind.SIMILARITY), (2.4, PoseKind.SIMILARITY))  # in pixels of the compared template
SHARP, FRONTAL = 0.03, 0.01  # a lesser misfit hides no blur, and no slant
BETTER = 0.85  # a blur or a slant must leave no more than this share of the misfit
MOST_ANISOTROPY, MOST_PERSPECTIVE = 1.7, 0.35
SHRUNK = 0.75  # of the smallest size. A fit that has shrunk further has lost its hold


@dataclass(frozen=True, eq=False)
class Find:
    pattern: Pattern
    pose: np.ndarray  # from unit coordinates to the scene's
    size: float
    correlation: float  # negative where the contrast is inverted
    odds: float  # their logarithm
    level: int  # in which it was swept for
    blur: float
    kind: PoseKind

    @property
    def score(self) -> float:
        return scoring.probability(self.odds)

    @property
    def misfit(self) -> float:
        return 1 - abs(self.correlation)


def least_swept(pattern: Pattern, level: int) -> float:
    return max(pattern.needed(level) - SWEPT_SLACK, LEAST_SWEPT)


def follow(pyramid: GreyPyramid, pattern: Pattern, level: int, poses: np.ndarray) -> list[Find]:
    """From poses that fit at step 0 in one level."""
    if len(aliases := pattern.symmetry.aliases):
        turned = np.concatenate([poses, (poses[:, None] @ aliases).reshape(-1, 3, 3)])
        poses = pattern.aligner(0).align(pyramid, level, turned, least_swept(pattern, level), ROUGHLY).poses
    least, last = pattern.needed(level) - CLOSER_SLACK, pattern.compared_step(level)
    for step in (*range(2, last - 1, 2), last):
        fits = pattern.aligner(step).align(pyramid, level - step, poses, least, ROUGHLY)
        if not len(poses := fits.poses):
            return []
    finds = (_find(pattern, level, fits, row) for row in range(len(poses)))
    return [_at_its_best(pyramid, find) for find in finds if find]


def _at_its_best(pyramid: GreyPyramid, find: Find) -> Find:
    """It is tried slanted, or else blurred, for as long as that fits clearly better."""
    pattern, level, step = find.pattern, find.level, find.pattern.compared_step(find.level)
    for variants in (SLANTS, BLURS):
        best = find
        for blur, kind in variants:
            if best.misfit < (SHARP if blur else FRONTAL):
                break
            aligner, least = pattern.aligner(step, blur, kind), 1 - BETTER * best.misfit
            fits = aligner.align(pyramid, level - step, best.pose[None], least, ROUGHLY)
            if not (len(fits.poses) and (tried := _find(pattern, level, fits, 0, blur, kind))):
                break
            best = replace(tried, odds=max(tried.odds, best.odds))
        if best is not find:
            return best
    return find


def _find(
    pattern: Pattern, level: int, fits: Fits, row: int, blur: float = 0, kind: PoseKind = PoseKind.SIMILARITY
) -> Find | None:
    """Unless the pose has run away."""
    pose, correlation = fits.poses[row], float(fits.correlations[row])
    size, anisotropy, perspective, chirality = measure_pose(pose)
    if not (size > SHRUNK * pattern.smallest and anisotropy < MOST_ANISOTROPY and perspective < MOST_PERSPECTIVE):
        return None
    slant = None if kind is PoseKind.SIMILARITY else anisotropy
    doubts = scoring.doubts(size / pattern.size, correlation < 0, blur, slant, float(fits.in_frame[row]))
    odds = scoring.log_odds(abs(correlation), pattern.distinctness(pattern.compared_step(level), blur) - doubts)
    return Find(pattern, pose, size, correlation, odds, level, blur, kind) if chirality > 0 else None
