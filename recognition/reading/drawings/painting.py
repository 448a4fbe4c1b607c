"""What SVG and PDF share: paths that are painted with a pen or a fill, through a clip, become strokes and fills."""

import cmath
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from recognition.reading.drawings.expanded_strokes import restore_strokes
from recognition.reading.drawings.neighbours import by_group, check_crossings, linked_groups, near_pairs
from recognition.reading.drawings.nesting import is_convex
from recognition.reading.drawings.strokes import Drawing, Fill, Label, Stroke, shares
from recognition.reading.options import MM_PER_UNIT

OUTLINED_TEXT = "text that is drawn in outline was left out; if it is cut, convert it to paths"
FAINTEST = 0.02  # paint of less opacity cannot be seen
WHITE = "#ffffff"
PATTERNED = "#808080"  # stands for a gradient or a pattern

_BROADEST_PEN_MM = 3  # a broader one draws the material, not its edge
_TALLEST_LETTER_MM, _MOST_LETTERS = 8, 5000
_SAMPLES = 12  # points of a fill's edge that are looked for on the lines


class Pen(NamedTuple):
    colour: str
    width: float
    dashed: bool


class Path(NamedTuple):
    """In the drawing's coordinates."""

    runs: list[np.ndarray]  # the subpaths as polylines; a closed one ends on its first point
    layer: str = ""
    pen: Pen | None = None
    fill: str | None = None
    even_odd: bool = False
    clip: shapely.Geometry | None = None  # the area in which it shows
    opacity: float = 1.0


def bezier(controls: Sequence[complex], fineness: int) -> np.ndarray:
    """Points along a cubic curve, as complex numbers, without its start."""
    sides = [after - before for before, after in pairwise(controls) if after != before]
    # The control polygon turns at least as far as the curve does.
    along = shares(sum(abs(cmath.phase(after / before)) for before, after in pairwise(sides)), fineness)[1:]
    left, (a, b, c, d) = 1 - along, controls
    return left * left * (left * a + 3 * along * b) + along * along * (3 * left * c + along * d)


def moved(points: Sequence[complex] | np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """(n, 2): points that are given as complex numbers, after an affine transform of 3 x 3."""
    with np.errstate(all="ignore"):
        return np.asarray(points, complex).view(float).reshape(-1, 2) @ matrix[:2, :2].T + matrix[:2, 2]


def affine(a: float, b: float, c: float, d: float, e: float, f: float) -> np.ndarray:
    """From the six numbers by which SVG and PDF give a transform."""
    return np.array([[a, c, e], [b, d, f], [0, 0, 1]], float)


def magnification(matrix: np.ndarray) -> float:
    return float(abs(matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0]) ** 0.5)


def enclosed(runs: Sequence[np.ndarray], even_odd: bool) -> shapely.Geometry:
    """The area that a fill covers, by the even-odd or the nonzero rule."""
    rings = [shapely.linearrings(np.vstack([run, run[:1]])) for run in runs if len(run) > 2]
    if not rings:
        return shapely.Polygon()
    if len(rings) == 1 and (plain := shapely.polygons(rings[0])).is_valid:
        return plain
    check_crossings(rings)
    faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(shapely.node(shapely.multilinestrings(rings)))))
    inner = shapely.point_on_surface(faces)
    places, tree, windings = shapely.get_coordinates(inner), shapely.STRtree(inner), np.zeros(len(faces), int)
    for ring in rings:
        if ring.is_simple:
            windings[tree.query(shapely.polygons(ring), "contains")] += 1 if ring.is_ccw else -1
        else:
            near, corners = tree.query(ring), shapely.get_coordinates(ring)
            windings[near] += np.array([_winding(corners - place) for place in places[near]], int)
    return shapely.union_all(faces[(windings % 2 if even_odd else windings) != 0]) or shapely.Polygon()


def _winding(ring: np.ndarray) -> int:
    """How often it goes round the origin."""
    points = ring[:, 0] + 1j * ring[:, 1]
    return round(np.angle(points[1:] * points[:-1].conj()).sum() / (2 * np.pi))


def within(area: shapely.Geometry, clip: shapely.Geometry | None) -> shapely.Geometry:
    if clip is None:
        return area
    shapely.prepare(clip)
    if clip.covers(area):
        return area
    pieces = shapely.get_parts(area.intersection(clip))
    return shapely.multipolygons(pieces[shapely.area(pieces) > 0]) or shapely.Polygon()


def paint(paths: Sequence[Path], drawing: Drawing) -> None:
    """Add the paths to the drawing, as far as they show."""
    is_cut_off = is_painted_over = False
    for path in paths:
        if path.pen and not path.pen.colour == path.fill == WHITE:
            lines, is_whole = _visible_lines(path, path.pen.width)
            pen, filled = path.pen, path.fill not in (None, WHITE)
            drawing.strokes += [Stroke(line, path.layer, pen.colour, pen.dashed, pen.width, filled) for line in lines]
            is_cut_off |= not is_whole
        elif path.fill:
            shown = within(area := enclosed(path.runs, path.even_odd), path.clip)
            if not shown.is_empty:
                drawing.fills.append(Fill(shown, path.layer, path.fill))
            is_cut_off |= shown.area < 0.99 * area.area and path.fill != WHITE
            is_painted_over |= len(path.runs) > 1 and not path.even_odd and _hides_a_loop(area, path.runs)
    if is_painted_over:
        drawing.warnings.append("a loop within a filled shape is painted over, by its fill rule; check for a lost hole")
    if is_cut_off:
        drawing.warnings.append("a clip, a mask or the page's edge hides some of the shapes; only what shows was read")
    drawing.warnings += _doubts_about_pens(drawing, paths)
    restore_strokes(drawing)
    drawing.fills = _without_outlined(drawing.fills, drawing.strokes)
    drawing.labels = drawing.labels or _outlined_words(drawing)


def _doubts_about_pens(drawing: Drawing, paths: Sequence[Path]) -> Iterator[str]:
    """Where the middle of a line is not what a viewer shows."""
    broadest = _BROADEST_PEN_MM / (drawing.mm_per_unit or MM_PER_UNIT["px"])
    size = max((np.ptp(run, axis=0).max() for path in paths for run in path.runs), default=0)
    if any(stroke.width > max(broadest, 0.03 * size) for stroke in drawing.strokes):
        yield "a broad line was read along its middle; if its edges are what is cut, turn the stroke into a path"
    colours = {stroke.colour for stroke in drawing.strokes}
    if WHITE in colours and len(colours) > 1 and all(path.fill in (None, WHITE) for path in paths):
        yield "white lines do not show on the page, but were read; if they are not cut, set that colour to ignore"


def _outlined_words(drawing: Drawing) -> list[Label]:
    """Text that was turned into fills cannot be read, but its place still tells a title block."""
    marks = shapely.get_parts(np.array([fill.area for fill in drawing.fills if fill.colour != WHITE], object))
    sizes = np.ptp(shapely.bounds(marks).reshape(-1, 2, 2), axis=1).max(1)
    small = sizes < _TALLEST_LETTER_MM / (drawing.mm_per_unit or MM_PER_UNIT["px"])
    marks, sizes = marks[small], sizes[small]
    if not 2 < len(marks) < _MOST_LETTERS:
        return []
    words = by_group(marks, linked_groups(len(marks), near_pairs(marks, marks, 0.5 * sizes).T.tolist()))
    return [Label(word[0].centroid.x, word[0].centroid.y, "") for word in words if not all(map(is_convex, word))]


def _hides_a_loop(area: shapely.Geometry, runs: list[np.ndarray]) -> bool:
    shapely.prepare(area)
    starts = np.array([run[0] for run in runs])
    inner = (run for run, is_inside in zip(runs, shapely.contains_xy(area, *starts.T), strict=True) if is_inside)
    return any(len(run) > 2 and area.contains_properly(shapely.linestrings(run)) for run in inner)


def _visible_lines(path: Path, width: float) -> tuple[list[np.ndarray], bool]:
    """The lines, and whether all that is closed among them shows."""
    if path.clip is None:
        return path.runs, True
    shapely.prepare(path.clip)
    lines = np.array([shapely.linestrings(run) for run in path.runs], object)
    shows = shapely.covers(path.clip, lines)
    if not shows.all():  # a line along the clip's edge still shows by half its width
        wider = path.clip.buffer(max(width / 2, 1e-6 * path.clip.length), join_style="mitre")
        shows = shapely.covers(wider, lines)
    if shows.all():
        return path.runs, True
    if path.fill:  # its paint ends at the clip, so that is its edge
        shown = shapely.get_rings(shapely.get_parts(within(enclosed(path.runs, path.even_odd), path.clip)))
    else:
        cut = shapely.get_parts(shapely.line_merge(shapely.intersection(lines[~shows], wider)))
        shown = np.concatenate([lines[shows], cut])
    return [shapely.get_coordinates(line) for line in shown], not shapely.is_closed(lines[~shows]).any()


def _without_outlined(fills: list[Fill], strokes: list[Stroke]) -> list[Fill]:
    """Many programs paint a shape's fill and its line one after the other. The line says it all."""
    solid = [stroke for stroke in strokes if not stroke.dashed]
    if not (fills and solid):
        return fills
    edges = shapely.boundary(np.array([fill.area for fill in fills], object))
    samples = shapely.line_interpolate_point(edges[:, None], np.arange(_SAMPLES) / _SAMPLES, normalized=True).ravel()
    lines = np.array([shapely.linestrings(stroke.points) for stroke in solid], object)
    on_line = np.zeros(len(samples), bool)
    on_line[near_pairs(samples, lines, np.repeat(3e-4 * shapely.length(edges), _SAMPLES))[0]] = True
    return [
        fill
        for fill, is_outlined in zip(fills, np.ravel(on_line.reshape(-1, _SAMPLES).all(1)), strict=True)
        if not is_outlined
    ]
