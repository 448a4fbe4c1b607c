import numpy as np
import pytest
import shapely
from shapely import affinity

from recognition import Index, Part, recognize
from recognition.synthetic.scenes import Setting, compose
from recognition.synthetic.shapes import revisions
from tests.pictures import FLIP, LATCH, backlit, disc, pose, shape

REVISIONS = {
    "first": shape(LATCH),
    "drilled": shape(LATCH, disc(32, -19, 3.5)),
    "notched": shape(LATCH, shapely.box(-4, -31, 4, -25)),
    "longer": shape(affinity.scale(LATCH, 1.06, 1)),
}
HEXAGON = shapely.Point(0, 0).buffer(50, quad_segs=3).exterior.coords[:12:2]


def bolted(body, count):
    bolts = [disc(33 * np.cos(turn), 33 * np.sin(turn), 4) for turn in np.linspace(0, 2 * np.pi, count, endpoint=False)]
    return shape(body, disc(0, 0, 14), *bolts)


PLAIN = {
    "disc": (shape(disc(0, 0, 50)), 0),
    "ring": (shape(disc(0, 0, 50), disc(0, 0, 30)), 0),
    "flange-4": (bolted(disc(0, 0, 50), 4), 4),
    "flange-5": (bolted(disc(0, 0, 50), 5), 5),
    "nut": (bolted(shapely.Polygon(HEXAGON), 3), 3),
    "strip": (shape(shapely.box(-45, -20, 45, 20), disc(-25, 0, 5), disc(25, 0, 5)), 2),
}


def index_of(outlines, **options):
    return Index.train([Part(name, (outline,), **options) for name, outline in outlines.items()])


@pytest.mark.parametrize("name", REVISIONS)
def test_revisions_are_told_apart(name):
    scene = backlit(REVISIONS[name].transformed(pose(320, 240, 3, 77)))
    (found,) = recognize(index_of(REVISIONS), scene).detections
    assert (found.part, found.candidates, found.deviating) == (name, (), False)
    assert found.runner_up.part != name and found.runner_up.score < 0.1


def test_a_difference_that_is_out_of_view_leaves_the_detection_undecided():
    scene = backlit(REVISIONS["drilled"].transformed(pose(570, 240, 3)))
    (found,) = recognize(index_of(REVISIONS), scene).detections
    assert {candidate.part for candidate in found.candidates} == {"first", "drilled"}
    assert found.score <= 0.5


@pytest.mark.parametrize(("known", "made"), [("first", "notched"), ("first", "drilled"), ("drilled", "first")])
def test_one_small_difference_is_named_and_flagged(known, made):
    scene = backlit(REVISIONS[made].transformed(pose(320, 240, 3, 77)))
    (found,) = recognize(index_of({known: REVISIONS[known]}), scene).detections
    assert found.deviating


def test_training_warns_of_parts_with_one_shape():
    twins = {"copy": REVISIONS["first"].transformed(pose(5, 9, 0.3, 41)), **REVISIONS}
    assert [warning["parts"] for warning in index_of(twins).warnings] == [["copy", "first"]]


@pytest.mark.parametrize("name", ["left", "right"])
def test_hands_stay_apart_if_they_are_never_turned_over(name):
    chiralities = {"left": REVISIONS["first"], "right": REVISIONS["first"].transformed(FLIP)}
    index, scene = (
        index_of(chiralities, reversible=False),
        backlit(chiralities[name].transformed(pose(320, 240, 3, 200))),
    )
    (found,) = recognize(index, scene).detections
    assert (found.part, found.mirrored, found.candidates, index.warnings) == (name, False, (), [])
    assert len(recognize(index_of(chiralities), scene).detections[0].candidates) == 2


@pytest.mark.parametrize("name", PLAIN)
def test_a_plain_part_is_reported_once_with_its_symmetry(name):
    index, (outline, symmetry) = index_of({key: entry[0] for key, entry in PLAIN.items()}), PLAIN[name]
    (found,) = recognize(index, backlit(outline.transformed(pose(320, 240, 2.5, 17) @ FLIP))).detections
    assert (found.part, found.symmetry, found.mirrored) == (name, symmetry, False)


def test_plain_parts_are_found_where_they_overlap():
    places = {"ring": pose(200, 230), "flange-5": pose(350, 290, degrees=20), "flange-4": pose(480, 160)}
    scene = backlit(*(PLAIN[name][0].transformed(place) for name, place in places.items()))
    result = recognize(index_of({key: entry[0] for key, entry in PLAIN.items()}), scene)
    assert sorted(found.part for found in result.detections) == sorted(places)


@pytest.mark.parametrize("degrees", range(5, 360, 45))
def test_a_flange_is_not_taken_for_the_ring_that_has_its_bore(degrees):
    outlines = {"ring": shape(disc(0, 0, 50), disc(0, 0, 14)), "flange": PLAIN["flange-4"][0]}
    scene = backlit(outlines["flange"].transformed(pose(320, 240, 2.5, degrees)))
    assert [found.part for found in recognize(index_of(outlines), scene).detections] == ["flange"]


@pytest.mark.parametrize("degrees", range(5, 360, 45))
def test_a_nearly_symmetric_part_gets_the_turn_that_fits_best(degrees):
    turns = np.arange(12) * np.pi / 6
    radii = np.tile([50, 24], 6) + np.random.default_rng(2).uniform(-0.35, 0.35, 12)
    star = shape(shapely.Polygon(np.column_stack([radii * np.cos(turns), radii * np.sin(turns)])))
    (found,) = recognize(index_of({"star": star}), backlit(star.transformed(pose(320, 240, 4, degrees)))).detections
    assert (found.angle, found.mirrored) == (pytest.approx(degrees, abs=0.1), False)


def test_revisions_that_differ_in_a_large_hole_are_told_apart():
    rng = np.random.default_rng(2027)
    parts = [Part(str(number), (view,)) for number, view in enumerate(revisions(rng))]
    assert parts[2].views[0].polygon.area > 1.2 * parts[0].views[0].polygon.area  # too unlike to be relatives
    index = Index.train(parts)
    for scene in (compose(parts, Setting(min_visible=1, turned_over=0.5), rng) for _ in range(6)):
        found = recognize(index, scene.pixels).detections
        assert sorted(each.part for each in found) == sorted(each.part for each in scene.placements)
