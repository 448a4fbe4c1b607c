"""What the parts that were found show of the table. Above all that is its plane, on which any pose is a similarity.

Every pose takes the direction (1, i, 0) to the same complex point (1, z, w) of the picture, whatever the part's place,
turn and size. That point is all there is to know of the plane.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.geometry.poses import apply, compose, invert, measure_pose
from recognition.verification.matches import Match

UNKNOWN_PLANE: np.ndarray = np.zeros((3, 3))
FRONTAL_PLANE = np.eye(3)
# A part with more anisotropy than this against the best one leans on a heap, and says nothing of the table.
LEANING = 1.12
MOST_WITNESSES = 24
SAME_SCALE = 0.06  # a part on top of a heap is nearer to the camera by less
SURE_SHEET = 1, 3  # one part that seems to lie in a sheet may just have the table's colour; three are no coincidence
_SPOTS = ((0.5, 0.0), (-0.5, 0.0), (0.0, 0.5), (0.0, -0.5))  # where a pose is sampled, in unit coordinates


class Table(NamedTuple):
    plane: np.ndarray  # scene_from_table
    beneath: np.ndarray  # (n, 3): the colours that show through the parts' holes
    in_a_sheet: float  # from 0 to 1: how surely parts still lie in the sheet that they were cut from
    least_width: float  # the mean width of the slightest, in pixels
    views: np.ndarray  # of those parts
    radii: np.ndarray  # of each, on the plane

    def agreement(self, view: int, pose: np.ndarray, true_radii: np.ndarray) -> float:
        """About the share of those parts that lie at the same scale as a view in this pose."""
        if not len(self.views):
            return 0.0
        return _agreement(self.plane, pose, self.radii * true_radii[view] / true_radii[self.views])


UNKNOWN_TABLE = Table(UNKNOWN_PLANE, np.empty((0, 3)), 0.0, 0.0, np.empty(0, int), np.empty(0))


def table_of(witnesses: Sequence[Match]) -> Table:
    if not witnesses:
        return UNKNOWN_TABLE
    in_the_sheet = sum(match.in_its_sheet for match in witnesses)
    plane, beneath = plane_of(witnesses), np.concatenate([match.beneath for match in witnesses])
    return Table(
        plane,
        beneath,
        in_a_sheet=float(np.interp(in_the_sheet, SURE_SHEET, (0, 1))),
        least_width=min(match.width for match in witnesses),
        views=np.array([match.view for match in witnesses]),
        radii=np.array([_radius_on(plane, match.pose) for match in witnesses]),
    )


@kernel
def _radius_on(plane: np.ndarray, pose: np.ndarray) -> float:
    return measure_pose(compose(invert(plane), pose)).radius


@kernel
def _agreement(plane: np.ndarray, pose: np.ndarray, expected_radii: np.ndarray) -> float:
    errors = np.log(_radius_on(plane, pose) / expected_radii) / SAME_SCALE
    return (1 / (1 + errors**4)).sum() / (len(errors) + 1)


def plane_of(witnesses: Sequence[Match]) -> np.ndarray:
    if not witnesses:
        return UNKNOWN_PLANE
    weights = [max(match.merit, 1) * match.visible**2 for match in witnesses]
    if 2 * sum(weight * match.frontal for weight, match in zip(weights, witnesses, strict=True)) > sum(weights):
        return FRONTAL_PLANE
    return _fit_plane(np.array([match.pose for match in witnesses]), np.array(weights))


@kernel
def _fit_plane(poses: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Least squares on z + w * (slope * x - y) = slope, where the slope is that of the circular direction at (x, y)."""
    best = poses[np.argmax(weights)]
    origin = apply(best, 0.0, 0.0)
    total, levers, slopes, mixed, squares = 0.0, 0j, 0j, 0j, 0.0
    for number in range(len(poses)):
        pose = poses[number]
        if measure_pose(compose(invert(best), pose)).anisotropy > LEANING:
            continue
        turn = 1j * measure_pose(pose).chirality
        for u, v in _SPOTS:
            at, depth = apply(pose, u, v), pose[2, 0] + turn * pose[2, 1]
            slope = (pose[1, 0] + turn * pose[1, 1] - at.imag * depth) / (
                pose[0, 0] + turn * pose[0, 1] - at.real * depth
            )
            lever, weight = slope * (at - origin).real - (at - origin).imag, weights[number]
            total, levers, slopes = total + weight, levers + weight * lever, slopes + weight * slope
            mixed, squares = mixed + weight * slope * lever.conjugate(), squares + weight * abs(lever) ** 2
    w = (mixed - slopes * levers.conjugate() / total) / (squares - abs(levers) ** 2 / total)
    z = (slopes - w * levers) / total
    plane, unit = np.empty((3, 3)), 1 / np.sqrt(abs(z.imag))
    for row, (circular, shift) in enumerate(((1 + w * origin.real, origin.real), (z + w * origin.imag, origin.imag))):
        plane[row, 0], plane[row, 1], plane[row, 2] = unit * circular.real, unit * circular.imag, shift
    plane[2, 0], plane[2, 1], plane[2, 2] = unit * w.real, unit * w.imag, 1
    return plane
