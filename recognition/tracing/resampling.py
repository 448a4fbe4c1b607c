"""Polylines at even steps."""

import numpy as np

from recognition.compiling import kernel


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
