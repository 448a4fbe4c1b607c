"""Shapes that are drawn with lines and arcs, and how far a copy of one lies from it."""

import io
from dataclasses import replace
from functools import cache

import numpy as np
import shapely
from scipy.spatial import KDTree

from recognition import Outline
from recognition.geometry.transforms import fit_similarities, project, similarity
from recognition.reading import examine
from recognition.synthetic.benches import SHEET
from recognition.synthetic.layout import points_along
from tests.benches import BRACKET, LIGHT_TABLE, RING, part, photo


def disc(x, y, radius):
    return shapely.Point(x, y).buffer(radius, quad_segs=64)


GASKET = shapely.union_all([disc(0, 0, 28), disc(-42, 0, 11), disc(42, 0, 11)]).convex_hull - shapely.union_all(
    [disc(0, 0, 19), disc(-42, 0, 4.5), disc(42, 0, 4.5)]
)
SLOTTED = shapely.box(6, 6, 84, 44).buffer(6, quad_segs=32) - shapely.union_all(
    [
        shapely.LineString([(20, 14), (50, 14)]).buffer(3, quad_segs=32),
        shapely.box(58, 26, 78, 40),
        shapely.box(30, 42, 42, 60),
        disc(14, 36, 1.5),
    ]
)
FLANGE = disc(0, 0, 40) - shapely.union_all(
    [disc(0, 0, 22), *(disc(31 * np.cos(a), 31 * np.sin(a), 3) for a in (0, 2, 4))]
)
SHAPES = {"gasket": GASKET, "slotted": SLOTTED, "bracket": BRACKET, "flange": FLANGE}
SIX_PER_MM = replace(SHEET, size=(2200, 1650), px_per_mm=6.0, shadow=0)


@cache
def backlit():
    return photo([part("gasket", GASKET), part("ring", RING)], LIGHT_TABLE, size=(1000, 800), px_per_mm=6).scene


def read_back(dxf):
    return [part.outline for part in examine(io.BytesIO(dxf), "copy.dxf").parts]


def distance(copy, shape):
    """The Hausdorff distance in mm from a shape with y down, once the copy is turned and shifted onto it."""
    truth = Outline.from_polygon(shape).transformed(np.diag([1.0, -1, 1]))
    points, targets = points_along(copy, 400), KDTree(points_along(truth, 20_000))

    def improved(pose, rounds):
        for _ in range(rounds):
            distances, nearest = targets.query(project(pose, points))
            [fit] = fit_similarities(points[None], targets.data[nearest][None])
            turn = similarity(1, np.degrees(np.arctan2(fit[1, 0], fit[0, 0])))
            pose = similarity(shift=targets.data[nearest].mean(0)) @ turn @ similarity(shift=-points.mean(0))
        return distances.mean(), pose

    centred = similarity(shift=-points.mean(0))
    starts = [similarity(1, degrees, targets.data.mean(0)) @ centred for degrees in np.arange(0, 360, 2.5)]
    best = sorted(starts, key=lambda pose: targets.query(project(pose, points[::4]))[0].mean())[:3]
    placed = copy.transformed(min((improved(pose, 80) for pose in best), key=lambda each: each[0])[1])
    pairs = ((placed, truth), (truth, placed))
    return max(
        shapely.distance(shapely.points([*points_along(one, 1000), *one.packed[0]]), other.polygon.boundary).max()
        for one, other in pairs
    )
