"""Loose strokes to closed loops."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely
from shapely.ops import substring

from recognition.reading.drawings.neighbours import by_group, check_crossings, ends_of, linked_groups, near_pairs
from recognition.reading.drawings.networks import Network, networks_in
from recognition.reading.drawings.surroundings import Surroundings, middles
from recognition.reading.drawings.toolpaths import trim_entries, trim_leads, trim_overruns

_EXACT = 1e-7  # of the drawing's extent: rounding error
_SLIVER = 0.002  # of a loop's area: a curl where the line crosses itself


@dataclass(frozen=True)
class Traced:
    plain: list[shapely.Polygon]  # the areas (without holes) within simple loops
    networks: list[Network]
    loose: np.ndarray  # the lines that are left over
    joints: list[shapely.LineString]  # gaps in toolpaths, which were bridged
    overrun: list[shapely.Polygon]  # outlines whose lines cross at the corners

    @property
    def areas(self) -> list[shapely.Polygon]:
        """With each network taken for one part."""
        return self.plain + [area for each in self.networks for area in (each.outline, *each.windows)]


def close_loops(drawn: Surroundings, extent: float) -> Traced:
    """Lines join only at their ends, so a centre line that crosses a hole does not split it."""
    digits, tolerance = -int(np.floor(np.log10(_EXACT * extent))), drawn.tolerance
    lines, grid = shapely.transform(drawn.lines.geometries, lambda points: points.round(digits)), 10.0**-digits
    lines = _distinct(_with_paths_closed(lines[shapely.length(lines) > 0], 10 * grid), 100 * grid)
    chains = merged(lines)
    closed = shapely.is_closed(chains)
    chains = np.concatenate([chains[closed], merged(_snapped(chains[~closed], tolerance, most_ends=2)[0])])
    chains, leads, joints = trim_leads(chains, tolerance)
    rings, chains = chains[closed := shapely.is_closed(chains)], chains[~closed]
    chains = trim_entries(chains, rings, tolerance)
    built_on = _built_on(rings, chains, drawn)
    networks, loose = _join(_split_at_junctions(np.concatenate([chains, rings[built_on]]), tolerance), tolerance)
    overrun, trimmed = trim_overruns(whole := merged(loose), rings, tolerance)
    if crossed := _join(_split_at_junctions(trimmed, tolerance), tolerance)[0] if len(trimmed) else []:
        networks, loose = networks + crossed, whole[~overrun]
    plain = [each.outline for each in networks if not len(each.chords) and not each.windows]
    loops = np.array([*_areas(rings[~built_on]), *plain], object)
    solid = loops[shapely.area(loops) > 5 * grid * shapely.length(loops)]
    return Traced(
        list(solid[_first_of_each(shapely.get_exterior_ring(solid), tolerance)]),
        [each for each in networks if len(each.chords) or each.windows],
        np.concatenate([loose, leads]),
        joints,
        [each.outline for each in crossed],
    )


def _with_paths_closed(lines: np.ndarray, slack: float) -> np.ndarray:
    """Lines that follow each other in the file and come round are one loop, even where it touches other such loops."""
    ends = ends_of(lines) @ (1, 1j)
    _, nodes, degrees = np.unique(ends, return_inverse=True, return_counts=True)
    if degrees.max(initial=0) < 3:
        return lines
    rings, used = {}, np.zeros(len(lines), bool)
    path: list[tuple[int, int]] = []  # each line and its direction
    first = last = 0j
    for number, (start, end) in enumerate(ends.tolist()):
        if len(path) == 1 and min(abs(start - last), abs(end - last)) > slack:
            path, first, last = [(path[0][0], -1)], last, first
        if abs(end - start) <= slack:
            path = []
        elif path and min(abs(start - last), abs(end - last)) <= slack:
            way, last = (1, end) if abs(start - last) <= slack else (-1, start)
            path.append((number, way))
            if abs(last - first) <= slack:
                points = np.concatenate([shapely.get_coordinates(lines[at])[::way][:-1] for at, way in path])
                if len(points) > 2 and (ring := shapely.LineString([*points, points[0]])).is_simple:
                    rings[number] = ring
                    used[[at for at, _ in path]] = True
                path = []
        else:
            path, first, last = [(number, 1)], start, end
    # Where other lines are left over, the path came round by chance, along a bend.
    groups = linked_groups(len(degrees), nodes.tolist())[nodes[:, 0]]
    used &= ~np.isin(groups, groups[~used & (nodes[:, 0] != nodes[:, 1])])
    return np.array([*(ring for number, ring in rings.items() if used[number]), *lines[~used]], object)


def _built_on(rings: np.ndarray, chains: np.ndarray, drawn: Surroundings) -> np.ndarray:
    """Which closed loops have open lines of their own pen ending on them: flanges, bends, or the next part's cut."""
    built_on = np.zeros(len(rings), bool)
    if not (len(rings) and len(chains)):
        return built_on
    tips = shapely.points(ends_of(chains).reshape(-1, 2))
    tip, ring = near_pairs(tips, rings, drawn.tolerance)
    other_tip, other = near_pairs(tips, chains, drawn.tolerance)
    held = np.isin(np.arange(len(tips)), np.r_[tip, other_tip[other_tip // 2 != other]]).reshape(-1, 2)
    touched: dict[int, set[int]] = defaultdict(set)
    for chain, number in zip((tip // 2).tolist(), ring.tolist(), strict=True):
        if held[chain].all():
            touched[chain].add(number)
    for chain, numbers in touched.items():
        pen, *pens = drawn.pens([chains[chain], *(met := rings[list(numbers)])])
        areas = np.array([shapely.Polygon(each.coords) for each in met if len(each.coords) > 3], object)
        # Projection lines lead from one view to another, and enclose nothing.
        is_link = len(areas) == 2 and not shapely.dwithin(*areas, drawn.tolerance)
        if not is_link or shapely.intersects(areas, middles(chains[chain])).any():
            built_on[list(numbers)] |= [each == pen for each in pens]
    return built_on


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
            apart = shapely.distance(lines[one], probes)
            inset = (bounds[one] - bounds[other]) * (1, 1, -1, -1)
            is_offset = lines[one].is_closed and (inset * inset[0] > (0.45 * slack[other]) ** 2).all()  # for the kerf
            kept[other] = is_offset or apart.max() > slack[other]
    return kept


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
    pieces = []  # these come first, so that the other lines are drawn to them
    for number, inner in cuts.items():
        stops = [0, *sorted(inner), lengths[number]]
        pieces += [substring(lines[number], start, end) for start, end in pairwise(stops)]
    pieces_array = np.array([*pieces, *np.delete(lines, list(cuts))], object)
    return pieces_array[shapely.length(pieces_array) > 0]


def merged(lines: np.ndarray) -> np.ndarray:
    """Open lines run together wherever just two of them meet."""
    closed = shapely.is_closed(lines)
    if closed.all():
        return lines
    return np.concatenate(
        [lines[closed], shapely.get_parts(shapely.line_merge(shapely.multilinestrings(lines[~closed])))]
    )


def _snapped(lines: np.ndarray, tolerance: float, most_ends: float = np.inf) -> tuple[np.ndarray, np.ndarray]:
    """Without doubles, and with near ends moved together; and (n, 2) the nodes that they end at."""
    lines = lines[_first_of_each(lines, tolerance)]
    ends = ends_of(lines).reshape(-1, 2)
    tips = shapely.points(ends)
    # A short line reaches less far, or a curve made of tiny lines would shrink to one node.
    reach = np.minimum(tolerance, 0.45 * shapely.length(lines)).repeat(2)
    pairs = near_pairs(tips, tips, reach)
    nodes = linked_groups(
        len(ends), pairs.T[np.hypot(*(ends[pairs[0]] - ends[pairs[1]]).T) <= reach[pairs[1]]].tolist()
    )
    nodes = np.where(np.bincount(nodes)[nodes] > most_ends, np.arange(len(nodes)), nodes)
    points, counts = shapely.get_coordinates(lines), shapely.get_num_points(lines)
    points[np.c_[counts.cumsum() - counts, counts.cumsum() - 1].ravel()] = ends[nodes]
    return shapely.set_coordinates(lines.copy(), points), nodes.reshape(-1, 2)


def _join(lines: np.ndarray, tolerance: float) -> tuple[list[Network], np.ndarray]:
    """What is enclosed once near ends are joined, and the lines that lead nowhere."""
    if not len(lines):
        return [], lines
    lines, nodes = _snapped(lines, tolerance)
    in_loop = _without_dead_ends(nodes)
    found = []
    for network in by_group(lines[in_loop], linked_groups(nodes.size, nodes[in_loop].tolist())[nodes[in_loop, 0]]):
        blocks = networks_in(list(network), tolerance) if len(network) else []
        least = min(_SLIVER * max((each.outline.area for each in blocks), default=0), (10 * tolerance) ** 2)
        found += [each for each in blocks if each.outline.area > least]
    return found, lines[~in_loop]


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
