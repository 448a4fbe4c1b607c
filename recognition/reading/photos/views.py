"""A photo seen at several scales. Outlines come and go in the pixels of the whole photo."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
import shapely

from recognition.geometry.outlines import Outline
from recognition.geometry.rings import polyline_length, resample
from recognition.reading.options import ImportOptions
from recognition.reading.photos.edges import Edges
from recognition.reading.photos.marks import Marks, marks_of
from recognition.reading.photos.objects import LEAST_SHARE, MOST_OBJECTS, Found
from recognition.reading.photos.regions import shrunk
from recognition.reading.photos.snapping import rounded, snap_ring
from recognition.tracing.silhouettes import trace_coverage, valid_outline

_SNAPPING_SIDE = 2000  # a phone's photo has no finer detail than this
_REACH = 2.5  # how far a rough outline may be off, in the pixels that it was found in
_LEAST_RIM = 14  # pixels round a hole, for its edge to be judged

Bounds = tuple[int, int, int, int]  # left, top, right, bottom


@dataclass(frozen=True)
class View:
    """A window of the photo at some scale."""

    pixels: np.ndarray
    scale: float
    corner: np.ndarray  # its top left in the photo

    @property
    def shape(self) -> tuple[int, int]:
        return self.pixels.shape[0], self.pixels.shape[1]

    def from_photo(self, points: object) -> np.ndarray:
        return (np.reshape(np.array(points), (-1, 2)) - self.corner + 0.5) * self.scale - 0.5

    def to_photo(self, points: np.ndarray) -> np.ndarray:
        return (points + 0.5) / self.scale - 0.5 + self.corner

    def marks(self, options: ImportOptions) -> Marks:
        return marks_of(self.shape, self.corner, self.scale, options)

    def mask_of(self, objects: list[Found], holes: bool = False) -> np.ndarray:
        mask = np.zeros(self.shape, np.uint8)
        for each in objects:
            rings = each.outline.rings if holes else each.outline.rings[:1]
            cv2.fillPoly(mask, [np.rint(self.from_photo(ring)).astype(np.int32) for ring in rings], 1)
        return mask > 0

    def placed(self, outline: Outline) -> Outline:
        return Outline(tuple(self.to_photo(ring) for ring in outline.rings))

    def objects_in(self, mask: np.ndarray, edges: Edges, field: np.ndarray | None = None) -> list[Found]:
        """The rough outline of each region, the largest first. One that leaves the `field` is cut off."""
        objects, size = [], np.array(mask.shape[::-1])
        inner = None if field is None else shrunk(field, 2)
        for rough in trace_coverage(255 * mask.view(np.uint8), LEAST_SHARE, MOST_OBJECTS):
            ring, *holes = (resample(each, True, max(3, round(polyline_length(each, True)))) for each in rough.rings)
            x, y = np.rint(ring).astype(int).clip(0, size - 1).T
            at_frame = ((ring < 0.5) | (ring > size - 1.5)).any(1)
            support = edges.along(ring)[~at_frame].sum() / max((~at_frame).sum(), 1)
            is_cut_off = at_frame.any() or (inner is not None and not inner[y, x].all())
            found = Found(self.placed(rough), float(support), bool(is_cut_off), pixel=1 / self.scale)
            supports = [float(edges.along(hole).mean()) for hole in holes if len(hole) > _LEAST_RIM]
            objects.append(replace(found, hole_support=min(supports, default=1)))
        return objects


class Photo:
    """The window of a photo in which parts are looked for."""

    def __init__(self, pixels: np.ndarray, window: Bounds) -> None:
        left, top, right, bottom = self.window = window
        self.size = max(right - left, bottom - top)
        self._fine = _reduced(View(pixels[top:bottom, left:right], 1, np.array([left, top])), _SNAPPING_SIDE)

    def view(self, side: int, window: Bounds | None = None) -> View:
        """With at most `side` pixels along its longer side."""
        fine = self._fine
        start, end = np.rint((np.reshape(window or self.window, (2, 2)) - fine.corner) * fine.scale).astype(int)
        pixels = fine.pixels[start[1] : end[1], start[0] : end[0]]
        return _reduced(View(pixels, fine.scale, fine.corner + start / fine.scale), side)

    def around(self, found: Found, margin: float) -> Bounds:
        """The `margin` is a share of the object's size."""
        low, high = np.reshape(found.outline.polygon.bounds, (2, 2))
        room = margin * (high - low).max()
        window = np.r_[low - room, high + room + 1].clip(self.window[:2] * 2, self.window[2:] * 2)
        return tuple(window.astype(int).tolist())

    def snapped(self, found: Found) -> Found:
        """With each ring moved onto the photo's edges."""
        fine = self._fine
        pixel = found.pixel * fine.scale
        rings = [fine.from_photo(ring) for ring in found.outline.rings]
        margin = 6 * _REACH * pixel + 4
        left, top = start = (rings[0].min(0) - margin).clip(0).astype(int)
        right, bottom = (rings[0].max(0) + margin).astype(int)
        window = fine.pixels[top:bottom, left:right].astype(np.float32)
        colours = cv2.GaussianBlur(window, (0, 0), max(0.8, 0.45 * pixel))
        reach = _REACH * pixel
        rings = [rings[0] - start, *(rounded(hole - start, colours, reach) for hole in rings[1:])]
        for share in (1, 0.5, 0.25):
            snapped = [snap_ring(ring, colours, share * reach) for ring in rings]
            # Both sides of a thin rim can be drawn to one highlight, which would open its hole.
            if _narrowest_rim([ring for ring, _ in snapped]) >= 0.4 * _narrowest_rim(rings):
                break
        outline = valid_outline([fine.to_photo(ring + start) for ring, _ in snapped])
        # Where a ring has crossed itself it leaves a speck.
        holes = [ring for ring in outline.rings[1:] if shapely.Polygon(ring).area > found.pixel**2]
        return replace(found, outline=Outline((outline.rings[0], *holes)), ragged=snapped[0][1])


def _narrowest_rim(rings: list[np.ndarray]) -> float:
    """The least distance from the outer ring to a hole."""
    outer, *holes = (shapely.LinearRing(ring) for ring in rings if len(ring) >= 3)
    shapely.prepare(outer)
    return float(shapely.distance(outer, holes).min(initial=np.inf))


def _reduced(view: View, side: int) -> View:
    scale = max(min(1, side / max(view.shape)), 8 / min(view.shape))
    pixels = cv2.resize(view.pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return View(pixels, view.scale * scale, view.corner)
