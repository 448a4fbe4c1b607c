"""Zones: the areas of a view that count for nothing, such as a flexible tail or a serial number."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely

from recognition.errors import InputError
from recognition.geometry.outlines import Outline, bounding_radius

MAX_ZONE_STROKES = 200
MAX_ZONE_POINTS = 20_000
LEAST_LEFT = 0.1  # of the rim's length, or of a pattern's area. A cable may well be most of its plug's outline
LEAST_SPANNED = 0.05  # of the part's area, by the outline that is left. One straight side spans none, and fixes no pose
LEAST_HOLD = 0.02  # as `_hold` gives it. An arc of 75° has as much
TOO_LITTLE_LEFT = "the zones leave too little of the part to know it by; ignore less of it"
_FINEST = 1e-3  # of the part's diameter
_FARTHEST = 1e12  # no file is larger


@dataclass(frozen=True)
class ZoneStroke:
    """A stroke of a round brush, in the view's own coordinates."""

    radius: float
    points: tuple[tuple[float, float], ...]
    erases: bool = False


def zone_strokes(data: Any) -> tuple[ZoneStroke, ...]:
    """From JSON such as `[{"radius": 4, "points": [[0, 0], [9, 2]], "erases": false}]`."""
    try:
        strokes = tuple(
            ZoneStroke(
                float(each["radius"]),
                tuple((float(x), float(y)) for x, y in each["points"]),
                each.get("erases", False),
            )
            for each in data
        )
    except (TypeError, ValueError, KeyError, OverflowError) as error:
        raise InputError("the brush strokes are not valid; give a list of {radius, points, erases}") from error
    _check(strokes)
    return strokes


def brush_zones(outline: Outline, strokes: Sequence[ZoneStroke]) -> tuple[np.ndarray, ...]:
    """The outline's zones after these strokes. Raises InputError if they leave too little of the part.

    A stroke that paints a closed loop also paints what it encloses. An erased middle counts again: the zone round it
    becomes several rings that abut, since no ring has a hole.
    """
    _check(strokes)
    finest, area = _FINEST * outline.diameter, zone_area(outline.zones)
    for stroke in strokes:
        path = shapely.simplify(shapely.linestrings([stroke.points[0], *stroke.points]), finest)
        swept = path.buffer(max(stroke.radius, finest), quad_segs=6)
        area = area.difference(swept) if stroke.erases else area.union(shapely.Polygon(swept.exterior))
    return with_zones(outline, list(_simple_rings(area.simplify(finest / 2), finest**2))).zones


def with_zones(outline: Outline, zones: Sequence[Any]) -> Outline:
    """The outline with these rings (n, 2) as its zones, less those that miss it.

    Raises InputError if they leave too little of the part to know it by.
    """
    rings = [np.array(zone, float) for zone in zones]
    if not all(ring.shape[1:] == (2,) and len(ring) >= 3 and (abs(ring) < _FARTHEST).all() for ring in rings):
        raise InputError("a zone is not a ring of points; give at least three [x, y] for each")
    if sum(map(len, rings)) > MAX_ZONE_POINTS:
        raise InputError(f"the zones have more than {MAX_ZONE_POINTS:,} corners; make them simpler")
    body, least = shapely.Polygon(outline.rings[0]), (_FINEST * outline.diameter) ** 2
    simple = [piece for ring in rings for piece in _simple_rings(zone_area([ring]), least)]
    zoned = replace(outline, zones=tuple(ring for ring in simple if body.intersects(shapely.Polygon(ring))))
    if not leaves_enough(zoned):
        raise InputError(TOO_LITTLE_LEFT)
    return zoned


def zone_area(zones: Sequence[np.ndarray]) -> shapely.Geometry:
    """All that the zones cover."""
    polygons = [shapely.Polygon(zone) for zone in zones]
    return shapely.union_all(shapely.make_valid(polygons, method="structure", keep_collapsed=False))


def _check(strokes: Sequence[ZoneStroke]) -> None:
    if len(strokes) > MAX_ZONE_STROKES or sum(len(stroke.points) for stroke in strokes) > MAX_ZONE_POINTS:
        raise InputError(f"give at most {MAX_ZONE_STROKES} brush strokes at a time, with {MAX_ZONE_POINTS:,} points")
    for stroke in strokes:
        placed = len(stroke.points) and (np.abs(stroke.points) < _FARTHEST).all()
        if not (placed and 0 < stroke.radius < _FARTHEST and isinstance(stroke.erases, bool)):
            raise InputError("a brush stroke is not valid; give a radius above 0, some points, and whether it erases")


def _simple_rings(area: shapely.Geometry, least: float) -> Iterator[np.ndarray]:
    """Rings that together cover the area. A piece with a hole is cut in two through that hole."""
    waiting = list(shapely.get_parts(area))
    while waiting:
        piece = waiting.pop()
        if piece.area <= least:
            continue
        if holes := [hole for hole in map(shapely.Polygon, piece.interiors) if hole.area > least]:
            (left, top, right, bottom), cut = piece.bounds, holes[0].centroid.x
            halves = shapely.intersection(piece, shapely.box([left, cut], top, [cut, right], bottom))
            waiting += list(shapely.get_parts(halves))
        else:
            yield shapely.get_coordinates(piece.exterior)[:-1]


def leaves_enough(outline: Outline) -> bool:
    """Whether the part can be known by what lies outside its zones."""
    if not outline.zones:
        return True
    whole, ignored = outline.polygon, zone_area(outline.zones)
    if outline.face and outline.face.kind == "pattern":
        return bool(whole.difference(ignored).area >= LEAST_LEFT * whole.area)
    rim = whole.exterior.difference(ignored)
    if rim.length < LEAST_LEFT * whole.exterior.length or rim.convex_hull.area < LEAST_SPANNED * whole.area:
        return False
    return _hold(whole.boundary.difference(ignored)) >= LEAST_HOLD


def _hold(lines: shapely.Geometry) -> float:
    """How far the lines move across themselves, at least, under a shift and growth of their own size.

    Two straight sides have no hold: parallel ones slide, and a corner looks the same at any size.
    """
    paths = [shapely.get_coordinates(line) @ (1, 1j) for line in shapely.get_parts(lines)]
    steps = np.concatenate([np.diff(path) for path in paths])
    middles, weights = np.concatenate([path[1:] for path in paths]) - steps / 2, np.abs(steps) / lines.length
    normals = 1j * np.exp(1j * np.angle(steps))
    growth = ((middles - weights @ middles) * normals.conj()).real / bounding_radius(lines)
    rates = np.stack([normals.real, normals.imag, growth])
    return float(np.sqrt(max(np.linalg.eigvalsh(rates * weights @ rates.T)[0], 0)))
