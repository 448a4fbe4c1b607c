"""The support line of a side: the pieces in its search zone, and the best line that they make (section 4)."""

import math
from typing import NamedTuple

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.geometry.lines import (
    Line,
    SegmentGrid,
    add_moments,
    fitted_line,
    line_along,
    offset_from,
    place_along,
    position_along,
    segments_near,
    span_along,
)

ON_LINE = 0.75  # pixels of the detector between pieces of one line
_SAME_DIRECTION = math.tan(math.radians(14))
# Of several lines in a zone, one counts half if its inner flank differs by this many levels from the seed group's,
# or if its two ends together lie this many pixels of the detector from where the pose expects them.
_OTHER_SURFACE, _ASTRAY = 20.0, 4.0
_LEAST_SUPPORT = 0.15  # of a side's length
_SLOTS = 32  # a side's length is counted in this many parts, so that overlapping pieces count once

# The least and the greatest offset from the expected side at its start, then at its end.
Zone = tuple[float, float, float, float]


class Scene(NamedTuple):
    ends: np.ndarray  # (n, 2, 2) segments
    grid: SegmentGrid
    grain: float
    flanks: np.ndarray  # (n, 2, channels) their colours


@kernel
def best_support(
    scene: Scene,
    expected: Line,
    length: float,
    pieces: np.ndarray,
    inside: int,
    surface: np.ndarray,
    support: np.ndarray,
) -> float:
    """Write to `support` the line whose pieces cover most of the side. Returns that share, or 0."""
    best, best_share, leader = 0.0, 0.0, -1
    for piece in pieces:
        line, slots = line_along(scene.ends[piece]), 0
        for other in pieces:
            if strays(line, scene.ends[other]) < ON_LINE * scene.grain:
                start, stop = span_along(expected, scene.ends[other])
                slots |= (1 << _slot(stop / length)) - (1 << _slot(start / length))
        share = sum([slots >> slot & 1 for slot in range(_SLOTS)]) / _SLOTS
        flank, squares = inside ^ (line[2] * expected[2] + line[3] * expected[3] < 0), 0.0
        for channel in range(scene.flanks.shape[2]):
            squares += (scene.flanks[piece, flank, channel] - surface[channel]) ** 2
        astray = abs(offset_from(line, expected[0], expected[1]))
        astray += abs(offset_from(line, expected[0] + length * expected[2], expected[1] + length * expected[3]))
        merit = share / (_OTHER_SURFACE + math.sqrt(squares)) / (_ASTRAY * scene.grain + astray)
        if share > _LEAST_SUPPORT and merit > best:
            best, best_share, leader = merit, share, piece
    if leader < 0:
        return 0.0
    line, moments = line_along(scene.ends[leader]), np.zeros(6)
    low, high = length, 0.0
    for other in pieces:
        if strays(line, scene.ends[other]) < ON_LINE * scene.grain:
            add_moments(moments, scene.ends[other])
            start, stop = span_along(expected, scene.ends[other])
            low, high = min(low, start), max(high, stop)
    line = fitted_line(moments)
    place_along(expected, max(low, 0.0), min(high, length), support)
    start = position_along(line, support[0, 0], support[0, 1])
    place_along(line, start, position_along(line, support[1, 0], support[1, 1]), support)
    return best_share


@kernel
def pieces_in_zone(scene: Scene, expected: Line, length: float, zone: Zone, pieces: np.ndarray) -> np.ndarray:
    x, y, across, down = expected
    margin, count = max(-zone[0], zone[1], -zone[2], zone[3]), 0
    for piece in pieces[: segments_near(scene.grid, x, y, x + length * across, y + length * down, margin, pieces)]:
        x0, y0 = scene.ends[piece, 0, 0], scene.ends[piece, 0, 1]
        x1, y1 = scene.ends[piece, 1, 0], scene.ends[piece, 1, 1]
        start, stop = position_along(expected, x0, y0), position_along(expected, x1, y1)
        offset = offset_from(expected, x0, y0)
        slope = (offset_from(expected, x1, y1) - offset) / (stop - start)
        low, high = max(min(start, stop), 0.0), min(max(start, stop), length)
        inside = high > low and abs(slope) < _SAME_DIRECTION + scene.grain / abs(stop - start)
        for along in (low, high):
            here, share = offset + slope * (along - start), along / length
            inside &= zone[0] + share * (zone[2] - zone[0]) <= here <= zone[1] + share * (zone[3] - zone[1])
        if inside:
            pieces[count] = piece
            count += 1
    return pieces[:count]


@kernel
def strays(line: Line, piece: np.ndarray) -> float:
    return max(abs(offset_from(line, piece[0, 0], piece[0, 1])), abs(offset_from(line, piece[1, 0], piece[1, 1])))


@kernel
def _slot(share: float) -> int:
    return round(min(max(share, 0.0), 1.0) * _SLOTS)
