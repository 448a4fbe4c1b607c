"""Faces that were exported from a solid lie on any plane. This lays them flat."""

from collections.abc import Collection

import numpy as np
from ezdxf.math import OCS

from recognition.reading.drawings.dxf_entities import Item
from recognition.reading.drawings.neighbours import by_group, linked_groups

_FLAT = 1e-4  # of a shape's size
_PARALLEL = 1 - 1e-6  # a cosine
_MOST_PLANES = 200  # with more it is a picture of a solid, which is seen from above
_UP = np.array([0.0, 0.0, 1.0])


def lay_flat(items: list[Item], extrusions: Collection[tuple[float, ...]]) -> tuple[list[Item], int]:
    """The items with points in two dimensions, and the number of planes, not counting parallel ones."""
    items = [item for item in items if item.runs]
    normals, planes = _planes(items)
    flat, edge = list(items), None
    for plane, normal in enumerate(normals):
        axes, numbers = _axes(normal, extrusions), np.flatnonzero(planes == plane)
        shift = np.zeros(2)
        if len(normals) > 1:
            points = np.concatenate([run for number in numbers for run in items[number].runs]) @ axes
            shift[0] = 0 if edge is None else edge - points[:, 0].min()
            edge = points[:, 0].max() + shift[0] + 0.1 * np.ptp(points, axis=0).max()
        for number in numbers:
            flat[number] = items[number]._replace(runs=[run @ axes + shift for run in items[number].runs])
    return flat, len(normals)


def _planes(items: list[Item]) -> tuple[list[np.ndarray], np.ndarray]:
    """The planes' normals, and the plane of each item. Text and lone straight lines go with the first."""
    planes = np.zeros(len(items), int)
    drawn = np.array([number for number, item in enumerate(items) if item.kind in ("stroke", "fill")], int)
    points = np.concatenate([np.zeros((0, 3)), *(run for number in drawn for run in items[number].runs)])
    if not len(points) or np.ptp(points[:, 2]) <= _FLAT * (size := np.ptp(points, axis=0).max()):
        return [_UP], planes
    ends = np.array([(items[number].runs[0][0], items[number].runs[-1][-1]) for number in drawn]).reshape(-1, 3)
    nodes = np.unique(np.rint(ends / (0.1 * _FLAT * size)), axis=0, return_inverse=True)[1].reshape(-1, 2)
    groups = linked_groups(len(ends), nodes.tolist())[nodes[:, 0]]
    groups = np.where(nodes[:, 0] == nodes[:, 1], len(ends) + drawn, groups)  # a closed line has a plane of its own
    normals: list[np.ndarray] = []
    for members in by_group(drawn, groups):
        normal = _normal(np.concatenate([run for number in members for run in items[number].runs]))
        if normal is not None:
            plane = next((at for at, known in enumerate(normals) if abs(known @ normal) > _PARALLEL), len(normals))
            planes[members] = plane
            normals += [normal] * (plane == len(normals))
        if len(normals) > _MOST_PLANES:
            return [_UP], 0 * planes
    return normals or [_UP], planes


def _normal(points: np.ndarray) -> np.ndarray | None:
    """Of a face, or of the wire frame of a plate. A straight line has none, and anything else is seen from above."""
    points = np.unique(points, axis=0)
    centred = points - points.mean(0)
    axes = np.linalg.eigh(centred.T @ centred)[1]
    thickness, width, length = np.ptp(along := centred @ axes, axis=0)
    if width <= _FLAT * length:
        return None
    off_the_faces = np.minimum(along[:, 0] - along[:, 0].min(), along[:, 0].max() - along[:, 0])
    is_plate = off_the_faces.max() <= _FLAT * length and (thickness <= _FLAT * length or len(points) >= 6)
    return axes[:, 0] if is_plate and abs(axes[2, 0]) < _PARALLEL else _UP


def _axes(normal: np.ndarray, extrusions: Collection[tuple[float, ...]]) -> np.ndarray:
    """(3, 2). A slanting face is seen from the side that its entities name, and others from above, right or front."""
    normal = normal * np.sign(next(value for value in normal[[2, 0, 1]] * (1, 1, -1) if abs(value) > 1e-6))
    named = [np.dot(each, normal) / np.linalg.norm(each) for each in extrusions if any(each)]
    if np.abs(normal).max() < _PARALLEL and min(named, default=0) < -_PARALLEL and max(named) < _PARALLEL:
        normal = -normal
    axes = OCS(normal.round(12))
    return np.array([axes.ux.xyz, axes.uy.xyz]).T
