"""The sub-pixel border of a region, from a map of how much of each pixel the region covers."""

import cv2
import numpy as np

from recognition.compiling import kernel

MARGIN = 2  # empty pixels that a coverage map needs on each side

# A pixel this close to empty or full (of 255) lies clear of the edge.
_CLEAR = 4


@kernel
def _crossing(coverage: np.ndarray, x: int, y: int, dx: int, dy: int) -> float:
    """How far from an inner pixel towards its outer neighbour (x + dx, y + dy) the edge lies."""
    inner, outer = float(coverage[y, x]), float(coverage[y + dy, x + dx])
    behind, beyond = float(coverage[y - dy, x - dx]), float(coverage[y + 2 * dy, x + 2 * dx])
    if behind >= 255 - _CLEAR and beyond <= _CLEAR:
        # Across a sharp edge the covered area gives the place exactly; interpolation would be off by up to 0.09 px.
        return (inner + outer + behind + beyond) / 255 - 1.5
    return min(max((inner - 127.5) / max(inner - outer, 1.0), 0.0), 1.0)


@kernel
def follow_border(coverage: np.ndarray, x: int, y: int, dx: int, capacity: int) -> np.ndarray:
    """Points (n, 2) round the border that passes between the inner pixel (x, y) and the outer one (x + dx, y)."""
    points = np.empty((capacity, 2))
    count, dy = 0, 0
    start = (x, y, dx, dy)
    while count < capacity:
        along_x, along_y = -dy, dx
        across = float(coverage[y, x]) - float(coverage[y + dy, x + dx])
        sideways = 0.0
        for step in range(2):
            sideways += float(coverage[y + step * dy + along_y, x + step * dx + along_x])
            sideways -= float(coverage[y + step * dy - along_y, x + step * dx - along_x])
        # A crossing that grazes the edge is inexact, and the crossings at right angles to it are near.
        if abs(sideways) <= 2.6 * across or count == 0:
            reach = _crossing(coverage, x, y, dx, dy)
            points[count, 0], points[count, 1] = x + reach * dx, y + reach * dy
            count += 1
        if coverage[y + dy + along_y, x + dx + along_x] > 127:
            x, y, dx, dy = x + dx + along_x, y + dy + along_y, -along_x, -along_y
        elif coverage[y + along_y, x + along_x] > 127:
            x, y = x + along_x, y + along_y
        else:
            dx, dy = along_x, along_y
        if (x, y, dx, dy) == start:
            break
    return points[:count]


@kernel
def _corners(ring: np.ndarray, tolerance: float) -> np.ndarray:
    """The numbers of the points that Douglas and Peucker keep, ending in len(ring) for the first point again."""
    count = len(ring)
    kept = np.empty(count + 1, np.int64)
    waiting = np.empty(count + 1, np.int64)
    kept[0], waiting[0], waiting[1] = 0, count, count // 2
    done, depth = 0, 1
    while depth >= 0:
        first, last = kept[done], waiting[depth]
        dx, dy = ring[last % count, 0] - ring[first, 0], ring[last % count, 1] - ring[first, 1]
        worst, farthest = tolerance * np.hypot(dx, dy), -1
        for i in range(first + 1, last):
            off = abs((ring[i, 0] - ring[first, 0]) * dy - (ring[i, 1] - ring[first, 1]) * dx)
            if off > worst:
                worst, farthest = off, i
        if farthest < 0:
            done += 1
            kept[done] = last
            depth -= 1
        else:
            depth += 1
            waiting[depth] = farthest
    return kept[: done + 1]


@kernel
def simplify_ring(ring: np.ndarray, tolerance: float) -> np.ndarray:
    """Fewer points, each moved so that the sides straddle the curve: mere chords would shrink every arc."""
    kept = _corners(ring, tolerance)
    count = len(kept) - 1
    shifts, weights = np.zeros((count, 2)), np.full(count, 1e-12)
    for side in range(count):
        x, y = ring[kept[side], 0], ring[kept[side], 1]
        area = dx = dy = 0.0
        for i in range(kept[side] + 1, kept[side + 1] + 1):
            next_x, next_y = ring[i % len(ring), 0] - x, ring[i % len(ring), 1] - y
            area += (dx * next_y - dy * next_x) / 2
            dx, dy = next_x, next_y
        length = max(np.hypot(dx, dy), 1e-12)
        for end in (side, (side + 1) % count):
            shifts[end, 0] += area * dy / length
            shifts[end, 1] -= area * dx / length
            weights[end] += length
    for corner in range(count):
        for axis in range(2):
            shifts[corner, axis] = ring[kept[corner], axis] + shifts[corner, axis] / weights[corner]
    return shifts


def blur_ring(values: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian mean over `sigma` rows of values (n, k) that wrap round."""
    reach = int(4 * sigma) + 1
    wrapped = values.take(np.arange(-reach, len(values) + reach), axis=0, mode="wrap")
    return cv2.GaussianBlur(wrapped, (1, 2 * reach + 1), 0, sigmaY=sigma)[reach:-reach]


def smooth_ring(ring: np.ndarray, sigma: float, leash: float) -> np.ndarray:
    """Smooth over `sigma` points without shrinking. No point moves further than `leash`, which saves corners."""
    once = blur_ring(ring, sigma)
    move = 2 * once - blur_ring(once, sigma) - ring
    return ring + move * (leash / np.maximum(np.hypot(*move.T), leash))[:, None]
