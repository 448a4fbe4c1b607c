"""The homography between a polygon and the scene, fitted to matched lines as they are found."""

import math

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.five_lines.invariants import coefficients
from recognition.geometry.poses import measure_pose, solve

# A part is small beside its distance from the camera. This pull towards an affine pose is far weaker than any
# measured line, and only settles what nearly concurrent lines leave open.
_AFFINE_PULL = 2e-4
# Looser than the verifier's limits, since five noisy lines give a rough pose.
_MOST_ANISOTROPY = 4.0  # the foreshortening of a plane seen 75 degrees from its normal
_MOST_DEPTH_CHANGE = 0.45  # from the part's centre to its rim, as a share of its distance


@kernel
def fit_homography(sides: np.ndarray, found: np.ndarray, matched: np.ndarray, scene_from_unit: np.ndarray) -> bool:
    """Fit so that the ends of each matched `found` segment lie on its side's line. Says if a camera could see that.

    Side 2, the middle of the seed group, must be matched.
    """
    x0, y0 = (found[2, 0, 0] + found[2, 1, 0]) / 2, (found[2, 0, 1] + found[2, 1, 1]) / 2
    size = 0.0
    for side in range(len(sides)):
        if matched[side]:
            size = max(size, abs(found[side, 0, 0] - x0), abs(found[side, 0, 1] - y0))
    # The unknown is the inverse map, from centred and scaled scene points, in which the equations are linear.
    system = np.zeros((8, 9))
    system[6, 6] = system[7, 7] = _AFFINE_PULL
    for side in range(len(sides)):
        if matched[side]:
            a, b, c = coefficients(sides[side])
            length = math.hypot(found[side, 1, 0] - found[side, 0, 0], found[side, 1, 1] - found[side, 0, 1])
            weight = length / size / (a * a + b * b)
            for end in range(2):
                x, y = (found[side, end, 0] - x0) / size, (found[side, end, 1] - y0) / size
                terms = (a * x, a * y, a, b * x, b * y, b, c * x, c * y, -c)
                for row in range(8):
                    for column in range(row, 9):
                        system[row, column] += weight * terms[row] * terms[column]
    solve(system, 8)
    g = system[:, 8]
    # The adjugate of [[g0, g1, g2], [g3, g4, g5], [g6, g7, 1]].
    upper = (g[4] - g[5] * g[7], g[2] * g[7] - g[1], g[1] * g[5] - g[2] * g[4])
    middle = (g[5] * g[6] - g[3], g[0] - g[2] * g[6], g[2] * g[3] - g[0] * g[5])
    lower = (g[3] * g[7] - g[4] * g[6], g[1] * g[6] - g[0] * g[7], g[0] * g[4] - g[1] * g[3])
    for column in range(3):
        scene_from_unit[0, column] = (size * upper[column] + x0 * lower[column]) / lower[2]
        scene_from_unit[1, column] = (size * middle[column] + y0 * lower[column]) / lower[2]
        scene_from_unit[2, column] = lower[column] / lower[2]
    shape = measure_pose(scene_from_unit)
    return shape.anisotropy < _MOST_ANISOTROPY and shape.perspective / 2 < _MOST_DEPTH_CHANGE


@kernel
def project_side(h: np.ndarray, side: np.ndarray, out: np.ndarray) -> None:
    for end in range(2):
        x, y = side[end, 0], side[end, 1]
        depth = h[2, 0] * x + h[2, 1] * y + h[2, 2]
        out[end, 0] = (h[0, 0] * x + h[0, 1] * y + h[0, 2]) / depth
        out[end, 1] = (h[1, 0] * x + h[1, 1] * y + h[1, 2]) / depth


@kernel
def diameter(scene_from_unit: np.ndarray) -> float:
    """The part's size in the scene, averaged over directions."""
    return measure_pose(scene_from_unit).radius
