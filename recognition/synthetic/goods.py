"""Seeded makers of everyday things: fasteners, tiles and tools. As those of `shapes`, but each has a real size."""

from dataclasses import replace

import numpy as np
import shapely
from shapely import affinity

from recognition.geometry.outlines import Outline
from recognition.synthetic.drafting import Rng, bar, disc, largest, on_circle, rounded
from recognition.synthetic.shapes import DIAMETER, standard

CELL = 20.0  # mm: the side to which tiles are cut, so that they fit together


def washer(rng: Rng) -> Outline:
    radius = rng.uniform(6, 15)
    return _in_mm(disc((0, 0), radius) - disc((0, 0), radius * rng.uniform(0.25, 0.82)))


def coin(rng: Rng) -> Outline:
    return _in_mm(disc((0, 0), rng.uniform(7, 14)))


def circlip(rng: Rng) -> Outline:
    """An open ring, with a thick back or with teeth."""
    radius, bore = rng.uniform(7, 15), rng.uniform(0.55, 0.8)
    body = disc((0, 0), radius) - disc((radius * rng.uniform(0, 0.1), 0), bore * radius)
    if rng.random() < 0.6:
        teeth = on_circle(np.array([np.pi, spread := rng.uniform(0.8, 1.3), -spread]), bore * radius)
        body |= shapely.multipoints(teeth).buffer(radius * rng.uniform(0.12, 0.2))
    mouth = shapely.Polygon([(0, 0), *on_circle(np.array([-1, 0, 1]) * rng.uniform(0.15, 0.9), 3 * radius)])
    return _in_mm(largest(rounded(largest(body - mouth), 0.03 * radius)))


def nut(rng: Rng) -> Outline:
    radius = rng.uniform(6, 14)
    body = rounded(_regular(rng.choice([6, 6, 6, 6, 4]), radius), radius * rng.uniform(0, 0.25))
    return _in_mm(body - disc((0, 0), radius * rng.uniform(0.38, 0.58)))


def strip(rng: Rng) -> Outline:
    """A bar of 3:1 to 40:1, with square or round ends, and at times a row of holes."""
    slenderness = np.exp(rng.uniform(np.log(3), np.log(40)))
    length = rng.uniform(14, 24) * slenderness**0.5
    radius = length / slenderness / 2
    body = bar((0, 0), (length, 0), radius, rng.choice(["flat", "flat", "round"]))
    for along in np.linspace(2 * radius, length - 2 * radius, rng.choice([0, 0, 0, 1, 2, 3]) * (slenderness < 16)):
        body -= disc((along, 0), 0.45 * radius)
    return _in_mm(largest(body))


def nail(rng: Rng) -> Outline:
    """A nail, screw or bolt, from the side."""
    slenderness = np.exp(rng.uniform(np.log(4), np.log(40)))
    length = rng.uniform(12, 20) * slenderness**0.5
    radius = length / slenderness / 2
    head, height = radius * rng.uniform(1.4, 2.4), radius * rng.uniform(0.5, 1.6)
    neck = height + radius * rng.choice([0, 0, 1.2])  # a countersunk head tapers
    tip = radius * rng.choice([0.3, 2, 3.5])
    side = [(0, head * rng.choice([1, 1, 0.6])), (height / 2, head), (height, head), (neck, radius)]
    if slenderness < 14 and rng.random() < 0.5:
        thread = np.arange(neck + length * rng.uniform(0.03, 0.4), length - tip, radius * rng.uniform(0.25, 0.5))
        side += [(along, radius * (0.75 if number % 2 else 1)) for number, along in enumerate(thread)]
    half = np.array([*side, (length - tip, radius), (length, radius * (0.7 if tip < radius else 0.1))])
    return _in_mm(largest(shapely.Polygon(np.vstack([half, half[::-1] * (1, -1)])).buffer(0)))


def tile(rng: Rng) -> Outline:
    """A triangle, square, rectangle, parallelogram, trapezium or hexagon."""
    corners = (
        [(0, 0), (1, 0), (0, 1)],
        [(0, 0), (2, 0), (1, 1)],
        [(0, 0), (2, 0), (0, rng.choice([1, 2]))],
        [(0, 0), (1, 0), (0.5, 0.75**0.5)],
        [(0, 0), (1, 0), (1, 1), (0, 1)],
        [(0, 0), (length := rng.choice([1.5, 2]), 0), (length, 1), (0, 1)],
        [(0, 0), (1, 0), (2, 1), (1, 1)],
        [(0, 0), (1, 0), (1.5, 0.75**0.5), (0.5, 0.75**0.5)],
        [(0, 0), (2, 0), (1.5, 0.75**0.5), (0.5, 0.75**0.5)],
        _regular(6, 1).exterior.coords,
    )
    return _in_mm(shapely.Polygon(1.5 * CELL * np.array(corners[rng.integers(len(corners))])))


def polyomino(rng: Rng) -> Outline:
    cells, count = [(0, 0)], rng.choice([2, 3, 4, 4, 5, 5, 5, 6])
    while len(cells) < count:
        (x, y), (dx, dy) = cells[rng.integers(len(cells))], ((1, 0), (0, 1), (-1, 0), (0, -1))[rng.integers(4)]
        if (x + dx, y + dy) not in cells:
            cells.append((x + dx, y + dy))
    squares = [shapely.box(CELL * x, CELL * y, CELL * (x + 1), CELL * (y + 1)) for x, y in cells]
    return _in_mm(shapely.union_all(squares).simplify(0.01))


def key(rng: Rng) -> Outline:
    """A door key: a bow with a hole, a shoulder and a bitted blade."""
    radius, length, half = rng.uniform(10, 14), rng.uniform(36, 50), rng.uniform(3, 4.5)
    bow = affinity.scale(rounded(_regular(rng.choice([4, 6, 8, 48, 48]), radius), 3), rng.uniform(0.8, 1.1), 1)
    cuts = np.linspace(radius + 6, length - 3, rng.integers(7, 13))
    bitting = np.c_[cuts, half * (1 - rng.uniform(0.2, 1, len(cuts)) * (np.arange(len(cuts)) % 2))]
    blade = shapely.Polygon([(0, half), *bitting, (length, -half / 3), (length - 2, -half), (0, -half)])
    body = shapely.union_all([bow, blade, bar((0, 0), (radius + 3, 0), half + 1.5, "flat")])
    hole = bar((-radius / 2.5, -(slot := rng.choice([0.01, 2]))), (-radius / 2.5, slot), rng.uniform(1.7, 2.6))
    return _in_mm(largest(body - hole))


def tool(rng: Rng) -> Outline:
    """A spanner, screwdriver, hammer, hex key, or a pair of pliers or scissors."""
    drawings = (_spanner, _screwdriver, _hammer, _hex_key, _pliers, _pliers)
    shape = largest(rounded(drawings[rng.integers(len(drawings))](rng), 0.003))
    return _in_mm(affinity.scale(shape, length := rng.uniform(80, 150), length))


def _spanner(rng: Rng) -> shapely.Polygon:
    body = bar((0, 0), (1, 0), rng.uniform(0.03, 0.05))
    for end, outward in ((0, np.pi), (1, 0)):
        radius = rng.uniform(0.075, 0.13)
        jaw = bar((end, 0), on_circle(np.array(outward + 0.26), 0.3) + np.array([end, 0]), radius / 2)
        body = (body | disc((end, 0), radius)) - (jaw if rng.random() < 0.6 else disc((end, 0), 0.62 * radius))
    return largest(body)


def _screwdriver(rng: Rng) -> shapely.Polygon:
    grip, radius = rng.uniform(0.3, 0.5), rng.uniform(0.04, 0.08)
    handle = bar((0, 0), (grip, 0), radius) - shapely.MultiPoint(
        [(0.85 * grip, y * 1.7 * radius) for y in (-1, 1)]
    ).buffer(radius)
    return handle | bar((0, 0), (1, 0), rng.uniform(0.01, 0.02), "flat")


def _hammer(rng: Rng) -> shapely.Polygon:
    half, reach, peen = rng.uniform(0.035, 0.06), rng.uniform(0.12, 0.2), rng.uniform(0.1, 1)
    head = shapely.MultiPoint(
        [(x * half * width, y) for x in (-1, 1) for width, y in ((1, -reach), (1, 0.04), (peen, reach))]
    )
    return head.convex_hull | (disc((0, 0), 0.025) | disc((1, 0), rng.uniform(0.03, 0.05))).convex_hull


def _hex_key(rng: Rng) -> shapely.Polygon:
    path = shapely.LineString([(0, rng.uniform(0.2, 0.4)), (0, 0.06), (0.02, 0.02), (0.06, 0), (1, 0)])
    return path.buffer(rng.uniform(0.015, 0.04), cap_style="flat")


def _pliers(rng: Rng) -> shapely.Polygon:
    """Two crossed levers, which end in rings if they are scissors."""
    spread, nose, width = rng.uniform(0.08, 0.2), rng.uniform(0.2, 0.5), rng.uniform(0.012, 0.03)
    along, ring = np.linspace(0, 1, 12), rng.choice([0, rng.uniform(0.07, 0.1)])
    path = np.c_[along * (1 - nose), spread * (along if ring else np.sin(1.9 * along))]
    jaw = (disc((0, 0), 2 * width) | disc((-nose, -rng.choice([0, spread * nose])), 0.008)).convex_hull
    lever = shapely.LineString(path).buffer(width) | jaw
    if ring:
        lever = (lever | disc(path[-1], ring)) - disc(path[-1], ring - 0.02)
    return largest(lever | affinity.scale(lever, 1, -1, origin=(0, 0)))


def _regular(sides: int, radius: float) -> shapely.Polygon:
    return shapely.Polygon(on_circle((np.arange(sides) + 0.5) * 2 * np.pi / sides, radius))


def _in_mm(shape: shapely.Polygon) -> Outline:
    return replace(standard(shape), mm_per_unit=2 * shapely.minimum_bounding_radius(shape) / DIAMETER)
