"""Poses inside kernels, where a call into BLAS would cost more than the arithmetic."""

from typing import NamedTuple

import numpy as np

from recognition.compiled.kernels import kernel


@kernel
def compose(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    product = np.empty((3, 3))
    compose_into(outer, inner, product)
    return product


@kernel
def compose_into(outer: np.ndarray, inner: np.ndarray, product: np.ndarray) -> None:
    for row in range(3):
        for column in range(3):
            total = 0.0
            for term in range(3):
                total += outer[row, term] * inner[term, column]
            product[row, column] = total


@kernel
def invert(matrix: np.ndarray) -> np.ndarray:
    inverse = np.empty((3, 3))
    for row in range(3):
        for column in range(3):
            a, b, c, d = column - 2, column - 1, row - 2, row - 1
            inverse[row, column] = matrix[a, c] * matrix[b, d] - matrix[a, d] * matrix[b, c]
    determinant = matrix[0, 0] * inverse[0, 0] + matrix[0, 1] * inverse[1, 0] + matrix[0, 2] * inverse[2, 0]
    for row in range(3):
        for column in range(3):
            inverse[row, column] /= determinant
    return inverse


@kernel
def apply(matrix: np.ndarray, x: float, y: float) -> complex:
    nearness = 1 / (matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2])
    right, down = matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2], matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2]
    return complex(right * nearness, down * nearness)


class PoseShape(NamedTuple):
    """What a pose does to a part, near its centre."""

    radius: float  # in pixels
    anisotropy: float  # the ratio of the longest scale to the shortest
    perspective: float  # the change of depth from the centre to the rim, as a share of the distance
    chirality: int  # the sign of the determinant


@kernel
def _local_map(pose: np.ndarray) -> tuple[complex, complex]:
    """Near the part's centre a pose is z -> a * z + b * conj(z). It mirrors where |b| > |a|."""
    depth = pose[2, 2]
    centre = complex(pose[0, 2], pose[1, 2]) * (1 / depth)
    right = (complex(pose[0, 0], pose[1, 0]) - centre * pose[2, 0]) * (0.5 / depth)
    down = (complex(pose[0, 1], pose[1, 1]) - centre * pose[2, 1]) * (0.5 / depth)
    return right - 1j * down, right + 1j * down


@kernel
def measure_pose(pose: np.ndarray) -> PoseShape:
    direct, mirrored = _local_map(pose)
    a, b = np.sqrt(direct.real**2 + direct.imag**2), np.sqrt(mirrored.real**2 + mirrored.imag**2)
    perspective = np.sqrt(pose[2, 0] ** 2 + pose[2, 1] ** 2) / abs(pose[2, 2])
    return PoseShape(np.sqrt(abs(a * a - b * b)), (a + b) / (abs(a - b) + 1e-12), perspective, 1 if a > b else -1)


@kernel
def pose_jacobian(u: float, v: float, nx: float, ny: float) -> tuple[float, ...]:
    """How fast a point moves along its normal by two shifts, growth, turn, two shears and two perspectives."""
    outward = nx * u + ny * v
    return nx, ny, outward, ny * u - nx * v, nx * u - ny * v, nx * v + ny * u, -u * outward, -v * outward


@kernel
def move_pose(pose: np.ndarray, step: np.ndarray, unit: float) -> None:
    """Precede the pose, in place, by a small homography: `unit` times a step along those eight motions."""
    for row in range(3):
        u, v, w = unit * pose[row, 0], unit * pose[row, 1], unit * pose[row, 2]
        pose[row, 0] += u * (step[2] + step[4]) + v * (step[5] + step[3]) + w * step[6]
        pose[row, 1] += u * (step[5] - step[3]) + v * (step[2] - step[4]) + w * step[7]
        pose[row, 2] += u * step[0] + v * step[1]


@kernel
def solve(system: np.ndarray, unknowns: int) -> None:
    """Solve a positive definite system, given as its upper triangle and right-hand side, into the last column."""
    for pivot in range(unknowns):
        for row in range(pivot + 1, unknowns):
            factor = system[pivot, row] / system[pivot, pivot]
            for column in range(row, unknowns + 1):
                system[row, column] -= factor * system[pivot, column]
    for row in range(unknowns - 1, -1, -1):
        rest = system[row, unknowns]
        for column in range(row + 1, unknowns):
            rest -= system[row, column] * system[column, -1]
        system[row, -1] = rest / system[row, row]
