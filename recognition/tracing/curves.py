"""Curves: pieces of edge joined across junctions and small gaps by keeping one colour on the same side.

Where a part lies on a pattern, its edge breaks at every line of the pattern and changes polarity, yet the colour
on the part's side carries on. For a printed part on plain ground the other side does. So each piece is walked in
both directions, and a walk goes on to the piece whose right-hand colour matches. No colour is assumed to hold
further than across one junction.

A stain on the rim leads such a walk astray, so pieces are also joined a second way: as straight on as they can go.
"""

from typing import NamedTuple

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.tracing.chains import cut_at_junctions
from recognition.tracing.edges import NX, NY, STRENGTH, Edges, X, Y
from recognition.tracing.polylines import SHORTEST_CURVE, Curves
from recognition.tracing.regions import reduced_colours, region_borders
from recognition.tracing.salience import Salient
from recognition.tracing.sides import colour_at, rate_curves

WIDEST_GAP, WIDEST_STRAIGHT_GAP = 12, 26  # pixels
STRAIGHT_AHEAD = 11  # a straight join is looked for around the point so far ahead
_CELL = 8  # pixels
SIDE_OFFSET = 2.5  # pixels from an edge to where its blur has faded
END_EDGES = 6  # the edges that give a piece's end its direction and colours
DEAREST_JOIN = 4.5
BORDER_TOLERANCES = (11.0, 22.0)  # grey levels
# An end of a walk: its place, the direction of travel, the colour on its right and the strength of its edges.
_END = np.dtype([*((name, np.float32) for name in ("x", "y", "dx", "dy", "strength")), ("colour", np.float32, 3)])


class Pieces(NamedTuple):
    """Chains cut at their junctions, each to be walked both ways."""

    order: np.ndarray  # the numbers of the edges, piece after piece
    starts: np.ndarray
    heads: np.ndarray
    tails: np.ndarray


def cut_pieces(channels: np.ndarray, edges: Edges, salient: Salient) -> Pieces:
    starts = cut_at_junctions(*edges, salient.order, salient.starts)
    return Pieces(salient.order, starts, *_walk_ends(channels, edges.table, salient.order, starts))


def join_pieces(channels: np.ndarray, edges: Edges, pieces: Pieces, by_colour: bool) -> Curves:
    joins, costs = _possible_joins(pieces.heads, pieces.tails, pieces.starts, by_colour, *edges.edge_at.shape)
    following = _choose_joins(joins, costs.argsort(), len(pieces.heads))
    numbers, starts, closed = _follow_walks(following, pieces.order, pieces.starts)
    return _ranked(channels, edges.table.take(numbers, axis=0)[:, :2].astype(float), starts, closed)


def find_borders(channels: np.ndarray) -> Curves:
    """The borders of even regions, at a strict and at a lenient idea of even."""
    colours = reduced_colours(channels)
    borders = [border for tolerance in BORDER_TOLERANCES for border in region_borders(colours, tolerance)]
    points, starts = np.concatenate([np.zeros((0, 2)), *borders]), np.cumsum([0, *map(len, borders)])
    return _ranked(channels, points, starts, np.ones(len(borders), bool))


def _ranked(channels: np.ndarray, points: np.ndarray, starts: np.ndarray, closed: np.ndarray) -> Curves:
    curves = Curves(points, starts, closed)
    return curves.chosen(np.argsort(-rate_curves(channels, points, starts), kind="stable")) if len(curves) else curves


@kernel
def _walk_ends(
    channels: np.ndarray, table: np.ndarray, order: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where each walk ends and where it begins. Walk 2p runs forward along piece p, and walk 2p + 1 backward."""
    heads, tails = np.zeros(2 * len(starts) - 2, _END), np.zeros(2 * len(starts) - 2, _END)
    for walk in range(len(heads)):
        first, last = starts[walk // 2], starts[walk // 2 + 1] - 1
        end, inward = (first, 1) if walk % 2 else (last, -1)
        count = min(END_EDGES, last - first + 1)
        tip, behind = order[end], order[end + inward * (count - 1)]
        dx, dy = table[tip, X] - table[behind, X], table[tip, Y] - table[behind, Y]
        length = np.sqrt(dx * dx + dy * dy) + 1e-6
        back = walk ^ 1
        heads[walk].x, heads[walk].y = tails[back].x, tails[back].y = table[tip, X], table[tip, Y]
        heads[walk].dx, heads[walk].dy = dx / length, dy / length
        tails[back].dx, tails[back].dy = -dx / length, -dy / length
        used = range(count // 3, count)  # the very tip sees the junction's third colour
        for step in used:
            edge = order[end + inward * step]
            offset = SIDE_OFFSET if dx * table[edge, NY] - dy * table[edge, NX] > 0 else -SIDE_OFFSET
            ox, oy = offset * table[edge, NX], offset * table[edge, NY]
            right = colour_at(channels, table[edge, X] + ox, table[edge, Y] + oy)
            left = colour_at(channels, table[edge, X] - ox, table[edge, Y] - oy)
            for channel in range(3):
                heads[walk].colour[channel] += right[channel] / len(used)
                tails[back].colour[channel] += left[channel] / len(used)
            heads[walk].strength += table[edge, STRENGTH] / len(used)
        tails[back].strength = heads[walk].strength
    return heads, tails


@kernel
def _join_cost(heads: np.ndarray, walk: int, tails: np.ndarray, onward: np.uint32, by_colour: bool) -> float:
    at = np.uint32(walk)
    dx, dy = tails[onward].x - heads[at].x, tails[onward].y - heads[at].y
    gap, one, other = np.sqrt(dx * dx + dy * dy), heads[at].strength, tails[onward].strength
    turn = 1 - heads[at].dx * tails[onward].dx - heads[at].dy * tails[onward].dy
    detour = 2 * gap - dx * (heads[at].dx + tails[onward].dx) - dy * (heads[at].dy + tails[onward].dy)
    if not by_colour:
        return 0.1 * gap + 2.2 * turn + 0.7 * detour + abs(one - other) / (one + other)
    change = np.float32(0)
    for channel in range(3):
        change += (heads[at].colour[channel] - tails[onward].colour[channel]) ** 2
    # Blur leaks some of the other side's colour, the more the stronger the edge.
    return min(np.sqrt(change) / (6 + 0.4 * max(one, other)), 3.0) + 0.17 * gap + 0.6 * turn + 0.15 * detour


@kernel
def _sort_by_cell(tails: np.ndarray, rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each cell of a grid starts in a list of the walks that begin in it, and that list."""
    cells, firsts = np.empty(len(tails), np.int64), np.zeros(rows * columns + 2, np.int64)
    for walk in range(len(tails)):
        cells[walk] = int(tails[walk].y / _CELL) * columns + int(tails[walk].x / _CELL)
        firsts[cells[walk] + 2] += 1
    firsts, walks = firsts.cumsum(), np.empty(len(tails), np.int64)
    for walk in range(len(tails)):
        walks[firsts[cells[walk] + 1]] = walk
        firsts[cells[walk] + 1] += 1
    return firsts, walks


@kernel
def _possible_joins(
    heads: np.ndarray, tails: np.ndarray, starts: np.ndarray, by_colour: bool, height: int, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs (walk, the walk that might follow it) and their costs: the three cheapest for each walk."""
    columns, rows = width // _CELL + 1, height // _CELL + 1
    firsts, walks = _sort_by_cell(tails, rows, columns)
    sorted_tails, penalties = tails[walks], np.empty(len(heads), np.float32)
    for walk in range(len(heads)):
        # Short pieces are mostly texture, and must not lead a long one astray.
        penalties[walk] = 2 / (starts[walk // 2 + 1] - starts[walk // 2])
    widest, ahead = (WIDEST_GAP, 0) if by_colour else (WIDEST_STRAIGHT_GAP, STRAIGHT_AHEAD)
    joins, costs = np.empty((3 * len(heads), 2), np.int32), np.empty(3 * len(heads), np.float32)
    count, search_radius, square = 0, widest - ahead, np.float32(widest**2)
    for walk in range(len(heads)):
        x, y, mine = heads[walk].x + ahead * heads[walk].dx, heads[walk].y + ahead * heads[walk].dy, count
        left, right = max(int((x - search_radius) / _CELL), 0), min(int((x + search_radius) / _CELL) + 1, columns)
        for row in range(max(int((y - search_radius) / _CELL), 0), min(int((y + search_radius) / _CELL) + 1, rows)):
            for place in range(firsts[row * columns + left], firsts[row * columns + right]):
                at = np.uint32(place)
                dx, dy, onward = sorted_tails[at].x - heads[walk].x, sorted_tails[at].y - heads[walk].y, walks[at]
                too_short_to_close = onward == walk and starts[walk // 2 + 1] - starts[walk // 2] < SHORTEST_CURVE
                if dx * dx + dy * dy > square or onward == walk ^ 1 or too_short_to_close:
                    continue
                cost = _join_cost(heads, walk, sorted_tails, at, by_colour) + penalties[walk] + penalties[onward]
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
