"""An order as a table: the worksheets of a file, or cells that were pasted. Each function adds warnings to `notes`."""

import re
from collections import Counter
from contextlib import nullcontext
from itertools import pairwise, takewhile, zip_longest

from recognition.errors import InputError
from recognition.orders.directory import Directory
from recognition.orders.quantities import FAULTS_SHOWN, LONGEST_LINE, added_up, as_quantity, typed_readings
from recognition.reading.files import blaming
from recognition.reading.tables import HEADER_WITHIN, PART_HEADINGS, Cells, Rows, Sheet, folded

_POSITIONS = {"no", "nr", "number", "itemno", "itemnumber"}  # in an order, these often just count the rows
_POSITION_STEPS = (1, 10, 100)
_LATEST_START = 99  # of positions; a run of higher numbers is more likely one of part numbers
_HEADINGS = {
    "file": PART_HEADINGS["file"],
    "number": PART_HEADINGS["number"] - _POSITIONS,
    "name": PART_HEADINGS["name"],
    "quantity": {"quantity", "qty", "count", "pieces", "pcs", "quantitypcs", "qtypcs", "orderqty", "qtyordered"}
    # Beside a quantity for one assembly, these make the table ambiguous, and two columns of one meaning are refused.
    | {"totalqty", "totalquantity", "qtytotal", "quantitytotal", "totalpcs", "totalpieces"},
    **{f"{word}?": {word} for word in (*sorted(_POSITIONS), "item", "description")},
}
_SURE_COLUMNS = ("file", "number", "name")
_TOTALS = {"total", "totals", "sum", "subtotal", "grand total"}
_ADVICE = "head one column quantity, and one name, number or file"


def quantities_on(sheets: list[Sheet], directory: Directory, notes: list[str]) -> Counter[str]:
    """All visible worksheets add up. None that lists a part is left out in silence."""

    def is_entry(cells: dict[str, str]) -> bool:
        names = (cells.get(column, "") for column in _HEADINGS if column != "quantity")
        return _is_number(cells.get("quantity", "")) and any(_names_a_part(name, directory) for name in names if name)

    quantities: Counter[str] = Counter()
    read = []
    for sheet in sheets:
        rows, title = sheet.rows(_HEADINGS, _suffice, is_entry), f"worksheet “{sheet.name}”"
        if sheet.hidden:
            if rows or _lists_a_part(sheet, directory):
                notes.append(f"the hidden {title} was left out")
        elif rows:
            with blaming(title) if sheets[1:] else nullcontext():
                quantities += quantities_in(rows, directory, notes)
            read.append(f"“{sheet.name}”")
        elif sheets[1:] and _lists_a_part(sheet, directory):
            raise InputError(f"{title} lists parts, but has no row of headings; {_ADVICE}, or remove or hide it")
        elif sheets[1:] and any(any(cells) for reading in sheet.readings for cells in reading):
            notes.append(f"the {title} has no row of headings and no known part, and was left out")
    if not read:
        raise InputError(f"no row of headings was found; {_ADVICE}")
    if read[1:]:
        notes.append(f"the worksheets {', '.join(read[:-1])} and {read[-1]} were added up")
    return quantities


def pasted_rows(text: str, directory: Directory, notes: list[str]) -> Rows | None:
    """None unless the text has a row of headings, or more cells in a line than a part and its quantity."""
    lines = [(number, line) for number, line in enumerate(text.splitlines(), start=1) if line.strip()]
    # Whatever stands above the headings is skipped, which must not befall a typed line.
    titled = list(takewhile(lambda each: not _names_a_part(each[1], directory), lines[:HEADER_WITHIN]))
    if Sheet.of_text("\n".join(line.replace('"', "") for _, line in titled)).rows(_HEADINGS, _suffice):
        return Sheet.of_text(text).rows(_HEADINGS, _suffice)
    for delimiter in "\t;":
        if lines and all(delimiter in line for _, line in lines):
            cells = {number: [cell.strip() for cell in line.split(delimiter)] for number, line in lines}
            return _without_headings(cells, directory, notes)
    return None


def _without_headings(lines: dict[int, list[str]], directory: Directory, notes: list[str]) -> Rows | None:
    """The columns are known by what they hold."""
    top, first = next(iter(lines.items()))
    headed = len(lines) > 1 and not any(directory.matches(cell) or _is_number(cell) for cell in first)
    if headed:
        notes.append(f"line {top} was taken for headings")
        del lines[top]
    columns = [column for column in zip_longest(*lines.values(), fillvalue="") if any(column)]
    if len(columns) < 3 and not headed:
        return None
    numeric = [column for column in columns if all(_is_number(cell) for cell in column if cell)]
    if len(columns) > 2 and len(numeric) > 1 and _are_positions(columns[0]):
        notes.append("the first column was taken for positions")
        del columns[0], numeric[0]
    naming = [column for column in columns if 2 * sum(map(bool, map(directory.matches, column))) >= len(column)]
    # Small quantities can be part numbers too.
    amounts = [column for column in numeric if column not in naming] or numeric
    naming = [column for column in columns if column not in amounts and (column in naming or len(columns) == 2)]
    if len(amounts) != 1 or not naming:
        raise InputError(
            f"it is unclear which columns hold the part and the quantity; add a row of headings: {_ADVICE}"
        )
    table = dict(zip(("quantity", "name", "file"), (*amounts, *naming), strict=False))
    return ((line, {key: cells[row] for key, cells in table.items() if cells[row]}) for row, line in enumerate(lines))


def quantities_in(lines: Rows, directory: Directory, notes: list[str]) -> Counter[str]:
    def read(cells: dict[str, str]) -> tuple[str, int] | None:
        texts = [cells[column] for column in naming if column in cells]
        if not any(map(directory.matches, texts)):
            if any(folded(cell).rstrip(":") in _TOTALS for cell in cells.values()):
                return None
            has_number = any(map(str.isdecimal, cells.get("quantity", "")))
            if not has_number and (len(cells) == 1 or not texts):  # a remark, or units under the headings
                if any(_names_a_part(cell, directory) for cell in cells.values()):
                    raise InputError("its part and quantity are not under their headings; move them there")
                left_out.extend(f"“{text[:80]}”" for text in texts)
                return None
        if not texts:
            raise InputError("it names no part; fill that in, or remove the row")
        number = cells.get("number", "")
        part = directory.find(*(text for text in texts if text != number), number=number)
        return part, as_quantity(cells.get("quantity", ""))

    rows = list(lines)
    naming = _naming_columns([cells for _, cells in rows])
    left_out: list[str] = []
    quantities = added_up(rows, read)
    if left_out:
        notes.append(f"rows with no quantity and no known part were left out: {', '.join(left_out[:FAULTS_SHOWN])}")
    return quantities


def _suffice(columns: set[str]) -> bool:
    return "quantity" in columns and len(columns & _HEADINGS.keys()) > 1


def _naming_columns(rows: list[dict[str, str]]) -> list[str]:
    """Columns such as "No." and "Item" name the part only where no better one does, and never if they count 1, 2, 3."""
    filled = [column for column in _HEADINGS if column != "quantity" and any(column in cells for cells in rows)]
    sure = [column for column in filled if column in _SURE_COLUMNS]
    return sure or [each for each in filled if not _are_positions([cells.get(each, "") for cells in rows])] or filled


def _are_positions(cells: Cells) -> bool:
    """Whether the numbers among them count rows: 1, 2, 3 or 10, 20, 30, from the start or from further down."""
    numbers = [int(plain) for cell in cells if (plain := cell.rstrip(".")).isdecimal() and len(plain) < 7]
    steps = {later - earlier for earlier, later in pairwise(numbers if numbers[1:] else [0, *numbers])}
    return len(steps) == 1 and (step := steps.pop()) in _POSITION_STEPS and numbers[0] <= _LATEST_START * step


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"\d[\d.,' ]*(pcs?\.?|pieces?|x)?", cell, re.IGNORECASE))


def _names_a_part(text: str, directory: Directory) -> bool:
    """Alone or with a quantity. A short number may be a part's, but is more likely a position or a quantity."""
    parts = (part for part, _ in typed_readings(" ".join(text.split())[:LONGEST_LINE]))
    return any(directory.matches(part) for part in parts if not (part.isdecimal() and len(part) < 3))


def _lists_a_part(sheet: Sheet, directory: Directory) -> bool:
    cells = (cell for reading in sheet.readings for row in reading for cell in row)
    return any(_names_a_part(cell, directory) for cell in cells if cell)
