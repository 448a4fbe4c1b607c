"""The faces of parts in drawings."""

import io

import numpy as np
import pytest
from ezdxf.enums import TextEntityAlignment
from pytest import approx

from recognition.geometry.transforms import project
from recognition.reading.models import examine
from recognition.reading.options import ImportOptions
from recognition.reading.sizes import in_unit
from tests.pdfs import BRACKET, pdf, text

ETCH = {"layer": "ETCH"}
TICK = np.array([(40, 30), (45, 25), (55, 40)])


def ink(outline):
    """Where the face is white, in the drawing's coordinates."""
    pixels = outline.face.pixels()
    return project(outline.face.model_from_pixels(pixels.shape), np.argwhere(pixels > 127)[:, ::-1].astype(float))


def bounds(outline):
    return (*ink(outline).min(0), *ink(outline).max(0))


def ink_area(outline):
    pixels = outline.face.pixels()
    return pixels.sum() / 255 * np.linalg.det(outline.face.model_from_pixels(pixels.shape))


def only(contents):
    [shape] = contents.parts
    return shape.outline


def svg(body, **options):
    plate = '<rect width="100" height="60" fill="none" stroke="black" stroke-width=".1"/>'
    page = f'<svg xmlns="http://www.w3.org/2000/svg" width="100mm" viewBox="0 0 100 60">{plate}{body}</svg>'
    return only(examine(io.BytesIO(page.encode()), "part.svg", ImportOptions.from_json(options)))


def test_an_etched_line_is_two_pixels_wide_and_in_its_place(sheet):
    sheet.plate(200, 100)
    sheet.lines((240, 110), (290, 110), **ETCH)
    outline = only(sheet.read())
    assert (outline.face.kind, outline.face.box) == ("marks", (200, 100, 300, 160))
    assert outline.face.pixels().shape == (307, 512)
    assert outline.face.pixels()[:, 300].sum() / 255 == approx(2, abs=0.4)
    assert bounds(outline) == approx((240, 110, 290, 110), abs=0.3)
    assert in_unit(outline, "in").face == outline.face
    assert only(sheet.read(face=False)).face is None


def test_marks_show_only_on_the_material(sheet):
    sheet.plate()
    sheet.lines((-10, 20), (110, 20), **ETCH)
    assert np.hypot(*(ink(only(sheet.read())) - (20, 20)).T).min() == approx(5, abs=0.3)


@pytest.mark.parametrize("layer", ["BEND", "Center marks", "DIMENSIONS", "Construction", "HIDDEN", "Hatch", "NOTES"])
def test_what_the_real_part_does_not_show_is_no_face(sheet, layer):
    sheet.plate()
    sheet.lines(*TICK, layer=layer)
    sheet.add_text("A", height=8, dxfattribs={"layer": layer, "insert": (60, 20)})
    assert only(sheet.read()).face is None


def test_axes_bends_and_notes_among_the_cut_lines_are_no_face(sheet):
    sheet.plate()
    sheet.lines((12, 20), (28, 20))
    sheet.lines((50, 0), (50, 60))
    sheet.lines((70, 2), (70, 58))
    sheet.lines(*TICK, linetype="DASHED", **ETCH)
    sheet.text("QTY 4", 30, 40)
    sheet.text("3 mm", 30, 50)
    sheet.text("Runs off the part", 90, 10)
    assert only(sheet.read()).face is None


def test_open_lines_on_a_part_are_marks_in_a_cut_file_but_not_on_a_drawing_sheet(sheet):
    sheet.plate(50, 80)
    sheet.lines((90, 105), (95, 120), (100, 105), (105, 120))
    assert bounds(only(sheet.read())) == approx((90, 105, 105, 120), abs=0.3)
    sheet.frame()
    assert only(sheet.read()).face is None


def test_a_layer_of_text_can_be_set_to_mark(sheet):
    sheet.plate()
    sheet.add_text("H", height=10, dxfattribs={"layer": "TEXT", "insert": (50, 20)})
    assert ("TEXT", "ignore") in [(group.name, group.role) for group in sheet.read().layers]
    assert bounds(only(sheet.read(layers={"text": "mark"})))[1::2] == approx((20, 30), abs=0.3)


def heavy_corner(outline):
    """The signs of the way from the middle of the ink's box to its centre of mass. An L is heavy at its heel."""
    points = ink(outline)
    return tuple(np.sign(points.mean(0) - (points.min(0) + points.max(0)) / 2))


@pytest.mark.parametrize(
    ("style", "corner"),
    [({}, (-1, -1)), ({"rotation": 90}, (1, -1)), ({"text_generation_flag": 2}, (1, -1))],
    ids=["level", "turned", "backward"],
)
def test_dxf_lettering_is_turned_and_mirrored_as_drawn(sheet, style, corner):
    sheet.plate()
    sheet.add_text("L", height=10, dxfattribs={"insert": (50, 30)} | ETCH | style)
    assert heavy_corner(only(sheet.read())) == corner


@pytest.mark.parametrize("kind", ["TEXT", "MTEXT", "ATTRIB"])
def test_centred_dxf_lettering_lies_about_its_anchor(sheet, kind):
    sheet.plate()
    if kind == "MTEXT":
        sheet.add_mtext("HIH", {"char_height": 10, "insert": (60, 30), "attachment_point": 5} | ETCH)
    elif kind == "TEXT":
        sheet.add_text("HIH", height=10, dxfattribs=ETCH).set_placement((60, 30), align=TextEntityAlignment.MIDDLE)
    else:
        sheet.document.blocks.new("TAG").add_attdef("REV", (-50, 10), "unset", height=5, dxfattribs=ETCH)
        attribute = sheet.add_blockref("TAG", (60, 30)).add_attrib("REV", "HIH", dxfattribs={"height": 10} | ETCH)
        attribute.set_placement((60, 30), align=TextEntityAlignment.MIDDLE_CENTER)
    left, low, right, high = bounds(only(sheet.read()))
    assert ((left + right) / 2, low, high) == approx((60, 25, 35), abs=0.4)


def test_svg_lettering_stands_upright_with_y_down():
    outline = svg('<text x="50" y="40" font-size="20">L</text>')
    assert bounds(outline)[1::2] == approx((25.6, 40), abs=0.3)
    assert heavy_corner(outline) == (-1, 1)
    assert svg('<text x="50" y="40" fill="none">L</text>').face is None
    assert svg('<text x="50" y="40" fill="red">L</text>', colours={"#ff0000": "ignore"}).face is None


@pytest.mark.parametrize("group", ['id="engrave"', 'id="engrave" stroke="black" stroke-width=".1"', ""])
def test_filled_engraving_is_filled(group):
    outline = svg(f'<g {group}><path d="M20 10h10v20h20v10h-30z"/></g>')
    assert (len(outline.rings), ink_area(outline)) == (1, approx(500, rel=0.06))


def test_pdf_lettering_is_kept_unless_it_is_invisible():
    shown, unseen = (
        only(examine(io.BytesIO(pdf(BRACKET + "S " + mode + text(25, 45, "L"))), "a.pdf")) for mode in ("", "3 Tr ")
    )
    assert (heavy_corner(shown), unseen.face) == ((-1, -1), None)
    assert np.array(bounds(shown)[:2]) * shown.mm_per_unit == approx((25.2, 45), abs=0.4)


def counts(sheet):
    return [(shape.count, shape.outline.face is not None) for shape in sheet.read().parts]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["A", "B", "A"], [(2, True), (1, True)]),
        (["REV 1", "REV 2"], [(1, True), (1, True)]),
        (["4711", "4711", "4712", "4712"], [(2, True), (2, True)]),
        (["P-100", "P-200"], [(1, True), (1, True)]),
        (["SN 0098", "SN 0099", "SN 0100"], [(3, False)]),
        (["1/3", "2/3", "3/3"], [(3, False)]),
        (["A|17", "B|18", "A|19"], [(2, True), (1, True)]),
        (["BRACKET", "", ""], [(3, False)]),
    ],
    ids=str,
)
def test_lettering_tells_copies_apart_unless_it_only_counts_them(sheet, labels, expected):
    for number, label in enumerate(labels):
        sheet.plate(120 * number)
        for row, line in enumerate(label.split("|")):
            sheet.text(line, 120 * number + 40, 20 + 10 * row, rotation=30 * number)
    assert counts(sheet) == expected
    assert len({shape.key for shape in sheet.read().parts}) == len(expected)
    assert [shape.count for shape in sheet.read(face=False).parts] == [len(labels)]


def test_etched_lines_tell_copies_apart_however_they_are_turned(sheet):
    cross = [(40, 30), (50, 30), (45, 30), (45, 40)]
    marks = [TICK, TICK[:, ::-1] + (18, -15), cross, np.add(TICK, (40, -20)), [], TICK]
    for number, mark in enumerate(marks):
        sheet.plate(120 * number)
        sheet.lines(*np.add(np.reshape(mark, (-1, 2)), (120 * number, 0)), **ETCH)
    assert counts(sheet) == [(3, True), (1, True), (1, True), (1, False)]


def test_many_copies_that_all_differ_in_their_lines_carry_a_running_number(sheet):
    for number in range(6):
        sheet.plate(120 * number)
        sheet.lines((120 * number + 40, 30), (120 * number + 45 + number, 30), **ETCH)
    assert counts(sheet) == [(6, False)]
