"""Project points of an outline into the scene, and pair each with an edge along its normal."""

import numpy as np

from recognition.compiling import kernel
from recognition.tracing.edges import NX, NY, STRENGTH, X, Y

# A pair's columns: X, Y, NX and NY of the projected point, then these. A number below 2**24 is exact in float32.
DISTANCE, EDGE, REACH, PAIR_COLUMNS = 5, 6, 7, 8
NO_EDGE, OUT_OF_FRAME = -1, -2
# Of two edges in reach the stronger is likelier to be the part's, but past this many grey levels a pixel both are sure.
AMPLE_STRENGTH = 12.0
FRAME_MARGIN = 2  # pixels in which no edge can be found


@kernel
def project_samples(samples: np.ndarray, pose: np.ndarray, pairs: np.ndarray) -> None:
    """Fill in the points and outward normals, for as many samples as `pairs` has rows."""
    a, b, c = np.float32(pose[0, 0]), np.float32(pose[0, 1]), np.float32(pose[0, 2])
    d, e, f = np.float32(pose[1, 0]), np.float32(pose[1, 1]), np.float32(pose[1, 2])
    g, h, i = np.float32(pose[2, 0]), np.float32(pose[2, 1]), np.float32(pose[2, 2])
    hand = np.float32(1 if (a * i - c * g) * (e * i - f * h) > (b * i - c * h) * (d * i - f * g) else -1)
    for row in range(len(pairs)):
        u, v, along_u, along_v = samples[row, 0], samples[row, 1], -samples[row, 3], samples[row, 2]
        nearness = np.float32(1) / (g * u + h * v + i)
        x, y, recession = (a * u + b * v + c) * nearness, (d * u + e * v + f) * nearness, g * along_u + h * along_v
        dx, dy = a * along_u + b * along_v - x * recession, d * along_u + e * along_v - y * recession
        unit = hand / np.sqrt(dx * dx + dy * dy + np.float32(1e-20))
        pairs[row, X], pairs[row, Y], pairs[row, NX], pairs[row, NY] = x, y, dy * unit, -dx * unit


@kernel
def pair_up(table: np.ndarray, number_at: np.ndarray, least_cosine: float, pairs: np.ndarray) -> int:
    """Give each projected point the best edge of like direction within its REACH, and count those that have one.

    The search runs along a row or a column, whichever is nearer the normal: an edge has a crest in each.
    """
    height, width = number_at.shape
    numbers, found = number_at.ravel(), 0
    for row in range(len(pairs)):
        x, y, nx, ny, reach = pairs[row, X], pairs[row, Y], pairs[row, NX], pairs[row, NY], pairs[row, REACH]
        pairs[row, EDGE], pairs[row, DISTANCE], pairs[row, STRENGTH] = OUT_OF_FRAME, 0, 0
        if not (FRAME_MARGIN <= x <= width - 1 - FRAME_MARGIN and FRAME_MARGIN <= y <= height - 1 - FRAME_MARGIN):
            continue
        column, line, sideways = int(x + 0.5), int(y + 0.5), abs(nx) > abs(ny)
        here, limit, stride = (column, width, 1) if sideways else (line, height, width)
        steps, centre = int(reach / max(abs(nx), abs(ny)) + 0.9), line * width + column
        best, best_edge, best_distance = np.float32(0), NO_EDGE, np.float32(0)
        for step in range(max(-steps, -here), min(steps + 1, limit - here)):
            edge = numbers[np.uint64(centre + step * stride)]
            if edge < 0 or abs(table[edge, NX] * nx + table[edge, NY] * ny) < least_cosine:
                continue
            distance = (table[edge, X] - x) * nx + (table[edge, Y] - y) * ny
            strength = table[edge, STRENGTH]
            merit = strength / ((strength + np.float32(AMPLE_STRENGTH)) * (reach * reach + 3 * distance * distance))
            if merit > best and abs(distance) <= reach:
                best, best_edge, best_distance = merit, edge, distance
        pairs[row, EDGE], pairs[row, DISTANCE] = best_edge, best_distance
        if best_edge >= 0:
            pairs[row, STRENGTH] = table[best_edge, STRENGTH]
            found += 1
    return found


@kernel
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
