"""Which pixels of a photo are part and which are ground.

The ground is what can be reached from the frame over ground colours without crossing a sharp edge. The parts are what
neither the ground nor a shadow on it explains. What lies between, mostly shadow, is divided along the sharpest edge.
"""

import cv2
import numpy as np

from recognition.reading.photos.ground import Likeness, compare_with_ground, log_colours
from recognition.reading.photos.holes import find_holes
from recognition.reading.photos.regions import filled, frame_band, grown, opened, reaching, regions, shrunk
from recognition.reading.photos.walking import walk_to_part

_HUE_WEIGHT = np.array([1, 2, 2], np.float32)  # hues vary less than lightness, and tell more
_LEAST_SHARPNESS = 0.012  # in log lightness per pixel; noise on plain paper stays under it
_FOREIGN = 1.3  # a likeness beyond this is not the ground's
_HARD_SHADOW = 5  # pixels: a rim this wide may be a contact shadow, so the edges decide it
_BRUSH_SLACK = 12  # pixels round a brush stroke in which the edges decide afresh
_LEAST_OBJECT = 0.0004  # of the image


def segment(pixels: np.ndarray, is_part: np.ndarray, is_ground: np.ndarray, beyond: np.ndarray) -> np.ndarray:
    """A mask of all objects. The user has brushed `is_part` and `is_ground`, and left `beyond` out of the box."""
    colours = cv2.GaussianBlur(log_colours(pixels), (0, 0), 0.8)
    steepness = _steepness(colours)
    # A soft shadow is as steep after blurring as before.
    sharpness = steepness - _steepness(cv2.GaussianBlur(colours, (0, 0), 2.5))
    likeness, sharp, outside = _learn_ground(colours, sharpness, is_part, is_ground)
    cores = _cores(likeness, _flood((likeness.shaded < _FOREIGN) & ~sharp, likeness, is_ground)) & ~outside
    cores |= _plateaus(likeness, steepness, sharp)
    smooth = _smoother_than_ground(steepness, outside)
    is_part, is_ground = (
        _spread(marks, colours, sharp, others) for marks, others in ((is_part, is_ground), (is_ground, is_part))
    )
    relief = (steepness + sharpness).clip(0) / 2
    resistance = (1 + relief / max(float(np.median(relief)), 0.2 * _LEAST_SHARPNESS)) ** 5

    def divide(part: np.ndarray, ground: np.ndarray) -> np.ndarray:
        """Give each undecided pixel to the side that reaches it without crossing the sharper edge."""
        part = part & ~grown(is_ground, _BRUSH_SLACK) & ~beyond | is_part
        ground = ground & ~grown(is_part, _BRUSH_SLACK) | is_ground | beyond
        return walk_to_part(resistance, part, ground)

    solid = divide(cores | smooth, outside & ~grown(smooth, 8))
    whole = filled(reaching(solid, solid, _LEAST_OBJECT * solid.size) | reaching(solid, is_part))
    holes = find_holes(whole, likeness, sharp, smooth) | whole & is_ground
    holes &= ~reaching(holes, is_part)
    if not holes.any():
        return whole
    near = grown(holes, 2) | grown(holes, _HARD_SHADOW) & (likeness.shaded < _FOREIGN)
    return whole & divide(whole & (~near | ~shrunk(whole, 2) & ~grown(holes, 1)), ~whole | holes)


def _steepness(colours: np.ndarray) -> np.ndarray:
    dx, dy = (cv2.Scharr(colours, cv2.CV_32F, *order, scale=1 / 32) for order in ((1, 0), (0, 1)))
    return np.sqrt(cv2.transform(dx * dx + dy * dy, _HUE_WEIGHT[None] ** 2))


def _learn_ground(
    colours: np.ndarray, sharpness: np.ndarray, is_part: np.ndarray, is_ground: np.ndarray
) -> tuple[Likeness, np.ndarray, np.ndarray]:
    """Each pixel's likeness to the ground, the edges sharper than the ground's own, and the well-lit ground."""
    known = frame_band(colours.shape, max(2, min(colours.shape[:2]) // 30))
    if (unbrushed := known & ~grown(is_part, _BRUSH_SLACK)).any():
        known = unbrushed
    # The frame shows the ground, and the ground that this finds shows it better.
    for trusted in (False, True):
        likeness = compare_with_ground(colours, known, trusted)
        usual = sharpness[known & (likeness.lit <= max(1.5, likeness.lit[known].min()))]
        sharp = sharpness > max(_LEAST_SHARPNESS, 1.3 * float(np.quantile(usual, 0.99)))
        outside = _flood((likeness.lit < 1) & ~sharp, likeness, is_ground)
        clear = ~grown(opened(~outside, 4), 3) & ~is_part
        known = clear if clear.sum() > known.sum() else known
    return likeness, sharp, outside


def _flood(passable: np.ndarray, likeness: Likeness, is_ground: np.ndarray) -> np.ndarray:
    """What can be reached from the frame, without seeping through a small break in an edge."""
    sources = frame_band(passable.shape, 2) & (likeness.lit < 1) | is_ground
    return grown(reaching(shrunk(passable, 2), grown(sources, 3)), 2)


def _cores(likeness: Likeness, shaded: np.ndarray) -> np.ndarray:
    """What is surely part: colours that no shadow explains, and whatever lies well behind a sharp edge."""
    lightness = np.ascontiguousarray(likeness.offsets[..., 0])
    deep = ~grown(shaded, _HARD_SHADOW)
    foreign = opened(likeness.shaded > _FOREIGN, 1)
    thin = opened(~grown(shaded, 1) & (likeness.lit > 2) & ~grown(foreign, _HARD_SHADOW), 1)
    # A shadow is darkest where it meets the part.
    contact = (lightness < -0.2) & ~deep & grown(opened(deep, 2), _HARD_SHADOW + 2) & (likeness.shaded < 3)
    # A bright part glows onto the ground beside it, most of all in narrow bays.
    brightest = cv2.dilate(lightness, np.ones((11, 11), np.uint8))
    glow = reaching((lightness > 0) & (lightness < 0.45 * brightest) & (brightest > 0.4) | shaded, shaded) & ~shaded
    return reaching((deep | foreign | thin) & ~contact & ~glow, likeness.lit > 1.5, 12)


def _plateaus(likeness: Likeness, steepness: np.ndarray, sharp: np.ndarray) -> np.ndarray:
    """Grey steel can be just as dark as its shadow, but on the lit side it ends abruptly, as no shadow does."""
    found, edge = np.zeros_like(sharp), grown(sharp, 3) & (likeness.lit < 1.3)
    level = (likeness.lit > 1.5) & ~sharp & (cv2.blur(steepness, (3, 3)) < 1.2 * _LEAST_SHARPNESS)
    for window, plateau in regions(opened(level, 4), 200):
        around = grown(plateau, 7) & ~grown(plateau, 5)
        if edge[window][around].sum() > 0.15 * around.sum():
            found[window] |= shrunk(plateau, 2)
    return found


def _smoother_than_ground(steepness: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """On a patterned ground, a part may have one of the pattern's colours and still lack the pattern."""
    roughness = cv2.blur(steepness, (9, 9))
    least = np.quantile(roughness[frame_band(outside.shape, max(2, min(outside.shape) // 20))], 0.02)
    if least < 0.7 * _LEAST_SHARPNESS:
        return np.zeros_like(outside)
    smooth = roughness < 0.6 * least
    return reaching(roughness < 0.8 * least, opened(smooth, 3), 100)


def _spread(marks: np.ndarray, colours: np.ndarray, sharp: np.ndarray, others: np.ndarray) -> np.ndarray:
    """A dab of the brush stands for the whole patch of its colour, unless that runs out to the frame."""
    if not marks.any():
        return marks
    distance = np.linalg.norm((colours - np.median(colours[marks], axis=0)) * _HUE_WEIGHT, axis=2)
    alike = distance < np.clip(2 * np.median(distance[marks]), 0.08, 0.2)
    patch = reaching(opened(alike & ~sharp & ~grown(others, 2), 2), marks)
    return marks | patch & ~reaching(patch, frame_band(marks.shape, 1))
