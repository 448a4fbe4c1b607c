from dataclasses import replace

import cv2
import numpy as np
import pytest
import shapely

from recognition.errors import InputError
from recognition.reading.images import Picture
from recognition.reading.options import ImportOptions
from recognition.reading.pictures import find_objects
from recognition.synthetic import shapes
from recognition.synthetic.scenes import Setting, compose, model_image
from recognition.synthetic.scoring import outline_distance

PARTS = shapes.catalogue(3, np.random.default_rng(3), [shapes.plate])
PHOTO = Setting(size=(640, 480), count=(1, 1), diameter=(330, 380), grounds=("paper",), shadow=0.5, contrast=90)


def find(pixels, **options):
    return find_objects(Picture(pixels), ImportOptions.from_json(options))


def part(pixels, **options):
    [shape] = find(pixels, **options).parts
    return shape.outline


def overlap(one, other):
    return one.polygon.intersection(other.polygon).area / one.polygon.union(other.polygon).area


def silhouette(maker):
    model = maker(np.random.default_rng(0))
    pixels, image_from_model = model_image(model)
    return pixels, model.transformed(image_from_model)


@pytest.mark.parametrize("maker", [shapes.plate, shapes.figure, shapes.plain])
@pytest.mark.parametrize("inverted", [False, True])
def test_a_silhouette_is_traced_to_two_hundredths_of_a_pixel_without_bias(maker, inverted):
    pixels, truth = silhouette(maker)
    found = part(~pixels if inverted else pixels)
    assert outline_distance(found, truth) < 0.02
    assert abs(found.polygon.area - truth.polygon.area) / truth.polygon.length < 0.004


def test_the_stairs_of_a_binary_mask_are_smoothed():
    pixels, truth = silhouette(shapes.figure)
    found = part(np.where(pixels > 127, np.uint8(255), np.uint8(0)))
    assert outline_distance(found, truth) < 0.12
    assert found.polygon.length == pytest.approx(truth.polygon.length, rel=0.01)


def test_a_line_drawing_gives_the_part_between_its_lines():
    _, truth = silhouette(shapes.plate)
    rings = [np.rint(16 * ring).astype(np.int32) for ring in truth.rings]
    found = part(cv2.polylines(np.full((440, 440), 255, np.uint8), rings, True, 0, 2, cv2.LINE_AA, 4))
    assert outline_distance(found, truth) < 0.4


@pytest.mark.parametrize("ground", ["paper", "wood"])
@pytest.mark.parametrize("finish", ["plain", "printed", "shiny"])
def test_a_photo_gives_the_part_without_its_shadow_or_print(ground, finish):
    scene = compose(PARTS, replace(PHOTO, grounds=(ground,), finishes=(finish,)), np.random.default_rng(1))
    found, truth = part(scene.pixels), scene.placements[0].outline
    assert overlap(found, truth) > 0.97
    assert len(found.rings) == len(truth.rings)


@pytest.fixture(scope="module")
def several():
    return compose(PARTS, replace(PHOTO, count=(3, 3), diameter=(170, 220), min_visible=1), np.random.default_rng(5))


def test_one_photo_can_give_all_its_parts(several):
    assert "several objects" in find(several.pixels).warnings[0]
    found = [shape.outline for shape in find(several.pixels, every_object=True).parts]
    assert len(found) == 3
    assert all(max(overlap(each, truth.outline) for each in found) > 0.96 for truth in several.placements)


def test_an_object_is_chosen_by_a_click_or_a_box(several):
    smallest = min((each.outline for each in several.placements), key=lambda outline: outline.polygon.area)
    click = shapely.get_coordinates(smallest.polygon.point_on_surface()).tolist()
    assert overlap(part(several.pixels, picks=click), smallest) > 0.96
    assert overlap(part(several.pixels, box=smallest.polygon.buffer(6).bounds), smallest) > 0.96
    assert len(part(several.pixels, picks=click, holes=False).rings) == 1 < len(smallest.rings)


def test_objects_that_the_box_cuts_through_are_neither_ground_nor_parts():
    pixels = np.random.default_rng(0).normal(60, 3, (300, 400)).astype(np.uint8)
    for centre in [(60, 150), (200, 40), (340, 170), (160, 160), (240, 180)]:
        cv2.circle(pixels, centre, 28, 220, -1)
    found = find(pixels, box=[60, 40, 340, 260], every_object=True).parts
    assert sorted(round(shape.outline.polygon.centroid.x) for shape in found) == [160, 240]


def test_a_dithered_image_is_refused():
    with pytest.raises(InputError, match="specks"):
        find(np.pad(np.random.default_rng(0).random((900, 900)) > 0.2, 20).astype(np.uint8) * 255)


def table():
    """Paper with a dark blue card, 200 by 120."""
    pixels = np.random.default_rng(0).normal(205, 4, (300, 400, 3)).astype(np.uint8)
    pixels[90:210, 100:300] -= np.array([160, 140, 80], np.uint8)
    return pixels


def test_a_grey_part_as_dark_as_its_shadow_is_found_and_a_shadow_alone_is_not():
    card, shadow = np.zeros((2, 300, 400))
    card[90:210, 100:300] = shadow[96:216, 106:306] = shadow[235:275, 40:360] = 1
    shade = np.maximum(card, cv2.GaussianBlur(shadow, (0, 0), 4))
    pixels = (205 - 70 * shade + np.random.default_rng(0).normal(0, 3, card.shape)).astype(np.uint8)
    assert part(pixels, every_object=True).polygon.bounds == pytest.approx((99.5, 89.5, 303, 213), abs=5)


def test_narrow_slots_are_kept():
    pixels = table()
    for x in (150, 200, 250):
        pixels[90:150, x : x + 4] = 205
    assert not shapely.contains_xy(part(pixels).polygon, [151.5, 201.5, 251.5], 140).any()


def test_a_dab_of_ground_removes_what_touches_the_part():
    pixels = table()
    pixels[120:170, 300:370] = (190, 60, 40)
    assert part(pixels).polygon.bounds[2] > 365
    dab = {"paints": "ground", "radius": 6, "points": [[340, 145]]}
    assert part(pixels, brushes=[dab]).polygon.bounds == pytest.approx((99.5, 89.5, 299.5, 209.5), abs=1)


def test_a_dab_of_part_fills_a_label_that_passed_for_a_hole():
    pixels = cv2.circle(table(), (200, 150), 25, (205, 205, 205), -1)
    assert len(part(pixels).rings) == 2
    assert len(part(pixels, brushes=[{"paints": "part", "radius": 4, "points": [[200, 150]]}]).rings) == 1


def test_the_brush_paints_on_a_silhouette():
    pixels = np.zeros((100, 200), np.uint8)
    pixels[30:70, 20:180] = 255
    cut = {"paints": "ground", "radius": 3, "points": [[140, 0], [140, 99]]}
    assert part(pixels, brushes=[cut]).polygon.bounds[2] == pytest.approx(136.5, abs=1)


@pytest.mark.parametrize("spread", [0, 5])
def test_an_empty_image_is_refused(spread):
    assert "no part stands out" in find(np.random.default_rng(0).normal(200, spread, (200, 200)).astype("u1")).problem


def test_a_box_off_the_image_is_refused():
    assert "box holds too little" in find(table(), box=[900, 900, 950, 950]).problem
