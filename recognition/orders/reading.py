"""What an order asks for, from typed lines, a table or a nested sheet."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, TypeVar

from recognition.errors import InputError
from recognition.orders.directory import Directory
from recognition.reading.files import Source, blaming, name_of, read_bytes
from recognition.reading.tables import PART_HEADINGS, TABLE_SUFFIXES, folded, read_rows

if TYPE_CHECKING:
    from recognition.outlines import Part

SHEET_SUFFIXES = frozenset({".dxf", ".svg", ".dwg"})
MAX_BYTES = 20_000_000
MAX_LINES = 5000
MAX_QUANTITY = 1_000_000
FAULTS_SHOWN = 5

_POSITIONS = {"no", "nr", "number", "itemno", "itemnumber"}  # in an order, these often just count the rows
_HEADINGS = {
    "file": PART_HEADINGS["file"],
    "number": PART_HEADINGS["number"] - _POSITIONS,
    "name": PART_HEADINGS["name"],
    "quantity": {"quantity", "qty", "count", "pieces", "pcs", "quantitypcs", "qtypcs", "orderqty", "qtyordered"},
    **{f"{word}?": {word} for word in (*sorted(_POSITIONS), "item", "description")},
}
_SURE_COLUMNS = ("file", "number", "name")
_TOTALS = {"total", "totals", "sum", "subtotal", "grand total"}
_TIMES = "x\N{MULTIPLICATION SIGN}*"
_AMOUNT = rf"(?P<amount>\d+) ?(?:[{_TIMES}]|pcs?\.?|pieces?)?"
_OUTRIGHT = re.compile(rf"(?P<amount>\d+) [{_TIMES}] (?P<part>.+)")
_TYPED = (
    re.compile(rf"{_AMOUNT}[ ,;]+(?P<part>.+)", re.IGNORECASE),
    re.compile(rf"(?P<part>.+?)[ ,;:=]+(?:[{_TIMES}] ?)?{_AMOUNT}", re.IGNORECASE),
    re.compile(r"(?P<part>.+)(?P<amount>)"),
)

Row = TypeVar("Row")


@dataclass(frozen=True)
class Order:
    quantities: dict[str, int]  # by part, in the order given
    warnings: tuple[str, ...] = ()


def read_order(
    source: Source, directory: Directory, parts: Callable[[], Iterable["Part"]], name: str | None = None
) -> Order:
    """Read a table, a nested sheet, or else a text file of typed lines. Only a sheet calls for the `parts`."""
    name = name_of(source, name)
    suffix = PurePosixPath(name).suffix.lower()
    with blaming(name):
        content = read_bytes(source, MAX_BYTES)
        if suffix in TABLE_SUFFIXES:
            return _from_table(content, directory)
        if suffix == ".txt":
            return parse_order(content.decode("utf-8-sig", "replace"), directory)
        if suffix not in SHEET_SUFFIXES:
            raise InputError("an order is read from CSV, XLSX, TXT, DXF or SVG; save it as one of those")
    from recognition.orders.sheets import count_on_sheet

    return Order(*count_on_sheet(content, name, parts(), directory))


def parse_order(text: str, directory: Directory) -> Order:
    """One part to a line: "4 x Bracket", "Bracket, 4", cells pasted from a spreadsheet, or a name alone for one."""
    lines = ((number, " ".join(line.split())) for number, line in enumerate(text.splitlines(), start=1))
    return Order(_added_up((each for each in lines if each[1]), lambda line: _typed(line, directory)))


def _typed(line: str, directory: Directory) -> tuple[str, int]:
    if len(line) > 600:
        raise InputError("it is too long for a part and a quantity; put each part on its own line")
    if (outright := _OUTRIGHT.fullmatch(line)) and directory.matches(outright["part"]):
        return directory.find(outright["part"]), _quantity(outright["amount"])
    readings = [(found["part"], found["amount"] or "1") for form in _TYPED if (found := form.fullmatch(line))]
    known = [reading for reading in readings if directory.matches(reading[0])] or readings[:1]
    if len(known) > 1:
        raise InputError("write " + " or ".join(f"“{amount} x {part}”" for part, amount in known) + ", to say which")
    return directory.find(known[0][0]), _quantity(known[0][1])


def _from_table(content: bytes, directory: Directory) -> Order:
    def suffice(columns: set[str]) -> bool:
        return "quantity" in columns and len(columns & _HEADINGS.keys()) > 1

    def read(cells: dict[str, str]) -> tuple[str, int] | None:
        texts = [cells[column] for column in naming if column in cells]
        if not any(map(directory.matches, texts)):
            if any(folded(cell).rstrip(":") in _TOTALS for cell in cells.values()):
                return None
            has_number = any(map(str.isdecimal, cells.get("quantity", "")))
            if not has_number and (len(cells) == 1 or not texts):  # a remark, or units under the headings
                notes.extend(f"“{text[:80]}”" for text in texts)
                return None
        if not texts:
            raise InputError("it names no part; fill that in, or remove the row")
        number = cells.get("number", "")
        part = directory.find(*(text for text in texts if text != number), number=number)
        return part, _quantity(cells.get("quantity", ""))

    lines, warning = read_rows(content, _HEADINGS, suffice, "head one column quantity, and one name, number or file")
    rows = list(lines)
    naming = _naming_columns([cells for _, cells in rows])
    notes: list[str] = []
    quantities = _added_up(rows, read)
    left_out = f"rows with no quantity and no known part were left out: {', '.join(notes[:FAULTS_SHOWN])}" * bool(notes)
    return Order(quantities, tuple(filter(None, [warning, left_out])))


def _naming_columns(rows: list[dict[str, str]]) -> list[str]:
    """Columns such as "No." and "Item" name the part only where no better one does, and never if they count 1, 2, 3."""
    filled = [column for column in _HEADINGS if column != "quantity" and any(column in cells for cells in rows)]

    def counts_rows(column: str) -> bool:
        values = [cells[column].rstrip(".") for cells in rows if cells.get(column, "").rstrip(".").isdecimal()]
        return bool(values) and values == [str(number + 1) for number in range(len(values))]

    sure = [column for column in filled if column in _SURE_COLUMNS]
    return sure or [column for column in filled if not counts_rows(column)] or filled


def _quantity(text: str) -> int:
    plain = re.sub(rf"(pcs?|pieces?|ea|each|[{_TIMES}])\.?$|[\s'\N{{RIGHT SINGLE QUOTATION MARK}}]", "", folded(text))
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", plain):
        raise InputError(f"the quantity {text} can be read in two ways; write it without a point or comma")
    grouped = re.fullmatch(r"(\d{1,3}(?:,\d{3})+)\.0+|(\d{1,3}(?:\.\d{3})+),0+", plain)
    whole = re.fullmatch(
        r"\+?(\d{1,12})(?:[.,]0+)?", re.sub("[.,]", "", grouped[1] or grouped[2]) if grouped else plain
    )
    if not whole:
        raise InputError(f"“{text[:40]}” is not a quantity; give a whole number" if text else "the quantity is missing")
    return int(whole[1])


def _added_up(rows: Iterable[tuple[int, Row]], read: Callable[[Row], tuple[str, int] | None]) -> dict[str, int]:
    """An order with a line left out could pass for complete, so one faulty line refuses all."""
    quantities: Counter[str] = Counter()
    faults = []
    for line, row in rows:
        try:
            if wanted := read(row):
                quantities[wanted[0]] += wanted[1]
        except InputError as error:
            faults.append(f"line {line}: {error}")
    if faults:
        more = f". {len(faults) - FAULTS_SHOWN:,} more lines have faults" * (len(faults) > FAULTS_SHOWN)
        raise InputError(". ".join(faults[:FAULTS_SHOWN]).replace(". line ", ". Line ") + more)
    return checked(+quantities)


def checked(quantities: dict[str, int]) -> dict[str, int]:
    if not quantities:
        raise InputError("the order has no parts; give at least one")
    if len(quantities) > MAX_LINES or max(quantities.values()) > MAX_QUANTITY:
        raise InputError(f"an order takes up to {MAX_LINES:,} parts, and up to {MAX_QUANTITY:,} of each; split it")
    return dict(quantities)
