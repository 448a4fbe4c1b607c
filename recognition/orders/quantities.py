"""An order's quantities, as people write them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from recognition.errors import InputError
from recognition.reading.contents import Shape
from recognition.reading.options import ImportOptions
from recognition.reading.tables import Number, folded

MAX_LINES = 5000
MAX_QUANTITY = 1_000_000
FAULTS_SHOWN = 5
LONGEST_LINE = 600
TIMES = "x\N{MULTIPLICATION SIGN}*"
_AMOUNT = rf"(?P<amount>\d+) ?(?:[{TIMES}]|pcs?\.?|pieces?)?"
_TYPED = (
    re.compile(rf"{_AMOUNT}[ ,;]+(?P<part>.+)", re.IGNORECASE),
    re.compile(rf"(?P<part>.+?)[ ,;:=]+(?:[{TIMES}] ?)?{_AMOUNT}", re.IGNORECASE),
    re.compile(r"(?P<part>.+)(?P<amount>)"),
)

Row = TypeVar("Row")


@dataclass(frozen=True)
class Order:
    quantities: dict[str, int]  # by part, in the order given
    warnings: tuple[str, ...] = ()
    new_parts: tuple[Shape, ...] = ()  # those on a nested sheet that the catalogue lacks, each with its count
    options: ImportOptions = field(default_factory=ImportOptions)  # with which the sheet gives just those


def typed_readings(line: str) -> list[tuple[str, str]]:
    """Each way of splitting a line into a part and a quantity."""
    return [(found["part"], found["amount"] or "1") for form in _TYPED if (found := form.fullmatch(line))]


def as_quantity(text: str) -> int:
    if isinstance(text, Number):
        text = f"{text.value:.15g}"
    plain = re.sub(rf"(pcs?|pieces?|ea|each|[{TIMES}])\.?$|[\s'\N{{RIGHT SINGLE QUOTATION MARK}}]", "", folded(text))
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", plain):
        raise InputError(f"the quantity {text} can be read in two ways; write it without a point or comma")
    grouped = re.fullmatch(r"(\d{1,3}(?:,\d{3})+)\.0+|(\d{1,3}(?:\.\d{3})+),0+", plain)
    whole = re.fullmatch(
        r"\+?(\d{1,12})(?:[.,]0+)?", re.sub("[.,]", "", grouped[1] or grouped[2]) if grouped else plain
    )
    if not whole:
        raise InputError(f"“{text[:40]}” is not a quantity; give a whole number" if text else "the quantity is missing")
    return int(whole[1])


def added_up(rows: Iterable[tuple[int, Row]], read: Callable[[Row], tuple[str, int] | None]) -> Counter[str]:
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
    return quantities


def checked(quantities: dict[str, int]) -> dict[str, int]:
    if not quantities:
        raise InputError("the order has no parts; give at least one")
    if len(quantities) > MAX_LINES or max(quantities.values()) > MAX_QUANTITY:
        raise InputError(f"an order takes up to {MAX_LINES:,} parts, and up to {MAX_QUANTITY:,} of each; split it")
    return dict(quantities)
