"""How a command opens an installation: its settings, its database and its stored files."""

import hashlib
import os
import sys
import tempfile
import time
from pathlib import Path

import click

MIGRATION_LOCK = 0x776562726563  # any number that other users of the database leave alone
UNTRIED = "Warning: the server is tested on Linux only. If it fails here, run it in Docker or, on Windows, in WSL."

data_dir_option = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    default="data",
    envvar="WEBREC_DATA_DIR",
    show_default=True,
    help="Where the database, the stored files and the secret key are kept.",
)


def open_installation(data_dir: Path, wait: bool = False) -> None:
    """With `wait`, a database that is out of reach is not an error yet."""
    import django
    from django.core.exceptions import ImproperlyConfigured

    if sys.platform != "linux":
        click.echo(UNTRIED, err=True)
    os.environ.update(DJANGO_SETTINGS_MODULE="webrec.settings", WEBREC_DATA_DIR=str(data_dir.resolve()))
    try:
        django.setup()
        from webrec.server import logs
        from webrec.storage import scratch

        tempfile.tempdir = str(scratch.own_folder())
        if not wait:
            django.db.connection.ensure_connection()
    except OSError as error:
        raise click.ClickException(f"{data_dir}: {error.strerror}; choose another folder with --data-dir") from error
    except ImproperlyConfigured as error:
        raise click.ClickException(str(error)) from error
    except django.db.OperationalError as error:
        raise click.ClickException(logs.without_secrets(f"the database cannot be opened: {error}")) from error


def set_up() -> None:
    """Bring the database up to date, and mark the storage as the one that belongs to it."""
    from django.core.files.base import ContentFile
    from django.core.files.storage import default_storage
    from django.core.management import call_command
    from django.db import connection

    from webrec.backup import undoing

    if undoing.is_unfinished():
        raise click.ClickException("a restore into this database has not finished; wait for it, or run it again")
    if connection.vendor == "postgresql":  # several web processes may start together
        connection.cursor().execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
    call_command("migrate", verbosity=0)
    try:
        if not default_storage.exists(mark := _storage_mark()):
            default_storage.save(mark, ContentFile(b""))
    except Exception as error:  # each kind of storage has its own
        raise click.ClickException(f"the stored files cannot be written: {error}") from error
    connection.close()


def wait_until_set_up() -> None:
    """For a process that joins an installation. It would fail every job that it took from a wrong one."""
    told = ""
    while obstacle := _obstacle():
        if obstacle != told:
            click.echo(f"Waiting, since {obstacle}.", err=True)
        told = obstacle
        time.sleep(1)


def _obstacle() -> str:
    from django.core.files.storage import default_storage
    from django.db import connection
    from django.db.migrations.loader import MigrationLoader

    from webrec.server.logs import without_secrets

    try:
        loader = MigrationLoader(connection)
        if set(loader.graph.nodes) - set(loader.applied_migrations):
            return "`webrec web` or `webrec serve` has not set the database up for this version; check DATABASE_URL"
        if set(loader.applied_migrations) - set(loader.graph.nodes):
            return "the database belongs to a newer webrec; upgrade this one"
        if not default_storage.exists(_storage_mark()):
            return "the web app's stored files are not here; give this process its WEBREC_S3_BUCKET or data directory"
    except Exception as error:
        connection.close()
        return without_secrets(f"the database or the storage is out of reach ({' '.join(str(error).split())})")
    return ""


def _storage_mark() -> str:
    from django.db.migrations.recorder import MigrationRecorder

    born = MigrationRecorder.Migration.objects.order_by("id").values_list("applied", flat=True)[0]
    return f"marks/{hashlib.sha256(born.isoformat().encode()).hexdigest()[:16]}"
