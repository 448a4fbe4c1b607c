"""A pattern's picture at one resolution.

Unit coordinates have their origin in the middle of the pattern's box, which has an area of 1 in them. So a pose's
scale is the pattern's *size*: the side of a square of its area, in pixels.
"""

import math
from functools import cached_property

import cv2
import numpy as np

from recognition.patterns.fields import FAINTEST, KNEE, Grid

SMOOTHING = 0.8  # pixels: about that of a smoothed level, once it has been interpolated
FLAT_WEIGHT = 0.25  # what lies between the edges may be ground, and so may differ
_OPAQUE = 0.9
_ROOMY = 24  # pixels. A template this wide can spare a second row at its border


class Template:
    def __init__(self, picture: np.ndarray, mask: np.ndarray, size: float, blur: float = 0) -> None:
        """`picture` and `mask` are float32, the mask 1 where it counts. `blur` is in the template's pixels."""
        own, self.size = math.sqrt(picture.size), size
        width, height = (max(round(side * size / own), 5) for side in picture.shape[::-1])
        how = cv2.INTER_AREA if width <= picture.shape[1] and height <= picture.shape[0] else cv2.INTER_LINEAR
        self.sharp, opacity = (cv2.resize(each, (width, height), interpolation=how) for each in (picture, mask))
        self.grey = cv2.GaussianBlur(self.sharp, (0, 0), math.hypot(SMOOTHING, blur), borderType=cv2.BORDER_REPLICATE)
        across, down = picture.shape[1] / own / width, picture.shape[0] / own / height
        self.pixel = complex(across, down)
        self.places = across * (np.arange(width) - (width - 1) / 2) + 1j * down * (
            np.arange(height)[:, None] - (height - 1) / 2
        )
        self.pixels_from_unit = np.array([[1 / across, 0, (width - 1) / 2], [0, 1 / down, (height - 1) / 2], [0, 0, 1]])
        # Gradients at the border depend on what lay round the crop.
        border = np.ones((5, 5) if min(width, height) >= _ROOMY else (3, 3), np.uint8)
        self.usable = cv2.erode((opacity > _OPAQUE).view(np.uint8), border, borderValue=0) > 0
        self.gradients = differences(self.grey)
        self.strengths = np.abs(self.gradients) * self.usable
        emphasis = self.strengths**2 / (self.strengths**2 + np.mean(self.strengths**2) + 1e-9)
        emphasis /= emphasis.sum() + 1e-9
        self.knee = math.hypot(KNEE * float((emphasis * self.strengths).sum()), FAINTEST)
        self.field = self.gradients / np.hypot(np.abs(self.gradients), self.knee)
        near_edges = cv2.dilate(np.abs(self.field) ** 2 * self.usable, np.ones((3, 3), np.uint8))
        self.weights = self.usable * (FLAT_WEIGHT + (1 - FLAT_WEIGHT) * near_edges)
        self.grid = Grid(width, flattened(self.places).reshape(2, -1), emphasis.ravel().astype(np.float32))

    @cached_property
    def detail(self) -> float:
        """How many independent values its field holds: the frequencies that its power is spread over (Bartlett)."""
        field = self.field * self.weights
        padded = [cv2.getOptimalDFTSize(3 * side // 2) for side in field.shape]
        power = np.abs(np.fft.fft2(field, padded)).astype(float) ** 2
        return max(float(power.sum() ** 2 / ((power**2).sum() + 1e-18)) * field.size / power.size, 1)


def differences(values: np.ndarray) -> np.ndarray:
    """Between each pixel's neighbours, as complex numbers."""
    across, down = (cv2.Sobel(values, cv2.CV_32F, x, 1 - x, ksize=1, borderType=cv2.BORDER_REPLICATE) for x in (1, 0))
    return across + 1j * down


def flattened(field: np.ndarray) -> np.ndarray:
    """A complex picture as kernels take it."""
    return np.concatenate([field.real.ravel(), field.imag.ravel()], dtype=np.float32)
