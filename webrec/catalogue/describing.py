"""The rows of an uploaded table give parts their numbers, names, tags and free fields."""

from collections import defaultdict
from pathlib import PurePosixPath
from typing import Any

from django.db.models import Q
from django.template.defaultfilters import pluralize

from recognition.reading.tables import folded
from webrec.catalogue import editing, tables
from webrec.catalogue.models import NAME_LENGTH, Catalogue, Part, SourceFile, TableRow, View
from webrec.jobs.running import Attempt


def read_table(source: SourceFile, attempt: Attempt) -> None:
    catalogue = source.upload.catalogue
    with source.file.open("rb") as file:
        table = tables.read_table(file.read(), source.name)
    rows, source.warning = table.rows, table.warning
    with attempt.finishing():
        catalogue.begin_change()  # no part can be enrolled between the search and the saving of what found none
        known, changes, waiting = _parts_by_key(catalogue), {}, []
        for row in rows:
            key, second_key = (folded(text.replace("\\", "/"))[:NAME_LENGTH] for text in (row.key, row.second_key))
            if part := known.get(key) or known.get(second_key):
                changes[part] = row.values
            else:
                waiting.append(
                    TableRow(source=source, line=row.line, key=key, second_key=second_key, values=row.values)
                )
        _apply(changes)
        TableRow.objects.bulk_create(waiting)
        source.report = {"summary": f"Read {len(rows):,} row{pluralize(len(rows))}"}
        source.save(update_fields=["report", "warning"])


def apply_waiting_rows(part: Part, name: str, source: SourceFile) -> None:
    """For a part that has just been enrolled, perhaps after its table was read."""
    keys = {folded(name), *_file_keys(source.path)} if name == PurePosixPath(source.path).stem else {folded(name)}
    named = Q(key__in=keys) | Q(second_key__in=keys)
    rows = TableRow.objects.filter(named, source__upload__catalogue=part.catalogue_id)
    if row := rows.order_by("id").last():
        _apply({part.pk: row.values})
        rows.delete()


def _file_keys(path: str) -> set[str]:
    """A file may be named with or without its suffix, and with any number of its folders."""
    whole = PurePosixPath(folded(path))
    return {"/".join(form.parts[start:]) for form in (whole, whole.with_suffix("")) for start in range(len(form.parts))}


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


def _apply(changes: dict[int, dict[str, Any]]) -> None:
    """Tags and free fields are added to those that a part has."""
    tags = {}
    for pk, part in Part.objects.prefetch_related("tags").in_bulk(changes).items():
        values = changes[pk]
        part.name, part.number = values.get("name", part.name), values.get("number", part.number)
        part.details |= values.get("details", {})
        tags[part] = [*(tag.name for tag in part.tags.all()), *values.get("tags", ())]
    editing.save_descriptions(tags)
