"""Follow a sweep's poses into ever finer levels, for as long as they keep fitting, and score those that last."""

from dataclasses import dataclass

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.geometry.poses import measure_pose
from recognition.geometry.transforms import PoseKind
from recognition.patterns import scoring
from recognition.patterns.aligning import Fits, sizes_of
from recognition.patterns.patterns import Pattern
from recognition.tracing.grey_pyramid import GreyPyramid

ROUGHLY, EXACTLY = 0.12, 0.01  # pixels of a template
# How far under what it needs a correlation may be: as swept, and from closer. Blur and slant are not yet allowed for.
SWEPT_SLACK, CLOSER_SLACK = 0.14, 0.22
LEAST_SWEPT = 0.6
BLURS = (1.2, 2.4)  # pixels of the compared template
CLEAN = 0.97  # a fit that correlates so well is neither blurred nor slanted
BETTER = 0.85  # a blur or a slant must leave no more than this share of the misfit
MOST_ANISOTROPY, MOST_PERSPECTIVE = 1.7, 0.35
SAME_POSE = 0.1  # of the size
SHRUNK = 0.75  # of the smallest size. A fit that has shrunk further has lost its hold


@dataclass(frozen=True, eq=False)
class Find:
    pattern: Pattern
    pose: np.ndarray  # from unit coordinates to the scene's
    size: float
    correlation: float  # negative where the contrast is inverted
    score: float
    level: int  # in which it was swept for
    blur: float
    kind: PoseKind

    @property
    def misfit(self) -> float:
        return 1 - abs(self.correlation)


def least_swept(pattern: Pattern, level: int) -> float:
    return max(pattern.needed(level) - SWEPT_SLACK, LEAST_SWEPT)


def follow(pyramid: GreyPyramid, pattern: Pattern, level: int, swept: Fits) -> list[Find]:
    """From the fits at step 0 in one level."""
    least, last = least_swept(pattern, level), pattern.compared_step(level)
    fits = _distinct(swept, least)
    if len(fits.poses) and len(aliases := pattern.symmetry.aliases):
        turned = (fits.poses[:, None] @ aliases).reshape(-1, 3, 3)
        fits = _distinct(Fits.joined([fits, pattern.aligner(0).align(pyramid, level, turned, least, ROUGHLY)]), least)
    least = pattern.needed(level) - CLOSER_SLACK
    for step in range(2 - last % 2, last + 1, 2):
        if len(fits.poses):
            fits = _distinct(pattern.aligner(step).align(pyramid, level - step, fits.poses, least, ROUGHLY), least)
    fits = fits.where(sizes_of(fits.poses) > SHRUNK * pattern.smallest)
    return _scored(pyramid, pattern, level, fits) if len(fits.poses) else []


def _scored(pyramid: GreyPyramid, pattern: Pattern, level: int, fits: Fits) -> list[Find]:
    """Each is tried blurred and then slanted, as long as that fits it clearly better. Its best score counts."""
    step, count = pattern.compared_step(level), len(fits.poses)
    blurs, kinds = np.zeros(count), np.full(count, PoseKind.SIMILARITY)

    def scores_of(some: Fits, blur: float, doubts: np.ndarray | float = 0) -> np.ndarray:
        resized = scoring.RESIZED * np.abs(np.log(sizes_of(some.poses) / pattern.size))
        prior = pattern.distinctness(step, blur) - scoring.BLURRED * blur - resized - doubts
        return scoring.probabilities(some.correlations, some.in_frame, prior)

    def attempt(rows: np.ndarray, blur: float, kind: PoseKind) -> np.ndarray:
        rows = rows[np.abs(fits.correlations[rows]) < CLEAN + (1 - CLEAN) * (kind > PoseKind.SIMILARITY) / 1.5]
        if not len(rows):
            return rows
        least = pattern.needed(level) - CLOSER_SLACK
        tried = pattern.aligner(step, blur, kind).align(pyramid, level - step, fits.poses[rows], least, ROUGHLY)
        anisotropy, perspective = _slants(tried.poses)
        better = 1 - np.abs(tried.correlations) < BETTER * (1 - np.abs(fits.correlations[rows]))
        better &= (anisotropy < MOST_ANISOTROPY) & (perspective < MOST_PERSPECTIVE)
        rows, tried = rows[better], tried.where(better)
        doubts = scoring.SLANTED * (kind > PoseKind.SIMILARITY) + scoring.FORESHORTENED * np.log(anisotropy[better])
        scores[rows], blurs[rows], kinds[rows] = np.maximum(scores[rows], scores_of(tried, blur, doubts)), blur, kind
        for array, values in zip(fits, tried, strict=True):
            array[rows] = values
        return rows

    scores = scores_of(fits, 0)
    attempt(attempt(np.arange(count), 0, PoseKind.AFFINE), 0, PoseKind.HOMOGRAPHY)
    rows = np.flatnonzero(kinds == PoseKind.SIMILARITY)
    for blur in BLURS:
        rows = attempt(rows, blur, PoseKind.SIMILARITY)
    numbers = (each.tolist() for each in (sizes_of(fits.poses), fits.correlations, scores, blurs, kinds))
    return [
        Find(pattern, pose, size, correlation, score, level, blur, PoseKind(kind))
        for pose, size, correlation, score, blur, kind in zip(fits.poses, *numbers, strict=True)
    ]


def _distinct(fits: Fits, least: float) -> Fits:
    return fits.where(_first_rows(fits.poses, fits.correlations, least))


@kernel
def _first_rows(poses: np.ndarray, correlations: np.ndarray, least: float) -> np.ndarray:
    """Of those that correlate well enough, all that repeat no better one."""
    rows, count = np.empty(len(poses), np.int64), 0
    for row in range(len(poses)):
        if not abs(correlations[row]) >= least:
            continue
        near, place = SAME_POSE**2 * (poses[row, 0, 0] ** 2 + poses[row, 1, 0] ** 2), 0
        while place < count and not _distance(poses, row, rows[place]) < near:
            place += 1
        if place == count or abs(correlations[row]) > abs(correlations[rows[place]]):
            rows[place], count = row, max(count, place + 1)
    return rows[:count]


@kernel
def _distance(poses: np.ndarray, one: int, other: int) -> float:
    """Squared, in shift and in turn and size."""
    total = 0.0
    for line in range(2):
        for column in range(0, 3, 2):
            total += (poses[one, line, column] - poses[other, line, column]) ** 2
    return total


@kernel
def _slants(poses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    anisotropy, perspective = np.empty(len(poses)), np.empty(len(poses))
    for row in range(len(poses)):
        shape = measure_pose(poses[row])
        anisotropy[row], perspective[row] = shape.anisotropy if shape.chirality > 0 else np.inf, shape.perspective
    return anisotropy, perspective
