"""Which shapes on a drawing sheet show a part's face, and which show it from the side or at a slant."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from recognition.reading.drawings.neighbours import by_group, linked_groups, near_pairs
from recognition.reading.drawings.nesting import is_rectangle
from recognition.reading.drawings.surroundings import Surroundings, middles

SIDE_VIEW, OTHER_VIEW = "side view", "other view"

_MOST_VIEWS = 300  # more shapes than that are a nest
_MOST_BARE_VIEWS = 4  # without a dimension or a title block
_THIN = 0.25  # of a view's length
_WALL = 0.07  # the same for the sheet of a bent part, seen from its edge


class _Side(NamedTuple):
    view: list[int]  # shapes that touch
    face: int
    axis: int  # along which it spans the face
    thickness: float
    is_likely: bool


def view_reasons(
    shapes: Sequence[shapely.Polygon], measured: set[int], inner_lines: np.ndarray, around: Surroundings, titled: bool
) -> tuple[list[str], list[int]]:
    """Why each shape is not a part, if it is not; and those that are kept although they may be views.

    `measured` are the shapes that have dimensions, and `inner_lines` the drawing's hidden edges and other open lines.
    """
    reasons, annotated = [""] * len(shapes), titled or bool(measured)
    if not 1 < len(shapes) <= (_MOST_VIEWS if annotated else _MOST_BARE_VIEWS):
        return reasons, []
    areas = np.array(shapes, object)
    lined = set(shapely.STRtree(middles(inner_lines)).query(areas, "contains_properly")[0].tolist())
    sides = _side_views(areas, lined | measured, around.tolerance)
    from_two_sides = len(shapes) == 3 and _show_one_thickness(sides, around.tolerance)
    sides = [side for side in sides if side.is_likely or from_two_sides]
    unclear = []
    for view, *_ in sides:
        if annotated or from_two_sides or lined & set(view):
            for number in view:
                reasons[number] = SIDE_VIEW
        else:
            unclear += view
    projected = {side.face for side in sides if not reasons[side.face]}
    faces = projected | {number for number in measured if not reasons[number]}
    if titled and faces:
        largest = max(shapes[number].area for number in faces)
        for number, shape in enumerate(shapes):
            if not (reasons[number] or number in faces) and (
                projected or number in lined or shape.area < 0.05 * largest
            ):
                reasons[number] = OTHER_VIEW
    kept = [number for number, reason in enumerate(reasons) if not reason]
    if titled and len(kept) > 1 and (faces or lined & set(kept)) and not projected >= set(kept):
        unclear = kept
    return reasons, unclear


def _show_one_thickness(sides: list[_Side], tolerance: float) -> bool:
    """Two strips that lie the same way are two parts, since two views of one edge would be of no use."""
    return (
        len(sides) == 2 and sides[0].axis != sides[1].axis and abs(sides[0].thickness - sides[1].thickness) < tolerance
    )


def _side_views(areas: np.ndarray, detailed: set[int], tolerance: float) -> list[_Side]:
    """Shapes without holes that span just what a larger face does."""
    plain = np.flatnonzero(shapely.get_num_interior_rings(areas) == 0)
    if not len(plain):
        return []
    touching = linked_groups(len(plain), near_pairs(areas[plain], areas[plain], tolerance).T.tolist())
    bounds = shapely.bounds(areas).reshape(-1, 2, 2)
    ranks = [(len(area.interiors) > 0, not is_rectangle(area), area.area) for area in areas]
    found = []
    for view in by_group(plain, touching):
        own = shapely.total_bounds(areas[view]).reshape(2, 2)
        size, is_boxy = np.ptp(own, axis=0), shapely.area(areas[view]).sum() > 0.9 * np.ptp(own, axis=0).prod()
        is_bent_sheet = (
            not is_boxy and 2 * shapely.area(areas[view]).sum() < _WALL * size.max() * shapely.length(areas[view]).sum()
        )
        aligned = np.abs(bounds - own).max(1) < tolerance + 0.003 * size
        offers = []
        for face, axis in np.argwhere(aligned & ~aligned[:, ::-1]).tolist():
            thickness, depth = size[1 - axis], np.ptp(bounds[face, :, 1 - axis])
            is_thin = (thickness < _THIN * size[axis] and thickness < 0.5 * depth) or is_bent_sheet
            outranked = ranks[face] > (False, not is_boxy, size.prod()) or (is_thin and areas[face].area > size.prod())
            if face not in view and outranked:
                is_all_else = len(areas) == 2 and ranks[face][0] and is_boxy and thickness < 0.4 * size[axis]
                is_likely = bool(is_thin or is_all_else or detailed & set(view.tolist()))
                offers.append(_Side(view.tolist(), face, axis, float(thickness), is_likely))
        found += [max(offers, key=lambda side: side.is_likely)] if offers else []
    return found
