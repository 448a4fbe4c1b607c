"""What an order asks for, from typed lines, a table or a nested sheet."""

import re
from collections.abc import Callable, Iterable
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from recognition.errors import InputError
from recognition.orders import tables
from recognition.orders.directory import Directory
from recognition.orders.quantities import LONGEST_LINE, TIMES, Order, added_up, as_quantity, checked, typed_readings
from recognition.reading.files import Source, blaming, name_of, read_bytes
from recognition.reading.tables import TABLE_SUFFIXES, Sheet, read_sheets
from recognition.reading.text import as_text

if TYPE_CHECKING:
    from recognition.geometry.outlines import Part

SHEET_SUFFIXES = frozenset({".dxf", ".svg", ".svgz", ".pdf", ".dwg"})
MAX_BYTES = 20_000_000

_OUTRIGHT = re.compile(rf"(?P<amount>\d+) [{TIMES}] (?P<part>.+)")


def read_order(
    source: Source,
    directory: Directory,
    parts: Callable[[], Iterable["Part"]],
    name: str | None = None,
    add_parts: bool | None = False,
    hands_apart: bool = False,
) -> Order:
    """Read a table, a nested sheet, or else a text file of typed lines. Only a sheet calls for the `parts`.

    With `add_parts`, a sheet's other shapes are the order's `new_parts`. If it is None, one that is nearly a known part
    is still refused.
    """
    name = name_of(source, name)
    suffix = PurePosixPath(name).suffix.lower()
    with blaming(name):
        content = read_bytes(source, MAX_BYTES)
        if suffix in TABLE_SUFFIXES:
            sheets, warning = read_sheets(content)
            return _warned(lambda: _from_sheets(sheets, directory), warning)
        if suffix == ".txt":
            text, warning = as_text(content)
            return _warned(lambda: parse_order(text, directory), warning)
        if suffix not in SHEET_SUFFIXES:
            raise InputError("an order is read from CSV, XLSX, TXT, DXF, SVG or PDF; save it as one of those")
    from recognition.orders.sheets import count_on_sheet

    return count_on_sheet(content, name, parts(), directory, add_parts, hands_apart)


def _warned(read: Callable[[], Order], warning: str) -> Order:
    """A wrong guess at the encoding may be why a part is not known."""
    try:
        order = read()
    except InputError as error:
        raise InputError(f"{error}. {warning.replace('it', 'The file', 1)}" if warning else str(error)) from error
    return Order(order.quantities, (warning, *order.warnings)) if warning else order


def parse_order(text: str, directory: Directory) -> Order:
    """One part to a line: "4 x Bracket", "Bracket, 4", cells pasted from a spreadsheet, or a name alone for one."""
    notes: list[str] = []
    if rows := tables.pasted_rows(text, directory, notes):
        return Order(checked(+tables.quantities_in(rows, directory, notes)), tuple(notes))
    lines = ((number, " ".join(line.split())) for number, line in enumerate(text.splitlines(), start=1))
    return Order(checked(+added_up((each for each in lines if each[1]), lambda line: _typed(line, directory))))


def _from_sheets(sheets: list[Sheet], directory: Directory) -> Order:
    notes: list[str] = []
    return Order(checked(+tables.quantities_on(sheets, directory, notes)), tuple(notes))


def _typed(line: str, directory: Directory) -> tuple[str, int]:
    if len(line) > LONGEST_LINE:
        raise InputError("it is too long for a part and a quantity; put each part on its own line")
    if (outright := _OUTRIGHT.fullmatch(line)) and directory.matches(outright["part"]):
        return directory.find(outright["part"]), as_quantity(outright["amount"])
    readings = typed_readings(line)
    known = [reading for reading in readings if directory.matches(reading[0])] or readings[:1]
    if len(known) > 1:
        raise InputError("write " + " or ".join(f"“{amount} x {part}”" for part, amount in known) + ", to say which")
    return directory.find(known[0][0]), as_quantity(known[0][1])
