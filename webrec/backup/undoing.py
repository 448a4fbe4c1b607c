"""Takes back a restore that did not finish. `python -m webrec.backup.undoing` does so once its input closes.

While a restore runs, a table of its own lists the files that it adds. That table is the only sign that the others
may be dropped: a note in the data directory could be taken to be about another database.
"""

import contextlib
import subprocess
import sys
from collections.abc import Iterable, Iterator

import django
from django.conf import settings
from django.core.files import locks
from django.core.files.storage import default_storage
from django.db import connection, transaction

from webrec.server import processes

TABLE = "webrec_restoring"


def is_unfinished() -> bool:
    return TABLE in connection.introspection.table_names()


@contextlib.contextmanager
def clean_slate() -> Iterator[None]:
    """Waits for any other restore, and undoes what is unfinished before the block and after it, however it ends."""
    with (settings.DATA_DIR / "restoring.lock").open("a+b") as lock:
        locks.lock(lock, locks.LOCK_EX)
        _undo()
        try:
            yield
        finally:
            _undo()


@contextlib.contextmanager
def all_or_nothing(new_files: Iterable[str]) -> Iterator[None]:
    """For use within `clean_slate`. A second process outlives this one, in case it is killed."""
    command = [sys.executable, "-P", "-m", __name__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, **processes.APART) as survivor:
        try:
            with transaction.atomic(), connection.cursor() as cursor:
                cursor.execute(f"CREATE TABLE {TABLE} (file text)")
                cursor.executemany(f"INSERT INTO {TABLE} VALUES (%s)", [[name] for name in new_files])
            yield
            connection.cursor().execute(f"DROP TABLE {TABLE}")
        finally:
            survivor.kill()


def _undo() -> None:
    if is_unfinished():
        for (name,) in connection.cursor().execute(f"SELECT file FROM {TABLE}").fetchall():
            default_storage.delete(name)
        with connection.schema_editor() as editor:
            for table in connection.introspection.table_names():
                editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})


if __name__ == "__main__":
    sys.stdin.read()
    django.setup()
    with clean_slate():
        pass
