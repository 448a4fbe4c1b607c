"""Takes rows out of their tables with all that depends on them, and puts them back.

A parcel is gzipped JSON: {"rows": {model: [row, ...]}, "links": [[model, field, id, former value], ...]}.
Its links are the references from other rows that were cleared.
"""

import gzip
import json
from collections.abc import Collection, Iterator
from typing import Any

from django.apps import apps
from django.db import models
from django.db.models.deletion import Collector

from webrec import rows
from webrec.jobs.models import Job
from webrec.storing import file_fields
from webrec.trash.models import Deletion, KeptFile, Parcel

IDS_IN_A_QUERY = 500

Tables = dict[type[models.Model], list[rows.Row]]


class _EveryRow(Collector):
    def can_fast_delete(self, *args: Any, **kwargs: Any) -> bool:
        return False


def pack(chosen: models.QuerySet[Any], deletion: Deletion) -> None:
    collector: Any = _EveryRow(chosen.db)
    collector.collect(chosen)
    tables = {
        row_class._meta.label_lower: [
            row for lot in _lots(row_class, [each.pk for each in found]) for row in rows.read(lot)
        ]
        for row_class, found in collector.data.items()
    }
    links = [
        [field.model._meta.label_lower, field.attname, *pair]
        for (field, _), groups in collector.field_updates.items()
        for group in groups
        for pair in group.values_list("pk", field.attname)
    ]
    content = gzip.compress(rows.as_json({"rows": tables, "links": links}), compresslevel=1)
    parcel, files = deletion.parcels.create(content=content), []
    for row_class, row in collector.instances_with_model():
        for field in file_fields(row_class):
            files.append(getattr(row, field).name)
            setattr(row, field, "")  # or the file would go with its row
    KeptFile.objects.bulk_create(KeptFile(parcel=parcel, file=name) for name in files if name)
    collector.delete()


def unpack(parcel: Parcel) -> None:
    tables, links = _contents(parcel)
    while _follow_later_deletions(tables):
        pass
    for row_class, table in tables.items():
        rows.insert(row_class, table)
    for model, field, pk, value in links:
        row_class = apps.get_model(model)
        if _present(row_class._meta.get_field(field).related_model, [value]):
            row_class._base_manager.filter(pk=pk, **{field: None}).update(**{field: value})
    in_use = {
        row.get(field) for row_class, table in tables.items() for field in file_fields(row_class) for row in table
    }
    for lot in _lots(KeptFile, [kept.pk for kept in parcel.files.all() if kept.file.name in in_use]):
        lot.update(file="")
    parcel.delete()


def jobs_in(parcel: Parcel) -> Iterator[models.QuerySet[Job]]:
    for row_class, table in _contents(parcel)[0].items():
        for field in (field for field in row_class._meta.fields if field.related_model is Job):
            yield from _lots(Job, [row.get(field.attname) for row in table])


def _contents(parcel: Parcel) -> tuple[Tables, list[list[Any]]]:
    content = json.loads(gzip.decompress(parcel.content))
    return {apps.get_model(model): table for model, table in content["rows"].items()}, content["links"]


def _follow_later_deletions(tables: Tables) -> bool:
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


def _present(row_class: Any, ids: Collection[Any]) -> set[Any]:
    return {pk for lot in _lots(row_class, list(ids)) for pk in lot.values_list("pk", flat=True)}


def _lots(row_class: type[models.Model], ids: list[Any]) -> Iterator[models.QuerySet[Any]]:
    for start in range(0, len(ids), IDS_IN_A_QUERY):
        yield row_class._base_manager.filter(pk__in=ids[start : start + IDS_IN_A_QUERY])
