from recognition.places import pair_places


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
