"""Text as ink. The font is the one inside OpenCV, so that a drawing gives the same face on every machine."""

from functools import cache, lru_cache

import cv2
import numpy as np

from recognition.reading.drawings.strokes import Lettering

_CAP_HEIGHT = 0.75  # of this font's size
_MEASURED_AT = 100  # pixels
_SIZES = (16, 400)  # in pixels. Smaller letters are distorted by hinting, and larger ones gain nothing
_LONGEST = 200  # characters that are drawn
_WIDEST = 8000  # pixels


@cache
def _font() -> cv2.FontFace:
    return cv2.FontFace("sans")


@lru_cache(4096)
def _width(text: str, size: int) -> int:
    return max(cv2.getTextSize((0, 0), text[:_LONGEST], (0, 0), _font(), size)[2], 1)


def drawing_from_text(text: str, lettering: Lettering) -> np.ndarray:
    """(2, 3), from the box in which x runs from 0 to 1 along the baseline, and y is 1 at the top of the capitals."""
    length = 1 if lettering.fitted else _width(text, _MEASURED_AT) / (_CAP_HEIGHT * _MEASURED_AT)
    along = lettering.along * length
    return np.column_stack([along, lettering.up, lettering.anchor - lettering.share_before * along])


def write(picture: np.ndarray, text: str, pixels_from_text: np.ndarray) -> None:
    """In white, where a transform (2, 3) lays the box of `drawing_from_text`."""
    wanted = np.clip(np.hypot(*pixels_from_text[:, 1]) / _CAP_HEIGHT, *_SIZES)
    size = round(min(wanted, _WIDEST * _MEASURED_AT / _width(text, _MEASURED_AT)))
    width = _width(text, size)
    ink = np.zeros((2 * size, width + 2 * size), np.uint8)
    left, baseline, height = size, 3 * size // 2, _CAP_HEIGHT * size
    cv2.putText(ink, text[:_LONGEST], (left, baseline), (255,), _font(), size)
    text_from_ink = [[1 / width, 0, (0.5 - left) / width], [0, -1 / height, (baseline - 0.5) / height], [0, 0, 1]]
    np.maximum(picture, cv2.warpAffine(ink, pixels_from_text @ text_from_ink, picture.shape[::-1]), out=picture)
