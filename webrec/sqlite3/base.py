"""A writer that finds SQLite busy sleeps and tries again, so under load it can miss its turn until it gives up with
"database is locked". Here writers first wait for a file lock, which wakes them the moment that it is free."""

import fcntl
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from django.db.backends.sqlite3 import base

_WRITING = ("INSERT", "UPDATE", "DELETE", "BEGIN IMMEDIATE")


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._turn: IO[bytes] | None = None
        self.execute_wrappers.append(self._execute_in_turn)

    def _take_turn(self) -> None:
        if self._turn is None and not self.is_in_memory_db():
            self._turn = Path(f"{self.settings_dict['NAME']}-turn").open("ab", buffering=0)  # noqa: SIM115
            fcntl.flock(self._turn, fcntl.LOCK_EX)

    def _end_turn(self, closed: bool = False) -> None:
        if self._turn is not None and (closed or not self.connection.in_transaction):
            self._turn.close()
            self._turn = None

    def _execute_in_turn(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        if sql.startswith(_WRITING):
            self._take_turn()
        try:
            return execute(sql, *rest)
        finally:
            self._end_turn()

    def commit(self) -> None:
        try:
            super().commit()
        finally:
            self._end_turn()

    def rollback(self) -> None:
        try:
            super().rollback()
        finally:
            self._end_turn()

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._end_turn(closed=True)
