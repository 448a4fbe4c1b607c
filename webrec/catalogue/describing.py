"""The rows of an uploaded table give parts their numbers, names, tags, measures and free fields."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from typing import Any

from django.db.models import Q
from django.template.defaultfilters import pluralize

from recognition import InputError
from recognition.reading import blaming, folded, is_view, part_names
from webrec.catalogue import editing, tables
from webrec.catalogue.models import NAME_LENGTH, Catalogue, Part, SourceFile, TableRow, Upload, View
from webrec.jobs.models import UNFINISHED
from webrec.jobs.running import Attempt

Kind = SourceFile.Kind
Subject = int | str  # a part's id, or the path of a file that has not given its part yet


def read_table(source: SourceFile, attempt: Attempt) -> None:
    with source.file.open("rb") as file:
        table = tables.read_table(file.read(), source.name)
    rows = [
        TableRow(source=source, line=row.line, key=_key(row.key), second_key=_key(row.second_key), values=row.values)
        for row in table.rows
    ]
    with attempt.finishing(), blaming(source.name):
        source.upload.catalogue.begin_change()  # no part can be enrolled between the search and the saving of the rest
        changes, waiting = {}, []
        for subject, about in _by_subject(rows, source.upload).items():
            values = _combined(about) if subject else {}
            if isinstance(subject, int):
                changes[subject] = values
            else:
                waiting += about
        _apply(changes)
        TableRow.objects.bulk_create(waiting)
        source.report, source.warning = {"summary": f"Read {len(rows):,} row{pluralize(len(rows))}"}, table.warning
        source.save(update_fields=["report", "warning"])


def apply_rows_after_unpacking(upload: Upload) -> None:
    """Call after `begin_change`. A table beside a ZIP had to wait until it was known which files that holds."""
    if rows := list(TableRow.objects.filter(source__upload=upload).order_by("id")):
        subjects = _by_subject(rows, upload)
        TableRow.objects.filter(pk__in=[row.pk for row in rows if row.ambiguous]).update(ambiguous=True)
        _apply_stored({part: about for part, about in subjects.items() if isinstance(part, int)})


def apply_waiting_rows(part: Part, name: str, source: SourceFile) -> None:
    """For a part that has just been enrolled under this name, perhaps after its table was read."""
    keys = _file_keys(source.path) if name == part_names(source.path)[0] else {folded(name)}
    rows = TableRow.objects.filter(Q(key__in=keys) | Q(second_key__in=keys), ambiguous=False)
    if found := list(rows.filter(source__upload__catalogue=part.catalogue_id).order_by("id")):
        _apply_stored({part.pk: found})


def _apply_stored(rows_by_part: dict[int, list[TableRow]]) -> None:
    """Of several tables, the latest counts. Rows that contradict each other stay listed, and change nothing."""
    changes, used = {}, []
    for part, rows in rows_by_part.items():
        latest = [row for row in rows if row.source_id == rows[-1].source_id]
        try:
            changes[part] = _combined(latest)
            used += rows
        except InputError as error:
            SourceFile.objects.filter(pk=latest[0].source_id).update(warning=f"{error}, and upload the table again")
    _apply(changes)
    TableRow.objects.filter(pk__in=[row.pk for row in used]).delete()


def _by_subject(rows: Iterable[TableRow], upload: Upload) -> dict[Subject | None, list[TableRow]]:
    """A table is about the files that came with it, and only otherwise about older parts of the same names."""
    own, subjects = _subjects_in(upload), defaultdict(list)
    unpacking = upload.files.filter(kind=Kind.ARCHIVE, job__state__in=UNFINISHED).exists()
    older = {} if unpacking else _parts_by_key(upload.catalogue)
    for row in rows:
        fitting = own.get(row.key) or own.get(row.second_key) or set()
        # The parts of a sheet will be NAME-1, NAME-2 and so on.
        sheets = [own.get(re.sub(r"-\d+$", "", key), ()) for key in (row.key, row.second_key)]
        awaited = any(isinstance(subject, str) for each in sheets for subject in each)
        row.ambiguous = len(fitting) > 1
        if fitting or awaited:
            subjects[next(iter(fitting)) if len(fitting) == 1 else None].append(row)
        else:
            subjects[older.get(row.key) or older.get(row.second_key)].append(row)
    return subjects


def _subjects_in(upload: Upload) -> dict[str, set[Subject]]:
    files = upload.files.filter(kind__in=[Kind.DRAWING, Kind.IMAGE])
    views = View.objects.filter(Q(source__upload=upload) | Q(source__in=files.values("duplicate_of")), removed=False)
    subjects: dict[str, set[Subject]] = defaultdict(set)
    parts_of: dict[int, set[Subject]] = defaultdict(set)
    for source, part, name in views.values_list("source", "part", "part__name"):
        parts_of[source].add(part)
        subjects[folded(re.sub(r" \(\d+\)$", "", name))].add(part)  # as it was named before it got a number
    for pk, path, original in files.values_list("pk", "path", "duplicate_of"):
        future = str(PurePosixPath(path).parent) if is_view(path) else path
        for key in _file_keys(path):
            subjects[key] |= parts_of[original or pk] or {future}
    return subjects


def _key(text: str) -> str:
    return folded(text.replace("\\", "/"))[:NAME_LENGTH]


def _file_keys(path: str) -> set[str]:
    """A file may be named with or without its suffix, and with any number of its folders; a view also by its part."""
    whole = PurePosixPath(folded(path))
    forms = (whole, whole.with_suffix(""), PurePosixPath(part_names(str(whole))[0]))
    return {"/".join(form.parts[start:]) for form in forms for start in range(len(form.parts))}


def _parts_by_key(catalogue: Catalogue) -> dict[str, int]:
    """A key that fits several parts describes none of them, unless it is the very name of one."""
    by_file, by_number, by_name = defaultdict(set), defaultdict(set), defaultdict(set)
    views = View.objects.filter(part__catalogue=catalogue, part__archived_at=None, removed=False).exclude(source=None)
    for part, path in views.values_list("part", "source__path"):
        for key in _file_keys(path):
            by_file[key].add(part)
    for part, name, number in catalogue.parts.live().values_list("pk", "name", "number"):
        by_name[folded(name)].add(part)
        by_number[folded(number)].add(part)
    return {key: min(parts) for key, parts in (by_number | by_file | by_name).items() if key and len(parts) == 1}


def _combined(rows: Sequence[TableRow]) -> dict[str, Any]:
    """What rows that name one part in different ways, such as `ring.svg` and `ring`, say together."""
    combined: dict[str, Any] = {"tags": [], "details": {}}
    for row in rows:
        combined["tags"] += row.values.get("tags", [])
        plain = {name: value for name, value in row.values.items() if name not in ("tags", "details")}
        for known, more in [(combined, plain), (combined["details"], row.values.get("details", {}))]:
            if any(known.setdefault(name, value) != value for name, value in more.items()):
                raise InputError(f"lines {rows[0].line} and {row.line} both describe “{row.key}”; remove one")
    return combined


def _apply(changes: dict[int, dict[str, Any]]) -> None:
    """Tags and free fields are added to those that a part has."""
    tags = {}
    for pk, part in Part.objects.prefetch_related("tags").in_bulk(changes).items():
        values = changes[pk]
        for name in ("name", "number", *editing.MEASURES):
            setattr(part, name, values.get(name, getattr(part, name)))
        part.details |= values["details"]
        tags[part] = [*(tag.name for tag in part.tags.all()), *values["tags"]]
    editing.save_descriptions(tags)
