"""Curves: pieces of edge joined across junctions and small gaps by keeping one colour on the same hand.

Where a part lies on a pattern, its edge breaks at every line of the pattern and changes polarity, yet the colour
on the part's side carries on. For a printed part on plain ground the other side does. So each piece is walked in
both directions, and a walk goes on to the piece whose right-hand colour matches. No colour is assumed to hold
further than across one junction.
"""

from dataclasses import dataclass

import numpy as np

from recognition.compiling import kernel
from recognition.tracing.chains import cut_at_junctions, link_edges, walk_chains
from recognition.tracing.edges import CHROMA_WEIGHT, NX, NY, STRENGTH, Edges, X, Y

SHORTEST_CURVE = 12  # edges: a hole of four pixels
WIDEST_GAP = 12  # pixels
SIDE_OFFSET = 2.5  # pixels from an edge to where its blur has faded
END_EDGES = 6  # the edges that give a piece's end its direction and colours
DEAREST_JOIN = 4.5
_DX, _DY, _COLOUR, _CONTRAST = 2, 3, 4, 7  # columns of a walk's end, after X and Y


@dataclass(frozen=True, eq=False)
class Curves:
    """Polylines with points about a pixel apart, the likeliest to bound an object first."""

    points: np.ndarray  # (m, 2), curve after curve
    starts: np.ndarray  # (k + 1,)
    closed: np.ndarray  # (k,)
    contrast: np.ndarray  # (k,) mean edge strength
    relevance: np.ndarray  # (k,) falling

    def __len__(self) -> int:
        return len(self.closed)

    def __getitem__(self, number: int) -> np.ndarray:
        return self.points[self.starts[:-1][number] : self.starts[1:][number]]

    def chosen(self, numbers: np.ndarray) -> "Curves":
        lengths = np.diff(self.starts)[numbers]
        starts = np.concatenate([[0], np.cumsum(lengths)])
        rows = np.repeat(self.starts[numbers] - starts[:-1], lengths) + np.arange(starts[-1])
        return Curves(self.points[rows], starts, self.closed[numbers], self.contrast[numbers], self.relevance[numbers])

    def first(self, points: int) -> "Curves":
        """The most relevant curves, until they hold this many points."""
        return self.chosen(np.flatnonzero(self.starts[:-1] < points))

    def without(self, explained: np.ndarray) -> "Curves":
        """The curves that have a stretch left whose points are not `explained`."""
        left = np.diff(np.concatenate([[0], np.cumsum(~explained)])[self.starts])
        return self.chosen(np.flatnonzero(left >= np.maximum(SHORTEST_CURVE, 0.1 * np.diff(self.starts))))


def find_curves(planes: np.ndarray, edges: Edges) -> Curves:
    order, chain_starts = walk_chains(link_edges(*edges))
    piece_starts = cut_at_junctions(*edges, order, chain_starts)
    heads, tails = _walk_ends(planes, edges.table, order, piece_starts)
    joins, costs = _possible_joins(heads, tails, piece_starts, *edges.number_at.shape)
    following = _choose_joins(joins, np.argsort(costs), len(heads))
    numbers, starts, closed = _follow_walks(following, order, piece_starts)
    contrast, unevenness = _measure_curves(planes, edges.table, numbers, starts).T
    lengths = np.diff(starts)
    relevance = lengths * np.sqrt(contrast) / (1.5 + unevenness)
    ranking = np.argsort(-relevance, kind="stable")
    ranked_starts = np.concatenate([[0], np.cumsum(lengths[ranking])])
    ranked = np.repeat(starts[ranking] - ranked_starts[:-1], lengths[ranking]) + np.arange(len(numbers))
    points = edges.table.take(numbers[ranked], axis=0)[:, :2].astype(float)
    return Curves(points, ranked_starts, closed[ranking], contrast[ranking], relevance[ranking])


@kernel
def colour_at(planes: np.ndarray, x: float, y: float) -> tuple[float, float, float]:
    """The nearest pixel, scaled so that distances between colours are comparable with grey levels."""
    row, column = min(max(int(y + 0.5), 0), planes.shape[1] - 1), min(max(int(x + 0.5), 0), planes.shape[2] - 1)
    last = len(planes) - 1
    weight = CHROMA_WEIGHT if last else 0.0
    return float(planes[0, row, column]), weight * planes[last // 2, row, column], weight * planes[last, row, column]


@kernel
def _walk_ends(
    planes: np.ndarray, table: np.ndarray, order: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Place, direction of travel, right-hand colour and strength where each walk ends and where it begins.

    Walk 2p runs forward along piece p, and walk 2p + 1 backward.
    """
    heads, tails = np.zeros((2 * len(starts) - 2, 8), np.float32), np.zeros((2 * len(starts) - 2, 8), np.float32)
    for walk in range(len(heads)):
        first, last = starts[walk // 2], starts[walk // 2 + 1] - 1
        end, inward = (first, 1) if walk % 2 else (last, -1)
        count = min(END_EDGES, last - first + 1)
        tip, behind = order[end], order[end + inward * (count - 1)]
        dx, dy = table[tip, X] - table[behind, X], table[tip, Y] - table[behind, Y]
        length = np.sqrt(dx * dx + dy * dy) + 1e-6
        back = walk ^ 1
        heads[walk, X], heads[walk, Y] = tails[back, X], tails[back, Y] = table[tip, X], table[tip, Y]
        heads[walk, _DX], heads[walk, _DY] = dx / length, dy / length
        tails[back, _DX], tails[back, _DY] = -dx / length, -dy / length
        used = range(count // 3, count)  # the very tip sees the junction's third colour
        for step in used:
            edge = order[end + inward * step]
            offset = SIDE_OFFSET if dx * table[edge, NY] - dy * table[edge, NX] > 0 else -SIDE_OFFSET
            ox, oy = offset * table[edge, NX], offset * table[edge, NY]
            right = colour_at(planes, table[edge, X] + ox, table[edge, Y] + oy)
            left = colour_at(planes, table[edge, X] - ox, table[edge, Y] - oy)
            for channel in range(3):
                heads[walk, _COLOUR + channel] += right[channel] / len(used)
                tails[back, _COLOUR + channel] += left[channel] / len(used)
            heads[walk, _CONTRAST] += table[edge, STRENGTH] / len(used)
        tails[back, _CONTRAST] = heads[walk, _CONTRAST]
    return heads, tails


@kernel
def _join_cost(heads: np.ndarray, walk: int, tails: np.ndarray, onward: int) -> float:
    dx, dy = tails[onward, X] - heads[walk, X], tails[onward, Y] - heads[walk, Y]
    gap = np.sqrt(dx * dx + dy * dy)
    if gap > WIDEST_GAP:
        return np.inf
    change = 0.0
    for channel in range(_COLOUR, _COLOUR + 3):
        change += (heads[walk, channel] - tails[onward, channel]) ** 2
    # Blur leaks some of the other side's colour, the more the stronger the edge.
    allowed = 6 + 0.4 * max(heads[walk, _CONTRAST], tails[onward, _CONTRAST])
    turn = 1 - heads[walk, _DX] * tails[onward, _DX] - heads[walk, _DY] * tails[onward, _DY]
    detour = 2 * gap - dx * (heads[walk, _DX] + tails[onward, _DX]) - dy * (heads[walk, _DY] + tails[onward, _DY])
    return min(np.sqrt(change) / allowed, 3.0) + 0.17 * gap + 0.6 * turn + 0.15 * detour


@kernel
def _possible_joins(
    heads: np.ndarray, tails: np.ndarray, starts: np.ndarray, height: int, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs (walk, the walk that might follow it) and their costs: the three cheapest for each walk."""
    first_in_cell = np.full((height // WIDEST_GAP + 3, width // WIDEST_GAP + 3), -1, np.int32)
    next_in_cell = np.empty(len(tails), np.int32)
    for walk in range(len(tails)):
        cell = int(tails[walk, Y] / WIDEST_GAP) + 1, int(tails[walk, X] / WIDEST_GAP) + 1
        next_in_cell[walk], first_in_cell[cell] = first_in_cell[cell], walk
    joins, costs = np.empty((3 * len(heads), 2), np.int32), np.empty(3 * len(heads), np.float32)
    count = 0
    for walk in range(len(heads)):
        top, left, mine = int(heads[walk, Y] / WIDEST_GAP), int(heads[walk, X] / WIDEST_GAP), count
        length = starts[walk // 2 + 1] - starts[walk // 2]
        for cell_number in range(9):
            candidate = first_in_cell[top + cell_number // 3, left + cell_number % 3]
            while candidate >= 0:
                onward, candidate = candidate, next_in_cell[candidate]
                if onward == walk ^ 1 or (onward == walk and length < SHORTEST_CURVE):
                    continue
                # Short pieces are mostly texture, and must not lead a long one astray.
                cost = _join_cost(heads, walk, tails, onward) + 2 / length
                cost += 2 / (starts[onward // 2 + 1] - starts[onward // 2])
                if cost >= DEAREST_JOIN:
                    continue
                if count < mine + 3:
                    slot, count = count, count + 1
                else:
                    slot = mine + int(costs[mine + 1] > costs[mine])
                    slot = mine + 2 if costs[mine + 2] > costs[slot] else slot
                    if costs[slot] <= cost:
                        continue
                joins[slot, 0], joins[slot, 1], costs[slot] = walk, onward, cost
    return joins[:count], costs[:count]


@kernel
def _choose_joins(joins: np.ndarray, cheapest_first: np.ndarray, walks: int) -> np.ndarray:
    following, entered = np.full(walks, -1, np.int32), np.zeros(walks, np.bool_)
    for join in cheapest_first:
        walk, onward = joins[join, 0], joins[join, 1]
        if following[walk] < 0 and not entered[onward]:
            following[walk], entered[onward] = onward, True
    return following


@kernel
def _follow_walks(
    following: np.ndarray, order: np.ndarray, piece_starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Edge numbers, starts and closedness of the curves, leaving out those that only retrace another backward."""
    entered, seen = np.zeros(len(following), np.bool_), np.zeros(len(following), np.bool_)
    for onward in following:
        if onward >= 0:
            entered[onward] = True
    numbers, starts = np.empty(2 * len(order), np.int32), np.zeros(len(following) + 1, np.int64)
    closed = np.zeros(len(following), np.bool_)
    curves = 0
    for loops in (False, True):
        for first in range(len(following)):
            if seen[first] or (entered[first] and not loops):
                continue
            walk, last, filled, retraces, twin_seen = first, first, starts[curves], True, seen[first ^ 1]
            while walk >= 0 and not seen[walk]:
                seen[walk] = True
                begin, end = piece_starts[walk // 2], piece_starts[walk // 2 + 1]
                for step in range(end - begin):
                    numbers[filled + step] = order[end - 1 - step if walk % 2 else begin + step]
                filled += end - begin
                last, walk = walk, following[walk]
                retraces &= walk < 0 or following[walk ^ 1] == last ^ 1
            twin_is_longer = not loops and (following[first ^ 1] >= 0 or entered[last ^ 1])
            if filled - starts[curves] >= SHORTEST_CURVE and not (retraces and (twin_seen or twin_is_longer)):
                closed[curves] = loops
                curves += 1
                starts[curves] = filled
    return numbers[: starts[curves]], starts[: curves + 1], closed[:curves]


@kernel
def _measure_curves(planes: np.ndarray, table: np.ndarray, numbers: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each curve's mean strength, and how much the colour changes from step to step on its evener side."""
    measures, stride = np.zeros((len(starts) - 1, 2)), 5
    for curve in range(len(measures)):
        steps = range(starts[curve] + 1, starts[curve + 1], stride)
        unevenness = np.inf
        for offset in (-SIDE_OFFSET - 1.5, SIDE_OFFSET + 1.5):
            change, before = 0.0, (0.0, 0.0, 0.0)
            for position in steps:
                edge, behind = numbers[position], numbers[position - 1]
                dx, dy = table[edge, X] - table[behind, X], table[edge, Y] - table[behind, Y]
                side = offset if dx * table[edge, NY] - dy * table[edge, NX] > 0 else -offset
                now = colour_at(
                    planes, table[edge, X] + side * table[edge, NX], table[edge, Y] + side * table[edge, NY]
                )
                if position > steps.start:
                    change += min(abs(now[0] - before[0]) + abs(now[1] - before[1]) + abs(now[2] - before[2]), 30)
                before = now
                measures[curve, 0] += table[edge, STRENGTH] / (2 * len(steps))
            unevenness = min(unevenness, change / (len(steps) - 1))
        measures[curve, 1] = unevenness
    return measures
