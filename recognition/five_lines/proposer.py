"""The method `five-lines`: segments ranked by relevance, grouped in fives, indexed, and completed by a search."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from recognition.five_lines.explaining import Proposal, describe
from recognition.five_lines.learning import stored_classes, train
from recognition.five_lines.seeding import Round, Seeding
from recognition.geometry.transforms import PoseKind
from recognition.indexing.artefacts import Artefact
from recognition.proposing import Hypotheses, Search
from recognition.tracing.segments import Segments, find_segments, grains

if TYPE_CHECKING:
    from recognition.tracing.scenes import TracedScene

_LANDMARKS = np.array([[0, 0, 1], [0.5, 0, 1], [0, 0.5, 1]]).T  # the centre and two points of the rim
_FEW_LEFT_OVER = (3, 50)  # strong segments; fewer make no part, and more are the ground's texture
_SAME_PLACE = 4.0  # pixels; the verifier pulls such poses together anyway


class FiveLinesProposer:
    train = staticmethod(train)

    def __init__(self, artefact: Artefact) -> None:
        self.artefact, self.classes = artefact, stored_classes(artefact)

    def propose(self, scene: "TracedScene", search: Search) -> Iterator[Hypotheses]:
        if not len(self.classes.sides):
            return
        seedings: list[Seeding] = []
        proposals: list[Proposal] = []
        search.record(partial(describe, self.artefact, seedings, proposals))
        for grain in grains(scene.size):
            segments = find_segments(scene.pixels, grain)
            seeding = Seeding(self.classes, segments)
            seedings.append(seeding)
            seeding.spent |= _explained(segments, search)
            for outcome in seeding.rounds():
                if len(outcome.known):
                    hypotheses, rows = self._hypotheses(outcome)
                    proposals += [Proposal(search.tested + n, seeding, outcome, row) for n, row in enumerate(rows)]
                    yield hypotheses
                    seeding.spent |= _explained(segments, search)
            if not _worth_a_closer_look(segments, _explained(segments, search)):
                break

    def _hypotheses(self, outcome: Round) -> tuple[Hypotheses, list[int]]:
        """And the row of the round that each came from."""
        polygons = self.classes.circuits[outcome.known] // 2
        moved = outcome.scene_from_unit @ _LANDMARKS
        landmarks = moved[:, :2] / moved[:, 2:]
        # Each group of a part leads to much the same pose.
        keys = np.c_[polygons, np.round(landmarks.reshape(-1, 6) / _SAME_PLACE)]
        distinct = np.sort(np.unique(keys, axis=0, return_index=True)[1])
        radii = np.linalg.norm(landmarks[:, :, 1:] - landmarks[:, :, :1], axis=1).mean(1)
        hypotheses = Hypotheses(
            self.artefact.arrays["views"][polygons][distinct],
            (outcome.scene_from_unit @ self.artefact.arrays["unit_from_model"][polygons])[distinct],
            np.c_[landmarks[:, :, 0], radii][distinct],
            PoseKind.HOMOGRAPHY,
        )
        return hypotheses, distinct.tolist()


def _explained(segments: Segments, search: Search) -> np.ndarray:
    """Which segments lie on a part that has been found, judged at a quarter and three quarters of their length."""
    points = np.array([[0.75, 0.25], [0.25, 0.75]]) @ segments.ends
    return search.explained(points[:, 0]) & search.explained(points[:, 1])


def _worth_a_closer_look(segments: Segments, explained: np.ndarray) -> bool:
    """Finer segments take about twice as long again. They are for when nothing was found, or something is left over."""
    if not explained.any():
        return True
    left_over = ~explained & (segments.contrast > 0.5 * np.median(segments.contrast[explained]))
    return _FEW_LEFT_OVER[0] <= left_over.sum() <= _FEW_LEFT_OVER[1]
