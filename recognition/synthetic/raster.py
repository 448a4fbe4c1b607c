"""Outlines to pixels, by the exact area that they cover."""

from collections.abc import Sequence

import numpy as np
import shapely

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
    windings = [float(np.sign(x @ np.roll(y, -1) - y @ np.roll(x, -1))) for x, y in (ring.T for ring in rings)]
    return _filled(rings, [windings[0], *(-winding for winding in windings[1:])], size, origin)


def oriented_rings(shape: shapely.Geometry) -> list[np.ndarray]:
    """The rings of all its polygons: outer ones of positive area, and holes of negative."""
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(shape)))
    return [shapely.get_coordinates(ring)[:-1] for ring in rings if not ring.is_empty]


def winding_coverage(rings: Sequence[np.ndarray], size: tuple[int, int], origin: tuple[int, int]) -> np.ndarray:
    """As `coverage`, of all that oriented rings wind round. They may cross."""
    return _filled(rings, [1.0] * len(rings), size, origin)


def swept(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """A ring that winds round all that an oriented ring covers while it moves from `start` to `end`."""
    sides, moves = np.roll(start, -1, axis=0) - start, end - start
    leading = (sides[:, 1] * moves[:, 0] > sides[:, 0] * moves[:, 1])[:, None]
    return np.hstack([np.where(np.roll(leading, 1), end, start), np.where(leading, end, start)]).reshape(-1, 2)


def _filled(
    rings: Sequence[np.ndarray], signs: Sequence[float], size: tuple[int, int], origin: tuple[int, int]
) -> np.ndarray:
    changes = np.zeros((size[1], size[0] + 2), np.float32)
    for ring, sign in zip(rings, signs, strict=True):
        _add_ring(changes, ring - origin + 0.5, sign)
    return np.cumsum(changes[:, :-2], axis=1).clip(0, 1)


def model_image(outline: Outline, side: int = 440) -> tuple[np.ndarray, np.ndarray]:
    """A square black-on-white silhouette, and `image_from_model`."""
    low, high = outline.rings[0].min(0), outline.rings[0].max(0)
    upright = np.diag([1.0, -1.0 if outline.y_up else 1.0, 1.0])
    centring = similarity(shift=tuple(-(low + high) / 2))
    image_from_model = similarity(0.9 * side / (high - low).max(), 0, (side / 2, side / 2)) @ upright @ centring
    covered = coverage(outline.transformed(image_from_model).rings, (side, side))
    return np.rint(255 * (1 - covered)).astype(np.uint8), image_from_model
