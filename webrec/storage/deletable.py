"""The mark on a row that lies in the trash, and how queries pass over such rows and all that belongs to them."""

from collections.abc import Iterator
from functools import cache
from typing import Any, ClassVar, Self, TypeVar

from django.db import connection, models

Row = TypeVar("Row", bound=models.Model)


class Mark(models.PositiveBigIntegerField[int | None, int | None]):
    """Saving a row leaves it alone, or an object that was read before a deletion would undo it."""

    def pre_save(self, model_instance: models.Model, add: bool) -> Any:
        return super().pre_save(model_instance, add) if add else models.F(self.name)


class OutsideTrash(models.Manager[Row]):
    def get_queryset(self) -> models.QuerySet[Row]:
        return outside_trash(super().get_queryset())


class Deletable(models.Model):
    """Its managers pass over it while it is marked. A foreign key and a join still reach it."""

    deleted_in = Mark(null=True, editable=False)  # the id of its Deletion

    objects: ClassVar[OutsideTrash[Self]] = OutsideTrash()

    class Meta:
        abstract = True


def outside_trash(rows: models.QuerySet[Row], many: bool = False) -> models.QuerySet[Row]:
    """With `many`, SQLite lists what is in the trash once, from indexes, where it would look up each row's mark."""
    for path, marked in _marks_over(rows.model):
        if many and path and connection.vendor == "sqlite":
            in_trash = {f"{path}in": marked._base_manager.exclude(deleted_in=None)}
            rows = rows.exclude(pk__in=rows.model._base_manager.filter(**in_trash))
        else:
            rows = rows.filter(**{f"{path}deleted_in": None})
    return rows


@cache
def _marks_over(row_class: type[models.Model]) -> list[tuple[str, type[Deletable]]]:
    """The paths to the nearest marks. Those above them need no look: a batch marks its scenes too."""
    prefixes, waiting = {row_class: ""}, [row_class]
    for child in waiting:
        for field in () if issubclass(child, Deletable) else owners_of(child):
            if field.related_model not in prefixes:
                prefixes[field.related_model] = f"{prefixes[child]}{field.name}__"
                waiting.append(field.related_model)
    return [(prefix, each) for each, prefix in prefixes.items() if issubclass(each, Deletable)]


def owners_of(row_class: type[models.Model]) -> Iterator[Any]:
    """The foreign keys to the rows with which a row is deleted."""
    return (field for field in row_class._meta.fields if getattr(field.remote_field, "on_delete", 0) is models.CASCADE)
