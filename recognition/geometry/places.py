"""Which outlines in one scene mean the same object."""

from collections.abc import Callable, Sequence

import numpy as np
import shapely
from numpy.typing import ArrayLike

from recognition.geometry.outlines import Outline, bounding_radius

Rings = Sequence[ArrayLike]  # the outer ring, then the holes
# Overlaps are the area that two outer rings share, over the area that they cover.
SAME_OBJECT = 0.5  # as in the PASCAL and COCO evaluations
SAME_POSE = 0.85  # two parts in a heap hardly ever cover each other so closely
FARTHEST = 1e6  # pixels


def pair_places(
    ones: Sequence[Rings],
    others: Sequence[Rings],
    alike: Callable[[int, int], bool] = lambda one, other: True,
    only_alike: bool = False,
    least: float = SAME_OBJECT,
) -> dict[int, int]:
    """Each outline's partner among the others. Those that are `alike` go first, and a tie to the earlier."""
    if not ones or not others:
        return {}
    first, second = _areas(ones), _areas(others)
    rows, columns = shapely.STRtree(second).query(first)
    shared = shapely.area(shapely.intersection(first[rows], second[columns]))
    overlaps = shared / np.maximum(shapely.area(first[rows]) + shapely.area(second[columns]) - shared, 1e-9)
    ranked = [
        (not likeness, -overlap, one, other)
        for overlap, one, other in zip(overlaps.tolist(), rows.tolist(), columns.tolist(), strict=True)
        if overlap >= least and ((likeness := alike(one, other)) or not only_alike)
    ]
    pairs: dict[int, int] = {}
    taken = set()
    for *_, one, other in sorted(ranked):
        if one not in pairs and other not in taken:
            pairs[one] = other
            taken.add(other)
    return pairs


def pair_by_boxes(ones: Sequence[Outline], others: Sequence[Outline]) -> dict[int, int]:
    """As `pair_places`, by bounding boxes. So a thin part keeps its partner when its file is revised."""

    def boxes(outlines: Sequence[Outline]) -> list[Rings]:
        return [[shapely.get_coordinates(outline.polygon.envelope)] for outline in outlines]

    return pair_places(boxes(ones), boxes(others))


def around(point: tuple[float, float], outlines: Sequence[Rings]) -> list[Rings]:
    """Those whose bounding boxes hold the point."""
    boxes = zip(outlines, map(bounds_of, outlines), strict=True)
    return [
        rings for rings, (left, top, right, bottom) in boxes if left <= point[0] <= right and top <= point[1] <= bottom
    ]


def covers(rings: Rings, point: tuple[float, float]) -> bool:
    """Whether the point lies within the outer ring."""
    return bool(shapely.intersects_xy(_areas([rings])[0], *point))


def centre_of(rings: Rings) -> list[float]:
    """Of the area."""
    return [round(value, 3) for value in shapely.Polygon(rings[0], rings[1:]).centroid.coords[0]]


def bounds_of(rings: Rings) -> list[float]:
    """Left, top, right and bottom."""
    outer = np.asarray(rings[0], float)
    return np.round([*outer.min(0), *outer.max(0)], 1).tolist()


def circle_around(rings: Rings) -> tuple[tuple[float, float], float]:
    """The centre of the outer ring's area, and the diameter of the smallest circle that holds it."""
    filled = shapely.Polygon(rings[0])
    return filled.centroid.coords[0], 2 * bounding_radius(filled)


def as_outline(rings: Rings) -> Outline:
    """A sound outline from rings that were traced, and may cross themselves."""
    mended = shapely.make_valid(shapely.Polygon(rings[0], rings[1:]), method="structure", keep_collapsed=False)
    return Outline.from_polygon(max(shapely.get_parts(mended), key=lambda piece: piece.area))


def can_place(outline: Outline, transform: np.ndarray) -> bool:
    """Whether the transform lays the whole outline on one side of the horizon, at a size that a scene could show."""
    with np.errstate(all="ignore"):
        depths = outline.rings[0] @ transform[2, :2] + transform[2, 2]
        placed = outline.transformed(transform)
    in_front = (depths > 0).all() or (depths < 0).all()
    return bool(in_front and all((np.abs(ring) < FARTHEST).all() for ring in placed.rings) and placed.polygon.area > 1)


def _areas(outlines: Sequence[Rings]) -> np.ndarray:
    return shapely.make_valid([shapely.Polygon(np.asarray(rings[0], float)) for rings in outlines])
