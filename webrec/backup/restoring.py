"""Fills an empty installation from a backup, and then migrates it to the present."""

import contextlib
import json
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import SuspiciousOperation, ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction

from recognition import InputError, Progress
from recognition.reading import blaming
from webrec.backup import FORMAT_VERSION, HEAD, SECRET_KEY, schema, undoing
from webrec.jobs import lifecycle
from webrec.jobs.models import Job
from webrec.storage import rows
from webrec.storage.durable import whole_or_nothing

ROWS_AT_ONCE = 200
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError),
    *(ValueError, TypeError, LookupError, ValidationError, SuspiciousOperation, IntegrityError),
)


def restore(source: Path, progress: Progress) -> None:
    with undoing.clean_slate():
        if connection.introspection.table_names():
            raise InputError("the database is in use; restore into a new --data-dir or an empty PostgreSQL database")
        _fill(source, progress)
    call_command("migrate", verbosity=0)
    lifecycle.hand_back(Job.objects.all())


def _fill(source: Path, progress: Progress) -> None:
    with blaming(source.name), _reading(source) as archive:
        head = json.loads(archive.read(HEAD))
        if head["version"] > FORMAT_VERSION:
            raise InputError("a newer webrec wrote this backup; upgrade this one")
        migrations = [(app, name) for app, name in head["migrations"]]
        tables = schema.tables(schema.registry_at(migrations))
        with undoing.all_or_nothing(files := _files_lacking(archive)):
            _restore_files(archive, files, progress)
            schema.migrate_to(migrations)
            _restore_rows(archive, tables, progress)
            rows.reserve_ids(head["ids"])
            if SECRET_KEY in archive.namelist():
                with whole_or_nothing(settings.DATA_DIR / SECRET_KEY) as key:
                    key.write(archive.read(SECRET_KEY))


@contextlib.contextmanager
def _reading(source: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(source) as archive:
            yield archive
    except InputError:
        raise
    except DataError as error:
        raise InputError(f"this database does not accept one of its values ({error}); nothing was restored") from error
    except _DAMAGE as error:
        raise InputError(f"this is not a whole webrec backup ({error}); nothing was restored") from error


def _files_lacking(archive: zipfile.ZipFile) -> list[str]:
    """A name always stands for the same content, so a file that is there already is left alone."""
    entries = [entry for entry in archive.infolist() if entry.filename.startswith("files/")]
    sizes = {entry.filename.removeprefix("files/"): entry.file_size for entry in entries}
    return [name for name in sizes if not (default_storage.exists(name) and default_storage.size(name) == sizes[name])]


def _restore_files(archive: zipfile.ZipFile, names: list[str], progress: Progress) -> None:
    for done, name in enumerate(names):
        progress("Restoring files", done / len(names))
        default_storage.delete(name)
        with archive.open(f"files/{name}") as content:
            default_storage.save(name, File(content))


@transaction.atomic
def _restore_rows(archive: zipfile.ZipFile, tables: dict[str, Any], progress: Progress) -> None:
    names = [row_class._meta.db_table for row_class in tables.values()]
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), names))  # of rows that migrations made
    for done, (label, row_class) in enumerate(tables.items()):
        progress("Restoring rows", done / len(tables))
        with archive.open(f"rows/{label}.jsonl") as lines:
            while lot := [json.loads(line) for line in islice(lines, ROWS_AT_ONCE)]:
                rows.insert(row_class, lot)
