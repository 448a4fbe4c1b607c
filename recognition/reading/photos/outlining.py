"""From a photo to outlines: flood the ground, let the segmenter say what is part, and snap that to the edges."""

from dataclasses import replace

import cv2
import numpy as np

from recognition.reading.options import ImportOptions
from recognition.reading.photos.close_up import look_closer
from recognition.reading.photos.flooding import flood
from recognition.reading.photos.objects import LEAST_SUPPORT, SHEET_KEY, Sighting
from recognition.reading.photos.overview import look_over
from recognition.reading.photos.regions import shrunk
from recognition.reading.photos.sam.layers import Layer
from recognition.reading.photos.sam.weights import is_wanted, load_weights
from recognition.reading.photos.views import Bounds, Photo

_CLOSE_UP_SIDE = 640  # pixels; several parts share as many
_LEAST_SIDE = 320
_SCAN_SIDE = 500
_SCAN_CONTRAST = 60  # grey levels
_FLAT = 0.1  # of the contrast: how far the part's tone strays in a scan, and half as far as the ground's


def outline_photo(pixels: np.ndarray, window: Bounds, options: ImportOptions) -> Sighting:
    photo = Photo(pixels, window)
    # What the user has boxed is the part, however like a sheet it is. So is a sheet that was chosen and then brushed.
    sighting = _outline(photo, options, seeks_sheet=not options.box)
    if options.brushes and sighting.sheet and sighting.objects and not sighting.dropped(options)[SHEET_KEY]:
        return _outline(photo, options, seeks_sheet=False)
    return sighting


def _outline(photo: Photo, options: ImportOptions, seeks_sheet: bool) -> Sighting:
    sighting = flood(photo, options, seeks_sheet)
    if _is_scan(photo, sighting):
        return _without_raggedness(_snapped(photo, _without_stains(sighting, options)))
    if is_wanted():
        if weights := load_weights():
            return _guided(photo, sighting, look_over(photo, sighting, options, weights, seeks_sheet), options, weights)
        sighting = replace(sighting, lacks_segmenter=True)
    return _snapped(photo, _without_stains(sighting, options))


def _is_scan(photo: Photo, flooded: Sighting) -> bool:
    """Whether parts and ground have one tone each, but for noise. Then there is no shadow or glare to mislead."""
    if flooded.sheet or not flooded.objects or flooded.objects[0].support < 0.95:
        return False
    view = photo.view(_SCAN_SIDE)
    mask, pixels = view.mask_of(flooded.objects, holes=True), np.atleast_3d(cv2.medianBlur(view.pixels, 5))
    part, ground = pixels[shrunk(mask, 3)], pixels[shrunk(~mask, 3)]
    if not len(part) or not len(ground):
        return False
    contrast = np.abs(np.median(part, axis=0) - np.median(ground, axis=0)).max()
    strays = [np.quantile(np.abs(each - np.median(each, axis=0)).max(1), 0.99) for each in (part, ground)]
    return bool(contrast > _SCAN_CONTRAST and max(strays[0], strays[1] / 2) < _FLAT * contrast)


def _guided(photo: Photo, flooded: Sighting, rough: Sighting, options: ImportOptions, weights: Layer) -> Sighting:
    # The segmenter sees shapes even in noise, so only flooding can tell a blurred part from none.
    if not options.brushes and all(each.support <= LEAST_SUPPORT for each in rough.objects):
        return rough if flooded.objects else flooded
    sighting = _without_stains(rough, options)
    if not sighting.objects:
        return sighting
    flooded, dropped = replace(flooded, sheet=sighting.sheet), list(sighting.dropped(options).values())
    side = max(_LEAST_SIDE, int(_CLOSE_UP_SIDE / max(dropped.count(""), 1) ** 0.5))
    objects = [
        each if reason else look_closer(photo, each, flooded, options, weights, side)
        for each, reason in zip(sighting.objects, dropped, strict=False)
    ]
    return _without_raggedness(_snapped(photo, replace(sighting, objects=objects)))


def _without_raggedness(sighting: Sighting) -> Sighting:
    """In a scan, or within the segmenter's smooth mask, an outline that wiggles follows teeth or a thread."""
    return replace(sighting, objects=[replace(each, ragged=0) for each in sighting.objects])


def _without_stains(sighting: Sighting, options: ImportOptions) -> Sighting:
    """If there is nothing else they stay, as the cause of a refusal."""
    objects = [each for each in sighting.objects if each.support > LEAST_SUPPORT or options.brushes]
    return replace(sighting, objects=objects or sighting.objects)


def _snapped(photo: Photo, sighting: Sighting) -> Sighting:
    objects = [photo.snapped(each) for each in sighting.objects]
    return replace(sighting, objects=objects, sheet=sighting.sheet and photo.snapped(sighting.sheet))
