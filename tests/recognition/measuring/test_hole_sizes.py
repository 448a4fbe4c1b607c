import numpy as np
import pytest
import shapely

from recognition import Index, Measuring, Outline, Part, recognize
from tests.benches import BODY, HOLES, disc, index, part, photo

AT_FIVE = Measuring(px_per_mm=5)


def holes_of(shape, catalogue=None, **changes):
    [found] = recognize(
        catalogue or index(), photo([part("made", shape)], **changes).scene.pixels, measuring=AT_FIVE
    ).detections
    return sorted(found.to_json()["millimetres"]["holes"], key=lambda hole: hole["drawn"]["centre"])


def numbers(hole):
    return pytest.approx([*hole["centre"], hole["diameter"]], abs=0.08)


@pytest.mark.parametrize("turned_over", [0, 1])
def test_each_hole_is_measured_in_the_coordinates_of_the_drawing(turned_over):
    first, second = holes_of(BODY - disc(14, 42, 5.3) - disc(67, 10.5, 4), turned_over=turned_over)
    assert [numbers(first["drawn"]), numbers(second["drawn"])] == [[14, 42, 10], [66, 11, 8]]
    assert [numbers(first["measured"]), numbers(second["measured"])] == [[14, 42, 10.6], [67, 10.5, 8]]


def test_a_missing_hole_has_no_measurement():
    assert [hole["measured"] is None for hole in holes_of(BODY - HOLES[0])] == [False, True]


def test_a_slot_has_a_length_and_a_width_also_in_a_drawing_in_inches_with_y_up():
    shape = BODY - shapely.LineString([(40, 10), (60, 10)]).buffer(3)
    rings = tuple(ring * (1, -1) / 25.4 for ring in Outline.from_polygon(shape).rings)
    [slot] = holes_of(shape, Index.train([Part("slotted", (Outline(rings, True, 25.4),))]))
    for hole in slot.values():
        assert hole["diameter"] is None
        assert np.r_[hole["centre"], hole["length"], hole["width"]] == pytest.approx([50, -10, 26, 6], abs=0.08)


@pytest.mark.parametrize(("longer", "wider"), [(1, 0), (-0.6, 0.4), (7, 0)])
@pytest.mark.parametrize("ends", ["round", "square"])
def test_a_slot_of_another_length_is_measured_as_it_is_or_not_at_all(ends, longer, wider):
    def slotted(length, width):
        return BODY - shapely.LineString([(10, 10), (10 + length - width, 10)]).buffer(width / 2, cap_style=ends)

    [slot] = holes_of(slotted(36 + longer, 5 + wider), Index.train([part("slotted", slotted(36, 5))]))
    sizes = slot["measured"] and [slot["measured"]["length"], slot["measured"]["width"]]
    assert sizes == pytest.approx([36 + longer, 5 + wider], abs=0.1) or (longer == 7 and sizes is None)
