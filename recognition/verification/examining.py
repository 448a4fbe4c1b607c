"""Examine a pose closely: refine it, weigh its evidence and score it."""

import math
from collections.abc import Callable

import numpy as np

from recognition.geometry.poses import measure_pose
from recognition.indexing.catalogue import Catalogue
from recognition.tracing.scenes import TracedScene
from recognition.verification.correspondences import Picture
from recognition.verification.evidence.features import weigh
from recognition.verification.icp import refine
from recognition.verification.matches import Match, Origin
from recognition.verification.occupancy import Occupancy
from recognition.verification.scoring import can_be_judged, fitted_network, probability
from recognition.verification.table_plane import UNKNOWN_PLANE

SPACING = 2.0  # pixels between samples; neighbouring edges share their noise, so more would add little
MOST_SAMPLES = 1200
BLUR = 1.3  # pixels: that of a sharp photo and of the edge detector together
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
        self.picture = Picture(scene.channels, scene.edges, scene.salient.flags)

    def examine(self, view: int, pose: np.ndarray, origin: Origin) -> Match:
        radius, perimeter = measure_pose(pose).radius, self.catalogue.shapes.perimeters[view]
        spacing = max(min(SPACING, radius / 16), radius * perimeter / MOST_SAMPLES)
        samples, ring_starts = self.catalogue.samples(view, spacing / radius, BLUR / radius)
        pose, fit = refine(samples, spacing, pose, self.plane, self.scene.edges)
        evidence = weigh(samples, ring_starts, pose, fit, self.plane, self.picture, *_ALONE)
        return self._judged(Match(view, origin, samples, ring_starts, pose, fit, *evidence))

    def among(self, match: Match, others: Occupancy, plane: np.ndarray) -> Match:
        """The match weighed again, knowing that others hide it and own their edges, and on what plane they lie."""
        placed = match.samples, match.ring_starts, match.pose, match.fit
        evidence = weigh(*placed, plane, self.picture, others.owners, others.cover)
        return self._judged(
            Match(match.view, match.origin, *placed, *evidence, rivals=match.rivals, turn_tied=match.turn_tied)
        )

    def _judged(self, match: Match) -> Match:
        match.evidence["parts"] = math.log(len(self.catalogue.names))
        match.score = self._judge(match) if can_be_judged(match.features) else 0.0
        return match
