"""Where a face agrees with the scene, where something hides it, and where the scene shows another face."""

import math
from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from recognition.appearance.colours import chromaticities, pattern_likeness
from recognition.appearance.fields import (
    CELLS_FROM_PIXELS,
    SIGNED,
    UNSIGNED,
    correlation,
    lay_grid,
    local_likeness,
    products,
)
from recognition.geometry.transforms import project
from recognition.results import Stretch
from recognition.verification.faces.sightings import Sighting

PARALLAX = 2  # cells by which a tall component or a bent card may stray from the plane
# As shares of the likeness that the face's best patches reach.
CONTRADICTED, BORNE_OUT = 0.45, 0.7
# The better most of a face agrees, the less of it may disagree: flat print repeats exactly, relief and glare do not.
USUAL_LIKENESS, MOST_CONTRADICTED, LEAST_LIKENESS = (0.8, 0.92, 0.98), (0.3, 0.11, 0.02), (0.47, 0.68, 0.8)
FLAT_PRINT = 0.75  # the signed likeness
QUIET = 0.08  # of the greatest energy. A cell with less has no say
_BESIDE = np.ones((5, 5), np.uint8)


class Agreement:
    def __init__(self, sighting: Sighting, covers: Sequence[np.ndarray], found: Sequence["Agreement"] = ()) -> None:
        """`covers` are the polygons of the scene in which something may lie on it. What other faces show is not its."""
        self.sighting, template, seen = sighting, sighting.template, sighting.seen[0]
        self._scene_from_cells = sighting.pose @ template.grid.unit_from_cells
        self.local, energy = local_likeness(seen, template.field, PARALLAX)
        self._weights = energy * template.grid.mask * (energy > QUIET * energy.max())
        taken = np.any([np.zeros(energy.shape, bool), *(self._shown_by(other) for other in found)], 0)
        usual, best = self._quantiles(self._weights * ~taken, 0.75, 0.9)
        self.borne_out = self.local > BORNE_OUT * best
        against = (self.local < CONTRADICTED * best) & (self._weights > 0)
        self.hidden = self.covered(covers, against) & ~self.borne_out | taken
        self.contradicted = against & ~self.hidden
        self._tolerance = float(np.interp(usual, USUAL_LIKENESS, MOST_CONTRADICTED))
        self._least_likeness = float(np.interp(usual, USUAL_LIKENESS, LEAST_LIKENESS))

    def _shown_by(self, other: "Agreement") -> np.ndarray:
        """The cells within another face's outline, or just beside it, where nothing is seen to lie on that."""
        shape, cells_from_theirs = self.local.shape, np.linalg.inv(self._scene_from_cells) @ other._scene_from_cells
        if (
            math.dist(self.sighting.centre, other.sighting.centre)
            > self.sighting.shape.radius + other.sighting.shape.radius
        ):
            return np.zeros(shape, bool)
        unit_from_cells = np.linalg.inv(other.sighting.pose) @ self._scene_from_cells
        within = lay_grid(other.sighting.appearance.rings, (), unit_from_cells, shape, 0).mask
        lost = other.contradicted | (other.hidden & (other._weights > 0))
        lost = cv2.warpPerspective(
            cv2.dilate(lost.view(np.uint8), _BESIDE), cells_from_theirs, shape[::-1], flags=cv2.INTER_NEAREST
        )
        return (cv2.dilate(within, _BESIDE) > 0) & (lost == 0)

    def _quantiles(self, weights: np.ndarray, *shares: float) -> np.ndarray:
        order = np.argsort(self.local, axis=None)
        sums = np.cumsum(weights.ravel()[order])
        return self.local.ravel()[order[sums.searchsorted(np.array(shares) * sums[-1])]]

    def covered(self, covers: Sequence[np.ndarray], against: np.ndarray) -> np.ndarray:
        """The covers, grown over the contradictions that they touch: the rim tells only where a cover begins."""
        seeds, cells_from_scene = np.zeros(against.shape, np.uint8), np.linalg.inv(self._scene_from_cells)
        for cover in covers:
            ring = np.rint(project(cells_from_scene, cover).clip(-9999, 9999)).astype(np.int32)
            cv2.polylines(cv2.fillPoly(seeds, [ring], 1), [ring], True, 1, 5)
        if not seeds.any():
            return seeds > 0
        labels = cv2.connectedComponents(seeds | against)[1]
        for label in np.unique(labels[seeds > 0]):
            cv2.fillConvexPoly(seeds, cv2.convexHull(cv2.findNonZero((labels == label).view(np.uint8))), 1)
        return seeds > 0

    @cached_property
    def visible(self) -> float:
        """The share of the face's own edges that nothing hides."""
        energy = products(self.sighting.template.field, self.sighting.template.field)
        return 1 - float(energy[self.hidden].sum() / (energy.sum() + 1e-9))

    @cached_property
    def likeness(self) -> float:
        return correlation(*(each[UNSIGNED] for each in self._in_view))

    @property
    def signed_likeness(self) -> float:
        """Print keeps the sign of its contrast. Relief does not, when the light comes from elsewhere."""
        return correlation(*(each[SIGNED] for each in self._in_view))

    @cached_property
    def colour_likeness(self) -> float:
        sighting, grid = self.sighting, self.sighting.template.grid
        both = chromaticities(sighting.scene.colours, sighting.pose, grid), sighting.appearance.colours(np.eye(3), grid)
        return pattern_likeness(*(each[(grid.mask > 0) & ~self.hidden] for each in both))

    @property
    def is_flat_print(self) -> bool:
        """A drawing's marks may be light or dark."""
        return abs(self.signed_likeness) > FLAT_PRINT

    @cached_property
    def _in_view(self) -> tuple[np.ndarray, np.ndarray]:
        return self.sighting.seen[0][~self.hidden], self.sighting.template.field[~self.hidden]

    @property
    def shows_another_face(self) -> bool:
        against, in_view = self._weights[self.contradicted].sum(), self._weights[~self.hidden].sum()
        return bool(against > self._tolerance * in_view or self.likeness < self._least_likeness)

    def explains(self, points: np.ndarray) -> bool:
        """Whether these points of the scene lie on the face, which is borne out there."""
        x, y = np.rint(project(np.linalg.inv(self._scene_from_cells), points)).astype(int).T
        within = (x >= 0) & (y >= 0) & (x < self.local.shape[1]) & (y < self.local.shape[0])
        x, y = x[within], y[within]
        return bool(np.count_nonzero(~(self.hidden | self.contradicted)[y, x]) > 0.8 * len(points))

    def stretches(self, made_out: bool) -> tuple[Stretch, ...]:
        """The face's own edges in the scene. Those of a face that was not made out are all hidden."""
        kinds = np.where(self.contradicted, 2, np.where(self.hidden | (self.local < CONTRADICTED), 1, 0))
        stretches, scene_from_window = [], self._scene_from_cells @ CELLS_FROM_PIXELS
        for edge in self.sighting.template.edges:
            along = kinds[edge[:, 1] // 2, edge[:, 0] // 2] if made_out else np.ones(len(edge), int)
            points, begins = project(scene_from_window, edge), np.flatnonzero(np.diff(along, prepend=-1)).tolist()
            for begin, end in zip(begins, [*begins[1:], len(edge)], strict=True):
                if len(run := points[begin : end + 1]) > 1:
                    stretches.append(Stretch(("supported", "hidden", "contradicted")[along[begin]], run))
        return tuple(stretches)
