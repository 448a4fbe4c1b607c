"""Which loop lies in which, and the parts that this makes."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import shapely

from recognition.errors import InputError
from recognition.reading.drawings.neighbours import MAX_CROSSINGS, TANGLED

_WITHIN = 0.98  # of a loop's area; a little may stick out where curves were flattened
# A loop that crosses the edge of one this many times as large is a bite out of it. Larger ones are neighbours.
_BITE_RATIO = 4


@dataclass(eq=False)
class Loop:
    area: shapely.Polygon
    children: list["Loop"] = field(default_factory=list)
    crosses_parent: bool = False


def nest(areas: Sequence[shapely.Polygon]) -> list[Loop]:
    """The outermost loops, largest first, each with those inside it."""
    ordered = np.array(sorted(areas, key=lambda area: -area.area), object)
    sizes, loops = shapely.area(ordered), [Loop(area) for area in ordered]
    tree = shapely.STRtree(ordered)
    parents = np.full(len(loops), -1)
    crossings, allowance = 0, 200_000 + 6 * len(loops)
    for outer, area in enumerate(ordered):
        near = tree.query(area)
        near = near[near > outer]
        if not len(near):
            continue
        if (allowance := allowance - len(near)) < 0:
            raise InputError(TANGLED)
        shapely.prepare(area)
        near = near[shapely.intersects(area, ordered[near])]
        inside = shapely.covers(area, ordered[near])
        parents[near[inside]] = outer
        for inner in near[inside]:
            loops[inner].crosses_parent = False
        if (crossings := crossings + (~inside).sum()) > MAX_CROSSINGS:
            raise InputError(TANGLED)
        for inner in near[~inside]:
            share = area.intersection(ordered[inner]).area / sizes[inner]
            is_bite = share > 1 - _WITHIN and sizes[outer] > _BITE_RATIO * sizes[inner] and parents[outer] < 0
            if share > _WITHIN or is_bite:
                parents[inner], loops[inner].crosses_parent = outer, share <= _WITHIN
    for loop, parent in zip(loops, parents, strict=True):
        if parent >= 0:
            loops[parent].children.append(loop)
    return [loop for loop, parent in zip(loops, parents, strict=True) if parent < 0]


def is_circle(area: shapely.Polygon) -> bool:
    return 4 * np.pi * area.area > 0.99 * area.length**2


def is_rectangle(area: shapely.Polygon) -> bool:
    return area.area > 0.9999 * area.envelope.area


def is_convex(area: shapely.Geometry) -> bool:
    return area.area > 0.995 * area.convex_hull.area


def offset_between(outer: Loop, inner: Loop) -> float | None:
    """How far one loop runs inside the other, if that is about the same all the way round."""
    mean = 2 * (outer.area.area - inner.area.area) / (outer.area.length + inner.area.length)
    inset = np.subtract(inner.area.bounds, outer.area.bounds) * (1, 1, -1, -1)
    if inset.min() < 0.8 * mean or inset.max() > 3 * mean:  # it is more at a sharp corner
        return None
    return mean if outer.area.exterior.distance(inner.area.exterior) > 0.85 * mean else None


def every_loop(outermost: Sequence[Loop]) -> Iterator[tuple[Loop, bool]]:
    """From the outside in, each with whether it is a hole. A loop's children may be changed when it is yielded."""
    waiting = deque((loop, False) for loop in outermost)
    while waiting:
        yield (found := waiting.popleft())
        waiting += [(child, not found[1]) for child in found[0].children]


def materials(outermost: Sequence[Loop], lost: list[shapely.Polygon] | None = None) -> Iterator[shapely.Polygon]:
    """Each loop less its holes, and then the parts that were nested in those holes. `lost` gets what is neither."""
    for loop in (loop for loop, is_hole in every_loop(outermost) if not is_hole):
        holes = [hole.area for hole in loop.children]
        shape = shapely.Polygon(loop.area.exterior, [hole.exterior for hole in holes])
        if not shape.is_valid:  # holes that overlap each other or the edge
            shape, *rest = _pieces(loop.area, holes)
            if lost is not None and sum(piece.area for piece in rest) > (1 - _WITHIN) * shape.area:
                # A part does not fall apart, so those at its edge are bends or pockets.
                at_edge = shapely.intersects(loop.area.exterior, holes)
                shape, *rest = _pieces(loop.area, list(np.array(holes, object)[~at_edge]))
                lost += [*np.array(holes, object)[at_edge], *rest]
        yield shape


def _pieces(area: shapely.Polygon, holes: list[shapely.Polygon]) -> list[shapely.Polygon]:
    pieces = shapely.get_parts(area.difference(shapely.union_all(holes)) if holes else area)
    return sorted((piece for piece in pieces if piece.area), key=lambda piece: -piece.area) or [area]
