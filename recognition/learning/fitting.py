"""The whole fit, from nothing: collect examples in two rounds, fit the score, and then the cascade."""

import json
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
from rich.progress import track
from threadpoolctl import threadpool_limits

from recognition.learning.cascade import fit_cascade
from recognition.learning.examples import OPEN_CASCADE, Examples, collect_examples, joined
from recognition.learning.score import fit_score
from recognition.synthetic.assortment import CATALOGUES, SCENES, SEED
from recognition.verification.cascade import CASCADE_FILE, Cascade
from recognition.verification.cascade_features import CASCADE_FEATURES
from recognition.verification.evidence.names import FEATURES
from recognition.verification.scoring import WEIGHTS_FILE, Network, probability

PILOT_SHARE = 1 / 9  # of the catalogues, which are searched without a cascade
WORTH_EXAMINING = 0.02  # the score that a right match must reach to have any hope
DECIMALS = 5


@dataclass(frozen=True)
class TrainingSet:
    seed: int = SEED
    catalogues: int = CATALOGUES
    scenes: int = SCENES  # of each catalogue
    folder: Path | None = None  # keeps each catalogue's examples, and gives back those that it has

    def examples(self, cascade: Cascade, number: int) -> Examples:
        file = self.folder and self.folder / f"{self.seed}-{self.catalogues}-{self.scenes}-{number}.npz"
        if file and file.exists():
            with np.load(file) as saved:
                return Examples(**saved)
        examples = collect_examples(self.seed, number, self.scenes, cascade)
        if file:
            np.savez(unfinished := file.with_suffix(".part.npz"), **examples._asdict())
            unfinished.replace(file)
        return examples


def fit_weights(training_set: TrainingSet, processes: int) -> tuple[Cascade, Network]:
    with threadpool_limits(1):  # threads would add up in another order
        examples = _collect_in_two_rounds(training_set, processes)
        score = fit_score(examples.matches, examples.right, examples.weights)
        # The cascade need not keep a right hypothesis that the score would refuse anyway.
        kept = examples.objects == 0
        kept[~kept] = [probability(score, features) > WORTH_EXAMINING for features in examples.outcomes]
        return fit_cascade(examples.hypotheses[kept], examples.objects[kept]), score


def _collect_in_two_rounds(training_set: TrainingSet, processes: int) -> Examples:
    """The score must learn from the wrong matches that pass a cascade, so the first catalogues give a rough one."""
    numbers, first = range(training_set.catalogues), max(round(PILOT_SHARE * training_set.catalogues), 1)
    with ProcessPoolExecutor(processes, get_context("spawn"), _keep_to_one_thread) as pool:

        def collect(title: str, cascade: Cascade, some: range) -> list[Examples]:
            return list(track(pool.map(partial(training_set.examples, cascade), some), title, len(some)))

        pilot = joined(collect("Searching without a cascade", OPEN_CASCADE, numbers[:first]))
        rough = fit_cascade(pilot.hypotheses, pilot.objects)
        return joined([pilot, *collect("Searching with a rough cascade", rough, numbers[first:])])


def _keep_to_one_thread() -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)


def write_weights(folder: Path, cascade: Cascade, score: Network) -> None:
    _write(folder / CASCADE_FILE.name, CASCADE_FEATURES, cascade._asdict())
    _write(folder / WEIGHTS_FILE.name, FEATURES, score._asdict())


def _write(file: Path, features: Sequence[str], arrays: dict[str, np.ndarray]) -> None:
    rounded = {name: np.round(array.astype(float), DECIMALS).tolist() for name, array in arrays.items()}
    file.write_text(json.dumps({"features": features, **rounded}) + "\n")
