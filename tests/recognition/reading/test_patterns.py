import cv2
import numpy as np
import pytest
import shapely

from recognition.geometry.outlines import Outline
from recognition.reading.images import Picture
from recognition.reading.options import ImportOptions
from recognition.reading.patterns import TAKEN_AS_PATTERN, is_crop
from recognition.reading.pictures import find_objects


def read(pixels, opacity=None, **options):
    return find_objects(Picture(pixels, opacity), ImportOptions.from_json(options))


def noisy(pixels):
    return (pixels + np.random.default_rng(0).normal(0, 3, pixels.shape)).clip(0, 255).astype(np.uint8)


def lettering():
    pixels = cv2.putText(np.full((50, 150), 170, np.uint8), "LOT 4711", (3, 36), cv2.FONT_HERSHEY_SIMPLEX, 1.1, 40, 2)
    columns = np.flatnonzero((pixels < 100).any(0))
    return noisy(pixels[:, : columns[-1] + 4])


def test_a_pattern_is_exactly_its_box_and_survives_json():
    [shape] = read(lettering(), pattern=True, box=[9.5, 4.5, 69.5, 44.5]).parts
    outline = Outline.from_json(shape.outline.to_json())
    assert outline.is_pattern
    assert outline.polygon.bounds == outline.face.box == (9.5, 4.5, 69.5, 44.5)
    assert np.array_equal(outline.face.pixels(), lettering()[5:45, 10:70])
    assert not shape.reversible


def test_a_crop_with_no_ground_becomes_a_pattern_with_a_note_unless_that_is_forbidden():
    contents = read(lettering())
    assert contents.parts[0].outline.is_pattern
    assert contents.warnings == (TAKEN_AS_PATTERN,)
    assert not any(shape.outline.is_pattern for shape in read(lettering(), pattern=False).shapes)


def test_a_part_that_is_cropped_close_keeps_its_outline():
    cross = np.full((120, 120), 30, np.uint8)
    cross[40:80], cross[:, 40:80] = 230, 230
    [shape] = read(noisy(cross)).parts
    assert not shape.outline.is_pattern


def test_transparent_pixels_are_kept_apart():
    opacity = np.zeros_like(lettering())
    opacity[:, :70] = 255
    [shape] = read(lettering(), opacity, pattern=True).parts
    assert np.array_equal(shape.outline.face.opacity(), opacity)


@pytest.mark.parametrize("pixels", [np.full((40, 60), 90), noisy(np.full((40, 60), 90)), np.indices((40, 60))[1] * 2])
def test_a_blank_crop_is_refused(pixels):
    assert "blank" in read(pixels.astype(np.uint8), pattern=True).problem


def test_a_box_of_a_few_pixels_is_refused():
    assert "under 8 pixels" in read(lettering(), pattern=True, box=[10, 10, 14, 40]).problem


def test_a_crop_that_fixes_no_place_is_refused():
    edge = cv2.fillPoly(np.full((60, 60), 40, np.uint8), [np.array([[0, 0], [25, 0], [25, 59], [0, 59]])], 200)
    assert "run one way" in read(noisy(edge), pattern=True).problem
    edge[40:] = 40
    assert not read(noisy(edge), pattern=True).problem


def test_a_very_long_crop_is_refused():
    assert "crop a shorter piece" in read(np.tile(lettering(), 14), pattern=True).problem


def test_a_doubtful_outline_stands_if_plain_ground_is_all_that_it_leaves():
    coin = cv2.circle(np.full((101, 101), 30, np.uint8), (50, 50), 50, 200, -1)
    rim = Outline.from_polygon(shapely.Point(50, 50).buffer(50))
    assert not is_crop(Picture(noisy(coin)), ImportOptions(), [rim], in_doubt=True)
    coin[:12, :12:3] = coin[-12:, -12::3] = coin[:10, -10:] = 255
    assert is_crop(Picture(noisy(coin)), ImportOptions(), [rim], in_doubt=True)


def test_a_sure_outline_of_a_mere_scrap_of_a_small_crop_does_not_stand():
    letter = Outline.from_polygon(shapely.box(3, 10, 22, 38))
    assert is_crop(Picture(lettering()), ImportOptions(), [letter], in_doubt=False)
    photo = cv2.resize(lettering(), None, fx=4, fy=4)
    assert not is_crop(Picture(photo), ImportOptions(), [letter.transformed(np.diag([4, 4, 1]))], in_doubt=False)
