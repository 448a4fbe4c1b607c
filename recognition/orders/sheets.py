"""A nested sheet as an order: which of the catalogue's parts are drawn on it, and how often."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
import shapely

from recognition.errors import InputError
from recognition.geometry.outlines import Outline, Part
from recognition.orders.directory import Directory
from recognition.orders.quantities import Order
from recognition.reading.contents import Contents, Shape
from recognition.reading.drawings.congruence import identical
from recognition.reading.files import blaming
from recognition.reading.models import examine
from recognition.reading.options import ImportOptions
from recognition.reading.sizes import NO_UNIT, size_of

if TYPE_CHECKING:
    from recognition.index import Index

AREA_SLACK = 0.02  # only to pick out the few views that are worth laying on a shape
VIEWS_COMPARED = 30  # with a shape that matches none
SHOWN_MM = 0.01
WIDEST_KERF_MM = 3.0  # a plasma cutter's
SAME_OFFSET_MM = 0.02
NEARLY = 0.03  # in length, width and area
_CORNERS: tuple[Literal["round", "mitre", "bevel"], ...] = ("round", "mitre", "bevel")


class _Match(NamedTuple):
    part: Part
    drawn: shapely.Polygon  # offset like the shape
    offset: float


def count_on_sheet(
    content: bytes, name: str, parts: Iterable[Part], directory: Directory, add_parts: bool | None, hands_apart: bool
) -> Order:
    """A shape is a part if it is a copy of one of its drawings at the same size, or that offset for the kerf."""
    catalogue, options = _Catalogue(parts, directory), ImportOptions(hands_apart=hands_apart)
    contents = examine(io.BytesIO(content), name, options)
    with blaming(name):
        if _may_be_a_sheet(contents) and not catalogue.matches(_as_cut(contents.parts[0].outline)):
            framed = replace(options, frame=True)
            outline = contents.parts[0].outline.polygon
            is_packed = outline.area < 0.7 * outline.envelope.area and len(outline.interiors) > 1
            with suppress(InputError):
                inner = examine(io.BytesIO(content), name, framed)
                counted = catalogue.count(inner, framed, add_parts if is_packed else False)
                guess = "the outermost rectangle was taken for the edge of the sheet; check the parts"
                return replace(counted, warnings=(guess,) * bool(counted.new_parts) + counted.warnings)
        if add_parts is not False and not hands_apart and catalogue.has_one_hand_of(contents):
            options = replace(options, hands_apart=True)
            contents = examine(io.BytesIO(content), name, options)
        return catalogue.count(contents, options, add_parts)


def _may_be_a_sheet(contents: Contents) -> bool:
    """The edge of a sheet of parts without holes looks like one plate with windows."""
    return len(contents.parts) == 1 and len(contents.parts[0].outline.rings) > 1


class _Catalogue:
    def __init__(self, parts: Iterable[Part], directory: Directory) -> None:
        self.directory, self.views = directory, [(part, view) for part in parts for view in part.views]
        units = np.array([view.mm_per_unit or 1 for _, view in self.views])
        self.areas = np.array([view.polygon.area for _, view in self.views]) * units**2
        self.lengths = np.array([view.polygon.length for _, view in self.views]) * units

    def matches(self, cut: shapely.Polygon) -> list[_Match]:
        """The drawings that it copies, perhaps mirrored, or offset outwards."""
        offsets = 2 * (cut.area - self.areas) / (cut.length + self.lengths)
        is_same = np.abs(self.areas / cut.area - 1) < AREA_SLACK
        may_be_offset = (offsets > 0) & (offsets < WIDEST_KERF_MM / 2) & (np.abs(self.lengths / cut.length - 1) < 0.2)
        found = []
        for number in np.flatnonzero(is_same | may_be_offset):
            part, view = self.views[number]
            if len(view.rings) != 1 + len(cut.interiors):
                continue
            if identical(cut, drawn := _as_cut(view), True):
                found.append(_Match(part, drawn, 0))
            elif may_be_offset[number]:
                paths = (drawn.buffer(offsets[number], join_style=corners) for corners in _CORNERS)
                fitting = (each for each in paths if each.geom_type == "Polygon" and identical(cut, each, True))
                found += [_Match(part, path, float(offsets[number])) for path in islice(fitting, 1)]
        return found

    def has_one_hand_of(self, contents: Contents) -> bool:
        """Whether some copies of a shape are a part that may not be turned over, and others its mirror image."""
        if all(part.reversible for part, _ in self.views):
            return False
        matches = ((shape, self.matches(_as_cut(shape.outline))) for shape in contents.parts)
        return any(len(set(map(bool, _fitting(shape, each)))) > 1 for shape, each in matches)

    def count(self, contents: Contents, options: ImportOptions, add_parts: bool | None) -> Order:
        if contents.problem:
            raise InputError(contents.problem)
        matches = [self.matches(_as_cut(shape.outline)) for shape in contents.parts]
        offset = _common_offset(matches)
        quantities: Counter[str] = Counter()
        warnings = dict.fromkeys(text for text in contents.warnings if text != NO_UNIT)
        new_parts = []
        for shape, found in zip(contents.parts, matches, strict=True):
            fitting = _fitting(shape, [match for match in found if abs(match.offset - offset) < SAME_OFFSET_MM])
            if not all(fitting):
                self.check_addable(
                    (shape.outline, *shape.copies)[fitting.index([])], add_parts if not any(fitting) else False
                )
                new_parts.append(replace(shape, reversible=False) if found else shape)
            for parts in filter(None, fitting):
                quantities[parts[0].name] += 1
                names = list(dict.fromkeys(self.directory.entries[part.name].name for part in parts))
                if len(names) > 1:
                    warnings[f"{' and '.join(names)} have the same outline, which was entered as {names[0]}"] = None
                if parts[0].reversible and not shape.reversible:
                    warnings[f"{names[0]} may be turned over, so both of its hands were entered as that part"] = None
        if offset:
            kerf = f"its paths run {offset:.2f} mm outside the drawings, which was taken for half the kerf"
            warnings[kerf + "; the new parts are that much too large, so add their drawings" * bool(new_parts)] = None
        if new_parts and NO_UNIT in contents.warnings:
            warnings["the file states no unit, so its new parts have no size; choose the unit under Uploads"] = None
        known = tuple(shape.key for shape in contents.parts if all(shape.key != new.key for new in new_parts))
        return Order(dict(quantities), tuple(warnings), tuple(new_parts), replace(options, drop=known))

    def check_addable(self, outline: Outline, add_parts: bool | None) -> None:
        """Unasked, a shape that is nearly a known part does not become another: it may be the wrong revision."""
        nearest, misfit = _nearest(_as_cut(outline), self.views, self.areas, self.directory)
        if add_parts is False or (add_parts is None and misfit < NEARLY):
            fault = f"{_described(outline)} is none of the catalogue's drawings; correct it, or add it as a part"
            raise InputError(fault + nearest)


def _common_offset(matches: list[list[_Match]]) -> float:
    """A sheet is cut with one kerf: the least of those that explain the most shapes."""
    offsets = sorted({0, *(round(match.offset, 3) for found in matches for match in found)})
    return max(
        offsets, key=lambda at: sum(any(abs(each.offset - at) < SAME_OFFSET_MM for each in found) for found in matches)
    )


def _fitting(shape: Shape, matches: list[_Match]) -> list[list[Part]]:
    """For each copy, the parts that it can be as it lies."""
    return [
        [part for part, drawn, _ in matches if part.reversible or identical(_as_cut(outline), drawn, False)]
        for outline in (shape.outline, *shape.copies)
    ]


def _nearest(
    cut: shapely.Polygon, views: list[tuple[Part, Outline]], areas: np.ndarray, directory: Directory
) -> tuple[str, float]:
    """A sentence that names the most similar drawing and says how the shape differs; and by what share of its size."""
    likely = (views[number] for number in np.argsort(np.abs(np.log(areas / cut.area)))[:VIEWS_COMPARED])
    own = _measures(cut)
    drawings = [(part, drawn, _measures(drawn)) for part, view in likely for drawn in [_as_cut(view)]]
    if not drawings:
        return "", np.inf
    part, drawn, theirs = min(drawings, key=lambda each: np.abs(np.log(each[2] / own)).sum())
    holes, own_holes = (sorted(_bore(ring) for ring in shape.interiors) for shape in (drawn, cut))
    if identical(cut, drawn, True):
        difference = "is its mirror image and may not be turned over"
    elif np.abs(theirs[:2] - own[:2]).max() >= SHOWN_MM:
        difference = f"is {theirs[0]:.2f} by {theirs[1]:.2f} mm, not {own[0]:.2f} by {own[1]:.2f}"
    elif len(holes) != len(own_holes):
        difference = f"has {len(holes)} hole{'s' * (len(holes) != 1)}, not {len(own_holes)}"
    elif odd := [pair for pair in zip(holes, own_holes, strict=True) if abs(pair[0] - pair[1]) >= SHOWN_MM]:
        difference = "has a hole of {:.2f} mm, not {:.2f}".format(*odd[0])
    else:
        difference = f"has the same size, but {_elsewhere(cut, drawn)}"
    misfit = float(np.abs(np.log(theirs / own)[:3]).max()) if not identical(cut, drawn, True) else np.inf
    return f". The nearest is {directory.entries[part.name].name}, which {difference}", misfit


def _elsewhere(cut: shapely.Polygon, drawn: shapely.Polygon) -> str:
    outer, own_outer = shapely.Polygon(drawn.exterior), shapely.Polygon(cut.exterior)
    if identical(outer, own_outer, True):
        return "a hole of another shape or in another place"
    return f"another outer edge, {outer.length:.2f} mm long and not {own_outer.length:.2f}"


def _measures(shape: shapely.Polygon) -> np.ndarray:
    """Length, width, area and perimeter."""
    return np.array([*size_of(Outline.from_polygon(shape)), shape.area, shape.length])


def _bore(ring: shapely.LinearRing) -> float:
    """The diameter of a disc of its area."""
    return float(2 * np.sqrt(shapely.Polygon(ring).area / np.pi))


def parts_of(index: "Index") -> Iterator[Part]:
    """The parts as an index keeps them, a view at a time."""
    shapes = index.catalogue.shapes
    for view, owner in enumerate(shapes.owners):
        size = shapes.radii[view]
        outline = replace(shapes.outline(view), y_up=shapes.upright[view] < 0, mm_per_unit=float(size))
        yield Part(index.part_names[owner], (outline,), bool(shapes.reversible[view]))


def _as_cut(outline: Outline) -> shapely.Polygon:
    """In millimetres, and seen from the side that is drawn."""
    factors = np.array([1, -1 if outline.y_up else 1]) * (outline.mm_per_unit or 1)
    return shapely.transform(outline.polygon, lambda points: points * factors)


def _described(outline: Outline) -> str:
    length, width = (side * (outline.mm_per_unit or 1) for side in size_of(outline))
    x, y = outline.polygon.centroid.coords[0]
    return f"the shape of {length:.1f} by {width:.1f} {'mm' if outline.mm_per_unit else 'units'} at ({x:.1f}, {y:.1f})"
