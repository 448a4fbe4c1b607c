"""What a model file turned out to hold. All geometry is in the file's own coordinates."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import shapely

from recognition.geometry.outlines import Outline
from recognition.reading.options import Role
from recognition.reading.sizes import size_of, size_warning

Kind = Literal["dxf", "svg", "pdf", "step", "image"]

_PREVIEW_STEPS = 4000  # a preview resolves this many steps across the drawing
_PREVIEW_LINES = 20_000


@dataclass(frozen=True, eq=False)
class Shape:
    """A part in a file, or something closed that is not taken for one."""

    key: str  # for the options `drop` and `keep`
    outline: Outline
    copies: tuple[Outline, ...] = ()  # the identical others on the same sheet
    dropped: str = ""  # why it is not a part, such as "scale bar"; empty for a part
    name: str = ""  # its own, in an assembly
    thickness: float | None = None  # in mm, of a solid
    reversible: bool = True  # false if it is kept apart from its mirror image

    @property
    def count(self) -> int:
        return 1 + len(self.copies)

    def to_json(self) -> dict[str, Any]:
        return {
            "key": self.key,
            "count": self.count,
            "size": size_of(self.outline),
            "size_mm": self.outline.mm_per_unit and [side * self.outline.mm_per_unit for side in size_of(self.outline)],
            "size_warning": size_warning(self.outline),
            "holes": len(self.outline.rings) - 1,
            "thickness": self.thickness,
            "dropped": self.dropped,
            "face": self.outline.face and self.outline.face.kind,
            "outline": replace(self.outline, face=None).to_json(),
        }


@dataclass(frozen=True)
class Group:
    """A layer or a colour, and the role that it was given."""

    name: str
    role: Role
    lines: int


@dataclass(frozen=True)
class Gap:
    """Two loose ends of an outline."""

    start: tuple[float, float]
    end: tuple[float, float]

    @property
    def width(self) -> float:
        return float(np.hypot(*np.subtract(self.end, self.start)))


@dataclass(frozen=True, eq=False)
class Line:
    points: np.ndarray
    layer: str
    colour: str
    role: Role


@dataclass(frozen=True, eq=False)
class Contents:
    kind: Kind
    bounds: tuple[float, float, float, float]  # least x and y, then greatest
    shapes: tuple[Shape, ...]  # largest first
    problem: str = ""  # why the file is refused with these options; a preview can still be shown
    warnings: tuple[str, ...] = ()
    y_up: bool = False
    unit: str | None = None  # as the options or the file state it
    layers: tuple[Group, ...] = ()
    colours: tuple[Group, ...] = ()
    lines: tuple[Line, ...] = ()
    gaps: tuple[Gap, ...] = ()
    doubts: tuple[np.ndarray, ...] = ()  # the lines that the warnings are about

    @property
    def parts(self) -> list[Shape]:
        return [] if self.problem else [shape for shape in self.shapes if not shape.dropped]

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "problem": self.problem,
            "warnings": list(self.warnings),
            "unit": self.unit,
            "parts": [shape.to_json() for shape in self.parts],
            "dropped": [shape.to_json() for shape in self.shapes if shape.dropped],
            "layers": [vars(group) for group in self.layers],
            "colours": [vars(group) for group in self.colours],
            "gaps": [{"start": gap.start, "end": gap.end, "width": gap.width} for gap in self.gaps],
        }

    def preview(self) -> dict[str, Any]:
        """JSON to draw from, with SVG path data that holds only numbers and commands. Here y always runs down."""
        left, low, right, high = self.bounds
        step = max(right - left, high - low, 1e-9) / _PREVIEW_STEPS
        digits, flip = max(0, 1 - int(np.floor(np.log10(step)))), np.array([1, -1 if self.y_up else 1])

        def path(runs: Any, closing: str = "") -> str:
            return "".join(
                "M" + " ".join(f"{value:.{digits}f}" for value in (points * flip).flat) + closing
                for run in runs
                for points in [shapely.get_coordinates(shapely.simplify(shapely.linestrings(run), step / 2))]
            )

        styles: dict[tuple[str, str, Role], list[np.ndarray]] = {}
        longest = sorted(self.lines, key=lambda line: -np.ptp(line.points, axis=0).sum())[:_PREVIEW_LINES]
        for line in longest:
            styles.setdefault((line.layer, line.colour, line.role), []).append(line.points)
        shapes = []
        for shape in self.shapes:
            rings = [ring for outline in (shape.outline, *shape.copies) for ring in outline.rings]
            facts = {name: value for name, value in shape.to_json().items() if name != "outline"}
            shapes.append(facts | {"path": path(rings, "Z")})
        return {name: value for name, value in self.to_json().items() if name not in ("parts", "dropped")} | {
            "view_box": [left, -high if self.y_up else low, right - left, high - low],
            "shapes": shapes,
            "doubts": path(self.doubts[:_PREVIEW_LINES]),
            "lines": [
                {"layer": layer, "colour": colour, "role": role, "path": path(runs)}
                for (layer, colour, role), runs in styles.items()
            ],
            "gaps": [
                {"start": (flip * gap.start).tolist(), "end": (flip * gap.end).tolist(), "width": gap.width}
                for gap in self.gaps
            ],
        }
