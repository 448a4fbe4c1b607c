"""The wall of a thick part. Where it has the face's colour, the edge that shows is the foot's and not the top's.

Seen from the camera, every foot lies towards the vanishing point of the table's normal. That leaves one unknown, the
wall's width in the picture, which is searched for.
"""

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.geometry.poses import apply, invert, measure_pose
from recognition.geometry.transforms import HOMOGRAPHY
from recognition.tracing.edges import NX, NY, STRENGTH, Edges, X, Y
from recognition.verification.correspondences import (
    COLUMNS,
    EDGE,
    EITHER,
    RESIDUAL,
    Correspondences,
    project_and_correspond,
    project_samples,
)
from recognition.verification.icp import LEAST_COSINE, Fit, gauss_newton_step, icp, make_scratch, rim_likeness

FOCAL_LENGTH = 0.85  # of the picture's longer side, as a phone has. It only steers the wall's direction
NARROWEST, WIDEST, GROWTH = 1.3, 0.2, 1.6  # pixels, radii, and from one width that is tried to the next
SEARCH_SAMPLES = 160
ON_EDGE, USUAL_BIAS = 0.5, 2.0  # pixels
WORTH_A_WALL = 1.04  # it must fit this many times as much of the outline closely


def vanishing_point(plane: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Of the normal that points away from the camera, as (x, y, w), from `scene_from_table`."""
    focal, (x, y) = FOCAL_LENGTH * max(size), np.divide(size, 2)
    camera, horizon = np.array([[focal, 0, x], [0, focal, y], [0, 0, 1]]), np.linalg.inv(plane)[2]
    point = camera @ camera.T @ horizon
    return point * np.sign(point[2])


@kernel
def fit_wall(
    samples: np.ndarray, pose: np.ndarray, fit: Fit, vanishing: np.ndarray, edges: Edges
) -> tuple[np.ndarray, np.ndarray]:
    """The samples, moved to the foot where that shows, and the top's pose. No samples if no wall fits better."""
    some = samples[:: 1 + len(samples) // SEARCH_SAMPLES].copy()
    present, chosen = np.empty((len(some), COLUMNS), np.float32), pose.copy()
    free = icp(some, chosen, edges, Fit(HOMOGRAPHY, fit.bias, fit.sigma, fit.spacing, fit.polarity), 2, present)
    least, best, best_width = WORTH_A_WALL * _merit(present, free.bias, edges), 0.0, 0.0
    tries = int(np.log(WIDEST * measure_pose(pose).radius / NARROWEST) / np.log(GROWTH)) + 1
    for attempt in range(tries + 4):
        later = attempt - tries  # the last four narrow down the best
        width = (
            NARROWEST * GROWTH**attempt if later < 0 else best_width * GROWTH ** ((later % 2 - 0.5) / (1 + later // 2))
        )
        trial, close = _try_width(some, pose, present, vanishing, width, edges)
        if close > best:
            best, best_width, chosen = close, width, trial
    if best < least:
        return samples[:0], pose
    feet, tops = _with_feet(samples, chosen, vanishing, best_width), np.empty((len(samples), COLUMNS), np.float32)
    project_and_correspond(samples, chosen, edges, 2 * ON_EDGE, LEAST_COSINE, EITHER, tops)
    for row in range(len(samples)):
        if tops[row, EDGE] >= 0:
            feet[row, X], feet[row, Y] = samples[row, X], samples[row, Y]
    return feet, chosen


@kernel
def _try_width(
    samples: np.ndarray, start: np.ndarray, present: Correspondences, vanishing: np.ndarray, width: float, edges: Edges
) -> tuple[np.ndarray, float]:
    """Lay the silhouette with such a wall on the `present` edges, refine it, and say how much of it fits."""
    pose, pairs, scratch = start.copy(), present.copy(), make_scratch(len(present))
    for _ in range(2):
        silhouette = _with_feet(samples, pose, vanishing, width)
        project_samples(silhouette, pose, pairs)
        for row in range(len(pairs)):
            dx, dy = present[row, X] - pairs[row, X], present[row, Y] - pairs[row, Y]
            pairs[row, RESIDUAL] = present[row, RESIDUAL] + dx * pairs[row, NX] + dy * pairs[row, NY]
            pairs[row, STRENGTH] = present[row, STRENGTH]
        gauss_newton_step(pose, silhouette, pairs, HOMOGRAPHY, width, 0.0, 2e-3, scratch)
    fit = icp(
        _with_feet(samples, pose, vanishing, width), pose, edges, Fit(HOMOGRAPHY, 0.0, np.inf, 0.0, EITHER), 5, pairs
    )
    return pose, _merit(pairs, fit.bias, edges)


@kernel
def _merit(pairs: Correspondences, bias: float, edges: Edges) -> float:
    """A wall and an edge bias explain much the same, and the wall is the likelier."""
    return rim_likeness(pairs, bias, ON_EDGE, edges.table) / (1 + (bias / USUAL_BIAS) ** 2)


@kernel
def _with_feet(samples: np.ndarray, pose: np.ndarray, vanishing: np.ndarray, width: float) -> np.ndarray:
    """Those that face the vanishing point go to their feet, which are up to `width` pixels away."""
    pairs, moved, unit_from_scene = np.empty((len(samples), COLUMNS), np.float32), samples.copy(), invert(pose)
    project_samples(samples, pose, pairs)
    target = complex(vanishing[0], vanishing[1])
    furthest = abs(target - vanishing[2] * apply(pose, 0.0, 0.0)) + vanishing[2] * measure_pose(pose).radius
    for row in range(len(samples)):
        top = complex(pairs[row, X], pairs[row, Y])
        down = (target - vanishing[2] * top) * (width / furthest)
        if down.real * pairs[row, NX] + down.imag * pairs[row, NY] > 0:
            foot = apply(unit_from_scene, top.real + down.real, top.imag + down.imag)
            moved[row, X], moved[row, Y] = foot.real, foot.imag
    return moved
