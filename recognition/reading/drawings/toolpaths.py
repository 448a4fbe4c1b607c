"""What a CAM program adds to a contour: the way in from the pierce point and out again, and the offset for the kerf."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely.ops import substring

from recognition.reading.drawings.neighbours import check_crossings, ends_of
from recognition.reading.drawings.nesting import Loop, every_loop, offset_between
from recognition.reading.drawings.surroundings import Surroundings

_LEAD = 0.35  # the most of a path's length that a lead and its overcut take
_JOINT = 5  # tolerances: the widest micro-joint, which holds a part in the sheet
_WIDEST_OFFSET = 5  # tolerances: half a plasma cutter's kerf


def trim_leads(chains: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray, list[shapely.LineString]]:
    """The chains, with those that come round to themselves closed there; the leads cut off; and the joints bridged."""
    lengths, closed = shapely.length(chains), shapely.is_closed(chains)
    spans = np.hypot(*np.diff(ends_of(chains), axis=1)[:, 0].T)
    likely = (shapely.get_num_points(chains) > 4) & (spans < _LEAD * lengths) & (lengths > 10 * tolerance)
    likely[likely & closed] = ~shapely.is_simple(chains[likely & closed])
    chains, leads, joints = chains.copy(), [], []
    for number in np.flatnonzero(likely):
        chain, length = chains[number], lengths[number]
        check_crossings([chain])
        head, tail = substring(chain, 0, _LEAD * length), substring(chain, (1 - _LEAD) * length, length)
        if (gap := head.distance(tail)) > _JOINT * tolerance:
            continue
        start, before_end = _last_contact(head, tail, max(1.05 * gap, 0.1 * tolerance))
        lead = max(start, before_end)
        if lead < (_JOINT if gap > tolerance else 1) * tolerance or start + before_end > 1.2 * _LEAD * length:
            continue
        points = shapely.get_coordinates(substring(chain, start, length - before_end))
        chains[number] = shapely.LineString([*points[: None if gap > 0.1 * tolerance else -1], points[0]])
        cut_off = substring(chain, 0, start), substring(chain, length - before_end, length)
        leads += [each for each in cut_off if each.length > tolerance]
        joints += [shapely.LineString(points[[0, -1]])] * (gap > tolerance)
    return chains, np.array(leads, object), joints


def _last_contact(head: shapely.LineString, tail: shapely.LineString, reach: float) -> tuple[float, float]:
    """The last place on the head that the tail comes near: how far it is from the start, and from the tail's end."""
    points = shapely.points(shapely.get_coordinates([head, tail, head.intersection(tail)]))
    shapely.prepare([head, tail])
    points = points[shapely.dwithin(head, points, reach) & shapely.dwithin(tail, points, reach)]
    places = shapely.line_locate_point(head, points)
    return float(places.max()), float(tail.length - tail.project(points[places.argmax()]))


def drop_offset_paths(outermost: Sequence[Loop], drawn: Surroundings) -> list[shapely.Polygon]:
    """Where a contour and its toolpath are both drawn, keep the contour. Returns the paths that were plain to see."""
    dropped: list[shapely.Polygon] = []
    for loop, is_hole in every_loop(outermost):
        if len(loop.children) != 1 or not (offset := offset_between(loop, inner := loop.children[0])):
            continue
        if offset > min(_WIDEST_OFFSET * drawn.tolerance, 0.03 * loop.area.length):
            continue
        if offset > 1.3 * drawn.tolerance:  # it may be a thin ring
            holes_too = any(len(each.children) == 1 and offset_between(each, *each.children) for each in inner.children)
            if not (
                holes_too
                or (is_hole and dropped)
                or len(set(drawn.pens([loop.area.exterior, inner.area.exterior]))) > 1
            ):
                continue
            dropped.append(inner.area if is_hole else loop.area)
        loop.area, loop.children = loop.area if is_hole else inner.area, inner.children
    return dropped
