"""Tables of part numbers, names, tags and free fields."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from recognition.errors import InputError
from recognition.reading.files import blaming
from recognition.reading.tables import PART_HEADINGS, Rows, folded, read_rows
from webrec.catalogue.models import NAME_LENGTH

HEADINGS = PART_HEADINGS | {"tags": {"tags", "tag"}}
KEYS = tuple(PART_HEADINGS)  # the first of these that a row has says which part it is about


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
    advice = "head one column file, number or name, and add those to import"
    with blaming(name):
        lines, warning = read_rows(content, HEADINGS, lambda columns: not columns.isdisjoint(KEYS), advice)
        return Table(_rows(lines), warning)


def _rows(lines: Rows) -> list[Row]:
    rows: dict[str, Row] = {}
    for line, given in lines:
        if key := next((column for column in KEYS if column in given), None):
            row = Row(line, given[key], _values(given, line), given.get("name", "") if key == "number" else "")
            if (earlier := rows.setdefault(folded(row.key), row)).values != row.values:
                raise InputError(f"lines {earlier.line} and {line} both describe “{row.key}”; remove one")
    uses = Counter(folded(row.second_key) for row in rows.values())
    return [row if uses[folded(row.second_key)] == 1 else replace(row, second_key="") for row in rows.values()]


def _values(given: dict[str, str], line: int) -> dict[str, Any]:
    values: dict[str, Any] = {column: given[column] for column in ("name", "number") if column in given}
    if any(len(text) > NAME_LENGTH for text in values.values()):
        raise InputError(f"line {line} has a name or number of over {NAME_LENGTH} characters; shorten it")
    if "tags" in given:
        values["tags"] = [tag.strip() for tag in re.split(r"[,;|\n]", given["tags"]) if tag.strip()]
    if details := {column: " ".join(cell.splitlines()) for column, cell in given.items() if column not in HEADINGS}:
        values["details"] = details
    return values
