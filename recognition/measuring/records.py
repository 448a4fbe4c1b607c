"""What measuring adds to a detection. Names that end in `_mm` are in millimetres; places are in the scene's pixels."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal

import numpy as np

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
Dimension = Literal["length", "width", "diagonal"]


def _rounded(values: Any, places: int = 3) -> Any:
    return None if values is None else np.round(np.asarray(values, float), places).tolist()


@dataclass(frozen=True)
class Millimetres:
    """A part on the table."""

    centre: tuple[float, float]
    angle: float  # degrees clockwise from the table's x axis
    length: float  # as measured, along the sides of the drawing's box
    width: float

    def to_json(self) -> dict[str, Any]:
        return {name: _rounded(getattr(self, name)) for name in ("centre", "angle", "length", "width")}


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


def banded(inspection: dict[str, Any]) -> dict[int | None, list[list[list[float]]]]:
    """The outline of an inspection's JSON as runs of points, by the band of a colour map.

    Band 0 is within half the tolerance, 1 within it and 2 beyond it, negative for missing material. None is unseen.
    """
    bands: dict[int | None, list[list[list[float]]]] = {}

    def band(mm: float | None) -> int | None:
        if mm is None:
            return None
        share = abs(mm) / inspection["tolerance_mm"]
        return ((share > 0.5) + (share > 1)) * (1 if mm > 0 else -1)

    for ring in inspection["deviations"]:
        joints = [
            [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2] for a, b in zip([ring[-1], *ring], [*ring, ring[0]], strict=True)
        ]
        for level, group in groupby(range(len(ring)), [band(point[2]) for point in ring].__getitem__):
            rows = list(group)
            bands.setdefault(level, []).append(
                [joints[rows[0]], *(ring[row][:2] for row in rows), joints[rows[-1] + 1]]
            )
    return bands
