"""Edges linked into chains, and chains cut into pieces at junctions."""

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.tracing.edges import NX, NY, STRENGTH, X, Y

SHORTEST_CHAIN = 4  # edges; shorter ones are noise or the crumbs of a junction
# Smoothing makes an edge stop two or three pixels short of the edge that it runs into.
JUNCTION_RADIUS = 3
# A chain much fainter than the one it meets is ringing or grain, and makes no junction.
FAINTEST_BRANCH = 0.15


@kernel
def link_edges(table: np.ndarray, edge_at: np.ndarray) -> np.ndarray:
    """Each edge's neighbour on either side, (n, 2), or -1. Neighbours choose each other, whatever their polarity."""
    neighbours = np.full((len(table), 2), -1, np.int32)
    costs = np.full((len(table), 2), np.float32(1e9))
    for one in range(len(table)):
        x, y = int(table[one, X] + 0.5), int(table[one, Y] + 0.5)
        for other in (edge_at[y, x + 1], edge_at[y + 1, x - 1], edge_at[y + 1, x], edge_at[y + 1, x + 1]):
            if other < 0:
                continue
            dx, dy = table[other, X] - table[one, X], table[other, Y] - table[one, Y]
            along_one = dy * table[one, NX] - dx * table[one, NY]
            along_other = dx * table[other, NY] - dy * table[other, NX]
            alike = table[one, NX] * table[other, NX] + table[one, NY] * table[other, NY]
            if along_one * along_other * alike >= 0 or abs(alike) < 0.3:
                continue
            cost = 3 * np.sqrt(dx * dx + dy * dy) - abs(along_one) - abs(along_other) - abs(alike)
            for edge, partner, side in (
                (one, int(other) + 0, int(along_one > 0)),
                (int(other) + 0, one, int(along_other > 0)),
            ):
                if cost < costs[edge, side]:
                    costs[edge, side], neighbours[edge, side] = cost, partner
    for edge in range(len(table)):
        for side in range(2):
            partner = neighbours[edge, side]
            if partner >= 0 and neighbours[partner, 0] != edge and neighbours[partner, 1] != edge:
                neighbours[edge, side] = -1
    return neighbours


@kernel
def walk_chains(neighbours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The edges' numbers chain after chain, and where each chain starts. A loop is opened anywhere."""
    order, starts = np.empty(len(neighbours), np.int32), np.zeros(len(neighbours) // SHORTEST_CHAIN + 2, np.int32)
    seen = np.zeros(len(neighbours), np.bool_)
    chains = filled = 0
    for loops in (False, True):
        for first in range(len(neighbours)):
            if seen[first] or not (loops or neighbours[first, 0] < 0 or neighbours[first, 1] < 0):
                continue
            edge = first
            while edge >= 0 and not seen[edge]:
                seen[edge], order[filled] = True, edge
                filled += 1
                onward = neighbours[edge, 0]
                edge = onward if onward >= 0 and not seen[onward] else neighbours[edge, 1]
            if filled - starts[chains] >= SHORTEST_CHAIN:
                chains += 1
                starts[chains] = filled
            filled = starts[chains]
    return order[:filled], starts[: chains + 1]


@kernel
def cut_at_junctions(table: np.ndarray, edge_at: np.ndarray, order: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Where the pieces start, once each chain is cut wherever the end of another runs into it."""
    place = np.full(len(table), -1, np.int32)
    for position in range(len(order)):
        place[order[position]] = position
    cuts = np.zeros(len(order) + 1, np.bool_)
    for start in starts:
        cuts[start] = True
    height, width = edge_at.shape
    for chain in range(len(starts) - 1):
        for end, inward in ((starts[chain] + 0, 1), (starts[chain + 1] - 1, -1)):
            tip, behind = order[end], order[end + inward * (SHORTEST_CHAIN - 1)]
            x = table[tip, X] + 0.4 * (table[tip, X] - table[behind, X])
            y = table[tip, Y] + 0.4 * (table[tip, Y] - table[behind, Y])
            nearest, least = -1, 1e9
            for row in range(max(round(y) - JUNCTION_RADIUS, 0), min(round(y) + JUNCTION_RADIUS + 1, height)):
                for column in range(max(round(x) - JUNCTION_RADIUS, 0), min(round(x) + JUNCTION_RADIUS + 1, width)):
                    edge = edge_at[row, column]
                    if edge < 0 or place[edge] < 0 or 0 <= (place[edge] - end) * inward < 8:
                        continue
                    distance = (column - x) ** 2 + (row - y) ** 2
                    if distance < least and table[behind, STRENGTH] > FAINTEST_BRANCH * table[edge, STRENGTH]:
                        nearest, least = place[edge], distance
            if nearest >= 0 and not cuts[max(nearest - 2, 0) : nearest + 3].any():
                cuts[nearest] = True
    return np.flatnonzero(cuts)
