"""Parts that show only from afar or by their kerfs, and what the found parts say of the table."""

import cv2
import numpy as np
import pytest

from recognition import recognize
from recognition.tracing.ridges import find_ridges
from recognition.verification.table import FRONTAL_PLANE, UNKNOWN_TABLE
from tests.pictures import HOOK, LATCH, backlit, disc, index_of, names, painted, pose, shape


def kerf(polygon, placement, width=0.35):
    """The layers of a cut round a part that stays in a sheet of grey 150."""
    return (polygon.buffer(width), placement, 40), (polygon, placement, 150)


def test_a_thin_dark_line_is_traced_along_its_middle_and_an_edge_is_not():
    pixels = painted(150, *kerf(disc(0, 0, 90), pose(200, 200, 1), 0.8), (disc(0, 0, 60), pose(480, 300, 1), 40))
    ridges = find_ridges(pixels)
    radii = np.hypot(*(ridges.table[:, :2] - 200).T)
    assert np.count_nonzero(np.abs(radii - 90.4) < 0.3) > 450
    assert np.count_nonzero(np.abs(np.hypot(*(ridges.table[:, :2] - (480, 300)).T) - 60) < 2) < 20


def test_parts_in_their_sheet_are_found_by_a_kerf_of_under_a_pixel():
    places = [pose(x, y, 1.9, x + y) for x in (130, 380, 630) for y in (130, 370)]
    layers = [layer for n, at in enumerate(places) for layer in kerf(HOOK if n % 2 else LATCH, at)]
    found = recognize(index_of(latch=LATCH, hook=HOOK), painted(150, *layers, size=(760, 500))).detections
    assert sorted(each.part for each in found) == ["hook"] * 3 + ["latch"] * 3
    assert not any(each.deviating for each in found)


def test_one_part_of_the_table_s_colour_does_not_turn_the_others_into_openings():
    dark = [(HOOK, pose(x, 360, 1.9, x), 30) for x in (130, 380, 630)]
    pixels = painted(150, *kerf(LATCH, pose(380, 130, 2)), *dark, size=(760, 500))
    assert names(index_of(latch=LATCH, hook=HOOK), pixels) == ["hook"] * 3 + ["latch"]


def test_a_large_part_is_found_on_a_weave_that_is_bolder_than_its_edge():
    inside = backlit(shape(LATCH).transformed(pose(500, 380, 7, 20)), size=(1000, 760), ink=255, light=0) / 255
    threads = cv2.GaussianBlur(np.random.default_rng(2).normal(0, 130, inside.shape), (0, 0), 1.2)
    assert names(index_of(latch=LATCH, hook=HOOK), np.uint8((110 + 45 * inside + threads).clip(0, 255))) == ["latch"]


@pytest.mark.parametrize(("radius", "share"), [(100, 0.75), (103, 0.7), (50, 0), (130, 0)])
def test_a_size_agrees_if_it_is_at_the_scale_of_the_other_parts(radius, share):
    table = UNKNOWN_TABLE._replace(plane=FRONTAL_PLANE, views=np.array([0, 0, 1]), radii=np.array([20.0, 20, 40]))
    assert table.agreement(2, pose(300, 200, radius), np.array([10.0, 20, 50])) == pytest.approx(share, abs=0.02)


def test_a_part_that_is_a_speck_in_the_reduced_copy_is_found_beside_a_large_one():
    pixels = painted(170, (LATCH, pose(900, 700, 12, 20), 50), (HOOK, pose(2500, 300, 0.6, 70), 50), size=(3000, 1400))
    assert names(index_of(latch=LATCH, hook=HOOK), pixels) == ["hook", "latch"]
