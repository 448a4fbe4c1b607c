"""Straight lines inside kernels, and a grid to look segments up by place. A piece is two end points (2, 2)."""

import math
from typing import NamedTuple

import numpy as np

from recognition.compiled.kernels import kernel

Line = tuple[float, float, float, float]  # a point, then a unit direction
_CELL = 32.0  # pixels; about the length of a usual segment


@kernel
def add_point(moments: np.ndarray, x: float, y: float, weight: float) -> None:
    for place, value in enumerate((1.0, x, y, x * x, x * y, y * y)):
        moments[place] += weight * value


@kernel
def add_moments(moments: np.ndarray, piece: np.ndarray) -> None:
    """Add a piece (2, 2), as a uniform rod, to the six sums from which `fitted_line` fits."""
    across, down = piece[1, 0] - piece[0, 0], piece[1, 1] - piece[0, 1]
    for share in (0.2113, 0.7887):  # Gauss's two points have the second moments of the whole rod
        add_point(moments, piece[0, 0] + share * across, piece[0, 1] + share * down, math.hypot(across, down) / 2)


@kernel
def fitted_line(moments: np.ndarray) -> Line:
    """The line of least squared distances."""
    x, y = moments[1] / moments[0], moments[2] / moments[0]
    xx, xy, yy = moments[3] / moments[0] - x * x, moments[4] / moments[0] - x * y, moments[5] / moments[0] - y * y
    longest = (xx + yy) / 2 + math.sqrt((xx - yy) ** 2 / 4 + xy * xy)  # the greater eigenvalue
    across, down = (longest - yy, xy) if xx > yy else (xy, longest - xx)
    length = math.sqrt(across * across + down * down)
    return x, y, across / length, down / length


@kernel
def line_along(piece: np.ndarray) -> Line:
    """The line from a piece's first end through its second."""
    across, down = piece[1, 0] - piece[0, 0], piece[1, 1] - piece[0, 1]
    length = math.sqrt(across * across + down * down)
    return piece[0, 0], piece[0, 1], across / length, down / length


@kernel
def offset_from(line: Line, x: float, y: float) -> float:
    """The signed distance of a point, positive to the line's right on screen."""
    return (y - line[1]) * line[2] - (x - line[0]) * line[3]


@kernel
def position_along(line: Line, x: float, y: float) -> float:
    return (x - line[0]) * line[2] + (y - line[1]) * line[3]


@kernel
def span_along(line: Line, piece: np.ndarray) -> tuple[float, float]:
    """The least and the greatest position of a piece along a line."""
    first, second = position_along(line, piece[0, 0], piece[0, 1]), position_along(line, piece[1, 0], piece[1, 1])
    return min(first, second), max(first, second)


@kernel
def crossing_along(line: Line, other: Line) -> float:
    """The position at which another line crosses this one; not finite if they are parallel."""
    return offset_from(other, line[0], line[1]) / (line[2] * other[3] - line[3] * other[2])


@kernel
def place_along(line: Line, start: float, stop: float, piece: np.ndarray) -> None:
    """Write to `piece` the stretch of a line between two positions."""
    piece[0, 0], piece[0, 1] = line[0] + start * line[2], line[1] + start * line[3]
    piece[1, 0], piece[1, 1] = line[0] + stop * line[2], line[1] + stop * line[3]


class SegmentGrid(NamedTuple):
    starts: np.ndarray  # (cells + 1,) into `members`; cells go row by row
    members: np.ndarray  # segment numbers
    columns: int
    rows: int
    seen: np.ndarray  # (n,) scratch, all False between look-ups


def segment_grid(ends: np.ndarray) -> SegmentGrid:
    """Enter segments (n, 2, 2) in the cells along them."""
    columns, rows = (int(most) + 1 for most in ends.reshape(-1, 2).max(0, initial=0) // _CELL)
    steps = ends[:, 1] - ends[:, 0]
    counts = (np.hypot(steps[:, 0], steps[:, 1]) * 4 / _CELL).astype(int) + 2
    owners = np.repeat(np.arange(len(ends)), counts)
    shares = (np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]) / (counts[owners] - 1)
    places = np.clip((ends[owners, 0] + shares[:, None] * steps[owners]) / _CELL, 0, [columns - 1, rows - 1])
    cells = places[:, 1].astype(int) * columns + places[:, 0].astype(int)
    order = np.argsort(cells, kind="stable")
    starts = np.searchsorted(cells[order], np.arange(columns * rows + 1))
    return SegmentGrid(starts, owners[order], columns, rows, np.zeros(len(ends), bool))


@kernel
def segments_near(grid: SegmentGrid, x0: float, y0: float, x1: float, y1: float, margin: float, out: np.ndarray) -> int:
    """Write to `out`, once each, the segments in the cells within `margin` of a box. Returns how many there are."""
    count = 0
    left, right = _cell(min(x0, x1) - margin, grid.columns), _cell(max(x0, x1) + margin, grid.columns)
    for row in range(_cell(min(y0, y1) - margin, grid.rows), _cell(max(y0, y1) + margin, grid.rows) + 1):
        for place in range(grid.starts[row * grid.columns + left], grid.starts[row * grid.columns + right + 1]):
            segment = grid.members[place]
            if not grid.seen[segment]:
                grid.seen[segment] = True
                out[count] = segment
                count += 1
    for place in range(count):
        grid.seen[out[place]] = False
    return count


@kernel
def _cell(position: float, cells: int) -> int:
    return int(min(position / _CELL, cells - 1)) if position > 0 else 0
