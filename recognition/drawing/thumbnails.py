"""Outlines reduced to what a small picture of them needs."""

from collections.abc import Sequence

import numpy as np
import shapely

from recognition.geometry.outlines import Outline

THUMBNAIL_SIDE = 1000
_TOLERANCE = 0.001  # a third of a pixel where the picture is 300 pixels wide


def thumbnail_rings(outline: Outline) -> list[np.ndarray]:
    """The rings in whole numbers, centred in a square of `THUMBNAIL_SIDE`, the right way up for a screen."""
    return rough_rings(in_thumbnail(outline, outline.rings), THUMBNAIL_SIDE)


def in_thumbnail(outline: Outline, rings: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Rings in the outline's coordinates, as they lie in its thumbnail."""
    middle, scale = _framing(outline)
    return [(ring - middle) * scale + THUMBNAIL_SIDE / 2 for ring in rings]


def model_from_thumbnail(outline: Outline) -> np.ndarray:
    middle, scale = _framing(outline)
    return np.vstack([np.c_[np.diag(1 / scale), middle - THUMBNAIL_SIDE / 2 / scale], [0, 0, 1]])


def _framing(outline: Outline) -> tuple[np.ndarray, np.ndarray]:
    low, high = outline.rings[0].min(0), outline.rings[0].max(0)
    return (low + high) / 2, THUMBNAIL_SIDE / (high - low).max() * np.array([1, -1 if outline.y_up else 1])


def picture_placing(corners: np.ndarray) -> np.ndarray:
    """The affine map that best takes the unit square to a picture's corners, given from its first along its top."""
    first, second, third, fourth = corners
    across, down = (second - first + third - fourth) / 2, (fourth - first + third - second) / 2
    return np.vstack([np.c_[across, down, corners.mean(0) - (across + down) / 2], [0, 0, 1]])


def rough_rings(rings: Sequence[np.ndarray], side: float) -> list[np.ndarray]:
    """In whole numbers and with few points, for a small picture of something that is `side` long."""
    simplified = (
        shapely.simplify(shapely.linestrings(ring), side * _TOLERANCE, preserve_topology=False) for ring in rings
    )
    return [np.rint(shapely.get_coordinates(ring)).astype(int) for ring in simplified]
