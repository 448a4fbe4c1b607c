"""Django keeps each large upload open until its request ends, and a process may be allowed as few as 256 open files."""

import io
import os
import tempfile
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler


class _OpenedOnDemand(io.RawIOBase):
    """A temporary file that is open only during each read or write."""

    def __init__(self) -> None:
        descriptor, name = tempfile.mkstemp(".upload")
        os.close(descriptor)
        self.path, self._place = Path(name), 0

    def readable(self) -> bool:
        return True

    writable = seekable = readable

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._place = offset + (self.path.stat().st_size if whence == os.SEEK_END else whence * self._place)
        return self._place

    def readinto(self, buffer: Any) -> int:
        return self._at_place("readinto", buffer)

    def write(self, data: Any) -> int:
        return self._at_place("write", data)

    def _at_place(self, method: str, buffer: Any) -> int:
        with self.path.open("r+b", buffering=0) as file:
            file.seek(self._place)
            count: int = getattr(file, method)(buffer)
        self._place += count
        return count

    def close(self) -> None:
        self.path.unlink(missing_ok=True)
        super().close()


class _Upload(UploadedFile):
    def temporary_file_path(self) -> str:
        """With this, a storage on the same disk moves the file and does not copy it."""
        return str(self.file.raw.path)  # type: ignore[union-attr]


class Handler(FileUploadHandler):
    chunk_size = 2**18

    def new_file(self, *args: Any, **kwargs: Any) -> None:
        super().new_file(*args, **kwargs)
        self.file = io.BufferedRandom(_OpenedOnDemand())

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self.file.write(raw_data)

    def file_complete(self, file_size: int) -> UploadedFile:
        self.file.seek(0)
        return _Upload(self.file, self.file_name, self.content_type, file_size, self.charset)
