"""Where the objects of a generated scene really lie, which labels the examples."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from recognition.geometry.rings import polyline_length, resample
from recognition.geometry.transforms import jacobian, project
from recognition.indexing.catalogue import Catalogue
from recognition.synthetic.scenes import Placement
from recognition.verification.matches import Match

# A match is right if it lies this close to an object, as shares of its diameter: on average if it is that very part,
# and else everywhere but on a small share of the outline.
MEAN_DISTANCE, LOCAL_DISTANCE, DIFFERING_SHARE = 0.007, 0.012, 0.015
MOST_STRETCH = 1.15  # on the table, of another part: a slant makes any parallelogram of a square, yet it is none
BESIDE, BESIDE_PIXELS = 0.025, 2.0  # likewise everywhere, a match that has slipped to the rim or the foot of its part
NEAR = 0.02  # likewise on average, a pose that may yet be fitted to it


class _Object:
    def __init__(self, placement: Placement) -> None:
        rings = [np.ascontiguousarray(ring, float) for ring in placement.outline.rings]
        self.part, self.diameter = placement.part, placement.diameter
        self._model_from_scene = np.linalg.inv(placement.scene_from_model)
        self.points = np.concatenate([resample(ring, True, int(polyline_length(ring, True)) + 1) for ring in rings])
        self.tree, (self._x, self._y) = KDTree(self.points), self.points.mean(0).tolist()

    def is_about(self, x: float, y: float) -> bool:
        return max(abs(x - self._x), abs(y - self._y)) < 0.1 * self.diameter

    def is_shown(self, part: str, own: np.ndarray, pose: np.ndarray) -> bool:
        """By a part whose outline has these points under this pose."""
        if part != self.part and np.linalg.cond(jacobian(self._model_from_scene @ pose, np.zeros(2))) > MOST_STRETCH:
            return False
        nearest = self.tree.query(own), KDTree(own).query(self.points[::2])
        outward, inward = (np.maximum(each[0] - 0.5, 0) for each in nearest)
        distances = np.concatenate([outward, inward])
        differing = np.mean(distances > LOCAL_DISTANCE * self.diameter)
        but_for_a_hole = outward.max() < LOCAL_DISTANCE * self.diameter
        if part == self.part or but_for_a_hole:
            return bool(distances.mean() < MEAN_DISTANCE * self.diameter or differing < 3 * DIFFERING_SHARE)
        return bool(differing < DIFFERING_SHARE)


class Truth:
    def __init__(self, catalogue: Catalogue, placements: Sequence[Placement]) -> None:
        self._catalogue, self._objects = catalogue, list(map(_Object, placements))

    def shown_by(self, match: Match) -> int | None:
        """The number of the object that a match is a right reading of."""
        part, points = self._catalogue.name_of(match.view), match.points
        return next((number for number, each in self._about(points) if each.is_shown(part, points, match.pose)), None)

    def is_beside(self, match: Match) -> bool:
        """Whether it names the right part in the right place, if not exactly."""
        part, points = self._catalogue.name_of(match.view), match.points
        return any(
            each.part == part and each.tree.query(points)[0].max() < BESIDE * each.diameter + BESIDE_PIXELS
            for _, each in self._about(points)
        )

    def is_near(self, view: int, pose: np.ndarray) -> bool:
        points = project(pose, self._catalogue.shapes.probes[view, :32, :2])
        return any(each.tree.query(points)[0].mean() < NEAR * each.diameter for _, each in self._about(points))

    def _about(self, points: np.ndarray) -> list[tuple[int, _Object]]:
        """The objects, with their numbers, whose middle is about that of the points."""
        x, y = points.mean(0).tolist()
        return [(number, each) for number, each in enumerate(self._objects) if each.is_about(x, y)]
