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


def through_hole(hole: Loop, part: Loop) -> Loop:
    """A small round hole with just a concentric circle in it is counterbored; only the inner circle goes through."""
    while len(hole.children) == 1 and hole.area.area < 0.1 * part.area.area and is_circle(hole.area):
        bore = hole.children[0]
        off_centre = bore.area.centroid.distance(hole.area.centroid)
        if not is_circle(bore.area) or off_centre > 0.005 * hole.area.length:
            break
        if bore.children and bore.area.area > 0.7 * hole.area.area:  # a washer that was nested in the hole
            break
        hole = bore
    return hole


def materials(outermost: Sequence[Loop]) -> Iterator[shapely.Polygon]:
    """Each loop less its holes, and then the parts that were nested in those holes."""
    waiting = deque(outermost)
    while waiting:
        loop = waiting.popleft()
        holes = [through_hole(child, loop) for child in loop.children]
        waiting += [island for hole in holes for island in hole.children]
        shape = shapely.Polygon(loop.area.exterior, [hole.area.exterior for hole in holes])
        if not shape.is_valid:  # holes that overlap each other or the edge
            pieces = shapely.get_parts(loop.area.difference(shapely.union_all([hole.area for hole in holes])))
            shape = max(pieces, key=lambda piece: piece.area, default=loop.area)
        yield shape
