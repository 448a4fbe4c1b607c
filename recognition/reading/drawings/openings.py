"""Outlines that do not close, and where."""

from dataclasses import dataclass

import numpy as np
import shapely

from recognition.reading.contents import Gap
from recognition.reading.drawings.loops import merged, untwisted
from recognition.reading.drawings.neighbours import ends_of, near_pairs
from recognition.reading.drawings.surroundings import Surroundings

# Open lines may be a broken outline if their gaps come to less than this share of its length.
_WIDEST_GAPS = 0.47
_NEARLY_CLOSED = 0.1  # with less missing it surely is one; a letter C lacks more
_WIDEST_JOINT = 10  # tolerances: the tab that holds a part in its sheet
_FEWEST_DASHES = 8
_TALLEST_LETTER = 50  # tolerances: larger shapes that repeat are windows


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


def open_loops(lines: np.ndarray, tolerance: float) -> list[OpenLoop]:
    """Join loose ends, nearest first, and report what closes with little added."""
    lines = merged(lines)
    lines = lines[~shapely.is_closed(lines)]
    ends = ends_of(lines).reshape(-1, 2)
    partner = np.full(len(ends), -1)
    for _ in range(6):  # each round pairs the ends that are nearest to each other
        free = np.flatnonzero(partner < 0)
        tips = shapely.points(ends[free])
        (one, other), widths = shapely.STRtree(tips).query_nearest(tips, exclusive=True, return_distance=True)
        same = near_pairs(tips, tips, 0)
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
        if course and end == first and not _doubles_back(gaps, tolerance):
            found += _bridged(np.concatenate(course), gaps, tolerance)
        elif course and end == first:
            for points in course:
                found += _bridged(points, [Gap(tuple(points[-1].tolist()), tuple(points[0].tolist()))], tolerance)
    return found


def _doubles_back(gaps: list[Gap], tolerance: float) -> bool:
    """Whether one bridge runs along all the others, as it does past a row of windows that lack the same side."""
    widest = max(gaps, key=lambda gap: gap.width)
    starts = shapely.points([gap.start for gap in gaps])
    return (
        len(gaps) > 1
        and widest.width > 10 * tolerance
        and bool(shapely.dwithin(shapely.LineString([widest.start, widest.end]), starts, tolerance).all())
    )


def _bridged(points: np.ndarray, gaps: list[Gap], tolerance: float) -> list[OpenLoop]:
    if len(points) < 3:
        return []
    wide, whole = tuple(gap for gap in gaps if gap.width > tolerance) or tuple(gaps), shapely.Polygon(points)
    if sum(gap.width for gap in wide) >= _WIDEST_GAPS * whole.length or whole.area <= 0.002 * whole.length**2:
        return []
    return [OpenLoop(area, wide) for area in sorted(untwisted(whole), key=lambda each: each.area)[-1:]]


def held_by_joints(loops: list[OpenLoop], tolerance: float) -> list[OpenLoop]:
    """Those with only narrow gaps of a width that recurs. A slip of the hand does not repeat itself."""
    narrow = [
        loop
        for loop in loops
        if loop.widest.width < _WIDEST_JOINT * tolerance and loop.missing < 0.03 and not _is_dashed(loop)
    ]
    widths = np.sort([gap.width for loop in narrow for gap in loop.gaps])

    def recurs(gap: Gap) -> bool:
        low, high = np.searchsorted(widths, [0.99 * gap.width, 1.01 * gap.width])
        return bool(high - low > 1)

    return [loop for loop in narrow if all(map(recurs, loop.gaps))]


def loose_ends(loose: np.ndarray) -> list[Gap]:
    """Of the longest open line, if it bends enough to be the start of an outline."""
    if not len(chains := merged(loose)):
        return []
    longest = max(chains, key=lambda chain: chain.length)
    gap = Gap(longest.coords[0], longest.coords[-1])
    return [gap] if gap.width < 0.8 * longest.length else []


def sort_out(
    broken: list[OpenLoop], pieces: list[shapely.Polygon], loose: np.ndarray, marks: Surroundings
) -> tuple[list[OpenLoop], list[OpenLoop]]:
    """The open loops that are holes, and those that are outlines. Lettering and dimensions are open on purpose."""
    holes, outlines, tree, others = [], [], shapely.STRtree(pieces), shapely.STRtree(merged(loose))
    for loop in broken:
        if len(tree.query(loop.area, "within")):
            nearly_closed = loop.missing < _NEARLY_CLOSED and not _is_dashed(loop)
            holes += [loop] if nearly_closed or _lacks_a_side(loop, others, marks) else []
        elif _runs_through_holes(loop, tree):
            continue
        elif loop.missing < _NEARLY_CLOSED or not pieces or len(tree.query(loop.area, "contains")):
            outlines.append(loop)
    return holes, outlines


def _runs_through_holes(loop: OpenLoop, pieces: shapely.STRtree) -> bool:
    """As the centre lines of a pattern of holes do."""
    crossed = pieces.geometries[pieces.query(loop.area.exterior, "crosses")]
    return any(shapely.Polygon(piece.exterior).contains(loop.area) for piece in crossed)


def _is_dashed(loop: OpenLoop) -> bool:
    """Printer drivers draw each dash as a line."""
    return len(loop.gaps) >= _FEWEST_DASHES and loop.widest.width < 1.3 * np.median([gap.width for gap in loop.gaps])


def _lacks_a_side(loop: OpenLoop, loose: shapely.STRtree, marks: Surroundings) -> bool:
    """A lanced tab has a bend of its own for that side, and a letter has different ones of its height beside it."""
    gap = loop.widest
    middle = shapely.Point(np.add(gap.start, gap.end) / 2)
    bends = marks.lines.geometries[marks.lines.query(middle, "dwithin", marks.tolerance)]
    if len(loop.gaps) > 1 or (shapely.length(bends) < 1.5 * gap.width).any():
        return False
    size = loop.area.envelope.length / 4
    near = loose.geometries[loose.query(loop.area, "dwithin", 0.7 * size)]
    is_alike = np.isclose(shapely.length(near), loop.area.length - gap.width, rtol=1e-3)
    is_alike &= size > _TALLEST_LETTER * marks.tolerance
    near = near[~(is_alike | shapely.intersects(near, loop.area))]
    return not (np.abs(shapely.length(shapely.envelope(near)) / (4 * size) - 1) < 0.5).any()


def gaps_of(loops: list[OpenLoop]) -> list[Gap]:
    return sorted((gap for loop in loops for gap in loop.gaps), key=lambda gap: -gap.width)


def describe(gaps: list[Gap], extent: float, mm_per_unit: float | None) -> tuple[str, str]:
    """The place and the width of the first gap."""
    gap, digits = gaps[0], max(1, 3 - int(np.log10(extent)))
    x, y = np.mean([gap.start, gap.end], axis=0)
    width = f"{gap.width * mm_per_unit:.3g} mm gap" if mm_per_unit else f"gap of {gap.width:.3g} units"
    return f"({x:.{digits}f}, {y:.{digits}f})", width + (f" and {len(gaps) - 1:,} more" if len(gaps) > 1 else "")
