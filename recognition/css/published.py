"""Section 6 (Figure 13): the paper's own verification, for its preset and its baseline.

A pose is taken as it was fitted, and accepted if enough of the back-projected model lies on the scene's contours.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy.spatial import KDTree

from recognition.css.scale_space import Contour
from recognition.css.segments import model_contour
from recognition.outlines import Part, numbered_views
from recognition.proposing import Hypotheses, Search
from recognition.transforms import project

MODEL_POINTS = 256
LEAST_OVERLAP = 0.6
# The paper gives no distance. This is in spacings of the model's points, of which its noise moves a point by half.
TOLERANCE = 1.0
SMALLEST_MODEL = 100  # pixels of outline; any contour accounts for a model that has shrunk to a dot


class ContourProposer(Protocol):
    def propose_on(self, contours: list[Contour], search: Search) -> Iterator[Hypotheses]: ...


@dataclass(frozen=True, eq=False)
class Match:
    view: int
    scene_from_model: np.ndarray
    overlap: float


class PublishedSearch:
    """Recognises parts on contours as the paper does. Lower `least_overlap` where parts are hidden."""

    trace: dict[str, Any] | None = None

    def __init__(self, parts: Sequence[Part], least_overlap: float = LEAST_OVERLAP) -> None:
        contours = [model_contour(outline) for _, outline in numbered_views(parts)]
        self.models = [contour.evenly(MODEL_POINTS) for contour in contours]
        self.lengths = [contour.length for contour in contours]
        self.least_overlap = least_overlap
        self._removed: list[tuple[KDTree, float]] = []

    def recognize(self, proposer: ContourProposer, contours: list[Contour]) -> tuple[list[Match], int]:
        """The matches, and how many hypotheses were verified."""
        matches: list[Match] = []
        verified, self._removed = 0, []
        scene = left = np.concatenate([np.empty((0, 2)), *(contour.points for contour in contours)])
        tree = KDTree(scene)
        for batch in proposer.propose_on(contours, self):
            for view, pose in zip(batch.views.tolist(), batch.scene_from_model, strict=True):
                verified += 1
                length = self.lengths[view] * float(np.hypot(pose[0, 0], pose[1, 0]))
                points, reach = project(pose, self.models[view]), TOLERANCE * length / MODEL_POINTS
                overlap = float(_near(tree, points, reach).mean())
                if overlap >= self.least_overlap and length >= SMALLEST_MODEL:
                    matches.append(Match(view, pose, overlap))
                    self._removed.append((KDTree(points), 2 * reach))
                    left = left[~self.explained(left)]
                    tree = KDTree(left)
                    break
        return matches, verified

    def explained(self, points: np.ndarray) -> np.ndarray:
        explained = np.zeros(len(points), bool)
        for tree, reach in self._removed:
            explained |= _near(tree, points, reach)
        return explained

    def table_from_scene(self) -> None:
        """The paper's camera looks straight down."""


def _near(tree: KDTree, points: np.ndarray, reach: float) -> np.ndarray:
    return np.isfinite(tree.query(points, distance_upper_bound=reach)[0])
