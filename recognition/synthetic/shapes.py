"""Seeded makers of shapes. Each gives an outline centred on the origin and `DIAMETER` across."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import shapely
from shapely import affinity

from recognition.geometry.outlines import Outline, Part
from recognition.synthetic import plates
from recognition.synthetic.drafting import Rng, bar, disc, largest, on_circle, rounded

Maker = Callable[[Rng], Outline]

DIAMETER = 100.0  # of the smallest circle round the shape


def plate(rng: Rng, kind: str | None = None) -> Outline:
    """A laser-cut bracket, lever, gusset, gasket or panel: that `kind`, or any."""
    return standard(plates.draw_plate(rng, kind))


def tag(rng: Rng) -> Outline:
    """A plain blank with a few notches, tabs or holes."""
    return standard(plates.draw_tag(rng))


def blank(rng: Rng) -> Outline:
    """A convex shape with no features at all."""
    return standard(plates.draw_blank(rng))


def hook(rng: Rng) -> Outline:
    """A clip, hook or handle: a smooth strip of changing width, bent up to most of a turn."""
    along = np.linspace(0, 1, 40)
    bends = rng.choice([0, 2, 4, 5]) * (1 + rng.uniform(0, 0.6) * np.sin(rng.uniform(2, 7) * along + rng.uniform(0, 7)))
    path = np.cumsum(on_circle(np.cumsum(bends) / len(along), 4 / len(along)), axis=0)
    widest = rng.uniform(0.1, 0.4 if bends.any() else 0.7)
    widths = widest * np.interp(along, np.linspace(0, 1, 5), rng.uniform(0.4, 1, 5))
    beads = [disc(point, width) for point, width in zip(path, widths, strict=True)]
    return standard(largest(shapely.union_all([a.union(b).convex_hull for a, b in pairwise(beads)])))


def paddle(rng: Rng) -> Outline:
    """A key, spoon or mallet: a large plain head, which much else resembles, on a neck that may have knobs."""
    head = disc((0, 0), 1) if rng.random() < 0.5 else plates.draw_blank(rng)
    length, width = rng.uniform(1.8, 5), rng.uniform(0.1, 0.45)
    knobs = [disc((along, 0), rng.uniform(0.25, 0.9)) for along in (rng.uniform(1, 1.6), length) if rng.random() < 0.5]
    body = shapely.union_all([head, bar((0, 0), (length, 0), width), *knobs])
    return standard(largest(rounded(body, rng.choice([0.02, 0.08]))))


def polygon(rng: Rng) -> Outline:
    """A non-convex polygon of 6 to 12 sides: a triangle whose sides are broken inwards or outwards in turn."""
    sides = rng.integers(6, 13)
    while True:
        corners = on_circle(np.array([0, 2.1, 4.2]) + rng.uniform(-0.4, 0.4, 3), 1)
        for _ in range(80):
            steps = np.roll(corners, -1, axis=0) - corners
            lengths = np.hypot(*steps.T)
            side = rng.choice(len(corners), p=lengths**3 / (lengths**3).sum())
            along, out = rng.uniform(0.25, 0.75), rng.uniform(-0.45, 0.6)
            corner = corners[side] + along * steps[side] + out * steps[side, ::-1] * (1, -1)
            broken = np.insert(corners, side + 1, corner, axis=0)
            if _has_clear_corners(broken):
                corners = broken
            if len(corners) == sides:
                shape = shapely.Polygon(corners)
                if shape.area < 0.9 * shape.convex_hull.area:
                    return standard(shape)
                break


def _has_clear_corners(corners: np.ndarray) -> bool:
    steps = (np.roll(corners, -1, axis=0) - corners) @ (1, 1j)
    turns = np.abs(np.angle(steps / np.roll(steps, 1), deg=True))
    if turns.min() < 22 or turns.max() > 150 or np.abs(steps).min() < 0.3:
        return False
    shape = shapely.Polygon(corners)
    return shape.is_valid and shape.minimum_clearance > 0.2


def figure(rng: Rng) -> Outline:
    """A creature or tool: a bent body with limbs, some thin, some forked or ending in a knob."""
    spine, girths = _limb(rng, np.zeros(2), 0, rng.uniform(0.6, 1.3), rng.uniform(0.09, 0.3))
    limbs = [(spine, girths)]
    for _ in range(rng.integers(3, 9)):
        stem, widths = limbs[0] if rng.random() < 0.75 else limbs[rng.integers(len(limbs))]
        joint = rng.integers(len(stem))
        width = min(widths[joint], rng.choice([0.025, 0.05, 0.08, 0.13]))
        limbs.append(_limb(rng, stem[joint], rng.uniform(0, 2 * np.pi), widths[joint] + rng.uniform(0.1, 0.6), width))
    beads = [shapely.buffer(shapely.points(path), radii, quad_segs=5) for path, radii in limbs]
    links = np.concatenate([np.c_[row[:-1], row[1:]] for row in beads])
    body = largest(shapely.union_all(shapely.convex_hull(shapely.geometrycollections(links))))
    blend = rng.uniform(0.01, 0.05)
    body = shapely.Polygon(body.buffer(blend, quad_segs=4).buffer(-blend, quad_segs=6).union(body).buffer(0).exterior)
    points = shapely.get_coordinates(body.exterior.segmentize(0.012))
    for _ in range(3):  # gentle waves make the sides of the limbs unlike each other
        points = points + 0.009 * np.sin(points @ rng.normal(0, 9, (2, 2)) + rng.uniform(0, 7, 2))
    return standard(largest(shapely.Polygon(points).buffer(0)).simplify(0.0002))


def _limb(rng: Rng, root: np.ndarray, heading: float, length: float, width: float) -> tuple[np.ndarray, np.ndarray]:
    along = np.linspace(0, 1, 14)
    headings = heading + rng.normal(0, 0.9) * along + rng.normal(0, 0.5) * np.sin(rng.uniform(3, 8) * along)
    path = root + np.cumsum(on_circle(headings, length / len(along)), axis=0)
    radii = width * (1 - rng.uniform(0, 0.7) * along) * (1 + 0.22 * np.sin(rng.uniform(4, 11) * along + heading))
    if rng.random() < 0.3:
        radii += rng.uniform(0.02, 0.07) * np.exp(-(((1 - along) / 0.15) ** 2))
    return path, np.maximum(radii, 0.013)


def plain(rng: Rng) -> Outline:
    """A disc, ring, gear, hexagon, rectangle or smooth convex shape, mostly known by its holes."""
    turns = np.linspace(0, 2 * np.pi, 240, endpoint=False)
    kind = rng.choice(["disc", "ring", "gear", "hexagon", "rectangle", "pebble"])
    if kind == "gear":
        teeth = rng.integers(7, 25)
        angles = (np.arange(teeth)[:, None] + [0, 0.17, 0.43, 0.6]).ravel() * 2 * np.pi / teeth
        root = 1 - min(0.25, 2.6 / teeth)
        body = rounded(shapely.Polygon(on_circle(angles, np.tile([root, 1, 1, root], teeth))), 0.015)
    elif kind == "hexagon":
        body = shapely.Polygon(on_circle(turns[::40], 1))
    elif kind == "rectangle":
        height = rng.uniform(0.4, 0.85)
        body = rounded(shapely.box(-0.85, -height, 0.85, height), rng.choice([0, 0.06, 0.15]))
    elif kind == "pebble":
        radii = 1 + sum(rng.uniform(0.2, 0.55) / k**2 * np.cos(k * turns + rng.uniform(0, 7)) for k in (2, 3, 4))
        body = shapely.Polygon(on_circle(turns, radii)).convex_hull
    else:
        body = disc((0, 0), 1)
    room = body.exterior.distance(shapely.Point(0, 0))
    bore = room * (rng.uniform(0.45, 0.85) if kind == "ring" else rng.uniform(0.12, 0.42))
    holes = [disc((0, 0), bore)]
    if kind != "ring":
        if rng.random() < 0.3:
            holes.append(bar((0, 0), (1.3 * bore, 0), 0.35 * bore, cap="flat"))
        count = rng.choice([0, 2, 3, 4, 5, 6])
        centres = on_circle(np.linspace(0, 2 * np.pi, count, endpoint=False), room * rng.uniform(0.7, 0.76))
        size = room * rng.uniform(0.07, 0.13)
        holes += [disc(centre, size) for centre in centres]
    return standard(largest(body.difference(shapely.union_all(holes))))


def revisions(rng: Rng) -> list[Outline]:
    """A plate, then the same with a hole more, a hole fewer, a notch more, and 4 to 8 % longer."""
    while True:
        first = plate(rng).polygon
        drilled = plates.drill(rng, first, rng.uniform(2.5, 4))
        notched = plates.notch(rng, first, rng.uniform(3, 4.5))
        if first.interiors and drilled is not first and notched is not first:
            break
    holes = list(first.interiors)
    del holes[rng.integers(len(holes))]
    longer = affinity.scale(first, rng.uniform(1.04, 1.08), 1)
    return [
        Outline.from_polygon(shape)
        for shape in (first, drilled, shapely.Polygon(first.exterior, holes), notched, longer)
    ]


def catalogue(count: int, rng: Rng, makers: Sequence[Maker] = (plate, figure)) -> list[Part]:
    """Parts named like "plate-0003", from each maker in turn."""
    turns = (makers[number % len(makers)] for number in range(count))
    return [Part(f"{maker.__name__}-{number:04}", (maker(rng),)) for number, maker in enumerate(turns)]


def standard(shape: shapely.Polygon) -> Outline:
    """Centred, and `DIAMETER` across."""
    centre = shapely.get_coordinates(shape.centroid)
    scale = DIAMETER / (2 * shapely.minimum_bounding_radius(shape))
    return Outline.from_polygon(shapely.transform(shape, lambda points: (points - centre) * scale))
