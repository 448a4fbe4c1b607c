"""The face of a part in a photo."""

from dataclasses import replace

import cv2
import numpy as np

from recognition.geometry.faces import SHORTEST_SIDE, Face
from recognition.geometry.outlines import Outline
from recognition.geometry.transforms import project

FLAT = 2.0  # grey levels. A silhouette varies by less


def with_face(outline: Outline, pixels: np.ndarray) -> Outline:
    """The outline with what the picture shows within it, unless that is one flat tone."""
    left, top = np.floor(outline.rings[0].min(0)).clip(0).astype(int).tolist()
    crop = pixels[top : int(outline.rings[0][:, 1].max()) + 2, left : int(outline.rings[0][:, 0].max()) + 2]
    if min(crop.shape[:2]) < SHORTEST_SIDE:
        return outline
    # Most silhouettes show nothing at all, and are spared the encoding.
    inside = _well_within([ring - (left, top) for ring in outline.rings], crop.shape[:2])
    if inside.any() and not cv2.meanStdDev(crop, mask=inside)[1].any():
        return outline
    face = Face.of("photo", crop, (left - 0.5, top - 0.5, left + crop.shape[1] - 0.5, top + crop.shape[0] - 0.5))
    grey = face.pixels()
    pixels_from_model = np.linalg.inv(face.model_from_pixels(grey.shape))
    within = _well_within([project(pixels_from_model, ring) for ring in outline.rings], grey.shape)
    return replace(outline, face=face) if within.any() and grey[within > 0].std() > FLAT else outline


def _well_within(rings: list[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    filled = cv2.fillPoly(np.zeros(shape, np.uint8), [np.rint(ring).astype(np.int32) for ring in rings], 1)
    return cv2.erode(filled, np.ones((9, 9), np.uint8), borderValue=0)
