"""Lens distortion, and what views of a plane say about the camera. "Ideal" pixels are those of a perfect lens."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from recognition.geometry.transforms import project, similarity

Pairs = tuple[np.ndarray, np.ndarray]  # points on a plane in mm, and in the scene

# With less tilt, a slight curl of the paper would decide the focal length.
LEAST_TILT = np.radians(10)
FILM_DIAGONAL = 43.27  # mm
# Pixels of error that one unit of k1, k2 and the centre is worth. It keeps an ill-determined term near 0.
_PRIOR = np.array([1.0, 5.0, 10.0, 10.0])
_PLAUSIBLE = (0.3, 8.0)  # focal lengths, in diagonals of its picture


@dataclass(frozen=True)
class Lens:
    """A point at r half-diagonals from the centre truly lies 1 + k1 r² + k2 r⁴ times as far out."""

    centre: tuple[float, float] = (0.0, 0.0)
    half_diagonal: float = 1.0
    k1: float = 0.0
    k2: float = 0.0

    @classmethod
    def perfect(cls, size: tuple[int, int]) -> "Lens":
        return cls(((size[0] - 1) / 2, (size[1] - 1) / 2), float(np.hypot(*size)) / 2)

    def ideal(self, points: np.ndarray) -> np.ndarray:
        return self.centre + (points - self.centre) * self._stretch(points) if self.k1 or self.k2 else points

    def real(self, ideal: np.ndarray) -> np.ndarray:
        points = ideal
        for _ in range(8 if self.k1 or self.k2 else 0):
            points = self.centre + (ideal - self.centre) / self._stretch(points)
        return points

    def _stretch(self, points: np.ndarray) -> np.ndarray:
        x, y = points[..., :1] - self.centre[0], points[..., 1:] - self.centre[1]
        square = np.minimum((x * x + y * y) / self.half_diagonal**2, 1.2)  # nothing is known beyond the frame
        return 1 + square * (self.k1 + square * self.k2)


def fit_plane(pairs: Pairs, lens: Lens) -> tuple[np.ndarray, np.ndarray]:
    """`ideal_from_mm`, and the error of each point in pixels."""
    ideal = lens.ideal(pairs[1])
    matrix = cv2.findHomography(pairs[0], ideal)[0]
    return matrix, project(matrix, pairs[0]) - ideal


def fit_lens(views: Sequence[Pairs], size: tuple[int, int]) -> Lens:
    """The distortion that makes each view a plane. One view bears only k1; several also k2 and the centre."""
    from scipy.optimize import approx_fprime, least_squares  # slow to import, and most scenes have no markers

    perfect = Lens.perfect(size)

    def lens_of(terms: np.ndarray) -> Lens:
        k1, k2, *shift = np.pad(terms, (0, 4 - len(terms))).tolist()
        x, y = (perfect.centre + perfect.half_diagonal * np.array(shift)).tolist()
        return Lens((x, y), perfect.half_diagonal, k1, k2)

    def residuals(terms: np.ndarray) -> np.ndarray:
        lens = lens_of(terms)
        return np.concatenate([*(fit_plane(view, lens)[1].ravel() for view in views), _PRIOR[: len(terms)] * terms])

    def jacobian(terms: np.ndarray) -> np.ndarray:
        return approx_fprime(terms, residuals, 1e-3)  # OpenCV's homography is too coarse for a finer step

    return lens_of(least_squares(residuals, np.zeros(4 if len(views) >= 3 else 1), jacobian, method="lm", ftol=1e-4).x)


def focal_length(planes: Sequence[np.ndarray], lens: Lens, least_tilt: float = LEAST_TILT) -> float | None:
    """In pixels: the one that makes the axes of each `ideal_from_mm` square and equal. None unless some are tilted."""
    centred = [similarity(shift=(-lens.centre[0], -lens.centre[1])) @ plane for plane in planes]
    axes = np.array([(plane[:, 0] + 1j * plane[:, 1]) / np.linalg.norm(plane[:2, :2], 2) for plane in centred])
    across, along = axes[:, 0] ** 2 + axes[:, 1] ** 2, axes[:, 2] ** 2
    focal = np.sqrt(max(-(across @ along.conj()).real / (np.sum(np.abs(along) ** 2) + 1e-300), 0))
    plausible = _PLAUSIBLE[0] < focal / (2 * lens.half_diagonal) < _PLAUSIBLE[1]
    return float(focal) if plausible and focal * np.abs(axes[:, 2]).max() > np.sin(least_tilt) else None


def camera_over(ideal_from_mm: np.ndarray, lens: Lens, focal: float) -> tuple[float, float, float]:
    """The point of the plane under the camera, and the camera's height."""
    rays = np.linalg.solve(similarity(focal, 0, lens.centre), ideal_from_mm)
    right, down, origin = rays.T / np.linalg.norm(rays[:, :2], axis=0).mean()
    x, y, z = np.linalg.solve(np.stack([right, down, np.cross(right, down)], axis=1), -origin)
    return float(x), float(y), abs(float(z))
