"""Copies of an image that any browser shows: upright, of a sensible size, and free of the original's metadata."""

import io

import numpy as np

PREVIEW_SIDE = 4096
THUMBNAIL_SIDE = 560
QUALITY = 88


def as_jpeg(pixels: np.ndarray, longest_side: int) -> io.BytesIO:
    import cv2  # slow to import

    while max(pixels.shape) >= 2 * longest_side and min(pixels.shape[:2]) > 1:
        # Halving is many times quicker than averaging over any other area.
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    if (scale := longest_side / max(pixels.shape)) < 1:
        pixels = cv2.resize(pixels, [max(1, round(side * scale)) for side in pixels.shape[1::-1]])
    if pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return io.BytesIO(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1].tobytes())
