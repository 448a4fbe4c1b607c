"""Where a photo has edges, and how well a region's boundary lies on them."""

from dataclasses import dataclass

import cv2
import numpy as np

from recognition.geometry.rings import blur_ring
from recognition.reading.photos.regions import frame_band, grown, label, shrunk

HUE_WEIGHT = np.array([1, 2, 2], np.float32)  # hues vary less than lightness, and tell more
LEAST_SHARPNESS = 0.012  # in log lightness per pixel; noise on plain paper stays under it
_GRAIN = 14  # pixels
_STRONG = 0.5  # of the photo's main edges
_STEP_REACH = 2.5  # pixels to either side
_USUAL_STEP = 0.08  # in log colours
_PLAIN = 0.03  # the share of a plain region that may be edges
WELL_SUPPORTED = 0.85  # a boundary with this share on edges is believed


def steepness_of(colours: np.ndarray) -> np.ndarray:
    """The gradient magnitude of log colours."""
    dx, dy = (cv2.Scharr(colours, cv2.CV_32F, *order, scale=1 / 32) for order in ((1, 0), (0, 1)))
    return np.sqrt(cv2.transform(dx * dx + dy * dy, HUE_WEIGHT[None] ** 2))


def sharpness_of(colours: np.ndarray, steepness: np.ndarray) -> np.ndarray:
    """The steepness that blurring takes away. A soft shadow is as steep after blurring as before."""
    return steepness - steepness_of(cv2.GaussianBlur(colours, (0, 0), 2.5))


def _main_sharpness(sharpness: np.ndarray) -> float:
    """That of the photo's main edges: the median by energy, to which noise adds little."""
    values = sharpness[sharpness > LEAST_SHARPNESS][::3]
    return float(np.quantile(values, 0.5, weights=values**2, method="inverted_cdf")) if len(values) else 0


def without_grain(sharpness: np.ndarray, least: float) -> np.ndarray:
    """Edges sharper than `least`. Grain is crisper where the lens is focused, but its edges are weak and short."""
    sharp = sharpness > least
    numbers, facts = label(sharp)
    is_long = facts[:, 2:4].max(1) > _GRAIN
    return sharp & (is_long[numbers] | grown(sharpness > _STRONG * _main_sharpness(sharpness), 1))


@dataclass(frozen=True)
class Edges:
    """The evidence that a boundary can lie on."""

    colours: np.ndarray  # log colours
    sharp: np.ndarray  # edges sharper than the ground's own
    least_step: float  # in weighted log colours

    @classmethod
    def of(cls, colours: np.ndarray) -> "Edges":
        """Where the ground is not known. Most of a photo is free of edges, so its median tells the grain."""
        steepness = steepness_of(colours)
        least = max(LEAST_SHARPNESS, 2 * float(np.median(steepness)))
        return cls(colours, without_grain(sharpness_of(colours, steepness), least), _USUAL_STEP)

    def is_plain(self, region: np.ndarray) -> bool:
        inner = shrunk(region, 4)
        return bool(inner.any() and self.sharp[inner].mean() < _PLAIN)

    def __getitem__(self, window: tuple[slice, slice]) -> "Edges":
        return Edges(self.colours[window], self.sharp[window], self.least_step)

    def along(self, ring: np.ndarray) -> np.ndarray:
        """For each point of a ring of neighbouring pixels, whether it is on a sharp edge or the colour steps there.

        Averaging along the ring finds a step that the grain hides. A ramp goes on rising further out, and a step not.
        """
        points = blur_ring(ring.astype(float), min(2.0, len(ring) / 16))
        tangents = np.roll(points, -2, axis=0) - np.roll(points, 2, axis=0)
        normals = tangents[:, ::-1] * (1, -1) / np.maximum(np.hypot(*tangents.T), 1e-9)[:, None]

        def pixels(offset: float) -> tuple[np.ndarray, np.ndarray]:
            x, y = np.rint(points + offset * normals).astype(int).clip(0, np.array(self.sharp.shape[::-1]) - 1).T
            return y, x

        def rise(reach: float) -> np.ndarray:
            steps = (self.colours[pixels(reach)] - self.colours[pixels(-reach)]) * HUE_WEIGHT
            return np.linalg.norm(cv2.GaussianBlur(steps, (1, 0), 0, sigmaY=4), axis=1)

        near = rise(_STEP_REACH)
        is_step = (near > self.least_step) & (near > 0.55 * rise(3 * _STEP_REACH))
        return is_step | np.any([self.sharp[pixels(offset)] for offset in range(-2, 3)], axis=0)

    def boundary(self, region: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Masks of a region's outer boundary, less what runs along the frame, and of the stretches on edges."""
        boundary, supported = np.zeros_like(region), np.zeros_like(region)
        for contour in cv2.findContours(region.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
            x, y = contour[:, 0].T
            boundary[y, x] = True
            supported[y, x] = len(contour) > _GRAIN and self.along(contour[:, 0])
        return boundary & ~frame_band(region.shape, 1), supported

    def support(self, region: np.ndarray) -> float:
        """The share of a region's outer boundary that lies on edges."""
        boundary, supported = self.boundary(region)
        return float(supported[boundary].mean()) if boundary.any() else 0
