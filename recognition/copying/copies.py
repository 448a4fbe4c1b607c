"""Copying from top to bottom: find the scale and the objects, follow their edges, and fit lines and arcs to them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from recognition.copying.contours import Contour
from recognition.copying.edges import Silhouette, on_the_table, silhouette_of
from recognition.copying.finding import rough_outlines
from recognition.copying.fitting import Curve, fit_curves, joined, squared
from recognition.copying.pinholes import with_pinholes
from recognition.errors import InputError
from recognition.geometry.outlines import Outline
from recognition.geometry.scales import Scale
from recognition.measuring.choosing import scale_of
from recognition.measuring.inspection.hole_sizes import hole_size
from recognition.measuring.probing import with_channels
from recognition.measuring.settings import Measuring
from recognition.reading.options import Point
from recognition.results import points_json

_FINEST_UNIT = 0.1  # mm. Finer detail is the roughness of a cut edge
_MOST_UNITS = 20_000  # round one ring
_MOST_UNSEEN = 8  # points of the edge
_WIDEST_WALL = 0.6  # mm of it that may show
_SHORT, _MOST_SHORT = 14, 2  # pixels, and pairs of such segments
_COARSE = 3.0  # pixels per mm
_NO_SCALE = "the photo has no scale; lay the object on a marker sheet, or give two points, pixels per mm or a station"


@dataclass(frozen=True, eq=False)
class Copy:
    """One object as a drawing: in mm with y up, along its longest straight edge, from the corner of its box."""

    contours: tuple[Contour, ...]  # the outer one, then the holes from left to right
    in_scene: Outline

    @property
    def outline(self) -> Outline:
        return Outline(tuple(contour.ring() for contour in self.contours), True, 1.0)

    def to_json(self) -> dict[str, Any]:
        outer, *holes = self.outline.rings
        return {
            "size": np.ptp(outer, axis=0).round(3).tolist(),
            "holes": [hole_size(ring).to_json() for ring in holes],
            "contours": [contour.to_json() for contour in self.contours],
            "outline": [points_json(ring) for ring in self.in_scene.rings],
        }


@dataclass(frozen=True, eq=False)
class Copied:
    objects: tuple[Copy, ...]  # the likeliest first
    scale: Scale
    warnings: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        objects = [each.to_json() for each in self.objects]
        return {"objects": objects, "scale": self.scale.to_json(), "warnings": list(self.warnings)}


def copy_objects(
    pixels: np.ndarray,
    measuring: Measuring | None = None,
    picks: Sequence[Point] = (),
    every_object: bool = False,
    scale: Scale | None = None,
) -> Copied:
    """The main object of a photo, those at the `picks`, or all. `scale` is that of a recognition of the same photo."""
    measuring = measuring or Measuring()
    height, width = pixels.shape[:2]
    if not all(-0.5 <= x <= width and -0.5 <= y <= height for x, y in picks):
        raise InputError(f"a picked point must lie in the photo, which is {width} by {height} pixels")
    given, scale = scale, scale or scale_of(pixels, measuring)
    if scale is None:
        raise InputError(_NO_SCALE)
    thickness = measuring.spec.thickness
    outlines, warnings = rough_outlines(pixels, scale, measuring.bar, picks, every_object)
    silhouettes = []
    for rough in outlines:
        rough, doubts = with_pinholes(pixels, rough, scale.px_per_mm)
        silhouettes.append(silhouette_of(with_channels(pixels), rough, scale, thickness))
        warnings += doubts
    warnings += _doubts(silhouettes, scale, thickness, is_levelled=bool(given and scale.doubt.growth.any()))
    copies = tuple(_copy(each, scale, thickness) for each in silhouettes)
    if any(_is_ragged(each, _SHORT / scale.px_per_mm) for each in copies):
        warnings.append("some of the outline is ragged; check that it follows teeth or wear, and not a shadow")
    return Copied(copies, scale, tuple(dict.fromkeys(warnings)))


def _doubts(silhouettes: list[Silhouette], scale: Scale, thickness: float | None, is_levelled: bool) -> Iterator[str]:
    if any(len(each.unseen) > _MOST_UNSEEN for each in silhouettes):
        yield "some of the edge is too faint to follow; check it for shadows, or use softer light or another ground"
    if (density := scale.px_per_mm / max(each.blur for each in silhouettes)) < _COARSE:
        yield f"the photo resolves only about {1 / density:.1f} mm; take it from nearer, and in focus"
    if scale.source == "points" and not is_levelled:
        yield "two points give true sizes only if the camera looked straight down; a marker sheet allows for a slant"
    if max(_wall(each, scale, thickness) for each in silhouettes) > _WIDEST_WALL:
        yield "at this slant its walls hide small holes and inner corners; check those, or take it from straight above"
    if thickness and scale.camera is None:
        yield "the thickness cannot be allowed for, so the copy may be too large; give the camera's distance"


def _is_ragged(copy: Copy, short: float) -> bool:
    """Whether many short segments follow each other."""
    chains = (contour.segments for contour in copy.contours if not contour.is_circle)
    are_short = [np.array([abs(each.end - each.start) < short for each in chain]) for chain in chains]
    return sum(int((each & np.roll(each, 1)).sum()) for each in are_short) > _MOST_SHORT


def _wall(silhouette: Silhouette, scale: Scale, thickness: float | None) -> float:
    """How wide a wall that faces the camera looks, in mm."""
    middle = silhouette.rings[0].mean(0)
    return math.dist(scale.to_mm(middle), scale.to_mm(middle, thickness))


def _copy(silhouette: Silhouette, scale: Scale, thickness: float | None) -> Copy:
    perimeter = shapely.LinearRing(scale.to_mm(silhouette.rings[0])).length
    unit = max(silhouette.blur / scale.px_per_mm, _FINEST_UNIT, perimeter / _MOST_UNITS)
    wall = _wall(silhouette, scale, thickness)
    rings = on_the_table(silhouette, scale, thickness, unit)
    curves = [fit_curves(ring @ (1, -1j) / unit, wall / unit) for ring in rings]  # a drawing's y runs up
    axis = _axis(curves)
    contours = [joined([squared(curve, axis) for curve in ring]).mapped(unit) for ring in curves]
    at_the_top = (contour.ring() * (1, -1) for contour in contours)
    in_scene = Outline(tuple(scale.to_scene(ring, thickness) for ring in at_the_top))
    length, width = np.ptp(contours[0].mapped(1 / axis).ring(), axis=0)
    turn = 1 / axis if length >= width - unit else 1j / axis
    corner = contours[0].mapped(turn).ring().min(0) @ (1, 1j)
    outer, *holes = (contour.mapped(turn, -corner) for contour in contours)
    return Copy((outer, *sorted(holes, key=lambda hole: hole.ring().mean(0).round().tolist())), in_scene)


def _axis(curves: list[list[Curve]]) -> complex:
    """Along the longest line, or else the length, or else towards a round object's farthest hole."""
    rim = np.concatenate([curve.points for curve in curves[0]])
    longest = max((each for each in curves[0] if not each.radius), key=lambda each: len(each.points), default=None)
    if longest and len(longest.points) > 0.1 * len(rim) / 2 and not _is_mirror_image(rim, _length_of(rim)):
        return longest.direction
    if len(curves[0]) > 1:
        along = _length_of(rim)
        return longest.direction if longest and abs((longest.direction / along) ** 4 - 1) < 0.1 else along
    spokes = [np.concatenate([curve.points for curve in hole]).mean() - rim.mean() for hole in curves[1:]]
    farthest = max(spokes, key=abs, default=0)
    return complex(np.sign(farthest)) if abs(farthest) > 5 else 1


def _length_of(rim: np.ndarray) -> complex:
    """The principal axis."""
    return complex(np.sign(((rim - rim.mean()) ** 2).sum()) ** 0.5) or 1


def _is_mirror_image(rim: np.ndarray, axis: complex) -> bool:
    """Of itself, about the axis: a flange is drawn along that, and not along one of its slanted sides."""
    upright = (rim - rim.mean()) / axis
    ring, mirrored = (shapely.LinearRing(np.c_[upright.real, sign * upright.imag][::4]) for sign in (1, -1))
    return bool(shapely.dwithin(ring, shapely.points(mirrored.coords[:: len(rim) // 400 + 1]), 2).all())
