"""Outlines reduced to what a small picture of them needs."""

from collections.abc import Sequence

import numpy as np
import shapely

from recognition.geometry.outlines import Outline

THUMBNAIL_SIDE = 1000
_TOLERANCE = 0.001  # a third of a pixel where the picture is 300 pixels wide


def thumbnail_rings(outline: Outline) -> list[np.ndarray]:
    """The rings in whole numbers, centred in a square of `THUMBNAIL_SIDE`, the right way up for a screen."""
    low, high = outline.rings[0].min(0), outline.rings[0].max(0)
    scale = THUMBNAIL_SIDE / (high - low).max() * np.array([1, -1 if outline.y_up else 1])
    return rough_rings(
        [(ring - (low + high) / 2) * scale + THUMBNAIL_SIDE / 2 for ring in outline.rings], THUMBNAIL_SIDE
    )


def rough_rings(rings: Sequence[np.ndarray], side: float) -> list[np.ndarray]:
    """In whole numbers and with few points, for a small picture of something that is `side` long."""
    simplified = (
        shapely.simplify(shapely.linestrings(ring), side * _TOLERANCE, preserve_topology=False) for ring in rings
    )
    return [np.rint(shapely.get_coordinates(ring)).astype(int) for ring in simplified]
