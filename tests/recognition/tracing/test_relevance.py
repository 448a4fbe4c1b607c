import numpy as np
import pytest

from recognition.tracing.relevance import octave_bins, orientation_bins, relevance, reliability, significance


def test_longer_and_stronger_tokens_are_more_reliable():
    weak, long, both = reliability([np.array([10, 80, 80]), np.array([5, 5, 40])])
    assert 0 < weak < long < both == 1


def test_one_huge_token_does_not_flatten_the_rest():
    lengths = np.r_[np.linspace(10, 100, 500), 100_000]
    assert reliability([lengths])[-2] > 0.99


def test_a_lone_orientation_outranks_equally_strong_stripes():
    angles = np.r_[np.zeros(25), np.full(25, np.pi - 0.01), 1.0]
    lengths = np.full(51, 60)
    ranks = relevance([lengths], [octave_bins(lengths), orientation_bins(angles)])
    assert ranks[-1] == 1
    assert ranks[:-1].max() < 0.05


def test_even_the_commonest_token_keeps_some_significance():
    assert significance([np.zeros(1000)]).min() > 0


@pytest.mark.parametrize("count", [0, 1, 5])
def test_few_or_blank_tokens_give_finite_values(count):
    assert relevance([np.zeros(count)], [np.zeros(count)]).tolist() == [0] * count
