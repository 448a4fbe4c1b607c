"""Drawings made of painted areas, as illustration programs write them."""

import numpy as np
import shapely

from recognition.errors import InputError
from recognition.reading.drawings.neighbours import MAX_CROSSINGS, TANGLED, by_group, linked_groups, near_pairs
from recognition.reading.drawings.strokes import Stroke

_WHITE = "#ffffff"


def merge_fills(areas: list[shapely.Polygon], fills: list[Stroke]) -> list[shapely.Polygon]:
    """Areas of one colour that overlap are one silhouette. A white rectangle behind the rest is the page."""
    on_white = fills[0].colour == _WHITE and any(fill.colour != _WHITE for fill in fills)
    if on_white and len(areas) > 1 and areas[0].equals(shapely.box(*shapely.total_bounds(areas))):
        areas, fills = areas[1:], fills[1:]
    if not areas or len({fill.colour for fill in fills} - {_WHITE}) > 1:
        return areas
    shapes = np.array(areas, object)
    pairs = near_pairs(shapes, shapes, 0)
    pairs = pairs[:, pairs[0] < pairs[1]]
    shapely.prepare(shapes)
    pairs = pairs[:, ~(shapely.covers(*shapes[pairs]) | shapely.covers(*shapes[pairs[::-1]]))]
    if pairs.shape[1] > MAX_CROSSINGS:
        raise InputError(TANGLED)
    white = [shapely.linestrings(fill.points) for fill in fills if fill.colour == _WHITE]
    if 0 < len(white) < len(fills):  # white on colour takes material away, so it stays a loop of its own
        edges = shapely.get_exterior_ring(shapes)
        edge, fill = near_pairs(shapely.get_point(edges, 0), np.array(white, object), 1e-6 * areas[0].length)
        rubbed_out = edge[np.isclose(shapely.length(white)[fill], shapely.length(edges[edge]), rtol=1e-4)]
        pairs = pairs[:, ~np.isin(pairs, rubbed_out).any(0)]
    groups = linked_groups(len(areas), pairs.T.tolist())
    merged = [members[0] if len(members) == 1 else shapely.union_all(members) for members in by_group(shapes, groups)]
    return list(shapely.polygons(shapely.get_rings(shapely.get_parts(merged))))
