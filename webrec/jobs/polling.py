from collections.abc import Callable
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import QuerySet


def existence_check(rows: QuerySet[Any]) -> Callable[[], bool]:
    """As `rows.exists`, for asking many times a second: building the SQL takes far longer than running it."""
    try:
        sql, parameters = rows.order_by().values("pk")[:1].query.sql_with_params()
    except EmptyResultSet:
        return lambda: False

    def exists() -> bool:
        with connection.cursor() as cursor:
            return cursor.execute(sql, parameters).fetchone() is not None

    return exists
