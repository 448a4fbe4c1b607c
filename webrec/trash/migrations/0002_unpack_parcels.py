"""Version 0.1.0 took deleted rows out of their tables, and kept them in parcels. This puts them back, to be marked.

A parcel is gzipped JSON: {"rows": {model: [row, ...]}, "links": [[model, field, id, former value], ...]}.
Its links are the references from other rows that were cleared. The rows are as the migrations below left them, so
every later migration of those apps must come after this one.
"""

import gzip
import json
from functools import partial
from typing import Any

from django.core.files.storage import default_storage
from django.db import migrations, models, transaction

from webrec.storage import rows
from webrec.storage.storing import file_fields

IDS_IN_A_QUERY = 500


def unpack_all(apps: Any, _: Any) -> None:
    """Latest first, since what was deleted earlier may belong to it."""
    for deletion in apps.get_model("trash", "Deletion").objects.filter(keeper=None).order_by("-id"):
        row = apps.get_model(deletion.model).objects.filter(pk=deletion.row_id)
        # A crash left it half deleted or half restored. People may have gone on using it, so it stays in use.
        was_live = row.exists()
        for pk in deletion.parcels.order_by("-id").values_list("pk", flat=True):
            _unpack(apps, deletion.parcels.get(pk=pk))
        if was_live or not row.exists():
            deletion.delete()


def _unpack(apps: Any, parcel: Any) -> None:
    content = json.loads(gzip.decompress(parcel.content))
    tables = {apps.get_model(model): table for model, table in content["rows"].items()}
    while _follow_later_deletions(tables):
        pass
    for row_class, table in tables.items():
        rows.insert(row_class, table)
    for model, field, pk, value in content["links"]:
        row_class = apps.get_model(model)
        if _present(row_class._meta.get_field(field).related_model, {value}):
            row_class.objects.filter(pk=pk, **{field: None}).update(**{field: value})
    in_use = {row[field] for row_class, table in tables.items() for field in file_fields(row_class) for row in table}
    for name in set(parcel.files.values_list("file", flat=True)) - in_use - {""}:
        transaction.on_commit(partial(default_storage.delete, name), robust=True)
    parcel.delete()


def _follow_later_deletions(tables: dict[Any, list[rows.Row]]) -> bool:
    """Do to the packed rows what deletions since would have done. True if that dropped any, which others may need."""
    count = sum(map(len, tables.values()))
    for row_class, table in tables.items():
        for field in (field for field in rows.stored_fields(row_class) if field.is_relation):
            packed = {row[field.target_field.attname] for row in tables.get(field.related_model, ())}
            wanted = {row.get(field.attname) for row in table} - packed - {None}
            gone = wanted - _present(field.related_model, wanted)
            if field.remote_field.on_delete is models.SET_NULL:
                table[:] = [row | {field.attname: None} if row.get(field.attname) in gone else row for row in table]
            else:
                table[:] = [row for row in table if row.get(field.attname) not in gone]
    return sum(map(len, tables.values())) < count


def _present(row_class: Any, wanted: set[Any]) -> set[Any]:
    ids = list(wanted)
    lots = (ids[start : start + IDS_IN_A_QUERY] for start in range(0, len(ids), IDS_IN_A_QUERY))
    return {pk for lot in lots for pk in row_class.objects.filter(pk__in=lot).values_list("pk", flat=True)}


class Migration(migrations.Migration):
    dependencies = [
        ("catalogue", "0003_artefact_base"),
        ("evaluation", "0001_initial"),
        ("measuring", "0001_initial"),
        ("orders", "0001_initial"),
        ("review", "0003_list_indexes"),
        ("scenes", "0008_list_indexes"),
        ("trash", "0001_initial"),
    ]

    operations = [migrations.RunPython(unpack_all)]
