import io
import re
from math import pi

import numpy as np
import pypdfium2
import pytest
import shapely
from pypdf import PdfWriter
from pytest import approx

from recognition.errors import InputError
from recognition.reading.drawings.pdf import read_pdf
from recognition.reading.models import examine
from recognition.reading.sizes import size_of
from tests.pdfs import BRACKET, circle, form, line, pdf, sheet, stream, text

PICTURE = stream("\x80", "/Subtype/Image/Width 1/Height 1/BitsPerComponent 8/ColorSpace/DeviceGray")
X = "/XObject<</X 3 0 R>>"
CLEAR = "/ExtGState<</Clear<</CA 0/ca 0>>>>"
HOLE = circle(35, 60, 3)


def read(data):
    return examine(io.BytesIO(data), "part.PDF")


def parts(contents):
    """Length, width, holes and count of each."""
    return [
        (*(round(side * shape.outline.mm_per_unit, 2) for side in size_of(shape.outline)), holes, shape.count)
        for shape in contents.parts
        for holes in [len(shape.outline.rings) - 1]
    ]


def encrypted(data, password):
    writer = PdfWriter(clone_from=io.BytesIO(data))
    writer.encrypt(password, "owner", algorithm="AES-256")
    writer.write(file := io.BytesIO())
    return file.getvalue()


CUT_FILES = {
    "stroked": pdf(BRACKET + "S"),
    "hairline": pdf("0 w 1 0 0 RG " + BRACKET + "S"),
    "filled": pdf(BRACKET + "f*"),
    "filled and stroked": pdf(".8 g " + BRACKET + "B*"),
    "filled, then stroked": pdf(".8 g " + BRACKET + "f* " + BRACKET + "S"),
    "dashes without gaps": pdf("[3 0] 0 d " + BRACKET + "S [1 1] 0 d " + HOLE + "S"),
    "turned page": pdf(BRACKET + "S", page="/Rotate 90"),
    "larger unit": pdf(".1 0 0 .1 0 0 cm " + BRACKET + "S", page="/UserUnit 10"),
    "page as large as the part": pdf(BRACKET + "S", page="/CropBox[56.7 56.7 283.46 198.42]"),
    "form": pdf("2 0 0 2 0 0 cm /X Do", objects=[form(BRACKET + "S", "/Matrix[0 .5 -.5 0 60 0]")], resources=X),
    "invisible paint": pdf(BRACKET + "S /Clear gs " + HOLE + "B", resources=CLEAR),
    "invisible form": pdf(BRACKET + "S /Clear gs /X Do", objects=[form(HOLE + "S")], resources=X + CLEAR),
    "logo": pdf(BRACKET + "S 20 0 0 20 200 9 cm /X Do", objects=[PICTURE], resources=X),
    "text": pdf(BRACKET + "S " + text(25, 45, "OBO")),
    "shading": pdf(
        BRACKET + "W* n /S sh",
        resources="/Shading<</S<</ShadingType 2/ColorSpace/DeviceGray/Coords[0 0 200 0]"
        "/Function<</FunctionType 2/Domain[0 1]/N 1>>>>>>",
    ),
    "locked against editing": encrypted(pdf(BRACKET + "S"), ""),
    "wrong index": b"From a mail program\r\n" + pdf(BRACKET + "S").replace(b"0000000", b"0000001"),
}


@pytest.mark.parametrize("name", CUT_FILES)
def test_a_cut_file_gives_its_part_and_no_warning(name):
    contents = read(CUT_FILES[name])
    assert (parts(contents), contents.warnings) == ([(80, 50, 2, 1)], ())
    outline = contents.parts[0].outline
    assert outline.polygon.area * outline.mm_per_unit**2 == approx(2500 - 25 * pi, rel=1e-4)


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_what_is_read_is_what_a_viewer_draws(turn):
    inner = form("q " + circle(40, 40, 25) + "W n " + BRACKET + "f Q", "/Matrix[1 .2 0 1 5 0]")
    content = "q 0 0 70 55 re W n .9 0 0 .9 3 0 cm /X Do Q " + line((70, 9), (99, 60), (99, 9), (70, 60)) + "f"
    data = pdf(content, objects=[inner], resources=X, page=f"/Rotate {turn}/CropBox[20 10 270 200]")
    shade = pypdfium2.PdfDocument(data)[0].render(grayscale=True).to_numpy().squeeze()
    drawing = read_pdf(data)
    (left, _, _, top), (down, across) = drawing.pages[0], np.indices(shade.shape) + 0.5
    found = shapely.contains_xy(shapely.union_all([fill.area for fill in drawing.fills]), left + across, top - down)
    assert (shade == 0).sum() > 5000
    assert found[shade == 0].all()
    assert not found[shade == 255].any()
    assert "hides some" in drawing.warnings[-1]


def test_layers_have_roles_and_those_that_are_off_are_not_cut():
    layers = ["<</Type/OCG/Name(Old)>>", "<</Type/OCG/Name<FEFF00470072006100760075007200DC>>>"]
    content = f"{BRACKET}S /OC/A BDC {HOLE}S EMC /OC/B BDC {circle(60, 30, 3)}S EMC /X Do"
    contents = read(
        pdf(
            content,
            objects=[form(circle(70, 30, 3) + "S", "/OC 4 0 R"), *layers],
            resources=X + "/Properties<</A 4 0 R/B 5 0 R>>",
            root="/OCProperties<</OCGs[4 0 R 5 0 R]/D<</OFF[4 0 R]>>>>",
        )
    )
    assert parts(contents) == [(80, 50, 2, 1)]
    assert {layer.name: layer.role for layer in contents.layers} == {"": "cut", "GravurÜ": "mark", "Old": "ignore"}


def test_letters_are_gathered_into_runs():
    content = text(10, 10, "SCALE 1:2") + text(60, 10, "\xd8") + text(62.8, 10, "6.5") + text(9, 50, "80", "0 1 -1 0")
    labels = {label.text: label for label in read_pdf(pdf(content + BRACKET + "S")).labels}
    assert set(labels) == {"SCALE 1:2", "Ø6.5", "80"}
    upright = labels["80"]
    assert np.array([upright.x, upright.y, upright.height, upright.width]) * 25.4 / 72 == approx(
        [9, 50, 3.5, 3.9], 0.02
    )
    assert upright.angle == approx(pi / 2)


def test_autocads_lettering_is_text_and_no_hole():
    comment = "/Annots[<</Subtype/Square/T(AutoCAD SHX Text)/Contents(O)/Rect[91 161 108 179]>>]"
    data = pdf(BRACKET + HOLE + "S", page=comment)
    assert parts(read(data)) == [(80, 50, 2, 1)]
    assert [label[:3] for label in read_pdf(data).labels] == [(91, 161, "O")]


def test_each_page_gives_its_parts_and_a_scanned_one_is_named():
    scan = "290 0 0 200 0 0 cm /X Do"
    contents = read(pdf(BRACKET + "S", scan, "20 20 30 25 re S", BRACKET + "S", objects=[PICTURE], resources=X))
    assert parts(contents) == [(80, 50, 2, 2), (30, 25, 0, 1)]
    assert contents.warnings == ("a scan or picture on page 2 was left out; check that no part is missing",)


def test_a_sheet_gives_its_main_view_at_its_real_size():
    assert parts(read(pdf(sheet(), sheet(circle(45, 45, 15) + "20 20 80 50 re ")))) == [
        (160, 100, 1, 1),
        (160, 100, 2, 1),
    ]


def arrow(tip, way):
    corners = (tip + way * each for each in (0, -3 + 0.5j, -3 - 0.5j))
    return line(*((each.real, each.imag) for each in corners)) + "f "


def dimension(left, right, y, words, outside=False):
    """It has its arrows outside and its number to the left, if it is short."""
    beyond, way = (10, -1) if outside else (0, 1)
    lines = "".join(line((x, y - 9), (x, y + 2)) for x in (left, right)) + line((left - beyond, y), (right + beyond, y))
    place = left - 9 if outside else (left + right) / 2 - 2
    return lines + "S " + arrow(complex(left, y), -way) + arrow(complex(right, y), way) + text(place, y + 1, words)


def boxed(views, **more):
    """A sheet with the paper's edge drawn, a logo, no stated scale, and its title block apart from the frame."""
    block = "15 5 270 20 re " + line((15, 15), (285, 15)) + line((150, 5), (150, 25)) + "S "
    titles = "".join(text(x, y, "Title") for x in (20, 155) for y in (8, 18))
    logo = line((15, 195), (25, 195), (20, 205)) + "s "
    return pdf("0 0 297 209.9 re 15 30 270 160 re S " + block + titles + logo + "1 0 0 1 30 50 cm " + views, **more)


WIDTH_AND_THICKNESS = dimension(20, 100, 80, "40") + dimension(116, 120, 80, "2", outside=True)


def test_a_frame_within_the_papers_edge_and_dimensions_in_one_row_are_understood():
    contents = read(boxed(BRACKET + "S " + WIDTH_AND_THICKNESS))
    assert (parts(contents), contents.warnings) == ([(40, 25, 2, 1)], ())


@pytest.mark.parametrize("words", ["16", "R8"])
def test_a_leader_to_a_circle_gives_the_scale_and_its_drawn_sign_is_no_part(words):
    way = (3 + 4j) / 5
    leader = line((50, 50), (68, 74)) + line((68, 74), (82, 74)) + circle(72, 76, 1.2) + "S "
    views = circle(50, 50, 16) + circle(50, 50, 8) + leader + arrow(50 + 50j + 16 * way, -way) + text(74, 75, words)
    assert parts(read(boxed(views))) == [(16, 16, 1, 1)]


def test_a_sheet_whose_main_view_is_not_lines_says_so():
    assert "not as a picture" in read(boxed(WIDTH_AND_THICKNESS)).problem
    assert "longer than the part" in read(boxed("116 20 4 50 re S " + WIDTH_AND_THICKNESS)).warnings[-1]


def shaded(outlines, box="90 0 0 60 15 15"):
    """A grey picture that shows within these outlines."""
    return f"q {outlines}W* n {box} cm /X Do Q "


def test_a_loop_that_is_shaded_inside_is_no_hole():
    views = shaded(BRACKET) + BRACKET + HOLE + circle(88, 30, 7) + "S " + WIDTH_AND_THICKNESS
    contents = read(boxed(views, objects=[PICTURE], resources=X))
    assert parts(contents) == [(40, 25, 2, 1)]
    assert contents.parts[0].outline.polygon.area == approx(read(pdf(BRACKET + "S")).parts[0].outline.polygon.area)
    assert ["and 1 more is shaded inside" in warning for warning in contents.warnings] == [True]


def test_a_photo_that_was_traced_over_closes_no_hole():
    contents = read(pdf(shaded("0 0 200 200 re ") + BRACKET + "S", objects=[PICTURE], resources=X))
    assert (parts(contents), contents.warnings) == ([(80, 50, 2, 1)], ())


def test_a_side_view_is_not_taken_silently_for_a_face_that_is_a_picture():
    views = shaded(BRACKET) + "20 110 80 4 re S " + dimension(20, 100, 80, "80")
    assert "only a picture" in read(boxed(views, objects=[PICTURE], resources=X)).warnings[-1]


def test_a_sheet_without_dimensions_is_known_by_the_title_block_beside_its_frame():
    contents = read(boxed(BRACKET + "S "))
    assert parts(contents) == [(80, 50, 2, 1)]
    assert ["its size on paper" in warning for warning in contents.warnings] == [True]


def test_a_sheet_whose_text_is_fills_gives_its_view_and_doubts_the_size():
    def letters(found):
        x, y = float(found[1]), float(found[2])
        return "".join(line((at, y), (at + 2, y), (at + 1, y + 1), (at, y + 3)) + "f " for at in (x, x + 3, x + 6))

    contents = read(pdf(re.sub(r"BT .*? (\S+) (\S+) Tm .*? ET ", letters, sheet())))
    assert parts(contents) == [(80, 50, 2, 1)]
    assert any("its size on paper" in warning for warning in contents.warnings)


@pytest.mark.parametrize(
    ("views", "length", "warning"),
    [
        (text(150, 20, "SCALE 1:2") + text(150, 30, "A3"), 160, "the sheet is A3"),
        (text(150, 20, "SCALE 1:1") + text(150, 30, "NOT TO SCALE"), 80, "its size on paper"),
        (dimension(20, 100, 80, "6.299") + dimension(20, 50, 95, "2.362"), 160, "drawn at 1:2"),
        (WIDTH_AND_THICKNESS + dimension(20, 50, 95, "15") + dimension(20, 100, 12, "500"), 40, "by a break"),
    ],
    ids=["printed to fit", "not to scale", "inches", "shortened by a break"],
)
def test_a_scale_in_doubt_is_named(views, length, warning):
    contents = read(boxed(BRACKET + "S " + views))
    assert parts(contents)[0][0] == length
    assert warning in contents.warnings[0]


@pytest.mark.parametrize(
    ("more", "warning"),
    [
        ({"page": "/Annots[<</Subtype/Circle/Rect[90 160 110 180]>>]"}, "added as comments"),
        ({"resources": "/ExtGState<</M<</SMask<</S/Alpha/G 3 0 R>>>>>>", "objects": [form("")]}, "soft mask"),
    ],
)
def test_what_is_passed_over_is_named(more, warning):
    assert warning in read(pdf(BRACKET + "S", **more)).warnings[0]


def test_text_in_outline_is_named():
    assert "drawn in outline" in read(pdf(BRACKET + "S 1 Tr " + text(40, 25, "A"))).warnings[0]


def test_a_table_is_no_part():
    rows = "".join(text(x, y, "M3") for x in (22, 60, 100) for y in range(22, 100, 8))
    contents = read(pdf("20 20 100 80 re S " + rows))
    assert (contents.parts, [shape.dropped for shape in contents.shapes]) == ([], ["table"])


def multiplying():
    forms = [form("/X Do " * 9, f"/Resources<</XObject<</X {number + 4} 0 R>>>>") for number in range(9)]
    return pdf("/X Do", objects=[*forms, form(HOLE + "S")], resources=X)


REFUSED = {
    "is a scan": lambda: pdf("290 0 0 200 0 0 cm /X Do " + text(9, 9, "recognised"), objects=[PICTURE], resources=X),
    "no lines": lambda: pdf(text(9, 9, "Invoice")),
    "needs a password": lambda: encrypted(pdf(BRACKET + "S"), "secret"),
    "damaged": lambda: pdf(BRACKET + "S")[:300],
    "no PDF": lambda: b"<html>Not found</html>",
    "limit of 100": lambda: pdf(*[""] * 101),
    "over 30 MB": lambda: pdf(" " * 31_000_000),
    "250,000 entities": multiplying,
    "contain themselves": lambda: pdf("/X Do", objects=[form("/X Do")], resources=X),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals_name_their_cause(cause):
    with pytest.raises(InputError, match=f"^part.PDF: .*{cause}"):
        read(REFUSED[cause]())
