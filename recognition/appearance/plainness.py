"""Outlines that countless things share. At some slant any ellipse is any other, and so is any quadrilateral."""

import math
from enum import IntEnum

import cv2
import numpy as np
import shapely

from recognition.appearance.signatures import whitened_frame
from recognition.geometry.transforms import project

ROUND, FOUR_SIDED = 0.985, 0.84  # of the area that an ellipse of its moments has, and of a quadrilateral round it
MOST_PLAIN_HOLES = 1
# So much of a rim, so many radii off its plain shape, is more than round corners and ragged tracing.
DEPARTING, OFF_THE_ELLIPSE, OFF_THE_SIDES = 0.12, 0.04, 0.07
SEEN_HOLE, SEEN_DEPARTURES = 0.7, 0.9


class Plainness(IntEnum):
    TELLING, ELLIPSE, QUADRILATERAL = range(3)


def is_round(rim: np.ndarray) -> bool:
    return cv2.contourArea(rim.astype(np.float32)) > ROUND * 4 * math.pi * np.linalg.det(whitened_frame(rim))


def plainness_of(points: np.ndarray, ring_starts: np.ndarray, seen: np.ndarray, finest: float = 0) -> Plainness:
    """Of an outline's evenly spaced points in unit coordinates.

    Holes and notches count only where they are seen, and notches only if they are deeper than `finest`.
    """
    rim = np.ascontiguousarray(points[: ring_starts[1]], np.float32)
    seen_rim, *holes = np.split(seen, ring_starts[1:-1])
    if sum(hole.mean() > SEEN_HOLE for hole in holes if len(hole)) > MOST_PLAIN_HOLES or len(rim) < 4:
        return Plainness.TELLING
    kind, departing = _nearest_plain_shape(rim, finest)
    return Plainness.TELLING if departing.mean() > DEPARTING and seen_rim[departing].mean() > SEEN_DEPARTURES else kind


def _nearest_plain_shape(rim: np.ndarray, finest: float) -> tuple[Plainness, np.ndarray]:
    """And which points lie off it."""
    if is_round(rim):
        radii = np.hypot(*project(np.linalg.inv(whitened_frame(rim)), rim).T)
        return Plainness.ELLIPSE, np.abs(radii / np.median(radii) - 1) > max(OFF_THE_ELLIPSE, finest / 2)
    hull = cv2.convexHull(rim)
    corners = cv2.approxPolyN(1000 * hull, 4) / 1000 if len(hull) > 4 else hull
    if cv2.contourArea(rim) <= FOUR_SIDED * cv2.contourArea(corners):
        return Plainness.TELLING, np.zeros(len(rim), bool)
    sides = shapely.linearrings(corners.reshape(-1, 2))
    return Plainness.QUADRILATERAL, ~shapely.dwithin(sides, shapely.points(rim), max(OFF_THE_SIDES, finest))
