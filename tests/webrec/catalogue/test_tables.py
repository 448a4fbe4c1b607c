import io

import openpyxl
import pytest

from recognition.errors import InputError
from recognition.orders.quantities import as_quantity
from recognition.reading.tables import read_rows
from tests.samples import BRACKET, dxf, moved, zipped
from webrec.catalogue.models import SourceFile
from webrec.catalogue.tables import read_table

EXPECTED = {"number": "00417", "name": "Träger, groß", "tags": ["steel", "left"], "details": {"Dicke": "2,5"}}


def workbook(*rows, formats=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell, pattern in formats:
        book.active[cell].number_format = pattern
    book.save(content := io.BytesIO())
    return content.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("before", ["", "Parts list\r\n\r\n"])
def test_a_csv_reads_the_same_however_it_was_saved(encoding, delimiter, before):
    lines = ["File|Part No.|Name|Tags|Dicke", 'a.dxf|00417|"Träger, groß"|"steel; left"|"2,5"', "||||"]
    [row] = read_table((before + "\r\n".join(lines).replace("|", delimiter)).encode(encoding), "parts.csv").rows
    assert (row.key, row.values) == ("a.dxf", EXPECTED)


def test_an_encoding_that_had_to_be_guessed_is_pointed_out():
    text = "file;name\na;Кронштейн\nb;Прокладка"
    assert "Кронштейн" in read_table(text.encode("cp1251"), "parts.csv").warning
    assert read_table(text.encode(), "parts.csv").warning == ""


@pytest.mark.parametrize(
    ("value", "pattern", "shown"),
    [
        *[("00417", "@", "00417"), (417, "00000", "00417"), (417, r"00\-0000", "00-0417"), (123456, "000", "123456")],
        *[(1200.1, "0.00", "1200.10"), (1200, "0.00", "1200.00"), (12.1, "0000.000", "0012.100")],
        *[(1200.1, "#,##0.00_);[Red](#,##0.00)", "1200.10"), (1200100, r"0000\.000", "1200.100")],
        *[(417, '"P-"0000', "P-0417"), (1200.125, "0.00", "1200.125"), (1200.1, "General", "1200.1")],
    ],
)
def test_a_workbook_keeps_the_zeros_that_it_shows(value, pattern, shown):
    [row] = read_table(workbook(["file", "number"], ["a", value], formats=[("B2", pattern)]), "parts.xlsx").rows
    assert row.values == {"number": shown}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a,b\n1,2", "no row of headings"),
        (b"file,name\na,x\nA,y", "lines 2 and 3"),
        (b"file,name\na,x,y", "line 2 has more cells"),
        (b"file;number\na;4,01234E+12", "format them as text"),
        (b"file,Name,part name\na,x,y", "two columns"),
        (b"PK\x03\x04 cut short", "damaged"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_place(content, cause):
    with pytest.raises(InputError, match=f"parts.csv: .*{cause}"):
        read_table(content, "parts.csv")


@pytest.mark.django_db
@pytest.mark.parametrize("table_first", [True, False])
def test_a_table_describes_parts_whichever_is_read_first(catalogue, upload, browser, table_first):
    files = [
        ("parts.csv", b"file;number;name;tags\nA.DXF;007;Bracket;steel\nmissing;008;;"),
        ("in/a.dxf", dxf(BRACKET)),
    ]
    done = upload(dict(files if table_first else files[::-1]))
    assert list(catalogue.parts.values_list("name", "number", "tags__name")) == [("Bracket", "007", "steel")]
    assert "1 row fits no single part" in browser.get(done.files.get(kind="table").get_absolute_url()).text


@pytest.mark.django_db
def test_without_a_file_column_a_part_is_known_by_its_number_or_else_its_name(catalogue, upload):
    upload({"007.dxf": dxf(BRACKET), "lever.dxf": dxf(BRACKET), "clip.dxf": dxf(BRACKET)})
    upload({"parts.csv": b"name,number\nBracket,007\nLever,008\nClip,009\nClip,010"})
    assert dict(catalogue.parts.values_list("name", "number")) == {"Bracket": "007", "Lever": "008", "clip": ""}


REVISED = dxf(BRACKET, holes=[(10, 10, 4)])


def numbers(catalogue):
    return dict(catalogue.parts.values_list("name", "number"))


@pytest.mark.django_db
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("drawing", [{"bracket.dxf": REVISED}, {"new.zip": zipped({"b/bracket.dxf": REVISED})}])
@pytest.mark.parametrize("table", [b"file,number\nbracket.dxf,B\nclip,C", b"name,number\nbracket,B\nclip,C"])
def test_a_table_is_about_the_drawings_that_came_with_it(catalogue, upload, order, drawing, table):
    upload({"bracket.dxf": dxf(BRACKET), "clip.dxf": dxf(BRACKET), "parts.csv": b"file,number\nbracket,A"})
    upload(dict([*drawing.items(), ("parts.csv", table)][::order]))
    assert list(catalogue.parts.order_by("id").values_list("number", flat=True)) == ["A", "C", "B"]


@pytest.mark.django_db
def test_the_row_of_a_refused_drawing_waits_for_it(catalogue, upload, browser, work):
    upload({"bracket.dxf": dxf(BRACKET)})
    done = upload({"bracket.dxf": dxf([*BRACKET, (0, 3)], closed=False), "parts.csv": b"file,number\nbracket,B"})
    assert numbers(catalogue) == {"bracket": ""}
    browser.post(done.files.get(kind="drawing").get_absolute_url(), {"close-gaps": ""})
    work()
    assert numbers(catalogue) == {"bracket": "", "bracket (2)": "B"}


@pytest.mark.django_db
@pytest.mark.parametrize("order", [1, -1])
def test_rows_find_the_parts_of_sheets_and_views_but_none_of_two_namesakes(catalogue, upload, order):
    sheet = dxf(BRACKET, [(200, 0), (250, 0), (210, 35)])
    upload({"sheet.dxf": dxf(moved(BRACKET, 5), [(200, 0), (250, 0), (210, 30)])})
    files = {"sheet.dxf": sheet, "clip.views/a.dxf": REVISED, "2mm/plate.dxf": REVISED, "3mm/plate.dxf": REVISED}
    upload(dict([*files.items(), ("parts.csv", b"file,number\nsheet-2,S\nclip,C\nplate,P")][::order]))
    assert {name: number for name, number in numbers(catalogue).items() if number} == {"sheet-2 (2)": "S", "clip": "C"}


@pytest.fixture(params=["table first", "table last", "table earlier", "table later"])
def ring_with(request, upload):
    """Uploads ring.dxf and a table in each order, and returns the table's file."""

    def add(table):
        files = [("parts.csv", table), ("ring.dxf", REVISED)][:: 1 if request.param[6] in "fe" else -1]
        lots = [files] if request.param.endswith("st") else [files[:1], files[1:]]
        return SourceFile.objects.get(upload__in=[upload(dict(lot)) for lot in lots], kind="table")

    return add


def test_rows_that_name_one_part_in_two_ways_both_count(catalogue, ring_with):
    ring_with(b"file,number,tags,Bin\nring.dxf,7,steel,\nring,,left,4")
    assert list(catalogue.parts.order_by("tags__name").values_list("number", "details", "tags__name")) == [
        ("7", {"Bin": "4"}, tag) for tag in ["left", "steel"]
    ]


def test_such_rows_that_contradict_each_other_are_named_and_change_nothing(catalogue, ring_with):
    table = ring_with(b"file,number\nring.dxf,7\nring,8")
    assert "lines 2 and 3" in table.job.error + table.warning and numbers(catalogue) == {"ring": ""}


def test_a_table_sets_tolerance_and_thickness(catalogue, ring_with):
    ring_with("File;Tolerance;THICKNESS\nring;±0,2;3 mm".encode())
    assert list(catalogue.parts.values_list("tolerance", "thickness", "details")) == [(0.2, 3, {})]


@pytest.mark.parametrize(
    ("heading", "cell", "values"),
    [
        ("Thickness (mm)", "1.5", {"thickness": 1.5}),
        ("Thickness in mm", "0", {"thickness": 0}),
        ("Thickness [in]", ".125", {"thickness": 3.175}),
        ("Thickness", "0.25 in", {"thickness": 6.35}),
        ("Tolerance", "+/-50 µm", {"tolerance": 0.05}),
        *[("Tolerance", cell, None) for cell in ["ISO 2768-m", "5%", "nan", "1e999", "0", "-1", "9" * 400]],
    ],
)
def test_a_measure_is_read_in_its_unit_or_else_kept_as_text(heading, cell, values):
    table = read_table(f"file;{heading}\nring;{cell}".encode(), "parts.csv")
    assert table.rows[0].values == (values or {"details": {heading: cell}})
    assert ("line 2" in table.warning) == (values is None)


def test_a_quantity_that_a_workbook_shows_with_three_decimals_is_not_ambiguous():
    rows, _ = read_rows(workbook(["name", "quantity"], ["a", 4], formats=[("B2", "0.000")]), {}, bool, "")
    assert [as_quantity(cells["quantity"]) for _, cells in rows] == [4]
