"""Examine a pose closely: refine it, weigh its evidence and score it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from recognition.geometry.cores import NO_SIDES
from recognition.geometry.poses import measure_pose
from recognition.geometry.transforms import HOMOGRAPHY
from recognition.indexing.catalogue import Catalogue
from recognition.tracing.scenes import TracedScene
from recognition.verification.correspondences import COLUMNS, EDGE, EITHER, Picture, project_and_correspond
from recognition.verification.evidence.features import weigh
from recognition.verification.icp import CLOSE_FIT, EXACT_FIT, LEAST_COSINE, Fit, refine, widest_tolerance
from recognition.verification.matches import HOPELESS, Match, Origin
from recognition.verification.occupancy import NOBODY, Occupancy
from recognition.verification.rulings import is_ruled
from recognition.verification.scoring import score
from recognition.verification.table import UNKNOWN_TABLE, Table
from recognition.verification.walls import fit_wall, vanishing_point

SPACING = 2.0  # pixels between samples; neighbouring edges share their noise, so more would add little
MOST_SAMPLES = 1200
BLUR = 1.3  # pixels: that of a sharp photo and of the edge detector together
FEWEST_CHAINS = 120  # of edges in a megapixel. Any cleaner picture is as clean
NEAR_MISSES = 0.2  # as the feature of that name. With fewer, no second edge runs beside the outline
OUTSET = 0.3  # pixels of edge bias. A narrow wall looks much like a bias and a shift
_ALONE = np.zeros(0, np.int32), np.zeros((0, 0), np.uint8)


class Examiner:
    def __init__(self, catalogue: Catalogue, scene: TracedScene, judge: Callable[[Match], float] | None = None) -> None:
        """`judge` replaces the fitted score while that score is being fitted."""
        self.catalogue = catalogue
        self.table = UNKNOWN_TABLE  # as far as the matches so far show it
        self.busy = math.log(len(scene.salient.starts) / scene.megapixels + FEWEST_CHAINS)
        self._judge = judge
        self.look_at(scene)

    def look_at(self, scene: TracedScene) -> None:
        self.scene = scene
        self.picture = Picture(scene.channels, scene.edges, scene.salient.flags)

    def examine(self, view: int, pose: np.ndarray, origin: Origin) -> Match:
        radius, perimeter = measure_pose(pose).radius, self.catalogue.shapes.perimeters[view]
        spacing = max(min(SPACING, radius / 16), radius * perimeter / MOST_SAMPLES)
        samples, ring_starts = self.catalogue.samples(view, spacing / radius, BLUR / radius)
        pose, fit = refine(samples, spacing, pose, self.table.plane, self.scene.edges)
        placed, core = (samples, ring_starts, pose, fit), self.catalogue.shapes.core(view)
        sides = core.face_sides(pose) if core else NO_SIDES
        evidence = weigh(*placed, *self.table[:4], self.picture, *_ALONE, sides)
        return self._judged(Match(view, origin, *placed, *evidence, core=core), self.table)

    def among(self, match: Match, others: Occupancy, table: Table) -> Match:
        """The match weighed again, knowing that others hide it and own their edges, and what they show of the table."""
        return self._judged(self._moved(match, match.samples, match.pose, match.fit, others, table), table)

    def at(self, match: Match, pose: np.ndarray) -> Match:
        """The match weighed at a pose that something other than its edges has given."""
        fit = Fit(HOMOGRAPHY, 0.0, widest_tolerance(match.radius) / 3, match.fit.spacing, EITHER)
        return self._judged(self._moved(match, match.samples, pose, fit, Occupancy(self.scene), self.table), self.table)

    def reshaped(self, match: Match, samples: np.ndarray) -> Match:
        """The match as it would be if its part had these samples, with the same rim."""
        spacing, plane, edges = match.fit.spacing, self.table.plane, self.scene.edges
        on_its_rim = refine(samples[: match.ring_starts[1]], spacing, match.pose, plane, edges)[0]
        fitted = refine(samples, spacing, on_its_rim, plane, edges)
        return self._judged(self._moved(match, samples, *fitted, Occupancy(self.scene), self.table), self.table)

    def with_wall(self, match: Match, plane: np.ndarray, found: Sequence[Match]) -> Match:
        """The match on its top face, if a wall explains why its edges fit loosely. It keeps its score."""
        snug = match.fit.sigma < CLOSE_FIT and match.fit.bias < OUTSET and match.evidence["near misses"] < NEAR_MISSES
        if match.reduction > 1 or snug or match.fit.sigma < EXACT_FIT:
            return match
        edges = self.scene.edges
        samples, pose = fit_wall(match.samples, match.pose, match.fit, vanishing_point(plane, self.scene.size), edges)
        if not len(samples):
            return match
        others = Occupancy(self.scene)
        for key, other in enumerate(found, NOBODY + 1):
            if other is not match and other.may_touch(match):
                others.add(key, other)
        pose, fit = refine(samples, match.fit.spacing, pose, plane, edges)
        seated = self._moved(match, samples, pose, fit, others, self.table)
        return seated if seated.evidence["supported"] else match

    def adopted(self, match: Match) -> Match:
        """An enlarged match from a reduced copy, with the numbers of this picture's edges."""
        pairs, doubt = np.empty((len(match.samples), COLUMNS), np.float32), abs(match.fit.bias) + match.fit.spacing
        project_and_correspond(match.samples, match.pose, self.scene.edges, doubt, LEAST_COSINE, EITHER, pairs)
        renumbered = match.correspondences.copy()
        renumbered[:, EDGE] = pairs[:, EDGE]
        return replace(match, correspondences=renumbered)

    def _moved(
        self, match: Match, samples: np.ndarray, pose: np.ndarray, fit: Fit, others: Occupancy, table: Table
    ) -> Match:
        placed = samples, match.ring_starts, pose, fit
        sides = match.core.face_sides(pose) if match.core else NO_SIDES
        evidence = weigh(*placed, *table[:4], self.picture, others.owners, others.cover, sides)
        verdict = match.score, match.rivals, match.turn_tied
        return Match(match.view, match.origin, *placed, *evidence, *verdict, core=match.core)

    def _judged(self, match: Match, table: Table) -> Match:
        match.evidence["parts"], match.evidence["busy"] = math.log(len(self.catalogue.names)), self.busy
        match.evidence["size agrees"] = table.agreement(match.view, match.pose, self.catalogue.shapes.radii)
        if self.scene.ridge_count:
            match.evidence["on ridges"] = np.count_nonzero(match.edges < self.scene.ridge_count) / len(match.states)
        judge = self._judge or self._fitted_score
        match.score = judge(match) if match.evidence["supported"] else 0.0  # or it was too little to weigh
        return match

    def _fitted_score(self, match: Match) -> float:
        fitted = score(match.features)
        return 0.0 if fitted > HOPELESS and is_ruled(match, self.scene) else fitted
