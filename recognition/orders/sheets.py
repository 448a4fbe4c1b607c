"""A nested sheet as an order: which of the catalogue's parts are drawn on it, and how often."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import shapely

from recognition.errors import InputError
from recognition.geometry.outlines import Outline, Part
from recognition.orders.directory import Directory
from recognition.reading.contents import Contents
from recognition.reading.drawings.congruence import identical
from recognition.reading.files import blaming
from recognition.reading.models import examine
from recognition.reading.options import ImportOptions
from recognition.reading.sizes import size_of

if TYPE_CHECKING:
    from recognition.index import Index

AREA_SLACK = 0.02  # only to pick out the few views that are worth laying on a shape
VIEWS_COMPARED = 30  # with a shape that matches none
SHOWN_MM = 0.01


def count_on_sheet(
    content: bytes, name: str, parts: Iterable[Part], directory: Directory
) -> tuple[dict[str, int], tuple[str, ...]]:
    """Quantities by part, and warnings. A shape is a part if it is a copy of one of its drawings, at the same size."""
    views = [(part, view) for part in parts for view in part.views]
    contents = examine(io.BytesIO(content), name)
    with blaming(name):
        try:
            return _count(contents, views, directory)
        except InputError:
            # The edge of a sheet of parts without holes looks like one plate with windows.
            if len(contents.parts) == 1 and contents.parts[0].outline.rings[1:]:
                with suppress(InputError):
                    return _count(examine(io.BytesIO(content), name, ImportOptions(frame=True)), views, directory)
            raise


def _count(
    contents: Contents, views: list[tuple[Part, Outline]], directory: Directory
) -> tuple[dict[str, int], tuple[str, ...]]:
    if contents.problem:
        raise InputError(contents.problem)
    areas = np.array([view.polygon.area * (view.mm_per_unit or 1) ** 2 for _, view in views])
    quantities: Counter[str] = Counter()
    warnings = set()
    for shape in contents.parts:
        first = _as_cut(shape.outline)
        near = (views[number] for number in np.flatnonzero(np.abs(areas / first.area - 1) < AREA_SLACK))
        alike = [(part, drawn) for part, view in near if identical(first, drawn := _as_cut(view), True)]
        for outline in (shape.outline, *shape.copies):
            cut = _as_cut(outline)
            fitting = [part.name for part, drawn in alike if part.reversible or identical(cut, drawn, False)]
            if not fitting:
                nearest = _nearest(cut, views, areas, directory)
                fault = f"{_described(outline)} is none of the catalogue's drawings; correct it, or add it as a part"
                raise InputError(fault + nearest)
            quantities[fitting[0]] += 1
            if len(names := list(dict.fromkeys(directory.entries[key].name for key in fitting))) > 1:
                warnings.add(f"{' and '.join(names)} have the same outline, which was entered as {names[0]}")
    return dict(quantities), tuple(sorted(warnings))


def _nearest(cut: shapely.Polygon, views: list[tuple[Part, Outline]], areas: np.ndarray, directory: Directory) -> str:
    """A sentence that names the most similar drawing, and says how the shape differs from it."""
    likely = (views[number] for number in np.argsort(np.abs(np.log(areas / cut.area)))[:VIEWS_COMPARED])
    own = _measures(cut)
    drawings = [(part, drawn, _measures(drawn)) for part, view in likely for drawn in [_as_cut(view)]]
    if not drawings:
        return ""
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
    return f". The nearest is {directory.entries[part.name].name}, which {difference}"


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
        size = shapes.radii_mm[view] or shapes.placing[view, 2]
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
