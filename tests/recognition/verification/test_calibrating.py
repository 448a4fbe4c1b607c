import numpy as np
import pytest

from recognition.verification.calibrating import fit_network, gather_examples
from recognition.verification.evidence import FEATURES
from recognition.verification.scoring import fitted_network


@pytest.fixture(scope="module")
def examples():
    return gather_examples(3, seed=99)


def test_the_stored_score_still_fits_the_evidence_and_can_be_fitted_again(examples):
    features, right = examples[:, :-1], examples[:, -1] > 0
    assert right.sum() > 30 and (~right).sum() > 30
    for network in (fitted_network(), fit_network(examples)):
        assert np.mean(network.probability(features)[right]) > 0.8
        assert np.mean(network.probability(features)[~right]) < 0.05


def test_no_evidence_counts_the_wrong_way(examples):
    network, features = fitted_network(), examples[:, :-1]
    for name, sign in {"supported": 1, "missing": -1, "excess": -1, "overruns": -1, "relative spread": -1}.items():
        change = sign * (network.log_odds(features + 0.1 * (np.array(FEATURES) == name)) - network.log_odds(features))
        assert change.min() >= -1e-9 and change.max() > 0, name
