"""A crop as a pattern: a model that is known by all that it shows, and has no outline."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from recognition.geometry.faces import SHORTEST_SIDE, Face, as_stored
from recognition.geometry.outlines import Outline
from recognition.reading.contents import Contents, Shape
from recognition.reading.images import Picture
from recognition.reading.options import ImportOptions

KEY = "pattern"
TAKEN_AS_PATTERN = (
    "the image shows no part with ground round it, so all of it is taken as a pattern; "
    'for an outline, give the option "pattern": false'
)
_BLANK = "the pattern is blank; crop something with edges, such as a mark, a corner or lettering"
_TOO_SMALL = f"the pattern is under {SHORTEST_SIDE} pixels wide or high; crop more of the image"
_LONGEST = 32  # times its width. The search's time grows with the square of a pattern's length
_TOO_LONG = f"the pattern is over {_LONGEST} times as long as it is wide; crop a shorter piece of it"
_NO_PLACE = "the pattern's edges all run one way, so it could lie anywhere along them; crop an end or a corner too"
_ONE_WAY = 0.005  # of the gradients' energy across the edges
_LEAST_CONTRAST = 3.0  # grey levels
_OVER_NOISE = 0.55  # of their spread, pixels keep less than this when noise alone is smoothed
_LARGEST_CROP = 640  # pixels. A larger image is a photo that was taken of something
_STRONG = 0.5  # of the strongest gradients
_FILLED = 0.88  # of a side
# A part that is cropped close still has this share of the image as ground, with no more of the strong edges than this.
_LEAST_GROUND, _PLAIN_GROUND = 0.1, 0.05
# In an image too small for a photo, an outline is only a scrap of it if it covers so little, and misses so many edges.
_SMALLEST_PHOTO, _SCRAP, _MOST_STRAY = 320, 0.15, 0.6


def read_pattern(picture: Picture, options: ImportOptions) -> Contents:
    """The whole image, or the pixels whose centres lie in the option `box`."""
    height, width = picture.pixels.shape[:2]
    contents = Contents("image", (-0.5, -0.5, width - 0.5, height - 0.5), ())
    left, top, right, bottom = np.ceil(options.box or contents.bounds).clip(0, [width, height] * 2).astype(int).tolist()
    if min(right - left, bottom - top) < SHORTEST_SIDE:
        return replace(contents, problem=_TOO_SMALL)
    if max(right - left, bottom - top) > _LONGEST * min(right - left, bottom - top):
        return replace(contents, problem=_TOO_LONG)
    pixels = as_stored(picture.pixels[top:bottom, left:right])
    opacity = None if picture.opacity is None else as_stored(picture.opacity[top:bottom, left:right])
    # Lettering of one tone on nothing has no edges but those of its opacity, so those are kept.
    if opacity is not None and _shows_something(pixels, opacity > 250):
        pixels = np.dstack([pixels, opacity])
    elif not _shows_something(pixels):
        return replace(contents, problem=_BLANK)
    elif _runs_one_way(pixels):
        return replace(contents, problem=_NO_PLACE)
    face = Face.of("pattern", pixels, (left - 0.5, top - 0.5, right - 0.5, bottom - 0.5))
    return replace(contents, shapes=(Shape(KEY, Outline((face.corners,), face=face), reversible=False),))


def is_crop(picture: Picture, options: ImportOptions, outlines: Sequence[Outline], in_doubt: bool) -> bool:
    """Whether an image was cut out round a pattern: its edges reach its frame, and its `outlines` are no part's."""
    asks_for_objects = options.box or options.picks or options.brushes or options.every_object or options.keep
    if options.pattern is False or asks_for_objects or options.drop or picture.opacity is not None:
        return False
    if max(picture.pixels.shape[:2]) > (_LARGEST_CROP if in_doubt else _SMALLEST_PHOTO):
        return False
    strength = np.hypot(*_gradients(picture.pixels))
    strong = strength >= _STRONG * np.quantile(strength, 0.995)
    spans = [np.ptp(np.quantile(each, [0.002, 0.998])) + 1 for each in np.nonzero(strong)]
    if not (np.divide(spans, strength.shape) > _FILLED).any():
        return False
    rims = [each.rings[0].round().astype(np.int32) for each in outlines]
    inside = cv2.fillPoly(np.zeros(strong.shape, np.uint8), rims, 1)
    outside = cv2.dilate(inside, np.ones((7, 7), np.uint8)) == 0
    stray = outside[strong].mean()
    if in_doubt:
        return bool(stray > _PLAIN_GROUND or outside.mean() < _LEAST_GROUND)
    return bool(stray > _MOST_STRAY and inside.mean() < _SCRAP)


def _gradients(pixels: np.ndarray) -> np.ndarray:
    return np.array(cv2.spatialGradient(cv2.GaussianBlur(_grey(pixels), (3, 3), 0)), np.float32)


def _runs_one_way(pixels: np.ndarray) -> bool:
    """By the structure tensor. Rows at the frame are left out, since their gradients are mirrored."""
    gradients = _gradients(pixels)[:, 2:-2, 2:-2].reshape(2, -1)
    least, most = np.linalg.eigvalsh(gradients @ gradients.T)
    return bool(least < _ONE_WAY * most)


def _grey(pixels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels


def _shows_something(pixels: np.ndarray, within: np.ndarray | None = None) -> bool:
    """More than noise and a slope of the light, which has no edge to place it by."""
    grey = _grey(pixels).astype(np.float32)
    within = np.ones(grey.shape, bool) if within is None else within
    within = cv2.erode(within.view(np.uint8), np.ones((3, 3), np.uint8), borderValue=0) > 0
    if not within.any():
        return False
    sharp, smooth = grey[within], cv2.GaussianBlur(grey, (3, 3), 0)[within]
    light = np.c_[np.ones(len(sharp)), np.argwhere(within)].astype(np.float32)
    step = max(len(sharp) // 10_000, 1)
    slope = light @ np.linalg.lstsq(light[::step], smooth[::step])[0]
    spread = (sharp - slope).std()
    peak = np.abs(smooth - slope).max()
    return bool(peak > _LEAST_CONTRAST and ((smooth - slope).std() > _OVER_NOISE * spread or peak > 2.5 * spread))
