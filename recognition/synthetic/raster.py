"""Outlines to pixels, by the exact area that they cover."""

from collections.abc import Sequence

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.geometry.outlines import Outline
from recognition.geometry.transforms import similarity


@kernel
def _add_ring(changes: np.ndarray, ring: np.ndarray, sign: float) -> None:
    """Add, for each side, how it changes the coverage from one pixel to the next along each row."""
    height, width = changes.shape[0], changes.shape[1] - 2
    for i in range(len(ring)):
        x0, y0, x1, y1 = ring[i - 1, 0], ring[i - 1, 1], ring[i, 0], ring[i, 1]
        if y0 == y1:
            continue
        slope, direction = (x1 - x0) / (y1 - y0), sign if y1 < y0 else -sign
        top, bottom = max(min(y0, y1), 0.0), min(max(y0, y1), float(height))
        for row in range(int(top), int(np.ceil(bottom))):
            upper, lower = max(top, row), min(bottom, row + 1)
            enters, leaves = x0 + slope * (upper - y0), x0 + slope * (lower - y0)
            left = min(enters, leaves)
            right = max(enters, leaves, left + 1e-7)
            rise = direction * (lower - upper) / (right - left)
            if left < 0:
                changes[row, 0] += rise * (min(right, 0.0) - left)
            for column in range(int(max(left, 0.0)), int(np.ceil(min(right, float(width))))):
                start, end = max(left, column), min(right, column + 1)
                spill = (start + end) / 2 - column
                changes[row, column] += rise * (end - start) * (1 - spill)
                changes[row, column + 1] += rise * (end - start) * spill


def coverage(rings: Sequence[np.ndarray], size: tuple[int, int], origin: tuple[int, int] = (0, 0)) -> np.ndarray:
    """The covered share (float32) of each pixel in a window of `size` (width, height). Later rings are holes."""
    changes = np.zeros((size[1], size[0] + 2), np.float32)
    for number, ring in enumerate(rings):
        x, y = ring.T
        winding = np.sign(x @ np.roll(y, -1) - y @ np.roll(x, -1))
        _add_ring(changes, ring - origin + 0.5, float(-winding if number else winding))
    return np.cumsum(changes[:, :-2], axis=1).clip(0, 1)


def model_image(outline: Outline, side: int = 440) -> tuple[np.ndarray, np.ndarray]:
    """A square black-on-white silhouette, and `image_from_model`."""
    low, high = outline.rings[0].min(0), outline.rings[0].max(0)
    upright = np.diag([1.0, -1.0 if outline.y_up else 1.0, 1.0])
    centring = similarity(shift=tuple(-(low + high) / 2))
    image_from_model = similarity(0.9 * side / (high - low).max(), 0, (side / 2, side / 2)) @ upright @ centring
    covered = coverage(outline.transformed(image_from_model).rings, (side, side))
    return np.rint(255 * (1 - covered)).astype(np.uint8), image_from_model
