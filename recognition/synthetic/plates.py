"""Laser-cut plates about two units across: a blank, then notches, tabs, fillets and holes."""

import numpy as np
import shapely

from recognition.synthetic.drafting import Rng, bar, disc, largest, on_circle, rounded


def draw_plate(rng: Rng, kind: str | None = None) -> shapely.Polygon:
    blanks = {"bracket": _bracket, "lever": _lever, "gusset": _gusset, "gasket": _gasket, "panel": _panel}
    shape = blanks[kind or list(blanks)[rng.integers(len(blanks))]](rng)
    for _ in range(rng.integers(2, 5)):
        shape = (notch if rng.random() < 0.6 else _add_tab)(rng, shape, rng.uniform(0.07, 0.17))
    shape = rounded(shape, rng.choice([0, 0.015, 0.03, 0.04]))
    for _ in range(rng.integers(0 if shape.interiors else 1, 5)):
        shape = drill(rng, shape, rng.uniform(0.05, 0.13))
    return shape


def draw_blank(rng: Rng) -> shapely.Polygon:
    """A disc, an egg, a strip or a four-sided offcut."""
    kind, height = rng.integers(6), rng.uniform(0.3, 0.95)
    if kind == 0:
        return disc((0, 0), 1)
    if kind <= 2:
        discs = [disc(rng.uniform(-0.6, 0.6, 2), rng.uniform(0.25, 0.7)) for _ in range(rng.integers(2, 4))]
        return shapely.union_all(discs).convex_hull
    corners = np.array([(-1, -height), (1, -height), (1, height), (-1, height)])
    corners[2:] *= rng.uniform(0.3, 1, (2, 2)) if kind == 3 else 1
    return shapely.MultiPoint(corners).convex_hull


def draw_tag(rng: Rng) -> shapely.Polygon:
    """A blank with a few notches and tabs, and often no hole: so plain that any two are nearly alike."""
    shape = draw_blank(rng)
    for _ in range(rng.integers(1, 5)):
        shape = (notch if rng.random() < 0.55 else _add_tab)(rng, shape, rng.uniform(0.05, 0.16))
    shape = rounded(shape, rng.choice([0.01, 0.025, 0.05]))
    for _ in range(rng.choice([0, 0, 0, 1, 2, 3])):
        shape = drill(rng, shape, rng.uniform(0.06, 0.16))
    return shape


def _bracket(rng: Rng) -> shapely.Polygon:
    """An L, U or Z, not always square."""
    legs = rng.integers(2, 4)
    turns = rng.choice([-90, 90, 90, 90, 45, 60], legs)
    path = np.cumsum(on_circle(np.radians(np.cumsum(turns) - turns[0]), rng.uniform(0.8, 1.6, legs)), axis=0)
    strip = shapely.LineString([(0, 0), *path]).buffer(rng.uniform(0.17, 0.3), cap_style="flat", join_style="mitre")
    return rounded(strip, rng.choice([0, 0.06, 0.12]))


def _lever(rng: Rng) -> shapely.Polygon:
    """Tapering arms from a hub to bosses."""
    arms, hub = rng.integers(2, 4), rng.uniform(0.26, 0.42)
    ends = on_circle(np.cumsum(rng.uniform(1.3, 2.5, arms)), rng.uniform(0.7, 1.4, arms))
    pieces, bores = [disc((0, 0), hub)], [disc((0, 0), hub * rng.uniform(0.3, 0.55))]
    for end in ends:
        boss, waist = rng.uniform(0.16, 0.26), rng.uniform(0.6, 1)
        pieces += [disc(end, boss), disc(end, boss * waist).union(disc((0, 0), hub * waist)).convex_hull]
        if rng.random() < 0.7:
            bores.append(disc(end, 0.42 * boss))
    return rounded(shapely.union_all(pieces), 0.08).difference(shapely.union_all(bores))


def _gusset(rng: Rng) -> shapely.Polygon:
    """A right triangle with clipped tips, a relieved corner and perhaps a hollow back."""
    width, height = rng.uniform(1.1, 2, 2)
    tip, toe, relief = rng.uniform(0.2, 0.5), rng.uniform(0.2, 0.5), rng.uniform(0.1, 0.3)
    shape = shapely.Polygon([(relief, 0), (width, 0), (width, tip), (toe, height), (0, height), (0, relief)])
    if rng.random() < 0.5:
        shape = shape.difference(disc((width, height), rng.uniform(0.8, 1) * min(width - toe, height - tip)))
    return largest(shape)


def _gasket(rng: Rng) -> shapely.Polygon:
    """A rim round a port, with ears for the bolts."""
    port = shapely.MultiPoint(rng.uniform(-1, 1, (4, 2)) * (0.55, 0.3)).convex_hull
    port = port.buffer(rng.uniform(0.15, 0.35), quad_segs=12)
    rim = port.buffer(rng.uniform(0.16, 0.28), quad_segs=12)
    count = rng.integers(2, 6)
    shares = (np.arange(count) + rng.uniform(0, 0.6, count)) / count
    bolts = shapely.line_interpolate_point(rim.exterior, shares, normalized=True)
    body = rounded(shapely.union_all([rim, *shapely.buffer(bolts, rng.uniform(0.15, 0.22), quad_segs=12)]), 0.08)
    return largest(body.difference(shapely.union_all([port, *shapely.buffer(bolts, 0.07, quad_segs=12)])))


def _panel(rng: Rng) -> shapely.Polygon:
    """A rectangle whose corners are stepped, chamfered or scalloped."""
    half = np.array([1, rng.uniform(0.4, 0.8)])
    shape = shapely.box(*-half, *half)
    for signs in rng.permutation([(1, 1), (1, -1), (-1, 1), (-1, -1)])[: rng.integers(1, 4)]:
        (x, y), (dx, dy) = half * signs, half * signs * rng.uniform(0.25, 0.75, 2)
        step = shapely.box(x - dx, y - dy, x + dx, y + dy)
        chamfer = shapely.Polygon([(x - dx, y), (x, y - dy), (x + dx, y + dy)])
        shape = shape.difference((step, chamfer, disc((x, y), abs(dy)))[rng.integers(3)])
    return largest(shape)


def _edge_tool(rng: Rng, shape: shapely.Polygon, size: float) -> shapely.Polygon:
    """A square, round-ended or pointed punch that lies across the edge somewhere."""
    place = rng.uniform(0, shape.exterior.length)
    here, ahead = shapely.get_coordinates(shapely.line_interpolate_point(shape.exterior, [place, place + size / 99]))
    along = (ahead - here) / max(np.hypot(*(ahead - here)), 1e-12)
    across = along[::-1] * (1, -1) * size * rng.uniform(0.9, 2)
    kind = rng.integers(4)
    if kind == 0:
        return shapely.Polygon(here + np.array([across, 1.3 * size * along, -across, -1.3 * size * along]))
    if kind == 1:
        return bar(here - across / 2, here + across / 2, size)
    return bar(here - across, here + across, size, cap="flat")


def notch(rng: Rng, shape: shapely.Polygon, size: float) -> shapely.Polygon:
    """The shape with a notch in its edge, or the same object if there is no room for one."""
    for _ in range(6):
        tool = _edge_tool(rng, shape, size)
        spared = shape.difference(tool.buffer(0.9 * size, quad_segs=2))
        if spared.geom_type == "Polygon" and len(spared.interiors) == len(shape.interiors):
            return largest(shape.difference(tool))
    return shape


def _add_tab(rng: Rng, shape: shapely.Polygon, size: float) -> shapely.Polygon:
    for _ in range(6):
        tool = _edge_tool(rng, shape, size)
        grown = shape.union(tool)
        clear = all(tool.distance(hole) > 0.03 for hole in shape.interiors)
        if clear and grown.geom_type == "Polygon" and len(grown.interiors) == len(shape.interiors):
            return grown
    return shape


def drill(rng: Rng, shape: shapely.Polygon, radius: float) -> shapely.Polygon:
    """The shape with one more round hole, slot or window, or the same object if there is no room for one."""
    spots = rng.uniform(shape.bounds[:2], shape.bounds[2:], (30, 2))
    spots = spots[shapely.contains_xy(shape, spots)]
    rooms = shapely.distance(shape.boundary, shapely.points(spots))
    for spot, room in zip(spots, rooms, strict=True):
        if room > 1.7 * radius:
            if rng.random() < 0.65 or room < 2.6 * radius:
                return shape.difference(disc(spot, radius))
            reach = np.roll([min(room - 1.7 * radius, 2 * radius), 0], rng.integers(2))
            return shape.difference(bar(spot - reach, spot + reach, 0.8 * radius, rng.choice(["round", "square"])))
    return shape
