"""Section 6 (Figure 13): the paper's own verification, for its preset and its baseline.

A pose is taken as it was fitted, and accepted if enough of the back-projected model lies on the scene's contours.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from recognition.compiled.kernels import kernel
from recognition.css.scale_space import Contour
from recognition.css.segments import model_contour
from recognition.geometry.outlines import Part, numbered_views
from recognition.geometry.transforms import project
from recognition.proposing import Hypotheses, Search, Steps

MODEL_POINTS = 256
LEAST_OVERLAP = 0.6
# The paper gives no distance. This is in spacings of the model's points, of which its noise moves a point by half.
TOLERANCE = 1.0
SMALLEST_MODEL = 100  # pixels of outline; any contour accounts for a model that has shrunk to a dot
MARGIN = 16  # pixels past the contours within which a model's point can still count


class ContourProposer(Protocol):
    def propose_on(self, contours: list[Contour], search: Search) -> Iterator[Hypotheses]: ...


@dataclass(frozen=True, eq=False)
class Match:
    view: int
    scene_from_model: np.ndarray


class PublishedSearch:
    """Recognises parts on contours as the paper does. Lower `least_overlap` where parts are hidden."""

    cut_short, found, tested, effort = False, 0, 0, 1.0

    def __init__(self, parts: Sequence[Part], least_overlap: float = LEAST_OVERLAP) -> None:
        contours = [model_contour(outline) for _, outline in numbered_views(parts)]
        self.models = np.array([contour.evenly(MODEL_POINTS) for contour in contours])
        self.spacings = np.array([contour.length / MODEL_POINTS for contour in contours])
        self.least_overlap = least_overlap
        self._removed = np.zeros((0, 0), bool)

    def recognize(self, proposer: ContourProposer, contours: list[Contour]) -> tuple[list[Match], int]:
        """The matches, and how many hypotheses were verified. Contours are in an image's pixels."""
        matches: list[Match] = []
        self.found = 0
        scene = np.concatenate([np.zeros((0, 2)), *(contour.points for contour in contours)])
        width, height = scene.max(0, initial=0).astype(int) + MARGIN
        verified, self._removed = 0, np.zeros((height, width), bool)
        distances = self._distances_to(scene)
        for batch in proposer.propose_on(contours, self):
            poses = batch.scene_from_model
            spacings = self.spacings[batch.views] * np.hypot(poses[:, 0, 0], poses[:, 1, 0])
            first = _first_accepted(distances, self.models, batch.views, poses, spacings, self.least_overlap)
            verified += min(first + 1, len(poses))
            if first < len(poses):
                matches.append(Match(int(batch.views[first]), poses[first]))
                self.found = len(matches)
                outline = project(poses[first], self.models[batch.views[first]])
                self._removed |= self._distances_to(outline) <= 2 * TOLERANCE * spacings[first]
                distances = self._distances_to(scene[~self.explained(scene)])
        return matches, verified

    def explained(self, points: np.ndarray, flawlessly: bool = False) -> np.ndarray:
        return self._removed[self._pixels(points)]

    def table_from_scene(self) -> None:
        """The paper's camera looks straight down."""

    def record(self, steps: Steps) -> None:
        """It keeps no trace."""

    def _pixels(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows, columns = np.clip(np.rint(points[:, ::-1]).astype(int), 0, np.subtract(self._removed.shape, 1)).T
        return rows, columns

    def _distances_to(self, points: np.ndarray) -> np.ndarray:
        empty = np.ones(self._removed.shape, np.uint8)
        empty[self._pixels(points)] = 0
        return cv2.distanceTransform(empty, cv2.DIST_L2, 5)


@kernel
def _first_accepted(
    distances: np.ndarray,
    models: np.ndarray,
    views: np.ndarray,
    poses: np.ndarray,
    spacings: np.ndarray,
    least_overlap: float,
) -> int:
    """The number of the first hypothesis whose back-projection overlaps the scene enough, or how many there are."""
    for number in range(len(views)):
        pose, model, overlapping = poses[number], models[views[number]], 0
        for i in range(MODEL_POINTS):
            x = pose[0, 0] * model[i, 0] + pose[0, 1] * model[i, 1] + pose[0, 2] + 0.5
            y = pose[1, 0] * model[i, 0] + pose[1, 1] * model[i, 1] + pose[1, 2] + 0.5
            if 0 <= x < distances.shape[1] and 0 <= y < distances.shape[0]:
                overlapping += distances[int(y), int(x)] <= TOLERANCE * spacings[number]
        if overlapping >= least_overlap * MODEL_POINTS and spacings[number] * MODEL_POINTS >= SMALLEST_MODEL:
            return number
    return len(views)
