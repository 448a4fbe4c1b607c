"""CSV and XLSX files of part numbers, names, tags and free fields, as spreadsheets save them."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time
from itertools import islice
from typing import Any

from recognition.errors import InputError
from recognition.reading.files import blaming
from webrec.catalogue.editing import folded
from webrec.catalogue.models import NAME_LENGTH

MAX_ROWS = 100_000
MAX_COLUMNS = 200
MAX_BYTES = 200_000_000  # of a CSV file, or of a workbook once unpacked
HEADER_WITHIN = 30  # rows; titles and notes may come first
DELIMITERS = ",;\t|"
HEADINGS = {
    "file": {"file", "filename", "drawing", "model", "path"},
    "number": {"number", "partnumber", "partno", "partnr", "no", "nr", "itemnumber", "itemno", "sku"},
    "name": {"name", "partname", "part"},
    "tags": {"tags", "tag"},
}
KEYS = ("file", "number", "name")  # the first of these that a row has says which part it is about

Cells = Sequence[str]


@dataclass(frozen=True)
class Row:
    line: int
    key: str
    values: dict[str, Any]  # only what its cells give
    second_key: str = ""  # its name, in case the number is new to the part


@dataclass(frozen=True)
class Table:
    rows: list[Row]
    warning: str


def read_table(content: bytes, name: str) -> Table:
    with blaming(name):
        sheets, warning = _sheets(content)
        for sheet in sheets:
            lines = enumerate(([cell.strip() for cell in cells] for cells in sheet), start=1)
            for _, headings in islice(lines, HEADER_WITHIN):
                if _is_header(headings):
                    return Table(_rows(headings, lines), warning)
        raise InputError("no row of headings was found; head one column file, number or name, and add those to import")


def _meaning(heading: str) -> str | None:
    word = re.sub(r"[\W_]", "", folded(heading))
    return next((meaning for meaning, words in HEADINGS.items() if word in words), None)


def _is_header(cells: Cells) -> bool:
    return sum(map(bool, cells)) > 1 and any(_meaning(cell) in KEYS for cell in cells)


def _rows(headings: Cells, lines: Iterator[tuple[int, list[str]]]) -> list[Row]:
    columns = [_meaning(heading) or heading for heading in headings]
    if repeated := next((column for column in columns if column and columns.count(column) > 1), None):
        raise InputError(f"two columns are both headed “{repeated}”; rename or remove one")
    rows: dict[str, Row] = {}
    for line, cells in lines:
        if line > MAX_ROWS + HEADER_WITHIN:
            raise InputError(f"it has over the limit of {MAX_ROWS:,} rows; split it")
        if any(cells[len(columns) :]):
            raise InputError(f"line {line} has more cells than there are headings; head each column, or quote the text")
        given = {column: cell for column, cell in zip(columns, cells, strict=False) if column and cell}
        key = next((column for column in KEYS if column in given), None)
        if key and cells != headings:
            row = Row(line, given[key], _values(given, line), given.get("name", "") if key == "number" else "")
            if (earlier := rows.setdefault(folded(row.key), row)).values != row.values:
                raise InputError(f"lines {earlier.line} and {line} both describe “{row.key}”; remove one")
    uses = Counter(folded(row.second_key) for row in rows.values())
    return [row if uses[folded(row.second_key)] == 1 else replace(row, second_key="") for row in rows.values()]


def _values(given: dict[str, str], line: int) -> dict[str, Any]:
    values: dict[str, Any] = {column: given[column] for column in ("name", "number") if column in given}
    if any(len(text) > NAME_LENGTH for text in values.values()):
        raise InputError(f"line {line} has a name or number of over {NAME_LENGTH} characters; shorten it")
    if re.fullmatch(r"\d([.,]\d+)?E\+\d+", values.get("number", "")):
        raise InputError(f"line {line}: the spreadsheet cut a number down to {values['number']}; format them as text")
    if "tags" in given:
        values["tags"] = [tag.strip() for tag in re.split(r"[,;|\n]", given["tags"]) if tag.strip()]
    if details := {column: " ".join(cell.splitlines()) for column, cell in given.items() if column not in HEADINGS}:
        values["details"] = details
    return values


def _sheets(content: bytes) -> tuple[Iterator[Iterator[Cells]], str]:
    """Each sheet of a workbook, or a text file as each delimiter would split it; and a warning."""
    if len(content) > MAX_BYTES:
        raise InputError(f"it is over the limit of {MAX_BYTES // 10**6} MB; split it")
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("this is an old or password-protected Excel file; save it as XLSX or CSV")
    if content.startswith(b"PK\x03\x04"):
        return _workbook_sheets(content), ""
    import chardet

    found = chardet.detect(content, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=MAX_BYTES)
    encoding = found["encoding"] or "utf-8"
    text = content.decode(encoding, "replace").replace("\0", "")
    sheets = (_csv_lines(text, delimiter) for delimiter in sorted(DELIMITERS, key=text.count, reverse=True))
    if not encoding.lower().startswith("utf") and (word := re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", text)):
        return (
            sheets,
            f"it was read as {encoding}; if “{word[0]}” looks wrong, save it as CSV UTF-8 and upload it again",
        )
    return sheets, ""


def _csv_lines(text: str, delimiter: str) -> Iterator[Cells]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            # ="007" is how exports keep Excel from dropping zeros.
            yield [cell[2:-1] if re.fullmatch(r'=".*"', cell) else cell for cell in cells]
    except csv.Error as error:
        raise InputError(f"line {reader.line_num} is not CSV ({error}); look for a quote that is not closed") from error


def _workbook_sheets(content: bytes) -> Iterator[Iterator[Cells]]:
    import openpyxl

    try:
        if sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(content)).infolist()) > MAX_BYTES:
            raise InputError(f"it unpacks to over the limit of {MAX_BYTES // 10**6} MB; split it")
        sheets = []
        for sheet in openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # some programs write wrong ones
                rows = islice(sheet.iter_rows(), MAX_ROWS + HEADER_WITHIN + 1)
                sheets.append([[_shown(cell) for cell in row[:MAX_COLUMNS]] for row in rows])
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        raise InputError("the workbook is damaged; save it again as XLSX") from error
    return map(iter, sheets)


def _shown(cell: Any) -> str:
    """A cell's value as the spreadsheet shows it, as far as part numbers and dates need."""
    value = cell.value
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    pattern = cell.number_format.replace("\\", "").replace('"', "")
    if value >= 0 and value == int(value) and re.fullmatch(r"[A-Za-z]*[- ]?0+([- ]0+)*", pattern):
        digits = f"{int(value):0{pattern.count('0')}d}"
        surplus = len(digits) - pattern.count("0")
        pieces = iter([digits[: surplus + 1], *digits[surplus + 1 :]])
        return re.sub("0", lambda _: next(pieces), pattern)
    return f"{value:.15g}" if isinstance(value, float) else str(value)
