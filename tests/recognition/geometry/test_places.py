import numpy as np

from recognition.geometry.outlines import Outline
from recognition.geometry.places import pair_by_boxes, pair_places


def square(left, side=10):
    return [[(left, 0), (left + side, 0), (left + side, side), (left, side)]]


def test_outlines_pair_with_the_one_they_cover_best_and_only_once():
    assert pair_places([square(0), square(1), square(50)], [square(1), square(56)]) == {1: 0}


def test_the_same_part_is_preferred_to_a_closer_other_one():
    assert pair_places([square(0)], [square(0), square(2)], lambda one, other: other == 1) == {0: 1}
    assert pair_places([square(0)], [square(0)], lambda one, other: False, only_alike=True) == {}


def test_an_outline_that_crosses_itself_is_still_paired():
    bow = [[(0, 0), (10, 10), (10, 0), (0, 10)]]
    assert pair_places([bow], [bow]) == {0: 0}


def test_a_tie_goes_to_the_earlier_outline():
    square = [[(0, 0), (9, 0), (9, 9), (0, 9)]]
    assert pair_places([square], [square, square]) == pair_places([square, square], [square]) == {0: 0}


def test_a_thin_part_that_was_revised_is_paired_by_its_box():
    before, after = (Outline((np.array([(x, 0.0), (x + 1, 0), (x + 51, 50), (x + 50, 50)]),)) for x in (0, 3))
    assert pair_places([after.rings], [before.rings]) == {}
    assert pair_by_boxes([after], [before]) == {0: 0}
