"""Polylines and closed rings: resampling, smoothing and simplifying them, and runs along them."""

from typing import NamedTuple

import cv2
import numpy as np

from recognition.compiled.kernels import kernel


@kernel
def polyline_length(points: np.ndarray, closed: bool) -> float:
    length = 0.0
    for index in range(0 if closed else 1, len(points)):
        dx, dy = points[index, 0] - points[index - 1, 0], points[index, 1] - points[index - 1, 1]
        length += np.sqrt(dx * dx + dy * dy)
    return length


@kernel
def resample(points: np.ndarray, closed: bool, count: int) -> np.ndarray:
    """The midpoints (count, 2) of `count` stretches of equal length."""
    step = polyline_length(points, closed) / count
    samples = np.empty((count, 2))
    taken, ahead = 0, step / 2
    x, y = points[0, 0], points[0, 1]
    for index in range(1, len(points) + closed):
        corner = index if index < len(points) else 0
        dx, dy = points[corner, 0] - x, points[corner, 1] - y
        length = np.sqrt(dx * dx + dy * dy)
        while ahead < length and taken < count:
            samples[taken, 0], samples[taken, 1] = x + dx * ahead / length, y + dy * ahead / length
            taken, ahead = taken + 1, ahead + step
        x, y, ahead = points[corner, 0], points[corner, 1], ahead - length
    for index in range(taken, count):
        samples[index, 0], samples[index, 1] = x, y
    return samples


@kernel
def sample_rings(points: np.ndarray, starts: np.ndarray, spacing: float, blur: float) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spaced points with their outward normals (n, 4), and the row at which each ring starts, then n.

    The rings are smoothed by a Gaussian of sigma `blur`, which rounds corners much as blurring an image does.
    """
    ring_starts = np.zeros(len(starts), np.int64)
    for ring in range(len(starts) - 1):
        count = round(polyline_length(points[starts[ring] : starts[ring + 1]], True) / spacing)
        ring_starts[ring + 1] = ring_starts[ring] + (count if count >= 4 else 0)
    samples, taps = np.empty((ring_starts[-1], 4), np.float32), np.empty(7)
    for tap in range(7):
        taps[tap] = np.exp(-0.5 * ((tap - 3) * spacing / 2 / blur) ** 2)
    taps /= taps.sum()
    for ring in range(len(starts) - 1):
        count = ring_starts[ring + 1] - ring_starts[ring]
        fine = resample(points[starts[ring] : starts[ring + 1]], True, max(2 * count, 1))
        for index in range(count):
            x = y = dx = dy = 0.0
            for tap in range(7):
                at = 2 * index + tap - 3 - (len(fine) if 2 * index + tap - 2 >= len(fine) else 0)
                x, y = x + taps[tap] * fine[at, 0], y + taps[tap] * fine[at, 1]
                dx += taps[tap] * (fine[at + 1, 0] - fine[at - 1, 0])
                dy += taps[tap] * (fine[at + 1, 1] - fine[at - 1, 1])
            row, length = ring_starts[ring] + index, np.sqrt(dx * dx + dy * dy) + 1e-30
            samples[row, 0], samples[row, 1], samples[row, 2], samples[row, 3] = x, y, dy / length, -dx / length
    return samples, ring_starts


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
    margin = int(4 * sigma) + 1
    wrapped = values.take(np.arange(-margin, len(values) + margin), axis=0, mode="wrap")
    return cv2.GaussianBlur(wrapped, (1, 2 * margin + 1), 0, sigmaY=sigma)[margin:-margin]


def smooth_ring(ring: np.ndarray, sigma: float, leash: float) -> np.ndarray:
    """Smooth over `sigma` points without shrinking. No point moves further than `leash`, which saves corners."""
    once = blur_ring(ring, sigma)
    move = 2 * once - blur_ring(once, sigma) - ring
    return ring + move * (leash / np.maximum(np.hypot(*move.T), leash))[:, None]


class Run(NamedTuple):
    """Consecutive samples of one ring. It may wrap round the ring's end."""

    ring_start: int  # the ring's first row
    ring_size: int
    start: int  # within the ring
    length: int


@kernel
def runs_of(flags: np.ndarray, ring_starts: np.ndarray) -> list[Run]:
    """The runs of set flags."""
    runs = []
    for ring in range(len(ring_starts) - 1):
        first, size = ring_starts[ring], ring_starts[ring + 1] - ring_starts[ring]
        origin = 0
        while origin < size and flags[first + origin]:
            origin += 1
        length = 0
        for step in range(1, size + 2):
            place = origin + step - (size if origin + step >= size else 0)
            if step <= size and flags[first + (place if place < size else place - size)]:
                length += 1
            elif length:
                runs.append(Run(first, size, (origin + step - length) % size, length))
                length = 0
    return runs


@kernel
def row_of(run: Run, step: int) -> int:
    place = run.start + step
    return run.ring_start + (place if place < run.ring_size else place - run.ring_size)


@kernel
def nearest_square(xs: np.ndarray, ys: np.ndarray, x: float, y: float) -> float:
    """The squared distance to the nearest of some points, to a sixteenth. Whole numbers let the minimum vectorise."""
    least, x32, y32 = np.int32(2**30), np.float32(x), np.float32(y)
    for row in range(len(xs)):
        square = min((xs[row] - x32) ** 2 + (ys[row] - y32) ** 2, np.float32(2**25))
        least = min(least, np.int32(square * np.float32(16)))
    return least / 16
