"""An empty SQLite database to start installations from, since running every migration takes seconds."""

import hashlib
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path

from django.core.files import locks

ROOT = Path(__file__).parents[1]
NAME = "webrec.sqlite3"


def add_database(data_dir):
    if not (data_dir / NAME).exists():
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        shutil.copy(_template(), data_dir / NAME)


@cache
def _template():
    """Made by the first process that needs it, and again when the migrations change."""
    sources = [ROOT / "requirements.lock", *sorted(ROOT.glob("webrec/*/migrations/*.py"))]
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in sources)).hexdigest()[:16]
    (folder := ROOT / "build" / "migrated").mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock, tempfile.TemporaryDirectory(dir=folder) as data_dir:
        locks.lock(lock, locks.LOCK_EX)
        if not (template := folder / f"{digest}.sqlite3").exists():
            settings = {"PATH": os.environ["PATH"], "WEBREC_DATA_DIR": data_dir}
            command = [sys.executable, "-m", "django", "migrate", "--verbosity=0", "--settings=webrec.settings"]
            subprocess.run(command, cwd=ROOT, env=settings, check=True)
            with closing(sqlite3.connect(made := Path(data_dir, NAME))) as connection:
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            made.replace(template)
    return template
