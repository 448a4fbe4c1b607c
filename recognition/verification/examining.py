"""Examine a pose closely: refine it, weigh its evidence and score it."""

import math
from collections.abc import Callable

import numpy as np

from recognition.tracing.scenes import TracedScene
from recognition.verification.catalogue import Catalogue
from recognition.verification.evidence import FEATURES, weigh
from recognition.verification.fitting import measure_pose
from recognition.verification.matches import Match, Origin
from recognition.verification.occupancy import Occupancy
from recognition.verification.planes import UNKNOWN_PLANE
from recognition.verification.refining import refine
from recognition.verification.scoring import can_be_judged, fitted_network, probability

SPACING = 2.0  # pixels between samples; neighbouring edges share their noise, so more would add little
MOST_SAMPLES = 1200
BLUR = 1.3  # pixels: that of a sharp photo and of the edge detector together
_PARTS = FEATURES.index("parts")
_ALONE = np.zeros(0, np.int32), np.zeros((0, 0), np.uint8)


class Examiner:
    def __init__(self, catalogue: Catalogue, scene: TracedScene, judge: Callable[[Match], float] | None = None) -> None:
        """`judge` replaces the fitted score while that score is being fitted."""
        self.catalogue = catalogue
        self.plane = UNKNOWN_PLANE  # scene_from_table, as far as the matches so far show it
        self._judge = judge or (lambda match: probability(fitted_network(), match.features))
        self.look_at(scene)

    def look_at(self, scene: TracedScene) -> None:
        self.scene = scene
        self.picture = scene.planes, *scene.edges, scene.salient.flags

    def examine(self, view: int, pose: np.ndarray, origin: Origin) -> Match:
        radius, perimeter = measure_pose(pose)[0], self.catalogue.shapes.perimeters[view]
        spacing = max(min(SPACING, radius / 16), radius * perimeter / MOST_SAMPLES)
        samples, firsts = self.catalogue.samples(view, spacing / radius, BLUR / radius)
        pose, freedom, swell, spread = refine(samples, pose, self.plane, *self.scene.edges)
        fit = (freedom, swell, spread, spacing)
        evidence = weigh(samples, firsts, pose, fit, self.plane, self.picture, *_ALONE)
        return self._judged(Match(view, origin, samples, firsts, pose, fit, *evidence))

    def among(self, match: Match, others: Occupancy, plane: np.ndarray) -> Match:
        """The match weighed again, knowing that others hide it and own their edges, and on what plane they lie."""
        placed = match.samples, match.firsts, match.pose, match.fit
        evidence = weigh(*placed, plane, self.picture, others.owners, others.cover)
        return self._judged(Match(match.view, match.origin, *placed, *evidence, rivals=match.rivals))

    def _judged(self, match: Match) -> Match:
        match.features[_PARTS] = math.log(len(self.catalogue.names))
        match.score = self._judge(match) if can_be_judged(match.features) else 0.0
        return match
