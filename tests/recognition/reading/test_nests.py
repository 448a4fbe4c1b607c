import numpy as np
import pytest
import shapely
from shapely import affinity

HOLE = shapely.Point(15, 12).buffer(5)
TILE = shapely.box(0, 0, 60, 40) - HOLE
ANGLE = shapely.Polygon([(0, 0), (80, 0), (80, 20), (30, 20), (30, 50), (0, 50)])


def cut_once(sheet, parts, seed=0):
    """As a CAM program writes common lines: each only once, in no order."""
    lines = shapely.get_parts(shapely.union_all([part.exterior for part in parts]))
    for line in np.random.default_rng(seed).permutation(lines):
        sheet.lines(*line.coords)
    for hole in (hole for part in parts for hole in part.interiors):
        sheet.add_lwpolyline(hole.coords)


def grid(part, columns, rows, x=10, y=10, pitch=(60, 40)):
    return [affinity.translate(part, x + pitch[0] * a, y + pitch[1] * b) for a in range(columns) for b in range(rows)]


def test_several_sheets_of_any_size_add_up(sheet):
    for x, width, count in [(0, 300, 3), (320, 300, 1), (640, 200, 2), (900, 300, 0)]:
        sheet.box(x, 0, width, 200)
        for part in grid(ANGLE - HOLE, count, 1, x + 10, pitch=(90, 0)):
            sheet.ring(part)
    assert (sheet.found(), sheet.warning()) == ([(80, 50, 1, 6)], "")


@pytest.mark.parametrize(("size", "layer"), [((2500, 1250), "SHEET"), ((300, 130), "Plate H130 W300")])
def test_a_named_sheet_of_parts_without_holes_is_no_plate_with_windows(sheet, size, layer):
    sheet.box(0, 0, *size, layer=layer)
    for part in grid(ANGLE, 3, 2, pitch=(90, 60)):
        sheet.ring(affinity.scale(part, size[0] / 300, size[0] / 300, origin=(0, 0)))
    assert [part[2:] for part in sheet.found()] == [(0, 6)]


def test_a_sheet_of_washers_is_no_counterbored_plate(sheet):
    sheet.box(0, 0, 150, 100)
    for part in grid(shapely.Point(10, 10).buffer(10) - shapely.Point(10, 10).buffer(4), 5, 3, pitch=(23, 23)):
        sheet.ring(part)
    assert (sheet.found(), sheet.warning()) == ([(20, 20, 1, 15)], "")


def test_a_bare_rectangle_round_one_part_is_taken_for_its_sheet_with_a_warning(sheet):
    sheet.box(-5, -5, 110, 70)
    sheet.plate()
    assert sheet.found() == [(100, 60, 1, 1)]
    assert "edge of the sheet" in sheet.warning()


@pytest.mark.parametrize("on_a_sheet", [False, True])
@pytest.mark.parametrize(("part", "columns", "rows"), [(TILE, 2, 1), (TILE, 3, 3), (shapely.box(0, 0, 60, 40), 3, 3)])
def test_parts_whose_common_lines_are_drawn_once_come_apart(sheet, part, columns, rows, on_a_sheet):
    cut_once(sheet, grid(part, columns, rows))
    if on_a_sheet:
        sheet.box(0, 0, 220, 150)
    assert (sheet.found(), sheet.warning()) == ([(60, 40, len(part.interiors), columns * rows)], "")


def test_each_further_part_may_be_cut_from_the_edge_of_the_last(sheet):
    sheet.box(0, 0, 60, 40)
    for x in (60, 120):
        sheet.add_lwpolyline([(x, 0), (x + 60, 0), (x + 60, 40), (x, 40)])
    for x in (0, 60, 120):
        sheet.add_circle((x + 15, 12), 5)
    assert (sheet.found(), sheet.warning()) == ([(60, 40, 1, 3)], "")


@pytest.mark.parametrize("shuffled", [False, True])
def test_different_parts_that_are_each_drawn_whole_come_apart(sheet, shuffled):
    rings = [shapely.box(0, 0, 60, 40).exterior, shapely.box(60, 0, 150, 40).exterior]
    sides = [side for ring in rings for side in zip(ring.coords, ring.coords[1:], strict=False)]
    for number in np.random.default_rng(0).permutation(8) if shuffled else range(8):
        sheet.add_line(*sides[number])
    assert (sheet.found(), sheet.warning()) == ([(90, 40, 0, 1), (60, 40, 0, 1)], "")


def test_scrap_that_parts_enclose_is_no_part(sheet):
    rounded = shapely.box(5, 5, 55, 35).buffer(5) - HOLE
    cut_once(sheet, grid(rounded, 2, 2))
    assert sheet.found() == [(60, 40, 1, 4)]
    assert "scrap" in sheet.warning()


def test_a_line_that_may_be_a_bend_is_doubted_and_the_user_decides(sheet):
    cut_once(sheet, [TILE, affinity.scale(TILE, -1, 1, origin=(60, 0))])
    assert sheet.found() == [(120, 40, 2, 1)]
    assert "taken for a bend" in sheet.warning()
    assert (sheet.found(common_lines=True), sheet.warning(common_lines=True)) == ([(60, 40, 1, 2)], "")
    assert not sheet.warning(common_lines=False)


ROUND = [(80, 0), (80, 20), (30, 20), (30, 50), (0, 50), (0, 0)]
ARC_IN = [(40 - 4 * np.sin(turn), -4 + 4 * np.cos(turn)) for turn in np.linspace(np.pi / 2, 0, 20)]


@pytest.mark.parametrize("as_lines", [False, True])
@pytest.mark.parametrize(
    "path",
    [
        [(40, -5), (40, 0), *ROUND, (40, 0)],
        [(40, -5), (40, 0), *ROUND, (40, 0), (42, -3)],
        [(40, -5), (40, 0), *ROUND, (43, 0), (45, -3)],
        [(42, -5), (40, 0), *ROUND, (41, 0), (38, -4)],
        [(40, -5), (40, 0), *ROUND, (40, 0), (40, -5)],
        [(-5, 0), *ROUND, (0, -5)],
        [*ARC_IN, *ROUND, *[(80 - x, y) for x, y in ARC_IN[::-1]]],
    ],
    ids=["in", "in-and-out", "overcut", "crossed", "back-to-the-pierce", "at-a-corner", "arcs"],
)
def test_leads_are_not_outline(sheet, path, as_lines):
    sheet.lines(*path) if as_lines else sheet.add_lwpolyline(path)
    sheet.add_lwpolyline([(10, 10, 0), (13, 10, 1), (7, 10, 1), (13, 10, 0.2), (11, 11, 0)], format="xyb")
    assert sheet.part().symmetric_difference(ANGLE - shapely.Point(10, 10).buffer(3, 64)).area < 0.1
    assert not sheet.warning()


def test_a_micro_joint_is_bridged_with_a_warning(sheet):
    sheet.add_lwpolyline([(40, -5), (40, 0), *ROUND, (39.4, 0)])
    assert sheet.part().area == pytest.approx(ANGLE.area)
    assert "micro-joint" in sheet.warning()


def test_gaps_of_one_width_are_micro_joints(sheet):
    sheet.lines((41, 0), (80, 0), (80, 50), (41, 50))
    sheet.lines((40, 50), (0, 50), (0, 0), (40, 0))
    assert sheet.found() == [(80, 50, 0, 1)]
    assert "micro-joints" in sheet.warning()


def test_leads_from_outside_show_that_plain_shapes_are_parts(sheet):
    sheet.box(-20, -20, 300, 200)
    for x in (0, 100):
        sheet.add_lwpolyline(np.add([(40, -5), (40, 0), *ROUND, (40, 0)], (x, 0)))
    assert (sheet.found(), sheet.warning()) == ([(80, 50, 0, 2)], "")


@pytest.mark.parametrize("offset", [0.1, 0.15, 0.6])
@pytest.mark.parametrize("corners", ["round", "mitre"])
def test_a_toolpath_beside_its_contour_is_left_out(sheet, offset, corners):
    sheet.ring((ANGLE - HOLE).buffer(offset, join_style=corners))
    sheet.ring(ANGLE - HOLE)
    assert sheet.part().symmetric_difference(ANGLE - HOLE).area < 0.1


def test_a_thin_ring_is_no_toolpath(sheet):
    sheet.add_circle((0, 0), 40)
    sheet.add_circle((0, 0), 39.3)
    assert sheet.found() == [(80, 80, 1, 1)]


def test_left_and_right_hands_can_be_kept_apart(sheet):
    mirrored = affinity.scale(ANGLE, -1, 1)
    for place, part in enumerate([ANGLE, mirrored, affinity.rotate(ANGLE, 70), shapely.box(0, 0, 9, 20)]):
        sheet.ring(affinity.translate(part, 120 * place))
    assert [(shape.count, shape.reversible) for shape in sheet.read().parts] == [(3, True), (1, True)]
    apart = sheet.read(hands_apart=True).parts
    assert sorted((shape.count, shape.reversible) for shape in apart) == [(1, False), (1, True), (2, False)]
    assert len({shape.key for shape in apart}) == 3


def test_four_tiles_with_a_hole_in_the_middle_come_apart(sheet):
    cut_once(sheet, grid(shapely.box(0, 0, 60, 40) - shapely.Point(30, 20).buffer(5), 2, 2))
    assert sheet.found() == [(60, 40, 1, 4)]


def test_a_common_line_may_have_a_lead(sheet):
    sheet.box(0, 0, 120, 40)
    sheet.lines((60, -3), (60, 40))
    for x in (15, 75):
        sheet.add_circle((x, 12), 5)
    assert (sheet.found(), sheet.warning()) == ([(60, 40, 1, 2)], "")


def test_the_rest_of_a_sheet_whose_edge_the_parts_share_is_scrap(sheet):
    cut_once(sheet, [shapely.box(0, 0, 300, 100), *grid(TILE, 3, 1, 0, 0)])
    assert sheet.found() == [(60, 40, 1, 3)]
    assert "scrap" in sheet.warning()


def test_a_remnant_is_a_sheet_too(sheet):
    sheet.ring(shapely.box(0, 0, 300, 70) | shapely.box(0, 0, 100, 200))
    for part in grid(ANGLE - HOLE, 3, 1, pitch=(90, 0)):
        sheet.ring(part)
    assert sheet.found() == [(80, 50, 1, 3)]
    assert "edge of the sheet" in sheet.warning()


def test_a_nest_may_stand_in_a_frame_and_have_parts_in_its_parts(sheet):
    sheet.frame()
    sheet.box(10, 60, 270, 100)
    for x in (15, 140):
        sheet.ring(shapely.box(x, 65, x + 120, 150) - shapely.box(x + 15, 80, x + 105, 135))
        sheet.ring(affinity.translate(TILE, x + 20, 85))
    assert sheet.found() == [(120, 85, 1, 2), (60, 40, 1, 2)]


def test_pierce_marks_and_leads_that_close_up_are_no_parts(sheet):
    sheet.plate()
    sheet.add_arc((22.5, 20), 2.5, 0, 180)
    sheet.add_arc((22.5, 20), 2.5, 180, 360)
    sheet.lines((40, -5), (40, 0))
    sheet.add_circle((40, -5), 0.5)
    assert sheet.found() == [(100, 60, 1, 1)]
    assert "and 1 more was taken for a lead" in sheet.warning()


@pytest.mark.parametrize(("pitch", "names"), [((60, 40), "A" * 16), ((63, 43), "ABCDEFGHIJKLMNOP")])
def test_labelled_parts_in_a_sheets_corner_are_no_title_block(sheet, pitch, names):
    sheet.box(0, 0, 300, 220)
    for part, name in zip(grid(TILE, 4, 4, 3, 3, pitch), names, strict=True):
        sheet.ring(part)
        sheet.text(name, *part.centroid.coords[0])
    assert (sheet.found(), sheet.warning()) == ([(60, 40, 1, 16)], "")
