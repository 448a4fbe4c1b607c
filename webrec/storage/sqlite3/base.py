"""A writer that finds SQLite busy sleeps and tries again, so under load it can miss its turn until it gives up with
"database is locked". Here writers first wait for a file lock, which wakes them the moment that it is free."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from django.core.files import locks
from django.db.backends.sqlite3 import base

_WRITING = ("INSERT", "UPDATE", "DELETE", "BEGIN IMMEDIATE")
_CHECKPOINT = "PRAGMA wal_checkpoint(PASSIVE)"


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._turn: ExitStack | None = None
        self.execute_wrappers.append(self._execute_in_turn)

    def checkpoint(self) -> None:
        """Move the write-ahead log into the database. Left to SQLite, a writer does it while all the others wait."""
        with self.cursor() as cursor:
            cursor.execute(_CHECKPOINT).fetchall()
            # Only a log that is all moved starts afresh. The caller may be the one to end a writer that is stuck.
            if self._take_turn(locks.LOCK_NB):
                cursor.execute(_CHECKPOINT).fetchall()

    def _take_turn(self, flags: int = 0) -> bool:
        if self._turn is None and not self.is_in_memory_db():
            with ExitStack() as stack:
                turn = stack.enter_context(Path(f"{self.settings_dict['NAME']}-turn").open("a+b", buffering=0))
                if not locks.lock(turn, locks.LOCK_EX | flags):
                    return False
                self._turn = stack.pop_all()
        return True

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
