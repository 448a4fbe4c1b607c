"""Salient edges: those with a quiet side, as the rim of an object has and the strands of a texture have not.

The part's face is quiet where it lies on a pattern, and the ground is where the part is printed. If neither is, the
edges that stand out most from the quieter side are taken.
"""

from typing import NamedTuple

import numpy as np

from recognition.compiling import kernel
from recognition.tracing.chains import SHORTEST_CHAIN, link_edges, walk_chains
from recognition.tracing.edges import NX, NY, STRENGTH, Edges, X, Y

EDGES_PER_MEGAPIXEL = 30_000
PLAINLY_SALIENT = 5.0  # an edge this many times as strong as its quieter side is kept, however many there are
LONG_CHAIN = 30  # edges
_CELL = 4  # pixels
_SIDE_PROBES = ((6.0, -3.0), (6.0, 3.0), (11.0, 0.0))  # pixels across and along an edge
_SMOOTHING = 6  # edges to either side along a chain, so that a junction does not break it


class Salient(NamedTuple):
    number_at: np.ndarray  # as in `Edges`, but for the salient edges alone
    order: np.ndarray  # their numbers, chain after chain
    starts: np.ndarray  # where each chain starts in `order`, then its length


def find_salient(edges: Edges, megapixels: float, every_edge: bool = False) -> Salient:
    order, starts = walk_chains(link_edges(*edges))
    most = int(EDGES_PER_MEGAPIXEL * max(megapixels, 1))
    if every_edge or len(order) <= most or _are_silhouettes(edges, order, starts):
        return Salient(edges.number_at, order, starts)
    salience = _along_chains(edges.table, order, starts, *edges.number_at.shape)
    sample = salience[::7]
    least = min(np.quantile(sample, 1 - most / len(order), method="lower"), np.log(PLAINLY_SALIENT))
    return Salient(*_keep(edges.table, order, starts, salience >= least, *edges.number_at.shape))


def _are_silhouettes(edges: Edges, order: np.ndarray, starts: np.ndarray) -> bool:
    """Rims are long and equally strong, however close. Texture has edges of every strength, and noise only crumbs."""
    weak, strong = np.quantile(edges.strength[order[::37]], (0.2, 0.9))
    return bool(weak > 0.6 * strong) and len(order) > LONG_CHAIN * len(starts)


@kernel
def _along_chains(table: np.ndarray, order: np.ndarray, starts: np.ndarray, height: int, width: int) -> np.ndarray:
    """For each edge of `order`, the logarithm of how many times as strong as their quieter side those around it are."""
    margin = 4  # cells, beyond the furthest probe
    strongest = np.zeros((height // _CELL + 2 * margin, width // _CELL + 2 * margin), np.float32)
    for edge in range(len(table)):
        cell = int(table[edge, Y] / _CELL + margin), int(table[edge, X] / _CELL + margin)
        strongest[cell] = max(strongest[cell], table[edge, STRENGTH])
    ratios = np.empty(len(table), np.float32)
    for edge in range(len(table)):
        x, y = table[edge, X] / _CELL + margin, table[edge, Y] / _CELL + margin
        nx, ny, left, right = table[edge, NX] / _CELL, table[edge, NY] / _CELL, 0.0, 0.0
        for across, along in _SIDE_PROBES:
            dx, dy = across * nx - along * ny, across * ny + along * nx
            left += strongest[np.uint32(y + dy), np.uint32(x + dx)]
            right += strongest[np.uint32(y - dy), np.uint32(x - dx)]
        ratios[edge] = table[edge, STRENGTH] / (min(left, right) / len(_SIDE_PROBES) + 1)
    sums = np.zeros(len(order) + 1)
    for place in range(len(order)):
        sums[place + 1] = sums[place] + np.log(ratios[order[place]])
    salience = np.empty(len(order), np.float32)
    for chain in range(len(starts) - 1):
        for place in range(starts[chain], starts[chain + 1]):
            first, end = max(place - _SMOOTHING, starts[chain]), min(place + _SMOOTHING + 1, starts[chain + 1])
            salience[place] = (sums[end] - sums[first]) / (end - first + 1)  # a crumb counts for less
    return salience


@kernel
def _keep(
    table: np.ndarray, order: np.ndarray, starts: np.ndarray, kept: np.ndarray, height: int, width: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The runs of kept edges as chains of their own."""
    number_at = np.full((height, width), -1, np.int32)
    new_order, new_starts = np.empty_like(order), np.zeros(len(order) // SHORTEST_CHAIN + 2, np.int32)
    chains = filled = 0
    for chain in range(len(starts) - 1):
        for place in range(starts[chain], starts[chain + 1] + 1):
            if place < starts[chain + 1] and kept[place]:
                edge = new_order[filled] = order[place]
                number_at[int(table[edge, Y] + 0.5), int(table[edge, X] + 0.5)] = edge
                filled += 1
            elif filled - new_starts[chains] >= SHORTEST_CHAIN:
                chains += 1
                new_starts[chains] = filled
            else:
                filled = new_starts[chains]
    return number_at, new_order[:filled], new_starts[: chains + 1]
