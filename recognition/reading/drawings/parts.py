"""From a drawing's strokes to its parts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from recognition.errors import InputError
from recognition.geometry.outlines import Outline
from recognition.reading.contents import Contents, Kind, Line, Shape
from recognition.reading.drawings.congruence import group_identical
from recognition.reading.drawings.fills import merge_fills
from recognition.reading.drawings.loops import close_loops
from recognition.reading.drawings.nesting import materials, nest
from recognition.reading.drawings.openings import describe, gaps_of, loose_ends, open_loops, sort_out
from recognition.reading.drawings.roles import assign_roles
from recognition.reading.drawings.strays import Surroundings, stray_reasons, take_off_frame
from recognition.reading.drawings.strokes import Drawing, Stroke
from recognition.reading.options import MM_PER_UNIT, ImportOptions
from recognition.reading.sizes import NO_UNIT

_TINY_GAP_MM = 0.2  # about a laser's kerf: the cut would close it
_TINY_GAP_SHARES = (5e-5, 3e-3)  # its bounds as shares of the drawing's extent, since units are often wrong
_SIMPLIFICATION = 2e-5  # of a part's size


def find_parts(drawing: Drawing, kind: Kind, options: ImportOptions) -> Contents:
    edges = [
        Stroke(shapely.get_coordinates(ring), fill.layer, fill.colour, filled=True)
        for fill in drawing.fills
        for ring in shapely.get_rings(shapely.get_parts(fill.area))
    ]
    drawing = replace(drawing, strokes=drawing.strokes + edges)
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
    if lines and not cuts:
        return replace(contents, problem="no lines are set to cut; set the outline's layer and colour to cut")
    try:
        return _assemble(contents, drawing, cuts, options, mm_per_unit)
    except InputError as error:  # the layers can still be shown, and ignoring one may be the remedy
        return replace(contents, problem=str(error))


def _assemble(
    contents: Contents, drawing: Drawing, cuts: list[Stroke], options: ImportOptions, mm_per_unit: float | None
) -> Contents:
    extent = _extent(cuts)
    # By the file's own unit, so that changing the unit never changes the outline.
    tiny = float(np.clip(_TINY_GAP_MM / (drawing.mm_per_unit or 1), *np.multiply(_TINY_GAP_SHARES, extent)))
    areas, loose = close_loops([stroke.points for stroke in cuts], extent, tiny)
    if all(stroke.filled for stroke in cuts):
        areas = merge_fills(areas, cuts)
    broken = open_loops(loose, tiny)
    areas += [loop.area for loop in broken if loop.widest.width <= options.close_gaps]
    broken = [loop for loop in broken if loop.widest.width > options.close_gaps]

    around = Surroundings(drawing.labels, loose)
    areas = [area for area in areas if not around.is_arrowhead(area, extent)]
    outermost, frame = take_off_frame(nest(areas), around, options.frame)
    pieces = sorted(materials(outermost), key=lambda piece: -piece.area)
    open_holes, open_outlines = sort_out(broken, pieces)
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
    if not (frame or open_outlines) and pieces and _lie_outside(loose, pieces, 0.1 * extent):
        warnings.append("open lines that lie outside every part were left out; check that no part is missing")
    if any(shape.dropped.startswith("hole") for shape in shapes):
        warnings.append("shapes that are drawn like holes but lie outside every part were dropped; check them")
    gaps = gaps_of(open_outlines) or ([] if pieces else loose_ends(loose))
    problem = "" if any(not shape.dropped for shape in shapes) else "every shape is dropped; keep one"
    if gaps:
        problem = "the outline is open near {}; close the {}".format(*describe(gaps, extent, mm_per_unit))
    elif not pieces:
        problem = "no lines join up to a closed outline; export the part's outline"
    elif gaps := gaps_of(open_holes):
        warnings.append("a hole is open near {}; the {} had to be bridged".format(*describe(gaps, extent, mm_per_unit)))
    return replace(contents, shapes=tuple(shapes), problem=problem, gaps=tuple(gaps), warnings=tuple(warnings))


def _bounds(strokes: Sequence[Stroke]) -> tuple[float, float, float, float]:
    points = np.concatenate([stroke.points for stroke in strokes]) if strokes else np.zeros((1, 2))
    (left, low), (right, high) = points.min(0).tolist(), points.max(0).tolist()
    return left, low, right, high


def _extent(strokes: Sequence[Stroke]) -> float:
    """The size of the drawing, not counting the way to something that was forgotten far off."""
    left, low, right, high = _bounds(strokes)
    longest = max((np.hypot(*(each.points[len(each.points) // 2] - each.points[0])) for each in strokes), default=0)
    extent = min(max(right - left, high - low), 20 * longest * len(strokes) ** 0.5 or np.inf)
    if extent < 1e-9:
        raise InputError("the drawing has no lines in it; export the part's outline")
    return float(extent)


def _unit_name(mm_per_unit: float | None) -> str | None:
    if mm_per_unit is None:
        return None
    return next((unit for unit, mm in MM_PER_UNIT.items() if abs(mm / mm_per_unit - 1) < 1e-4), f"{mm_per_unit:.4g} mm")


def _shapes(
    pieces: list[shapely.Polygon], reasons: list[str], options: ImportOptions, y_up: bool, mm_per_unit: float | None
) -> list[Shape]:
    def outline(piece: shapely.Polygon) -> Outline:
        rings = shapely.get_rings(piece)[: None if options.holes else 1]
        slack = np.minimum(_SIMPLIFICATION * piece.envelope.length / 4, 1e-3 * shapely.length(rings))
        simple = shapely.simplify(rings, slack, preserve_topology=False)
        simple = np.where(shapely.get_num_points(simple) > 3, simple, rings)  # a sliver collapses
        return Outline(tuple(shapely.get_coordinates(ring)[:-1] for ring in simple), y_up, mm_per_unit)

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


def _lie_outside(loose: np.ndarray, pieces: list[shapely.Polygon], least_length: float) -> bool:
    long = loose[shapely.length(loose) > least_length]
    return len(set(shapely.STRtree(pieces).query(long, "intersects")[0])) < len(long)
