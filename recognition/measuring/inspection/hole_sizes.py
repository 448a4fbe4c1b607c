"""The diameter and position of each hole of a measured part, beside those of its drawing."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from recognition.geometry.adjustment import SHIFT, fit_motion
from recognition.geometry.outlines import Outline
from recognition.geometry.transforms import jacobian, project
from recognition.measuring.inspection.gauging import MOST_POINTS, Gauge, Track
from recognition.reading.sizes import box_sides, size_of
from recognition.results import Hole, HoleSize

_ROUND = 0.95  # of the circle round it, which a round hole fills
_FEWEST_POINTS = 8
_LEAST_SEEN = 0.7  # of a hole's edge, which must have the drawn shape
_LEAST_OF_A_SIDE = 0.4
_IN_PLACE = 1.0  # in steps of the gauge


def hole_size(ring: np.ndarray, growth: float = 0.0) -> HoleSize:
    """Of a ring in mm, whose edge lies further out by `growth`."""
    shape = shapely.Polygon(ring)
    centre = (shape.centroid.x, shape.centroid.y)
    if _is_round(shape):
        diameter = 2 * math.sqrt(shape.area / math.pi) + 2 * growth
        return HoleSize(centre, diameter, diameter, True)
    length, width = size_of(Outline((ring,)))
    return HoleSize(centre, length + 2 * growth, width + 2 * growth, False)


def measure_holes(
    gauge: Gauge,
    mm_from_unit: np.ndarray,
    model_from_unit: np.ndarray,
    radius_mm: float,
    covers: Sequence[shapely.Geometry],
) -> Iterator[Hole]:
    """In the drawing's coordinates, as mm. `radius_mm` is the drawing's unit length, or 0 if it has no size."""
    if len(gauge.outline.rings) < 2:
        return
    left, stretches, right = np.linalg.svd(jacobian(mm_from_unit, np.zeros(2)))
    radius = math.sqrt(stretches.prod())
    origin = model_from_unit[:2, 2] / model_from_unit[0, 0] * (radius_mm or radius)
    track = gauge.track(MOST_POINTS // 2)
    is_covered = shapely.contains_xy(shapely.geometrycollections(covers or [shapely.Point()]), track.points)
    fits = _fits(gauge, track, is_covered) if gauge.face else {}
    for number, ring in enumerate(gauge.outline.rings[1:], 1):
        drawn, measured = hole_size(ring * radius_mm + origin) if radius_mm else None, None
        if number in fits and (not gauge.core or gauge.core.intact[number]):
            moved, growth = fits[number]
            on_table = project(mm_from_unit, moved)
            # The part is laid on its drawing without stretching, so that its holes keep their true distances.
            laid = (on_table - project(mm_from_unit, np.zeros(2))) @ left @ right + origin
            measured = hole_size(laid, growth * radius)
        yield Hole(drawn, measured)


def _fits(gauge: Gauge, track: Track, is_covered: np.ndarray) -> dict[int, tuple[np.ndarray, float]]:
    """For each ring that was seen, by its number."""
    fits: dict[int, tuple[np.ndarray, float]] = {}
    waiting = {number: rows for number, rows in enumerate(track.rings) if number and len(rows) >= _FEWEST_POINTS}
    # Most holes are in place. Only the others are looked for further off.
    for search_radius in (3 * gauge.step, 8 * gauge.step, 20 * gauge.step):
        if not waiting:
            break
        offsets = np.where(is_covered, np.nan, gauge.edges(track, search_radius).offsets)
        for number, rows in list(waiting.items()):
            if fit := _fit(gauge.outline.rings[number], track[rows], offsets[rows], _IN_PLACE * gauge.step):
                fits[number] = fit
                del waiting[number]
    return fits


def _fit(ring: np.ndarray, track: Track, offsets: np.ndarray, slack: float) -> tuple[np.ndarray, float] | None:
    """The ring, shifted and lengthened onto its edges, and its growth. None unless all its sides then lie on them."""
    shape, points, normals = shapely.Polygon(ring), track.model[:, :2], track.model[:, 2:]
    terms, along, middle = normals, np.array([1.0, 0]), np.array(shape.centroid.coords[0])
    if not (is_round := _is_round(shape)):
        along = (side := box_sides(Outline((ring,)))[0]) / np.hypot(*side)
        terms = np.c_[normals, np.sign((points - middle) @ along) * (normals @ along)]
    terms = terms * track.stretch[:, None]
    # Least squares first, or the robust fit would take the short end of a slot for an outlier.
    known = np.isfinite(offsets)
    amounts = np.linalg.lstsq(np.c_[terms, np.ones(len(terms))][known], offsets[known])[0][:-1]
    if is_round:  # a circle that is off centre also looks smaller along its own normals
        offsets = offsets - (normals[:, ::-1] * (1, -1) @ amounts) ** 2 * math.pi / shape.length * track.stretch
    more, bias, _ = fit_motion(terms, offsets - terms @ amounts)
    amounts += more
    in_place = np.abs(offsets - terms @ amounts - bias) < slack
    quarters = np.rint(np.angle((normals @ (1, 1j)) / (along @ (1, 1j))) / (math.pi / 2)).astype(int) % 4
    if in_place.mean() <= _LEAST_SEEN or (np.bincount(quarters, in_place - _LEAST_OF_A_SIDE) < 0).any():
        return None
    lengthening = np.sign((ring - middle) @ along)[:, None] * along * amounts[SHIFT:].sum()
    return ring + amounts[:SHIFT] + lengthening, -bias / float(track.stretch.mean())


def _is_round(shape: shapely.Polygon) -> bool:
    return bool(shape.area > _ROUND * math.pi * shapely.minimum_bounding_radius(shape) ** 2)
