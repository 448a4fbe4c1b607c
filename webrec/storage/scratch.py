"""Temporary files and notes of unfinished work. Each is locked by its process, so a free one has been left behind."""

import contextlib
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from functools import cache
from io import FileIO
from pathlib import Path

from django.conf import settings
from django.core.files import locks

SETTLING_SECONDS = 5  # for a commit that was on its way when its process died
FOLDER_LOCK = "lock"  # the file that stands for a folder, which Windows cannot lock

_GONE_OR_OPEN = (FileNotFoundError, PermissionError)  # by another process that tidies
_found_free_at: dict[Path, float] = {}


def _new_path() -> Path:
    folder = settings.DATA_DIR / "scratch"
    folder.mkdir(exist_ok=True)
    return folder / uuid.uuid4().hex


@cache
def own_folder() -> Path:
    """For temporary files, which would otherwise outlive a process that is killed."""
    (folder := _new_path()).mkdir()
    locks.lock(os.open(folder / FOLDER_LOCK, os.O_CREAT | os.O_WRONLY, 0o600), locks.LOCK_EX)
    return folder


class Note:
    """Lines that `leftovers` hands over unless the note is removed. Dropping the object abandons it."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._file: FileIO | None = None

    def add(self, *lines: str) -> None:
        self.lines += lines
        if self._file is None:
            self._file = _new_path().open("xb", buffering=0)
            locks.lock(self._file, locks.LOCK_EX)
        self._file.write("".join(f"{line}\n" for line in lines).encode())

    def remove(self) -> None:
        self.abandon()  # first, as Windows removes no open file
        if self._file is not None:
            with contextlib.suppress(*_GONE_OR_OPEN):
                Path(str(self._file.name)).unlink()

    def abandon(self) -> None:
        if self._file is not None:
            self._file.close()

    __del__ = abandon


def leftovers() -> Iterator[list[str]]:
    """The lines of each abandoned note, which goes once the caller has dealt with them. Abandoned folders just go."""
    earlier = dict(_found_free_at)
    _found_free_at.clear()
    for path in filter(is_free, (settings.DATA_DIR / "scratch").glob("*")):
        _found_free_at[path] = earlier.get(path, time.monotonic())
        if time.monotonic() - _found_free_at[path] < SETTLING_SECONDS:
            continue
        with contextlib.suppress(*_GONE_OR_OPEN):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                yield path.read_text("utf-8").split("\n")[:-1]  # a last line without its end is cut short
                path.unlink()


def is_free(path: Path) -> bool:
    try:
        with (path / FOLDER_LOCK if path.is_dir() else path).open("rb") as file:
            return locks.lock(file, locks.LOCK_SH | locks.LOCK_NB)
    except FileNotFoundError:
        return path.is_dir()
