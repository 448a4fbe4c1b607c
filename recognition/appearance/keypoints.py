"""SIFT keypoints. A face is described at several slants, as in ASIFT (Morel and Yu), and a scene only as it is."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import cv2
import numpy as np

from recognition.appearance.fields import lay_grid
from recognition.appearance.templates import Appearance
from recognition.geometry.transforms import project, similarity

DESCRIBED_SIDE = 140  # pixels along a square as large as the face
TILT = 1.6  # a slant of about 50 degrees
SLANTS = ((1.0, 0), (TILT, 0), (TILT, 45), (TILT, 90), (TILT, 135))  # each with the direction that it shortens
MOST_IN_A_SLANT = 150
FAINTEST = 0.02  # half of Lowe's threshold, since a dark board has little contrast
BUCKET = 24  # pixels
_BORDER = 6


class Keypoints(NamedTuple):
    descriptors: np.ndarray  # (n, 128), of unit length
    frames: np.ndarray  # (n, 3, 3): from each one's own patch to where it was found


def find_keypoints(grey: np.ndarray, mask: np.ndarray, most: int) -> Keypoints:
    """The strongest of each bucket, since a bold ground would crowd out a faint print."""
    # Describing them all costs less than building the scale space again for the chosen.
    points, descriptors = cv2.SIFT.create(contrastThreshold=FAINTEST).detectAndCompute(grey, mask)
    strongest = np.argsort([-point.response for point in points], kind="stable")
    counters: dict[tuple[float, float], count[int]] = defaultdict(count)
    ranks = [next(counters[x // BUCKET, y // BUCKET]) for x, y in (points[number].pt for number in strongest)]
    chosen = strongest[np.argsort(ranks, kind="stable")[:most]]
    return Keypoints(*(each[chosen] for each in _described(points, descriptors)))


def _described(points: Sequence[cv2.KeyPoint], descriptors: np.ndarray) -> Keypoints:
    """With RootSIFT descriptors (Arandjelović and Zisserman)."""
    if not points:
        return Keypoints(np.zeros((0, 128), np.float32), np.zeros((0, 3, 3)))
    x, y, size, angle = np.array([(*point.pt, point.size, math.radians(point.angle)) for point in points]).T
    cos, sin, zero = size * np.cos(angle), size * np.sin(angle), np.zeros_like(x)
    frames = np.stack([cos, -sin, x, sin, cos, y, zero, zero, zero + 1], 1).reshape(-1, 3, 3)
    return Keypoints(np.sqrt(descriptors / (descriptors.sum(1, keepdims=True) + 1e-6)), frames)


def keypoints_of(appearance: Appearance) -> Keypoints:
    """In unit coordinates."""
    (pyramid, pixels_from_unit), found = appearance.picture, []
    sift = cv2.SIFT.create(MOST_IN_A_SLANT, contrastThreshold=FAINTEST)
    for tilt, degrees in SLANTS:
        slanted = np.diag([tilt**-0.5, tilt**0.5, 1]) @ similarity(DESCRIBED_SIDE / appearance.side, degrees)
        rim = project(slanted, appearance.rings[0])
        slanted[:2, 2] = _BORDER - rim.min(0)
        columns, rows = np.ceil(np.ptp(rim, axis=0) + 2 * _BORDER).astype(int).tolist()
        unit_from_slanted = np.linalg.inv(slanted)
        grey = pyramid.window(pixels_from_unit @ unit_from_slanted, (rows, columns))
        mask = lay_grid(appearance.rings, appearance.zones, unit_from_slanted, (rows, columns), 2).mask.astype(np.uint8)
        descriptors, frames = _described(*sift.detectAndCompute(grey, mask))
        found.append((descriptors, unit_from_slanted @ frames))
    return Keypoints(*map(np.concatenate, zip(*found, strict=True)))
