"""The pieces that generated shapes are drawn from."""

from collections.abc import Sequence

import numpy as np
import shapely

Rng = np.random.Generator
Point = Sequence[float] | np.ndarray


def on_circle(angles: np.ndarray, radii: np.ndarray | float) -> np.ndarray:
    return np.stack([radii * np.cos(angles), radii * np.sin(angles)], axis=-1)


def disc(centre: Point, radius: float) -> shapely.Polygon:
    return shapely.Point(centre).buffer(radius, quad_segs=32 if radius > 0.4 else 12)


def bar(start: Point, end: Point, radius: float, cap: str = "round") -> shapely.Polygon:
    return shapely.LineString([start, end]).buffer(radius, quad_segs=12, cap_style=cap)


def largest(shape: shapely.Geometry) -> shapely.Polygon:
    return max(shapely.get_parts(shape), key=lambda piece: piece.area)


def rounded(shape: shapely.Polygon, radius: float) -> shapely.Polygon:
    """With fillets at the inner and the outer corners."""
    if not radius:
        return shape
    return largest(
        shape.buffer(radius, join_style="mitre").buffer(-2 * radius, quad_segs=8).buffer(radius, quad_segs=8)
    )
