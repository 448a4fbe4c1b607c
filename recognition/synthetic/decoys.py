"""Things that are no part, although a piece of each has the shape of a plain one. All are in that shape's units."""

from typing import NamedTuple

import numpy as np
import shapely
from shapely import affinity

from recognition.synthetic.drafting import Rng, bar, disc, largest, rounded
from recognition.synthetic.goods import polyomino
from recognition.synthetic.plates import draw_blank
from recognition.synthetic.shapes import DIAMETER, figure


class Decoy(NamedTuple):
    body: shapely.Polygon
    marks: tuple[shapely.Geometry, ...] = ()  # of other colours than the body
    domed: bool = False
    heights: tuple[float, float] = (0.003, 0.03)  # shares of its diameter


def grown(shape: shapely.Polygon, rng: Rng) -> Decoy:
    """The shape as the shaft, head or arm of something larger."""
    corners = shapely.get_coordinates(shape.exterior)
    reach = np.hypot(*corners.T)
    joint = corners[rng.choice(len(corners), p=reach**4 / (reach**4).sum())]
    size = DIAMETER * rng.uniform(0.2, 0.5)
    if rng.random() < 0.5:
        rest = bar(
            0.9 * joint, joint * rng.uniform(1.8, 3), size * rng.uniform(0.15, 0.5), rng.choice(["flat", "round"])
        )
    else:
        rest = affinity.translate(affinity.scale(draw_blank(rng), size, size, origin=(0, 0)), *joint)
    body = largest(shape | rest | disc(joint, 0.1 * size))
    return Decoy(body, (rest,) if rng.random() < 0.4 and not shape.interiors else (), rng.random() < 0.4)


def lopped(shape: shapely.Polygon, rng: Rng) -> Decoy:
    """The shape without its head, its arm or its end."""
    left, top, right, bottom = shape.bounds
    across, along = (bottom - top) * rng.uniform(0.15, 0.3), (right - left) * rng.uniform(0.15, 0.3)
    kept = (left, top + across, right, bottom - across) if rng.random() < 0.6 else (left + along, top, right, bottom)
    body = largest(shapely.Polygon(shape.exterior) & shapely.box(*kept))
    return Decoy(body, (), rng.random() < 0.3)


def blind(shape: shapely.Polygon, rng: Rng) -> Decoy:
    """A coin, cap or button: its middle has another colour or a ring, and is no hole."""
    middle = disc(shape.centroid.coords[0], DIAMETER * rng.uniform(0.1, 0.4))
    marks = (middle if rng.random() < 0.5 else middle.boundary.buffer(rng.uniform(1, 4)),)
    return Decoy(shape.convex_hull, marks[: rng.integers(2)], heights=(0.003, 0.1))


def window(shape: shapely.Polygon, rng: Rng) -> Decoy:
    """A frame or stencil, with the shape cut out of it."""
    return Decoy(largest(_panel(shape, rng) - shapely.Polygon(shape.exterior)))


def label(shape: shapely.Polygon, rng: Rng) -> Decoy:
    """A box, card or circuit board, with the shape drawn among bars and dots."""
    panel = _panel(shape, rng)
    spots = rng.uniform(panel.bounds[:2], panel.bounds[2:], (rng.integers(6, 40), 2))
    halves = np.exp(rng.uniform(0, 2.8, spots.shape))
    bars = shapely.union_all(shapely.box(*(spots - halves).T, *(spots + halves).T))
    dots = shapely.multipoints(rng.permuted(spots[:8], axis=0)).buffer(rng.uniform(2, 8))
    return Decoy(panel, (bars, dots, shape.boundary.buffer(rng.uniform(0.3, 1.2))))


def rod(shape: shapely.Polygon, rng: Rng) -> Decoy:
    """A pen, battery or brush, whose bands, clip and highlight look like bars and nails."""
    length, radius = DIAMETER * rng.uniform(0.5, 1), DIAMETER * rng.uniform(0.04, 0.14)
    barrel = rounded(shapely.box(-length, -radius, length, radius), radius * rng.uniform(0.1, 0.8))
    tip = (
        disc((0.9 * length, 0), 0.8 * radius) | disc((length + radius * rng.uniform(0, 4), 0), radius / 4)
    ).convex_hull
    start, end = np.sort(rng.uniform(-length, length, 2))
    cap = shapely.box(-2 * length, -radius, length * rng.uniform(-0.8, 0), radius)
    clip = bar((start, 0), (end + 1, 0), radius * rng.uniform(0.15, 0.5), "flat")
    return Decoy(largest(barrel | tip), (cap, clip)[: rng.integers(1, 3)], True)


def cable(shape: shapely.Polygon, rng: Rng) -> Decoy:
    """A lead with a plug, nearly straight for long stretches."""
    path = np.cumsum(np.exp(1j * np.cumsum(rng.normal(0, 0.03, 40).cumsum() / 3))) * DIAMETER / 14
    points, radius = np.c_[path.real, path.imag], rng.uniform(1, 4)
    plug = bar(points[0], points[3], radius * rng.uniform(1.5, 3), "square")
    return Decoy(largest(shapely.LineString(points).buffer(radius) | plug), (plug,), True)


def toy(shape: shapely.Polygon, rng: Rng) -> Decoy:
    """Something with limbs and patches of colour, such as a model or a hand."""
    patches = shapely.multipoints(rng.normal(0, 25, (rng.integers(1, 9), 2))).buffer(rng.uniform(3, 14))
    return Decoy(figure(rng).polygon, (patches,), True)


def block(shape: shapely.Polygon, rng: Rng) -> Decoy:
    """Something tall and square, whose walls and shadows look like strips and nails."""
    return Decoy(polyomino(rng).polygon, heights=(0.02, 0.15))


def _panel(shape: shapely.Polygon, rng: Rng) -> shapely.Polygon:
    margins = DIAMETER * rng.uniform(0.08, 0.5, 4) * (-1, -1, 1, 1)
    return rounded(shapely.box(*(shape.bounds + margins)), rng.choice([0, 2, 8]))


DECOYS = (*(grown, lopped, blind) * 3, *(label, rod, block) * 2, window, cable, toy)
