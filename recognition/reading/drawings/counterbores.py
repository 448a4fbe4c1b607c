"""Holes with a step: of two loops that run side by side, only the inner goes through."""

from collections.abc import Callable, Sequence

import shapely

from recognition.reading.drawings.nesting import Loop, every_loop, is_convex, offset_between

_SMALL = 0.1  # of the part's area: no part would be nested in such a hole


def bore_of(hole: Loop) -> Loop | None:
    """The one loop within a round hole or a slot, if it is concentric."""
    if len(hole.children) == 1 and is_convex(hole.area) and offset_between(hole, hole.children[0]):
        return hole.children[0]
    return None


def drill_through(
    outermost: Sequence[Loop], in_nest: bool, is_kept: Callable[[shapely.Polygon], bool]
) -> tuple[list[shapely.Polygon], list[shapely.Polygon]]:
    """Leave each stepped hole its bore. Returns the steps, and those bores that could be a nested part instead."""
    steps, discs = [], []
    for part in (loop for loop, is_hole in every_loop(outermost) if not is_hole):
        for hole in part.children:
            large = hole.area.area > _SMALL * part.area.area
            while (bore := bore_of(hole)) and not (large and in_nest) and not is_kept(bore.area):
                if bore.children and (
                    large or (in_nest and bore.area.area > 0.7 * hole.area.area) or not bore_of(bore)
                ):
                    break  # a washer that was nested in the hole
                steps.append(hole.area)
                discs += [bore.area] * large
                hole.area, hole.children = bore.area, bore.children
    return steps, discs
