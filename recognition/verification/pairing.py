"""Project points of an outline into the scene, and pair each with an edge along its normal."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from recognition.compiling import inner_kernel, kernel
from recognition.tracing.bearings import MIDDLE, bearing_of, look_ahead, runs_along_rows
from recognition.tracing.edges import NX, NY, STRENGTH, X, Y

# A pair's columns: X, Y, NX and NY of the projected point, then these. A number below 2**24 is exact in float32.
DISTANCE, EDGE, REACH, PAIR_COLUMNS = 5, 6, 7, 8
NO_EDGE, OUT_OF_FRAME = -1, -2
# Of two edges in reach the stronger is likelier to be the part's, but past this many grey levels a pixel both are sure.
AMPLE_STRENGTH = 12.0
FRAME_MARGIN = 2  # pixels in which no edge can be found
# A scene's colour planes, its table of edges, the number of the edge at each pixel, and which edges are salient.
Picture = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
_ALONG_ROW = 63  # the spare bit of what a point has sighted


@kernel
def project_samples(samples: np.ndarray, pose: np.ndarray, pairs: np.ndarray) -> None:
    """Fill in the points and outward normals, for as many samples as `pairs` has rows."""
    a, b, c = np.float32(pose[0, 0]), np.float32(pose[0, 1]), np.float32(pose[0, 2])
    d, e, f = np.float32(pose[1, 0]), np.float32(pose[1, 1]), np.float32(pose[1, 2])
    g, h, i = np.float32(pose[2, 0]), np.float32(pose[2, 1]), np.float32(pose[2, 2])
    hand = np.float32(1 if (a * i - c * g) * (e * i - f * h) > (b * i - c * h) * (d * i - f * g) else -1)
    # One loop would write too many columns for the compiler to put it in vector registers.
    for row in range(len(pairs)):
        u, v = samples[row, 0], samples[row, 1]
        nearness = np.float32(1) / (g * u + h * v + i)
        pairs[row, X], pairs[row, Y] = (a * u + b * v + c) * nearness, (d * u + e * v + f) * nearness
    for row in range(len(pairs)):
        along_u, along_v = -samples[row, 3], samples[row, 2]
        recession = g * along_u + h * along_v
        dx = a * along_u + b * along_v - pairs[row, X] * recession
        dy = d * along_u + e * along_v - pairs[row, Y] * recession
        unit = hand / np.sqrt(dx * dx + dy * dy + np.float32(1e-20))
        pairs[row, NX], pairs[row, NY] = dy * unit, -dx * unit


@kernel
def _is_in_frame(x: np.float32, y: np.float32, height: int, width: int) -> np.bool_:
    return (
        (x >= FRAME_MARGIN) & (x <= width - 1 - FRAME_MARGIN) & (y >= FRAME_MARGIN) & (y <= height - 1 - FRAME_MARGIN)
    )


@kernel
def _steps_in_reach(pairs: np.ndarray, row: int) -> int:
    """A search runs along a row or a column, whichever is nearer the normal: an edge has a crest in each."""
    return int(pairs[row, REACH] / max(abs(pairs[row, NX]), abs(pairs[row, NY])) + np.float32(0.9))


@inner_kernel
def _offer(
    table: np.ndarray, edge: np.uint32, least_cosine: float, pairs: np.ndarray, row: int, best: np.float32
) -> np.float32:
    """Pair a point with an edge if that has more merit than the best so far. Returns the merit to beat."""
    nx, ny, reach, strength = pairs[row, NX], pairs[row, NY], pairs[row, REACH], table[edge, STRENGTH]
    distance = (table[edge, X] - pairs[row, X]) * nx + (table[edge, Y] - pairs[row, Y]) * ny
    merit = strength / ((strength + np.float32(AMPLE_STRENGTH)) * (reach * reach + np.float32(3) * distance * distance))
    if (abs(table[edge, NX] * nx + table[edge, NY] * ny) >= least_cosine) & (merit > best) & (abs(distance) <= reach):
        pairs[row, EDGE], pairs[row, DISTANCE], pairs[row, STRENGTH], best = edge, distance, strength, merit
    return best


@inner_kernel
def pair_up(table: np.ndarray, number_at: np.ndarray, least_cosine: float, pairs: np.ndarray) -> int:
    """Give each projected point the best edge of like direction within its REACH, and count those that have one."""
    height, width = number_at.shape
    found = 0
    for row in range(len(pairs)):
        in_frame = _is_in_frame(pairs[row, X], pairs[row, Y], height, width)
        pairs[row, EDGE], pairs[row, DISTANCE], pairs[row, STRENGTH] = NO_EDGE if in_frame else OUT_OF_FRAME, 0, 0
        if not in_frame:
            continue
        column, line = int(pairs[row, X] + 0.5), int(pairs[row, Y] + 0.5)
        here, limit, down = (column, width, 0) if abs(pairs[row, NX]) > abs(pairs[row, NY]) else (line, height, 1)
        steps, best = _steps_in_reach(pairs, row), np.float32(0)
        for step in range(max(-steps, -here), min(steps + 1, limit - here)):
            edge = number_at[np.uint64(line + step * down), np.uint64(column + step * (1 - down))]
            if edge >= 0:
                best = _offer(table, np.uint32(edge), least_cosine, pairs, row, best)
        found += int(best > 0)
    return found


@inner_kernel
def sight_edges(bearings: np.ndarray, height: int, width: int, pairs: np.ndarray, sighted: np.ndarray) -> int:
    """Note what each projected point sees within its REACH on a map of bearings, and count those that see any edge."""
    count = 0
    for row in range(len(pairs)):
        x, y, steps = pairs[row, X], pairs[row, Y], min(_steps_in_reach(pairs, row), MIDDLE)
        in_frame, bearing = _is_in_frame(x, y, height, width), bearing_of(pairs[row, NX], pairs[row, NY])
        column, line = (int(x + np.float32(0.5)), int(y + np.float32(0.5))) if in_frame else (0, 0)
        ahead = look_ahead(bearings, bearing, column, line, steps, height, width) * np.uint64(in_frame)
        sighted[row] = ahead | np.uint64(runs_along_rows(bearing)) << np.uint64(_ALONG_ROW)
        pairs[row, EDGE], pairs[row, DISTANCE], pairs[row, STRENGTH] = NO_EDGE if in_frame else OUT_OF_FRAME, 0, 0
        count += ahead != 0
    return count


@inner_kernel
def pair_sighted(
    table: np.ndarray, number_at: np.ndarray, least_cosine: float, pairs: np.ndarray, sighted: np.ndarray
) -> int:
    """As `pair_up`, among the edges that `sight_edges` noted. Its time does not grow with the reach."""
    found = 0
    for row in range(len(pairs)):
        ahead = sighted[row] & ~(np.uint64(1) << np.uint64(_ALONG_ROW))
        if ahead:
            column, line = int(pairs[row, X] + np.float32(0.5)), int(pairs[row, Y] + np.float32(0.5))
            down, best = int(ahead == sighted[row]), np.float32(0)
            while ahead:
                step = np.int64(trailing_zeros(ahead)) - MIDDLE  # type: ignore[call-arg]
                edge = number_at[np.uint64(line + step * down), np.uint64(column + step * (1 - down))]
                if edge >= 0:
                    best = _offer(table, np.uint32(edge), least_cosine, pairs, row, best)
                ahead &= ahead - np.uint64(1)
            found += int(best > 0)
    return found


@inner_kernel
def pair_within(
    samples: np.ndarray,
    pose: np.ndarray,
    table: np.ndarray,
    number_at: np.ndarray,
    reach: float,
    least_cosine: float,
    pairs: np.ndarray,
) -> int:
    """Project and pair with one reach for all points."""
    project_samples(samples, pose, pairs)
    for row in range(len(pairs)):
        pairs[row, REACH] = reach
    return pair_up(table, number_at, least_cosine, pairs)
