"""Nothing is left out or invented without a warning, and a clean file gets none."""

import pytest
import shapely

PLATE = [(100, 60, 1, 1)]


@pytest.mark.parametrize("layer", ["CENTRE BORE", "Axis", "Guide slots", "Dim 8", "Bend relief", "Hidden fixings"])
def test_holes_on_a_layer_with_a_misleading_name_are_cut(sheet, layer):
    sheet.plate()
    sheet.add_circle((60, 30), 4, dxfattribs={"layer": layer})
    sheet.lines((50, 30), (70, 30), layer=layer)
    assert sheet.found() == [(100, 60, 2, 1)]
    assert f"layer {layer} was cut in spite of its name" in sheet.warning()
    assert (sheet.found(layers={layer: "ignore"}), sheet.warning(layers={layer: "ignore"})) == (PLATE, "")


@pytest.mark.parametrize("layer", ["Centre plate", "Text panel", "MARK 2", "Bend bracket", "Title sign", "Frame"])
def test_an_outline_on_a_layer_with_a_misleading_name_is_cut(sheet, layer):
    sheet.ring(shapely.Polygon([(0, 0), (100, 0), (100, 40), (80, 60), (0, 60)]), layer=layer)
    sheet.box(20, 20, 10, 10)
    assert sheet.found() == PLATE


@pytest.mark.parametrize("layer", ["Construction", "Text", "Mark holes"])
def test_a_closed_shape_that_a_name_keeps_out_is_named_and_shown(sheet, layer):
    sheet.plate()
    sheet.box(50, 20, 10, 10, layer=layer)
    assert sheet.found() == PLATE
    assert f"near (55, 25) was left out because its layer is called {layer}" in sheet.warning()
    assert "60.000 -30.000" in sheet.read().preview()["doubts"]


def test_annotation_on_layers_of_its_own_gets_no_warning(sheet):
    sheet.plate()
    sheet.box(50, 20, 10, 10, layer="Engrave")
    sheet.add_circle((30, 20), 10, dxfattribs={"layer": "Center"})
    sheet.lines((70, 0), (70, 60), layer="Bend")
    assert (sheet.found(), sheet.warning(), sheet.read().preview()["doubts"]) == (PLATE, "", "")


@pytest.mark.parametrize("label", ["3mm mild steel", "3 mm", "200mm x 25mm flat", '1/8" brass'])
def test_a_labelled_strip_is_a_part(sheet, label):
    sheet.plate(0, 40)
    sheet.box(0, 0, 200, 25)
    sheet.text(label, 60, 10)
    assert (len(sheet.found()), sheet.warning()) == (2, "")


@pytest.mark.parametrize("bolts", [0, 4])
@pytest.mark.parametrize("radii", [(16, 11), (30, 11)])
def test_a_counterbored_plate_is_no_frame(sheet, radii, bolts):
    sheet.box(0, 0, 80, 80)
    for radius in radii:
        sheet.add_circle((40, 40), radius)
    for x, y in [(8, 8), (8, 72), (72, 8), (72, 72)][:bolts]:
        sheet.add_circle((x, y), 3)
        sheet.add_circle((x, y), 5)
    assert sheet.found() == [(80, 80, 1 + bolts, 1)]
    assert max(shapely.Polygon(hole).area for hole in sheet.part().interiors) == pytest.approx(380, abs=1)
    assert "counterbore" in sheet.warning()


def test_a_counterbored_slot_leaves_the_inner_slot(sheet):
    sheet.box(0, 0, 80, 50)
    for radius in (8, 4):
        sheet.ring(shapely.LineString([(25, 25), (55, 25)]).buffer(radius))
    assert sheet.part().interiors[0].bounds == pytest.approx((21, 21, 59, 29))


def test_the_bore_of_a_countersunk_washer_can_be_kept_as_a_nested_disc(sheet):
    for radius in (10, 7, 4):
        sheet.add_circle((0, 0), radius)
    assert sheet.found() == [(20, 20, 1, 1)]
    assert sheet.found(keep=[sheet.read().shapes[1].key]) == [(20, 20, 1, 1), (8, 8, 0, 1)]


ONE, TWO = [(20, 40)], [(10, 20), (35, 50)]


@pytest.mark.parametrize("as_polylines", [False, True])
@pytest.mark.parametrize(
    ("windows", "bends", "through"),
    [
        (ONE, [50], False),
        (ONE, [40, 60], False),
        (ONE, [47, 53], True),
        (TWO, [47, 53], False),
        (TWO, [47, 53], True),
        (TWO, [40], False),
    ],
)
def test_bend_lines_that_meet_windows_leave_them(sheet, windows, bends, through, as_polylines):
    shape = shapely.box(0, 0, 100, 60) - shapely.union_all([shapely.box(40, low, 60, high) for low, high in windows])
    lines = shapely.MultiLineString([[(x, 0), (x, 60)] for x in bends])
    lines = lines if through else lines.intersection(shape).difference(shape.boundary)
    if as_polylines:
        sheet.ring(shape)
    for line in shapely.get_parts(lines if as_polylines else shapely.union_all([lines, shape.boundary])):
        sheet.lines(*line.coords)
    assert sheet.part().symmetric_difference(shape).area < 1e-6
    assert "taken for a bend" in sheet.warning()


@pytest.mark.parametrize("inset", [0, 3])
def test_the_bends_of_a_box_enclose_no_hole(sheet, inset):
    shape = shapely.box(0, 20, 100, 60) | shapely.box(20, 0, 80, 80)
    bends = [[(x, 20), (x, 60)] for x in (20 + inset, 80 - inset)] + [[(20, y), (80, y)] for y in (20, 60)]
    if inset:
        bends = [[(x, 0), (x, 80)] for x in (23, 77)] + [[(0, y), (100, y)] for y in (23, 57)]
    for line in shapely.get_parts(shapely.union_all([shape.boundary, shapely.MultiLineString(bends)])):
        sheet.lines(*line.coords)
    assert sheet.found() == [(100, 80, 0, 1)]


def test_centre_lines_that_end_on_the_outline_do_not_quarter_the_part(sheet):
    sheet.box(0, 0, 100, 60)
    sheet.lines((50, 0), (50, 60))
    sheet.lines((0, 30), (100, 30))
    for x, y in [(10, 10), (90, 10), (10, 50), (90, 50)]:
        sheet.add_circle((x, y), 4)
        sheet.lines((x - 4, y), (x + 4, y))
    assert sheet.found() == [(100, 60, 4, 1)]


def test_a_loop_that_would_make_the_part_fall_apart_is_no_hole(sheet):
    sheet.ring(shapely.box(0, 20, 100, 60) | shapely.box(20, 0, 80, 80))
    sheet.box(20, 20, 60, 40)
    assert sheet.found() == [(100, 80, 0, 1)]
    assert "fall apart" in sheet.warning()


@pytest.mark.parametrize("missing", range(4))
def test_a_window_that_lacks_a_side_is_bridged_with_a_warning(sheet, missing):
    sheet.plate()
    corners = [(40, 20), (70, 20), (70, 30), (40, 30)] * 2
    sheet.lines(*corners[missing : missing + 4])
    assert sheet.found() == [(100, 60, 2, 1)]
    assert "a hole is open" in sheet.warning()


def test_a_lanced_tab_and_lettering_are_no_windows(sheet):
    sheet.plate()
    sheet.lines((40, 40), (60, 40), (60, 50), (40, 50))
    sheet.lines((40, 40), (40, 50), layer="Bend")
    for x in (50, 56, 62):
        sheet.lines((x + 4, 10), (x, 10), (x, 16), (x + 4, 16))
    assert (sheet.found(), sheet.warning()) == (PLATE, "")


def test_a_part_that_lacks_a_side_beside_another_is_named(sheet):
    sheet.plate()
    sheet.lines((120, 0), (160, 0), (160, 50), (120, 50))
    assert "outside every part" in sheet.warning()


def test_circles_with_no_outline_round_them_are_doubted_and_packed_discs_are_not(new_sheet):
    holes, discs = new_sheet(), new_sheet()
    for place in range(3):
        holes.add_circle((40 * place, 0), 4)
        discs.add_circle((10 * place, 0), 4)
    assert "holes of a missing outline" in holes.warning()
    assert not discs.warning()


@pytest.mark.parametrize("layer", ["Etch", "Pocket through", "Title plate"])
def test_round_holes_that_a_name_would_keep_out_are_never_lost_silently(sheet, layer):
    sheet.plate()
    sheet.add_circle((60, 30), 4, dxfattribs={"layer": layer})
    assert layer in sheet.warning()


def test_a_bend_along_a_windows_side_does_not_part_the_plate(sheet):
    sheet.lines((0, 0), (100, 0), (100, 60), (0, 60), (0, 0))
    sheet.lines((40, 20), (60, 20), (60, 40), (40, 40), (40, 20))
    sheet.lines((40, 0), (40, 60))
    assert sheet.found() == PLATE


def test_windows_that_leave_a_side_to_one_long_bend_are_bridged(sheet):
    sheet.plate()
    sheet.lines((40, 0), (40, 60), layer="Bend")
    for y in (10, 30):
        sheet.lines((40, y), (60, y), (60, y + 15), (40, y + 15))
    assert sheet.found() == [(100, 60, 3, 1)]
    assert "a hole is open" in sheet.warning()


def test_lines_that_cross_at_the_corners_are_an_outline_and_centre_lines_are_not(sheet):
    for inset in (0, 10):
        for x, y in [(inset, inset), (100 - inset, 80 - inset)]:
            sheet.lines((x, inset - 4), (x, 84 - inset))
            sheet.lines((inset - 4, y), (104 - inset, y))
    for centre in [(10, 10), (10, 70), (90, 10), (90, 70)]:
        sheet.add_circle(centre, 3)
    assert sheet.found() == [(100, 80, 4, 1)]
    assert "cross at their corners" in sheet.warning()


@pytest.mark.parametrize("radii", [(3.3, 5.5), (3, 5, 5.6)])
def test_a_close_pattern_of_counterbores_is_no_sheet_of_washers(sheet, radii):
    sheet.box(0, 0, 100, 40)
    for x in (35, 50, 65):
        for radius in radii:
            sheet.add_circle((x, 20), radius)
    assert sheet.found() == [(100, 40, 3, 1)]


def test_a_plain_shape_within_a_window_is_doubted(sheet):
    sheet.plate()
    sheet.box(40, 10, 40, 30)
    sheet.add_circle((50, 20), 4)
    assert "in a hole near (50, 20)" in sheet.warning()


@pytest.mark.parametrize("text", ["GREYSCALE", "SCALE 1:1"])
def test_a_small_plate_with_a_note_on_it_is_no_frame(sheet, text):
    sheet.box(0, 0, 100, 60)
    sheet.box(30, 20, 40, 20)
    sheet.text(text, 5, 5)
    assert sheet.found() == PLATE
