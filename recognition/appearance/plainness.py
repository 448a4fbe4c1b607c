"""Outlines that countless things share. At some slant any ellipse is any other, and so is any quadrilateral."""

import math
from typing import Literal

import cv2
import numpy as np

from recognition.appearance.signatures import whitened_frame

ROUND, FOUR_SIDED = 0.985, 0.88  # of the area that an ellipse of its moments has, and of a quadrilateral round it


def is_round(rim: np.ndarray) -> bool:
    return cv2.contourArea(rim.astype(np.float32)) > ROUND * 4 * math.pi * np.linalg.det(whitened_frame(rim))


def plain_shape(rim: np.ndarray) -> Literal["ellipse", "quadrilateral"] | None:
    """The rim is in unit coordinates."""
    if is_round(rim):
        return "ellipse"
    hull = cv2.convexHull(rim := rim.astype(np.float32))
    corners = cv2.approxPolyN(1000 * hull, 4) / 1000 if len(hull) > 4 else hull
    return "quadrilateral" if cv2.contourArea(rim) > FOUR_SIDED * cv2.contourArea(corners) else None
