"""Tables of part numbers, names, tags, measures and free fields."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from recognition import InputError
from recognition.measuring import THICKNESSES, TOLERANCES
from recognition.reading import MM_PER_UNIT, PART_HEADINGS, Rows, blaming, folded, read_rows
from webrec.catalogue.models import NAME_LENGTH

HEADINGS = PART_HEADINGS | {"tags": {"tags", "tag"}}
KEYS = tuple(PART_HEADINGS)  # the first of these that a row has says which part it is about
LIMITS = {"thickness": THICKNESSES, "tolerance": TOLERANCES}
UNITS = MM_PER_UNIT | {"inch": 25.4, "inches": 25.4, folded("µm"): 0.001}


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
        rows = _rows(lines)
    return Table(rows, "\n".join(filter(None, [warning, _measures_left_as_text(rows)])))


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
    for column, cell in ((column, cell) for column, cell in given.items() if column not in HEADINGS):
        measure, unit = _measure_under(column)
        if measure and measure not in values and (mm := _millimetres(cell, unit, LIMITS[measure])) is not None:
            values[measure] = mm
        else:
            values.setdefault("details", {})[column] = " ".join(cell.splitlines())
    return values


@lru_cache(maxsize=1024)
def _measure_under(heading: str) -> tuple[str, str]:
    """For such as "Thickness (in)", the measure and its unit."""
    found = re.fullmatch(rf"({'|'.join(LIMITS)})(?:(?:in)?({'|'.join(UNITS)}))?", re.sub(r"[\W_]", "", folded(heading)))
    return (found[1], found[2] or ("in" if '"' in heading else "mm")) if found else ("", "")


def _millimetres(cell: str, unit: str, limits: tuple[float, float]) -> float | None:
    text = folded(cell).replace('"', "in").replace(",", ".")
    found = re.fullmatch(rf"(?:±|\+/?-)?\s*(\d*\.?\d+)\s*({'|'.join(UNITS)})?", text[:50])
    mm = round(float(found[1]) * UNITS[found[2] or unit], 6) if found else -1
    return mm if limits[0] <= mm <= limits[1] else None


def _measures_left_as_text(rows: list[Row]) -> str:
    left = [
        f"line {row.line}: “{cell}” is no {measure} in mm, so it was kept as a free field"
        for row in rows
        for column, cell in row.values.get("details", {}).items()
        if (measure := _measure_under(column)[0]) and measure not in row.values
    ]
    return "".join(left[:1]) + f"; the same goes for {len(left) - 1:,} more" * (len(left) > 1)
