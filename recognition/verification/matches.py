"""A match: one view at one refined pose, with its evidence. The examiner makes them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np

from recognition.outlines import Outline
from recognition.tracing.edges import X, Y
from recognition.tracing.scenes import TracedScene
from recognition.verification.catalogue import Catalogue
from recognition.verification.claims import claim_edges
from recognition.verification.evidence import weigh
from recognition.verification.fitting import measure_pose
from recognition.verification.pairing import DISTANCE, EDGE
from recognition.verification.refining import refine
from recognition.verification.scoring import fitted_network
from recognition.verification.states import COVER_CELL, MISSING, SUPPORTED

SPACING = 2.0  # pixels between samples; neighbouring edges share their noise, so more would add little
MOST_SAMPLES = 1200
NO_EDGES_TAKEN, NO_COVER = np.zeros(0, bool), np.zeros((0, 0), np.uint8)


@dataclass(eq=False)
class Match:
    view: int
    method: str
    samples: np.ndarray
    firsts: np.ndarray  # the row at which each ring starts
    pose: np.ndarray  # scene_from_unit
    fit: tuple[int, float, float, float]  # freedom, swell, spread, spacing
    pairs: np.ndarray
    states: np.ndarray
    features: np.ndarray
    openings: np.ndarray
    score: float = 0.0
    # The other parts that were tried in this place, each with the pixels of outline by which it lost.
    rivals: list[tuple["Match", float]] | None = field(default=None, repr=False)

    @cached_property
    def radius(self) -> float:
        return measure_pose(self.pose)[0]

    @cached_property
    def squash(self) -> float:
        return measure_pose(self.pose)[1]

    @cached_property
    def centre(self) -> np.ndarray:
        return self.pose[:2, 2] / self.pose[2, 2]

    @cached_property
    def edges(self) -> np.ndarray:
        """The numbers of the edges that support it."""
        return self.pairs[self.states == SUPPORTED, EDGE].astype(np.int64)

    @cached_property
    def merit(self) -> float:
        """The pixels of edge that it fits closely, less those of outline that the scene contradicts."""
        distances = self.pairs[self.states == SUPPORTED, DISTANCE] - self.fit[1]
        closeness = 1 / (1 + (distances / (0.5 + 0.004 * self.radius)) ** 2)
        return self.fit[3] * (float(closeness.sum()) - np.count_nonzero(self.states >= MISSING))

    @cached_property
    def outline(self) -> Outline:
        """At the spacing of the samples."""
        rings = (self.pairs[begin:end, X : Y + 1] for begin, end in zip(self.firsts, self.firsts[1:], strict=False))
        return Outline(tuple(ring for ring in rings if len(ring)))


class Examiner:
    def __init__(self, catalogue: Catalogue, scene: TracedScene, judge: Callable[[Match], float] | None = None) -> None:
        """`judge` replaces the fitted score while that score is being fitted."""
        self.catalogue, self.scene = catalogue, scene
        self._judge = judge or (lambda match: float(fitted_network().probability(match.features)))

    def examine(self, view: int, pose: np.ndarray, method: str) -> Match:
        radius, perimeter = measure_pose(pose)[0], self.catalogue.shapes.perimeters[view]
        spacing = max(min(SPACING, radius / 16), radius * perimeter / MOST_SAMPLES)
        samples, firsts = self.catalogue.samples(view, spacing / radius)
        pose, freedom, swell, spread = refine(samples, pose, *self.scene.edges)
        fit = (freedom, swell, spread, spacing)
        evidence = weigh(samples, firsts, pose, fit, self.scene.planes, *self.scene.edges, NO_EDGES_TAKEN, NO_COVER)
        return self._judged(Match(view, method, samples, firsts, pose, fit, *evidence))

    def among(self, match: Match, others: Sequence[Match]) -> Match:
        """The match weighed again, knowing that other parts lie where they do: they hide it, and own their edges."""
        near = [
            other for other in others if abs(other.centre - match.centre).max() < 1.5 * (other.radius + match.radius)
        ]
        if not near:
            return match
        width, height = self.scene.size
        taken = np.zeros(len(self.scene.edges.table), bool)
        cover = np.zeros((height // COVER_CELL + 1, width // COVER_CELL + 1), np.uint8)
        for other in near:
            self.claim(other, taken)
            cv2.fillPoly(cover, [(ring / COVER_CELL).astype(np.int32) for ring in other.outline.rings], 1)
        pairs, states, features, openings = weigh(
            match.samples, match.firsts, match.pose, match.fit, self.scene.planes, *self.scene.edges, taken, cover
        )
        return self._judged(replace(match, pairs=pairs, states=states, features=features, openings=openings))

    def claim(self, match: Match, claimed: np.ndarray) -> None:
        """Mark the edges that a match explains."""
        _, swell, spread, spacing = match.fit
        reach = round(max(abs(swell) + min(3 * spread, 4), spacing / 2) + 0.51)
        claim_edges(claimed, match.pairs, match.states, reach, self.scene.edges.number_at)

    def _judged(self, match: Match) -> Match:
        match.score = self._judge(match) if match.features[SUPPORTED] > 0 else 0.0
        return match
