import json
from math import pi

import numpy as np
import pytest
import shapely
from pytest import approx
from shapely import affinity

from recognition.synthetic import shapes

PLATE = approx(5800 - 25 * pi, rel=1e-4)
CORNERS = [(0, 0), (100, 0), (100, 40), (80, 60), (0, 60), (0, 0)]


def draw(sheet, shape):
    for ring in shapely.get_rings(shape):
        sheet.add_lwpolyline(ring.coords[:-1], close=True)


@pytest.mark.parametrize("seed", range(6))
def test_a_shuffled_soup_with_tiny_gaps_and_doubles_gives_the_part(sheet, seed):
    rng = np.random.default_rng(seed)
    truth = shapes.plate(rng).polygon.simplify(0.02)
    rings = [np.array(ring.coords) for ring in shapely.get_rings(truth)]
    sides = np.concatenate([np.stack([ring[:-1], ring[1:]], axis=1) for ring in rings])
    for side in rng.permutation(np.concatenate([sides, sides[::3]])):
        sheet.add_line(*(side[:: rng.choice([1, -1])] + rng.uniform(-0.01, 0.01, (2, 2))).tolist())
    assert len(sheet.part().interiors) == len(truth.interiors)
    assert sheet.part().symmetric_difference(truth).area < 0.02 * truth.length


def test_overshot_corners_and_partly_doubled_sides_close(sheet):
    sheet.lines((0, 0), (60, 0))
    sheet.lines((40, 0), (103, 0))
    sheet.lines(*CORNERS[1:])
    assert sheet.part().area == approx(5800)


def test_annotation_on_the_outlines_own_layer_is_not_outline(sheet):
    sheet.lines(*CORNERS)
    sheet.add_circle((20, 20), 5)
    sheet.lines((-5, 20), (30, 20))
    sheet.lines((20, 10), (20, 30))
    sheet.lines((50, 0), (50, 60))
    sheet.lines((80, 60), (100, 0))
    sheet.add_circle((40, 30), 15, dxfattribs={"linetype": "CENTER"})
    sheet.add_text("PART 7").set_placement((55, 30))
    sheet.add_linear_dim((0, -10), (0, 0), (100, 0)).render()
    assert sheet.part().area == PLATE


def test_exploded_dimensions_are_not_outline(sheet):
    sheet.plate()
    for left, right, y in [(0, 100, -22), (0, 20, -14)]:
        sheet.lines((left, y), (right, y))
        for x, inwards in [(left, 3), (right, -3)]:
            sheet.lines((x, -1), (x, y - 1))
            sheet.add_lwpolyline([(x, y), (x + inwards, y + 0.5), (x + inwards, y - 0.5)], close=True)
    assert sheet.part().area == PLATE


def test_layers_have_roles_by_their_names_unless_told_otherwise(sheet):
    sheet.plate(layer="Cut")
    sheet.box(40, 10, 10, 10, layer="IV_BEND")
    sheet.box(60, 10, 10, 10, layer="Old")
    sheet.document.layers.add("Old").off()
    roles = {layer.name: layer.role for layer in sheet.read().layers}
    assert roles == {"Cut": "cut", "IV_BEND": "mark", "Old": "ignore"}
    assert sheet.part().area == sheet.part(layers=roles).area == PLATE
    assert len(sheet.part(layers={"iv_bend": "cut"}).interiors) == 2


def test_a_colour_can_be_made_a_mark(sheet):
    sheet.plate()
    sheet.box(40, 10, 10, 10, color=1)
    assert len(sheet.part().interiors) == 2
    assert sheet.part(colours={"#FF0000": "mark"}).area == PLATE


def test_a_part_on_a_layer_called_frame_is_still_a_part(sheet):
    sheet.box(0, 0, 100, 60, layer="Frame")
    sheet.add_circle((20, 20), 5)
    assert sheet.part().area == approx(6000 - 25 * pi, rel=1e-4)


@pytest.mark.parametrize("double", [False, True])
def test_a_frame_and_its_title_block_are_dropped(sheet, double):
    sheet.plate(50, 80)
    sheet.box(10, 10, 277, 190)
    if double:
        sheet.box(0, 0, 297, 210)
    sheet.box(187, 10, 100, 15)
    sheet.box(187, 25, 100, 15)
    for place in [(190, 14), (240, 14), (190, 29)]:
        sheet.add_text("Steel").set_placement(place)
    assert sheet.part().area == PLATE


def test_a_title_block_shows_a_frame_round_a_part_without_holes(sheet):
    sheet.lines(*np.add(CORNERS, 60).tolist())
    sheet.box(0, 0, 297, 210)
    sheet.lines((197, 0), (197, 30), (297, 30))
    sheet.add_text("Steel").set_placement((200, 5))
    sheet.add_text("2 mm").set_placement((200, 20))
    assert sheet.part().area == approx(5800)
    assert sheet.part(frame=False).area == approx(297 * 210 - 5800)


def test_a_rectangular_plate_with_a_window_is_a_frame_only_if_the_user_says_so(sheet):
    sheet.box(0, 0, 200, 100)
    sheet.box(20, 20, 50, 40)
    sheet.add_text("A-17").set_placement((150, 10))
    assert (sheet.part().area, sheet.part(frame=True).area) == (18000, 2000)


def test_a_part_nested_in_a_hole_is_its_own_part(sheet):
    sheet.box(-50, -50, 220, 170)
    sheet.box(-10, -10, 120, 80)
    sheet.plate()
    assert [shape.outline.polygon.area for shape in sheet.read().parts] == [220 * 170 - 9600, PLATE]


def test_a_counterbore_leaves_the_through_hole(sheet):
    sheet.plate()
    sheet.add_circle((20, 20), 8)
    assert sheet.part().area == PLATE


def test_holes_that_overlap_are_one(sheet):
    sheet.plate()
    sheet.box(20, 19, 10, 2)
    assert len(sheet.part().interiors) == 1
    assert sheet.part().area == approx(5800 - 25 * pi - 10.07, abs=0.1)


def test_identical_parts_are_counted_however_they_lie_and_revisions_are_not(sheet):
    first, drilled, *_ = (each.polygon for each in shapes.revisions(np.random.default_rng(1)))
    turned = affinity.rotate(first, 37, origin=(0, 0))
    for place, shape in enumerate([first, turned, affinity.scale(turned, -1, 1), drilled]):
        draw(sheet, affinity.translate(shape, 150 * place))
    assert [shape.count for shape in sheet.read().parts] == [3, 1]


def test_a_hole_moved_by_half_a_millimetre_makes_another_part(sheet):
    for x, offset in [(0, 20), (200, 20.5), (400, 20)]:
        sheet.box(x, 0, 100, 60)
        sheet.add_circle((x + offset, 20), 5)
    parts = sheet.read().parts
    assert sorted(shape.count for shape in parts) == [1, 2]
    assert parts[0].key != parts[1].key


def test_parts_that_share_an_edge_stay_apart(sheet):
    sheet.box(0, 0, 50, 30)
    sheet.box(50, 0, 50, 30)
    assert [shape.count for shape in sheet.read().parts] == [2]


def test_a_scale_bar_is_dropped_and_can_be_kept(sheet):
    sheet.plate()
    sheet.box(0, -30, 100, 10)
    sheet.add_text("100 mm").set_placement((40, -27))
    [bar] = [shape for shape in sheet.read().shapes if shape.dropped == "scale bar"]
    assert len(sheet.read(keep=[bar.key]).parts) == 2


def test_one_key_drops_a_stray_from_every_file(new_sheet):
    one, other = new_sheet(), new_sheet()
    for x, sheet in enumerate([one, other]):
        sheet.plate()
        sheet.box(31.7 * x, -30, 50, 5)
    assert other.part(drop=[one.read().parts[1].key]).area == PLATE


@pytest.mark.parametrize("beside_a_closed_part", [False, True])
def test_an_open_outline_is_refused_with_its_gap_and_its_holes_are_not_parts(sheet, beside_a_closed_part):
    sheet.lines((41.6, 0), *CORNERS[1:], (40.8, 0))
    sheet.add_circle((20, 20), 5)
    if beside_a_closed_part:
        sheet.plate(200)
    contents = sheet.read()
    assert contents.problem == "the outline is open near (41.2, 0.0); close the 0.8 mm gap"
    assert not contents.parts
    assert sheet.read(close_gaps=0.81).parts[0].outline.polygon.area == PLATE


def test_an_outline_that_lacks_a_whole_side_is_refused(sheet):
    sheet.lines((0, 0), (0, 30), (100, 30), (100, 0))
    sheet.add_circle((20, 20), 5)
    assert sheet.read().problem == "the outline is open near (50.0, 0.0); close the 100 mm gap"


def test_an_open_outline_inside_a_frame_is_refused(sheet):
    sheet.lines((41.6, 0), *CORNERS[1:], (40.8, 0))
    sheet.add_circle((20, 20), 5)
    sheet.box(-50, -50, 297, 210)
    assert "0.8 mm gap" in sheet.read().problem


def test_a_nearly_closed_hole_is_bridged_with_a_warning(sheet):
    sheet.lines(*CORNERS)
    sheet.add_arc((20, 20), 5, 5, 355)
    assert len(sheet.part().interiors) == 1
    assert "a hole is open near (25.0, 20.0)" in sheet.read().warnings[0]


def test_a_line_forgotten_far_away_does_not_widen_what_counts_as_a_tiny_gap(sheet):
    sheet.lines((41.6, 0), *CORNERS[1:], (40.8, 0))
    sheet.lines((1e6, 0), (1e6, 5))
    assert "0.8 mm gap" in sheet.read().problem


def test_a_tangle_is_refused_until_its_layer_is_ignored(sheet):
    sheet.plate()
    sheet.add_lwpolyline(np.random.default_rng(0).uniform(0, 50, (700, 2)), close=True, dxfattribs={"layer": "Art"})
    assert "too many lines cross" in sheet.read().problem
    assert sheet.part(layers={"Art": "ignore"}).area == PLATE


def test_a_preview_is_json_with_y_running_down(sheet):
    sheet.lines((41.6, 60), (0, 60), (0, 0), (100, 0), (100, 60), (42.6, 60))
    preview = json.loads(json.dumps(sheet.read().preview()))
    assert preview["view_box"] == [0, -60, 100, 60]
    assert preview["gaps"][0]["start"][1] == approx(-60)
    assert set(preview["lines"][0]["path"]) <= set("M0123456789.- ")


def test_holes_can_be_switched_off(sheet):
    sheet.plate()
    assert sheet.part(holes=False).area == approx(5800)
