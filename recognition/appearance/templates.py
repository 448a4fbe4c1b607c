"""A view's face as fields of ever finer cells, and the alignment of those with a scene."""

import math
from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from recognition.appearance.fields import UNSIGNED, Grid, field_of
from recognition.compiled.kernels import kernel
from recognition.geometry.faces import Face
from recognition.geometry.poses import move_pose, pose_jacobian
from recognition.geometry.transforms import project
from recognition.tracing.grey_pyramid import GreyPyramid

# Cells along the side of a square as large as the face, and the degrees of freedom that so many can hold.
LEVELS = ((12, 4), (20, 6), (32, 8), (56, 8), (96, 8), (160, 8))
RIM_CELLS, RIM_SHARE = 1.5, 0.02  # the rim's own edge, wall and shadow are no part of the face
DAMPING = 0.003
SETTLED = 0.08  # cells


class Appearance:
    """A view's face in its unit coordinates. Without a face, it is blank."""

    def __init__(
        self, face: Face | None, rings: Sequence[np.ndarray], zones: Sequence[np.ndarray], unit_from_model: np.ndarray
    ) -> None:
        self.face, self._unit_from_model = face, unit_from_model
        self.rings = [ring.astype(np.float32) for ring in rings]
        self.zones = [project(unit_from_model, zone) for zone in zones]
        self.side = math.sqrt(cv2.contourArea(self.rings[0]))
        self._templates: dict[int, Template] = {}

    @cached_property
    def picture(self) -> tuple[GreyPyramid, np.ndarray]:
        """The face's pixels, and `pixels_from_unit`."""
        if self.face is None:
            return GreyPyramid(np.zeros((8, 8), np.uint8)), np.eye(3)
        grey = self.face.pixels()
        return GreyPyramid(grey), np.linalg.inv(self._unit_from_model @ self.face.model_from_pixels(grey.shape))

    @cached_property
    def pixels_across(self) -> float:
        return self.side * math.sqrt(abs(np.linalg.det(self.picture[1]))) if self.face else math.inf

    def template(self, level: int) -> "Template":
        if level not in self._templates:
            self._templates[level] = Template(self, level)
        return self._templates[level]

    def grid(self, unit_from_cells: np.ndarray, shape: tuple[int, int], margin: float) -> Grid:
        """Its mask is the material, but for a margin of so many cells along its edges, and for its zones."""
        cells_from_unit = np.linalg.inv(unit_from_cells)

        def placed(ring: np.ndarray) -> np.ndarray:
            return np.rint(16 * project(cells_from_unit, ring[:: 1 + len(ring) // 400])).astype(np.int32)

        material = cv2.fillPoly(np.zeros(shape, np.uint8), list(map(placed, self.rings)), 1, shift=4)
        for zone in self.zones:
            cv2.fillPoly(material, [placed(zone)], 0, shift=4)
        depth = cv2.distanceTransform(material, cv2.DIST_L2, 3) - 0.5
        return Grid(unit_from_cells, (depth > margin).astype(np.float32))


class Template:
    """One level. Its cells lie along the smallest rectangle round the outline."""

    def __init__(self, appearance: Appearance, level: int) -> None:
        across, self.dof = LEVELS[level]
        self.cell = cell = appearance.side / across
        centre, sides, degrees = cv2.minAreaRect(appearance.rings[0])
        columns, rows = (math.ceil(side / cell) + 3 for side in sides)
        cos, sin = cell * math.cos(math.radians(degrees)), cell * math.sin(math.radians(degrees))
        unit_from_cells = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
        unit_from_cells[:2, 2] = centre - unit_from_cells[:2, :2] @ ((columns - 1) / 2, (rows - 1) / 2)
        self.grid = appearance.grid(unit_from_cells, (rows, columns), RIM_CELLS + RIM_SHARE * across)
        self.field, self.strength = field_of(*appearance.picture, self.grid)
        self.energy = float(np.square(self.field[UNSIGNED]).sum())

    @cached_property
    def _solver(self) -> np.ndarray:
        """From a field to the Gauss-Newton step that it asks for. The inverse compositional form makes it constant."""
        descent = _steepest_descent(self.field, self.grid.mask, self.grid.unit_from_cells)[: self.dof]
        hessian = (descent @ descent.T).astype(float)
        damped = hessian + (DAMPING * hessian[:2, :2].trace() + 1e-6) * np.eye(self.dof)
        return np.linalg.inv(damped).astype(np.float32) @ descent

    def align(self, scene: GreyPyramid, pose: np.ndarray, steps: int) -> tuple[np.ndarray, float]:
        """The best pose within so many steps of at most a cell, and the correlation there."""
        best, likeness, step = pose, -1.0, np.zeros(8)
        for number in range(steps + 1):
            seen = field_of(scene, pose, self.grid)[0]
            shared, energy = _moments(seen, self.field)
            if (now := shared / math.sqrt(energy * self.energy + 1e-9)) <= likeness:
                break
            best, likeness = pose, now
            if number == steps or shared <= 0:
                break
            step[: self.dof] = self._solver @ (self.field - seen * (self.energy / shared)).ravel()
            if (cells := float(np.abs(step).max()) / self.cell) < SETTLED:
                break
            move_pose(pose := pose.copy(), step, 1 / max(cells, 1))
        return best, likeness


@kernel
def _moments(seen: np.ndarray, field: np.ndarray) -> tuple[float, float]:
    shared = energy = 0.0
    for y in range(seen.shape[0]):
        for x in range(seen.shape[1]):
            for channel in range(3):
                shared += seen[y, x, channel] * field[y, x, channel]
                energy += seen[y, x, channel] ** 2
    return shared, energy


@kernel
def _steepest_descent(field: np.ndarray, mask: np.ndarray, unit_from_cells: np.ndarray) -> np.ndarray:
    """How the unsigned channels change with each of `move_pose`'s motions, as (8, field.size)."""
    rows, columns, channels = field.shape
    descent = np.zeros((8, field.size), np.float32)
    (cos, _, left), (sin, _, top) = unit_from_cells[0], unit_from_cells[1]
    scale = 0.5 / (cos * cos + sin * sin)
    for y in range(1, rows - 1):
        for x in range(1, columns - 1):
            if min(mask[y, x - 1], mask[y, x + 1], mask[y - 1, x], mask[y + 1, x]):
                u, v = cos * x - sin * y + left, sin * x + cos * y + top
                for channel in range(3):
                    dx = scale * (field[y, x + 1, channel] - field[y, x - 1, channel])
                    dy = scale * (field[y + 1, x, channel] - field[y - 1, x, channel])
                    for motion, rate in enumerate(pose_jacobian(u, v, cos * dx - sin * dy, sin * dx + cos * dy)):
                        descent[motion, (y * columns + x) * channels + channel] = rate
    return descent
