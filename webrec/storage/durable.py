"""Writing files so that they outlast a power cut, and so that a killed process leaves no part of one."""

import contextlib
import os
import sys
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from django.core.files import locks
from django.core.files.storage import FileSystemStorage

from webrec.storage import scratch

PARTIAL = ".webrec-partial"


def sync(*paths: Path) -> None:
    """A file's content is on the disk once the file is synced, and its name once its folder is."""
    for path in paths:
        if sys.platform == "win32" and path.is_dir():
            continue  # it opens no folder, and syncs only what is open for writing
        descriptor = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


class SyncedStorage(FileSystemStorage):
    """A file is on the disk before any row can name it."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._synced_folders: set[Path] = set()

    def save(self, name: str | None, content: Any, max_length: int | None = None) -> str:
        path = Path(self.path(name := super().save(name, content, max_length)))
        sync(path, path.parent)
        if path.parent not in self._synced_folders:  # it may be new, and so may those above it
            sync(*path.parents[1 : len(Path(name).parts) + 1])
            self._synced_folders.add(path.parent)
        return name


@contextlib.contextmanager
def whole_or_nothing(target: Path) -> Iterator[BinaryIO]:
    """A file for its owner alone, which replaces `target` if the block raises nothing.

    Until then it has no name, so it goes with its process. Where the system cannot do that it lies in plain sight,
    and the next one that is written to that folder removes it.
    """
    for abandoned in filter(scratch.is_free, target.parent.glob(f"*{PARTIAL}")):
        abandoned.unlink(missing_ok=True)
    draft = target.with_name(uuid.uuid4().hex + PARTIAL)
    descriptor = _nameless(target.parent) or os.open(draft, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600)
    with contextlib.ExitStack() as stack, os.fdopen(descriptor, "wb") as file:
        stack.callback(draft.unlink, missing_ok=True)
        locks.lock(file, locks.LOCK_EX)
        yield file
        file.flush()
        os.fsync(file)
        if not draft.exists():
            # os.link follows the link in /proc only when given a descriptor. For an absolute path, any will do.
            os.link(f"/proc/self/fd/{descriptor}", draft, src_dir_fd=descriptor)
        if sys.platform == "win32":
            file.close()  # it renames no open file
        draft.replace(target)
        sync(target.parent)


def _nameless(folder: Path) -> int | None:
    if sys.platform == "linux":
        with contextlib.suppress(AttributeError, OSError):
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o600)
    return None
