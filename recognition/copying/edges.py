"""A rough outline, moved onto the photo's edges at full size, and then onto the table."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.ndimage import median_filter

from recognition.geometry.outlines import Outline
from recognition.geometry.rings import blur_ring, resample
from recognition.geometry.scales import Scale
from recognition.indexing.shapes import oriented
from recognition.measuring.probing import SIDE_STEPS, colours_at, probe

_MOST_POINTS = 20_000  # on one ring
_ROUGH_ERROR = 1 / 250  # of the object's size
_STEPS = 6
_WEAK, _FURTHER = 0.5, 4  # an edge with under that share of the usual slope is looked for so many times as far off
_NEIGHBOURS = 9  # points along the ring that outvote a stray one
_FAINT_FOOT = 0.2  # of the slope of a wall's top
_SHARP = 1.4  # the width of an edge in a sharp photo, in pixels, with that of the probe


@dataclass(frozen=True, eq=False)
class Silhouette:
    """All of an object that hides the table, with the walls of a thick one."""

    rings: list[np.ndarray]
    blur: float  # in pixels, and 1 for a sharp photo
    seen: float  # the share of the rings at which there is an edge


def silhouette_of(pixels: np.ndarray, rough: Outline, scale: Scale, thickness: float | None) -> Silhouette:
    rings = list(oriented(rough).rings)
    reach = 3 + _ROUGH_ERROR * rough.diameter
    blur = _blur(pixels, *_sampled(rings[0], 1), reach)
    seen: list[np.ndarray] = []
    for number, ring in enumerate(rings):
        ring = _climbed(pixels, ring, reach, blur)
        if thickness and scale.camera:
            ring = _at_the_foot(pixels, ring, blur, scale, thickness)
        points, normals = _sampled(ring, blur)
        offsets = probe(pixels, points, normals, 2 * blur, blur).offsets
        rings[number] = points + _without_strays(offsets, blur)[:, None] * normals
        seen.append(np.isfinite(offsets))
    return Silhouette(rings, blur, float(np.concatenate(seen).mean()))


def _climbed(pixels: np.ndarray, ring: np.ndarray, reach: float, blur: float) -> np.ndarray:
    """Step by step into the corners, which a rough outline cuts across, above all where a shadow fills them."""
    room = max(2 * blur, shapely.Polygon(ring).area / shapely.LinearRing(ring).length)
    for _ in range(_STEPS):
        points, normals = _sampled(ring, blur)
        near = probe(pixels, points, normals, min(reach, room), blur)
        offsets, slopes = near.offsets, np.nan_to_num(near.slopes)
        if len(weak := np.flatnonzero(slopes < _WEAK * np.median(slopes))):
            far = probe(pixels, points[weak], normals[weak], min(_FURTHER * reach, 2 * room), blur)
            is_better = far.slopes > np.maximum(2 * slopes[weak], _WEAK * np.median(slopes))
            offsets[weak[is_better]] = far.offsets[is_better]
        offsets = median_filter(_bridged(offsets), 3, mode="wrap")
        ring = _untangled(points + offsets[:, None] * normals, ring)
        if np.abs(offsets).max() < blur:
            break
    return ring


def _untangled(ring: np.ndarray, former: np.ndarray) -> np.ndarray:
    """Without the loops that points make by passing each other. It runs the same way round as the former."""
    shape = shapely.make_valid(shapely.Polygon(ring), method="structure", keep_collapsed=False)
    if shape.area < shapely.Polygon(former).area / 4:
        return former
    rim = max(shapely.get_parts(shape), key=lambda piece: piece.area).exterior
    return shapely.get_coordinates(rim)[:-1][:: 1 if rim.is_ccw == shapely.LinearRing(former).is_ccw else -1]


def on_the_table(silhouette: Silhouette, scale: Scale, thickness: float | None) -> shapely.Polygon:
    """In mm. The silhouette holds both the top and the foot, so the part is what its two projections share."""
    shapes = []
    for height in {0, thickness or 0}:
        outer, *holes = (scale.to_mm(ring, height) for ring in silhouette.rings)
        shapes.append(shapely.make_valid(shapely.Polygon(outer, holes), method="structure", keep_collapsed=False))
    return max(shapely.get_parts(shapely.intersection_all(shapes)), key=lambda piece: piece.area)


def _sampled(ring: np.ndarray, spacing: float) -> tuple[np.ndarray, np.ndarray]:
    """Points, and normals that point out of the material."""
    count = int(np.clip(shapely.LinearRing(ring).length / spacing, 12, _MOST_POINTS))
    points = resample(np.ascontiguousarray(ring, float), True, count)
    smooth = blur_ring(points, min(2.0, count / 16))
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


def _bridged(offsets: np.ndarray) -> np.ndarray:
    known, places = np.isfinite(offsets), np.arange(len(offsets))
    return np.interp(places, places[known], offsets[known], period=len(offsets)) if known.any() else 0.0 * places


def _without_strays(offsets: np.ndarray, blur: float) -> np.ndarray:
    """A point that has jumped to a scratch or a speck is brought back."""
    offsets = _bridged(offsets)
    usual = median_filter(offsets, _NEIGHBOURS, mode="wrap")
    return np.where(np.abs(offsets - usual) > blur, usual, offsets)


def _at_the_foot(pixels: np.ndarray, ring: np.ndarray, blur: float, scale: Scale, thickness: float) -> np.ndarray:
    """Where a wall shows, the edge that was found may be its top. Then there is another at its foot."""
    points, normals = _sampled(ring, blur)
    sunk = scale.to_scene(scale.to_mm(points, thickness))
    tops, feet = (probe(pixels, each, normals, 1.5 * blur, blur) for each in (points, sunk))
    has_foot = (((sunk - points) * normals).sum(1) > 3 * blur) & (feet.slopes > _FAINT_FOOT * tops.slopes)
    has_foot = median_filter(has_foot, 2 * _NEIGHBOURS + 1, mode="wrap")
    return _untangled(np.where(has_foot[:, None], sunk, points), ring)
