"""Outlines that countless things share. At some slant any ellipse is any other, and so is any quadrilateral."""

import math
from enum import IntEnum

import cv2
import numpy as np

from recognition.appearance.signatures import whitened_frame

ROUND, FOUR_SIDED = 0.985, 0.88  # of the area that an ellipse of its moments has, and of a quadrilateral round it
MOST_PLAIN_HOLES = 1


class Plainness(IntEnum):
    TELLING, ELLIPSE, QUADRILATERAL = range(3)


def is_round(rim: np.ndarray) -> bool:
    return cv2.contourArea(rim.astype(np.float32)) > ROUND * 4 * math.pi * np.linalg.det(whitened_frame(rim))


def plainness_of(rim: np.ndarray) -> Plainness:
    """The rim is in unit coordinates."""
    if is_round(rim):
        return Plainness.ELLIPSE
    hull = cv2.convexHull(rim := rim.astype(np.float32))
    corners = cv2.approxPolyN(1000 * hull, 4) / 1000 if len(hull) > 4 else hull
    four_sided = cv2.contourArea(rim) > FOUR_SIDED * cv2.contourArea(corners)
    return Plainness.QUADRILATERAL if four_sided else Plainness.TELLING
