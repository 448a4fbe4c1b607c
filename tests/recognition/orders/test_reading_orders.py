import io

import ezdxf
import numpy as np
import openpyxl
import pytest
import shapely

from recognition.errors import InputError
from recognition.geometry.outlines import Outline, Part
from recognition.geometry.transforms import project, similarity
from recognition.orders.directory import Directory, Entry
from recognition.orders.reading import parse_order, read_order
from recognition.reading.models import examine
from tests.samples import BRACKET, dxf, moved

DIRECTORY = Directory(
    [Entry("a", "Träger", "00417"), Entry("b", "Plate 2", "1"), Entry("c", "Plate"), Entry("d", "Rib 7")]
)
SQUARE = [(0, 0), (30, 0), (30, 30), (0, 30)]
OTHER_HAND = [(-x, y) for x, y in BRACKET]


def from_file(content, name="order.csv", parts=(), directory=DIRECTORY):
    return read_order(io.BytesIO(content), directory, lambda: parts, name)


@pytest.mark.parametrize(
    "line", ["4 x Träger", "4x träger", "Träger, 4", "Träger\t4", "Träger x4", "4 pcs 00417", "417;4", "4 träger.dxf"]
)
def test_a_typed_line_may_take_many_forms(line):
    assert parse_order(f"\n{line}\nRib 7\n2 x Rib 7", DIRECTORY).quantities == {"a": 4, "d": 3}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Plate 2", "“2 x Plate” or “1 x Plate 2”"),
        ("Rib 7\n3 x Lever\nCam", "line 2: no part is called “Lever”.*Line 3"),
        ("0 x Plate", "no parts"),
        ("2000000 x Plate", "up to"),
    ],
)
def test_an_unclear_line_refuses_the_whole_order(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_order(text, DIRECTORY)


@pytest.mark.parametrize(
    "table",
    [
        "Order 12\n\nNo.;Part;Qty\n1;Träger;1 200\n2;Rib 7;2,00\n;Total;1202\nThank you",
        'Part number,Name,Quantity\n417,,"1,200.00"\n,Rib 7,1 pcs\n,RIB 7,1\n,Plate,0',
        "No\tDescription\tPcs\n1\tTräger\t1200\n2\tRib 7\t2",
    ],
)
def test_a_table_is_read_as_people_write_it(table):
    assert from_file(table.encode()).quantities == {"a": 1200, "d": 2}


def test_a_quote_that_is_not_closed_swallows_no_rows():
    with pytest.raises(InputError, match="line 2 has a quote"):
        from_file(b'Part,Qty,Note\nPlate,1,"5 inch\nRib 7,4,\n')
    assert from_file(b'Part,Qty,Note\nRib 7,4,\nPlate,1,"two\nlines"').quantities == {"c": 1, "d": 4}


def test_a_quantity_beside_a_total_quantity_is_not_taken_in_silence():
    assert from_file(b"Part,Total qty\nPlate,20").quantities == {"c": 20}
    with pytest.raises(InputError, match="Total qty"):
        from_file(b"Part,Qty,Total qty\nPlate,2,20")


def test_a_row_that_was_sorted_above_the_headings_counts():
    assert from_file("Order,12\nTräger,4\nPart,Qty\nPlate,1".encode()).quantities == {"a": 4, "c": 1}


def test_a_row_that_is_taken_for_a_note_is_pointed_out():
    assert "left out: “Lever”" in from_file(b"name;qty\nPlate;1\nLever;").warnings[0]


def workbook(hidden=(), **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return from_file(content.getvalue(), "order.XLSX")


STEEL = [["Item", "Qty"], [417, 3.0]]


def test_all_worksheets_add_up():
    order = workbook(Steel=STEEL, Brass=[["Qty", "Part"], [60, "Rib 7"], [1, "Träger"]])
    assert (order.quantities, order.warnings) == (
        {"a": 4, "d": 60},
        ("the worksheets “Steel” and “Brass” were added up",),
    )


def test_a_worksheet_that_is_left_out_is_pointed_out():
    order = workbook(["Old"], Cover=[["Page", 1]], Steel=STEEL, Old=STEEL)
    assert (
        order.quantities == {"a": 3}
        and "“Cover”" in order.warnings[0]
        and "hidden worksheet “Old”" in order.warnings[1]
    )


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([["Rib 7", 60]], "“More” lists parts, but has no row of headings"),
        ([["60 x Rib 7"]], "“More” lists parts"),
        ([["Part", "Qty"], ["Lever", 1]], "“More”: line 2: no part is called"),
        ([["Note", "Part", "Qty"], ["60 x Rib 7"]], "“More”: line 2: .*not under their headings"),
    ],
)
def test_an_unclear_worksheet_refuses_the_whole_order(rows, cause):
    with pytest.raises(InputError, match=cause):
        workbook(Steel=STEEL, More=rows)


@pytest.mark.parametrize(
    "cells",
    [
        "Part|Qty\nTräger|4\nPlate|2",
        "Order 12\n\nPos.|Qty|Part|Material\n1|4|Träger|S235\n2|2|Plate|S235\n|6|Total",
        "Item|Description|Qty\n10|Träger|4\n20|Plate|2",
        "1|Träger|4\n2|Plate|2",
        "1|Plate|2\r\n2|Träger|4\r\n",
        "30|4|Träger\n40|2|Plate",
        "1.|00417|Träger|4|S235\n2.||Plate|2|",
        "Pos|Teil|Menge\n1|Träger|4\n2|Plate|2",
        "Teil|Menge\nTräger|4\nPlate|2",
        "4|x|Träger\n2|x|Plate",
    ],
)
@pytest.mark.parametrize("delimiter", "\t;")
def test_pasted_cells_may_have_headings_and_positions(cells, delimiter):
    assert parse_order(cells.replace("|", delimiter), DIRECTORY).quantities == {"a": 4, "c": 2}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("4\tTräger\t3\n2\tPlate\t5", "unclear which columns"),
        ("4 x Träger\nPart, Qty\nPlate, 2", "line 2: no part is called"),
        ("1\tTräger\t4\n2\tLever\t2", "line 2: no part is called “Lever”"),
    ],
)
def test_unclear_cells_refuse_the_whole_order(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_order(text, DIRECTORY)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-be"])
def test_a_text_file_is_read_as_notepad_saves_it(encoding):
    directory = Directory.of_names(["Größe", "Träger"])
    order = from_file("4 x Größe\r\n2 x Träger\r\n".encode(encoding), "order.txt", directory=directory)
    assert order.quantities == {"Größe": 4, "Träger": 2}


def test_a_guessed_encoding_is_named_with_an_unknown_part():
    with pytest.raises(InputError, match=r"no part is called “Größe”.*The file was read as"):
        from_file("4 x Größe".encode("cp1252"), "order.txt")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("name;qty\nPlate;1.200", "line 2: .*two ways"),
        ("name;qty\nPlate;2,5", "not a quantity"),
        ("name;qty\nPlate;", "quantity is missing"),
        ("name;qty\nPlate;1\n;4", "line 3: it names no part"),
        ("sku;name;qty\n00417;Plate;1", "could mean Plate and Träger"),
        ("sku;name;qty\n00417-B;Träger;1", "has the number 00417, not 00417-B"),
        ("name;price\nPlate;1", "head one column quantity"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_place(table, cause):
    with pytest.raises(InputError, match=f"order.csv: .*{cause}"):
        from_file(table.encode())


def from_sheet(rings, reversible=True, **drawings):
    parts = [Part(name, (Outline((np.array(ring, float),), True, 1.0),), reversible) for name, ring in drawings.items()]
    return from_file(dxf(*rings), "nest.dxf", parts, Directory.of_names(drawings))


def test_a_nested_sheet_counts_its_parts_however_they_lie():
    turned = project(similarity(1, 37, (300, 0)), np.array(BRACKET, float)).tolist()
    order = from_sheet([BRACKET, turned, moved(OTHER_HAND, 600), moved(SQUARE, 100)], bracket=BRACKET, shim=SQUARE)
    assert (order.quantities, order.warnings) == ({"bracket": 3, "shim": 1}, ())


def test_on_a_sheet_hands_stay_apart_and_equal_outlines_are_pointed_out():
    sheet = [BRACKET, moved(OTHER_HAND, 200), moved(OTHER_HAND, 400)]
    assert from_sheet(sheet, False, left=BRACKET, right=OTHER_HAND).quantities == {"left": 1, "right": 2}
    assert "left and right have the same outline" in from_sheet(sheet, left=BRACKET, right=OTHER_HAND).warnings[0]


def test_the_edge_of_the_sheet_is_no_part():
    edge = [(-20, -20), (300, -20), (300, 100), (-20, 100)]
    assert from_sheet([edge, BRACKET, moved(BRACKET, 100)], bracket=BRACKET).quantities == {"bracket": 2}


def test_a_shape_of_another_size_is_no_part():
    cause = r"nest.dxf: the shape of 30.0 by 30.0 mm at \(15.0, 15.0\).* shim, which is 30.15 by 30.15 mm, not 30.00 by"
    with pytest.raises(InputError, match=cause):
        from_sheet([SQUARE], bracket=BRACKET, shim=np.multiply(SQUARE, 1.005))


@pytest.mark.parametrize("corners", ["round", "mitre", "bevel"])
def test_paths_that_are_offset_for_the_kerf_count_as_their_drawings(corners):
    paths = [shapely.Polygon(ring).buffer(0.1, join_style=corners) for ring in (BRACKET, moved(SQUARE, 200))]
    wider = shapely.Polygon(SQUARE).buffer(0.1, join_style=corners).exterior.coords[:-1]
    order = from_sheet([path.exterior.coords[:-1] for path in paths], bracket=BRACKET, shim=SQUARE, wider=wider)
    assert order.quantities == {"bracket": 1, "shim": 1}
    assert "0.10 mm outside the drawings" in order.warnings[0]


def test_holes_shrink_by_the_kerf_that_the_edge_grows_by():
    assert washers_in(washers((0, 30.15), (5, 12.85)), 5).quantities == {"washer": 1}
    with pytest.raises(InputError, match="none of the catalogue's"):
        washers_in(washers((0, 30.15), (5, 13)), 5)


def washers(*circles):
    drawing = ezdxf.new(units=ezdxf.units.MM)
    for centre, diameter in circles:
        drawing.modelspace().add_circle((centre.real, centre.imag), diameter / 2)
    drawing.write(text := io.StringIO())
    return text.getvalue().encode()


def washers_in(sheet, offset=0):
    [washer] = examine(io.BytesIO(washers((0, 30), (offset, 13))), "washer.dxf").parts
    return from_file(sheet, "nest.dxf", [Part("washer", (washer.outline,))], Directory.of_names(["washer"]))


@pytest.mark.parametrize("offset", [0, 0.2, 3, 7])
def test_copies_of_a_washer_count_wherever_they_lie(offset):
    rng = np.random.default_rng(0)
    for place in (211.1 + 80j, *rng.uniform(60, 3000, (4, 2)).round(1) @ (1, 1j)):
        turn = np.exp(1j * rng.uniform(0, 7))
        sheet = washers((place, 30), (place + offset * turn, 13), (20 + 20j, 30), (20 + 20j + offset / turn, 13))
        assert washers_in(sheet, offset).quantities == {"washer": 2}


@pytest.mark.parametrize(
    ("holes", "difference"),
    [([(0, 13.2)], "a hole of 13.00 mm, not 13.20"), ([], "1 hole, not 0"), ([(1, 13)], "a hole .* in another place")],
)
def test_a_shape_that_matches_nothing_is_compared_with_the_nearest_part(holes, difference):
    with pytest.raises(InputError, match=f"The nearest is washer, which has .*{difference}"):
        washers_in(washers((0, 30), *holes))
