"""Where the objects of a generated scene really lie, which labels the examples."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from recognition.geometry.rings import polyline_length, resample
from recognition.geometry.transforms import jacobian, project
from recognition.indexing.catalogue import Catalogue
from recognition.synthetic.scenes import Placement
from recognition.verification.matches import Match

# Distances from an object are shares of its diameter. A match of that very part is right if it is this near on average
# and nearly everywhere. An outline from a photo is seldom nearer.
MEAN_DISTANCE, USUAL_DISTANCE = 0.014, 0.04
LOCAL_DISTANCE, DIFFERING_SHARE = 0.012, 0.015  # one of another part must be this near on all but so much of it
MOST_STRETCH = 1.15  # on the table, of another part: a slant makes any parallelogram of a square, yet it is none
# Between right and wrong lie the part itself at this mean distance, and another that is everywhere as near as this.
BESIDE, LOOKALIKE = 0.035, 0.025
WHOLE = 0.06  # on average, one that is of some object as a whole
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

    def distances(self, part: str, own: np.ndarray, pose: np.ndarray) -> np.ndarray:
        """To and from the points of a part under a pose, beyond a pixel; infinite for another part stretched."""
        if part != self.part and np.linalg.cond(jacobian(self._model_from_scene @ pose, np.zeros(2))) > MOST_STRETCH:
            return np.array([np.inf])
        nearest = np.concatenate([self.tree.query(own)[0], KDTree(own).query(self.points[::2])[0]])
        return np.maximum(nearest - 1, 0) / self.diameter

    def is_shown(self, part: str, own: np.ndarray, pose: np.ndarray) -> bool:
        distances = self.distances(part, own, pose)
        but_for_a_hole = distances[: len(own)].max() < LOCAL_DISTANCE and distances.mean() < MEAN_DISTANCE / 2
        if part == self.part or but_for_a_hole:
            return bool(distances.mean() < MEAN_DISTANCE and np.mean(distances > USUAL_DISTANCE) < 0.1)
        return bool(np.mean(distances > LOCAL_DISTANCE) < DIFFERING_SHARE)

    def is_beside(self, part: str, own: np.ndarray, pose: np.ndarray) -> bool:
        distances = self.distances(part, own, pose)
        return bool(distances.mean() < BESIDE if part == self.part else distances.max() < LOOKALIKE)


class Truth:
    def __init__(self, catalogue: Catalogue, placements: Sequence[Placement]) -> None:
        self._catalogue, self._objects = catalogue, list(map(_Object, placements))

    def shown_by(self, match: Match) -> int | None:
        """The number of the object that a match is a right reading of."""
        part, points = self._catalogue.name_of(match.view), match.points
        return next((number for number, each in self._about(points) if each.is_shown(part, points, match.pose)), None)

    def is_beside(self, match: Match) -> bool:
        """Whether it is too nearly right for the score to learn to refuse it."""
        part, points = self._catalogue.name_of(match.view), match.points
        return any(each.is_beside(part, points, match.pose) for _, each in self._about(points))

    def is_about_as_large(self, match: Match) -> bool:
        """Whether it takes up one whole object, as opposed to a piece of one or an accident of the ground."""
        return any(
            each.tree.query(match.points[::4])[0].mean() / each.diameter
            + 0.2 * abs(np.log(2 * match.radius / each.diameter))
            < WHOLE
            for _, each in self._about(match.points)
        )

    def is_near(self, view: int, pose: np.ndarray) -> bool:
        points = project(pose, self._catalogue.shapes.probes[view, :32, :2])
        return any(each.tree.query(points)[0].mean() < NEAR * each.diameter for _, each in self._about(points))

    def _about(self, points: np.ndarray) -> list[tuple[int, _Object]]:
        """The objects, with their numbers, whose middle is about that of the points."""
        x, y = points.mean(0).tolist()
        return [(number, each) for number, each in enumerate(self._objects) if each.is_about(x, y)]
