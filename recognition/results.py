"""What a recognition returns. Positions and lengths are in the scene's pixels, unless their names say otherwise."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from recognition.geometry.outlines import Outline, Points
from recognition.geometry.points import points_to_json
from recognition.geometry.scales import Scale

Outcome = Literal["pass", "fail", "not-checkable"]
Kind = Literal[
    "missing-hole",
    "extra-hole",
    "misplaced-hole",
    "wrong-hole-size",
    "missing-material",
    "excess-material",
    "wrong-size",
]
# What a face did: led to the find, chose among parts of one outline, told which way round a symmetric part lies,
# bore out what the outline said, or nothing, since it could not be made out or looks otherwise.
FaceRole = Literal["found", "chose", "turned", "confirmed", "unseen"]
Dimension = Literal["length", "width", "diagonal"]


def rounded(points: np.ndarray) -> np.ndarray:
    """Scene points to a hundredth of a pixel."""
    return np.ascontiguousarray(points, float).round(2)


def points_json(points: np.ndarray) -> list[list[float]]:
    return rounded(points).tolist()


@dataclass(frozen=True, eq=False)
class Candidate:
    """A part that was weighed for some place in the scene."""

    part: str
    score: float

    def to_json(self) -> dict[str, Any]:
        return {"model": self.part, "score": round(self.score, 4)}


@dataclass(frozen=True, eq=False)
class Stretch:
    """A run of a detection's outline, and what the scene says about it."""

    kind: Literal["supported", "hidden", "contradicted", "ignored"]
    points: np.ndarray

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind, "points": points_json(self.points)}


@dataclass(frozen=True, eq=False)
class FaceEvidence:
    """What the scene shows of a detection's face."""

    role: FaceRole
    likeness: float  # 0 to 1
    stretches: tuple[Stretch, ...]  # the face's own edges
    rivals: tuple[Candidate, ...] = ()  # the likeliest other faces of this outline, each with its likeness as its score
    deciding: tuple[np.ndarray, ...] = ()  # rings round the places where it differs from the first of those

    def to_json(self) -> dict[str, Any]:
        return {
            "role": self.role,
            "likeness": round(self.likeness, 3),
            "stretches": [stretch.to_json() for stretch in self.stretches],
            "rivals": [rival.to_json() for rival in self.rivals],
            "deciding": [points_json(ring) for ring in self.deciding],
        }


def _rounded(values: Any, places: int = 3) -> Any:
    return None if values is None else np.round(np.asarray(values, float), places).tolist()


@dataclass(frozen=True)
class HoleSize:
    """In mm."""

    centre: tuple[float, float]
    length: float
    width: float
    is_round: bool

    def to_json(self) -> dict[str, Any]:
        diameter = self.length if self.is_round else None
        sizes = {"centre": self.centre, "diameter": diameter, "length": self.length, "width": self.width}
        return {name: _rounded(value) for name, value in sizes.items()}


@dataclass(frozen=True)
class Hole:
    """One of a part's holes, in its drawing's coordinates."""

    drawn: HoleSize | None  # unless the model has no size
    measured: HoleSize | None  # unless it is missing, hidden, or not of the drawn shape

    def to_json(self) -> dict[str, Any]:
        return {name: size and size.to_json() for name, size in vars(self).items()}


@dataclass(frozen=True)
class Millimetres:
    """A part on the table."""

    centre: tuple[float, float]
    angle: float  # degrees clockwise from the table's x axis
    length: float  # as measured, along the sides of the drawing's box
    width: float
    holes: tuple[Hole, ...] = ()
    points: Points = field(default_factory=dict)  # the named ones, on its top face

    def to_json(self) -> dict[str, Any]:
        sizes = {name: _rounded(getattr(self, name)) for name in ("centre", "angle", "length", "width")}
        return sizes | {"holes": [hole.to_json() for hole in self.holes], "points": points_to_json(self.points)}


@dataclass(frozen=True)
class Finding:
    """One way in which a part differs from its drawing by more than its tolerance."""

    kind: Kind
    # The depth of material, the diameter of a missing or extra hole, how far a hole is off, or by how much a hole
    # or the part's `dimension` is too large.
    size_mm: float
    place: tuple[float, float]
    radius: float  # pixels: a circle round `place` that holds it
    on_drawing: tuple[float, float]  # the place in the model file's coordinates
    dimension: Dimension | None = None  # of a wrong size

    def to_json(self) -> dict[str, Any]:
        numbers = ("size_mm", "place", "radius", "on_drawing")
        return {"kind": self.kind, "dimension": self.dimension} | {
            name: _rounded(getattr(self, name)) for name in numbers
        }


@dataclass(frozen=True, eq=False)
class Inspection:
    """A part held against its drawing."""

    result: Outcome
    tolerance_mm: float
    to_scale: bool  # the scene has a scale and the drawing a size. Without both a part can fail, but not pass
    seen: float  # the share of the outline that could be measured
    reasons: tuple[str, ...] = ()  # what could not be checked, and why
    findings: tuple[Finding, ...] = ()
    # For each ring, rows of x, y and the deviation in mm: above 0 for excess material, NaN where it was not seen.
    deviations: tuple[np.ndarray, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return {
            "result": self.result,
            "tolerance_mm": self.tolerance_mm,
            "to_scale": self.to_scale,
            "seen": round(self.seen, 3),
            "reasons": list(self.reasons),
            "findings": [finding.to_json() for finding in self.findings],
            "deviations": [
                [[round(x, 1), round(y, 1), round(mm, 3) if mm == mm else None] for x, y, mm in ring.tolist()]
                for ring in self.deviations
            ],
        }


@dataclass(frozen=True, eq=False)
class Detection:
    part: str
    view: int  # which of the part's views was matched
    score: float  # the estimated probability that this part lies here
    transform: np.ndarray  # 3x3, from that view's coordinates to the scene's
    centre: tuple[float, float]  # of the part's area
    angle: float  # degrees clockwise on screen, 0 to 360; a mirrored part is first flipped left to right
    scale: float  # scene pixels per unit of the view
    mirrored: bool
    visible: float  # the share of the outline that lies on the scene's edges
    residual: float  # the root mean square distance from there to those edges
    outline: Outline
    pose: Literal["similarity", "affine", "homography"]
    method: str  # the proposer that led to it
    symmetry: int  # how many turns map the part onto itself: 1 if only a whole turn does, 0 if every turn does
    candidates: tuple[Candidate, ...]  # empty, or all the parts (this one first) that the visible outline allows
    deviating: bool  # it is this part but for a small local difference
    runner_up: Candidate | None
    stretches: tuple[Stretch, ...]
    angle_known: bool = True  # false if what is visible would fit as well at a turn that is no symmetry of the part
    face: FaceEvidence | None = None  # if the view has a face
    millimetres: Millimetres | None = None  # if the scene has a scale
    inspection: Inspection | None = None  # if the part has a tolerance
    points: Points = field(default_factory=dict)  # where the view's named points lie. "pick" is always one

    @property
    def failed(self) -> bool:
        return self.inspection is not None and self.inspection.result == "fail"

    def to_json(self) -> dict[str, Any]:
        return {
            "model": self.part,
            "view": self.view,
            "score": round(self.score, 4),
            "transform": self.transform.tolist(),
            "centre": [round(value, 3) for value in self.centre],
            "points": points_to_json(self.points),
            "angle": round(self.angle, 3),
            "angle_known": self.angle_known,
            "scale": self.scale,
            "mirrored": self.mirrored,
            "visible": round(self.visible, 3),
            "residual": round(self.residual, 3),
            "outline": [points_json(ring) for ring in self.outline.rings],
            "pose": self.pose,
            "method": self.method,
            "symmetry": self.symmetry,
            "candidates": [candidate.to_json() for candidate in self.candidates],
            "deviating": self.deviating,
            "runner_up": self.runner_up and self.runner_up.to_json(),
            "stretches": [stretch.to_json() for stretch in self.stretches],
            "face": self.face and self.face.to_json(),
            "millimetres": self.millimetres and self.millimetres.to_json(),
            "inspection": self.inspection and self.inspection.to_json(),
        }


@dataclass(frozen=True, eq=False)
class Unknown:
    """An object on plain ground that is none of the catalogue's parts."""

    outline: Outline
    nearest: tuple[Candidate, ...]

    def to_json(self) -> dict[str, Any]:
        return {
            "outline": [points_json(ring) for ring in self.outline.rings],
            "nearest": [candidate.to_json() for candidate in self.nearest],
        }


@dataclass(frozen=True, eq=False)
class Rejection:
    """A hypothesis that was examined closely and lost."""

    part: str
    score: float
    outline: Outline
    reason: str  # a phrase such as "too little of its outline is visible"
    rival: str | None = None  # the part that won its edges, if one did
    wrong_size: bool = False  # it has the part's shape, and is also listed as an unknown object

    def to_json(self) -> dict[str, Any]:
        return {
            "model": self.part,
            "score": round(self.score, 4),
            "outline": [points_json(ring) for ring in self.outline.rings],
            "reason": self.reason,
            "rival": self.rival,
            "wrong_size": self.wrong_size,
        }


@dataclass(frozen=True, eq=False)
class Result:
    """With `explain`, `trace` is JSON that holds:

    - `curves`: the scene's segmentation, as lists of points;
    - `hypotheses`: those examined closely, in order, each a `Rejection` as JSON (with an empty `reason` where it
      was accepted) and its `method`;
    - `found`: each detection's `model`, `score`, `outline` and `method`, the number of the `hypothesis` that led to
      it, and that of its `pass`, from 1, or 0 if it was found by its size, by its face or as a pattern;
    - `passes`: for each run of a method that shows its `steps`, those steps, in a copy `reduction` times smaller.
      With a region, that is a copy of the piece of the photo which begins at `origin`.
    """

    size: tuple[int, int]  # width, height
    detections: tuple[Detection, ...]  # best first
    unknown: tuple[Unknown, ...] = ()
    rejected: tuple[Rejection, ...] = ()
    hypotheses_tested: int = 0
    cut_short: bool = False  # the search stopped at its limit of work, so parts may have been missed
    scale: Scale | None = None
    warnings: tuple[str, ...] = ()  # why the scale is missing or in doubt, each a phrase with its remedy
    trace: dict[str, Any] | None = field(default=None, repr=False)

    def to_json(self) -> dict[str, Any]:
        return {
            "size": list(self.size),
            "detections": [detection.to_json() for detection in self.detections],
            "unknown": [unknown.to_json() for unknown in self.unknown],
            "rejected": [rejection.to_json() for rejection in self.rejected],
            "hypotheses_tested": self.hypotheses_tested,
            "cut_short": self.cut_short,
            "scale": self.scale and self.scale.to_json(),
            "warnings": list(self.warnings),
        }
