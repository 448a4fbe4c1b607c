"""3x3 matrices inside kernels, where a call into BLAS would cost more than the arithmetic."""

import numpy as np

from recognition.compiling import kernel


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
