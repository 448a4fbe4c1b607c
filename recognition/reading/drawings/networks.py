"""Lines that meet in junctions and so enclose several faces: a part with bends, or parts that share their cuts."""

from dataclasses import dataclass

import numpy as np
import shapely

from recognition.reading.drawings.neighbours import by_group, check_crossings, ends_of, linked_groups, near_pairs
from recognition.reading.drawings.surroundings import middles

_STRAIGHT_ON = -0.94  # the cosine between two lines at a junction, of which one goes on as the other


@dataclass(frozen=True, eq=False)
class Network:
    outline: shapely.Polygon
    faces: np.ndarray
    windows: list[shapely.Polygon]  # its holes, if it is one part
    chords: np.ndarray  # the lines across it, which are then neither outline nor window


def networks_in(lines: list[shapely.LineString], tolerance: float) -> list[Network]:
    """One for each group of faces that share edges."""
    check_crossings(lines)
    edges = _merged(shapely.union_all(lines))
    found = []
    for outline, faces in _blocks(edges):
        inner = edges[:0]
        if len(faces) > 1:
            inner = edges[_lie_on(edges, faces, 1e-3 * tolerance) & ~_lie_on(edges, [outline], tolerance)]
        windows = _windows(outline, inner, tolerance) if len(inner) > 2 else []
        wide = shapely.area(faces) > tolerance / 4 * shapely.length(faces)  # the others lie between doubled lines
        found.append(Network(outline, faces[wide], windows, inner[~_lie_on(inner, windows, tolerance)]))
    return found


def _merged(lines: shapely.Geometry) -> np.ndarray:
    return shapely.get_parts(shapely.line_merge(lines))


def _lie_on(edges: np.ndarray, areas: list[shapely.Polygon] | np.ndarray, tolerance: float) -> np.ndarray:
    rims = shapely.get_exterior_ring(np.array(areas, object))
    return np.isin(np.arange(len(edges)), near_pairs(middles(edges), rims, tolerance)[0])


def _blocks(edges: np.ndarray) -> list[tuple[shapely.Polygon, np.ndarray]]:
    """The outer edge of each group of faces, and those faces."""
    faces = shapely.get_parts(shapely.polygonize(edges))
    rims = shapely.get_exterior_ring(faces)
    shells = shapely.polygons(rims) if len(faces) else faces
    if len(faces) < 2:
        return [(shell, shells) for shell in shells]
    edge, face = near_pairs(middles(edges), rims, 1e-9 * shapely.length(edges))
    shared = np.flatnonzero(np.diff(edge) == 0)
    groups = linked_groups(len(faces), zip(face[shared].tolist(), face[shared + 1].tolist(), strict=True))
    return [
        (shapely.Polygon(whole.exterior), members)
        for members in by_group(shells, groups)
        for whole in shapely.get_parts(shapely.union_all(members))
    ]


def _windows(outline: shapely.Polygon, inner: np.ndarray, tolerance: float) -> list[shapely.Polygon]:
    """What stays closed without the lines that end on the outline, and those that run from window to window."""
    shapely.prepare(rim := outline.exterior)
    reach_out = shapely.dwithin(rim, shapely.points(ends_of(inner)), tolerance).any(1)
    windows = []
    for block, faces in _blocks(inner[~reach_out]):
        if len(faces) > 1:
            edges = _merged(shapely.multilinestrings(inner[_lie_on(inner, faces, 1e-3 * tolerance)]))
            windows += [window for window, _ in _blocks(edges[~_are_rungs(edges)])]
        else:
            windows.append(block)
    courses, _ = _courses(inner)
    sides = inner[~(np.isin(courses, courses[reach_out]) & _are_straight(inner))]
    # Where bends cross, they enclose a face that has no side of its own.
    with_a_side = near_pairs(middles(sides), shapely.get_exterior_ring(np.array(windows, object)), tolerance)[1]
    return [windows[number] for number in np.unique(with_a_side)]


def _are_straight(lines: np.ndarray) -> np.ndarray:
    return shapely.length(lines) < 1.0001 * np.hypot(*np.diff(ends_of(lines), axis=1)[:, 0].T)


def _courses(edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which edges go on as each other through junctions, and (n, 2) which ends stop against such a course."""
    ends = ends_of(edges).reshape(-1, 2)
    ways = (shapely.get_coordinates(shapely.get_point(edges[:, None], [1, -2])) - ends) @ (1, 1j)
    nodes = np.unique(ends, axis=0, return_inverse=True)[1]
    pairs, goes_on = [], np.zeros(len(ends), bool)
    for meeting in by_group(np.arange(len(ends)), nodes):
        cosines = np.cos(np.angle(ways[meeting, None] / ways[meeting]))
        for place in np.argsort(cosines, axis=None)[: (cosines < _STRAIGHT_ON).sum()]:
            one, other = meeting[list(divmod(place, len(meeting)))]
            if not goes_on[[one, other]].any():
                goes_on[[one, other]] = True
                pairs.append((one // 2, other // 2))
    return linked_groups(len(edges), pairs), (~goes_on & np.isin(nodes, nodes[goes_on])).reshape(-1, 2)


def _are_rungs(edges: np.ndarray) -> np.ndarray:
    """Straight courses that stop against others at both ends."""
    courses, stops = _courses(edges)
    return ((np.bincount(courses, stops.sum(1)) == 2) & (np.bincount(courses, ~_are_straight(edges)) == 0))[courses]
