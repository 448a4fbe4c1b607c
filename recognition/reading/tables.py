"""The rows of CSV and XLSX files, as spreadsheets save them."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import datetime, time
from itertools import islice
from typing import Any

from recognition.errors import InputError

TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".xlsx", ".xls"})
MAX_ROWS = 100_000
MAX_COLUMNS = 200
MAX_BYTES = 200_000_000  # of a CSV file, or of a workbook once unpacked
HEADER_WITHIN = 30  # rows; titles and notes may come first
DELIMITERS = ",;\t|"
# The columns that say which part a row is about, with their headings less case, spaces and punctuation.
PART_HEADINGS = {
    "file": {"file", "filename", "drawing", "model", "path"},
    "number": {"number", "partnumber", "partno", "partnr", "no", "nr", "itemnumber", "itemno", "sku"},
    "name": {"name", "partname", "part"},
}

Cells = Sequence[str]
Rows = Iterator[tuple[int, dict[str, str]]]  # each row's line, and its filled cells by column


def folded(text: str) -> str:
    """The form in which names are compared and searched."""
    return unicodedata.normalize("NFKC", text).casefold().strip()


def read_rows(
    content: bytes, meanings: Mapping[str, Collection[str]], suffice: Callable[[set[str]], bool], advice: str
) -> tuple[Rows, str]:
    """The rows under the first headings whose meanings `suffice`, and a warning. Other columns keep their headings."""
    meaning_of = {word: meaning for meaning, words in meanings.items() for word in words}
    sheets, warning = _sheets(content)
    for sheet in sheets:
        lines = enumerate(([cell.strip() for cell in cells] for cells in sheet), start=1)
        for _, headings in islice(lines, HEADER_WITHIN):
            columns = [meaning_of.get(re.sub(r"[\W_]", "", folded(heading)), heading) for heading in headings]
            if sum(map(bool, columns)) > 1 and suffice(set(columns)):
                return _rows(headings, columns, lines), warning
    raise InputError(f"no row of headings was found; {advice}")


def _rows(headings: Cells, columns: Cells, lines: Iterator[tuple[int, list[str]]]) -> Rows:
    if repeated := next((column for column in columns if column and columns.count(column) > 1), None):
        first, second, *_ = (heading for heading, column in zip(headings, columns, strict=True) if column == repeated)
        raise InputError(f"two columns, “{first}” and “{second}”, mean the same; rename or remove one")
    for line, cells in lines:
        if line > MAX_ROWS + HEADER_WITHIN:
            raise InputError(f"it has over the limit of {MAX_ROWS:,} rows; split it")
        if any(cells[len(columns) :]):
            raise InputError(f"line {line} has more cells than there are headings; head each column, or quote the text")
        given = {column: cell for column, cell in zip(columns, cells, strict=False) if column and cell}
        if re.fullmatch(r"\d([.,]\d+)?E\+\d+", given.get("number", "")):
            raise InputError(
                f"line {line}: the spreadsheet cut a number down to {given['number']}; format them as text"
            )
        if given and cells != headings:
            yield line, given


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
