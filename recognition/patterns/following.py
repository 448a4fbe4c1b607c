"""Follow a sweep's poses into ever finer levels, for as long as they keep fitting, and score those that last."""

from dataclasses import dataclass, replace

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.geometry.poses import measure_pose
from recognition.geometry.transforms import PoseKind
from recognition.patterns import scoring
from recognition.patterns.aligning import Fits
from recognition.patterns.patterns import Pattern
from recognition.tracing.grey_pyramid import GreyPyramid

ROUGHLY, EXACTLY = 0.2, 0.03  # pixels of a template
# How far under what it needs a correlation may be: as swept, at twice that size, and from closer, where blur and slant
# tell most. Neither is allowed for yet.
SWEPT_SLACK, MIDDLE_SLACK, CLOSER_SLACK = 0.18, 0.1, 0.2
MIDDLE_STEP = 2
LEAST_SWEPT = 0.6
SLANTS = ((0, PoseKind.AFFINE), (0, PoseKind.HOMOGRAPHY))
BLURS = ((1.2, PoseKind.SIMILARITY), (2.4, PoseKind.SIMILARITY))  # in pixels of the compared template
SHARP, FRONTAL = 0.03, 0.01  # a lesser misfit hides no blur, and no slant
BETTER = 0.85  # a blur or a slant must leave no more than this share of the misfit
MOST_ANISOTROPY, MOST_PERSPECTIVE = 1.7, 0.35
ALIAS_SLACK = 0.08  # a wrong turn fits the scene no better than it fits the pattern itself, but for this
SURE = 0.05  # nothing else is tried in the place of a find with a lesser misfit
OUTDONE, OUTDONE_MISFIT = (
    1.5,
    0.04,
)  # a pose is dropped for one in its place if its misfit is so many times that, and more
MIDDLE = 0.7  # of a box's sides. A pose whose middle lies in there claims the same place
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


class Follower:
    """One pattern in one scene."""

    def __init__(self, pyramid: GreyPyramid, pattern: Pattern) -> None:
        self.pyramid, self.pattern = pyramid, pattern
        self.finds: list[Find] = []
        self._sure = np.empty((0, 3, 3))

    def least_swept(self, level: int) -> float:
        return max(self.pattern.needed(level) - SWEPT_SLACK, LEAST_SWEPT)

    def follow(self, level: int, poses: np.ndarray) -> bool:
        """From a sweep's poses in one level. Returns whether any of them lie on the pattern."""
        pattern, count = self.pattern, len(poses)
        if len(self._sure):
            poses = _not_outdone(poses, np.zeros(count), self._sure, np.ones(len(self._sure)), *pattern.half_sides)
        were_known, fits = 2 * len(poses) < count, self._closer(level, self._with_aliases(level, poses))
        if not len(fits.poses):
            return were_known
        finds = (_find(pattern, level, fits, row) for row in range(len(fits.poses)))
        fresh = [_at_its_best(self.pyramid, find) for find in finds if find]
        self.finds += fresh
        accepted = [find for find in fresh if find.score >= scoring.ACCEPTED]
        # One that is too small for this level is found again in its own, and then placed more exactly.
        if sure := [find.pose for find in accepted if find.misfit < SURE and pattern.level_at(find.size) >= level]:
            self._sure = np.concatenate([self._sure, sure])
        return were_known or bool(accepted)

    def _with_aliases(self, level: int, poses: np.ndarray) -> Fits:
        aligner, least, symmetry = self.pattern.aligner(0), self.least_swept(level), self.pattern.symmetry
        fits = aligner.align(self.pyramid, level, poses, least, ROUGHLY)
        if len(fits.poses) and len(symmetry.aliases):
            rows, turns = np.nonzero(np.abs(fits.correlations)[:, None] < symmetry.likenesses + ALIAS_SLACK)
            if len(rows):
                poses = np.concatenate([fits.poses, fits.poses[rows] @ symmetry.aliases[turns]])
                return aligner.align(self.pyramid, level, poses, least, ROUGHLY)
        return fits

    def _closer(self, level: int, fits: Fits) -> Fits:
        if not len(poses := fits.poses):
            return fits
        pattern, needed, last = self.pattern, self.pattern.needed(level), self.pattern.compared_step(level)
        if last > MIDDLE_STEP:
            aligner = pattern.aligner(MIDDLE_STEP)
            fits = aligner.align(self.pyramid, level - MIDDLE_STEP, poses, needed - MIDDLE_SLACK, ROUGHLY)
            if not len(fits.poses):
                return fits
            poses = _not_outdone(fits.poses, fits.correlations, fits.poses, fits.correlations, *pattern.half_sides)
        return pattern.aligner(last).align(self.pyramid, level - last, poses, needed - CLOSER_SLACK, ROUGHLY)


@kernel
def _not_outdone(
    poses: np.ndarray, correlations: np.ndarray, rivals: np.ndarray, theirs: np.ndarray, across: float, down: float
) -> np.ndarray:
    """The poses in whose place no rival fits far better. `across` and `down` are half the box's sides."""
    kept = np.ones(len(poses), np.bool_)
    for rival in range(len(rivals)):
        other = rivals[rival]
        undo = 2 / complex(other[0, 0] + other[1, 1], other[1, 0] - other[0, 1])
        for row in range(len(poses)):
            if 1 - abs(correlations[row]) > OUTDONE * (1 - abs(theirs[rival])) + OUTDONE_MISFIT:
                place = undo * complex(poses[row, 0, 2] - other[0, 2], poses[row, 1, 2] - other[1, 2])
                kept[row] &= abs(place.real) > MIDDLE * across or abs(place.imag) > MIDDLE * down
    return poses[kept]


def _at_its_best(pyramid: GreyPyramid, find: Find) -> Find:
    """It is tried slanted, or else blurred, for as long as that fits clearly better."""
    pattern, level, step = find.pattern, find.level, find.pattern.compared_step(find.level)
    for variants in (SLANTS, BLURS):
        best = find
        for blur, kind in variants:
            if best.kind is PoseKind.SIMILARITY and best.misfit < (SHARP if blur else FRONTAL):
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
