"""Scenes with parts at chosen poses."""

import cv2
import numpy as np
import shapely

from recognition.geometry.outlines import Outline
from recognition.geometry.transforms import similarity
from recognition.synthetic.raster import coverage

FLIP = np.diag([-1.0, 1, 1])


def pose(x, y, scale=2.2, degrees=0):
    return similarity(scale, degrees, (x, y))


def backlit(*outlines, size=(640, 480), ink=30, light=220, blur=0.8):
    """Outlines, already in scene pixels, on a light table."""
    covered = np.max([coverage(list(outline.rings), size) for outline in outlines], axis=0)
    picture = cv2.GaussianBlur(light + (ink - light) * covered, (0, 0), blur)
    return np.clip(picture + np.random.default_rng(0).normal(0, 1.5, picture.shape), 0, 255).round().astype(np.uint8)


def disc(x, y, radius):
    return shapely.Point(x, y).buffer(radius, quad_segs=32)


def shape(polygon, *cuts):
    return Outline.from_polygon(polygon.difference(shapely.union_all(cuts)))


LATCH = shapely.Polygon(
    [(-45, -30), (45, -30), (45, -5), (25, -5), (25, 8), (38, 8), (30, 30), (-5, 30), (-15, 12), (-27, 26), (-45, 20)]
).difference(disc(-28, -12, 6))
