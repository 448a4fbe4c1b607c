"""A rough outline, moved onto the photo's edges at full size, and then onto the table.

An object's edge is sharp and its shadow's is soft, so an edge counts by the slope that blurring would take away.
"""

from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from scipy.ndimage import (
    gaussian_filter1d,
    grey_closing,
    grey_opening,
    maximum_filter1d,
    median_filter,
    minimum_filter1d,
    percentile_filter,
)
from scipy.spatial import KDTree

from recognition.geometry.outlines import Outline
from recognition.geometry.rings import blur_ring, resample
from recognition.geometry.scales import Scale
from recognition.indexing.shapes import oriented
from recognition.measuring.probing import SIDE_STEPS, colours_at, probe

_MOST_POINTS = 20_000  # on one ring
_SMALLEST_HOLE = 4  # square spacings
_ROUGH_ERROR = 1 / 40  # of the object's size: an edge that far from the rough outline counts half
_MOST_ROUNDS = 8
_FINE, _COARSE = 0.8, 2.5  # the two scales of a slope, in blurs
_SIDESTEP = 0.3  # what a step across the ring costs, as a share of a usual edge
_LEAST_SHARPNESS = 0.8  # levels per blur. A step of 5 levels has that, and the noise of a photo less
_LAP = 40  # points by which the path runs on past its start, so that it closes
_WEAK = 0.3  # of the sharpness nearby: such a point lies on no edge
_FAINT_FOOT = 0.2  # of the sharpness of a wall's top
_NEAR = 0.9  # spacings from a doubtful point, within which the ring is left out
_SHORTEST_RUN = 9  # points. Fewer between two gaps follow noise
_LONGEST_GAP = 41  # points. Over more, a doubtful edge is better than none
_SHARP = 1.4  # the width of an edge in a sharp photo, in pixels, with that of the probe


@dataclass(frozen=True, eq=False)
class Silhouette:
    """All of an object that hides the table, with the walls of a thick one."""

    rings: list[np.ndarray]
    blur: float  # in pixels, and 1 for a sharp photo
    unseen: np.ndarray  # (n, 2): the points of the rings that lie on no edge


def silhouette_of(pixels: np.ndarray, rough: Outline, scale: Scale, thickness: float | None) -> Silhouette:
    rings = list(oriented(rough).rings)
    reach = 3 + _ROUGH_ERROR * rough.diameter
    blur = _blur(pixels, *_sampled(rings[0], 1), reach)
    unseen = []
    for number, ring in enumerate(rings):
        ring = _climbed(pixels, ring, reach, blur)
        if thickness and scale.camera:
            ring = _at_the_foot(pixels, ring, blur, scale, thickness)
        for _ in range(2):
            points, normals = _sampled(ring, blur)
            offsets, sharpness = _peaks(_sharpness(pixels, points, normals * blur, 3))
            ring = points + blur * offsets[:, None] * normals
        rings[number] = ring
        nearby = percentile_filter(sharpness, 60, min(2 * _LAP + 1, len(ring)), mode="wrap")
        unseen.append(ring[sharpness < np.maximum(_LEAST_SHARPNESS, _WEAK * nearby)])
    return Silhouette(rings, blur, np.concatenate(unseen))


def _sharpness(pixels: np.ndarray, points: np.ndarray, steps: np.ndarray, reach: int) -> np.ndarray:
    """(n, 2 reach + 1): at whole steps from each point."""
    margin = round(3 * _COARSE)
    places = points[:, None] + np.arange(-reach - margin, reach + margin + 1)[:, None] * steps[:, None]
    profiles = cv2.remap(pixels, places.astype(np.float32), None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    profiles = gaussian_filter1d(np.atleast_3d(profiles).astype(np.float32), 1.2, axis=0, mode="wrap")
    fine, coarse = (gaussian_filter1d(profiles, sigma, 1, 1)[:, margin:-margin] for sigma in (_FINE, _COARSE))
    # Beside an edge the coarse slope is the greater, and that is no edge.
    along = np.einsum("nsc,nsc->ns", fine - coarse, fine) / (np.linalg.norm(fine, axis=2) + 1e-6)
    return np.maximum(along, 0)


def _peaks(sharpness: np.ndarray, nearness: np.ndarray | float = 1.0) -> tuple[np.ndarray, np.ndarray]:
    """The offset and height of each row's summit, by a parabola."""
    rows, width = np.arange(len(sharpness)), sharpness.shape[1]
    # No edge counts for more than a usual one, or black print beside a pale object would draw the ring to it.
    summits = maximum_filter1d(sharpness, 3, axis=1)
    usual = max(float(np.median(sharpness.max(1))), _LEAST_SHARPNESS)
    strengths = np.sqrt((summits - _LEAST_SHARPNESS).clip(0, usual) / usual)
    merits = np.pad(strengths * sharpness / (summits + 1e-6) * nearness, ((_LAP, _LAP), (0, 0)), "wrap")
    columns = _best_path(merits)[_LAP:-_LAP].clip(1, width - 2)
    before, here, after = (sharpness[rows, columns + step] for step in (-1, 0, 1))
    between = 0.5 * (after - before) / np.maximum(2 * here - before - after, 1e-3)
    return columns - width // 2 + between.clip(-0.6, 0.6), here


def _best_path(merits: np.ndarray) -> np.ndarray:
    """A column for each row, with much merit and few sidesteps, by Viterbi's algorithm."""
    columns = np.arange(merits.shape[1])
    prices = _SIDESTEP * np.sqrt(np.abs(columns[:, None] - columns))
    totals, origins = np.zeros(len(columns)), np.empty(merits.shape, np.intp)
    for row, merit in enumerate(merits):
        choices = totals - prices
        origins[row] = best = choices.argmax(1)
        totals = choices[columns, best] + merit
    path = [int(totals.argmax())]
    for row_origins in origins[:0:-1]:
        path.append(row_origins[path[-1]])
    return np.array(path[::-1])


def _climbed(pixels: np.ndarray, ring: np.ndarray, reach: float, blur: float) -> np.ndarray:
    """Round by round into the corners, which a rough outline cuts across, above all where a shadow fills them."""
    room = 2 * shapely.Polygon(ring).area / shapely.LinearRing(ring).length
    steps = max(3, round(min(2.5 * reach, room) / blur))
    nearness = 1 / (1 + np.abs(np.arange(-steps, steps + 1)) * blur / reach)
    for _ in range(_MOST_ROUNDS):
        points, normals = _sampled(ring, blur, 4)
        sharpness = _sharpness(pixels, points, normals * blur, steps)
        offsets, _ = _peaks(sharpness, nearness)
        ring = _untangled(points + blur * offsets[:, None] * normals, ring)
        if np.abs(offsets).max() < 1.5:
            break
    return ring


def _untangled(ring: np.ndarray, former: np.ndarray) -> np.ndarray:
    """Without the loops that points make by passing each other. It runs the same way round as the former."""
    shape = shapely.make_valid(shapely.Polygon(ring), method="structure", keep_collapsed=False)
    if shape.area < shapely.Polygon(former).area / 4:
        return former
    rim = max(shapely.get_parts(shape), key=lambda piece: piece.area).exterior
    return shapely.get_coordinates(rim)[:-1][:: 1 if rim.is_ccw == shapely.LinearRing(former).is_ccw else -1]


def on_the_table(silhouette: Silhouette, scale: Scale, thickness: float | None, spacing: float) -> list[np.ndarray]:
    """Points (n, 2) round each ring, in mm, with gaps where no edge was seen.

    The silhouette holds both the top and the foot, so the part is what its two projections share.
    """
    shapes, heights = [], {0, thickness or 0}
    for height in heights:
        outer, *holes = (scale.to_mm(ring, height) for ring in silhouette.rings)
        shapes.append(shapely.make_valid(shapely.Polygon(outer, holes), method="structure", keep_collapsed=False))
    shape = max(shapely.get_parts(shapely.intersection_all(shapes)), key=lambda piece: piece.area)
    bores = [ring for ring in shape.interiors if shapely.Polygon(ring).area > _SMALLEST_HOLE * spacing**2]
    doubtful = [scale.to_mm(silhouette.unseen, height) for height in heights]
    if thickness:
        doubtful += [_misplaced(ring, silhouette.blur, scale, thickness, spacing) for ring in silhouette.rings]
    unseen = KDTree(np.concatenate(doubtful))
    rings = []
    for rim in (shape.exterior, *bores):
        points = resample(shapely.get_coordinates(rim)[:-1], True, max(12, round(rim.length / spacing)))
        is_seen = unseen.query(points, distance_upper_bound=_NEAR * spacing)[0] == np.inf
        is_seen = minimum_filter1d(grey_opening(is_seen, _SHORTEST_RUN, mode="wrap"), 3, mode="wrap")
        is_seen |= ~grey_closing(is_seen, _LONGEST_GAP, mode="wrap")
        rings.append(points[is_seen] if is_seen.mean() > 0.4 else points)
    return rings


def _misplaced(ring: np.ndarray, blur: float, scale: Scale, thickness: float, spacing: float) -> np.ndarray:
    """In mm, the feet taken for tops and the tops taken for feet. They remain only where a wall hides the true edge."""
    points, normals = _sampled(ring, blur)
    as_tops, as_feet = scale.to_mm(points, thickness), scale.to_mm(points)
    walls = ((scale.to_scene(as_tops) - points) * normals).sum(1) / scale.px_per_mm
    return np.concatenate([as_tops[walls > 2 * _NEAR * spacing], as_feet[walls < -2 * _NEAR * spacing]])


def _sampled(ring: np.ndarray, spacing: float, smoothing: float = 2) -> tuple[np.ndarray, np.ndarray]:
    """Points, and normals that point out of the material."""
    count = int(np.clip(shapely.LinearRing(ring).length / spacing, 12, _MOST_POINTS))
    points = resample(np.ascontiguousarray(ring, float), True, count)
    smooth = blur_ring(points, min(smoothing, count / 16))
    tangents = np.roll(smooth, -1, axis=0) - np.roll(smooth, 1, axis=0)
    return blur_ring(points, 0.7), tangents[:, ::-1] * (1, -1) / (np.hypot(*tangents.T)[:, None] + 1e-12)


def _blur(pixels: np.ndarray, points: np.ndarray, normals: np.ndarray, reach: float) -> float:
    found = probe(pixels, points, normals, reach)
    if not (rows := np.isfinite(found.offsets)).any():
        return 1.0
    edges = points[rows] + found.offsets[rows, None] * normals[rows]
    inside, outside = (colours_at(pixels, edges + side * 2 * SIDE_STEPS * normals[rows]) for side in (-1, 1))
    widths = np.linalg.norm(outside - inside, axis=1) / found.slopes[rows] / np.sqrt(2 * np.pi)
    return float(np.clip(np.quantile(widths, 0.3) / _SHARP, 1, 4))


def _at_the_foot(pixels: np.ndarray, ring: np.ndarray, blur: float, scale: Scale, thickness: float) -> np.ndarray:
    """Where a wall shows, the edge that was found may be its top. Then there is another at its foot."""
    points, normals = _sampled(ring, blur)
    sunk = scale.to_scene(scale.to_mm(points, thickness))
    tops, feet = (_sharpness(pixels, each, normals * blur, 1).max(1) for each in (points, sunk))
    has_foot = (((sunk - points) * normals).sum(1) > 2.5 * blur) & (feet > _FAINT_FOOT * tops)
    has_foot = median_filter(has_foot & (feet > _LEAST_SHARPNESS), 19, mode="wrap")
    return _untangled(np.where(has_foot[:, None], sunk, points), ring)
