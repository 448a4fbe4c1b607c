import json

import pytest

from recognition.verification.cascade import CASCADE_FILE, fitted_cascade
from recognition.verification.scoring import WEIGHTS_FILE, fitted_network
from recognition.verification.weights import WeightsError

LOADERS = {CASCADE_FILE: fitted_cascade, WEIGHTS_FILE: fitted_network}
each_file = pytest.mark.parametrize("stored", LOADERS, ids=lambda file: file.name)


def refusal(stored, folder, damage):
    weights = json.loads(stored.read_bytes())
    damage(weights)
    (folder / stored.name).write_text(json.dumps(weights))
    with pytest.raises(WeightsError, match=f"{stored.name}: .*make fit") as refused:
        LOADERS[stored](folder / stored.name)
    return str(refused.value)


@each_file
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda weights: weights["features"].remove("radius"), "no weights for the features ['radius']"),
        (lambda weights: weights["features"].append("luck"), "unknown features ['luck']"),
        (lambda weights: weights["features"].reverse(), "in another order"),
        (lambda weights: weights.pop("features"), "no weights for the features"),
        (lambda weights: weights["weights"].pop(), "'weights' has the shape"),
        (lambda weights: weights["biases"].pop(), "'biases' has the shape"),
        (lambda weights: weights["weights"][0].pop(), "cannot be read"),
        (lambda weights: weights.pop("gains"), "in place of ['biases', 'gains'"),
    ],
)
def test_weights_that_do_not_fit_the_features_are_refused(stored, damage, cause, tmp_path):
    assert cause in refusal(stored, tmp_path, damage)


@pytest.mark.parametrize(("gain", "cause"), [(-0.1, "a weight has the wrong sign"), (None, "not a number")])
def test_a_score_with_an_impossible_weight_is_refused(gain, cause, tmp_path):
    def damage(weights):
        weights["gains"][0][0] = gain

    assert cause in refusal(WEIGHTS_FILE, tmp_path, damage)


@each_file
def test_a_missing_file_is_named(stored, tmp_path):
    with pytest.raises(WeightsError, match=f"{stored.name}: the weights cannot be read"):
        LOADERS[stored](tmp_path / stored.name)
