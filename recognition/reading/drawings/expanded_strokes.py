"""Lines that were turned into thin filled bands, by "stroke to path" or "expand", become lines again."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely

from recognition.reading.drawings.strokes import Drawing, Fill, Stroke
from recognition.reading.options import MM_PER_UNIT

# A gasket is a thin band too. So a wider band counts as a line only if it has others within it, for its holes.
_WIDEST_PEN_MM, _WIDEST_PEN_WITH_HOLES_MM = 1.1, 3.0
_SLENDER = 100  # a pen's line round a part is at least so many times as long as wide; the letter O is far stouter
_SAME_PEN = 1.25


class _Band(NamedTuple):
    area: shapely.Polygon
    width: float
    fills: list[int]  # the numbers of those that it is made of


def restore_strokes(drawing: Drawing) -> None:
    mm_per_unit = drawing.mm_per_unit or MM_PER_UNIT["px"]
    bands = _closed_bands(drawing.fills, _WIDEST_PEN_WITH_HOLES_MM / mm_per_unit, _WIDEST_PEN_MM / mm_per_unit)
    tree = shapely.STRtree([band.area for band in bands])

    def is_surely_a_line(band: _Band) -> bool:
        if band.area.area < _SLENDER * band.width**2:
            return False
        whole = shapely.Polygon(band.area.exterior)
        inner = (bands[number] for number in tree.query(whole, "contains_properly"))
        return band.width * mm_per_unit <= _WIDEST_PEN_MM or any(
            1 / _SAME_PEN < each.width / band.width < _SAME_PEN and each.area.envelope.area < whole.area / 2
            for each in inner
        )

    widest = max((band.width for band in bands if is_surely_a_line(band)), default=0)
    lines = [band for band in bands if band.width <= _SAME_PEN * widest]
    if not lines:
        return
    taken = defaultdict(list)
    for band in lines:
        _, layer, colour = drawing.fills[band.fills[0]]
        drawing.strokes += [Stroke(points, layer, colour, width=band.width) for points in _centre_lines(band)]
        for number in band.fills:
            taken[number].append(band.area)
    left = (_less(fill, taken[number]) for number, fill in enumerate(drawing.fills))
    drawing.fills = [fill for fill in left if not fill.area.is_empty]
    drawing.warnings.append(
        "thin filled bands were taken for expanded strokes and read along their middle; check that none is a part"
    )


def _less(fill: Fill, bands: list[shapely.Polygon]) -> Fill:
    if not bands:
        return fill
    pieces = shapely.get_parts(fill.area)
    gone, _ = shapely.STRtree(bands).query(shapely.point_on_surface(pieces), "intersects")
    return fill._replace(area=shapely.MultiPolygon(list(np.delete(pieces, gone))))


def _closed_bands(fills: list[Fill], widest: float, widest_piece: float) -> list[_Band]:
    """Bands of even width that enclose something: each by itself, or open pieces of one colour together."""
    pieces, owners = shapely.get_parts(np.array([fill.area for fill in fills], object), return_index=True)
    widths, is_closed = _width(pieces), shapely.get_num_interior_rings(pieces) > 0
    found = [_Band(pieces[n], widths[n], [owners[n]]) for n in np.flatnonzero(is_closed & (widths <= widest))]
    by_colour = defaultdict(list)
    for number in np.flatnonzero(~is_closed & (widths <= widest_piece)):
        by_colour[fills[owners[number]].colour].append(number)
    for numbers in by_colour.values():
        tree = shapely.STRtree(pieces[numbers])
        for area in shapely.get_parts(shapely.disjoint_subset_union_all(pieces[numbers])):
            if area.interiors:
                found.append(_Band(area, float(_width(area)), owners[numbers][tree.query(area, "intersects")].tolist()))
    # Where two lines cross, the largest circle that fits has a radius of 0.71 widths.
    even = (band for band in found if band.area.buffer(-0.8 * band.width, quad_segs=2).is_empty)
    return [band for band in even if fills[band.fills[0]].colour != "#ffffff"]


def _width(area: np.ndarray | shapely.Polygon) -> np.ndarray:
    return 2 * shapely.area(area) / shapely.length(area)


def _centre_lines(band: _Band) -> Iterator[np.ndarray]:
    """The loop round it all, then the lines that divide it. Lines that lead nowhere vanish."""

    def middle(ring: shapely.LinearRing, side: int) -> np.ndarray:
        # Going past the middle and back removes the dead ends.
        past = shapely.Polygon(ring).buffer(side * 0.7 * band.width, join_style="mitre", mitre_limit=20)
        back = past.buffer(-side * 0.2 * band.width, join_style="mitre", mitre_limit=20)
        return shapely.get_exterior_ring(shapely.get_parts(back)) if back else np.empty(0, object)

    outer = middle(band.area.exterior, -1)
    yield from map(shapely.get_coordinates, outer)
    if len(band.area.interiors) > 1:
        rings = np.concatenate([outer, *(middle(ring, 1) for ring in band.area.interiors)])
        reaches = shapely.buffer(rings, band.width / 4, quad_segs=1)
        tree = shapely.STRtree(reaches)
        for number in range(len(outer), len(rings)):
            near = tree.query(rings[number])
            new = rings[number].difference(shapely.union_all(reaches[near[near < number]]) or shapely.Polygon())
            lines = shapely.get_parts(shapely.line_merge(new))
            yield from map(shapely.get_coordinates, lines[shapely.length(lines) > band.width])
