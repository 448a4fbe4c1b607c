"""Labelled examples for the cascade and the score, from one search of each generated scene.

The truth stands in for the score and the caller supplies the cascade, so no stored weights are read.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from recognition.index import Index
from recognition.learning.truth import Truth
from recognition.proposing import Hypotheses
from recognition.synthetic.assortment import is_traced, training_trial
from recognition.synthetic.scenes import Scene
from recognition.tracing.scenes import RidgeScene, TracedScene
from recognition.verification.cascade import STAGES, Cascade, Screening, blank_features
from recognition.verification.cascade_features import CASCADE_FEATURES
from recognition.verification.evidence.names import FEATURES
from recognition.verification.examining import Examiner
from recognition.verification.matches import Match, Origin
from recognition.verification.occupancy import Occupancy
from recognition.verification.pyramid import HALF_EFFORT, further_reductions, may_show_kerfs
from recognition.verification.selection import MOST_SHARED, select_matches
from recognition.verification.table import UNKNOWN_TABLE
from recognition.verification.verifier import Verifier

WRONG_STRIDE = 8  # of the wrong hypotheses, which far outnumber the right, one in so many is kept
WHOLE, MOST_WHOLE = 0.9, 10  # a scene gives so many wrong matches with this share on edges; tiles would give hundreds
DOUBTFUL = 0.1  # the score given to wrong matches, which keeps them in play to the end
MOST_OBJECTS, PICTURES = 100, 3  # in a scene, and of it
# The first part to be found is a scene's easiest, so without this the score would ask too much of a part on its own.
AS_IF_ALONE = 0.3
_NO_WEIGHTS, _NO_UNITS = (
    np.zeros((len(STAGES), len(CASCADE_FEATURES), 0), np.float32),
    np.zeros((len(STAGES), 0), np.float32),
)
OPEN_CASCADE = Cascade(_NO_WEIGHTS, _NO_UNITS, _NO_UNITS, np.full(len(STAGES), -1, np.float32))  # it drops nothing


class Weights(NamedTuple):
    usual: float
    whole_stranger: float


# Outlines from photos are the hard case. They are rough, and real strangers are seldom as like them as generated ones.
_EVEN_WEIGHTS, _WEIGHTS_IF_TRACED = Weights(1, 1), Weights(2, 0.7)


class Examples(NamedTuple):
    """Hypotheses for the cascade, and matches for the score."""

    hypotheses: np.ndarray  # (hypotheses, stages, features), all zero at a stage that did not judge one
    objects: np.ndarray  # for each hypothesis a number for the object that it led to, or 0 if it is wrong
    outcomes: np.ndarray  # for each right hypothesis, the FEATURES of the match that it led to
    matches: np.ndarray  # (matches, FEATURES)
    right: np.ndarray  # for each match
    weights: np.ndarray  # likewise


def joined(examples: Iterable[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*examples, strict=True)))


def collect_examples(seed: int, number: int, scenes: int, cascade: Cascade) -> Examples:
    """From the scenes of one generated catalogue."""
    parts, rendered = training_trial(seed, number, scenes)
    index = Index.train(parts)
    weights = _WEIGHTS_IF_TRACED if is_traced(number, parts) else _EVEN_WEIGHTS
    examples: list[Examples] = []

    def record(scene: Scene, traced: TracedScene, effort: float = 1) -> Verifier:
        first_object = (PICTURES * number * scenes + len(examples)) * MOST_OBJECTS + 1
        recorder = _Recorder(index, scene, traced, cascade, first_object)
        recorder.effort = effort
        examples.append(recorder.examples(weights))
        return recorder

    for count, scene in enumerate(rendered):
        searched = record(scene, traced := TracedScene(scene.pixels))
        if not searched.sure or may_show_kerfs(searched):
            record(scene, RidgeScene(traced), HALF_EFFORT)
        if number % 2:
            factor = further_reductions(traced, 1)[-(count % 2)]
            record(scene.resized((reduced := traced.reduced(factor)).pixels, 1 / factor), reduced)
    return joined(examples)


class _Recorder(Verifier):
    """A search that labels every hypothesis, even one that its cascade drops, and every match that it scores."""

    def __init__(self, index: Index, scene: Scene, traced: TracedScene, cascade: Cascade, first_object: int) -> None:
        super().__init__(Examiner(index.catalogue, traced, self._judge), None, False, cascade)
        self._index, self._first_object = index, first_object
        self._parts = Truth(index.catalogue, scene.placements)
        self._strangers = Truth(index.catalogue, scene.strangers)  # one may happen to have a part's very outline
        self._hypotheses, self._objects = [blank_features(0)], [np.zeros(0, int)]
        self._outcomes: list[np.ndarray] = []
        self._right: list[Match] = []
        self._wrong: list[Match] = []

    def examples(self, weights: Weights) -> Examples:
        self.run(self._index.proposers("auto"))
        found = [fate.match for fate in select_matches(self) if fate.accepted]
        wrong = [each for each in self._wrong if not (self._parts.is_beside(each) or self._strangers.is_beside(each))]
        rows = [(match, True, weights.usual) for match in self._right]
        for match in _hard_negatives(wrong, found):
            is_whole = self._parts.is_about_as_large(match) or self._strangers.is_about_as_large(match)
            rows.append((match, False, weights.whole_stranger if is_whole else weights.usual))
        aside, nothing = self._aside(), Occupancy(self.examiner.scene)
        for match, right, weight in [row for row in rows if row[0].evidence["table known"]]:
            if (alone := aside.among(match, nothing, UNKNOWN_TABLE)).score:
                rows.append((alone, right, AS_IF_ALONE * weight))
        return Examples(
            np.concatenate(self._hypotheses),
            np.concatenate(self._objects),
            np.reshape(self._outcomes, (-1, len(FEATURES))),
            np.reshape([match.features for match, _, _ in rows], (-1, len(FEATURES))),
            np.array([right for _, right, _ in rows], bool),
            np.array([weight for _, _, weight in rows]),
        )

    def _aside(self) -> Examiner:
        """One whose matches are not kept."""
        aside = Examiner(self.examiner.catalogue, self.examiner.scene, lambda match: 1.0)
        aside.table = self.examiner.table
        return aside

    def verify(self, batch: Hypotheses, method: str) -> None:
        self._label_hypotheses(batch, method)
        super().verify(batch, method)

    def _judge(self, match: Match) -> float:
        right = self._parts.shown_by(match) is not None or self._strangers.shown_by(match) is not None
        (self._right if right else self._wrong).append(match)
        return 1.0 if right else DOUBTFUL

    def _label_hypotheses(self, batch: Hypotheses, method: str) -> None:
        screening = Screening(batch, self.examiner.catalogue.shapes.placing)
        views, poses, conditions = screening.views, screening.poses, self.conditions()._replace(cascade=OPEN_CASCADE)
        features, objects = blank_features(len(views)), np.zeros(len(views), int)
        shares = screening.run(slice(None), conditions, np.inf, features)[0]
        kept = (np.arange(len(views)) % WRONG_STRIDE == 0) & features.any(axis=(1, 2))
        aside = self._aside()
        for number in np.flatnonzero(shares).tolist():
            if self._parts.is_near(views[number], poses[number]):
                match = aside.examine(int(views[number]), poses[number], Origin(method))
                shown = self._parts.shown_by(match) if match.score else None
                kept[number] = shown is not None  # a near miss is neither right nor wrong
                if shown is not None:
                    objects[number] = self._first_object + shown
                    self._outcomes.append(match.features)
        self._hypotheses.append(features[kept])
        self._objects.append(objects[kept])


def _hard_negatives(wrong: list[Match], found: list[Match]) -> list[Match]:
    """Those that the score has to refuse. Another reading of a found part loses to it whatever its score."""
    owned = np.concatenate([np.zeros(0, np.int64), *(match.edges for match in found)])
    unopposed = [
        match
        for match in wrong
        if not any(match.overlaps(other) for other in found) or np.isin(match.edges, owned).mean() < MOST_SHARED
    ]
    whole = [match for match in unopposed if match.visible > WHOLE]
    return [*(match for match in unopposed if match.visible <= WHOLE), *whole[:: 1 + len(whole) // MOST_WHOLE]]
