"""Scenes with parts at chosen poses."""

import cv2
import numpy as np
import shapely

from recognition import Index, Outline, Part, recognize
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
HOOK = shapely.Polygon([(-40, -30), (40, -30), (40, 0), (10, 0), (10, 12), (25, 30), (-25, 30), (-40, 5)])


def index_of(**polygons):
    return Index.train([Part(name, (shape(polygon),)) for name, polygon in polygons.items()])


def names(index, pixels):
    return sorted(each.part for each in recognize(index, pixels).detections)


def painted(ground, *layers, size=(640, 480)):
    """Each layer is a polygon, its pose and its grey level."""
    picture = np.full(size[::-1], float(ground))
    for polygon, placement, grey in layers:
        picture += (grey - picture) * coverage(list(shape(polygon).transformed(placement).rings), size)
    noise = np.random.default_rng(0).normal(0, 1.5, picture.shape)
    return np.clip(cv2.GaussianBlur(picture, (0, 0), 0.8) + noise, 0, 255).round().astype(np.uint8)
