"""Which shapes on a drawing sheet show a part's face, and which show it from the side or at a slant."""

from collections.abc import Sequence

import numpy as np
import shapely

from recognition.reading.drawings.neighbours import by_group, linked_groups, near_pairs
from recognition.reading.drawings.nesting import is_rectangle
from recognition.reading.drawings.surroundings import Surroundings, middles

SIDE_VIEW, OTHER_VIEW = "side view", "other view"

_MOST_VIEWS = 300  # more shapes than that are a nest
_MOST_BARE_VIEWS = 4  # without a dimension or a title block
_THIN = 0.25  # of a view's length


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
    thicknesses = [thickness for _, _, thickness in sides]
    from_two_sides = len(sides) == 2 and np.ptp(thicknesses) < around.tolerance and len(shapes) == 3
    unclear = []
    for view, _, _ in sides:
        if annotated or (from_two_sides and not _are_side_by_side(areas, sides)) or lined & set(view):
            for number in view:
                reasons[number] = SIDE_VIEW
        else:
            unclear += view
    projected = {face for _, face, _ in sides if not reasons[face]}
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


def _are_side_by_side(areas: np.ndarray, sides: list[tuple[list[int], int, float]]) -> bool:
    """Two strips that lie the same way are two parts. Two views of one edge would be of no use."""
    first, second = (np.ptp(shapely.get_coordinates(areas[view]), axis=0).argmax() for view, _, _ in sides)
    return bool(first == second)


def _side_views(areas: np.ndarray, detailed: set[int], tolerance: float) -> list[tuple[list[int], int, float]]:
    """Shapes without holes that span just what a larger face does, each with that face and its own thickness."""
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
        aligned = np.abs(bounds - own).max(1) < tolerance + 0.003 * size
        for face, axis in np.argwhere(aligned & ~aligned[:, ::-1]).tolist():
            thickness, depth = size[1 - axis], np.ptp(bounds[face, :, 1 - axis])
            is_thin = thickness < _THIN * size[axis] and thickness < 0.5 * depth
            outranked = ranks[face] > (False, not is_boxy, size.prod()) or (is_thin and areas[face].area > size.prod())
            if face not in view and outranked and (is_thin or detailed & set(view.tolist())):
                found.append((view.tolist(), face, float(thickness)))
                break
    return found
