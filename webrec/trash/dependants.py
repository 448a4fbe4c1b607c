"""What goes with a row when it is deleted, as the model registry tells."""

from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.db import models

from webrec.jobs.models import Job
from webrec.storage.deletable import Deletable, owners_of

LOT = 50  # rows, each with its dependants, in one transaction: on SQLite all other writers wait for it


def _children(parent: type[models.Model]) -> Iterator[tuple[type[models.Model], str]]:
    """Those of later apps come first, since they depend on those of earlier ones."""
    for row_class in reversed(list(apps.get_models())):
        for field in owners_of(row_class):
            if field.related_model is parent and not field.null:
                yield row_class, field.name


def bearing_marks(row: Deletable) -> Iterator[models.QuerySet[Any]]:
    """The row, and those of its children that could also be deleted alone."""
    yield type(row)._base_manager.filter(pk=row.pk)
    for row_class, field_name in _children(type(row)):
        if issubclass(row_class, Deletable):
            yield row_class._base_manager.filter(**{field_name: row.pk})


def jobs_under(rows: models.QuerySet[Any]) -> Iterator[models.QuerySet[Job]]:
    """The jobs that work on the rows and on their dependants."""
    lookups, waiting = {rows.model: "pk"}, [rows.model]
    for parent in waiting:
        for child, field_name in _children(parent):
            if child not in lookups:
                lookups[child] = f"{field_name}__{lookups[parent]}"
                waiting.append(child)
    for row_class, lookup in lookups.items():
        for field in (field for field in row_class._meta.fields if field.related_model is Job):
            yield Job.objects.filter(
                pk__in=row_class._base_manager.filter(**{f"{lookup}__in": rows}).values(field.name)
            )


def in_lots(row: models.Model) -> Iterator[models.QuerySet[Any]]:
    """Sets of rows to delete in turn, so that no transaction is long. The last holds the row itself."""
    for row_class, field_name in _children(type(row)):
        children = row_class._base_manager.filter(**{field_name: row.pk}).order_by("-pk")
        while len(ids := list(children.values_list("pk", flat=True)[:LOT])) == LOT:
            yield row_class._base_manager.filter(pk__in=ids)
    yield type(row)._base_manager.filter(pk=row.pk)
