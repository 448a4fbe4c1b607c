import numpy as np
import pytest
import shapely

from recognition.five_lines.invariants import wrapped
from recognition.five_lines.learning import learn, polygons_of, train
from recognition.geometry.outlines import Outline, Part
from recognition.geometry.transforms import project, similarity
from recognition.indexing.artefacts import Training


def learnt(part):
    return learn(polygons_of(part)[0], np.random.default_rng(0))


def part_of(name, shape):
    return Part(name, (Outline.from_polygon(shape),))


def test_rounded_corners_and_holes_leave_the_classes_as_they_were(flag):
    shape = flag.views[0].polygon.buffer(4).buffer(-8).buffer(4) - shapely.Point(30, 30).buffer(8)
    sharp, rounded = learnt(flag), learnt(part_of("rounded", shape))
    assert len(rounded.means) == 18
    assert (rounded.patterns >= 0).all()
    assert np.abs(wrapped(sharp.means[:, None] - rounded.means)).max(2).min(1).max() < 0.02


def test_a_round_notch_does_not_split_a_side(channel):
    notched = part_of("notched", channel.views[0].polygon - shapely.Point(50, 0).buffer(6))
    assert len(polygons_of(notched)[0].sides) == 8


def test_a_drawing_far_from_its_origin_has_the_same_sides(flag):
    far = Part("far", (flag.views[0].transformed(similarity(0.01, 0, (4e6, -7e6))),))
    assert len(polygons_of(far)[0].sides) == 9


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("mirror", [1, -1])
def test_sides_of_two_views_are_put_in_correspondence(flag, slant, step, mirror):
    second_from_first = slant @ np.diag([mirror, 1, 1])
    ring = np.roll(project(second_from_first, flag.views[0].rings[0])[::step], 4, axis=0)
    (polygon,) = polygons_of(Part("flag", (*flag.views, Outline((ring,)))))
    assert polygon.seen[1] == pytest.approx(project(second_from_first, polygon.seen[0]), abs=3)


def test_a_view_with_a_corner_knocked_off_still_joins_the_others(flag, slant):
    chipped = Outline.from_polygon(flag.views[0].polygon - shapely.box(76, 70, 120, 120)).transformed(slant)
    (polygon,) = polygons_of(Part("flag", (chipped, *flag.views * 2)))
    assert (len(polygon.sides), sorted(polygon.seen)) == (9, [0, 1, 2])


def test_a_view_of_another_face_gets_its_own_polygon(flag, channel):
    artefact = train([channel, Part("both", flag.views + channel.views)], Training())
    assert artefact.arrays["views"].tolist() == [0, 1, 2]


def test_views_that_disagree_widen_the_scatter(flag):
    rng, ring = np.random.default_rng(0), flag.views[0].rings[0]
    same = learnt(Part("same", flag.views * 8))
    varied = learnt(Part("varied", tuple(Outline((ring + rng.normal(0, 0.7, ring.shape),)) for _ in range(8))))
    assert same.scatters == pytest.approx(learnt(flag).scatters, abs=1e-3)
    assert np.median(np.linalg.det(varied.scatters)) > 1.5 * np.median(np.linalg.det(same.scatters))


def test_parts_with_too_few_straight_sides_are_reported(flag):
    disc, tile = part_of("disc", shapely.Point(0, 0).buffer(9)), part_of("tile", shapely.box(0, 0, 5, 3).buffer(1))
    artefact = train([disc, flag, tile], Training())
    (warning,) = artefact.facts["warnings"]
    assert warning["parts"] == ["disc", "tile"]
    assert artefact.arrays["views"].tolist() == [1]
