"""Salient edges: those with a quiet side, as the rim of an object has and the strands of a texture have not.

The part's face is quiet where it lies on a pattern, and the ground is where the part is printed. If neither is, the
edges that stand out most from the quieter side are taken.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.compiled.threads import meanwhile
from recognition.tracing.chains import SHORTEST_CHAIN, link_edges, walk_chains
from recognition.tracing.edges import NX, NY, STRENGTH, Edges, X, Y

EDGES_PER_MEGAPIXEL = 30_000
PLAINLY_SALIENT = 5.0  # an edge this many times as strong as its quieter side is kept, however many there are
LONG_CHAIN = 30  # edges
_CELL = 4  # pixels
_SIDE_PROBES = ((6.0, -3.0), (6.0, 3.0), (11.0, 0.0))  # pixels across and along an edge
_SMOOTHING = 6  # edges to either side along a chain, so that a junction does not break it


class Salient(NamedTuple):
    flags: np.ndarray  # for each edge
    order: np.ndarray  # the numbers of those that form chains, chain after chain
    starts: np.ndarray  # where each chain starts in `order`, then its length


def find_salient(edges: Edges, megapixels: float, every_edge: bool = False) -> Salient:
    most = int(EDGES_PER_MEGAPIXEL * max(megapixels, 1))
    weigh = partial(_quietness, edges.table, *edges.edge_at.shape)
    ratios = meanwhile(weigh) if len(edges.table) > 2 * most and not every_edge else weigh
    order, starts = walk_chains(link_edges(*edges))
    if every_edge or len(order) <= most or _are_silhouettes(edges, order, starts):
        return Salient(np.ones(len(edges.table), bool), order, starts)
    salience = _along_chains(ratios(), order, starts)
    sample = salience[::7]
    least = min(np.quantile(sample, 1 - most / len(order), method="lower"), np.log(PLAINLY_SALIENT))
    return Salient(*keep_runs(len(edges.table), order, starts, salience >= least))


def _are_silhouettes(edges: Edges, order: np.ndarray, starts: np.ndarray) -> bool:
    """Rims are long and equally strong, however close. Texture has edges of every strength, and noise only crumbs."""
    weak, strong = np.quantile(edges.strength[order[::37]], (0.2, 0.9))
    return bool(weak > 0.6 * strong) and len(order) > LONG_CHAIN * len(starts)


@kernel
def _quietness(table: np.ndarray, height: int, width: int) -> np.ndarray:
    """For each edge, the logarithm of how many times as strong as its quieter side it is."""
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
        ratios[edge] = np.log(np.float32(table[edge, STRENGTH] / (min(left, right) / len(_SIDE_PROBES) + 1)))
    return ratios


@kernel
def _along_chains(ratios: np.ndarray, order: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """For each edge of `order`, the mean of those around it."""
    sums = np.zeros(len(order) + 1)
    for place in range(len(order)):
        sums[place + 1] = sums[place] + ratios[np.uint32(order[place])]
    salience = np.empty(len(order), np.float32)
    for chain in range(len(starts) - 1):
        for place in range(starts[chain], starts[chain + 1]):
            first, end = max(place - _SMOOTHING, starts[chain]), min(place + _SMOOTHING + 1, starts[chain + 1])
            salience[place] = (sums[end] - sums[first]) / (end - first + 1)  # a crumb counts for less
    return salience


@kernel
def keep_runs(
    edges: int, order: np.ndarray, starts: np.ndarray, kept: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The runs of kept edges as chains of their own."""
    flags = np.zeros(edges, np.bool_)
    new_order, new_starts = np.empty_like(order), np.zeros(len(order) // SHORTEST_CHAIN + 2, np.int32)
    chains = filled = 0
    for chain in range(len(starts) - 1):
        for place in range(starts[chain], starts[chain + 1] + 1):
            if place < starts[chain + 1] and kept[place]:
                new_order[filled], flags[order[place]] = order[place], True
                filled += 1
            elif filled - new_starts[chains] >= SHORTEST_CHAIN:
                chains += 1
                new_starts[chains] = filled
            else:
                filled = new_starts[chains]
    return flags, new_order[:filled], new_starts[: chains + 1]
