"""Least squares on distances along normals: for one shape's pose, and for the plane that several shapes share."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.geometry.poses import move_pose, pose_jacobian
from recognition.geometry.transforms import fit_similarities, project, similarity

SHIFT = 2  # as a number of unknowns, beside those of a `PoseKind`
FINEST_SIGMA = 0.15  # pixels
# Neighbouring edges share their errors, so a shape counts as this many measurements however long its outline is.
INDEPENDENT_POINTS = 30


def motions(points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """The Jacobian (n, 8) of each point's place along its normal."""
    return _motions(np.array(points, float, order="C"), np.array(normals, float, order="C"))


@kernel
def _motions(points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    jacobian = np.empty((len(points), 8))
    for row in range(len(points)):
        jacobian[row] = pose_jacobian(points[row, 0], points[row, 1], normals[row, 0], normals[row, 1])
    return jacobian


def motion_matrix(amounts: np.ndarray) -> np.ndarray:
    matrix = np.eye(3)
    move_pose(matrix, np.r_[amounts, np.zeros(8 - len(amounts))], 1.0)
    return matrix


def fit_motion(
    jacobian: np.ndarray, offsets: np.ndarray, trust: np.ndarray | None = None
) -> tuple[np.ndarray, float, float]:
    """The amounts of `jacobian` (n, unknowns), and the edge bias, that explain most offsets, and the sigma of the rest.

    Offsets may be NaN. Those far from the others get no weight, so a defect does not pull the pose towards itself.
    """
    known = np.isfinite(offsets)
    if known.sum() < 3 * jacobian.shape[1]:
        return np.zeros(jacobian.shape[1]), 0.0, np.inf
    terms, wanted = np.c_[jacobian[known], np.ones(known.sum())], offsets[known]
    # A disc has no turn, and its growth is also an edge bias. Damping leaves the first alone and prefers the growth.
    damping = np.diag([*[1e-6 * np.mean(terms[:, :2] ** 2)] * jacobian.shape[1], 1e-3])
    rest, amounts, sigma = wanted, np.zeros(terms.shape[1]), np.inf
    for _ in range(5):
        middle = len(rest) // 2
        sigma = max(1.48 * np.partition(np.abs(rest), middle)[middle], FINEST_SIGMA)
        weights = (1 + (rest / (3 * sigma)) ** 2) ** -2 * (1 if trust is None else trust[known])
        amounts = np.linalg.solve((terms.T * weights) @ terms + weights.sum() * damping, (weights * wanted) @ terms)
        rest = wanted - terms @ amounts
    return amounts[:-1], float(amounts[-1]), float(sigma)


class Sighting(NamedTuple):
    """Points of a flat shape, the normals along which they were located, and where they are in the picture."""

    points: np.ndarray
    normals: np.ndarray
    seen: np.ndarray
    mirrored: bool = False


def level(sightings: Sequence[Sighting], one_size: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """The homography that makes every shape similar to its model, and the `growth` of a Doubt for it.

    With `one_size` the models share a unit, and the homography leads to that unit.
    """
    every = np.concatenate([each.seen for each in sightings])
    middle, reach = every.mean(0), float(np.ptp(every, axis=0).max()) / 2
    flat_from_scene = similarity(1 / reach, 0, tuple(-middle / reach))
    shared, own = ([2, 4, 5, 6, 7], [0, 1, 3]) if one_size else ([4, 5, 6, 7], [0, 1, 2, 3])
    for _ in range(8):
        flats = [project(flat_from_scene, each.seen) for each in sightings]
        fits = [fit_similarities(s.points[None], f[None], s.mirrored)[0] for s, f in zip(sightings, flats, strict=True)]
        sizes = np.array([np.hypot(*fit[:2, 0]) for fit in fits])
        system, wanted = np.eye(len(shared)), np.zeros(len(shared))  # no camera is tilted by much more than 1
        for each, flat, fit, size in zip(sightings, flats, fits, sizes, strict=True):
            turn = fit[:2, :2].T / size
            placed = (each.points - each.points.mean(0)) @ turn * (sizes.mean() if one_size else size) + flat.mean(0)
            normals = each.normals @ turn
            moves = motions(flat, normals)
            rows = np.c_[moves[:, shared], ((placed - flat) * normals).sum(1)]
            rows -= moves[:, own] @ np.linalg.lstsq(moves[:, own], rows, rcond=1e-4)[0]
            weight = min(INDEPENDENT_POINTS / len(rows), 1) / max(
                np.mean(rows[:, -1] ** 2), (FINEST_SIGMA / reach) ** 2
            )
            system += weight * rows[:, :-1].T @ rows[:, :-1]
            wanted += weight * rows[:, :-1].T @ rows[:, -1]
        amounts = np.zeros(8)
        amounts[shared] = np.linalg.solve(system, wanted)
        flat_from_scene = motion_matrix(amounts / max(1, 4 * np.abs(amounts).max())) @ flat_from_scene
        if np.abs(amounts).max() < (1e-5 if one_size else 1e-3):
            break
    # Size goes with depth to the power 1.5. The doubt is two standard deviations.
    growth = (2 * 1.5 / reach) ** 2 * np.linalg.inv(system)[-2:, -2:]
    return (similarity(1 / sizes.mean()) if one_size else np.eye(3)) @ flat_from_scene, growth
