import pytest
from pycocotools import mask

from recognition.drawing.coco import coco_shape

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")


def pixels(left, top, right, bottom):
    """The ring round these columns and rows, all included."""
    return [(left - 0.5, top - 0.5), (right + 0.5, top - 0.5), (right + 0.5, bottom + 0.5), (left - 0.5, bottom + 0.5)]


def test_the_mask_has_exactly_the_parts_pixels_within_the_image():
    shape = coco_shape([pixels(-5, 2, 11, 9), pixels(2, 4, 3, 5), pixels(7, 6, 9, 7)], (20, 12))
    drawn = mask.decode(mask.merge(mask.frPyObjects(shape["segmentation"], 12, 20)))
    assert drawn.sum() == drawn[2:10, :12].sum() == shape["area"] == 12 * 8 - 4 - 6
    assert not drawn[4:6, 2:4].any()
    assert shape["bbox"] == [0, 2, 12, 8]


def test_a_part_outside_the_image_has_no_shape():
    assert coco_shape([pixels(20, 0, 30, 5)], (20, 12)) is None
