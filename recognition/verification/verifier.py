"""The verifier: it takes batches of hypotheses, keeps the matches among them, and notes what they explain."""

from collections.abc import Collection
from typing import Any

import numpy as np

from recognition.proposing import Hypotheses
from recognition.verification.claims import are_claimed
from recognition.verification.contests import contest
from recognition.verification.matches import Examiner, Match
from recognition.verification.screening import is_fresh, screen

SURE = 0.9
# The work allowed on one scene, besides that on sure matches, for each megapixel or part of one.
EXAMINATIONS_PER_MEGAPIXEL = 250
SLANTED = 1.06  # a sure match squashed by more than this shows that the camera is tilted
_LANDMARKS = np.array([[0.7, -0.7, 0], [0.4, 0.4, -0.8], [1, 1, 1]])


class Verifier:
    """Proposers see it as a `Search`."""

    def __init__(self, examiner: Examiner, only: Collection[str] | None, explain: bool) -> None:
        self.examiner, self.hands = examiner, examiner.catalogue.hands(only)
        self.trace: dict[str, Any] | None = {} if explain else None
        self.matches: list[Match] = []
        self.tested = 0
        self.cut_short = False
        self._sure: list[Match] = []
        self._claimed = np.zeros(len(examiner.scene.edges.table), bool)
        self._tried: dict[int, np.ndarray] = {}
        self._allowance = EXAMINATIONS_PER_MEGAPIXEL * max(examiner.scene.edges.number_at.size / 1e6, 1)

    def explained(self, points: np.ndarray) -> np.ndarray:
        if not self._sure:
            return np.zeros(len(points), bool)
        return are_claimed(self._claimed, np.ascontiguousarray(points, float), self.examiner.scene.edges.number_at)

    def table_from_scene(self) -> np.ndarray | None:
        best = max(self._sure, key=lambda match: match.merit, default=None)
        if best is None or best.squash < SLANTED:
            return None
        unit_from_scene = np.linalg.inv(best.pose / best.pose[2, 2])
        hand = np.sign(np.linalg.det(unit_from_scene))
        return np.diag([best.radius * hand, best.radius, 1]) @ unit_from_scene

    def verify(self, batch: Hypotheses, method: str) -> None:
        if not len(batch.views):
            return
        self.tested += len(batch.views)
        views, anchors = np.ascontiguousarray(batch.views, np.int32), np.ascontiguousarray(batch.anchors, float)
        poses = self._in_unit_coordinates(views, batch.scene_from_model)
        probes, edges = self.examiner.catalogue.shapes.probes, self.examiner.scene.edges
        shares = screen(probes, views, poses, anchors, int(batch.freedom), self.hands, *edges, self._claimed)
        survivors = np.flatnonzero(shares)
        for number in survivors[np.argsort(-shares[survivors], kind="stable")]:
            view, pose = int(views[number]), poses[number]
            if is_fresh(probes[view], pose, *edges, self._claimed) and self._is_new(view, pose):
                if self._allowance < 1:
                    self.cut_short = True
                    return
                self._examine(view, pose, method)

    def _in_unit_coordinates(self, views: np.ndarray, scene_from_model: np.ndarray) -> np.ndarray:
        placing = self.examiner.catalogue.shapes.placing[views]
        poses = np.array(scene_from_model, float, order="C")
        poses[:, :, 2] += poses[:, :, 0] * placing[:, [0]] + poses[:, :, 1] * placing[:, [1]]
        poses[:, :, :2] *= placing[:, 2, None, None]
        return poses

    def _is_new(self, view: int, pose: np.ndarray) -> bool:
        """Whether no pose like this has been examined for the view. It is remembered if so."""
        landmarks = pose @ _LANDMARKS
        landmarks = (landmarks[:2] / landmarks[2]).reshape(1, 6)
        tried = self._tried.get(view, landmarks[:0])
        if len(tried) and np.abs(tried - landmarks).max(1).min() < 1.5 + 0.01 * np.ptp(landmarks[0, :3]):
            return False
        self._tried[view] = np.concatenate([tried, landmarks])
        return True

    def _examine(self, view: int, pose: np.ndarray, method: str) -> None:
        match = self.examiner.examine(view, pose, method)
        if match.score >= 0.5:
            match = contest(match, self.examiner, self.hands)
        self.matches.append(match)
        if match.score >= SURE:
            self._sure.append(match)
            self.examiner.claim(match, self._claimed)
        else:
            self._allowance -= 1
