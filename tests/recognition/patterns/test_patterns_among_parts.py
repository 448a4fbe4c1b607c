"""A pattern is a part like any other to all that is built on recognition."""

import json

import numpy as np
import pytest

from recognition import Index, Measuring, Part, recognize
from recognition.orders.counting import check_order
from recognition.orders.photos import Photo
from recognition.overlay import draw_overlay
from recognition.synthetic import patterns
from tests.pictures import LATCH, backlit, pose, shape

MARK = patterns.lettering(np.random.default_rng(0), 60)
POSES = [patterns.pose_of(MARK, (80, 70), 30), patterns.pose_of(MARK, (80, 330), 250)]
PARTS = [Part("latch", (shape(LATCH),)), patterns.pattern_part("mark", MARK)]


@pytest.fixture(scope="module")
def scene():
    ground = backlit(shape(LATCH).transformed(pose(300, 200, 2, 30)))
    return patterns.taken(patterns.laid_on(ground, MARK, POSES), np.random.default_rng(0))


@pytest.fixture(scope="module")
def index():
    return Index.train(PARTS)


def names(result):
    return sorted(each.part for each in result.detections)


def test_patterns_and_outlines_are_found_together_and_no_pattern_is_a_stranger(index, scene):
    result = recognize(index, scene)
    assert (names(result), result.unknown) == (["latch", "mark", "mark"], ())


def test_only_chooses_among_patterns_and_outlines(index, scene):
    assert names(recognize(index, scene, only=["mark"])) == ["mark", "mark"]
    assert names(recognize(index, scene, only=["latch"])) == ["latch"]


@pytest.mark.parametrize("only", [None, ["mark"]])
def test_the_trace_lists_what_was_found(index, scene, only):
    result = recognize(index, scene, explain=True, only=only)
    assert [each["model"] for each in result.trace["found"]] == [each.part for each in result.detections]
    assert json.dumps([result.to_json(), result.trace])


def test_a_pattern_is_added_saved_loaded_and_removed(index, scene, tmp_path):
    Index.train(PARTS[:1]).updated(PARTS[1:]).save(tmp_path / "parts.index")
    loaded = Index.load(tmp_path / "parts.index")
    assert recognize(loaded, scene, only=["mark"]).to_json() == recognize(index, scene, only=["mark"]).to_json()
    assert names(recognize(loaded, scene)) == ["latch", "mark", "mark"]
    assert names(recognize(loaded.updated(remove=["mark"]), scene)) == ["latch"]


def test_a_catalogue_without_patterns_does_not_search_for_any(scene, monkeypatch):
    monkeypatch.delattr("recognition.searching.search_patterns")
    assert names(recognize(Index.train(PARTS[:1]), scene)) == ["latch"]


@pytest.mark.parametrize("only", [None, ["mark"]])
def test_a_scale_gives_its_place_and_box_in_millimetres(index, scene, only):
    result = recognize(index, scene, only=only, measuring=Measuring(px_per_mm=4))
    size = min((each for each in result.detections if each.part == "mark"), key=lambda each: each.angle).millimetres
    assert (*size.centre, size.width, size.length) == pytest.approx(np.divide([80, 70, *MARK.shape], 4), abs=0.05)


def test_an_order_counts_patterns(index, scene):
    assert check_order({"latch": 1, "mark": 2}, [Photo.of("table", recognize(index, scene))]).state == "complete"


def test_the_overlay_leaves_a_pattern_in_view(index, scene):
    drawn = draw_overlay(scene, recognize(index, scene))[55:85, 60:100]
    assert np.ptp(drawn, axis=2).max() > 80
    assert not (drawn == 20).all(2).any()  # a caption's ground
