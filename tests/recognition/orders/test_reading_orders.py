import io

import numpy as np
import openpyxl
import pytest

from recognition.errors import InputError
from recognition.orders.directory import Directory, Entry
from recognition.orders.reading import parse_order, read_order
from recognition.outlines import Outline, Part
from recognition.transforms import project, similarity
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


def test_a_row_that_is_taken_for_a_note_is_pointed_out():
    assert "left out: “Lever”" in from_file(b"name;qty\nPlate;1\nLever;").warnings[0]


def test_a_workbook_is_read():
    book = openpyxl.Workbook()
    for row in (["Item", "Qty"], [417, 3.0]):
        book.active.append(row)
    book.save(content := io.BytesIO())
    assert from_file(content.getvalue(), "order.XLSX").quantities == {"a": 3}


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
    with pytest.raises(InputError, match=r"nest.dxf: the shape of 30.0 by 30.0 mm at \(15.0, 15.0\)"):
        from_sheet([SQUARE], shim=np.multiply(SQUARE, 1.005))
