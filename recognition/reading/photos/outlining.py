"""From a photo to outlines: find the ground, look over the whole photo, then look closer at the part."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
import shapely

from recognition.geometry.outlines import Outline
from recognition.geometry.rings import resample
from recognition.reading.options import Brush, ImportOptions, Point
from recognition.reading.photos.edges import WELL_SUPPORTED
from recognition.reading.photos.marks import marks_of
from recognition.reading.photos.regions import grown, shrunk
from recognition.reading.photos.segmenting import ground_at_corners, segment
from recognition.reading.photos.sheets import find_sheet
from recognition.reading.photos.snapping import snap_ring
from recognition.tracing.silhouettes import trace_coverage, valid_outline

LEAST_SHARE = 0.01  # of the largest object's area; less is dirt
MOST_OBJECTS = 200
_SHEET_SIDE = 400  # pixels
_SEGMENTING_SIDE = 640  # enough to tell part from ground in a fraction of a second
_CLOSER_SIDE = 400
_CLOSER_GAIN = 1.5  # a second look is worth its time if its pixels are this much finer
_SNAPPING_SIDE = 2000  # a phone's photo has no finer detail than this
_REACH = 2.5  # how far the rough outline may be off, in the pixels that it was found in
_CLOSER_MARGIN = 0.25  # of the part's size, for its shadow and enough ground to learn from
_CUT_OFF_WEIGHT = 0.15  # what reaches in from the frame is more often a hand or the table's edge than the part
_DAB = 0.004  # of the photo's size: what a click is known to have hit

Window = tuple[int, int, int, int]  # left, top, right, bottom


@dataclass(frozen=True)
class Found:
    """An object in a picture, and the reasons to doubt its outline."""

    outline: Outline
    support: float = 1  # the share of it that lies on edges
    is_cut_off: bool = False
    ragged: float = 0  # the share of it that wiggles, as a cut edge seldom does
    pixel: float = 1  # the size of the pixels that it was found in

    @property
    def weight(self) -> float:
        """How likely it is to be what the photo was taken of."""
        doubt = min(1, self.support / WELL_SUPPORTED) ** 2 * (_CUT_OFF_WEIGHT if self.is_cut_off else 1)
        return float(self.outline.polygon.area * doubt)

    def is_at(self, point: Point) -> bool:
        """A click in a hole or a bay, or just beside a thin part, means the part."""
        return bool(self.outline.polygon.convex_hull.distance(shapely.Point(point)) < 8 * self.pixel)


def outline_photo(pixels: np.ndarray, window: Window, options: ImportOptions) -> tuple[list[Found], Found | None]:
    """The objects in a window of a photo, and the sheet that they lie on, if there is one."""
    photo = _Photo(pixels, window)
    sheet, objects = photo.find_sheet(options), []
    if sheet:
        objects = photo.look(options, sheet=sheet)
        if not any(each.support >= WELL_SUPPORTED for each in objects):
            sheet = None
    if not sheet:
        objects = photo.look(options)
        objects = _better(objects, photo.look(options, from_corners=True))
    if missed := [pick for pick in options.picks if not any(each.is_at(pick) for each in objects)]:
        objects += _clicked(photo, missed[0], options, sheet if sheet and sheet.is_at(missed[0]) else None)
    if objects and not options.every_object and len(options.picks) < 2:
        meant = next((each for each in objects if options.picks and each.is_at(options.picks[0])), objects[0])
        objects = _closer(photo, meant, objects, options, sheet)
    return [photo.snapped(each) for each in objects], sheet and photo.snapped(sheet)


def _better(objects: list[Found], others: list[Found]) -> list[Found]:
    """The second reading of a photo is taken only if it is clearly better."""
    if not others or others[0].support < WELL_SUPPORTED:
        return objects
    return others if not objects or others[0].weight > 1.5 * objects[0].weight else objects


def _clicked(photo: "_Photo", pick: Point, options: ImportOptions, sheet: Found | None) -> list[Found]:
    """The object that was overlooked at a click, if the patch of colour there is bounded by edges."""
    dab = Brush("part", _DAB * photo.size, (pick,))
    found = photo.look(replace(options, brushes=(dab, *options.brushes)), sheet)
    least = 10 * np.pi * dab.radius**2
    hits = [each for each in found if not each.is_cut_off and each.outline.polygon.contains(shapely.Point(pick))]
    return [each for each in hits if each.support > 0.7 and each.outline.polygon.area > least]


def _closer(
    photo: "_Photo", meant: Found, objects: list[Found], options: ImportOptions, sheet: Found | None
) -> list[Found]:
    """A small part is outlined again in finer pixels, against the ground just round it."""
    low, high = np.reshape(meant.outline.polygon.bounds, (2, 2))
    margin = _CLOSER_MARGIN * (high - low).max()
    window = np.r_[low - margin, high + margin].clip(photo.window[:2] * 2, photo.window[2:] * 2).astype(int)
    if meant.is_cut_off or meant.pixel < _CLOSER_GAIN * max(1, (window[2:] - window[:2]).max() / _CLOSER_SIDE):
        return objects
    for each in photo.look(options, sheet, closer=(tuple(window.tolist()), objects)):
        shared = each.outline.polygon.intersection(meant.outline.polygon).area
        agrees = shared > 0.8 * each.outline.polygon.union(meant.outline.polygon).area
        is_same = not each.is_cut_off and shared > 0.3 * meant.outline.polygon.area
        if is_same and each.support > meant.support + (-0.05 if agrees else 0.05):
            middles = [other.outline.polygon.point_on_surface() for other in objects]
            kept = [
                other
                for other, middle in zip(objects, middles, strict=True)
                if not each.outline.polygon.contains(middle)
            ]
            return [each, *(other for other in kept if other is not meant)]
    return objects


class _Photo:
    """A window of a photo, seen at several scales. Outlines come and go in the pixels of the whole photo."""

    def __init__(self, pixels: np.ndarray, window: Window) -> None:
        left, top, right, bottom = self.window = window
        self.corner = np.array([left, top])
        self.size = max(right - left, bottom - top)
        self.fine, self.scale = _reduced(pixels[top:bottom, left:right], _SNAPPING_SIDE)

    def find_sheet(self, options: ImportOptions) -> Found | None:
        pixels, scale = _reduced(self.fine, _SHEET_SIDE)
        scale *= self.scale
        # What the user has boxed or brushed is the part, however like a sheet it is.
        if options.box or options.brushes or (sheet := find_sheet(pixels)) is None:
            return None
        [rough] = trace_coverage(255 * grown(sheet, 1).view(np.uint8))
        return Found(_placed(rough, scale, self.corner), pixel=1 / scale)

    def look(
        self,
        options: ImportOptions,
        sheet: Found | None = None,
        from_corners: bool = False,
        closer: tuple[Window, list[Found]] | None = None,
    ) -> list[Found]:
        """The rough objects, the likeliest first. A `closer` look has a window, and the objects seen before."""
        bounds = np.reshape(closer[0] if closer else self.window, (2, 2))
        (left, top), (right, bottom) = np.rint((bounds - self.corner) * self.scale).astype(int)
        side = _CLOSER_SIDE if closer or from_corners or sheet else _SEGMENTING_SIDE
        pixels, scale = _reduced(self.fine[top:bottom, left:right], side)
        scale, corner = scale * self.scale, self.corner + np.array([left, top]) / self.scale

        def mask_of(objects: list[Found]) -> np.ndarray:
            rings = [np.rint((each.outline.rings[0] - corner) * scale).astype(np.int32) for each in objects]
            return cv2.fillPoly(np.zeros(pixels.shape[:2], np.uint8), rings, 1) > 0

        field = np.ones(pixels.shape[:2], bool)
        if sheet:
            field = shrunk(mask_of([sheet]), round(4 * sheet.pixel * scale))
        known = ground_at_corners(pixels) if from_corners else None
        if from_corners and known is None:
            return []
        if closer and (clear := field & ~grown(mask_of(closer[1]), max(field.shape) // 16)).any():
            known = clear
        mask, edges = segment(pixels, marks_of(pixels.shape, corner, scale, options), field, known)
        objects = []
        for rough in trace_coverage(255 * mask.view(np.uint8), LEAST_SHARE, MOST_OBJECTS):
            ring = resample(rough.rings[0], True, round(rough.polygon.exterior.length))
            x, y = np.rint(ring).astype(int).clip(0, np.array(mask.shape[::-1]) - 1).T
            outline = _placed(rough, scale, corner)
            at_frame = ((ring < 0.5) | (ring > np.array(mask.shape[::-1]) - 1.5)).any(1)
            support = edges.along(ring)[~at_frame].sum() / max((~at_frame).sum(), 1)
            is_cut_off = at_frame.any() or (sheet is not None and not shrunk(field, 2)[y, x].all())
            objects.append(Found(outline, float(support), bool(is_cut_off), pixel=1 / scale))
        return sorted(objects, key=lambda each: -each.weight)

    def snapped(self, found: Found) -> Found:
        pixel = found.pixel * self.scale
        rings = [(ring - self.corner + 0.5) * self.scale - 0.5 for ring in found.outline.rings]
        margin = 6 * _REACH * pixel + 4
        left, top = start = (rings[0].min(0) - margin).clip(0).astype(int)
        right, bottom = (rings[0].max(0) + margin).astype(int)
        window = self.fine[top:bottom, left:right].astype(np.float32)
        colours = cv2.GaussianBlur(window, (0, 0), max(0.8, 0.45 * pixel))
        snapped = [snap_ring(ring - start, colours, _REACH * pixel) for ring in rings]
        outline = valid_outline([(ring + start + 0.5) / self.scale - 0.5 + self.corner for ring, _ in snapped])
        return replace(found, outline=outline, ragged=snapped[0][1])


def _placed(outline: Outline, scale: float, corner: np.ndarray) -> Outline:
    return Outline(tuple((ring + 0.5) / scale - 0.5 + corner for ring in outline.rings))


def _reduced(pixels: np.ndarray, side: int) -> tuple[np.ndarray, float]:
    scale = min(1, side / max(pixels.shape[:2]))
    scale = max(scale, 8 / min(pixels.shape[:2]))
    return cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), scale
