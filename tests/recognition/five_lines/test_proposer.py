import json
from dataclasses import replace

import numpy as np
import pytest
import shapely

from recognition import Index, recognize
from recognition.geometry.outlines import Outline, Part
from recognition.geometry.transforms import similarity
from recognition.synthetic import shapes
from recognition.synthetic.raster import coverage
from recognition.synthetic.scenes import compose
from recognition.synthetic.scoring import Tally, outline_distance, score
from recognition.synthetic.settings import PERSPECTIVE

METHOD = "five-lines"


def picture(*outlines, size=(640, 480)):
    return (210 - 160 * sum(coverage(outline.rings, size) for outline in outlines)).astype(np.uint8)


def test_polygons_are_found_at_a_slant_on_textured_ground(tmp_path):
    rng = np.random.default_rng(7)
    parts = shapes.catalogue(10, rng, (shapes.polygon,))
    Index.train(parts, METHOD).save(tmp_path / "index")
    index, setting = Index.load(tmp_path / "index"), replace(PERSPECTIVE, count=(3, 3), heaped=0, min_visible=1)
    scenes = [compose(parts, setting, rng) for _ in range(8)]
    tally = sum((score(recognize(index, s.pixels, METHOD).detections, s.placements) for s in scenes), Tally())
    assert tally.recall >= 0.85
    assert tally.false <= 1


@pytest.mark.parametrize("radius", [0, 5])
def test_a_plate_whose_groups_are_all_degenerate_is_found(channel, flag, slant, radius):
    shape = channel.views[0].polygon.buffer(-radius).buffer(radius) - shapely.Point(50, 12).buffer(5)
    plate = Outline.from_polygon(shape)
    seen = plate.transformed(slant)
    (found,) = recognize(Index.train([flag, Part("plate", (plate,))], METHOD), picture(seen), METHOD).detections
    assert found.part == "plate"
    assert outline_distance(found.outline, seen) < 0.5


def test_a_part_learnt_from_slanted_views_is_found_turned_over(flag, slant):
    views = tuple(flag.views[0].transformed(slant @ similarity(1, degrees)) for degrees in (0, 100, 200))
    seen = flag.views[0].transformed(np.array([[-3, 0, 500], [0, 3, 100], [0, 0, 1]]))
    (found,) = recognize(Index.train([Part("flag", views)], METHOD), picture(seen), METHOD).detections
    assert found.mirrored
    assert outline_distance(found.outline, seen) < 0.5


def test_a_small_part_is_found_beside_a_large_one(flag):
    large, small = (flag.views[0].transformed(similarity(s, 20, at)) for s, at in [(4, (300, 100)), (0.4, (900, 700))])
    result = recognize(Index.train([flag], METHOD), picture(large, small, size=(1280, 960)), METHOD)
    assert sorted(round(found.scale, 1) for found in result.detections) == [0.4, 4]


def test_the_trace_shows_each_pass_and_changes_nothing(flag, slant):
    index, pixels = Index.train([flag], METHOD), picture(flag.views[0].transformed(slant))
    result = recognize(index, pixels, METHOD, explain=True)
    best = json.loads(json.dumps(result.trace["passes"][0]["steps"], allow_nan=False))["searches"][0]
    assert [len(best[key]) for key in ("seed", "zones", "first_pass", "second_pass", "missing")] == [5, 4, 4, 9, 0]
    assert result.to_json() == recognize(index, pixels, METHOD).to_json()


@pytest.mark.parametrize("shape", [(1, 1), (2, 900, 3), (300, 400, 3)])
def test_a_blank_scene_holds_nothing(flag, shape):
    assert not recognize(Index.train([flag], METHOD), np.zeros(shape, np.uint8), METHOD, explain=True).detections


def test_a_catalogue_without_polygons_finds_nothing():
    disc = Outline.from_polygon(shapely.Point(200, 200).buffer(90))
    assert not recognize(Index.train([Part("disc", (disc,))], METHOD), picture(disc), METHOD).detections
