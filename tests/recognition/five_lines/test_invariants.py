import numpy as np
import pytest
from hypothesis import assume, given, settings, strategies as st
from hypothesis.extra.numpy import arrays

from recognition.five_lines.invariants import fifth_line, invariants, wrapped
from tests.benchmarks.five_lines_figure_5 import indexing_distances

QUICK = settings(max_examples=200, derandomize=True, deadline=None)
LINES = st.integers(0, 2**32).map(lambda seed: np.random.default_rng(seed).normal(size=(5, 3)))
SCALES = st.floats(1e-3, 1e3) | st.floats(-1e3, -1e-3)


def of(lines):
    return np.array(invariants(*map(tuple, np.asarray(lines, float))))


@QUICK
@given(LINES, arrays(float, (3, 3), elements=st.floats(-2, 2), fill=st.nothing()))
def test_no_homography_changes_the_invariants(lines, change):
    homography = np.eye(3) + change
    assume(np.linalg.svd(homography)[1].min() > 0.05)
    assert wrapped(of(lines @ np.linalg.inv(homography)) - of(lines)) == pytest.approx([0, 0], abs=1e-6)


@QUICK
@given(LINES, arrays(float, (5, 1), elements=SCALES, fill=st.nothing()))
def test_the_scale_of_each_line_does_not_matter(lines, scales):
    assert wrapped(of(lines * scales) - of(lines)) == pytest.approx([0, 0], abs=1e-8)


@QUICK
@given(LINES)
def test_four_lines_and_the_invariants_give_the_fifth(lines):
    predicted = np.array(fifth_line(*map(tuple, lines[:4]), *of(lines)))
    assert np.cross(predicted / np.linalg.norm(predicted), lines[4]) == pytest.approx([0, 0, 0], abs=1e-6)


def test_in_the_standard_frame_the_values_are_ratios_of_the_fifth_line():
    lines = [(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1), (2, 3, 7)]
    assert np.tan(of(lines)) == pytest.approx([7 / 3, 2 / 7])


def test_three_parallel_lines_give_a_steady_place_in_the_index():
    lines = np.array([(0, 1, 0), (1, 0, -1), (0, 1, -1), (1, 1, -4), (0, 1, -3)])
    noise = np.random.default_rng(0).normal(0, 1e-3, (50, 5, 3))
    assert of(lines)[0] == pytest.approx(np.pi / 2)
    assert np.abs(wrapped(np.array([of(lines + each) for each in noise]) - of(lines))).max() < 0.05


def test_indexing_distance_counts_the_other_classes_in_the_rectangle():
    learnt = np.array([(2, 1), (-1.9, -0.9), (1, 0), (0, 1.1), (2.1, 0), (np.nan, 0)])
    assert indexing_distances(np.zeros((2, 2)), np.array([0, 2]), learnt).tolist() == [2, 0]
