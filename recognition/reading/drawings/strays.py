"""Closed outlines that are not parts: scale bars, specks, and holes that have no part round them."""

import math
from collections.abc import Sequence

import numpy as np
import shapely

from recognition.reading.drawings.neighbours import near_pairs
from recognition.reading.drawings.nesting import is_circle, is_convex, is_rectangle
from recognition.reading.drawings.surroundings import Surroundings, middles
from recognition.reading.drawings.wording import scale_bar_length

SPECK, SCALE_BAR, LONE_HOLE = "speck", "scale bar", "hole outside any part"
TABLE, TEXT_BOX = "table", "box of text"

_SPECK = 0.004  # of the largest part's size
_LETTERED = 0.1  # of a box's area


def stray_reasons(shapes: Sequence[shapely.Polygon], drawn: Surroundings, mm_per_unit: float | None) -> list[str]:
    """For each shape, largest first, why it is not a part; empty if it is one."""
    if len(shapes) < 2:
        return [""] * len(shapes)
    size = shapes[0].envelope.length
    reasons = [
        SPECK
        if shape.envelope.length < _SPECK * size
        else SCALE_BAR
        if _is_scale_bar(shape, drawn, mm_per_unit)
        else LONE_HOLE * is_lone_hole
        for shape, is_lone_hole in zip(shapes, _drawn_like_holes(shapes, drawn), strict=True)
    ]
    return reasons if "" in reasons else [""] * len(shapes)


def look_like_a_hole_pattern(shapes: Sequence[shapely.Polygon]) -> bool:
    """Bare circles that lie far apart. Discs that are to be cut would be packed."""
    if len(shapes) < 2 or not all(is_circle(shape) for shape in shapes):
        return False
    _, gaps = shapely.STRtree(shapes).query_nearest(shapes, exclusive=True, return_distance=True)
    return len(gaps) > 0 and np.median(gaps) > 1.5 * np.sqrt(np.median(shapely.area(shapes)))


def look_like_tables(shapes: Sequence[shapely.Polygon], texts: int) -> bool:
    """Rectangles with no round hole among much text, as in a list of parts or an invoice. Name tags have less."""
    if texts < max(20, 5 * len(shapes)):
        return False
    rings = [list(shapely.polygons(shapely.get_rings(shape))) for shape in shapes]
    ruled = sum(edge.area for edge, *holes in rings if is_rectangle(edge) and not any(map(is_circle, holes)))
    return ruled > 0.95 * sum(edge.area for edge, *_ in rings)


def overlaps(shapes: Sequence[shapely.Polygon], tolerance: float) -> list[shapely.Geometry]:
    """Where two of them claim the same material, by more than a shared cut does."""
    areas = np.array(shapes, object)
    one, other = near_pairs(areas, areas, 0)
    shared = shapely.intersection(areas[one[one < other]], areas[other[one < other]])
    cores = shapely.buffer(shared, -2 * tolerance, quad_segs=1)
    return list(cores[~shapely.is_empty(cores)])


def holes_like_engraving(shapes: Sequence[shapely.Polygon], drawn: Surroundings) -> list[shapely.Polygon]:
    """Holes in another colour than their outline. Shops also give one to all inner cuts, so that these come first."""
    found: list[shapely.Polygon] = []
    for shape in shapes if len({stroke.colour for stroke in drawn.strokes}) > 1 else ():
        rings = shapely.get_rings(shape)
        own, *colours = (colour for _, colour, _ in drawn.pens(rings))
        is_line = drawn.strokes_through(middles(rings[1:])) > 0
        others = shapely.polygons(rings[1:][is_line & (np.array(colours, str) != own)])
        is_lettering = sum(not is_convex(each) for each in others) > max(1, len(others) / 2)
        found += list(others) if is_lettering or (len(set(colours)) > 1 and not all(map(is_circle, others))) else []
    return found


def text_boxes(shapes: Sequence[shapely.Polygon], around: Surroundings) -> list[int]:
    """The plain rectangles, much smaller than the first shape, that fit closely round their text."""
    found = []
    for number, shape in enumerate(shapes if around.labels else ()):
        if shape.area < 0.5 * shapes[0].area and is_rectangle(shape):
            labels = [around.labels[at] for at in around.places.query(shape, "covers")]
            lettered = sum(2 * each.height * math.dist(each.middle, each[:2]) for each in labels)
            found += [number] * (lettered > _LETTERED * shape.area)
    return found


def plain_islands(shapes: Sequence[shapely.Polygon]) -> list[int]:
    """The shapes without holes that lie in a hole of another. They may be holes in a pocket or a nested part."""
    holes = [shapely.Polygon(ring) for shape in shapes for ring in shape.interiors] if len(shapes) > 1 else []
    plain = np.flatnonzero(shapely.get_num_interior_rings(shapes) == 0)
    return plain[np.unique(shapely.STRtree(holes).query(np.array(shapes, object)[plain], "within")[0])].tolist()


def _is_scale_bar(shape: shapely.Polygon, drawn: Surroundings, mm_per_unit: float | None) -> bool:
    """A plain strip that is labelled with its own length."""
    if shape.interiors or shape.area < 0.99 * shape.envelope.area or shape.length**2 < 25 * shape.area:
        return False
    length = np.ptp(shapely.get_coordinates(shape), axis=0).max()
    units = [mm_per_unit] if mm_per_unit else [1, 25.4, 25.4 / 72, 25.4 / 90, 25.4 / 96]
    stated = filter(None, map(scale_bar_length, drawn.texts_in(shape)))
    return any(abs(length * unit / each - 1) < 0.01 for each in stated for unit in units)


def _drawn_like_holes(shapes: Sequence[shapely.Polygon], drawn: Surroundings) -> list[bool]:
    """Which shapes are in a pen that the drawing otherwise keeps for holes."""
    if len({(stroke.layer, stroke.colour) for stroke in drawn.strokes}) < 2:
        return [False] * len(shapes)
    pierced = [shape for shape in shapes if shape.interiors]
    for_holes = set(drawn.pens([hole for shape in pierced for hole in shape.interiors[:20]]))
    for_holes -= set(drawn.pens([shape.exterior for shape in pierced]))
    largest_hole = max((shapely.Polygon(hole).area for shape in pierced for hole in shape.interiors), default=0)
    pens = drawn.pens([shape.exterior for shape in shapes])
    return [
        not each.interiors and each.area < 2 * largest_hole and pen in for_holes
        for each, pen in zip(shapes, pens, strict=True)
    ]
