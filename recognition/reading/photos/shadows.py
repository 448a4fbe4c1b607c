"""Hard shadows, whose edges are as sharp as the part's. They are told by their shape: the part's own, moved aside."""

import cv2
import numpy as np

from recognition.reading.photos.edges import Edges
from recognition.reading.photos.regions import grown, label, opened, regions, shrunk

_TINT = 0.11  # how far a shadow's colour may lie from the dimmed ground's, as a share of the ground's brightness
_LEVELS = (0.15, 0.25, 0.35, 0.5, 0.65, 0.8)  # shares of the light at which a grey face may differ from its shadow
_FAINTEST = 0.88  # with more of the light left it is the plain ground
_LONGEST = 0.2  # of the object's size
_SIDE = 160  # pixels, at which shapes are compared
_LEAST_MATCH = 0.7  # the IoU of the dark pixels with the shadow that the rest would cast
_LEAST_SUPPORT = 0.75


def dimming(pixels: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """The share of the light that would give the ground each pixel's colour, or infinity if none would."""
    total = np.ones((1, 3))
    energy = cv2.transform(ground * ground, total) + 1
    light = cv2.transform(pixels * ground, total) / energy
    tint = cv2.transform(pixels * pixels, total) / energy - light**2
    return np.where(tint < _TINT**2, light, np.inf)


def cast_shadows(objects: np.ndarray, light: np.ndarray, edges: Edges) -> np.ndarray:
    """The pixels in a mask of filled objects that are shadow, beside them or in their holes."""
    shadows = np.zeros_like(objects)
    for window, body in regions(objects, 0.05 * objects.sum()):
        shadows[window] |= _shadow_in(body, light[window], edges[window])
    return shadows


def _shadow_in(body: np.ndarray, light: np.ndarray, edges: Edges) -> np.ndarray:
    lit = opened((light > _FAINTEST) & (light < 1 / _FAINTEST), 2)
    rim = shrunk(body, 2) & ~shrunk(body, 4)
    best, best_match = np.zeros_like(body), _LEAST_MATCH
    # The face may be of another hue than its shadow, lighter, or darker.
    for low, high in [(0, _FAINTEST), *((0, each) for each in _LEVELS), *((each, _FAINTEST) for each in _LEVELS)]:
        dark = opened(body & (light >= low) & (light < high), 1)
        face = opened(body & ~dark & ~lit, 2)
        if not 0.02 * body.sum() < dark.sum() < face.sum() or label(face)[1][1:, 4].max() < 0.9 * face.sum():
            continue
        match, cast = best_shadow(face, dark, body & ~lit)
        if match < best_match or edges.support(face) < _LEAST_SUPPORT:
            continue
        # A dark rim that goes on along the lit side is the part's own, and so is one with detail in it.
        lit_side = rim & ~grown(cast, 4)
        middle = shrunk(dark, 3)
        if dark[lit_side].sum() < 0.3 * lit_side.sum() and edges.sharp[middle].sum() <= 0.45 * middle.sum():
            best, best_match = _bordering(dark & grown(cast, max(2, min(body.shape) // 30)), ~body | lit), match
    return best


def _bordering(dark: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """A shadow has the lit ground along one of its sides. Dark print has the face all round."""
    found, beside = np.zeros_like(dark), grown(ground, 4)
    for window, spot in regions(dark, 12):
        if beside[window][spot & ~shrunk(spot, 1)].mean() > 0.25:
            found[window] |= spot
    return found


def best_shadow(face: np.ndarray, dark: np.ndarray, unlit: np.ndarray) -> tuple[float, np.ndarray]:
    """The shadow of the face that covers the dark pixels best, and its IoU with them."""
    scale = min(1, _SIDE / max(face.shape))
    reach = int(_LONGEST * scale * max(face.shape)) + 1
    small, wanted, allowed = (
        cv2.resize(each.astype(np.float32), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        for each in (face, dark, unlit)
    )
    gain = np.pad(wanted - 2 * (1 - allowed), reach, constant_values=-2)
    shift = np.array(cv2.minMaxLoc(cv2.matchTemplate(gain, small, cv2.TM_CCORR))[3]) - reach
    x, y = np.rint(shift / scale).astype(int).tolist()
    # A solid part shades all the way from its foot.
    stroke = np.zeros((2 * abs(y) + 1, 2 * abs(x) + 1), np.uint8)
    cv2.line(stroke, (abs(x), abs(y)), (abs(x) - x, abs(y) - y), 1)
    cast = (cv2.dilate(face.view(np.uint8), stroke) > 0) & ~face
    return float((cast & dark).sum() / (cast | dark).sum()), cast
