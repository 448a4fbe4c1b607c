import numpy as np
import pytest

from recognition.five_lines.groups import connections, groups_around
from recognition.five_lines.guided_search import search_one
from recognition.five_lines.learning import stored_classes, train
from recognition.five_lines.seeding import Seeding
from recognition.geometry.transforms import project
from recognition.indexing.artefacts import Training
from recognition.tracing.segments import Segments


@pytest.fixture
def classes(flag):
    return stored_classes(train([flag], Training()))


@pytest.fixture
def sides(classes):
    return project(np.array([[260, 60, 300], [-40, 200, 240], [0.1, -0.1, 1]]), classes.sides[:9])


def seeding_of(classes, ends, contrast=1):
    return Seeding(classes, Segments(ends, contrast * np.ones(len(ends)), np.zeros((len(ends), 2, 1))))


def stretch(side, start, stop):
    return side[0] + np.outer([start, stop], side[1] - side[0])


def test_each_run_of_five_sides_is_grouped_once_whichever_way_they_point(classes, sides):
    sides[::2] = sides[::2, ::-1].copy()
    seeding = seeding_of(classes, sides)
    groups = groups_around(np.array([4, 0, 7, 1, 2, 3, 5, 6, 8]), connections(*seeding.scene), seeding.spent) // 2
    for first in range(9):
        assert (np.sort(groups) == np.sort((first + np.arange(5)) % 9)).all(1).sum() == 1
    assert (groups[:5] == 4).any(1).all()


def test_the_second_pass_mends_broken_sides_and_drops_spurious_pieces(classes, sides):
    across, down = (sides[7, 1] - sides[7, 0]) / np.linalg.norm(sides[7, 1] - sides[7, 0])
    spurious = stretch(sides[7], 0.4, 0.6) + 4 * np.array([down, -across])
    broken = [stretch(sides[5], 0.1, 0.25), stretch(sides[5], 0.7, 0.9), stretch(sides[7], 0.2, 1.4)]
    ends = np.array([*sides[:5], *broken, sides[8], spurious])
    first, second = search_one(classes, seeding_of(classes, ends).scene, 2 * np.arange(5), 0)
    assert first.in_zones[5:].all()
    assert second.matched.tolist() == [True] * 6 + [False, True, True]
    assert second.recovered == pytest.approx(sides, abs=1.5)


def test_zones_widen_with_the_scatter_of_the_invariants(classes, sides):
    def widths(factor):
        scattered = classes._replace(scatters=classes.scatters * factor)
        zones = search_one(scattered, seeding_of(classes, sides).scene, 2 * np.arange(5), 0)[0].zones[5:]
        return np.linalg.norm(zones[:, 0] - zones[:, 1], axis=1)

    assert (widths(1) > widths(0.1)).all()


def test_a_faint_copy_is_delayed_but_not_discarded(classes, sides):
    seeding = seeding_of(classes, np.concatenate([sides * 0.5 + 600, sides]), np.repeat([2, 90], 9))
    faint = [outcome.groups[0, 0] < 18 for outcome in seeding.rounds() if len(outcome.groups)]
    assert (faint[0], faint[-1]) == (False, True)


def test_the_invariants_do_the_indexing(classes, sides):
    shifted = classes._replace(means=(classes.means + 1) % np.pi)
    assert sum(len(outcome.known) for outcome in seeding_of(classes, sides).rounds()) >= 9
    assert sum(len(outcome.known) for outcome in seeding_of(shifted, sides).rounds()) == 0
