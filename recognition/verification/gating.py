"""Fit the gates to generated scenes: `python -m recognition.verification.gating` rewrites gates.json.

The search runs with the gates open and examines only what lies near the truth, so it does not depend on the old gates.
"""

import json
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from recognition.index import Index
from recognition.proposing import Hypotheses
from recognition.synthetic.assortment import CATALOGUES, SEED, assorted_trial
from recognition.synthetic.scenes import Scene
from recognition.tracing.scenes import TracedScene
from recognition.verification.clues import CLUES
from recognition.verification.examining import Examiner
from recognition.verification.gates import GATES_FILE, Gates
from recognition.verification.screening import STAGES, room_for_clues, screen
from recognition.verification.truths import Truth
from recognition.verification.verifier import Verifier

NETWORKS, HIDDEN_UNITS, DECAY, EPOCHS = 4, 8, 0.01, 12
WORTH_EXAMINING = 0.02  # the score that a right match must reach to have any hope
LOST = (0.002, 0.001, 0.001, 0.003)  # the share of the objects that each gate may lose
LENIENCE = 0.8  # log odds below that, since real photos differ from generated ones
WRONG_STRIDE = 8  # of the wrong hypotheses, which far outnumber the right, one in so many is kept
_NO_WEIGHTS, _NO_UNITS = np.zeros((len(STAGES), len(CLUES), 0), np.float32), np.zeros((len(STAGES), 0), np.float32)
OPEN_GATES = Gates(_NO_WEIGHTS, _NO_UNITS, _NO_UNITS, np.full(len(STAGES), -1, np.float32))


class Examples(NamedTuple):
    clues: np.ndarray  # (hypotheses, stages, CLUES), all zero where one met no gate
    objects: np.ndarray  # a number for the object that each led to, or 0


class _Recorder(Verifier):
    def __init__(self, index: Index, scene: Scene, first_object: int) -> None:
        super().__init__(Examiner(index.catalogue, TracedScene(scene.pixels)), None, False)
        self.examples: list[Examples] = []
        self._truth, self._first_object = Truth(index.catalogue, scene.placements), first_object

    def verify(self, batch: Hypotheses, method: str) -> None:
        views, poses, anchors = self.in_unit_coordinates(batch)
        clues, objects = room_for_clues(len(views)), np.zeros(len(views), int)
        shares = screen(views, poses, anchors, int(batch.freedom), self.conditions(OPEN_GATES), np.inf, clues)[0]
        kept = np.arange(len(views)) % WRONG_STRIDE == 0
        for number in np.argsort(-shares)[: np.count_nonzero(shares)].tolist():
            if not self._truth.is_near(views[number], poses[number]):
                continue
            match = self.examiner.examine(int(views[number]), poses[number], method)
            shown = self._truth.shown_by(match)
            kept[number] = shown is not None and match.score > WORTH_EXAMINING
            if shown is not None and kept[number]:
                objects[number] = self._first_object + shown
        for number in objects.nonzero()[0][np.argsort(-shares[objects > 0])].tolist():
            self.consider(int(views[number]), poses[number], method)
        kept &= clues.any(axis=(1, 2)) | (objects > 0)
        self.examples.append(Examples(clues[kept], objects[kept]))


def gather_examples(number: int, seed: int = SEED) -> Examples:
    """From one catalogue's scenes."""
    parts, scenes = assorted_trial(seed, number)
    index, examples = Index.train(parts), []
    for count, scene in enumerate(scenes, number * len(scenes)):
        recorder = _Recorder(index, scene, 100 * count + 1)
        recorder.run(index.proposers("auto"))
        examples += recorder.examples
    return _joined(examples)


def _joined(examples: list[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*examples, strict=True)))


def fit_gates(examples: Examples) -> Gates:
    rows, (clues, objects) = [], examples
    total = len(np.unique(objects)) - 1
    for stage, lost in enumerate(LOST):
        gated = clues[:, stage].any(axis=1)
        weights, biases, gains = _fit(clues[gated, stage], objects[gated])
        sums = np.where(gated, np.maximum(clues[:, stage] @ weights + biases, 0) @ gains, np.inf)
        best = np.full(objects.max() + 1, -np.inf)
        np.maximum.at(best, objects[objects > 0], sums[objects > 0])
        least = np.sort(best[best > -np.inf])[int(lost * total)] - LENIENCE
        rows.append((weights, biases, gains, least))
    return Gates(*(np.array(column, np.float32) for column in zip(*rows, strict=True)))


def _fit(clues: np.ndarray, objects: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean of a few networks, as one. Each object counts the same, however many hypotheses lead to it."""
    mean, deviation = clues.mean(0), clues.std(0) + 1e-3
    counts = np.where(objects > 0, 30 / np.bincount(objects)[objects], 1)
    options = {"alpha": DECAY, "max_iter": EPOCHS, "batch_size": min(500, len(clues)), "learning_rate_init": 0.005}
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # stopping early keeps them smooth
        fits = [
            MLPClassifier((HIDDEN_UNITS,), random_state=seed, **options).fit(
                (clues - mean) / deviation, objects > 0, counts
            )
            for seed in range(NETWORKS)
        ]
    weights = np.hstack([fit.coefs_[0] for fit in fits]) / deviation[:, None]
    biases = np.concatenate([fit.intercepts_[0] for fit in fits]) - mean @ weights
    return weights, biases, np.concatenate([fit.coefs_[1][:, 0] for fit in fits]) / NETWORKS


def save_gates(gates: Gates) -> None:
    rounded = {name: np.round(values.astype(float), 4).tolist() for name, values in gates._asdict().items()}
    GATES_FILE.write_text(json.dumps(rounded) + "\n")


if __name__ == "__main__":
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        save_gates(fit_gates(_joined(list(pool.map(gather_examples, range(CATALOGUES))))))
