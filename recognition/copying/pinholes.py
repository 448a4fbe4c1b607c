"""Holes that are too small for the rough outline, which is found in a reduced picture."""

from dataclasses import replace

import cv2
import numpy as np

from recognition.geometry.outlines import Outline
from recognition.measuring.probing import fill
from recognition.reading.photos.holes import is_hole_shaped
from recognition.reading.photos.regions import grown, regions, shrunk

_LEAST_AREA, _LEAST_PIXELS = 0.3, 9  # the first in square mm. Smaller spots are dust
_MARGIN = 4  # pixels
_GROUND = 0.45  # of the way from the face's colour to the ground's
_ASIDE = 0.3  # of that way. A spot of a third colour is print
_PRINTED = "spots of the ground's colour on its face were taken for print; check that none is a hole"


def with_pinholes(pixels: np.ndarray, rough: Outline, px_per_mm: float) -> tuple[Outline, list[str]]:
    """Spots of the ground's colour count if all have the shapes of holes. Otherwise the face is printed."""
    left, top = corner = (rough.rings[0].min(0) - 4 * _MARGIN).clip(0).astype(int)
    right, bottom = (rough.rings[0].max(0) + 4 * _MARGIN).astype(int)
    window = np.atleast_3d(cv2.blur(pixels[top:bottom, left:right], (3, 3)))
    mask = np.zeros(window.shape[:2], np.uint8)
    fill(mask, [ring - corner for ring in rough.rings], 1)
    face, ground = shrunk(mask > 0, _MARGIN), grown(mask > 0, 3 * _MARGIN) & ~grown(mask > 0, _MARGIN)
    if not (face.any() and ground.any()):
        return rough, []
    own = np.median(window[face][::7], axis=0).astype(np.float32)
    way = np.median(window[ground], axis=0).astype(np.float32) - own
    shares = (window - own) @ way / (way @ way + 1)
    holes, is_printed = [], False
    for place, spot in regions((shares > _GROUND) & (mask > 0), max(_LEAST_PIXELS, _LEAST_AREA * px_per_mm**2)):
        aside = (window[place][spot] - own - shares[place][spot, None] * way).mean(0)
        if face[place][spot].all() and np.linalg.norm(aside) < _ASIDE * np.linalg.norm(way):
            is_printed |= not is_hole_shaped(spot)
            [rim, *_], _ = cv2.findContours(spot.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
            holes.append(rim[:, 0] + corner + (place[1].start, place[0].start) + 0.0)
    return (rough, [_PRINTED]) if is_printed else (replace(rough, rings=(*rough.rings, *holes)), [])
