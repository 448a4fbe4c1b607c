"""Named points on a part, such as where a gripper takes it or a datum."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
import shapely

from recognition.errors import InputError
from recognition.geometry.outlines import Outline, Points
from recognition.geometry.transforms import project

PICK = "pick"  # every part has this one
MAX_POINTS, LONGEST_NAME = 32, 40
FARTHEST = 10  # diameters from the part. A datum may lie off it, but one that far is in other coordinates
DEEP_ENOUGH = 0.9  # of the greatest distance from an edge
_RASTER, _SHIFT = 191, 4
_THIN = 3  # pixels of depth, below which the raster cannot tell where the material is


def checked_points(data: Any) -> dict[str, tuple[float, float]]:
    """From JSON such as `{"pick": [12, 30.5]}`."""
    if not isinstance(data, Mapping) or len(data) > MAX_POINTS:
        raise InputError(f'give at most {MAX_POINTS} points by name, like {{"pick": [12, 30]}}')
    points = {}
    for name, place in data.items():
        if not (isinstance(name, str) and len(name) <= LONGEST_NAME and re.fullmatch(r"\w([\w .-]*\w)?", name)):
            raise InputError(
                f"a point cannot be named {str(name)[: 2 * LONGEST_NAME]!r}; give up to {LONGEST_NAME} letters and "
                "digits, with any spaces, dots or hyphens between them"
            )
        try:
            x, y = (float(+value) for value in place)  # which no text passes
        except (TypeError, ValueError, OverflowError):
            x = y = np.nan
        if not (abs(x) < 1e12 and abs(y) < 1e12):
            raise InputError(f"the point {name!r} has no place; give it as [x, y]")
        points[name] = x, y
    return points


def with_points(outline: Outline, points: Any) -> Outline:
    """The outline with these as its named points, each [x, y] in its own coordinates."""
    checked = checked_points(points)
    for name, place in checked.items():
        if outline.polygon.distance(shapely.Point(place)) > FARTHEST * outline.diameter:
            raise InputError(f"the point {name!r} lies far from the part; give it in the file's own coordinates")
    return replace(outline, points=checked)


def all_points(outline: Outline) -> Points:
    """Its named points, the pick point first."""
    return {PICK: outline.points.get(PICK) or default_pick(outline), **outline.points}


def placed_points(transform: np.ndarray, points: Points) -> Points:
    return dict(zip(points, map(tuple, project(transform, np.array(list(points.values()))).tolist()), strict=True))


def points_to_json(points: Points) -> dict[str, list[float]]:
    return {name: [round(x, 3), round(y, 3)] for name, (x, y) in points.items()}


def default_pick(outline: Outline) -> tuple[float, float]:
    """Of the places deep in the material and outside the zones, the one nearest to the centre of its area."""
    low, centre = outline.rings[0].min(0), np.array(outline.polygon.centroid.coords[0])
    zoom = _RASTER / (outline.rings[0].max(0) - low).max()
    raster = np.zeros((_RASTER + 3, _RASTER + 3), np.uint8)
    for rings, value in [(outline.rings, 1), *(([zone], 0) for zone in outline.zones)]:
        corners = [(((ring - low) * zoom + 1).clip(-1e6, 1e6) * 2**_SHIFT + 0.01).astype(np.int32) for ring in rings]
        cv2.fillPoly(raster, corners, value, shift=_SHIFT)
    depths = cv2.distanceTransform(raster, cv2.DIST_L2, cv2.DIST_MASK_5)
    if depths.max() < _THIN:
        circle = shapely.maximum_inscribed_circle(shapely.make_valid(outline.polygon, method="structure"))
        return circle.coords[0]
    deep = cv2.findNonZero((depths >= DEEP_ENOUGH * depths.max()).view(np.uint8)).reshape(-1, 2)
    # A symmetric part has several such places. The slight bias keeps rounding from choosing among them.
    distances = np.hypot(*(deep - 1 - (centre - low) * zoom - (0.031, 0.017)).T)
    x, y = (centre if distances.min() < 1 else low + (deep[distances.argmin()] - 1) / zoom).tolist()
    return x, y
