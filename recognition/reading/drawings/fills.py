"""Painted areas, as illustration programs write them and as hatches are: material, holes or engraving."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import shapely

from recognition.errors import InputError
from recognition.reading.drawings.doubts import Doubts
from recognition.reading.drawings.neighbours import MAX_CROSSINGS, TANGLED, by_group, linked_groups, near_pairs
from recognition.reading.drawings.nesting import is_circle, is_convex
from recognition.reading.drawings.strokes import Fill
from recognition.reading.drawings.surroundings import Surroundings

_WHITE = "#ffffff"
_SMALL = 0.02  # of the largest outline's area: paint beside it that is smaller is lettering
_SMALL_ON_SHEET = 0.5  # a logo may be large beside the view of a small part


def painted_areas(
    fills: Sequence[Fill], outlined: list[shapely.Polygon], drawn: Surroundings, shows_views: bool, doubts: Doubts
) -> tuple[list[shapely.Polygon], list[shapely.Polygon]]:
    """The loops that the fills add to those which lines enclose, frames apart; and the paint that is engraving."""
    if not fills:
        return [], []
    blank = all(fill.colour == _WHITE for fill in fills) and not outlined  # then it is meant for a dark ground
    patches = _patches([fill._replace(colour="") for fill in fills] if blank else fills)
    paint = shapely.STRtree([shapely.Polygon(patch.exterior) for patch, _ in patches])
    patches += [
        (each, _WHITE) for each in _white_within(fills, outlined, drawn) if not len(paint.query(each, "within"))
    ]
    grounds = shapely.STRtree([*outlined, *(patch for patch, _ in patches)])
    largest = max((area.area for area in outlined), default=0)
    areas, beside = [], []
    within: dict[tuple[str, int], list[shapely.Polygon]] = defaultdict(list)
    for patch, colour in patches:
        rings = list(shapely.polygons(shapely.get_rings(patch)))
        new = [ring for ring in rings if not (outlined and _lies_on_lines(ring, drawn))]
        under = [at for at in grounds.query(patch, "covered_by") if not patch.covers(grounds.geometries[at])]
        if not new or new[0] is not rings[0]:
            areas += [] if shows_views else new  # it only shades what lines enclose, but its islands are holes
        elif under:
            within[colour, min(under, key=lambda at: grounds.geometries[at].area)].append(patch)
        elif (
            patch.area < (_SMALL_ON_SHEET if shows_views else _SMALL) * largest
            and not (grounds.query(rings[0], "contains") < len(outlined)).any()
        ):
            beside.append(patch)
        else:
            areas += new
    holes: list[shapely.Polygon] = []
    marks: list[shapely.Polygon] = []
    for (colour, ground), group in within.items():
        if ground >= len(outlined) and patches[ground - len(outlined)][1] == colour:  # it is not meant to be seen
            areas += [shapely.Polygon(ring) for patch in group for ring in shapely.get_rings(patch)]
            continue
        is_lettering = colour != _WHITE and not all(map(is_convex, group))
        for patch in group:
            (marks if is_lettering and not is_circle(patch) else holes).append(patch)
    doubts.add("a filled shape within a part {} was taken for a hole; if it is engraved, set its colour to mark", holes)
    doubts.add("a filled shape within a part {} was taken for engraving; if it is cut, give it a line", marks)
    if not shows_views:  # a sheet is full of logos and symbols
        doubts.add("a small filled shape beside the parts {} was left out; if it is a part, give it a line", beside)
    return areas + [shapely.Polygon(ring) for patch in holes for ring in shapely.get_rings(patch)], marks


def _patches(fills: Sequence[Fill]) -> list[tuple[shapely.Polygon, str]]:
    """White rubs out what was painted before it. Areas of one colour merge, unless one lies wholly on the other."""
    parts, owners = shapely.get_parts([fill.area for fill in fills], return_index=True)
    colours = np.array([fill.colour for fill in fills])[owners]
    white = colours == _WHITE
    shapely.prepare(parts)
    below, above = near_pairs(parts, parts, 0)
    pairs = (below < above) & ~white[below]
    below, above = below[pairs], above[pairs]
    if (~shapely.contains_properly(parts[below], parts[above])).sum() > MAX_CROSSINGS:
        raise InputError(TANGLED)
    for rubbed in by_group(np.flatnonzero(white[above]), below[white[above]]) if white[above].any() else ():
        parts[below[rubbed[0]]] = parts[below[rubbed[0]]].difference(shapely.union_all(parts[above[rubbed]]))
    merge = colours[below] == colours[above]
    merge[merge] = ~shapely.contains_properly(parts[below[merge]], parts[above[merge]])
    groups = linked_groups(len(parts), zip(below[merge].tolist(), above[merge].tolist(), strict=True))
    return [
        (patch, str(colours[members[0]]))
        for members in by_group(np.arange(len(parts)), groups)
        if not white[members[0]]
        for patch in shapely.get_parts(shapely.union_all(parts[members]))
        if patch.area > 0
    ]


def _white_within(fills: Sequence[Fill], outlined: list[shapely.Polygon], drawn: Surroundings) -> list[shapely.Polygon]:
    """The white shapes inside an outline, other than those behind a text."""
    whites = shapely.get_parts([fill.area for fill in fills if fill.colour == _WHITE] or np.empty(0, object))
    inside = np.unique(shapely.STRtree(whites).query(np.array(outlined, object), "contains_properly")[1])
    return [white for white in whites[inside] if not drawn.texts_in(white)]


def _lies_on_lines(area: shapely.Polygon, drawn: Surroundings) -> bool:
    probes = shapely.line_interpolate_point(area.exterior, np.linspace(0.02, 0.98, 16), normalized=True)
    return len(set(drawn.lines.query(probes, "dwithin", drawn.tolerance)[0])) >= 8
