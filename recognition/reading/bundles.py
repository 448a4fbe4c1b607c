"""The files in a folder or a ZIP. Nothing is ever unpacked to disk."""

import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from recognition.errors import InputError
from recognition.reading.files import MAX_FILE_BYTES, Source, blaming, name_of, read_bytes
from recognition.reading.zip_names import entry_names

MAX_ZIP_FILES = 50_000
MAX_UNPACKED_BYTES = 50_000_000_000
# Drawings shrink about twentyfold and blank bitmaps up to a thousandfold, so small files may shrink as they like.
MAX_SHRINKAGE = 200
_ANY_SHRINKAGE_BYTES = 1_000_000_000

_ENCRYPTED = 0x1  # a flag of a ZIP entry


@dataclass(frozen=True)
class Member:
    path: str  # within the bundle, with forward slashes
    load: Callable[[], bytes]
    bundle_warning: str = ""  # the same for all members

    def read(self) -> bytes:
        """Raises an InputError that names this file. The other members can still be read."""
        with blaming(self.path):
            return self.load()


def is_junk(path: str) -> bool:
    """What operating systems and editors leave behind: hidden files, resource forks, thumbnails and locks."""
    return any(
        (part.startswith((".", "~$")) and part != "..") or part.lower() in ("__macosx", "thumbs.db", "desktop.ini")
        for part in PurePosixPath(path).parts
    )


@contextmanager
def open_bundle(source: Source, name: str | None = None) -> Iterator[list[Member]]:
    """The files of a folder or a ZIP in order of path, without junk. They can be read until the block ends."""
    if isinstance(source, str | Path) and Path(source).is_dir():
        yield sorted(_folder_members(Path(source)), key=lambda member: member.path)
        return
    with blaming(name_of(source, name)):
        try:
            archive = zipfile.ZipFile(source)
        except FileNotFoundError as error:
            raise InputError("there is no such folder or ZIP; check the path") from error
        except (OSError, zipfile.BadZipFile, ValueError, NotImplementedError) as error:
            raise InputError("this is not a folder or a whole ZIP; pack or copy it again") from error
    with archive:
        with blaming(name_of(source, name)):
            members = _zip_members(archive)
        yield sorted(members, key=lambda member: member.path)


def _tidy(path: str) -> str:
    # macOS stores an accent apart from its letter.
    return unicodedata.normalize("NFC", path.encode(errors="replace").decode())


def _folder_members(folder: Path) -> Iterator[Member]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_junk(name)]
        for path in (Path(parent, name) for name in names if not is_junk(name)):
            yield Member(_tidy(path.relative_to(folder).as_posix()), partial(read_bytes, path))


def _zip_members(archive: zipfile.ZipFile) -> list[Member]:
    names, warning = entry_names(archive.infolist())
    named = zip((_tidy(name.replace("\\", "/")) for name in names), archive.infolist(), strict=True)
    entries = [(path, entry) for path, entry in named if not path.endswith("/") and not is_junk(path)]
    if len(entries) > MAX_ZIP_FILES:
        raise InputError(f"the ZIP holds {len(entries):,} files, over the limit of {MAX_ZIP_FILES:,}; split it")
    unpacked = sum(entry.file_size for _, entry in entries)
    # Entries can overlap, so their own packed sizes may add up to more than the file.
    allowed = min(MAX_UNPACKED_BYTES, _ANY_SHRINKAGE_BYTES + MAX_SHRINKAGE * archive.start_dir)
    if unpacked > allowed:
        raise InputError(
            f"the ZIP would unpack to {unpacked / 1e9:,.1f} GB, over its limit of {allowed / 1e9:,.1f} GB; split it"
        )
    return [Member(path, partial(_unpack, archive, entry, path), warning) for path, entry in entries]


def _unpack(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, path: str) -> bytes:
    if re.match(r"/|\w:", path) or ".." in path.split("/"):
        raise InputError("its path leads out of the ZIP; pack the folder again")
    if entry.flag_bits & _ENCRYPTED:
        raise InputError("it needs a password; pack it again without one")
    # zipfile bounds the output of these two methods alone.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("it is packed by an unusual method; pack it again with Deflate")
    if entry.file_size > MAX_FILE_BYTES:
        raise InputError(f"it unpacks to over the limit of {MAX_FILE_BYTES / 1e6:,.0f} MB; split it")
    try:
        with archive.open(entry) as file:
            return file.read(entry.file_size + 1)
    except (OSError, EOFError, ValueError, NotImplementedError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError("it is damaged in the ZIP; pack or copy it again") from error
