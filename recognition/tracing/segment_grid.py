"""Look line segments up by place, so that the work grows with their number and not with its square."""

from typing import NamedTuple

import numpy as np

from recognition.compiling import kernel

_CELL = 32.0  # pixels; about the length of a usual segment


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
