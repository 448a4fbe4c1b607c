import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import recognition
from recognition.compiled import cache
from recognition.learning import fitting
from recognition.learning.cascade import fit_cascade
from recognition.learning.examples import OPEN_CASCADE, collect_examples, joined
from recognition.learning.score import fit_score
from recognition.verification.cascade import CASCADE_FILE, fitted_cascade, margin
from recognition.verification.evidence.names import CONTRADICTION, FEATURES, SUPPORT
from recognition.verification.scoring import WEIGHTS_FILE, fitted_network, probability


@pytest.fixture(scope="module")
def examples():
    cascade = fitted_cascade()
    return joined(collect_examples(99, number, 4, cascade) for number in range(5))  # none needs a photograph


def passes(cascade, hypothesis):
    return all(margin(cascade, stage, features) >= 0 for stage, features in enumerate(hypothesis) if features.any())


def test_the_stored_score_and_a_new_one_tell_right_matches_from_wrong(examples):
    matches, right = examples.matches, examples.right
    assert right.sum() > 30 and (~right).sum() > 30
    for network in (fitted_network(), fit_score(matches, right, examples.weights)):
        scores = np.array([probability(network, features) for features in matches])
        assert scores[right].mean() > 0.8
        assert scores[~right].mean() < 0.05


def test_the_stored_cascade_and_a_new_one_keep_the_objects_and_drop_most_wrong_hypotheses(examples):
    hypotheses, objects = examples.hypotheses, examples.objects
    everything = set(objects[objects > 0])
    assert len(everything) > 30
    for cascade in (fitted_cascade(), fit_cascade(hypotheses, objects)):
        passed = np.array([passes(cascade, each) for each in hypotheses])
        assert len(everything - set(objects[passed])) <= 1
        assert passed[objects == 0].mean() < 0.5


def test_two_fits_from_nothing_give_the_same_bytes_whatever_the_number_of_processes(tmp_path):
    without_weights = shutil.ignore_patterns("__pycache__", CASCADE_FILE.name, WEIGHTS_FILE.name)
    environment = os.environ | {"PYTHONPATH": "", "NUMBA_CACHE_DIR": str(cache.folders()[0].parent)}
    written = []
    for processes in ("1", "2"):
        copy = shutil.copytree(recognition.__path__[0], tmp_path / processes / "recognition", ignore=without_weights)
        options = ["--seed", "5", "--catalogues", "3", "--scenes", "2", "--processes", processes]
        command = [sys.executable, "-m", "recognition.learning", *options]
        subprocess.run(command, cwd=copy.parent, env=environment, check=True)
        cascade, score = (
            copy / file.relative_to(Path(recognition.__file__).parent) for file in (CASCADE_FILE, WEIGHTS_FILE)
        )
        assert fitted_cascade(cascade).gains.any() and fitted_network(score).weights.any()
        written.append((cascade.read_bytes(), score.read_bytes()))
    assert written[0] == written[1]


def test_kept_examples_are_reused_only_for_the_same_training_set(examples, tmp_path, monkeypatch):
    seeds = []
    monkeypatch.setattr(fitting, "collect_examples", lambda seed, *_: seeds.append(seed) or examples)
    for seed in (1, 1, 2):
        np.testing.assert_equal(fitting.TrainingSet(seed, folder=tmp_path).examples(OPEN_CASCADE, 0), examples)
    assert seeds == [1, 2]


@pytest.mark.parametrize("name", SUPPORT + CONTRADICTION)
def test_more_support_never_lowers_a_score_and_more_contradiction_never_raises_one(name, examples):
    column, rng = FEATURES.index(name), np.random.default_rng(0)
    for match in rng.choice(examples.matches, 100):
        worse, better = match.copy(), match.copy()
        values = np.sort(rng.choice(examples.matches[:, column], 2))
        worse[column], better[column] = values if name in SUPPORT else values[::-1]
        assert probability(fitted_network(), better) >= probability(fitted_network(), worse) - 1e-12
