"""Parts laid side by side, a set gap apart: pushed together, or edge to edge as tiles are."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import shapely

from recognition.geometry.outlines import Part
from recognition.geometry.transforms import project, similarity
from recognition.synthetic.camera import Camera
from recognition.synthetic.drafting import Rng, on_circle
from recognition.synthetic.layout import Placement, place, points_along
from recognition.synthetic.raster import oriented_rings

# Gives the motion that brings a shape at the origin beside the others, or None if it finds none.
Joiner = Callable[[shapely.Polygon, list[shapely.Polygon], float, Rng], np.ndarray | None]


def pack(
    parts: Sequence[Part], join: Joiner, gap: tuple[float, float], px_per_mm: float, camera: Camera, rng: Rng
) -> list[Placement]:
    """One cluster of parts with real sizes, about the middle of the frame. The gap is in pixels."""
    view = camera.scene_from_table() @ similarity(1, rng.uniform(0, 360), tuple(rng.normal(0, 0.1, 2) * camera.middle))
    shapes: list[shapely.Polygon] = []
    placed = []
    for part in parts:
        mirrored, scale = rng.random() < 0.5, similarity(px_per_mm * (part.views[0].mm_per_unit or 1))
        shape = shapely.Polygon(place(part, scale, mirrored).outline.rings[0]).simplify(0.1)
        motion = join(shape, shapes, rng.uniform(*gap), rng) if shapes else np.eye(3)
        if motion is not None:
            shapes.append(_moved(shape, motion))
            new = place(part, view @ motion @ scale, mirrored)
            visible = float((np.abs(points_along(new.outline) - camera.middle) < camera.middle).all(1).mean())
            placed += [replace(new, visible=visible)] if visible else []
    return placed


def pushed(shape: shapely.Polygon, others: list[shapely.Polygon], gap: float, rng: Rng) -> np.ndarray:
    """Slid towards the first of the others from a few sides, wherever it gets nearest."""
    cluster, tries = shapely.multipolygons(others), []
    shapely.prepare(cluster)
    far = float(np.abs(cluster.bounds).max() + np.abs(shape.bounds).max()) * 1.5 + gap
    for degrees, way in zip(rng.uniform(0, 360, 3), on_circle(rng.uniform(0, 7, 3), 1), strict=True):
        distance = far
        for _ in range(8):
            room = shapely.shortest_line(cluster, _moved(shape, similarity(1, degrees, distance * way))).length - gap
            distance -= room
            if room < 0.1:
                break
        tries.append((distance, similarity(1, degrees, distance * way)))
    return min(tries, key=lambda each: each[0])[1]


def abutted(shape: shapely.Polygon, others: list[shapely.Polygon], gap: float, rng: Rng) -> np.ndarray | None:
    """With one of its sides along a side of another, and mostly corner to corner."""
    core = shape.buffer(gap / 2 - 0.2, join_style="mitre")
    for _ in range(20):
        (start, end), (own_end, own_start) = _any_side(others[rng.integers(len(others))], rng), _any_side(shape, rng)
        along = (end - start) / abs(end - start)
        turn = along / (own_end - own_start) * abs(own_end - own_start)
        slide = rng.choice([0, 0, rng.uniform(-0.4, 0.4)]) * abs(end - start)
        shift = start + along * (slide - 1j * gap) - turn * own_start
        motion = similarity(1, np.angle(turn, deg=True), (shift.real, shift.imag))
        if not shapely.intersects(others, _moved(core, motion)).any():
            return motion
    return None


def _any_side(shape: shapely.Polygon, rng: Rng) -> tuple[complex, complex]:
    corners = oriented_rings(shape)[0] @ (1, 1j)
    lengths = np.abs(corners - np.roll(corners, 1))
    side = rng.choice(len(corners), p=lengths / lengths.sum())
    return corners[side - 1], corners[side]


def _moved(shape: shapely.Polygon, motion: np.ndarray) -> shapely.Polygon:
    return shapely.transform(shape, lambda points: project(motion, points))
