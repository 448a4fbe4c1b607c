"""Backs up an installation while it runs, without holding up its writers."""

import contextlib
import json
import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection

from recognition import InputError, Progress
from webrec.backup import FORMAT_VERSION, HEAD, SECRET_KEY, schema
from webrec.storage import rows, storing
from webrec.storage.durable import whole_or_nothing


def back_up(target: Path, progress: Progress) -> list[str]:
    """Writes the whole backup or nothing. Returns the names of any files that rows name but the storage has lost."""
    migrations = schema.applied_migrations()
    if not migrations:
        raise InputError("the database is empty, so there is nothing to back up; check --data-dir and DATABASE_URL")
    registry = schema.registry_at(migrations)
    with whole_or_nothing(target) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        copied: set[str] = set()
        # Files are copied beforehand, so that the snapshot is held only for those that arrive meanwhile.
        missing = _copy_files(archive, set(storing.names_in_use(registry=registry)), copied, progress)
        while True:
            with _snapshot():
                missed_before = missing
                missing = _copy_files(archive, set(storing.names_in_use(registry=registry)), copied, progress)
                # A file that is newly missing was deleted since this snapshot began; the next will not name it.
                if missing <= missed_before:
                    _write_rows(archive, migrations, progress)
                    break
        if (key := settings.DATA_DIR / SECRET_KEY).exists():
            archive.write(key, SECRET_KEY)
    return sorted(missing)


@contextlib.contextmanager
def _snapshot() -> Iterator[None]:
    """`transaction.atomic` would take SQLite's write lock, and on PostgreSQL see later commits."""
    with connection.cursor() as cursor:
        cursor.execute("BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _copy_files(archive: zipfile.ZipFile, names: set[str], copied: set[str], progress: Progress) -> set[str]:
    """Returns those that are missing."""
    wanted = sorted(names - copied)
    for done, name in enumerate(wanted):
        progress("Copying files", done / len(wanted))
        with contextlib.suppress(FileNotFoundError), default_storage.open(name) as content:
            entry = zipfile.ZipInfo(f"files/{name}")  # not deflated: most are compressed already
            entry.file_size = content.size
            with archive.open(entry, "w") as packed:
                shutil.copyfileobj(content, packed)
            copied.add(name)
    return names - copied


def _write_rows(archive: zipfile.ZipFile, migrations: list[schema.Migration], progress: Progress) -> None:
    tables = schema.tables(schema.registry_at(migrations))
    for done, (label, row_class) in enumerate(tables.items()):
        progress("Copying rows", done / len(tables))
        with archive.open(f"rows/{label}.jsonl", "w", force_zip64=True) as packed:
            for row in rows.read(row_class._base_manager.all()):
                packed.write(rows.as_json(row) + b"\n")
    archive.writestr(HEAD, json.dumps({"version": FORMAT_VERSION, "migrations": migrations, "ids": rows.last_ids()}))
