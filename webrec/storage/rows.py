"""Rows of any model as JSON and back, unchanged and under their own ids. Backups are made of these."""

import base64
import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, time, timedelta
from typing import Any

from django.db import connection, models
from django.utils.duration import duration_iso_string

Row = dict[str, Any]  # by each field's attribute name, such as "scene_id"


def stored_fields(row_class: type[models.Model]) -> list[Any]:
    return [field for field in row_class._meta.fields if field.concrete and not getattr(field, "generated", False)]


def read(rows: models.QuerySet[Any]) -> Iterator[Row]:
    return rows.order_by("pk").values(*(field.attname for field in stored_fields(rows.model))).iterator(200)


def as_json(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":"), default=_as_text).encode()


def _as_text(value: Any) -> str:
    """In the forms that the fields' `to_python` reads. Django's own encoder would drop microseconds."""
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    if isinstance(value, timedelta):
        return duration_iso_string(value)
    return value.isoformat() if isinstance(value, date | time) else str(value)


def insert(row_class: type[models.Model], rows: Sequence[Row]) -> None:
    """Unlike `bulk_create`, this leaves times of creation alone."""
    fields, quote = stored_fields(row_class), connection.ops.quote_name
    columns, places = ", ".join(quote(field.column) for field in fields), ", ".join(["%s"] * len(fields))
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {quote(row_class._meta.db_table)} ({columns}) VALUES ({places})",
            [
                [field.get_db_prep_save(field.to_python(row[field.attname]), cursor.db) for field in fields]
                for row in rows
            ],
        )


def last_ids() -> dict[str, int]:
    """By table, the highest id that was ever given. Links and other systems count on its never being given again."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            exists = cursor.execute("SELECT 1 FROM sqlite_master WHERE name = 'sqlite_sequence'").fetchone()
            return dict(cursor.execute("SELECT name, seq FROM sqlite_sequence").fetchall()) if exists else {}
        return {
            table: cursor.execute("SELECT pg_sequence_last_value(%s)", [sequence]).fetchone()[0] or 0
            for table, sequence in _postgresql_sequences()
        }


def reserve_ids(last: Mapping[str, int]) -> None:
    given = last_ids()
    higher = {table: pk for table, pk in last.items() if pk > given.get(table, 0)}
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            for table in higher.keys() & set(connection.introspection.table_names()):
                cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
                cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, higher[table]])
        else:
            for table, sequence in _postgresql_sequences():
                if table in higher:
                    cursor.execute("SELECT setval(%s, %s)", [sequence, higher[table]])


def _postgresql_sequences() -> list[tuple[str, str]]:
    with connection.cursor() as cursor:
        tables = connection.introspection.table_names(cursor)
        return [
            (table, connection.ops.quote_name(each["name"]))
            for table in tables
            for each in connection.introspection.get_sequences(cursor, table)
        ]
