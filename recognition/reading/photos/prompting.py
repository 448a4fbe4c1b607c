"""Asking the segmenter about a view of a photo, in that view's pixels."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from recognition.reading.photos.regions import share
from recognition.reading.photos.sam.decoder import Decoder, Label
from recognition.reading.photos.sam.encoder import SIDE_STEP, encode
from recognition.reading.photos.sam.layers import Layer

_MOST_STRETCH = 2  # a slender view is widened to this aspect, which gives its thin part more cells
_MARGIN = 1  # in logits, for the stability score


class Reading(NamedTuple):
    """One answer to a prompt."""

    logits: np.ndarray  # for each pixel; the object is where they are positive
    expected_iou: float

    @property
    def stability(self) -> float:
        """SAM's stability score: how little the mask depends on its threshold."""
        return share(self.logits > -_MARGIN, self.logits > _MARGIN)


class Segmenter:
    def __init__(self, weights: Layer, pixels: np.ndarray, side: int) -> None:
        """The network sees as many pixels as a square of this `side` has. Its time grows with their number."""
        height, width = pixels.shape[:2]
        self._size = width, height
        aspect = np.clip(width / height, 1 / _MOST_STRETCH, _MOST_STRETCH) ** 0.5
        seen = [SIDE_STEP * round(each / SIDE_STEP) for each in (side * aspect, side / aspect)]
        self.cell = 4 * max(width / seen[0], height / seen[1])  # the pixels to one of the network's logits
        interpolation = cv2.INTER_AREA if seen[0] < width and seen[1] < height else cv2.INTER_CUBIC
        resized = cv2.resize(pixels, seen, interpolation=interpolation)
        self._decoder = Decoder(weights, encode(weights, resized if resized.ndim == 3 else cv2.merge([resized] * 3)))

    def readings(
        self, box: np.ndarray | None = None, inside: Sequence[np.ndarray] = (), outside: Sequence[np.ndarray] = ()
    ) -> list[Reading]:
        """What a box (2, 2) and points in and out of an object may mean."""
        corners = [] if box is None else list(box)
        labels = [Label.TOP_LEFT, Label.BOTTOM_RIGHT][: len(corners)]
        labels += [Label.INSIDE] * len(inside) + [Label.OUTSIDE] * len(outside)
        logits, ious = self._decoder.masks((np.array([*corners, *inside, *outside]) + 0.5) / self._size, labels)
        readings = [Reading(cv2.resize(each, self._size), float(iou)) for each, iou in zip(logits, ious, strict=True)]
        return readings[1:] if len(labels) == 1 else readings  # the first was not trained on single points
