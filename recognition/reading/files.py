"""What all readers share: a file's bytes, and errors that name the file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from recognition.errors import InputError

Source = str | Path | BinaryIO

# An uncompressed colour TIFF of 100 megapixels and 16 bits takes 600 MB.
MAX_FILE_BYTES = 1_000_000_000


def name_of(source: Source, name: str | None) -> str:
    """What to call a file in messages."""
    return name or Path(source if isinstance(source, str | Path) else str(getattr(source, "name", "file"))).name


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Put the file's name in front of the message of any InputError."""
    try:
        yield
    except InputError as error:
        error.args = (f"{name}: {error}",)
        raise


def read_bytes(source: Source, limit: int = MAX_FILE_BYTES) -> bytes:
    """The rest of a seekable file, or all of the file at a path."""
    try:
        if isinstance(source, str | Path):
            with Path(source).open("rb") as file:
                return read_bytes(file, limit)
        start = source.tell()
        source.seek(0, 2)
        size = source.tell() - start
        source.seek(start)
        if size > limit:
            raise InputError(f"the file has {size / 1e6:,.0f} MB, over the limit of {limit / 1e6:,.0f} MB; split it")
        if not size:
            raise InputError("the file is empty; save or copy it again")
        return source.read()
    except OSError as error:
        raise InputError(f"the file cannot be opened ({error.strerror}); check its path and permissions") from error
