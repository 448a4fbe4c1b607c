"""Groups of five connected segments, grown from seeds in order of relevance (sections 2 and 4).

A segment has two ends, numbered 2 * segment and 2 * segment + 1. A group lists the end by which it enters each of
its five segments.
"""

import math

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.five_lines.invariants import GROUP
from recognition.geometry.lines import SegmentGrid, crossing_along, line_along, position_along, segments_near

LEAST_TURN = math.sin(math.radians(10))  # below this the crossing of two lines is mostly noise
_NEAR = 4.0  # pixels of the detector: blur alone takes this much off a sharp corner
# Shares of a segment's length. Rounded corners and faint stretches leave it short; it seldom runs past its corner.
_SHORTFALL = 0.7
_OVERSHOOT = 0.25
_FURTHEST = 30.0  # pixels of the detector
_OTHER_COLOUR = 15.0  # levels of difference between flanks that double a link's cost
_LINKS = 2  # kept for each end, best first


@kernel
def corner_cost(leaving: np.ndarray, end: int, entering: np.ndarray, start: int, grain: float) -> float:
    """How badly two segments meet at the given ends: 0 where they touch, and 1 or more if they are not connected.

    They are connected if their lines cross near an end of each.
    """
    one, other = line_along(leaving), line_along(entering)
    if not abs(one[2] * other[3] - one[3] * other[2]) > LEAST_TURN:
        return np.inf
    cost = 0.0
    for piece, line, crossed, which in ((leaving, one, other, end), (entering, other, one, start)):
        length, crossing = position_along(line, piece[1, 0], piece[1, 1]), crossing_along(line, crossed)
        gap = crossing - length if which else -crossing
        allowed = _NEAR * grain + _SHORTFALL * length if gap > 0 else min(grain * 2 + _OVERSHOOT * length, length / 2)
        cost = max(cost, abs(gap) / allowed)
    return cost


@kernel
def connections(ends: np.ndarray, grid: SegmentGrid, grain: float, flanks: np.ndarray) -> np.ndarray:
    """For each end (2 n, links), the ends of other segments that it is connected to, padded with -1."""
    links, costs = np.full((2 * len(ends), _LINKS), -1), np.full((2 * len(ends), _LINKS), np.inf)
    near, lengths = np.empty(len(ends), np.int64), np.empty(len(ends))
    for segment in range(len(ends)):
        lengths[segment] = math.hypot(
            ends[segment, 1, 0] - ends[segment, 0, 0], ends[segment, 1, 1] - ends[segment, 0, 1]
        )
    for end in range(2 * len(ends)):
        segment = end // 2
        x, y = ends[segment, end % 2, 0], ends[segment, end % 2, 1]
        search_radius = min(
            2 * _NEAR * grain + _SHORTFALL * lengths[segment], _FURTHEST * grain + 0.2 * lengths[segment]
        )
        for other in near[: segments_near(grid, x, y, x, y, search_radius, near)]:
            # Each pair is weighed once, from the longer segment, which reaches further.
            if (lengths[other], other) >= (lengths[segment], segment):
                continue
            for start in range(2):
                apart = (ends[other, start, 0] - x) ** 2 + (ends[other, start, 1] - y) ** 2
                if apart < search_radius**2 and corner_cost(ends[segment], end % 2, ends[other], start, grain) < 1:
                    # A long neighbour is worth a wider gap than a speck of texture is.
                    cost = (math.sqrt(apart) + _NEAR * grain) / lengths[other]
                    cost *= 1 + _colour_change(flanks, segment, other, end % 2 == start) / _OTHER_COLOUR
                    keep_best(links[end], costs[end], 2 * other + start, cost)
                    keep_best(links[2 * other + start], costs[2 * other + start], end, cost)
    return links


@kernel
def _colour_change(flanks: np.ndarray, segment: int, other: int, opposed: bool) -> float:
    """The lesser change of colour, left or right, round a corner. The part's own surface lies on one of the two."""
    least = np.inf
    for flank in range(2):
        squares = 0.0
        for channel in range(flanks.shape[2]):
            squares += (flanks[segment, flank, channel] - flanks[other, flank ^ opposed, channel]) ** 2
        least = min(least, squares)
    return math.sqrt(least / flanks.shape[2])


@kernel
def keep_best(kept: np.ndarray, costs: np.ndarray, new: int, cost: float) -> None:
    """Insert into a short list that is sorted by cost, dropping its last entry."""
    for place in range(len(kept)):
        if cost < costs[place]:
            kept[place], new = new, kept[place]
            costs[place], cost = cost, costs[place]


@kernel
def groups_around(seeds: np.ndarray, links: np.ndarray, spent: np.ndarray) -> np.ndarray:
    """The groups (n, 5) that hold each seed in turn and no spent segment. A seed is spent once it has been used."""
    groups = np.empty((len(seeds) * GROUP * _LINKS ** (GROUP - 1), GROUP), np.int64)
    group, count = np.empty(GROUP, np.int64), 0
    for seed in seeds:
        if spent[seed]:
            continue
        for place in range(GROUP):
            group[place] = 2 * seed
            for choices in range(_LINKS ** (GROUP - 1)):
                if _grow(group, place, choices, links, spent):
                    for member in range(GROUP):
                        groups[count, member] = group[member]
                    count += 1
        spent[seed] = True
    return groups[:count]


@kernel
def _grow(group: np.ndarray, place: int, choices: int, links: np.ndarray, spent: np.ndarray) -> bool:
    """Fill a group forwards, then backwards, from its seed's place. The digits of `choices` say which links to take."""
    for step in range(1, GROUP):
        forwards = place + step < GROUP
        member = place + step if forwards else GROUP - 1 - step
        linked = links[group[member - 1] ^ 1 if forwards else group[member + 1], choices % _LINKS]
        choices //= _LINKS
        if linked < 0 or spent[linked // 2]:
            return False
        for filled in range(place if forwards else member + 1, member if forwards else GROUP):
            if group[filled] // 2 == linked // 2:
                return False
        group[member] = linked if forwards else linked ^ 1
    return True


def directed(ends: np.ndarray) -> np.ndarray:
    """Segments (2 n, 2, 2) as they run from each of their ends, so that a group's numbers index them."""
    return np.stack([ends, ends[:, ::-1]], axis=1).reshape(-1, 2, 2)


def turn_patterns(sides: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each group, three bits: which later corners turn as its first does. No camera changes them."""
    steps = (sides[:, 1] - sides[:, 0])[groups]
    clockwise = steps[:, :-1, 0] * steps[:, 1:, 1] > steps[:, :-1, 1] * steps[:, 1:, 0]
    return (clockwise[:, 1:] == clockwise[:, :1]) @ np.array([1, 2, 4])
