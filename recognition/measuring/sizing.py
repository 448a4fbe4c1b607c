"""Sizes decide between parts of one shape, and refuse a part that has the right shape but the wrong size."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from recognition.geometry.adjustment import Sighting
from recognition.geometry.scales import Scale
from recognition.geometry.transforms import project
from recognition.indexing import relatives
from recognition.indexing.catalogue import NOT_SEARCHED
from recognition.measuring.limits import SIZE_SLACK
from recognition.measuring.settings import Spec
from recognition.tracing.edges import NX, NY, X, Y
from recognition.verification.correspondences import RESIDUAL
from recognition.verification.evidence.occlusion import INLIER
from recognition.verification.lookalikes import DECISIVE, advantage, tied_readings
from recognition.verification.matches import ACCEPTED, Match
from recognition.verification.verifier import Verifier

EDGE_SLACK = 0.5  # pixels, for kerf and exposure
MOST_SHORTENING = 0.9  # a part that looks flatter than this on the table is tilted, and only its length counts
SIGHTED_POINTS = 200
MOST_SIZES_TRIED = 4
_CROSS = 0.5 * np.array([[1.0, 0], [0, 1], [-1, 0], [0, -1]])


@dataclass(frozen=True)
class Size:
    """A match's radius in mm. Walls, or a tilt of its own, make it differ with the direction."""

    least: float
    most: float
    slack: float
    anisotropy: float

    @classmethod
    def of(cls, match: Match, scale: Scale, spec: Spec) -> "Size":
        cross = scale.to_mm(project(match.pose, _CROSS), spec.thickness)
        most, least = np.linalg.svd(cross[:2] - cross[2:], compute_uv=False).tolist()
        slack = max(SIZE_SLACK, (spec.tolerance or 0) / most) + EDGE_SLACK / match.radius
        slack += scale.doubt_at(np.array(match.centre), spec.thickness)
        return cls(least if least > MOST_SHORTENING * most else most, most, slack, most / least)

    def error(self, radii: np.ndarray | float) -> np.ndarray:
        """By what share it is larger than drawings of these radii. 0 for a drawing that has no size."""
        return np.where(radii, np.clip(radii, self.least, self.most) / np.maximum(radii, 1e-9) - 1, 0)


def sighting_of(match: Match) -> Sighting:
    rows = np.flatnonzero(match.states == INLIER)
    rows = rows[:: len(rows) // SIGHTED_POINTS + 1]
    samples, pairs = match.samples[rows].astype(float), match.correspondences[rows].astype(float)
    seen = pairs[:, X : Y + 1] + pairs[:, NX : NY + 1] * (pairs[:, [RESIDUAL]] - match.fit.bias)
    return Sighting(samples[:, :2], samples[:, 2:4], seen, bool(np.linalg.det(match.pose / match.pose[2, 2]) < 0))


def differ_in_size(readings: Sequence[Match], radii: np.ndarray) -> bool:
    known = [radius for reading in readings if (radius := radii[reading.view])] if len(readings) > 1 else []
    return bool(known) and max(known) > (1 + SIZE_SLACK) * min(known)


def may_be_unsought(match: Match, size: Size, verifier: Verifier) -> bool:
    """Whether a part that was left out of the search has about this shape and size. Then it is no faulty one."""
    catalogue = verifier.examiner.catalogue
    fitting = (np.abs(size.error(catalogue.shapes.radii_mm)) <= size.slack) & (verifier.chiralities == NOT_SEARCHED)
    return bool(len(catalogue.nearest_among(np.flatnonzero(fitting), match.view, relatives.RELATED)))


def relatives_of_its_size(
    match: Match, size: Size, verifier: Verifier, limit: float = relatives.IDENTICAL
) -> list[Match]:
    """The verifier weighs only the few relatives that are nearest in shape, and a range of washers has more."""
    examiner = verifier.examiner
    shapes, weighed = examiner.catalogue.shapes, [reading.view for reading in tied_readings(match)]
    if match.face:  # it has weighed all twins
        weighed += [twin for view in weighed for twin in examiner.catalogue.twins_of(view)]
    searched = verifier.chiralities != NOT_SEARCHED
    fitting = (shapes.radii_mm > 0) & (np.abs(size.error(shapes.radii_mm)) <= size.slack) & searched
    fitting[weighed] = False
    views = examiner.catalogue.nearest_among(np.flatnonzero(fitting), match.view, limit)
    rows = examiner.catalogue.alignments(shapes.polar(match.view), views, limit)
    rows = rows[np.argsort(rows["difference"], kind="stable")]
    poses: dict[int, np.ndarray] = {}
    for view, matrix in zip(rows["view"].astype(int), relatives.aligning_matrices(rows), strict=True):
        pose = match.pose @ matrix
        if verifier.chiralities[view] * np.linalg.det(pose / pose[2, 2]) >= 0:
            poses.setdefault(int(view), pose)
    return [examiner.examine(view, pose, match.origin) for view, pose in list(poses.items())[:MOST_SIZES_TRIED]]


def choose(match: Match, others: Sequence[Match], errors: Sequence[float], slacks: Sequence[float]) -> Match | None:
    """The best reading of the right size, among the match and others in its place. Each has an error and a slack."""
    readings = [match, *others]
    fitting = [
        (reading, abs(error), slack)
        for reading, error, slack in zip(readings, errors, slacks, strict=True)
        if abs(error) <= slack
        and (reading.score >= ACCEPTED or reading is match or advantage(match, reading) < DECISIVE)
    ]
    if not fitting:
        return None
    fitting.sort(key=lambda entry: round(entry[1], 3))
    nearest = fitting[0][1]
    best, *rest = (
        reading for reading, error, slack in fitting if error - nearest <= SIZE_SLACK + (slack - SIZE_SLACK) / 2
    )
    for challenger in list(rest):
        if advantage(challenger, best) >= DECISIVE:
            best, rest = challenger, [best, *(other for other in rest if other is not challenger)]
    beaten = [(rival, lead) for rival, lead in match.rivals or [] if lead >= DECISIVE and rival.view != best.view]
    # What the faces left open, the noise of two traced rims does not decide.
    tied = [(other, 0.0 if match.face else advantage(best, other)) for other in rest]
    face = match.face if best in tied_readings(match) else None
    return replace(best, score=match.score, rivals=[*tied, *beaten], face=face)
