"""CSV and XLSX. Whatever people have typed stays text in a spreadsheet, and never runs as a formula."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

from recognition import InputError
from recognition.geometry import PICK
from webrec.exports.records import Record, decided_part, finding_json

COLUMNS = (
    *("batch", "scene", "kind", "part", "number", "candidates", "score", "review", "disputed"),
    *("x_px", "y_px", "angle", "mirrored", "visible", "deviating"),
    *("x_mm", "y_mm", "length_mm", "width_mm", "check", "check_findings"),
    *("scene_status", "scene_note", "scene_id", "part_id", "angle_known"),
    *("pick_x_px", "pick_y_px", "pick_x_mm", "pick_y_mm", "points_px", "points_mm"),
)
MAX_SHEET_ROWS = 1_048_576
WIDE_COLUMNS = {"batch", "scene", "part", "candidates", "check_findings", "scene_note"}

# Where the separator is taken to be a semicolon or a tab, a cell begins after each of those, and after a line break.
_FORMULA_START = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[-=+@\uff0d\uff1d\uff0b\uff20])""")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def _rows(record: Record) -> Iterator[list[Any]]:
    """One for each object. A scene without any has a row too, so that it is not overlooked."""
    scene, recognition = record.scene, record.scene.recognition
    notes = [*["the search was cut short"] * recognition.cut_short, *recognition.warnings] if recognition else []
    notes += filter(None, [recognition and recognition.narrowing])
    note = recognition and (recognition.job.error or " | ".join(notes) or None)
    common: dict[str, Any] = {"batch": scene.batch.name, "scene": scene.path, "scene_status": scene.status}
    common |= {"scene_note": note, "scene_id": scene.pk}
    objects = [_cells(finding_json(finding)) for finding in record.findings]
    for cells in objects or [{"kind": "nothing found" if record.has_result else "no result"}]:
        yield list(map((common | cells).get, COLUMNS))


def _cells(found: dict[str, Any]) -> dict[str, Any]:
    part, sizes, check = (found[name] or {} for name in ("part", "millimetres", "check"))
    faults = [_fault(each) for each in check.get("findings", ())]
    return found | {
        **{"part": part.get("name"), "number": part.get("number"), "part_id": part.get("id")},
        "candidates": " | ".join(each["name"] for each in found["candidates"]),
        **dict(zip(("x_px", "y_px"), found["centre"], strict=True)),
        **dict(zip(("x_mm", "y_mm"), sizes.get("centre", (None, None)), strict=True)),
        **_point_cells(found["points"], "px"),
        **_point_cells(sizes.get("points", {}), "mm"),
        **{"length_mm": sizes.get("length"), "width_mm": sizes.get("width")},
        **{"check": check.get("result"), "check_findings": " | ".join(faults or check.get("reasons", ()))},
    }


def _point_cells(points: dict[str, list[float]], unit: str) -> dict[str, Any]:
    """Parts differ in their other points, so those share a cell, as JSON."""
    x, y = points.get(PICK, (None, None))
    others = {name: place for name, place in points.items() if name != PICK}
    text = json.dumps(others, ensure_ascii=False) if others else None
    return {f"pick_x_{unit}": x, f"pick_y_{unit}": y, f"points_{unit}": text}


def _fault(finding: dict[str, Any]) -> str:
    where = f" in {dimension}" if (dimension := finding.get("dimension")) else ""
    return f"{finding['kind']} {finding['size_mm']:.2f} mm{where}"


def write_csv(records: Iterable[Record], file: IO[bytes]) -> None:
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")  # without the mark, Excel guesses another encoding
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    for record in records:
        for row in _rows(record):
            writer.writerow(_FORMULA_START.sub(r"\1'", cell) if isinstance(cell, str) else cell for cell in row)
    text.detach()


def write_xlsx(records: Iterable[Record], file: IO[bytes]) -> None:
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    objects = _Sheet(book, "Objects", COLUMNS)
    totals = _Sheet(book, "Totals", ("part", "number", "count", "confirmed", "disputed"))
    counts: Counter[Any] = Counter()
    confirmed: Counter[Any] = Counter()
    disputed: Counter[Any] = Counter()
    for record in records:
        for row in _rows(record):
            objects.add(row)
        counts.update(decided_part(each) for each in record.findings if each.stands)
        confirmed.update(decided_part(each) for each in record.findings if each.confirmed)
        disputed.update(decided_part(each) for each in record.findings if each.disputed)
    for part in sorted(counts | disputed, key=lambda part: (part is None, str(part))):
        name = str(part or "(unknown or undecided)")
        totals.add([name, part and part.number, counts[part], confirmed[part], disputed[part]])
    book.save(file)


class _Sheet:
    def __init__(self, book: Any, title: str, columns: Sequence[str]) -> None:
        from openpyxl.cell import WriteOnlyCell
        from openpyxl.styles import Font
        from openpyxl.utils import get_column_letter

        self.sheet, self.rows, self.new_cell = book.create_sheet(title), 1, WriteOnlyCell
        self.sheet.freeze_panes = "A2"
        heads = [self._text(name) for name in columns]
        for number, head in enumerate(heads, 1):
            head.font = Font(bold=True)
            self.sheet.column_dimensions[get_column_letter(number)].width = 28 if head.value in WIDE_COLUMNS else 13
        self.sheet.append(heads)

    def add(self, row: Sequence[Any]) -> None:
        self.rows += 1
        if self.rows > MAX_SHEET_ROWS:
            raise InputError(f"A sheet holds {MAX_SHEET_ROWS:,} rows; export fewer scenes, or choose CSV.")
        self.sheet.append([(self._text(cell) if cell else None) if isinstance(cell, str) else cell for cell in row])

    def _text(self, text: str) -> Any:
        cell = self.new_cell(self.sheet, _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", text))
        cell.data_type = "s"  # openpyxl takes whatever starts with = for a formula
        return cell
