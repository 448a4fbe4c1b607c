"""Loose strokes to closed loops."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import shapely
from shapely.ops import substring

from recognition.reading.drawings.neighbours import by_group, check_crossings, linked_groups, near_pairs

_EXACT = 1e-7  # of the drawing's extent: rounding error
_SLIVER = 0.002  # of a loop's area: a curl where the line crosses itself


def close_loops(
    runs: Sequence[np.ndarray], extent: float, tolerance: float
) -> tuple[list[shapely.Polygon], np.ndarray]:
    """The areas (without holes) that the runs of points enclose, and the lines that are left over.

    Lines join only at their ends, so a centre line that crosses a hole does not split it.
    """
    digits = -int(np.floor(np.log10(_EXACT * extent)))
    points, grid = np.concatenate(runs).round(digits), 10.0**-digits
    lines = shapely.linestrings(points, indices=np.repeat(np.arange(len(runs)), [len(run) for run in runs]))
    lines = _distinct(lines[shapely.length(lines) > 0], 100 * grid)
    closed = shapely.is_closed(lines)
    chains = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(lines[~closed])))
    chains = np.concatenate([lines[closed], chains])
    closed = shapely.is_closed(chains)
    joined, loose = _join(_split_at_junctions(chains[~closed], tolerance), tolerance)
    loops = np.array([*_areas(chains[closed]), *joined], object)
    solid = loops[shapely.area(loops) > 5 * grid * shapely.length(loops)]
    return list(solid[_first_of_each(shapely.get_exterior_ring(solid), tolerance)]), loose


def _distinct(lines: np.ndarray, grid: float) -> np.ndarray:
    """Without lines that are drawn twice, in either direction."""
    keys = np.c_[shapely.bounds(lines), shapely.get_coordinates(shapely.centroid(lines)), shapely.length(lines)]
    start, end = ends_of(lines).swapaxes(0, 1)
    rises = np.sign(np.rint((end - start) / grid).prod(1))  # the two diagonals of a box agree in all else
    return lines[np.sort(np.unique(np.c_[np.rint(keys / grid), rises], axis=0, return_index=True)[1])]


def _first_of_each(lines: np.ndarray, tolerance: float) -> np.ndarray:
    """Which lines do not merely retrace an earlier one."""
    kept = np.ones(len(lines), bool)
    bounds = shapely.bounds(lines).reshape(-1, 4)
    corners = shapely.points(bounds[:, :2] + 0.37 * bounds[:, 2:])
    slack = np.minimum(tolerance, 0.1 * (bounds[:, 2:] - bounds[:, :2]).max(1, initial=0))
    earlier, later = near_pairs(corners, corners, 2 * slack)
    alike = (earlier < later) & (np.abs(bounds[earlier] - bounds[later]).max(1, initial=0) <= slack[later])
    for one, other in zip(earlier[alike], later[alike], strict=True):
        if kept[one] and kept[other]:
            probes = shapely.line_interpolate_point(lines[other], np.linspace(0, 1, 23), normalized=True)
            kept[other] = not shapely.dwithin(lines[one], probes, slack[other]).all()
    return kept


def ends_of(lines: np.ndarray) -> np.ndarray:
    """(n, 2, 2): each line's first and last point."""
    return shapely.get_coordinates(shapely.get_point(lines[:, None], [0, -1])).reshape(-1, 2, 2)


def _split_at_junctions(lines: np.ndarray, tolerance: float) -> np.ndarray:
    """Split each line where another ends on it, as at an overshot corner or a partly doubled side."""
    tips = shapely.points(ends_of(lines).reshape(-1, 2))
    lengths = shapely.length(lines)
    long = np.flatnonzero(lengths > 2 * tolerance)
    tip, line = near_pairs(tips, lines[long], tolerance)
    line = long[line]
    places = shapely.line_locate_point(lines[line], tips[tip])
    inside = (places > tolerance) & (places < lengths[line] - tolerance)
    cuts: dict[int, set[float]] = defaultdict(set)
    for number, place in zip(line[inside].tolist(), places[inside].tolist(), strict=True):
        cuts[number].add(place)
    pieces = list(np.delete(lines, list(cuts)))
    for number, inner in cuts.items():
        stops = [0, *sorted(inner), lengths[number]]
        pieces += [substring(lines[number], start, end) for start, end in pairwise(stops)]
    pieces_array = np.array(pieces, object)
    return pieces_array[shapely.length(pieces_array) > 0]


def _join(lines: np.ndarray, tolerance: float) -> tuple[list[shapely.Polygon], np.ndarray]:
    """The areas enclosed once near ends are joined, and the lines that lead nowhere."""
    if not len(lines):
        return [], lines
    lines = lines[_first_of_each(lines, tolerance)]
    ends = ends_of(lines).reshape(-1, 2)
    tips = shapely.points(ends)
    # A short line reaches less far, or a curve made of tiny lines would shrink to one node.
    reach = np.minimum(tolerance, 0.45 * shapely.length(lines)).repeat(2)
    pairs = near_pairs(tips, tips, reach)
    nodes = linked_groups(
        len(ends), pairs.T[np.hypot(*(ends[pairs[0]] - ends[pairs[1]]).T) <= reach[pairs[1]]].tolist()
    ).reshape(-1, 2)
    in_loop = _without_dead_ends(nodes)
    networks: dict[int, list[shapely.LineString]] = defaultdict(list)
    network_of = linked_groups(len(ends), nodes[in_loop].tolist())
    for line, (first, last) in zip(lines[in_loop], nodes[in_loop], strict=True):
        points = shapely.get_coordinates(line)
        networks[network_of[first]].append(shapely.LineString([ends[first], *points[1:-1], ends[last]]))
    return [area for network in networks.values() for area in _enclosed(network)], lines[~in_loop]


def _without_dead_ends(nodes: np.ndarray) -> np.ndarray:
    """Which lines (n, 2 nodes) remain when those with a free end are removed, again and again."""
    at_node: dict[int, list[int]] = defaultdict(list)
    for line, pair in enumerate(nodes.tolist()):
        for node in pair:
            at_node[node].append(line)
    alive = np.ones(len(nodes), bool)
    waiting = list(at_node)
    while waiting:
        if len(meeting := at_node[waiting.pop()]) == 1:
            line = meeting[0]
            alive[line] = False
            for node in nodes[line].tolist():
                at_node[node].remove(line)
                waiting.append(node)
    return alive


def _enclosed(network: list[shapely.LineString]) -> list[shapely.Polygon]:
    """The outer edges of a network. Lines across an area, such as bends, do not split it."""
    check_crossings(network)
    faces = shapely.get_parts(shapely.polygonize([shapely.union_all(network)]))
    shells = shapely.polygons(shapely.get_exterior_ring(faces))
    one, other = shapely.STRtree(faces).query(faces, "touches")
    edges = shapely.get_exterior_ring(faces)
    share_an_edge = shapely.relate_pattern(edges[one], edges[other], "1********")
    groups = linked_groups(len(faces), zip(one[share_an_edge].tolist(), other[share_an_edge].tolist(), strict=True))
    return _main_rings([shapely.union_all(members) for members in by_group(shells, groups)])


def _areas(closed_lines: np.ndarray) -> list[shapely.Polygon]:
    closed_lines = closed_lines[shapely.get_num_points(closed_lines) > 3]
    points, numbers = shapely.get_coordinates(closed_lines, return_index=True)
    areas = shapely.polygons(shapely.linearrings(points, indices=numbers)) if len(points) else closed_lines
    valid = shapely.is_valid(areas)
    return [*areas[valid], *(ring for area in areas[~valid] for ring in untwisted(area))]


def untwisted(area: shapely.Polygon) -> list[shapely.Polygon]:
    """The areas within a ring that may cross itself."""
    check_crossings([shapely.LineString(area.exterior)])
    return _main_rings([shapely.make_valid(area, method="structure", keep_collapsed=False)])


def _main_rings(shapes: list[shapely.Geometry]) -> list[shapely.Polygon]:
    areas = shapely.polygons(shapely.get_rings(shapely.get_parts(shapes)))
    sizes = shapely.area(areas)
    return list(areas[sizes > _SLIVER * sizes.max(initial=0)])
