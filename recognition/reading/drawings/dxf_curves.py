"""DXF entities to polylines (n, 3) in world coordinates."""

import math
from typing import Any

import numpy as np
from ezdxf import path

from recognition.reading.drawings.strokes import check_finite, check_point_count, shares

FILL_TYPES = frozenset({"HATCH", "MPOLYGON"})
CURVE_TYPES = frozenset({"LINE", "ARC", "CIRCLE", "ELLIPSE", "SPLINE", "LWPOLYLINE", "POLYLINE"}) | FILL_TYPES

_SPLINE_FRAME_VERTEX = 16  # a flag: it steers a smoothed polyline and does not lie on it


def flatten(entity: Any, fineness: int) -> list[np.ndarray]:
    """`fineness` is the number of steps in a whole turn."""
    kind, dxf = entity.dxftype(), entity.dxf
    if kind == "LINE":
        runs = [np.array([dxf.start.xyz, dxf.end.xyz])]
    elif kind in ("ARC", "CIRCLE"):
        start, sweep = (dxf.start_angle, dxf.end_angle - dxf.start_angle) if kind == "ARC" else (0, 360)
        angles = _sweep(math.radians(start), math.radians(sweep), fineness)
        points = complex(dxf.center.x, dxf.center.y) + abs(dxf.radius) * np.exp(1j * angles)
        runs = [_in_world(entity, points, dxf.center.z)]
    elif kind == "ELLIPSE":
        angles = _sweep(dxf.start_param, dxf.end_param - dxf.start_param, fineness)[:, None]
        runs = [dxf.center.xyz + np.cos(angles) * dxf.major_axis.xyz + np.sin(angles) * entity.minor_axis.xyz]
    elif kind == "SPLINE":
        runs = [_spline(entity, fineness)]
    elif kind == "LWPOLYLINE":
        runs = [_in_world(entity, _bulged(entity.get_points("xyb"), entity.closed, fineness), dxf.elevation)]
    elif kind == "POLYLINE":
        runs = _polyline(entity, fineness)
    else:
        edges = [edge for edge in path.from_hatch(entity) if len(edge)]
        runs = [np.array([point.xyz for point in edge.flattening(math.inf, fineness // 8)]) for edge in edges]
    for points in runs:
        check_finite(points)
    return [points for points in runs if len(points) > 1]


def _sweep(start: float, sweep: float, fineness: int) -> np.ndarray:
    """Angles anticlockwise from the start. Ends that are a whole turn apart make a whole turn."""
    if abs(sweep) > 1e-9:
        sweep = sweep % math.tau if sweep % math.tau > 1e-6 else math.tau
    return start + sweep * shares(sweep, fineness)


def _in_world(entity: Any, points: np.ndarray, elevation: float) -> np.ndarray:
    """From the entity's own plane, which a mirrored entity sees from behind."""
    local = np.empty((len(points), 3))
    local[:, 0], local[:, 1], local[:, 2] = points.real, points.imag, elevation
    axes = entity.ocs()
    return local @ np.array([axes.ux.xyz, axes.uy.xyz, axes.uz.xyz]) if axes.transform else local


def _bulged(vertices: list[Any], closed: bool, fineness: int) -> np.ndarray:
    """Complex points from (x, y, bulge), where the bulge is the tangent of a quarter of the next side's turn."""
    x, y, bulges = np.array(vertices + vertices[:1] if closed else vertices, float).reshape(-1, 3).T
    corners, turns = x + 1j * y, 4 * np.arctan(bulges[:-1])
    if not turns.any():
        return corners
    steps = np.maximum(1, np.ceil(np.abs(turns) / math.tau * fineness)).astype(int)
    check_point_count(steps.sum())
    side = np.repeat(np.arange(len(turns)), steps)
    share = (np.arange(len(side)) - (steps.cumsum() - steps)[side]) / steps[side]
    turn = np.where(np.abs(turns) < 1e-9, 1e-9, turns)[side]
    along = np.sin(share * turn / 2) / np.sin(turn / 2) * np.exp(0.5j * turn * (share - 1))
    return np.append(corners[side] + along * np.diff(corners)[side], corners[-1])


def _polyline(entity: Any, fineness: int) -> list[np.ndarray]:
    vertices = [vertex.dxf for vertex in entity.vertices if not vertex.dxf.flags & _SPLINE_FRAME_VERTEX]
    if entity.is_2d_polyline:
        rows = [(vertex.location.x, vertex.location.y, vertex.bulge) for vertex in vertices]
        return [_in_world(entity, _bulged(rows, entity.is_closed, fineness), entity.dxf.elevation[2])]
    if entity.is_3d_polyline:
        return [np.array([each.location.xyz for each in (vertices + vertices[:1] if entity.is_closed else vertices)])]
    return []


def _spline(entity: Any, fineness: int) -> np.ndarray:
    """De Boor's algorithm on all the points at once; ezdxf takes them one by one."""
    spline = entity.construction_tool()
    degree, knots = spline.degree, np.array(spline.knots())
    controls = np.array([(*point.xyz, 1) for point in spline.control_points])
    spans = np.array([span for span in range(degree, len(controls)) if knots[span + 1] > knots[span]])
    if spline.is_rational:
        controls *= np.array(spline.weights())[:, None]
    steps = 1 if degree == 1 else max(4, min(fineness // 8, 40 * fineness // len(spans)))
    check_point_count(len(spans) * steps * degree**2)
    span = np.append(np.repeat(spans, steps), spans[-1])
    share = np.append(np.tile(np.arange(steps) / steps, len(spans)), 1)
    at = (knots[span] + share * (knots[span + 1] - knots[span]))[:, None]
    numbers = span[:, None] + np.arange(-degree, 1)
    points = controls[numbers]
    for level in range(1, degree + 1):
        low, high = knots[numbers[:, level:]], knots[numbers[:, level:] + degree + 1 - level]
        points = points[:, :-1] + ((at - low) / (high - low))[..., None] * np.diff(points, axis=1)
    run = points[:, 0, :3] / points[:, 0, 3:]
    return np.vstack([run, run[:1]]) if entity.closed else run
