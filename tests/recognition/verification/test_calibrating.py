import numpy as np
import pytest

from recognition.verification.calibrating import fit_network, gather_examples
from recognition.verification.evidence import FEATURES
from recognition.verification.scoring import fitted_network, probability


@pytest.fixture(scope="module")
def examples():
    return np.concatenate([gather_examples(number, seed=99) for number in range(5)])  # each mix of shapes


def scores(network, features):
    return np.array([probability(network, row.copy()) for row in features])


def test_the_stored_score_still_fits_the_evidence_and_can_be_fitted_again(examples):
    features, right = examples[:, :-1], examples[:, -1] > 0
    assert right.sum() > 30 and (~right).sum() > 30
    for network in (fitted_network(), fit_network(examples)):
        assert np.mean(scores(network, features[right])) > 0.8
        assert np.mean(scores(network, features[~right])) < 0.05


def test_no_evidence_counts_the_wrong_way(examples):
    network, features = fitted_network(), examples[:, :-1]
    for name, sign in {"supported": 1, "missing": -1, "excess": -1, "overruns": -1, "relative spread": -1}.items():
        more = features + 0.1 * (np.array(FEATURES) == name)
        change = sign * (scores(network, more) - scores(network, features))
        assert change.min() >= -1e-9 and change.max() > 0, name
