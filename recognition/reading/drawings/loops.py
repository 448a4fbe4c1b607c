"""Loose strokes to closed loops, and the gaps in those that do not close."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely
from shapely.ops import substring

from recognition.reading.contents import Gap

_EXACT = 1e-7  # of the drawing's extent: rounding error
_SLIVER = 0.002  # of a loop's area: a curl where the line crosses itself
# Open lines are taken for a broken outline if their gaps come to less than this share of their length.
_WIDEST_GAPS = 0.47


@dataclass(frozen=True)
class OpenLoop:
    area: shapely.Polygon  # as if the gaps were bridged
    gaps: tuple[Gap, ...]

    @property
    def widest(self) -> Gap:
        return max(self.gaps, key=lambda gap: gap.width)

    @property
    def missing(self) -> float:
        """The share of the loop that is gaps."""
        return sum(gap.width for gap in self.gaps) / self.area.length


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
    start, end = _ends(lines).swapaxes(0, 1)
    rises = np.sign(np.rint((end - start) / grid).prod(1))  # the two diagonals of a box agree in all else
    return lines[np.sort(np.unique(np.c_[np.rint(keys / grid), rises], axis=0, return_index=True)[1])]


def _first_of_each(lines: np.ndarray, tolerance: float) -> np.ndarray:
    """Which lines do not merely retrace an earlier one."""
    kept = np.ones(len(lines), bool)
    bounds = shapely.bounds(lines).reshape(-1, 4)
    corners = shapely.points(bounds[:, :2] + 0.37 * bounds[:, 2:])
    slack = np.minimum(tolerance, 0.1 * (bounds[:, 2:] - bounds[:, :2]).max(1, initial=0))
    earlier, later = shapely.STRtree(corners).query(corners, "dwithin", 2 * slack)
    alike = (earlier < later) & (np.abs(bounds[earlier] - bounds[later]).max(1, initial=0) <= slack[later])
    for one, other in zip(earlier[alike], later[alike], strict=True):
        if kept[one] and kept[other]:
            probes = shapely.line_interpolate_point(lines[other], np.linspace(0, 1, 23), normalized=True)
            kept[other] = not shapely.dwithin(lines[one], probes, slack[other]).all()
    return kept


def _ends(lines: np.ndarray) -> np.ndarray:
    """(n, 2, 2): each line's first and last point."""
    return shapely.get_coordinates(shapely.get_point(lines[:, None], [0, -1])).reshape(-1, 2, 2)


def linked_groups(count: int, pairs: Iterable[tuple[int, int]]) -> np.ndarray:
    """For each item, the lowest-numbered one that pairs link it to."""
    leaders = list(range(count))

    def leader(item: int) -> int:
        while leaders[item] != item:
            leaders[item] = item = leaders[leaders[item]]
        return item

    for one, other in pairs:
        one, other = sorted((leader(one), leader(other)))
        leaders[other] = one
    return np.array([leader(item) for item in range(count)], int)


def _split_at_junctions(lines: np.ndarray, tolerance: float) -> np.ndarray:
    """Split each line where another ends on it, as at an overshot corner or a partly doubled side."""
    tips = shapely.points(_ends(lines).reshape(-1, 2))
    tip, line = shapely.STRtree(lines).query(tips, "dwithin", tolerance)
    places, lengths = shapely.line_locate_point(lines[line], tips[tip]), shapely.length(lines)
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
    ends = _ends(lines).reshape(-1, 2)
    tips = shapely.points(ends)
    pairs = shapely.STRtree(tips).query(tips, "dwithin", tolerance)
    # A short line reaches less far, or a curve made of tiny lines would shrink to one node.
    reach = 0.45 * shapely.length(lines)[pairs // 2].min(0)
    nodes = linked_groups(len(ends), pairs.T[np.hypot(*(ends[pairs[0]] - ends[pairs[1]]).T) < reach].tolist()).reshape(
        -1, 2
    )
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
    faces = shapely.get_parts(shapely.polygonize([shapely.union_all(network)]))
    shells = shapely.polygons(shapely.get_exterior_ring(faces))
    one, other = shapely.STRtree(faces).query(faces, "touches")
    edges = shapely.get_exterior_ring(faces)
    share_an_edge = shapely.relate_pattern(edges[one], edges[other], "1********")
    groups = linked_groups(len(faces), zip(one[share_an_edge].tolist(), other[share_an_edge].tolist(), strict=True))
    return _main_rings([shapely.union_all(shells[groups == group]) for group in np.unique(groups)])


def _areas(closed_lines: np.ndarray) -> list[shapely.Polygon]:
    closed_lines = closed_lines[shapely.get_num_points(closed_lines) > 3]
    points, numbers = shapely.get_coordinates(closed_lines, return_index=True)
    areas = shapely.polygons(shapely.linearrings(points, indices=numbers)) if len(points) else closed_lines
    valid = shapely.is_valid(areas)
    mended = shapely.make_valid(areas[~valid], method="structure", keep_collapsed=False)
    return [*areas[valid], *(ring for shape in mended for ring in _main_rings([shape]))]


def _main_rings(shapes: list[shapely.Geometry]) -> list[shapely.Polygon]:
    areas = shapely.polygons(shapely.get_rings(shapely.get_parts(shapes)))
    sizes = shapely.area(areas)
    return list(areas[sizes > _SLIVER * sizes.max(initial=0)])


def open_loops(lines: np.ndarray, tolerance: float) -> list[OpenLoop]:
    """Join loose ends, nearest first, and report what closes with little added."""
    lines = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(lines))) if len(lines) else lines
    ends = _ends(lines).reshape(-1, 2)
    partner = np.full(len(ends), -1)
    for _ in range(6):  # each round pairs the ends that are nearest to each other
        free = np.flatnonzero(partner < 0)
        tips = shapely.points(ends[free])
        (one, other), widths = shapely.STRtree(tips).query_nearest(tips, exclusive=True, return_distance=True)
        same = shapely.STRtree(tips).query(tips, "intersects")
        for a, b in free[np.c_[same, np.array([one, other])[:, np.argsort(widths)]]].T.tolist():
            is_straight_back = a // 2 == b // 2 and lines[a // 2].length < 1.1 * np.hypot(*(ends[a] - ends[b]))
            if a != b and partner[a] < 0 and partner[b] < 0 and not is_straight_back:
                partner[a], partner[b] = b, a
    found, visited = [], set()
    for first in range(0, len(ends), 2):
        end, course, gaps = first, [], []
        while end >= 0 and end // 2 not in visited:
            visited.add(end // 2)
            course.append(shapely.get_coordinates(lines[end // 2])[:: -1 if end % 2 else 1])
            leaves, end = end ^ 1, partner[end ^ 1]
            gaps.append(Gap(tuple(ends[leaves].tolist()), tuple(ends[end].tolist())))
        if course and end == first and len(points := np.concatenate(course)) > 2:
            mended = shapely.make_valid(shapely.Polygon(points), method="structure", keep_collapsed=False)
            area = max(_main_rings([mended]), key=lambda ring: ring.area, default=shapely.Polygon())
            if (
                sum(gap.width for gap in gaps if gap.width > tolerance) < _WIDEST_GAPS * area.length
                and area.area > 0.002 * area.length**2
            ):
                found.append(OpenLoop(area, tuple(gap for gap in gaps if gap.width > tolerance) or tuple(gaps)))
    return found
