import cv2
import numpy as np
import pytest

from recognition.geometry.outlines import Outline
from recognition.reading.images import Picture
from recognition.reading.options import ImportOptions
from recognition.reading.patterns import TAKEN_AS_PATTERN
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
