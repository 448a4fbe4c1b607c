"""Least squares on distances along normals: for one shape's pose, and for the plane that several shapes share."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recognition.measuring.scales import Doubt
from recognition.transforms import fit_similarities, project, similarity

SHIFT, GROWTH = 2, 3  # as numbers of unknowns; then come those of a `Freedom`
FINEST_SPREAD = 0.15  # pixels
# Neighbouring edges share their errors, so a shape counts as this many measurements however long its outline is.
INDEPENDENT_POINTS = 30


def motions(points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """(n, 8): how far each point moves along its normal by shifts, growth, turn, two shears and two perspectives."""
    (x, y), (nx, ny) = points.T, normals.T
    outward = nx * x + ny * y
    return np.stack([nx, ny, outward, ny * x - nx * y, nx * x - ny * y, nx * y + ny * x, -x * outward, -y * outward], 1)


def motion_matrix(amounts: np.ndarray) -> np.ndarray:
    x, y, growth, turn, stretch, shear, px, py = np.r_[amounts, np.zeros(8 - len(amounts))]
    return np.array([[1 + growth + stretch, shear - turn, x], [shear + turn, 1 + growth - stretch, y], [px, py, 1]])


def fit_motion(
    effects: np.ndarray, offsets: np.ndarray, trust: np.ndarray | None = None
) -> tuple[np.ndarray, float, float]:
    """The amounts of `effects` (n, unknowns), and the swell, that explain most offsets, and the spread of the rest.

    Offsets may be NaN. Those far from the others get no weight, so a defect does not pull the pose towards itself.
    """
    known = np.isfinite(offsets)
    if known.sum() < 3 * effects.shape[1]:
        return np.zeros(effects.shape[1]), 0.0, np.inf
    terms, wanted = np.c_[effects[known], np.ones(known.sum())], offsets[known]
    # A disc has no turn, and its growth is also a swell. Damping leaves the first alone and prefers the growth.
    damping = np.diag([*[1e-6 * np.mean(terms[:, :2] ** 2)] * effects.shape[1], 1e-3])
    rest, amounts, spread = wanted, np.zeros(terms.shape[1]), np.inf
    for _ in range(5):
        middle = len(rest) // 2
        spread = max(1.48 * np.partition(np.abs(rest), middle)[middle], FINEST_SPREAD)
        weights = (1 + (rest / (3 * spread)) ** 2) ** -2 * (1 if trust is None else trust[known])
        amounts = np.linalg.solve((terms.T * weights) @ terms + weights.sum() * damping, (weights * wanted) @ terms)
        rest = wanted - terms @ amounts
    return amounts[:-1], float(amounts[-1]), float(spread)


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
                np.mean(rows[:, -1] ** 2), (FINEST_SPREAD / reach) ** 2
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


def even_doubt(least: float, points: np.ndarray) -> Doubt:
    """For a scale fixed at these points of the scene: `least` among them, and thrice that twice as far out."""
    reach = np.linalg.norm(points - points.mean(0), axis=1).max()
    return Doubt(least, points.mean(0), np.eye(2) * (least / reach) ** 2)
