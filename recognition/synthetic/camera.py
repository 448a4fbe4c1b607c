"""A pinhole camera over a table. One unit on the table is one pixel at the middle of the frame."""

from dataclasses import dataclass

import cv2
import numpy as np

from recognition.geometry.transforms import similarity
from recognition.synthetic.drafting import Rng
from recognition.synthetic.grounds import waves
from recognition.synthetic.settings import Setting


@dataclass(frozen=True)
class Camera:
    size: tuple[int, int]
    tilt: float  # radians
    bearing: float  # degrees: the direction in which it leans
    focal: float  # pixels
    distortion: float

    @classmethod
    def draw(cls, setting: Setting, rng: Rng) -> "Camera":
        tilt, focal = np.radians(rng.uniform(*setting.tilt)), max(setting.size) * rng.uniform(*setting.focal)
        return cls(setting.size, tilt, rng.uniform(0, 360), focal, rng.uniform(-1, 1) * setting.distortion)

    @property
    def middle(self) -> np.ndarray:
        return (np.array(self.size) - 1) / 2

    def scene_from_table(self, depth: float = 0) -> np.ndarray:
        """The view of the plane that lies `depth` below the parts' top faces."""
        cos, sin = np.cos(self.tilt), np.sin(self.tilt)
        leaning = np.array([[1, 0, 0], [0, cos, -depth * sin], [0, sin / self.focal, 1 + depth * cos / self.focal]])
        return similarity(1, self.bearing, tuple(self.middle)) @ leaning @ similarity(1, -self.bearing)

    def through_lens(self, points: np.ndarray) -> np.ndarray:
        offsets = points - self.middle
        return points + offsets * (self.distortion * (offsets**2).sum(1, keepdims=True) / (self.middle**2).sum())


def expose(radiance: np.ndarray, setting: Setting, rng: Rng) -> np.ndarray:
    """Float32 radiance to the pixels of a photo: uneven light, blur, noise and compression."""
    width, height = setting.size

    def per_channel(field: np.ndarray) -> np.ndarray:
        return field if radiance.ndim == 2 else cv2.merge([field] * 3)

    unevenness = 0.07 if setting.grounds else 0.015
    radiance *= per_channel(rng.uniform(*setting.exposure) * (1 + unevenness * waves(rng, width, height, width)))
    if blur := rng.uniform(*setting.blur):
        radiance = cv2.GaussianBlur(radiance, (0, 0), blur)
    noise = per_channel(rng.standard_normal((height, width), np.float32))
    pixels = cv2.addWeighted(radiance, 1, noise, rng.uniform(*setting.noise), 0, dtype=cv2.CV_8U)
    if gain := setting.sharpening:
        pixels = cv2.addWeighted(pixels, 1 + gain, cv2.GaussianBlur(pixels, (0, 0), rng.uniform(1, 2)), -gain, 0)
    if setting.jpeg is None:
        return pixels
    flip = (..., slice(None, None, -1)) if pixels.ndim == 3 else ...  # OpenCV's codecs take BGR
    _, data = cv2.imencode(".jpg", pixels[flip], [cv2.IMWRITE_JPEG_QUALITY, setting.jpeg])
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR_RGB if pixels.ndim == 3 else cv2.IMREAD_GRAYSCALE))
