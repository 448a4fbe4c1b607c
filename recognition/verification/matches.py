"""A match: one view at one refined pose, with its evidence."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
import shapely

from recognition.compiled.kernels import kernel
from recognition.geometry.cores import Core
from recognition.geometry.outlines import Outline
from recognition.geometry.poses import measure_pose
from recognition.geometry.rings import nearest_square, row_of, runs_of
from recognition.geometry.transforms import HOMOGRAPHY, project, similarity
from recognition.results import FaceEvidence
from recognition.tracing.edges import NX, NY, X, Y
from recognition.verification.correspondences import EDGE, RESIDUAL, Correspondences
from recognition.verification.evidence.features import mean_width
from recognition.verification.evidence.names import EVIDENCE
from recognition.verification.evidence.occlusion import CORNER, COVERED, EXCESS, INLIER, MISSING, OUTSIDE
from recognition.verification.icp import EXACT_FIT, Fit, widest_tolerance

# A false find costs a workshop more than a miss, so a match needs better than even odds.
ACCEPTED = 0.7
SURE = 0.9  # from here on its edges are taken out of the search
MOST_CORNERS = 0.1  # of an outline. A small hexagon lies on a circle but for its corners
SHORTEST_FLAW = 7.0  # pixels of outline
HOPELESS = 1e-3  # no knowledge of its neighbours lifts a match from below this score
ON_A_KERF = 0.45  # of an outline. A contact shadow is a thin dark line too, but along less of it
WIDEST_WALL = 0.15  # radii
SHADED = 0.3  # radii of outline along which a wall or a shadow can pass for excess material
# The colours' scatter, as a share of the contrast at the edge, up to which a face or a ground counts as even.
EVEN_FACE, EVEN_GROUND = math.log(0.13), math.log(0.22)
PRINTED_FACE = math.log(0.3)
NEARLY_FRONTAL = 1.05  # an affine pose with less anisotropy shows the lens or the part's wall rather than a slant


class Origin(NamedTuple):
    """The hypothesis that a match was refined from."""

    method: str
    number: int = -1  # among all the hypotheses of a recognition


class FaceVerdict(NamedTuple):
    evidence: FaceEvidence
    symmetry: int | None = None  # that of outline and face together, if the face was made out
    twins: tuple[int, ...] = ()  # further views that only the face could have ruled out


@dataclass(eq=False)
class Match:
    view: int
    origin: Origin
    samples: np.ndarray  # (n, 4): points of the outline and their normals, in unit coordinates
    ring_starts: np.ndarray  # the row at which each ring starts
    pose: np.ndarray  # scene_from_unit
    fit: Fit
    correspondences: Correspondences
    states: np.ndarray  # of each sample: inlier, occluded and so on
    features: np.ndarray
    openings: np.ndarray  # points of the face where the ground shows
    beneath: np.ndarray  # (0 or 1, 3): the colour in its holes
    score: float = 0.0
    # The other parts that were tried in this place, each with the pixels of outline by which it lost.
    rivals: list[tuple["Match", float]] | None = field(default=None, repr=False)
    turn_tied: bool = False  # another turn of the part, which is no symmetry of it, fits what is visible as well
    reduction: int = 1  # it was weighed in a copy of the scene this many times smaller
    core: Core | None = field(default=None, repr=False)  # of a view with zones, which the samples skip
    face: FaceVerdict | None = None

    @cached_property
    def evidence(self) -> np.void:
        """The features by name."""
        return self.features.view(EVIDENCE)[0]

    @cached_property
    def radius(self) -> float:
        return measure_pose(self.pose).radius

    @cached_property
    def frontal(self) -> bool:
        return self.fit.dof != HOMOGRAPHY and measure_pose(self.pose).anisotropy < NEARLY_FRONTAL

    @cached_property
    def in_its_sheet(self) -> bool:
        """Its whole outline shows, and yet its face and all round it have the colour of most of the picture."""
        of = self.evidence
        alike = min(of["face is ground"], of["widely clear"]) + 0.2 * of["on ridges"]
        return bool(self.visible > 0.85 and alike > 0.7 and of["face is table"] + 0.2 * of["on ridges"] > 0.35)

    @cached_property
    def width(self) -> float:
        return mean_width(self.correspondences, self.fit.spacing)

    @cached_property
    def centre(self) -> list[float]:
        return (self.pose[:2, 2] / self.pose[2, 2]).tolist()

    @cached_property
    def visible(self) -> float:
        """The share of its outline that lies on edges."""
        return int(np.count_nonzero(self.states <= CORNER)) / len(self.states)

    @cached_property
    def flawless(self) -> bool:
        """Whether the scene bears it out everywhere."""
        return self.visible == 1 and not len(self.openings) and not self.blunt

    @property
    def conclusive(self) -> bool:
        """Whether no other reading can fit as well. One may, if it differs within a zone."""
        return self.flawless and not self.core

    @property
    def found_by_its_face(self) -> bool:
        """Then its rim may be lost in clutter, and says nothing of the part's make or of the table's plane."""
        return self.face is not None and self.face.evidence.role == "found"

    @property
    def blunt(self) -> bool:
        """Whether the scene lacks its corners, beyond what blur does."""
        return bool(self.visible - self.evidence["supported"] > MOST_CORNERS)

    @cached_property
    def contradicted(self) -> np.ndarray:
        """The samples at which it plainly differs from its model. The score weighs every hint; a person sees these."""
        # Print may have the ground's colour anywhere.
        if self.evidence["part scatter"] > PRINTED_FACE or self.found_by_its_face:
            return np.zeros(len(self.states), bool)
        # On a patterned ground a long stretch in its colours is as likely to be another object lying on top.
        even = bool(self.evidence["ground scatter"] < EVEN_GROUND)
        longest, shaded = self.radius * (2.0 if even else 0.5), SHADED * self.radius * (self.fit.sigma > EXACT_FIT)
        return _contradicted(self.states, self.ring_starts, self.fit.spacing, longest, shaded, even)

    @cached_property
    def deviating(self) -> bool:
        return not self.found_by_its_face and bool(self.contradicted.any() or self._has_extra_opening())

    def _has_extra_opening(self) -> bool:
        """Whether the ground shows through an even face, away from its print and anything that lies on it."""
        of = self.evidence
        if len(self.openings) < 2 or of["part scatter"] > EVEN_FACE or of["face like part"] < 0.8:
            return False
        hidden = self.correspondences[(self.states > CORNER) & (self.states != OUTSIDE)]
        marks = (each.points for each in (self.face.evidence.stretches if self.face else ()))
        xs, ys = np.concatenate([hidden[:, [X, Y]], *marks], dtype=hidden.dtype).T.copy()
        clear = sum(nearest_square(xs, ys, x, y) > (0.15 * self.radius) ** 2 for x, y in self.openings.tolist())
        return clear >= 2 and (len(hidden) < 0.1 * len(self.states) or of["ground scatter"] < EVEN_GROUND)

    @cached_property
    def edges(self) -> np.ndarray:
        """The numbers of the edges that support it."""
        return self.correspondences[self.paired, EDGE].astype(np.int64)

    @cached_property
    def paired(self) -> np.ndarray:
        """The rows of the inliers. After a reduced copy's match is enlarged, some of those have no edge."""
        return np.flatnonzero((self.states == INLIER) & (self.correspondences[:, EDGE] >= 0))

    @cached_property
    def merit(self) -> float:
        """The pixels of edge that it fits closely, less those of outline that the scene contradicts."""
        return self.fit.spacing * _net_support(
            self.correspondences, self.states, self.fit.bias, 0.5 + 0.004 * self.radius
        )

    @property
    def points(self) -> np.ndarray:
        """The samples in the scene."""
        return self.correspondences[:, X : Y + 1]

    @cached_property
    def outline(self) -> Outline:
        """At the spacing of the samples."""
        rings = (self.points[begin:end] for begin, end in pairwise(self.ring_starts))
        return Outline(tuple(ring for ring in rings if len(ring)))

    @cached_property
    def hull(self) -> np.ndarray:
        return cv2.convexHull(np.ascontiguousarray(self.outline.rings[0]))[:, 0]

    def ignores(self, points: np.ndarray) -> np.ndarray:
        """Which points of the scene lie in its zones."""
        if not self.core:
            return np.zeros(len(points), bool)
        return self.core.ignores(project(np.linalg.inv(self.pose), points))

    def overlaps(self, other: "Match") -> bool:
        """Whether the two are readings of one object, by their place and size."""
        larger, smaller = max(self.radius, other.radius), min(self.radius, other.radius)
        return math.dist(self.centre, other.centre) < 0.25 * larger and smaller > 0.75 * larger

    def may_touch(self, other: "Match") -> bool:
        return math.dist(self.centre, other.centre) < 1.5 * (self.radius + other.radius)

    def share_along(self, other: "Match") -> float:
        """Of its inliers, those that have the other's outline beside them and facing the same way."""
        rows = np.flatnonzero(self.states == INLIER)
        some = self.correspondences[rows[:: 1 + len(rows) // 64]]
        return _share_along(some, other.correspondences, WIDEST_WALL * max(self.radius, other.radius))

    def share_on_drawing(self, other: "Match") -> float:
        """Of its inliers, those on the whole outline of a match with zones, where that lies as it is drawn."""
        assert other.core
        points = self.points[self.states == INLIER]
        some = shapely.points(project(np.linalg.inv(other.pose), points[:: 1 + len(points) // 64]))
        return float(
            shapely.dwithin(
                other.core.whole.polygon.boundary, some, widest_tolerance(other.radius) / other.radius
            ).mean()
        )

    def enlarged(self, factor: float) -> "Match":
        """The match in the pixels of an image `factor` times as large. Its edges' numbers lose their meaning."""
        matrix, pairs = similarity(factor, 0, ((factor - 1) / 2, (factor - 1) / 2)), self.correspondences.copy()
        pairs[:, X : Y + 1], pairs[:, RESIDUAL] = project(matrix, self.points), factor * pairs[:, RESIDUAL]
        dof, bias, sigma, spacing, polarity = self.fit
        return replace(
            self,
            pose=matrix @ self.pose,
            fit=Fit(dof, factor * bias, factor * sigma, factor * spacing, polarity),
            correspondences=pairs,
            openings=project(matrix, self.openings),
            reduction=round(self.reduction * factor),
        )


@kernel
def _share_along(pairs: Correspondences, others: Correspondences, distance: float) -> float:
    count = 0
    for row in range(len(pairs)):
        for other in range(len(others)):
            near = (others[other, X] - pairs[row, X]) ** 2 + (others[other, Y] - pairs[row, Y]) ** 2 < distance**2
            if near and others[other, NX] * pairs[row, NX] + others[other, NY] * pairs[row, NY] > 0.9:
                count += 1
                break
    return count / len(pairs)


@kernel
def _net_support(pairs: Correspondences, states: np.ndarray, bias: float, half_distance: float) -> float:
    total = 0.0
    for row in range(len(pairs)):
        closeness = 1 / (1 + ((pairs[row, RESIDUAL] - bias) / half_distance) ** 2)
        total += closeness * (states[row] == INLIER) - (states[row] >= MISSING)
    return total


@kernel
def _contradicted(
    states: np.ndarray, ring_starts: np.ndarray, spacing: float, longest: float, shaded: float, even: bool
) -> np.ndarray:
    """The gaps in the support that are contradicted nearly throughout."""
    flags, gaps = np.zeros(len(states), np.bool_), runs_of(states > CORNER, ring_starts)
    for gap in gaps:
        # In a heap, material beyond the rim may be the tip of something underneath; on a pattern, the pattern.
        bulge_counts = gap.ring_start > 0 or (even and len(gaps) == 1)
        bulge_counts &= gap.length * spacing > shaded or gap.length > 0.75 * gap.ring_size
        length, against, excused = gap.length, 0, False
        for step in range(length):
            state = states[row_of(gap, step)]
            against += state == MISSING or (state == EXCESS and bulge_counts)
            excused = excused or state in (OUTSIDE, COVERED)
        if (
            not excused
            and against >= (0.6 if even else 0.85) * length
            and SHORTEST_FLAW <= against * spacing <= longest
        ):
            for step in range(length):
                flags[row_of(gap, step)] = True
    return flags
