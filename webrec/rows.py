"""Rows of any model as JSON and back, unchanged and under their own ids. The trash and backups are made of these."""

import base64
import json
from collections.abc import Iterator, Sequence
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
    """Unlike `bulk_create`, this leaves times of creation alone. A field that is newer than a row gets its default."""
    fields, quote = stored_fields(row_class), connection.ops.quote_name
    columns, places = ", ".join(quote(field.column) for field in fields), ", ".join(["%s"] * len(fields))
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {quote(row_class._meta.db_table)} ({columns}) VALUES ({places})",
            [[field.get_db_prep_save(_value(field, row), cursor.db) for field in fields] for row in rows],
        )


def _value(field: Any, row: Row) -> Any:
    return field.to_python(row[field.attname]) if field.attname in row else field.get_default()
