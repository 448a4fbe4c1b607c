"""Which geometries are near each other, with a stop on tangles: their pairs grow as the square of their lines."""

from collections.abc import Iterable, Sequence

import numpy as np
import shapely

from recognition.errors import InputError

MAX_CROSSINGS = 20_000  # a drawing with more is artwork or a shaded view
TANGLED = "too many lines cross or crowd each other; remove hatching and artwork, or set their layer to ignore"

_PAIRS_AT_ONCE = 4_000_000


def near_pairs(these: np.ndarray, those: np.ndarray, distance: np.ndarray | float) -> np.ndarray:
    """(2, n): numbers in `these` and in `those` that lie within the distance, which may differ for each of `these`."""
    distances = np.broadcast_to(distance, len(these))
    left, low, right, high = shapely.bounds(these).reshape(-1, 4).T
    reaches = shapely.box(left - distances, low - distances, right + distances, high + distances)
    tree, found = shapely.STRtree(those), [np.empty((2, 0), int)]
    allowance = 1_000_000 + 30 * len(these)
    batch = _PAIRS_AT_ONCE // max(len(those), 1) + 1
    for start in range(0, len(these), batch):
        pairs = tree.query(reaches[start : start + batch]) + np.array([[start], [0]])
        if (allowance := allowance - pairs.shape[1]) < 0:
            raise InputError(TANGLED)
        found.append(pairs[:, shapely.dwithin(those[pairs[1]], these[pairs[0]], distances[pairs[0]])])
    return np.concatenate(found, axis=1)


def check_crossings(lines: Sequence[shapely.Geometry] | np.ndarray) -> None:
    """Refuse lines whose crossings would cut them into too many pieces."""
    points, numbers = shapely.get_coordinates(lines, return_index=True)
    if len(points) ** 2 < 2 * MAX_CROSSINGS or shapely.is_simple(shapely.multilinestrings(lines)):
        return
    sides = shapely.linestrings(np.stack([points[:-1], points[1:]], axis=1)[numbers[:-1] == numbers[1:]])
    one, other = near_pairs(sides, sides, 0)
    if shapely.crosses(sides[one], sides[other]).sum() > 2 * MAX_CROSSINGS:
        raise InputError(TANGLED)


def linked_groups(count: int, pairs: Iterable[Sequence[int]]) -> np.ndarray:
    """For each item, the lowest-numbered one that pairs link it to."""
    leaders = list(range(count))

    def leader(item: int) -> int:
        while leaders[item] != item:
            leaders[item] = item = leaders[leaders[item]]
        return item

    for one, other in pairs:
        one, other = sorted((leader(one), leader(other)))
        leaders[other] = one
    return np.array([leader(item) for item in range(count)], int)


def by_group(items: np.ndarray, groups: np.ndarray) -> list[np.ndarray]:
    order = np.argsort(groups, kind="stable")
    return np.split(items[order], np.flatnonzero(np.diff(groups[order])) + 1)


def ends_of(lines: np.ndarray) -> np.ndarray:
    """(n, 2, 2): each line's first and last point."""
    return shapely.get_coordinates(shapely.get_point(lines[:, None], [0, -1])).reshape(-1, 2, 2)
