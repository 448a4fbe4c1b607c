"""What goes with a row when it is deleted, as the model registry tells."""

import time
from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.db import models

from webrec.jobs.models import Job

LOT = 50  # rows, each with its dependants, in one transaction: on SQLite all other writers wait for it
PAUSE_SECONDS = 0.01  # in which one of them can take its turn


def _children(parent: type[models.Model]) -> Iterator[tuple[type[models.Model], str]]:
    """Those of later apps come first, since they depend on those of earlier ones."""
    for row_class in reversed(list(apps.get_models())):
        for field in row_class._meta.fields:
            relation: Any = field.remote_field
            if field.related_model is parent and not field.null and relation.on_delete is models.CASCADE:
                yield row_class, field.name


def jobs_under(row: models.Model) -> Iterator[models.QuerySet[Job]]:
    """The jobs that work on the row and on its dependants."""
    lookups, waiting = {type(row): "pk"}, [type(row)]
    for parent in waiting:
        for child, field_name in _children(parent):
            if child not in lookups:
                lookups[child] = f"{field_name}__{lookups[parent]}"
                waiting.append(child)
    for row_class, lookup in lookups.items():
        for field in (field for field in row_class._meta.fields if field.related_model is Job):
            yield Job.objects.filter(pk__in=row_class._base_manager.filter(**{lookup: row.pk}).values(field.name))


def in_lots(row: models.Model) -> Iterator[models.QuerySet[Any]]:
    """Sets of rows to delete in turn, so that no transaction is long. The last holds the row itself."""
    for row_class, field_name in _children(type(row)):
        children = row_class._base_manager.filter(**{field_name: row.pk}).order_by("-pk")
        while len(ids := list(children.values_list("pk", flat=True)[:LOT])) == LOT:
            yield row_class._base_manager.filter(pk__in=ids)
            time.sleep(PAUSE_SECONDS)
    yield type(row)._base_manager.filter(pk=row.pk)
