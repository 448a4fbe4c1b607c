import io

import openpyxl
import pytest

from recognition.errors import InputError
from tests.samples import BRACKET, dxf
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
    [("00417", "@", "00417"), (417, "00000", "00417"), (417, r"00\-0000", "00-0417"), (123456, "000", "123456")],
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
