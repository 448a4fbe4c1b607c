"""The two projective invariants of five coplanar lines (equation 1), and the fifth line from them (equation 3).

Each invariant is a ratio of determinants. In machined parts three of the lines are often parallel or meet in a
point, and the ratio is then zero or infinite. So the index holds its arctangent, an angle modulo pi, on which
infinity is a place like any other. Where both terms vanish the angle is noise: the class's scatter then spans the
whole axis, and the other invariant does the indexing.
"""

import math

import numpy as np

from recognition.compiled.kernels import kernel

GROUP = 5

Triple = tuple[float, float, float]  # a line a x + b y + c = 0, or a homogeneous point


@kernel
def coefficients(piece: np.ndarray) -> Triple:
    """The line through two points (2, 2)."""
    return _cross((piece[0, 0], piece[0, 1], 1.0), (piece[1, 0], piece[1, 1], 1.0))


@kernel
def invariants(l1: Triple, l2: Triple, l3: Triple, l4: Triple, l5: Triple) -> tuple[float, float]:
    """Equation 1, as two angles from 0 to pi whose tangents are the paper's values."""
    m421, m521 = _determinant(l4, l2, l1), _determinant(l5, l2, l1)
    first = math.atan2(_determinant(l4, l3, l1) * m521, m421 * _determinant(l5, l3, l1))
    second = math.atan2(m421 * _determinant(l5, l3, l2), _determinant(l4, l3, l2) * m521)
    return first % math.pi, second % math.pi


@kernel
def group_invariants(sides: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The invariants (n, 2) of groups (n, 5) of numbers into sides (m, 2, 2)."""
    points = np.empty((len(groups), 2))
    for place, group in enumerate(groups):
        points[place, 0], points[place, 1] = invariants(
            coefficients(sides[group[0]]),
            coefficients(sides[group[1]]),
            coefficients(sides[group[2]]),
            coefficients(sides[group[3]]),
            coefficients(sides[group[4]]),
        )
    return points


@kernel
def fifth_line(l1: Triple, l2: Triple, l3: Triple, l4: Triple, first: float, second: float) -> Triple:
    """Equation 3: each invariant gives a point, on the first and the second line, through which the fifth must pass."""
    m421, corner = _determinant(l4, l2, l1), _cross(l2, l1)
    on_first = _blend(math.cos(first) * _determinant(l4, l3, l1), corner, -math.sin(first) * m421, _cross(l3, l1))
    on_second = _blend(math.cos(second) * m421, _cross(l3, l2), -math.sin(second) * _determinant(l4, l3, l2), corner)
    return _cross(on_first, on_second)


def wrapped(differences: np.ndarray) -> np.ndarray:
    """Differences of invariants, taken the short way round."""
    return differences - np.pi * np.rint(differences / np.pi)


@kernel
def _cross(a: Triple, b: Triple) -> Triple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def _determinant(a: Triple, b: Triple, c: Triple) -> float:
    x, y, w = _cross(b, c)
    return a[0] * x + a[1] * y + a[2] * w


@kernel
def _blend(p: float, a: Triple, q: float, b: Triple) -> Triple:
    return p * a[0] + q * b[0], p * a[1] + q * b[1], p * a[2] + q * b[2]
