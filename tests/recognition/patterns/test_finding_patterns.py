from dataclasses import replace

import cv2
import numpy as np
import pytest

from recognition import Index, recognize
from recognition.geometry.transforms import project
from recognition.synthetic import patterns
from recognition.synthetic.patterns import CONDITIONS, lettering, logo, pattern_part, pose_of
from tests.benchmarks.patterns.cases import Setting, cases_of, run_webrec

SIZED = Setting("", scales=(0.7, 1.4))
RNG = np.random.default_rng


def tally_of(setting, scenes=6):
    return run_webrec(cases_of(setting, scenes, seed=3), runs=1)[1]


def showing(*copies):
    """Each is a picture and its pose."""
    scene = np.full((360, 480), 110.0)
    for picture, pose in copies:
        scene = patterns.laid_on(scene, picture, [pose])
    return patterns.taken(scene, RNG(0))


def found(scene, **pictures):
    return recognize(Index.train([pattern_part(*each) for each in pictures.items()]), scene).detections


def test_in_clean_scenes_every_copy_is_placed_to_a_tenth_of_a_pixel():
    tally = tally_of(SIZED, 12)
    assert all(tally.found) and all(tally.right)
    assert max(tally.errors) < 0.1


@pytest.mark.parametrize("condition", [each for each in CONDITIONS if each != "clean"])
def test_copies_are_found_in_poor_pictures(condition):
    tally = tally_of(replace(SIZED, condition=condition))
    assert tally.recall > 0.9 and all(tally.right)
    assert tally.median_error < 0.5


@pytest.mark.parametrize(
    "setting",
    [Setting("sizes", scales=(0.4, 2.5), frame=(960, 720)), Setting("many", 48, copies=30), Setting("slant", tilt=25)],
    ids=lambda setting: setting.name,
)
def test_copies_are_found_at_any_size_in_numbers_and_at_a_slant(setting):
    tally = tally_of(setting)
    assert tally.recall > 0.9 and all(tally.right)


def test_nothing_is_found_where_the_pattern_is_not():
    assert not tally_of(Setting("", copies=0), 18).right


def test_a_copy_across_the_border_of_two_tiles_is_found_once():
    mark = lettering(RNG(1), 30)
    scene = patterns.laid_on(np.full((200, 1400), 110), mark, [pose_of(mark, (700, 100), 20)])
    [copy] = found(patterns.taken(scene, RNG(0)), mark=mark)
    assert copy.centre == pytest.approx((700, 100), abs=0.1)


def test_a_copy_that_is_cut_off_by_the_frame_is_found():
    mark = lettering(RNG(1), 100)
    [copy] = found(showing((mark, pose_of(mark, (430, 180), 0))), mark=mark)
    assert copy.centre == pytest.approx((430, 180), abs=0.3)
    assert "hidden" in {stretch.kind for stretch in copy.face.stretches}


def test_the_closer_of_two_similar_patterns_wins_and_equal_ones_are_one_of_these():
    one, other = (lettering(RNG(0), 100, text) for text in ("LOT 4711", "LOT 4718"))
    scene = showing((one, pose_of(one, (240, 180), 160)))
    [copy] = found(scene, other=other, one=one)
    assert (copy.part, copy.candidates, copy.face.rivals[0].part) == ("one", (), "other")
    [copy] = found(scene, one=one, same=one)
    assert {each.part for each in copy.candidates} == {"one", "same"}


def test_the_edges_that_differ_are_contradicted():
    mark, shown = (lettering(RNG(0), 100, text) for text in ("LOT 471X", "LOT 471O"))
    [copy] = found(showing((shown, pose_of(shown, (240, 180), 0))), mark=mark)
    wrong = np.vstack([each.points for each in copy.face.stretches if each.kind == "contradicted"])
    assert np.median(wrong[:, 0]) > 240 + 0.35 * mark.shape[1]
    assert 0.7 < copy.visible < 0.98


def test_a_pattern_within_another_is_found_with_it():
    whole = logo(RNG(2), 160)
    scene = showing((whole, pose_of(whole, (240, 180), 70)))
    assert {each.part for each in found(scene, whole=whole, piece=whole[30:110, 40:130])} == {"whole", "piece"}


def test_a_symmetric_pattern_is_turned_as_little_as_it_can_be():
    cross = np.full((60, 60), 40, np.uint8)
    cross[24:36, 8:52] = cross[8:52, 24:36] = 220
    cross = cv2.GaussianBlur(cross, (0, 0), 0.7)
    [copy] = found(showing((cross, pose_of(cross, (200, 150), 200))), cross=cross)
    assert (copy.symmetry, copy.angle_known, copy.angle) == (4, True, pytest.approx(20, abs=0.2))


def test_what_lies_in_a_zone_is_not_compared():
    mark, shown = (lettering(RNG(0), 130, f"SER NO\n{number}\n{number}") for number in ("111111", "WOXS8M"))
    pose, (height, width) = pose_of(shown, (240, 180), 40), mark.shape
    zone = np.array([[0, 0.36], [1, 0.36], [1, 1], [0, 1]]) * (width, height)
    scene = showing((shown, pose))
    assert not found(scene, mark=mark)
    [copy] = recognize(Index.train([pattern_part("mark", mark, [zone])]), scene).detections
    assert project(copy.transform, zone) == pytest.approx(project(pose, zone), abs=0.3)


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (40, 3, 3)])
def test_a_scene_too_small_for_the_pattern_shows_none(shape):
    assert not found(RNG(0).integers(0, 256, shape, np.uint8), mark=logo(RNG(0), 60))


def test_a_blank_pattern_is_found_nowhere():
    assert not found(showing(), blank=np.full((40, 40), 110, np.uint8))
