"""Sections 5.2 to 5.4: classes, their codes, and the important groups."""

import numpy as np
import pytest

from recognition.css.classifier import classes_of, gray_codes, nearest_centres, order_by_similarity, threshold_clusters
from recognition.css.recognizers import (
    AMBIGUOUS,
    NULL,
    Classified,
    adjacent_groups,
    selective_search,
    train_bank,
    training_set,
    verdicts,
)
from recognition.css.settings import PAPER

# Section 5.4: the classes of each model's segments, at three levels.
EXAMPLE = [["01", "0543", "034943"], ["02", "0876", "067976"]]


def example(hierarchies=EXAMPLE):
    levels = [(model, level) for model, levels in enumerate(hierarchies) for level in levels]
    return Classified(
        gray_codes(np.array([int(digit) for _, level in levels for digit in level]), 4).astype(np.float32),
        np.array([step for _, level in levels for step in [1] * (len(level) - 1) + [1 - len(level)]]),
        np.array([model for model, level in levels for _ in level]),
    )


def examples_of(size, hierarchies=EXAMPLE):
    codes, labels = training_set(example(hierarchies), size, PAPER, np.random.default_rng(0))
    return {"".join(map(str, group)): label for group, label in zip(classes_of(codes), labels, strict=True)}


def test_the_worked_example_has_eight_important_segments_and_two_negative_ones():
    assert examples_of(1) == dict.fromkeys("1543", 0) | dict.fromkeys("2876", 1) | dict.fromkeys("09", NULL)


def test_the_worked_examples_pairs_are_among_the_important_ones():
    listed = dict.fromkeys(["01", "05", "54", "43", "30", "49", "94"], 0)
    listed |= dict.fromkeys(["02", "08", "87", "76", "60", "79", "97"], 1)
    unlisted = dict.fromkeys(["10", "03", "34"], 0) | dict.fromkeys(["20", "06", "67"], 1)
    assert examples_of(2) == listed | unlisted


def test_recognizers_learn_the_worked_example_and_answer_null_to_shared_segments():
    nobody = Classified(np.empty((0, 4), np.float32), np.empty(0, int), np.empty(0, int))
    bank = train_bank(["one", "two"], example(), nobody, PAPER, np.random.default_rng(0), lambda done: None)
    for size in (1, 2, 3, 4):
        expected = examples_of(size)
        codes = np.array([gray_codes(np.array(list(map(int, group))), 4) for group in expected], np.float32)
        assert verdicts(bank.outputs(codes), PAPER.firing).tolist() == list(expected.values())


def test_order_alone_tells_models_of_the_same_segments_apart():
    assert set(examples_of(1, [["123"], ["132"]]).values()) == {NULL}
    assert examples_of(2, [["123"], ["132"]]) == {"12": 0, "23": 0, "31": 0, "13": 1, "32": 1, "21": 1}


def test_groups_go_round_a_closed_contour_once_and_stop_at_an_open_end():
    assert adjacent_groups(np.array([1, 1, -2]), 3).tolist() == [[0, 1, 2], [1, 2, 0], [2, 0, 1]]
    assert adjacent_groups(np.array([1, 1, -2]), 4).tolist() == []
    assert adjacent_groups(np.array([1, 1, 0]), 2).tolist() == [[0, 1], [1, 2]]


@pytest.mark.parametrize(("purity", "expected"), [(1, [NULL] * 4), (0.7, [0, 0, 0, NULL])])
def test_below_full_purity_a_group_goes_to_the_part_that_has_most_of_it(purity, expected):
    assert selective_search(np.full((4, 1), 7), np.array([0, 0, 0, 1]), purity).tolist() == expected


def test_only_a_single_firing_output_is_an_answer():
    assert verdicts(np.array([[0.1, 0.9], [0.2, 0.4], [0.6, 0.9]]), 0.5).tolist() == [1, NULL, AMBIGUOUS]


def test_a_pattern_founds_a_class_when_it_is_beyond_the_threshold_from_all_before():
    patterns = np.array([[0.0], [0.9], [1.5], [5.0], [2.4]])
    founders = threshold_clusters(patterns, 1)
    assert founders.tolist() == [0, 2, 3]
    assert nearest_centres(patterns, patterns[founders]).tolist() == [0, 1, 1, 2, 1]


def test_classes_are_chained_by_nearest_neighbour():
    assert order_by_similarity(np.array([[0.0], [10], [3], [4.5], [-9]]), first=2).tolist() == [2, 3, 0, 4, 1]


def test_successive_gray_codes_differ_in_one_bit_and_decode():
    codes = gray_codes(np.arange(256), 8)
    assert codes[:4, -2:].astype(int).tolist() == [[0, 0], [0, 1], [1, 1], [1, 0]]
    assert ((codes[1:] != codes[:-1]).sum(1) == 1).all()
    assert classes_of(codes * 0.8 + 0.1).tolist() == list(range(256))
