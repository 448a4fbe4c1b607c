"""Plane transforms as 3x3 matrices.

Throughout the engine a point is (x, y), x runs right, y runs down, and pixel centres lie on whole numbers.
A transform's name gives its direction: `scene_from_model` takes model points to scene points.
"""

from enum import IntEnum

import cv2
import numpy as np


class PoseKind(IntEnum):
    """The kinds of pose, valued at their degrees of freedom."""

    SIMILARITY = 4
    AFFINE = 6
    HOMOGRAPHY = 8


SIMILARITY, AFFINE, HOMOGRAPHY = map(int, PoseKind)  # as kernels take them


def project(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Map points (..., 2) through one matrix."""
    points = np.ascontiguousarray(points, float)
    if not points.size:
        return points
    return cv2.perspectiveTransform(points.reshape(-1, 1, 2), np.asarray(matrix, float)).reshape(points.shape)


def jacobian(matrix: np.ndarray, point: np.ndarray) -> np.ndarray:
    """The 2x2 linear map that the matrix applies around a point."""
    depth = matrix[2, :2] @ point + matrix[2, 2]
    return (matrix[:2, :2] - np.outer(project(matrix, point), matrix[2, :2])) / depth


def similarity(scale: float = 1, degrees: float = 0, shift: tuple[float, float] = (0, 0)) -> np.ndarray:
    """Scale and turn (clockwise on screen) about the origin, then shift."""
    cos, sin = scale * np.cos(np.radians(degrees)), scale * np.sin(np.radians(degrees))
    return np.array([[cos, -sin, shift[0]], [sin, cos, shift[1]], [0, 0, 1]])


def fit_similarities(source: np.ndarray, target: np.ndarray, mirrored: np.ndarray | bool = False) -> np.ndarray:
    """Least-squares similarities (n, 3, 3) for point sets (n, k, 2), turning the source over where `mirrored`."""
    flip = np.where(mirrored, -1.0, 1.0) * np.ones(len(source))
    before = source[..., 0] + 1j * flip[:, None] * source[..., 1]
    after = target[..., 0] + 1j * target[..., 1]
    centred = before - before.mean(1, keepdims=True)
    turn = (after * centred.conj()).sum(1) / np.maximum((np.abs(centred) ** 2).sum(1), 1e-30)
    shift = after.mean(1) - turn * before.mean(1)
    matrices = np.zeros((len(source), 3, 3))
    for column, values in enumerate([turn, 1j * flip * turn, shift]):
        matrices[:, 0, column], matrices[:, 1, column] = values.real, values.imag
    matrices[:, 2, 2] = 1
    return matrices
