from collections import Counter

from recognition.evaluating import Placed, Score, cases_of, faults_only_in, most_confused, scores_of, total_of


def at(left, part, *candidates):
    return Placed(part, [[(left, 0), (left + 10, 0), (left + 10, 10), (left, 10)]], candidates)


TRUTHS = [at(0, "a"), at(20, "a"), at(40, "b"), at(60, "b")]


def test_each_kind_of_case_counts_as_it_should():
    finds = [at(0, "a"), at(1, "a"), at(20, "b"), at(40, "c", "c", "b"), at(90, "c")]
    cells = [case.cell for case in cases_of(TRUTHS, finds)]
    assert cells == [("a", "a"), ("a", "b"), ("b", "?"), ("b", ""), ("", "a"), ("", "c")]
    scores = scores_of(Counter(cells))
    assert scores == {"a": Score(1, 1, 0, 1), "b": Score(0, 1, 1, 1), "c": Score(0, 0, 0, 1)}
    total = total_of(scores.values())
    assert (total.recall, total.precision, scores["c"].recall) == (1 / 4, 1 / 4, None)


def test_an_undecided_find_without_the_true_part_is_a_mistake():
    assert cases_of([at(0, "a")], [at(0, "b", "b", "c")])[0].cell == ("a", "b")


def test_two_runs_differ_in_the_faults_that_only_one_made():
    before = cases_of(TRUTHS, [at(0, "a"), at(40, "b"), at(90, "c")])
    after = cases_of(TRUTHS, [at(20, "a"), at(40, "b"), at(91, "c")])
    assert [case.truth for case in faults_only_in(after, before)] == [TRUTHS[0]]
    assert [case.truth for case in faults_only_in(before, after)] == [TRUTHS[1]]


def test_a_small_matrix_keeps_the_confused_pairs_together():
    confusion = {("a", "a"): 90, ("b", "c"): 5, ("d", "e"): 4, ("f", ""): 1}
    assert most_confused(confusion, 3) == ["b", "c", "f"]


def test_nothing_has_no_figures():
    assert total_of(scores_of({}).values()).precision is None
