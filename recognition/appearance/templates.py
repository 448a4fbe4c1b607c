"""A view's face as fields of ever finer cells, and the alignment of those with a scene."""

import copy
import math
from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from recognition.appearance.colours import chromaticities
from recognition.appearance.fields import CELLS_FROM_PIXELS, UNSIGNED, Grid, field_of, lay_grid
from recognition.compiled.kernels import kernel
from recognition.geometry.faces import Face
from recognition.geometry.poses import measure_pose, move_pose, pose_jacobian
from recognition.geometry.transforms import project, similarity
from recognition.tracing.grey_pyramid import GreyPyramid, smoothed

# Cells along the side of a square as large as the face, and the degrees of freedom that so many can hold.
LEVELS = ((12, 4), (20, 6), (32, 8), (56, 8), (96, 8), (160, 8))
RIM_CELLS, RIM_SHARE = 1.5, 0.02  # the rim's own edge, wall and shadow are no part of the face
JUDGED_LEVEL = 3
DEEP = 5  # cells of that level from any edge. A photo's traced outline may be a little too large
BOLD, STANDING_OUT = 7.0, 3  # grey levels a pixel, and times the face's median
MARK_REACH = 3  # cells
DAMPING = 0.003
SETTLED = 0.08  # cells
SHORTEST_EDGE, MOST_EDGES = 8, 120


class Appearance:
    """A view's face in its unit coordinates. Of one that is `marked`, only the marks are looked for."""

    def __init__(
        self,
        face: Face,
        rings: Sequence[np.ndarray],
        zones: Sequence[np.ndarray],
        unit_from_model: np.ndarray,
        marked: bool = False,
    ) -> None:
        self.face, self.marked, self._unit_from_model = face, marked, unit_from_model
        self.rings = [ring.astype(np.float32) for ring in rings]
        self.zones = [project(unit_from_model, zone) for zone in zones]
        self.side = math.sqrt(cv2.contourArea(self.rings[0]))
        self._templates: dict[int, Template] = {}

    @cached_property
    def picture(self) -> tuple[GreyPyramid, np.ndarray]:
        """The face's pixels, and `pixels_from_unit`."""
        grey = self.face.pixels()
        return GreyPyramid(grey), np.linalg.inv(self._unit_from_model @ self.face.model_from_pixels(grey.shape))

    def colours(self, unit_from_other: np.ndarray, grid: Grid) -> np.ndarray:
        return chromaticities(self._colours, self.picture[1] @ unit_from_other, grid)

    @cached_property
    def _colours(self) -> GreyPyramid:
        return GreyPyramid(self.face.pixels("RGB"))

    @cached_property
    def pixels_across(self) -> float:
        return self.side * math.sqrt(abs(np.linalg.det(self.picture[1])))

    @cached_property
    def bold(self) -> tuple[Grid, np.ndarray]:
        """Cells well inside the material, and the face's gradient in them."""
        grid = self.grid_at(JUDGED_LEVEL, DEEP if self.face.kind == "photo" else 0)
        return grid, field_of(*self.picture, grid)[1]

    @cached_property
    def marks(self) -> np.ndarray:
        """Points (n, 2) at which it has edges that stand out from the rest."""
        grid, strength = self.bold
        usual = float(np.median(strength[grid.mask > 0])) if grid.mask.any() else 0.0
        least = max(BOLD, STANDING_OUT * usual) if self.face.kind == "photo" else 1.0
        return project(grid.unit_from_cells, np.argwhere(strength > least)[:, ::-1].astype(float))

    def template(self, level: int) -> "Template":
        if level not in self._templates:
            self._templates[level] = Template(self, level)
        return self._templates[level]

    def counts(self, unit_from_other: np.ndarray, grid: Grid) -> np.ndarray:
        """Which of another view's cells lie on this one's material, outside its zones."""
        unit_from_cells = unit_from_other @ grid.unit_from_cells
        across = self.side / measure_pose(unit_from_cells).radius
        return (
            lay_grid(self.rings, self.zones, unit_from_cells, grid.mask.shape, RIM_CELLS + RIM_SHARE * across).mask > 0
        )

    def grid_at(self, level: int, margin: float = 0, around: np.ndarray | None = None) -> Grid:
        """Cells along the smallest rectangle round the outline, or only near some points."""
        across = LEVELS[level][0]
        cell, reach = self.side / across, 1 if around is None else MARK_REACH + across // 32
        centre, sides, degrees = cv2.minAreaRect(self.rings[0] if around is None else around.astype(np.float32))
        columns, rows = (math.ceil(side / cell) + 2 * reach + 1 for side in sides)
        unit_from_cells = similarity(cell, degrees)
        unit_from_cells[:2, 2] = centre - unit_from_cells[:2, :2] @ ((columns - 1) / 2, (rows - 1) / 2)
        grid = lay_grid(
            self.rings, self.zones, unit_from_cells, (rows, columns), max(margin, RIM_CELLS + RIM_SHARE * across)
        )
        if around is not None:
            far, (x, y) = np.ones((rows, columns), np.uint8), project(np.linalg.inv(unit_from_cells), around).T
            far[np.rint(y).astype(int), np.rint(x).astype(int)] = 0
            grid.mask[cv2.distanceTransform(far, cv2.DIST_L2, 3) > reach] = 0
        return grid


class Template:
    """A face at one level."""

    def __init__(self, appearance: Appearance, level: int) -> None:
        self.cell = appearance.side / LEVELS[level][0]
        self.dof = 4 if appearance.marked else LEVELS[level][1]  # marks leave all else to the outline
        self.grid = appearance.grid_at(level, around=appearance.marks if appearance.marked else None)
        self._picture = appearance.picture
        self.field, self.strength = field_of(*appearance.picture, self.grid)
        self.energy = float(np.square(self.field[UNSIGNED]).sum())

    @cached_property
    def edges(self) -> list[np.ndarray]:
        """The boldest, as runs of pixels in the window that the cells were pooled from."""
        (pyramid, pixels_from_unit), (rows, columns) = self._picture, self.strength.shape
        window = pyramid.window(
            pixels_from_unit @ self.grid.unit_from_cells @ CELLS_FROM_PIXELS, (2 * rows, 2 * columns)
        )
        bold = 8 * float(np.quantile(self.strength, 0.98))  # Sobel's gain is 8
        edges = cv2.Canny(smoothed(window), bold / 4, bold / 2, L2gradient=True)
        return longest_runs(edges * self.grid.mask.repeat(2, 0).repeat(2, 1).astype(np.uint8))

    @cached_property
    def _solver(self) -> np.ndarray:
        """From a field to the Gauss-Newton step that it asks for. The inverse compositional form makes it constant."""
        descent = _steepest_descent(self.field, self.grid.mask, self.grid.unit_from_cells)[: self.dof]
        hessian = (descent @ descent.T).astype(float)
        damped = hessian + (DAMPING * hessian[:2, :2].trace() + 1e-6) * np.eye(self.dof)
        return np.linalg.inv(damped).astype(np.float32) @ descent

    def without(self, hidden: np.ndarray) -> "Template":
        """The same but for some cells."""
        partial = copy.copy(self)
        partial.grid = self.grid._replace(mask=self.grid.mask * ~hidden)
        partial.field, partial.strength = field_of(*self._picture, partial.grid)
        partial.energy = float(np.square(partial.field[UNSIGNED]).sum())
        vars(partial).pop("_solver", None)
        return partial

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


def longest_runs(edges: np.ndarray) -> list[np.ndarray]:
    """A contour goes along both sides of a line, so each is cut where it comes back over its own pixels."""
    runs: list[np.ndarray] = []
    passed: np.ndarray = np.zeros(edges.shape, bool)
    for contour in sorted(cv2.findContours(edges, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0], key=len, reverse=True):
        if len(contour) < SHORTEST_EDGE or len(runs) >= MOST_EDGES:
            break
        points: np.ndarray = contour[:, 0]
        fresh = np.sort(np.unique(points[:, 1] * edges.shape[1] + points[:, 0], return_index=True)[1])
        fresh = fresh[~passed[points[fresh, 1], points[fresh, 0]]]
        passed[points[:, 1], points[:, 0]] = True
        pieces = np.split(points[fresh], np.flatnonzero(np.diff(fresh) > 1) + 1)
        runs += [np.concatenate([piece[:-1:2], piece[-1:]]) for piece in pieces if len(piece) >= SHORTEST_EDGE / 2]
    return runs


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
