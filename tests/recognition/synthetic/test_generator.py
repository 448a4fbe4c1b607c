from dataclasses import replace

import numpy as np
import pytest
import shapely

from recognition.geometry.outlines import Outline
from recognition.geometry.transforms import similarity
from recognition.reading.images import Picture
from recognition.reading.options import ImportOptions
from recognition.reading.pictures import find_objects
from recognition.synthetic import settings, shapes
from recognition.synthetic.grounds import GROUNDS
from recognition.synthetic.raster import coverage
from recognition.synthetic.scenes import Setting, compose
from recognition.synthetic.scoring import Tally, score

PARTS = shapes.catalogue(6, np.random.default_rng(0))
SMALL = {"size": (400, 300), "diameter": (80, 140)}


@pytest.mark.parametrize("maker", [shapes.plate, shapes.polygon, shapes.figure, shapes.plain])
def test_shapes_are_valid_and_of_the_standard_size(maker):
    rng = np.random.default_rng(1)
    for shape in (maker(rng).polygon for _ in range(25)):
        assert shape.is_valid
        assert 2 * shapely.minimum_bounding_radius(shape) == pytest.approx(shapes.DIAMETER)


def test_revisions_differ_by_one_feature():
    first, drilled, filled, notched, longer = shapes.revisions(np.random.default_rng(2))
    assert [len(each.rings) - len(first.rings) for each in (drilled, filled, notched, longer)] == [1, -1, 0, 0]
    assert notched.polygon.area < first.polygon.area < longer.polygon.area


def test_coverage_is_the_exact_area_even_where_the_window_cuts_the_shape():
    outline = PARTS[0].views[0].transformed(similarity(0.4, 25, (9.3, 8.1)))
    y, x = np.indices((18, 20))
    areas = shapely.area(shapely.intersection(outline.polygon, shapely.box(x - 0.5, y - 0.5, x + 0.5, y + 0.5)))
    assert coverage(outline.rings, (20, 18)) == pytest.approx(areas, abs=1e-4)


def test_a_part_is_drawn_where_its_pose_says():
    setting = Setting(size=(500, 500), count=(1, 1), tilt=(40, 40), turned_over=1, blur=(0, 0), noise=(0, 0))
    scene = compose(PARTS[:1], setting, np.random.default_rng(3))
    truth = PARTS[0].views[0].transformed(scene.placements[0].scene_from_model)
    traced = find_objects(Picture(scene.pixels), ImportOptions()).parts[0].outline
    assert traced.polygon.centroid.distance(truth.polygon.centroid) < 0.03


def test_heaps_overlap_but_keep_every_part_visible_enough():
    scene = compose(PARTS, Setting(count=(7, 7), heaped=1, min_visible=0.6), np.random.default_rng(4))
    assert 0.6 <= min(placement.visible for placement in scene.placements) < 0.9


@pytest.mark.parametrize("ground", [name for name in GROUNDS if name != "photograph"])
def test_a_seed_gives_the_same_scene_again(ground):
    setting = replace(settings.WORKSHOP, grounds=(ground,), **SMALL)
    one, other = (compose(PARTS, setting, np.random.default_rng(5)).pixels for _ in range(2))
    assert one.shape == (300, 400, 3)
    assert np.array_equal(one, other)


def test_strangers_are_kept_apart_from_placements():
    scene = compose([], replace(settings.STRANGERS, **SMALL), np.random.default_rng(6))
    assert scene.strangers
    assert not scene.placements


def test_wrong_names_wrong_places_and_repeats_are_false():
    one, two, three = compose(PARTS, Setting(count=(3, 3), min_visible=1), np.random.default_rng(7)).placements
    moved = replace(three, outline=Outline(tuple(ring + 30 for ring in three.outline.rings)))
    tally = Tally() + score([one, one, replace(two, part="other"), moved], [one, two, three])
    assert (tally.right, tally.found, tally.false) == ((True, False, False, False), (True, False, False), 3)
