from dataclasses import replace

import numpy as np
import pytest
import shapely

from recognition import InputError, Outline
from recognition.geometry import ZoneStroke, brush_zones, with_zones, zone_area, zone_strokes
from recognition.geometry.faces import Face

PLATE = Outline.from_polygon(shapely.box(0, 0, 100, 60))


def covers(zones, x, y):
    return zone_area(zones).intersects(shapely.Point(x, y))


def test_a_stroke_covers_what_the_brush_swept():
    zones = brush_zones(PLATE, [ZoneStroke(5, ((10, 10), (50, 10)))])
    assert zone_area(zones).area == pytest.approx(40 * 10 + np.pi * 25, rel=0.02)


def test_strokes_add_to_the_zones_so_far_and_erase_from_them():
    zoned = replace(PLATE, zones=brush_zones(PLATE, [ZoneStroke(5, ((10, 10), (50, 10)))]))
    zones = brush_zones(zoned, [ZoneStroke(8, ((30, 10),), erases=True), ZoneStroke(3, ((80, 40),))])
    assert len(zones) == 3
    assert [covers(zones, *at) for at in [(10, 10), (30, 10), (80, 40)]] == [True, False, True]
    assert brush_zones(zoned, [ZoneStroke(500, ((0, 0),), erases=True)]) == ()


def test_a_painted_loop_is_filled():
    loop = ((20, 20), (60, 20), (60, 40), (20, 40), (20, 20))
    assert covers(brush_zones(PLATE, [ZoneStroke(2, loop)]), 40, 30)


def test_an_erased_middle_counts_again_also_after_later_strokes():
    zones = brush_zones(PLATE, [ZoneStroke(20, ((50, 30),)), ZoneStroke(5, ((50, 30),), erases=True)])
    zones = brush_zones(replace(PLATE, zones=zones), [ZoneStroke(2, ((70, 30),))])
    assert [covers(zones, *at) for at in [(50, 30), (50, 40), (40, 30), (60, 30)]] == [False, True, True, True]


def test_a_zone_beside_the_part_is_dropped():
    assert brush_zones(PLATE, [ZoneStroke(5, ((200, 10),))]) == ()


@pytest.mark.parametrize("top", [-1, 0.5], ids=["all", "all but one side"])
def test_zones_must_leave_enough_of_the_outline(top):
    with pytest.raises(InputError, match="too little"):
        with_zones(PLATE, [[[-1, top], [101, top], [101, 61], [-1, 61]]])


def test_a_pattern_needs_its_middle_and_not_its_rim():
    pattern = replace(PLATE, face=Face.of("pattern", np.zeros((12, 20), np.uint8), (0, 0, 100, 60)))
    assert brush_zones(pattern, [ZoneStroke(200, ((50, 30),)), ZoneStroke(25, ((50, 30),), erases=True)])
    with pytest.raises(InputError, match="too little"):
        with_zones(pattern, [[[1, 1], [99, 1], [99, 59], [1, 59]]])


def test_strokes_are_read_from_json():
    assert zone_strokes([{"radius": 2, "points": [[1, 2]], "erases": True}]) == (ZoneStroke(2, ((1, 2),), True),)


@pytest.mark.parametrize(
    "data",
    [
        None,
        ["stroke"],
        [{"radius": 0, "points": [[1, 2]]}],
        [{"radius": 1, "points": []}],
        [{"radius": 1, "points": [[1, float("nan")]]}],
        [{"radius": 1, "points": [[1, 2]], "erases": "no"}],
        [{"radius": 1, "points": [[1, 2]]}] * 201,
    ],
)
def test_bad_strokes_are_refused(data):
    with pytest.raises(InputError, match="brush stroke"):
        zone_strokes(data)
