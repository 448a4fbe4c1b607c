import pytest

from webrec.web.plots import Axes


def test_the_ends_of_the_ranges_lie_on_the_frame():
    axes = Axes("x", "y", (-2, 6), (0.1, 10), log_y=True)
    placed = axes.place([[-2, 0.1], [2, 1], [6, 10]])
    assert placed.tolist() == [[axes.left, axes.bottom], [axes.centre, axes.middle], [axes.right, axes.top]]


@pytest.mark.parametrize(
    ("ends", "log", "expected"),
    [
        ((0, 100), False, "0 20 40 60 80 100"),
        ((-0.13, 0.28), False, "-0.1 0 0.1 0.2"),
        ((0.3, 12), True, "0.5 1 2 5 10"),
    ],
)
def test_ticks_are_round_numbers(ends, log, expected):
    assert " ".join(text for _, text in Axes("x", "y", ends, ends, log_x=log).x_ticks()) == expected
