"""DXF entities to polylines (n, 3) in world coordinates."""

import math
from typing import Any

import numpy as np
from ezdxf import path
from ezdxf.acis import api as acis

from recognition.reading.drawings.strokes import check_finite, check_point_count, shares

FILL_TYPES = frozenset({"HATCH", "MPOLYGON", "SOLID", "TRACE"})
CURVE_TYPES = frozenset({"LINE", "ARC", "CIRCLE", "ELLIPSE", "SPLINE", "LWPOLYLINE", "POLYLINE", "REGION"}) | FILL_TYPES

_SPLINE_FRAME_VERTEX = 16  # a flag: it steers a smoothed polyline and does not lie on it
_TEXT_BOX = 8  # a flag of a hatch's boundary: it only keeps the pattern off a text


def flatten(entity: Any, fineness: int) -> list[np.ndarray] | None:
    """`fineness` is the number of steps in a whole turn. None for a mesh, or a region with curved edges."""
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
        by_fit_points = entity.closed and not entity.control_point_count() and entity.fit_point_count() > 2
        runs = [_periodic_spline(np.array(entity.fit_points), fineness) if by_fit_points else _spline(entity, fineness)]
    elif kind == "LWPOLYLINE":
        runs = [_in_world(entity, _bulged(entity.get_points("xyb"), entity.closed, fineness), dxf.elevation)]
    elif kind in ("POLYLINE", "REGION"):
        if not (runs := _region(entity) if kind == "REGION" else _polyline(entity, fineness)):
            return None
    elif kind in ("SOLID", "TRACE"):
        runs = [np.array([point.xyz for point in entity.wcs_vertices(close=True)])]
    else:
        runs = _hatch(entity, fineness)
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


def _hatch(entity: Any, fineness: int) -> list[np.ndarray]:
    boundaries = (each for each in entity.paths if not each.path_type_flags & _TEXT_BOX)
    paths = (path.from_hatch_boundary_path(each, entity.ocs(), entity.dxf.elevation.z) for each in boundaries)
    edges = [edge for each in paths for edge in each.sub_paths() if len(edge)]
    rings = [[point.xyz for point in edge.flattening(math.inf, fineness // 4)] for edge in edges]
    return [np.array(ring + ring[:1]) for ring in rings]


def _region(entity: Any) -> list[np.ndarray]:
    """Its edges, if all are straight: ezdxf reads no other curve of ACIS."""
    runs = []
    for body in acis.load_dxf(entity):
        faces = [face for lump in body.lumps() for shell in lump.shells() for face in shell.faces()]
        edges = [coedge.edge for face in faces for loop in face.loops() for coedge in loop.coedges()]
        if any(edge.curve.type != "straight-curve" for edge in edges):
            return []
        for edge in edges:
            ends = [edge.start_vertex.point.location, edge.end_vertex.point.location]
            placed = ends if body.transform.is_none else body.transform.matrix.transform_vertices(ends)
            runs.append(np.array([point.xyz for point in placed]))
    return runs


def _periodic_spline(points: np.ndarray, fineness: int) -> np.ndarray:
    """The closed cubic through fit points, by chord length as CAD programs draw it. ezdxf leaves it open."""
    points = points[np.linalg.norm(points - np.roll(points, 1, 0), axis=1) > 1e-9 * np.ptp(points)]
    chords = np.roll(points, -1, 0) - points
    after = np.linalg.norm(chords, axis=1, keepdims=True)
    before, slopes = np.roll(after, 1, 0), chords / after
    wanted, tangents = 3 * (after * np.roll(slopes, 1, 0) + before * slopes), slopes
    for _ in range(40):  # Jacobi's method halves the error each time
        neighbours = after * np.roll(tangents, 1, 0) + before * np.roll(tangents, -1, 0)
        tangents = (wanted - neighbours) / (2 * (before + after))
    steps = max(4, min(fineness // 4, 40 * fineness // len(points)))
    check_point_count(steps * len(points))
    share = (np.arange(steps) / steps)[:, None, None]
    bow = after * ((1 - share) * (tangents - slopes) - share * (np.roll(tangents, -1, 0) - slopes))
    run = (points + share * chords + share * (1 - share) * bow).swapaxes(0, 1).reshape(-1, 3)
    return np.vstack([run, run[:1]])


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
