"""Queries whose SQL is built once. The ORM takes about a millisecond to build what a database runs in a tenth of that.

For the few that run for every scene or many times a second. They reach into Django's compiler; its version is pinned.
"""

import copy
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any, Generic, TypeVar

import orjson
from django.core.exceptions import EmptyResultSet, ObjectDoesNotExist
from django.db import DEFAULT_DB_ALIAS, connection, connections, models
from django.db.models.sql import UpdateQuery

from webrec.rows import insert_sql, stored_fields

Row = TypeVar("Row", bound=models.Model)


class Blank(models.Expression):
    """Stands for a number or a text that each call gives under this name."""

    def __init__(self, name: str) -> None:
        super().__init__(models.Field())
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)


def _filled(parameters: Sequence[Any], given: dict[str, Any]) -> list[Any]:
    return [given[each.name] if type(each) is Blank else each for each in parameters]


class Values:
    """A call gives the rows as the database's driver does, which suits numbers and texts."""

    def __init__(self, rows: models.QuerySet[Any, Any]) -> None:
        self._rows = rows

    @cached_property
    def compiled(self) -> tuple[Any, str, Sequence[Any]]:
        compiler = self._rows.all().query.get_compiler(DEFAULT_DB_ALIAS)
        try:
            return compiler, *compiler.as_sql()
        except EmptyResultSet:
            return compiler, "SELECT 1 WHERE 0 = 1", ()

    def __call__(self, **given: Any) -> list[tuple[Any, ...]]:
        _, sql, parameters = self.compiled
        with connection.cursor() as cursor:
            return cursor.execute(sql, _filled(parameters, given)).fetchall()


class Select(Generic[Row]):
    def __init__(self, rows: models.QuerySet[Row]) -> None:
        self._rows, self._values = rows, Values(rows)

    @cached_property
    def _compiler(self) -> Any:
        compiler = self._values.compiled[0]
        converters = compiler.get_converters([column[0] for column in compiler.select[: compiler.col_count]])
        vars(compiler)["get_converters"] = lambda _: converters
        return compiler

    def __call__(self, **given: Any) -> list[Row]:
        if not (values := self._values(**given)):
            return []
        compiler, rows = copy.copy(self._compiler), self._rows.all()
        compiler.connection = connections[DEFAULT_DB_ALIAS]  # this thread's
        compiler.execute_sql = lambda **_: [values]
        vars(rows.query)["get_compiler"] = lambda **_: compiler
        return list(rows)


class Exists:
    def __init__(self, rows: models.QuerySet[Any]) -> None:
        self._first = Values(rows.order_by().values("pk")[:1])

    def __call__(self, **given: Any) -> bool:
        return bool(self._first(**given))


class Update:
    """Sets `fields` to what each call gives, and those in `fixed` alike every time. A call counts the rows changed."""

    def __init__(self, rows: models.QuerySet[Any], *fields: str, **fixed: Any) -> None:
        self._rows, self._changes = rows, {name: Blank(name) for name in fields} | fixed
        self._fields = {name: rows.model._meta.get_field(name) for name in fields}

    @cached_property
    def _compiled(self) -> tuple[str, Sequence[Any]]:
        query: Any = self._rows.query.chain(UpdateQuery)
        query.add_update_values(self._changes)
        return query.get_compiler(DEFAULT_DB_ALIAS).as_sql()

    def __call__(self, **given: Any) -> int:
        sql, parameters = self._compiled
        with connection.cursor() as cursor:
            given |= {name: field.get_db_prep_save(given[name], cursor.db) for name, field in self._fields.items()}
            return cursor.execute(sql, _filled(parameters, given)).rowcount


def change(row: models.Model, **values: Any) -> None:
    """Set these fields, on the object and in its table."""
    for name, value in values.items():
        setattr(row, name, value)
    if not _update_by_id(type(row), tuple(values))(pk=row.pk, **values):
        raise ObjectDoesNotExist


@cache
def _update_by_id(row_class: type[models.Model], fields: tuple[str, ...]) -> Update:
    return Update(row_class._base_manager.filter(pk=Blank("pk")), *fields)


class NewRow:
    """A row of numbers, texts and JSON, given by column. It is encoded now, so that its transaction is short."""

    def __init__(self, row_class: type[models.Model], **given: Any) -> None:
        self._sql, encoders, defaults = _insertion(row_class)
        self._values = defaults | {name: encoders[name](value) for name, value in given.items()}

    def insert(self, **ids: int) -> int:
        """Returns its own id."""
        with connection.cursor() as cursor:
            [(pk,)] = cursor.execute(self._sql, list((self._values | ids).values())).fetchall()
        return int(pk)


@cache
def _insertion(row_class: type[models.Model]) -> tuple[str, dict[str, Callable[[Any], Any]], dict[str, Any]]:
    fields = [field for field in stored_fields(row_class) if not field.primary_key]
    encoders = {each.column: _json if isinstance(each, models.JSONField) else each.get_prep_value for each in fields}
    defaults = {each.column: encoders[each.column](each.get_default()) for each in fields}
    return f"{insert_sql(row_class, fields)} RETURNING id", encoders, defaults


def _json(value: Any) -> str | None:
    """It may hold arrays, from which thousands of points are written ten times faster than from lists."""
    return None if value is None else orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode()
