"""`webrec backup` and `webrec restore`."""

import os
from pathlib import Path

import click

from webrec.cli.installation import data_dir_option, open_installation
from webrec.cli.terminal import Terminal


@click.command()
@data_dir_option
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(data_dir: Path, file: Path) -> None:
    """Write the database and all stored files to FILE. The server may go on running."""
    if not data_dir.is_dir() and not os.environ.get("DATABASE_URL"):
        raise click.ClickException(f"{data_dir}: there is no such data directory; name it with --data-dir")
    if not file.parent.is_dir():
        raise click.ClickException(f"{file.parent}: there is no such folder")
    open_installation(data_dir)
    from recognition import InputError
    from webrec.backup.writing import back_up

    with Terminal() as terminal:
        for name in back_up(file, terminal.progress):
            terminal.fault(InputError(f"the stored file {name} is missing, and so is not in the backup"))
        terminal.say(f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB). It holds everyone's data: keep it safe.")


@click.command()
@data_dir_option
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(data_dir: Path, file: Path) -> None:
    """Fill a new installation from the backup in FILE.

    With DATABASE_URL or WEBREC_S3_BUCKET set, this moves an installation to PostgreSQL or into a bucket.
    """
    open_installation(data_dir)
    from webrec.backup import restoring

    with Terminal() as terminal:
        restoring.restore(file, terminal.progress)
        terminal.say(f"Restored {file}.")
