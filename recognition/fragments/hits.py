"""A look-up's hits as hypotheses, the likeliest first."""

import numpy as np

from recognition.compiling import kernel
from recognition.verification.matrices import apply, compose_into

FAR_ODDS = 5.0  # what a hit at the edge of the search radius loses, in log odds
CROWDING = 0.8  # how much it counts against a hit that others lie as near


@kernel
def rank_hits(queries: np.ndarray, distances: np.ndarray, odds: np.ndarray, radius: float, most: int) -> np.ndarray:
    """The cost of each hit, roughly minus its log odds. `most` hits for one query mean that there are more."""
    costs, first = np.empty(len(queries)), 0
    while first < len(queries):
        end = first + 1
        while end < len(queries) and queries[end] == queries[first]:
            end += 1
        rivals = end - first if end - first < most else most * (radius / (distances[end - 1] + 0.15 * radius) + 0.2)
        for hit in range(first, end):
            costs[hit] = FAR_ODDS * distances[hit] / radius - odds[queries[hit]] + np.log(1 + hit - first)
            costs[hit] += CROWDING * np.log(rivals)
        first = end
    return costs


@kernel
def place_hits(
    order: np.ndarray,
    views: np.ndarray,
    poses: np.ndarray,
    queries: np.ndarray,
    frames: np.ndarray,
    scene_from_table: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The views, poses and anchors of some hits, in the scene."""
    placed, anchors = np.empty((len(order), 3, 3)), np.empty((len(order), 3))
    for row, hit in enumerate(order):
        query, size = queries[hit], 0.0
        compose_into(scene_from_table, poses[hit], placed[row])
        centre = apply(scene_from_table, frames[query, 0, 2], frames[query, 1, 2])
        for axis in range(2):
            size += frames[query, axis, 0] ** 2 + frames[query, axis, 1] ** 2
        anchors[row, 0], anchors[row, 1], anchors[row, 2] = centre.real, centre.imag, np.sqrt(size)
    return views[order], placed, anchors
