"""What a CAM program adds to a contour: the way in from the pierce point and out again, and the offset for the kerf."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely.ops import substring

from recognition.reading.drawings.neighbours import check_crossings, ends_of, near_pairs
from recognition.reading.drawings.nesting import Loop, every_loop, is_circle, offset_between
from recognition.reading.drawings.surroundings import Surroundings

_LEAD = 0.35  # the most of a path's length that a lead and its overcut take
_JOINT = 5  # tolerances: the widest micro-joint, which holds a part in the sheet
_OVERRUN = 25  # tolerances: the farthest that a cut goes on past a corner
_OVERRUN_SHARE = 0.12  # the same, of its length
_DOT = 25  # tolerances: the way round the largest mark of a pierce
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


def trim_entries(chains: np.ndarray, rings: np.ndarray, tolerance: float) -> np.ndarray:
    """A common line may start just outside the ring that it ends on. A centre line sticks out at both ends."""
    tips = shapely.points(ends_of(chains).reshape(-1, 2))
    tip, ring = near_pairs(tips, rings, tolerance)
    reach = np.minimum(_OVERRUN * tolerance, _OVERRUN_SHARE * shapely.length(chains[tip // 2]))
    away = shapely.distance(tips[tip ^ 1], rings[ring])
    likely, chains = (away > tolerance) & (away < reach), chains.copy()
    for end, number, most in zip(tip[likely], ring[likely], reach[likely], strict=True):
        chain = chains[end // 2].reverse() if end % 2 else chains[end // 2]
        met = shapely.points(shapely.get_coordinates(chain.intersection(rings[number])))
        if (last := shapely.line_locate_point(chain, met).max(initial=0)) > chain.length - most:
            chains[end // 2] = substring(chain, 0, last)
    return chains


def trim_overruns(chains: np.ndarray, rings: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """Which chains run a little past another such chain at both ends, and those without what sticks out.

    Centre lines do so too, but they cross the holes' rings.
    """
    lengths = shapely.length(chains)
    reach = np.minimum(_OVERRUN * tolerance, _OVERRUN_SHARE * lengths)
    tip, other = near_pairs(shapely.points(ends_of(chains).reshape(-1, 2)), chains, reach.repeat(2))
    free = (reach > tolerance) & ~np.isin(np.arange(len(chains)), shapely.STRtree(rings).query(chains, "crosses")[0])
    pairs = (tip // 2 != other) & free[tip // 2] & free[other]
    tip, other = tip[pairs], other[pairs]
    points, pair = shapely.get_coordinates(shapely.intersection(chains[tip // 2], chains[other]), return_index=True)
    tip, other = tip[pair], other[pair]
    along = shapely.line_locate_point(chains[tip // 2], shapely.points(points))
    past = np.where(tip % 2, lengths[tip // 2] - along, along)
    for _ in range(8):  # a chain that drops out no longer holds the others
        overruns = np.full(2 * len(chains), np.inf)
        np.minimum.at(overruns, tip[free[other]], past[free[other]])
        free &= (overruns.reshape(-1, 2) <= reach[:, None]).all(1)
    spans = zip(chains[free], overruns.reshape(-1, 2)[free], strict=True)
    return free, np.array([substring(each, head, each.length - tail) for each, (head, tail) in spans], object)


def drop_closed_leads(
    outermost: Sequence[Loop], loose: np.ndarray, tolerance: float
) -> tuple[list[Loop], list[shapely.Polygon]]:
    """Leave out the dots that mark a pierce, and arcs in and out that close up within a hole. Returns those too."""
    ends = shapely.points(ends_of(loose).reshape(-1, 2))
    loops = [loop for loop, _ in every_loop(outermost)]
    on_a_contour = near_pairs(
        ends, shapely.get_exterior_ring(np.array([each.area for each in loops], object)), tolerance
    )[0]
    pierces, dropped = shapely.STRtree(ends[on_a_contour ^ 1]), []

    def is_lead(loop: Loop, hole: Loop | None) -> bool:
        area = loop.area
        if loop.children or not is_circle(area):
            return False
        is_dot = area.length < _DOT * tolerance and len(pierces.query(area.centroid, "dwithin", tolerance)) > 0
        is_arcs = hole is not None and len(hole.children) == 1 and area.area < 0.5 * hole.area.area
        if found := is_dot or (is_arcs and hole and hole.area.exterior.dwithin(area, 0.05 * tolerance)):
            dropped.append(area)
        return bool(found)

    tops = set(outermost)
    for loop in loops:
        loop.children = [child for child in loop.children if not is_lead(child, None if loop in tops else loop)]
    return [loop for loop in outermost if not is_lead(loop, None)], dropped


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
