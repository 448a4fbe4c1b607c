"""Which outlines in one scene mean the same object."""

from collections.abc import Callable, Sequence

import numpy as np
import shapely
from numpy.typing import ArrayLike

Rings = Sequence[ArrayLike]  # the outer ring, then the holes

# Overlaps are the area that two outer rings share, over the area that they cover.
SAME_OBJECT = 0.5  # as in the PASCAL and COCO evaluations
SAME_POSE = 0.85  # two parts in a heap hardly ever cover each other so closely


def pair_places(
    ones: Sequence[Rings],
    others: Sequence[Rings],
    alike: Callable[[int, int], bool] = lambda one, other: True,
    only_alike: bool = False,
    least: float = SAME_OBJECT,
) -> dict[int, int]:
    """The number of each outline's partner among the others. Those that are `alike` are paired first."""
    if not ones or not others:
        return {}
    first, second = _areas(ones), _areas(others)
    rows, columns = shapely.STRtree(second).query(first)
    shared = shapely.area(shapely.intersection(first[rows], second[columns]))
    overlaps = shared / np.maximum(shapely.area(first[rows]) + shapely.area(second[columns]) - shared, 1e-9)
    ranked = [
        (likeness, overlap, one, other)
        for overlap, one, other in zip(overlaps.tolist(), rows.tolist(), columns.tolist(), strict=True)
        if overlap >= least and ((likeness := alike(one, other)) or not only_alike)
    ]
    pairs: dict[int, int] = {}
    taken = set()
    for *_, one, other in sorted(ranked, reverse=True):
        if one not in pairs and other not in taken:
            pairs[one] = other
            taken.add(other)
    return pairs


def centre_of(rings: Rings) -> list[float]:
    """Of the area."""
    return [round(value, 3) for value in shapely.Polygon(rings[0], rings[1:]).centroid.coords[0]]


def bounds_of(rings: Rings) -> list[float]:
    """Left, top, right and bottom."""
    outer = np.asarray(rings[0], float)
    return np.round([*outer.min(0), *outer.max(0)], 1).tolist()


def _areas(outlines: Sequence[Rings]) -> np.ndarray:
    return shapely.make_valid([shapely.Polygon(np.asarray(rings[0], float)) for rings in outlines])
