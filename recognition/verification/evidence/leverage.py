"""Whether the supported samples pin the pose down.

A nail's head and tip are a tenth of its outline, yet only they say how long it is and that it is no stripe. Their
leverage in the least-squares fit of an affine pose is high, and that of the shank's samples is low.
"""

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.geometry.poses import pose_jacobian, solve
from recognition.geometry.transforms import AFFINE
from recognition.tracing.edges import NX, NY, X, Y
from recognition.verification.evidence.occlusion import CORNER

RIDGE = 2e-5  # for each sample. A motion that the whole outline does not feel, as a disc's turn, then counts as pinned


@kernel
def note_leverage(of: np.void, samples: np.ndarray, states: np.ndarray) -> np.ndarray:
    """The supported share of the leverage, and about that of the least pinned motion. Returns each sample's."""
    rates = np.empty((AFFINE, len(samples)), np.float32)
    for row in range(len(samples)):
        motions = pose_jacobian(samples[row, X], samples[row, Y], samples[row, NX], samples[row, NY])
        for motion in range(AFFINE):
            rates[motion, row] = motions[motion]
    everywhere, supported = np.ones(len(states), np.float32), (states <= CORNER).astype(np.float32)
    whole = _information(rates, everywhere)
    inverse, partial_inverse = _inverse(whole), _inverse(_information(rates, supported))
    leverage, trace = np.zeros(len(states), np.float32), 0.0
    for i in range(AFFINE):
        for j in range(AFFINE):
            trace += partial_inverse[i, j] * whole[i, j]
            for row in range(len(states)):
                leverage[row] += np.float32(inverse[i, j]) * rates[i, row] * rates[j, row]
    of["pinned"] = (leverage * supported).sum() / leverage.sum()
    of["unpinned"] = np.log(max(trace / AFFINE, 1.0))
    return leverage


@kernel
def _information(rates: np.ndarray, weights: np.ndarray) -> np.ndarray:
    matrix = np.empty((AFFINE, AFFINE))
    for i in range(AFFINE):
        for j in range(i + 1):
            total = 0.0
            for row in range(len(weights)):
                total += weights[row] * rates[i, row] * rates[j, row]
            matrix[i, j] = matrix[j, i] = total + RIDGE * len(weights) * (i == j)
    return matrix


@kernel
def _inverse(matrix: np.ndarray) -> np.ndarray:
    inverse, system = np.empty_like(matrix), np.empty((AFFINE, AFFINE + 1))
    for column in range(AFFINE):
        for i in range(AFFINE):
            for j in range(AFFINE):
                system[i, j] = matrix[i, j]
            system[i, AFFINE] = i == column
        solve(system, AFFINE)
        for i in range(AFFINE):
            inverse[i, column] = system[i, AFFINE]
    return inverse
