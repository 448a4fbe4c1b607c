"""From a drawing's strokes to its parts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import shapely

from recognition.outlines import Outline
from recognition.reading.contents import Contents, Gap, Line, Shape
from recognition.reading.drawings.congruence import group_identical
from recognition.reading.drawings.loops import OpenLoop, close_loops, linked_groups, open_loops
from recognition.reading.drawings.nesting import materials, nest
from recognition.reading.drawings.roles import assign_roles
from recognition.reading.drawings.strays import Surroundings, stray_reasons, take_off_frame
from recognition.reading.drawings.strokes import Drawing, Stroke
from recognition.reading.options import MM_PER_UNIT, ImportOptions
from recognition.reading.sizes import NO_UNIT

_TINY_GAP_MM = 0.2  # about a laser's kerf: the cut would close it
_TINY_GAP_SHARES = (5e-5, 3e-3)  # its bounds as shares of the drawing's extent, since units are often wrong
_NEARLY_CLOSED = 0.1  # the share of a loop that may be missing; a letter C lacks more
_SIMPLIFICATION = 2e-5  # of a part's size


def find_parts(drawing: Drawing, kind: Literal["dxf", "svg"], options: ImportOptions) -> Contents:
    mm_per_unit = MM_PER_UNIT[options.unit] if options.unit else drawing.mm_per_unit
    roles, layers, colours = assign_roles(drawing, options)
    lines = [Line(*stroke[:3], role) for stroke, role in zip(drawing.strokes, roles, strict=True)]
    cuts = [stroke for stroke, role in zip(drawing.strokes, roles, strict=True) if role == "cut"]
    contents = Contents(
        kind,
        _bounds(drawing.strokes),
        shapes=(),
        y_up=drawing.y_up,
        unit=_unit_name(mm_per_unit),
        layers=tuple(layers),
        colours=tuple(colours),
        lines=tuple(lines),
    )
    left, low, right, high = _bounds(cuts)
    extent = max(right - left, high - low)
    if lines and not cuts:
        return replace(contents, problem="no lines are set to cut; set the outline's layer and colour to cut")
    if extent < 1e-9:
        return replace(contents, problem="the drawing has no lines in it; export the part's outline")

    # By the file's own unit, so that changing the unit never changes the outline.
    tiny = float(np.clip(_TINY_GAP_MM / (drawing.mm_per_unit or 1), *np.multiply(_TINY_GAP_SHARES, extent)))
    areas, loose = close_loops([stroke.points for stroke in cuts], extent, tiny)
    if all(stroke.filled for stroke in cuts):
        areas = _painted(areas, cuts)
    broken = open_loops(loose, tiny)
    areas += [loop.area for loop in broken if loop.widest.width <= options.close_gaps]
    broken = [loop for loop in broken if loop.widest.width > options.close_gaps]

    around = Surroundings(drawing.labels, loose)
    areas = [area for area in areas if not around.is_arrowhead(area, extent)]
    outermost, frame = take_off_frame(nest(areas), around, options.frame)
    pieces = sorted(materials(outermost), key=lambda piece: -piece.area)
    open_holes, open_outlines = _sort_out(broken, pieces)
    if open_holes:
        outermost, frame = take_off_frame(nest(areas + [hole.area for hole in open_holes]), around, options.frame)
        pieces = sorted(materials(outermost), key=lambda piece: -piece.area)
    shapes = _shapes(pieces, stray_reasons(pieces, cuts, around), options, drawing.y_up, mm_per_unit)
    shapes += [
        Shape("frame", Outline.from_polygon(each.area, drawing.y_up, mm_per_unit), (), "frame") for each in frame
    ]

    warnings = list(drawing.warnings)
    if mm_per_unit is None:
        warnings.append(NO_UNIT)
    if any(child.crosses_parent for loop in outermost for child in loop.children):
        warnings.append("outlines that cross a part's edge were cut out of it; if they are marks, set their layer so")
    if not frame and _lie_outside(loose, pieces, 0.1 * extent):
        warnings.append("open lines that lie outside every part were left out; check that no part is missing")
    if any(shape.dropped.startswith("hole") for shape in shapes):
        warnings.append("shapes that are drawn like holes but lie outside every part were dropped; check them")
    gaps = _gaps(open_outlines) or ([] if pieces else _loose_ends(loose))
    problem = "" if any(not shape.dropped for shape in shapes) else "every shape is dropped; keep one"
    if gaps:
        problem = "the outline is open near {}; close the {}".format(*_describe(gaps, extent, mm_per_unit))
    elif not pieces:
        problem = "no lines join up to a closed outline; export the part's outline"
    elif gaps := _gaps(open_holes):
        warnings.append(
            "a hole is open near {}; the {} had to be bridged".format(*_describe(gaps, extent, mm_per_unit))
        )
    return replace(contents, shapes=tuple(shapes), problem=problem, gaps=tuple(gaps), warnings=tuple(warnings))


def _bounds(strokes: Sequence[Stroke]) -> tuple[float, float, float, float]:
    points = np.concatenate([stroke.points for stroke in strokes]) if strokes else np.zeros((1, 2))
    (left, low), (right, high) = points.min(0).tolist(), points.max(0).tolist()
    return left, low, right, high


def _unit_name(mm_per_unit: float | None) -> str | None:
    if mm_per_unit is None:
        return None
    return next((unit for unit, mm in MM_PER_UNIT.items() if abs(mm / mm_per_unit - 1) < 1e-4), f"{mm_per_unit:.4g} mm")


def _painted(areas: list[shapely.Polygon], fills: list[Stroke]) -> list[shapely.Polygon]:
    """Areas of one colour that overlap are one silhouette. A white rectangle behind the rest is the page."""
    on_white = fills[0].colour == "#ffffff" and any(fill.colour != "#ffffff" for fill in fills)
    if on_white and len(areas) > 1 and areas[0].equals(shapely.box(*shapely.total_bounds(areas))):
        areas, fills = areas[1:], fills[1:]
    if not areas or len({fill.colour for fill in fills} - {"#ffffff"}) > 1:
        return areas
    shapes = np.array(areas, object)
    pairs = shapely.STRtree(shapes).query(shapes, "overlaps")
    white = [shapely.linestrings(fill.points) for fill in fills if fill.colour == "#ffffff"]
    if len(white) < len(fills):  # white on colour takes material away
        rubbed_out = shapely.STRtree(white).query(shapely.get_exterior_ring(shapes), "dwithin", 1e-6 * areas[0].length)
        for one, other in rubbed_out.T:
            if abs(white[other].length / areas[one].length - 1) < 1e-4:
                pairs = pairs[:, (pairs != one).all(0)]
    groups = linked_groups(len(areas), pairs.T.tolist())
    merged = [shapely.union_all(shapes[groups == group]) for group in np.unique(groups)]
    return list(shapely.polygons(shapely.get_rings(shapely.get_parts(merged))))


def _shapes(
    pieces: list[shapely.Polygon], reasons: list[str], options: ImportOptions, y_up: bool, mm_per_unit: float | None
) -> list[Shape]:
    def outline(piece: shapely.Polygon) -> Outline:
        whole = Outline.from_polygon(piece.simplify(_SIMPLIFICATION * piece.envelope.length / 4), y_up, mm_per_unit)
        return whole if options.holes else replace(whole, rings=whole.rings[:1])

    shapes: list[Shape] = []
    seen: Counter[str] = Counter()
    for group in group_identical(pieces) if len(pieces) > 1 else [[0]] * len(pieces):
        piece = pieces[group[0]]
        key = f"a{piece.area:.4g}-p{piece.length:.4g}-h{len(piece.interiors)}".replace("e+0", "e")
        seen[key] += 1
        key += f"-{seen[key]}" if seen[key] > 1 else ""
        reason = "" if key in options.keep else min(reasons[number] for number in group)
        first, *copies = (outline(pieces[number]) for number in group)
        shapes.append(Shape(key, first, tuple(copies), "dropped by choice" if key in options.drop else reason))
    return shapes


def _loose_ends(loose: np.ndarray) -> list[Gap]:
    """Of the longest open line, if it bends enough to be the start of an outline."""
    chains = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(loose))) if len(loose) else []
    if not len(chains):
        return []
    longest = max(chains, key=lambda chain: chain.length)
    gap = Gap(longest.coords[0], longest.coords[-1])
    return [gap] if gap.width < 0.8 * longest.length else []


def _sort_out(broken: list[OpenLoop], pieces: list[shapely.Polygon]) -> tuple[list[OpenLoop], list[OpenLoop]]:
    """The open loops that are holes, and those that are outlines. Lettering and dimensions are open on purpose."""
    holes, outlines, tree = [], [], shapely.STRtree(pieces)
    for loop in broken:
        if len(tree.query(loop.area, "within")):
            holes += [loop] if loop.missing < _NEARLY_CLOSED else []
        elif loop.missing < _NEARLY_CLOSED or not pieces or len(tree.query(loop.area, "contains")):
            outlines.append(loop)
    return holes, outlines


def _gaps(loops: list[OpenLoop]) -> list[Gap]:
    return sorted((gap for loop in loops for gap in loop.gaps), key=lambda gap: -gap.width)


def _lie_outside(loose: np.ndarray, pieces: list[shapely.Polygon], least_length: float) -> bool:
    long = loose[shapely.length(loose) > least_length]
    return len(set(shapely.STRtree(pieces).query(long, "intersects")[0])) < len(long)


def _describe(gaps: list[Gap], extent: float, mm_per_unit: float | None) -> tuple[str, str]:
    """The place and the width of the first gap."""
    gap, digits = gaps[0], max(1, 3 - int(np.log10(extent)))
    x, y = np.mean([gap.start, gap.end], axis=0)
    width = f"{gap.width * mm_per_unit:.3g} mm gap" if mm_per_unit else f"gap of {gap.width:.3g} units"
    return f"({x:.{digits}f}, {y:.{digits}f})", width + (f" and {len(gaps) - 1:,} more" if len(gaps) > 1 else "")
