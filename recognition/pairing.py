"""Which outlines are the same parts, when one file has been read in two ways."""

from collections.abc import Sequence

import numpy as np
import shapely

from recognition.outlines import Outline

MIN_OVERLAP = 0.5  # of two bounding boxes, as a share of their union


def pair_by_place(before: Sequence[Outline], after: Sequence[Outline]) -> dict[int, int]:
    """For those of `after` that lie where one of `before` did, its number by theirs. A tie goes to the first."""
    if not before or not after:
        return {}
    old, new = (shapely.envelope([outline.polygon for outline in outlines]) for outlines in (before, after))
    news, olds = shapely.STRtree(old).query(new)
    shared = shapely.area(shapely.intersection(new[news], old[olds]))
    overlaps = shared / (shapely.area(new[news]) + shapely.area(old[olds]) - shared)
    pairs: dict[int, int] = {}
    taken = set()
    for match in np.lexsort((olds, -overlaps)):
        if overlaps[match] >= MIN_OVERLAP and news[match] not in pairs and olds[match] not in taken:
            pairs[int(news[match])] = int(olds[match])
            taken.add(olds[match])
    return pairs
