"""Correspondences: project the samples of an outline into the scene, and pair each with an edge along its normal."""

from typing import NamedTuple, cast

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from recognition.compiled.kernels import inner_kernel, kernel
from recognition.tracing.edges import NX, NY, STRENGTH, Edges, X, Y
from recognition.tracing.orientation_maps import MIDDLE, look_ahead, orientation_of, runs_along_rows

# A float32 table with a row for each point of an outline. It is no array of records, because the cascade stores it
# column after column for the vector registers. X, Y, NX and NY are the projected point and its outward normal.
# STRENGTH and EDGE are those of its edge (a number below 2**24 is exact), and the residual is along the normal.
Correspondences = np.ndarray
RESIDUAL, EDGE, SEARCH_RADIUS, COLUMNS = 5, 6, 7, 8
NO_EDGE, OUT_OF_FRAME = -1, -2
# Of two edges in range the stronger is likelier to be the part's, but past this many grey levels a pixel both are sure.
AMPLE_STRENGTH = 12.0
EITHER = cast(int, np.int64(0))  # polarity. With a bare 0, numba would compile each kernel again for that very value
OTHER_POLARITY = 0.15  # what an edge is worth if the other way from dark to light is asked for
FRAME_MARGIN = 2  # pixels in which no edge can be found
_ALONG_ROW = 63  # the spare bit of what a point has sighted


class Picture(NamedTuple):
    """A traced scene, as kernels take it."""

    channels: np.ndarray
    edges: Edges
    salient: np.ndarray  # for each edge


@kernel
def project_samples(samples: np.ndarray, pose: np.ndarray, pairs: Correspondences) -> None:
    """Fill in the points and outward normals, for as many samples as `pairs` has rows."""
    a, b, c = np.float32(pose[0, 0]), np.float32(pose[0, 1]), np.float32(pose[0, 2])
    d, e, f = np.float32(pose[1, 0]), np.float32(pose[1, 1]), np.float32(pose[1, 2])
    g, h, i = np.float32(pose[2, 0]), np.float32(pose[2, 1]), np.float32(pose[2, 2])
    chirality = np.float32(1 if (a * i - c * g) * (e * i - f * h) > (b * i - c * h) * (d * i - f * g) else -1)
    # One loop would write too many columns for the compiler to put it in vector registers.
    for row in range(len(pairs)):
        u, v = samples[row, X], samples[row, Y]
        nearness = np.float32(1) / (g * u + h * v + i)
        pairs[row, X], pairs[row, Y] = (a * u + b * v + c) * nearness, (d * u + e * v + f) * nearness
    for row in range(len(pairs)):
        along_u, along_v = -samples[row, NY], samples[row, NX]
        recession = g * along_u + h * along_v
        dx = a * along_u + b * along_v - pairs[row, X] * recession
        dy = d * along_u + e * along_v - pairs[row, Y] * recession
        unit = chirality / np.sqrt(dx * dx + dy * dy + np.float32(1e-20))
        pairs[row, NX], pairs[row, NY] = dy * unit, -dx * unit


@kernel
def _is_in_frame(x: np.float32, y: np.float32, height: int, width: int) -> np.bool_:
    return (
        (x >= FRAME_MARGIN) & (x <= width - 1 - FRAME_MARGIN) & (y >= FRAME_MARGIN) & (y <= height - 1 - FRAME_MARGIN)
    )


@kernel
def _steps_to_search(pairs: Correspondences, row: int) -> int:
    """A search runs along a row or a column, whichever is nearer the normal: an edge has a pixel in each."""
    return int(pairs[row, SEARCH_RADIUS] / max(abs(pairs[row, NX]), abs(pairs[row, NY])) + np.float32(0.9))


@inner_kernel
def _offer(
    table: np.ndarray,
    edge: np.uint32,
    least_cosine: float,
    polarity: int,
    pairs: Correspondences,
    row: int,
    best: np.float32,
) -> np.float32:
    """Pair a point with an edge if that has more merit than the best so far. Returns the merit to beat."""
    nx, ny, limit, strength = pairs[row, NX], pairs[row, NY], pairs[row, SEARCH_RADIUS], table[edge, STRENGTH]
    residual = (table[edge, X] - pairs[row, X]) * nx + (table[edge, Y] - pairs[row, Y]) * ny
    merit = strength / ((strength + np.float32(AMPLE_STRENGTH)) * (limit * limit + np.float32(3) * residual * residual))
    cosine = table[edge, NX] * nx + table[edge, NY] * ny
    merit *= np.float32(OTHER_POLARITY if cosine * polarity < 0 else 1)
    if (abs(cosine) >= least_cosine) & (merit > best) & (abs(residual) <= limit):
        pairs[row, EDGE], pairs[row, RESIDUAL], pairs[row, STRENGTH], best = edge, residual, strength, merit
    return best


@inner_kernel
def find_correspondences(edges: Edges, least_cosine: float, polarity: int, pairs: Correspondences) -> int:
    """Give each projected point the best edge of like direction in its search radius. Count those that get one.

    A `polarity` of 1 prefers edges that are lighter outside, -1 those that are darker outside, and 0 neither.
    """
    table, edge_at = edges
    (height, width), found = edge_at.shape, 0
    for row in range(len(pairs)):
        in_frame = _is_in_frame(pairs[row, X], pairs[row, Y], height, width)
        pairs[row, EDGE], pairs[row, RESIDUAL], pairs[row, STRENGTH] = NO_EDGE if in_frame else OUT_OF_FRAME, 0, 0
        if not in_frame:
            continue
        column, line = int(pairs[row, X] + 0.5), int(pairs[row, Y] + 0.5)
        here, limit, down = (column, width, 0) if abs(pairs[row, NX]) > abs(pairs[row, NY]) else (line, height, 1)
        steps, best = _steps_to_search(pairs, row), np.float32(0)
        for step in range(max(-steps, -here), min(steps + 1, limit - here)):
            edge = edge_at[np.uint64(line + step * down), np.uint64(column + step * (1 - down))]
            if edge >= 0:
                best = _offer(table, np.uint32(edge), least_cosine, polarity, pairs, row, best)
        found += int(best > 0)
    return found


@inner_kernel
def sight_edges(
    orientation_maps: np.ndarray, height: int, width: int, pairs: Correspondences, sighted: np.ndarray
) -> int:
    """Note what each projected point sees on the orientation maps, and count those that see any edge."""
    count = 0
    for row in range(len(pairs)):
        x, y, steps = pairs[row, X], pairs[row, Y], min(_steps_to_search(pairs, row), MIDDLE)
        in_frame, orientation = _is_in_frame(x, y, height, width), orientation_of(pairs[row, NX], pairs[row, NY])
        column, line = (int(x + np.float32(0.5)), int(y + np.float32(0.5))) if in_frame else (0, 0)
        ahead = look_ahead(orientation_maps, orientation, column, line, steps, height, width) * np.uint64(in_frame)
        sighted[row] = ahead | np.uint64(runs_along_rows(orientation)) << np.uint64(_ALONG_ROW)
        pairs[row, EDGE], pairs[row, RESIDUAL], pairs[row, STRENGTH] = NO_EDGE if in_frame else OUT_OF_FRAME, 0, 0
        count += ahead != 0
    return count


@inner_kernel
def correspond_to_sighted(edges: Edges, least_cosine: float, pairs: Correspondences, sighted: np.ndarray) -> int:
    """As `find_correspondences`, among the edges that `sight_edges` noted. A wide search costs no more."""
    (table, edge_at), found = edges, 0
    for row in range(len(pairs)):
        ahead = sighted[row] & ~(np.uint64(1) << np.uint64(_ALONG_ROW))
        if ahead:
            column, line = int(pairs[row, X] + np.float32(0.5)), int(pairs[row, Y] + np.float32(0.5))
            down, best = int(ahead == sighted[row]), np.float32(0)
            while ahead:
                step = np.int64(trailing_zeros(ahead)) - MIDDLE  # type: ignore[call-arg]
                edge = edge_at[np.uint64(line + step * down), np.uint64(column + step * (1 - down))]
                if edge >= 0:
                    best = _offer(table, np.uint32(edge), least_cosine, EITHER, pairs, row, best)
                ahead &= ahead - np.uint64(1)
            found += int(best > 0)
    return found


@inner_kernel
def project_and_correspond(
    samples: np.ndarray,
    pose: np.ndarray,
    edges: Edges,
    radius: float,
    least_cosine: float,
    polarity: int,
    pairs: Correspondences,
) -> int:
    """Project, and find correspondences with one search `radius` for all points."""
    project_samples(samples, pose, pairs)
    for row in range(len(pairs)):
        pairs[row, SEARCH_RADIUS] = radius
    return find_correspondences(edges, least_cosine, polarity, pairs)


@kernel
def polarity_at(pairs: Correspondences, row: int, table: np.ndarray) -> int:
    """1 if a paired point's edge is lighter outside, and else -1."""
    edge = np.uint32(pairs[row, EDGE])
    return 1 if pairs[row, NX] * table[edge, NX] + pairs[row, NY] * table[edge, NY] > 0 else -1
