"""Drawing sheets: dimensions, scales and views."""

import numpy as np
import pytest
import shapely

from recognition.reading.drawings.parts import find_parts
from recognition.reading.drawings.strokes import Drawing, Label, Stroke
from recognition.reading.options import ImportOptions

PLATE = [(100, 60, 1, 1)]
CORNERS = np.array([(0, 0), (100, 0), (100, 40), (80, 60), (0, 60), (0, 0)])


def explode(sheet, start, end, text, ends="solid", gap=0, overshoot=2, split=False):
    """A dimension 10 to the right of the way from start to end, both complex."""
    way = np.sign(end - start)

    def xy(*places):
        return [(place.real, place.imag) for place in places]

    tips = [start - 10j * way, end - 10j * way]
    middle = sum(tips) / 2
    for foot, tip, inwards in zip((start, end), tips, (way, -way), strict=True):
        sheet.lines(*xy(foot - 1j * gap * way, tip - 1j * overshoot * way))
        head = xy(tip + inwards * (3 + 0.5j), tip, tip + inwards * (3 - 0.5j))
        if ends == "solid":
            sheet.add_solid(head)
        elif ends in ("open", "closed"):
            sheet.add_lwpolyline(head, close=ends == "closed")
        elif ends == "tick":
            sheet.lines(*xy(tip - way * (1 + 1j), tip + way * (1 + 1j)))
        if split:
            sheet.lines(*xy(tip, middle - 5 * inwards))
    if not split:
        sheet.lines(*xy(*tips))
    if text:
        sheet.text(text, *xy(middle + way * (-3 + (-1.5j if split else 1j)))[0], np.degrees(np.angle(way)))


@pytest.mark.parametrize("polyline", [False, True])
@pytest.mark.parametrize(
    "style",
    [
        {},
        {"overshoot": 0},
        {"gap": 1},
        {"split": True},
        {"ends": "open"},
        {"ends": "closed", "overshoot": 0},
        {"ends": "tick"},
        {"ends": "none", "split": True},
    ],
    ids=str,
)
def test_exploded_dimensions_give_the_scale_and_stay_out_of_the_outline(sheet, style, polyline):
    sheet.add_lwpolyline(CORNERS) if polyline else sheet.lines(*CORNERS.tolist())
    sheet.add_circle((20, 20), 5)
    explode(sheet, 0j, 100 + 0j, "50", **style)
    explode(sheet, 60j, 0j, "30 ±0.1", **style)
    assert sheet.found() == [(50, 30, 1, 1)]
    [warning] = sheet.read().warnings
    assert "drawn at 2:1" in warning


def test_a_dimension_whose_number_is_no_text_is_known_by_its_arrows(sheet):
    sheet.plate()
    explode(sheet, 0j, 100 + 0j, "")
    assert (sheet.found(), sheet.warning()) == (PLATE, "")


def test_a_number_beside_an_edge_or_a_bend_makes_no_dimension(sheet):
    sheet.lines(*CORNERS.tolist())
    sheet.lines((30, 0), (30, 60), layer="Bend")
    sheet.text("17", 48, 1)
    sheet.text("90", 29, 28, 90)
    assert (sheet.found(), sheet.warning()) == ([(100, 60, 0, 1)], "")


@pytest.mark.parametrize("how", [{"override": {"dimlfac": 2}}, {"text": "200"}])
@pytest.mark.parametrize("rendered", [False, True])
def test_a_sheet_at_half_size_gives_the_size_of_its_dimensions(sheet, how, rendered):
    sheet.frame("1:2")
    sheet.plate(40, 100)
    dimension = sheet.add_linear_dim((40, 90), (40, 100), (140, 100), **how)
    dimension.render() if rendered else dimension.commit()
    assert sheet.found() == [(200, 120, 1, 1)]
    assert "drawn at 1:2" in sheet.warning()
    assert (sheet.found(scale="1:1"), sheet.warning(scale=1)) == (PLATE, "")


def test_a_part_at_true_size_in_an_enlarged_frame_is_not_scaled(sheet):
    sheet.frame("1:2", times=2)
    sheet.plate(40, 100)
    assert sheet.found() == PLATE
    assert "scale 1:2" in sheet.warning()
    sheet.add_linear_dim((40, 90), (40, 100), (140, 100)).render()
    assert (sheet.found(), sheet.warning()) == (PLATE, "")


def test_the_title_block_alone_scales_a_sheet_of_paper_size(sheet):
    sheet.frame("2:1")
    sheet.plate(40, 100)
    assert sheet.found() == [(50, 30, 1, 1)]
    assert "scale 2:1" in sheet.warning()


def test_one_overwritten_dimension_does_not_scale_the_part(sheet):
    sheet.plate()
    sheet.add_linear_dim((0, -10), (0, 0), (100, 0), text="117").render()
    assert sheet.found() == PLATE
    assert "taken as drawn" in sheet.warning()


def test_each_sheet_of_a_file_has_its_own_scale(sheet):
    for x, scale in [(0, "1:1"), (400, "2:1")]:
        sheet.frame(scale, x)
        sheet.plate(x + 40, 100)
    assert sorted(sheet.found()) == [(50, 30, 1, 1), *PLATE]


@pytest.mark.parametrize("evidence", ["frame", "dimension", "third view", "hidden lines"])
def test_a_side_view_is_no_part(sheet, evidence):
    sheet.plate(40, 100)
    sheet.box(170, 100, 3, 60)
    if evidence == "frame":
        sheet.frame()
    elif evidence == "dimension":
        sheet.add_linear_dim((40, 90), (40, 100), (140, 100)).render()
    elif evidence == "third view":
        sheet.box(40, 60, 100, 3)
    else:
        sheet.lines((170, 115), (173, 115), linetype="DASHED")
    assert sheet.found() == PLATE
    assert "side view" in sheet.warning()


def test_a_strip_that_may_be_a_side_view_is_kept_and_the_user_chooses(sheet):
    sheet.plate()
    sheet.box(120, 0, 3, 60)
    assert len(sheet.found()) == 2
    assert "choose the view" in sheet.warning()
    only = [sheet.read().parts[0].key]
    assert (sheet.found(only=only), sheet.warning(only=only)) == (PLATE, "")


def test_a_slanting_view_and_the_symbols_of_a_sheet_are_no_parts(sheet):
    sheet.frame()
    sheet.plate(20, 100)
    sheet.box(140, 100, 3, 60)
    sheet.add_circle((270, 12), 4)
    face = shapely.Polygon([(200, 120), (260, 150), (260, 190), (200, 160)])
    sheet.lines(*face.exterior.coords)
    sheet.lines((200, 120), (197, 122), (197, 162), (257, 192), (260, 190))
    assert sheet.found() == PLATE
    assert {shape.dropped for shape in sheet.read().shapes} == {"", "frame", "side view", "other view"}


def test_a_clean_sheet_gets_no_warning(sheet):
    sheet.frame()
    sheet.plate(40, 100)
    sheet.add_linear_dim((40, 90), (40, 100), (140, 100)).render()
    sheet.add_diameter_dim((60, 120), radius=5, angle=45).render()
    assert (sheet.found(), sheet.warning()) == (PLATE, "")


@pytest.mark.parametrize(
    ("number", "note", "length"), [("200", "", 200), ("3.937", "SCALE 1:1", 100), ("7", "Dimensions in inches", 177.8)]
)
def test_on_paper_the_dimensions_give_the_size_and_thin_lines_are_not_outline(number, note, length):
    thin = [[(0, 0), (0, -12)], [(100, 0), (100, -12)], [(0, -10), (100, -10)], [(100, 40), (100, 60), (80, 60)]]
    strokes = [Stroke(np.array(line, float), "", "#000000", width=0.25) for line in thin]
    strokes += [
        Stroke(side.astype(float), "", "#000000", width=0.5) for side in np.stack([CORNERS[:-1], CORNERS[1:]], 1)
    ]
    labels = [Label(48, -9, number, 3), Label(0, -40, note, 3)]
    drawing = Drawing(strokes, labels, True, 1.0, pages=[(-50, -50, 247, 160)])
    [part] = find_parts(drawing, "pdf", ImportOptions()).parts
    assert (part.outline.polygon.area, part.outline.mm_per_unit) == pytest.approx((5800, length / 100))


def test_the_dots_of_an_exploded_dimension_and_a_box_round_a_tolerance_are_no_parts(sheet):
    sheet.plate()
    explode(sheet, 0j, 100 + 0j, "100", ends="none")
    for x in (0, 100):
        sheet.add_circle((x, -10), 0.6)
    sheet.box(110, 20, 30, 6)
    sheet.text("0.1 A", 115, 21)
    assert sheet.found() == PLATE
    assert "box round a text" in sheet.warning()


def test_a_thick_part_from_three_sides_is_one_part(sheet):
    sheet.plate()
    sheet.box(120, 0, 25, 60)
    sheet.box(0, -45, 100, 25)
    assert sheet.found() == PLATE


def test_the_profile_of_a_bent_part_is_doubted(sheet):
    sheet.plate()
    sheet.ring(shapely.box(120, 0, 150, 2) | shapely.box(120, 0, 122, 60))
    assert "choose the view" in sheet.warning()
