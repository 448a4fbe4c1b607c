"""Outlines that do not close, and where."""

from dataclasses import dataclass

import numpy as np
import shapely

from recognition.reading.contents import Gap
from recognition.reading.drawings.loops import untwisted
from recognition.reading.drawings.neighbours import ends_of, near_pairs
from recognition.reading.drawings.surroundings import Surroundings

# Open lines may be a broken outline if their gaps come to less than this share of its length.
_WIDEST_GAPS = 0.47
_NEARLY_CLOSED = 0.1  # with less missing it surely is one; a letter C lacks more
_FEWEST_DASHES = 8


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
    lines = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(lines))) if len(lines) else lines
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
        if course and end == first and len(points := np.concatenate(course)) > 2:
            wide = tuple(gap for gap in gaps if gap.width > tolerance) or tuple(gaps)
            whole = shapely.Polygon(points)
            if sum(gap.width for gap in wide) < _WIDEST_GAPS * whole.length and whole.area > 0.002 * whole.length**2:
                found += [OpenLoop(area, wide) for area in sorted(untwisted(whole), key=lambda each: each.area)[-1:]]
    return found


def loose_ends(loose: np.ndarray) -> list[Gap]:
    """Of the longest open line, if it bends enough to be the start of an outline."""
    chains = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(loose))) if len(loose) else []
    if not len(chains):
        return []
    longest = max(chains, key=lambda chain: chain.length)
    gap = Gap(longest.coords[0], longest.coords[-1])
    return [gap] if gap.width < 0.8 * longest.length else []


def sort_out(
    broken: list[OpenLoop], pieces: list[shapely.Polygon], loose: np.ndarray, marks: Surroundings
) -> tuple[list[OpenLoop], list[OpenLoop]]:
    """The open loops that are holes, and those that are outlines. Lettering and dimensions are open on purpose."""
    holes, outlines, tree, others = [], [], shapely.STRtree(pieces), shapely.STRtree(loose)
    for loop in broken:
        if len(tree.query(loop.area, "within")):
            nearly_closed = loop.missing < _NEARLY_CLOSED and not _is_dashed(loop)
            holes += [loop] if nearly_closed or _lacks_a_side(loop, others, marks) else []
        elif loop.missing < _NEARLY_CLOSED or not pieces or len(tree.query(loop.area, "contains")):
            outlines.append(loop)
    return holes, outlines


def _is_dashed(loop: OpenLoop) -> bool:
    """Printer drivers draw each dash as a line."""
    return len(loop.gaps) >= _FEWEST_DASHES and loop.widest.width < 1.3 * np.median([gap.width for gap in loop.gaps])


def _lacks_a_side(loop: OpenLoop, loose: shapely.STRtree, marks: Surroundings) -> bool:
    """A lanced tab has a bend for that side, and a letter has others of its height beside it."""
    if len(loop.gaps) > 1 or marks.strokes_through(shapely.points([np.add(loop.widest.start, loop.widest.end) / 2]))[0]:
        return False
    size = loop.area.envelope.length / 4
    near = loose.geometries[loose.query(loop.area, "dwithin", 0.7 * size)]
    near = near[~shapely.intersects(near, loop.area)]
    return not (np.abs(shapely.length(shapely.envelope(near)) / (4 * size) - 1) < 0.5).any()


def gaps_of(loops: list[OpenLoop]) -> list[Gap]:
    return sorted((gap for loop in loops for gap in loop.gaps), key=lambda gap: -gap.width)


def describe(gaps: list[Gap], extent: float, mm_per_unit: float | None) -> tuple[str, str]:
    """The place and the width of the first gap."""
    gap, digits = gaps[0], max(1, 3 - int(np.log10(extent)))
    x, y = np.mean([gap.start, gap.end], axis=0)
    width = f"{gap.width * mm_per_unit:.3g} mm gap" if mm_per_unit else f"gap of {gap.width:.3g} units"
    return f"({x:.{digits}f}, {y:.{digits}f})", width + (f" and {len(gaps) - 1:,} more" if len(gaps) > 1 else "")
