import numpy as np

from recognition.verification.gates import fitted_gates, margin
from recognition.verification.gating import fit_gates, gather_examples


def passes(gates, clues):
    return all(margin(gates, stage, row) >= 0 for stage, row in enumerate(clues) if row.any())


def test_the_stored_gates_still_fit_the_clues_and_can_be_fitted_again():
    clues, objects = examples = gather_examples(3, seed=99)
    everything = set(objects[objects > 0])
    assert len(everything) > 30
    for gates, most_wrong in ((fitted_gates(), 0.5), (fit_gates(examples), 0.5)):
        passed = np.array([passes(gates, each) for each in clues])
        assert len(everything - set(objects[passed])) <= 1
        assert passed[(objects == 0) & clues[:, -1].any(axis=1)].mean() < most_wrong
