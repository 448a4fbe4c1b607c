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
from recognition.orders.directory import Directory
from recognition.outlines import Outline, Part
from recognition.reading.contents import Contents
from recognition.reading.drawings.congruence import identical
from recognition.reading.files import blaming
from recognition.reading.models import examine
from recognition.reading.options import ImportOptions
from recognition.reading.sizes import size_of

if TYPE_CHECKING:
    from recognition.index import Index

AREA_SLACK = 0.02  # only to pick out the few views that are worth laying on a shape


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
                raise InputError(f"{_described(outline)} is none of the catalogue's drawings; add it as a part")
            quantities[fitting[0]] += 1
            if len(names := list(dict.fromkeys(directory.entries[key].name for key in fitting))) > 1:
                warnings.add(f"{' and '.join(names)} have the same outline, which was entered as {names[0]}")
    return dict(quantities), tuple(sorted(warnings))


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
