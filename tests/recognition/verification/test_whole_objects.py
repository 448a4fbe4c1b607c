"""What is no part although its outline lies on edges, and plain parts that are."""

import numpy as np
import pytest
import shapely

from recognition import recognize
from tests.pictures import HOOK, LATCH, backlit, disc, index_of, names, painted, pose, shape

BOLT = shapely.box(-50, -12, 50, 12) | shapely.box(-68, -22, -50, 22)
WASHER = disc(0, 0, 27) - disc(0, 0, 13)


def test_a_drawn_box_is_no_bolt_with_its_head_out_of_sight():
    box = shapely.box(-50, -12, 50, 12)
    assert (
        names(index_of(bolt=BOLT), painted(200, (box.buffer(0.4) - box.buffer(-0.4), pose(340, 240, 3, 15), 60))) == []
    )


def test_a_bar_with_a_shadow_is_no_bolt():
    bar = shapely.box(-50, -12, 50, 12)
    assert (
        names(index_of(bolt=BOLT), painted(190, (bar, pose(344, 245, 3, 15), 110), (bar, pose(340, 240, 3, 15), 30)))
        == []
    )


def test_a_highlight_on_a_part_is_no_part():
    strip = shapely.box(-22, -2.5, 22, 2.5)
    pixels = painted(200, (HOOK, pose(320, 240, 4), 50), (strip.buffer(0.6), pose(320, 170, 4), 110))
    assert names(index_of(hook=HOOK, strip=strip), pixels) == ["hook"]


@pytest.mark.parametrize(
    "sheared", [shapely.Polygon([(-50, -25), (30, -25), (55, 25), (-25, 25)]), shapely.box(-40, -40, 40, 40)]
)
def test_a_parallelogram_is_not_named_as_a_rectangle_without_evidence_of_a_slant(sheared):
    assert (
        names(index_of(card=shapely.box(-40, -25, 40, 25)), backlit(shape(sheared).transformed(pose(320, 240, 3))))
        == []
    )


def test_an_opening_in_a_sheet_is_not_the_part_that_was_cut_from_it():
    places = [pose(x, y, 1.9, x + y) for x in (130, 380, 630) for y in (130, 370)]
    openings = [
        (shapely.Polygon((HOOK if n % 2 else LATCH).exterior).buffer(0.5), at, 15) for n, at in enumerate(places)
    ]
    parts = [(HOOK if n % 2 else LATCH, at, 140) for n, at in enumerate(places[:4])]
    found = recognize(index_of(latch=LATCH, hook=HOOK), painted(140, *openings, *parts, size=(760, 500))).detections
    assert sorted(each.part for each in found) == ["hook", "hook", "latch", "latch"]
    assert max(each.centre[0] for each in found) < 500


def test_a_washer_with_a_dark_rim_is_no_nut():
    nut = shapely.Point(0, 0).buffer(29, quad_segs=3).exterior.coords[::2]
    places = [pose(x, y, 1, x) for x in (150, 320, 490) for y in (140, 340)]
    layers = [layer for at in places for layer in ((WASHER, at, 60), (WASHER.buffer(-1.5), at, 200))]
    assert (
        names(index_of(washer=WASHER, nut=shapely.Polygon(nut) - disc(0, 0, 13)), painted(130, *layers))
        == ["washer"] * 6
    )


@pytest.mark.parametrize(
    "polygon",
    [
        shapely.box(-90, -5, 90, 5),
        shapely.box(-120, -3, 120, 3),
        disc(0, 0, 12),
        shapely.Polygon([(0, 0), (26, 0), (0, 26)]),
    ],
    ids=["bar", "longer bar", "small disc", "small triangle"],
)
def test_a_plain_part_on_a_bare_table_is_found(polygon):
    assert names(
        index_of(plain=polygon, latch=LATCH), backlit(shape(polygon).transformed(pose(320, 240, 2.2, 25)))
    ) == ["plain"]


def test_washers_two_pixels_apart_are_all_found():
    places = [pose(120 + 56 * column + 28 * (row % 2), 120 + 48.5 * row, 1) for row in range(5) for column in range(7)]
    assert names(index_of(washer=WASHER), painted(60, *((WASHER, at, 190) for at in places))) == ["washer"] * 35


def test_a_thick_part_is_found_once_at_its_top_face_and_does_not_deviate():
    top = pose(170, 130, 2.6, 20)
    depths = np.linspace(0.955, 1, 12)  # its foot is nearer the middle of the picture, which lies under the camera
    layers = [(LATCH, pose(320, 240, depth) @ pose(-320, -240, 1) @ top, 40) for depth in depths]
    (found,) = recognize(index_of(latch=LATCH), painted(200, *layers)).detections
    assert shapely.hausdorff_distance(found.outline.polygon, shape(LATCH).transformed(top).polygon) < 1.5
    assert not found.deviating


def test_a_wall_is_not_the_strip_that_it_looks_like():
    block = shapely.box(0, 0, 60, 20) | shapely.box(0, 0, 20, 40)
    walls = [(block, pose(200, 160 + depth, 4), 35) for depth in range(1, 19)]
    pixels = painted(150, *walls, (block, pose(200, 160, 4), 225))
    assert names(index_of(block=block, strip=shapely.box(0, 0, 80, 18)), pixels) == ["block"]
