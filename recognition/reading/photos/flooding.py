"""Rough outlines with no segmenter: find the ground, look over the whole photo, then look closer at the part."""

from dataclasses import replace

import numpy as np
import shapely

from recognition.reading.options import Brush, ImportOptions, Point
from recognition.reading.photos.edges import WELL_SUPPORTED
from recognition.reading.photos.objects import Found, Sighting
from recognition.reading.photos.regions import grown, shrunk
from recognition.reading.photos.segmenting import ground_at_corners, segment
from recognition.reading.photos.sheets import find_sheet
from recognition.reading.photos.views import Bounds, Photo
from recognition.tracing.silhouettes import trace_coverage

_SHEET_SIDE = 400  # pixels
_SEGMENTING_SIDE = 640  # enough to tell part from ground in a fraction of a second
_CLOSER_SIDE = 400
_CLOSER_GAIN = 1.5  # a second look is worth its time if its pixels are this much finer
_CLOSER_MARGIN = 0.25  # of the part's size, for its shadow and enough ground to learn from
_DAB = 0.004  # of the photo's size: what a click is known to have hit


def flood(photo: Photo, options: ImportOptions, seeks_sheet: bool) -> Sighting:
    sheet, objects = _sheet(photo) if seeks_sheet else None, []
    if sheet:
        objects = _look(photo, options, sheet=sheet)
        if not any(each.support >= WELL_SUPPORTED for each in objects):
            sheet = None
    if not sheet:
        objects = _better(_look(photo, options), _look(photo, options, from_corners=True))
    if missed := [pick for pick in options.picks if not any(each.is_at(pick) for each in objects)]:
        objects += _clicked(photo, missed[0], options, sheet if sheet and sheet.is_at(missed[0]) else None)
    if objects and not options.every_object and len(options.picks) < 2:
        meant = next((each for each in objects if options.picks and each.is_at(options.picks[0])), objects[0])
        objects = _closer(photo, meant, objects, options, sheet)
    return Sighting(sorted(objects, key=lambda each: -each.weight), sheet)


def _better(objects: list[Found], others: list[Found]) -> list[Found]:
    """The second reading of a photo is taken only if it is clearly better."""
    if not others or others[0].support < WELL_SUPPORTED:
        return objects
    return others if not objects or others[0].weight > 1.5 * objects[0].weight else objects


def _clicked(photo: Photo, pick: Point, options: ImportOptions, sheet: Found | None) -> list[Found]:
    """The object that was overlooked at a click, if the patch of colour there is bounded by edges."""
    dab = Brush("part", _DAB * photo.size, (pick,))
    found = _look(photo, replace(options, brushes=(dab, *options.brushes)), sheet)
    least = 10 * np.pi * dab.radius**2
    hits = [each for each in found if not each.is_cut_off and each.outline.polygon.contains(shapely.Point(pick))]
    return [each for each in hits if each.support > 0.7 and each.outline.polygon.area > least]


def _closer(
    photo: Photo, meant: Found, objects: list[Found], options: ImportOptions, sheet: Found | None
) -> list[Found]:
    """A small part is outlined again in finer pixels, against the ground just round it."""
    window = photo.around(meant, _CLOSER_MARGIN)
    size = max(window[2] - window[0], window[3] - window[1])
    if meant.is_cut_off or meant.pixel < _CLOSER_GAIN * max(1, size / _CLOSER_SIDE):
        return objects
    for each in _look(photo, options, sheet, closer=(window, objects)):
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


def _sheet(photo: Photo) -> Found | None:
    view = photo.view(_SHEET_SIDE)
    if (sheet := find_sheet(view.pixels)) is None:
        return None
    [rough] = trace_coverage(255 * grown(sheet, 1).view(np.uint8))
    return Found(view.placed(rough), pixel=1 / view.scale)


def _look(
    photo: Photo,
    options: ImportOptions,
    sheet: Found | None = None,
    from_corners: bool = False,
    closer: tuple[Bounds, list[Found]] | None = None,
) -> list[Found]:
    """The rough objects, the likeliest first. A `closer` look has a window, and the objects seen before."""
    side = _CLOSER_SIDE if closer or from_corners or sheet else _SEGMENTING_SIDE
    view = photo.view(side, closer[0] if closer else None)
    field = np.ones(view.shape, bool)
    if sheet:
        field = shrunk(view.mask_of([sheet]), round(4 * sheet.pixel * view.scale))
    known = ground_at_corners(view.pixels) if from_corners else None
    if from_corners and known is None:
        return []
    if closer and (clear := field & ~grown(view.mask_of(closer[1]), max(field.shape) // 16)).any():
        known = clear
    mask, edges = segment(view.pixels, view.marks(options), field, known)
    return sorted(view.objects_in(mask, edges, field if sheet else None), key=lambda each: -each.weight)
