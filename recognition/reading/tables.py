"""The rows of CSV and XLSX files, as spreadsheets save them."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from itertools import chain, islice
from typing import Any

from recognition.errors import InputError
from recognition.reading.text import as_text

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
    """The form in which names are compared and searched. Turkish pairs its dotted and dotless i crosswise."""
    caseless = unicodedata.normalize("NFKC", text).casefold().strip()
    return caseless.replace("i\N{COMBINING DOT ABOVE}", "i").replace("\N{LATIN SMALL LETTER DOTLESS I}", "i")


class Number(str):
    """A workbook's number as it is shown. Unlike the same text in a CSV, its 4.000 can only be four."""

    value: float

    def strip(self, chars: str | None = None) -> str:
        return self


@dataclass(frozen=True)
class Sheet:
    name: str  # of a worksheet; a text file has none
    readings: Iterable[Iterable[Cells]]  # a text file has one for each delimiter
    hidden: bool = False

    def rows(
        self,
        meanings: Mapping[str, Collection[str]],
        suffice: Callable[[set[str]], bool],
        is_entry: Callable[[dict[str, str]], bool] = lambda _: False,
    ) -> Rows | None:
        """The rows under the first headings whose meanings `suffice`. Other columns keep their headings.

        A row above them is a title, unless it `is_entry`: sorting a sheet can move its headings down.
        """
        meaning_of = {word: meaning for meaning, words in meanings.items() for word in words}
        for reading in self.readings:
            lines = enumerate(([cell.strip() for cell in cells] for cells in reading), start=1)
            above: list[tuple[int, list[str]]] = []
            for line, headings in islice(lines, HEADER_WITHIN):
                columns = [meaning_of.get(re.sub(r"[\W_]", "", folded(heading)), heading) for heading in headings]
                if sum(map(bool, columns)) > 1 and suffice(set(columns)):
                    entries = [each for each in above if is_entry(dict(zip(columns, each[1], strict=False)))]
                    return _rows(headings, columns, chain(entries, lines))
                above.append((line, headings))
        return None

    @classmethod
    def of_text(cls, text: str) -> "Sheet":
        return cls("", [_csv_lines(text, delimiter) for delimiter in sorted(DELIMITERS, key=text.count, reverse=True)])


def read_rows(
    content: bytes, meanings: Mapping[str, Collection[str]], suffice: Callable[[set[str]], bool], advice: str
) -> tuple[Rows, str]:
    """The `Sheet.rows` of the first visible sheet that has any, and a warning."""
    sheets, warning = read_sheets(content)
    tables = [(sheet, rows) for sheet in sheets if not sheet.hidden and (rows := sheet.rows(meanings, suffice))]
    if not tables:
        raise InputError(f"no row of headings was found; {advice}")
    if tables[1:]:
        warning = f"only the worksheet “{tables[0][0].name}” was read; save each of the others as a file of its own"
    return tables[0][1], warning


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


def read_sheets(content: bytes) -> tuple[list[Sheet], str]:
    """Those of a workbook, or a text file as one; and a warning."""
    if len(content) > MAX_BYTES:
        raise InputError(f"it is over the limit of {MAX_BYTES // 10**6} MB; split it")
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("this is an old or password-protected Excel file; save it as XLSX or CSV")
    if content.startswith(b"PK\x03\x04"):
        return _workbook_sheets(content), ""
    text, warning = as_text(content)
    return [Sheet.of_text(text)], warning


def _csv_lines(text: str, delimiter: str) -> Iterator[Cells]:
    lines, start = io.StringIO(text, newline=None).readlines(), 1
    reader = csv.reader([*lines, ""], delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if cells and reader.line_num > len(lines):  # only an open quote reads on into the line that was added
                raise InputError(f"line {start} has a quote that is not closed; close or remove it")
            start = reader.line_num + 1
            # ="007" is how exports keep Excel from dropping zeros.
            yield [cell[2:-1] if re.fullmatch(r'=".*"', cell) else cell for cell in cells]
    except csv.Error as error:
        raise InputError(f"line {reader.line_num} is not CSV ({error}); look for a quote that is not closed") from error


def _workbook_sheets(content: bytes) -> list[Sheet]:
    import openpyxl

    try:
        if sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(content)).infolist()) > MAX_BYTES:
            raise InputError(f"it unpacks to over the limit of {MAX_BYTES // 10**6} MB; split it")
        sheets = []
        for sheet in openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # some programs write wrong ones
            rows = islice(sheet.iter_rows(), MAX_ROWS + HEADER_WITHIN + 1)
            cells = [[_shown(cell) for cell in row[:MAX_COLUMNS]] for row in rows]
            sheets.append(Sheet(sheet.title, [cells], sheet.sheet_state != "visible"))
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        raise InputError("the workbook is damaged; save it again as XLSX") from error
    return sheets


def _shown(cell: Any) -> str:
    """A cell's value as the spreadsheet shows it, as far as part numbers and dates need."""
    value = cell.value
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    plain = f"{value:.15g}" if isinstance(value, float) else str(value)
    shown = Number(_formatted(plain, cell.number_format) if re.fullmatch(r"\d+(\.\d+)?", plain) else plain)
    shown.value = value
    return shown


def _formatted(number: str, number_format: str) -> str:
    """With the zeros and separators that its format adds. It is never rounded, nor grouped into thousands."""
    # Of the format for positive numbers, without colours and spacing. An escaped point is no decimal point.
    pattern = re.sub(r"\[.*?\]|[_*].", "", number_format.partition(";")[0])
    pattern = re.sub(r'\\(.)|"(.*?)"', lambda literal: (literal[1] or literal[2]).replace(".", "\0"), pattern)
    places = re.fullmatch(r"([A-Za-z]*[- \0]?)[#,]*((?:0+[- /\0])*0*)(?:\.(0*)#*)?( ?mm| ?in)?", pattern)
    if pattern.endswith("%"):
        return f"{float(number) * 100:.13g}%"
    if not places or "0" not in pattern:
        return number
    prefix, whole_places, decimal_places, unit = places.groups("")
    whole, _, decimals = number.partition(".")
    digits = whole.zfill(whole_places.count("0"))
    surplus = len(digits) - whole_places.count("0")
    pieces = iter([digits[: surplus + 1], *digits[surplus + 1 :]])
    whole = re.sub("0", lambda _: next(pieces), whole_places) or whole
    decimals = decimals.ljust(len(decimal_places), "0")
    return f"{prefix}{whole}{'.' * bool(decimals)}{decimals}{unit}".replace("\0", ".")
