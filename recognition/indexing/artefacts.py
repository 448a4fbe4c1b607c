"""What training leaves behind: named arrays and JSON in one file, which opens by memory mapping.

The file holds a signature, the length of a JSON header (8 bytes, little-endian), that header, the raw arrays, and
the CRC-32 of all that (8 bytes).
"""

import json
import math
import os
import sys
import tempfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from recognition.errors import InputError
from recognition.progress import Progress, no_progress

if TYPE_CHECKING:
    pass

SIGNATURE = b"webrec\r\n"
FORMAT_VERSION = 4
_ALIGNMENT = 64  # a cache line; kernels also need each array aligned to its item size
_CHUNK = 1 << 18  # bytes; it stays in the processor's cache


@dataclass(frozen=True, eq=False)
class Artefact:
    """By convention `facts["warnings"]` lists `{"parts": [name, ...], "message": text}` for the user."""

    arrays: dict[str, np.ndarray]
    facts: dict[str, Any] = field(default_factory=dict)
    base: "Artefact | None" = None  # what a delta extends. It has a file of its own

    @property
    def layers(self) -> tuple["Artefact", ...]:
        return (self.base, self) if self.base else (self,)

    def save(self, path: str | Path) -> None:
        """Write the whole file or, on failure, leave what was there."""
        layout, offset = {}, 0
        for name, array in self.arrays.items():
            layout[name] = {"dtype": array.dtype.str, "shape": array.shape, "offset": offset}
            offset = _aligned(offset + array.nbytes)
        header = json.dumps({"version": FORMAT_VERSION, "facts": self.facts, "arrays": layout}).encode()
        with tempfile.TemporaryDirectory(dir=Path(path).parent) as folder:
            draft = Path(folder) / "artefact"
            with draft.open("w+b") as file:
                file.write(SIGNATURE + len(header).to_bytes(8, "little") + header)
                for array in self.arrays.values():
                    file.write(bytes(_aligned(file.tell()) - file.tell()))
                    file.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
                file.write(bytes(_aligned(file.tell()) - file.tell()))
                file.write(_checksum(file, file.tell(), FORMAT_VERSION))
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)

    @classmethod
    def load(cls, path: str | Path, base: "Artefact | None" = None) -> "Artefact":
        with Path(path).open("rb") as file:
            if file.read(len(SIGNATURE)) != SIGNATURE:
                raise InputError(f"{Path(path).name}: this is not a webrec index")
        if sys.platform == "win32":  # it lets nobody replace or remove a file that is mapped
            content = np.fromfile(path, np.uint8)
        else:  # copy-on-write pages are shared like read-only ones, and need no second compilation of each kernel
            content = np.asarray(np.memmap(path, np.uint8, mode="c"))
        header_end = 16 + int.from_bytes(content[8:16].tobytes(), "little")
        try:
            header = json.loads(content[16:header_end].tobytes())
            if header["version"] <= FORMAT_VERSION:
                if not _is_whole(Path(path), len(content), header["version"]):
                    raise ValueError("the checksum differs")
                body = content[_aligned(header_end) :]
                arrays = {name: _array(body, **place) for name, place in header["arrays"].items()}
                return cls(arrays, header["facts"], base)
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{Path(path).name}: the index is damaged or cut short; train it again") from error
        raise InputError(f"{Path(path).name}: a newer webrec wrote this index; upgrade, or train it again")


def _checksum(file: BinaryIO, length: int, version: int) -> bytes:
    """Of a file's first bytes. Version 3 took it of each chunk's sum, which missed words that changed places."""
    file.seek(0)
    crc = 0
    for start in range(0, length, _CHUNK):
        chunk = file.read(min(_CHUNK, length - start))
        crc = zlib.crc32(np.frombuffer(chunk, "<u8").sum().astype("<u8").tobytes() if version == 3 else chunk, crc)
    return crc.to_bytes(8, "little")


def _is_whole(path: Path, size: int, version: int) -> bool:
    """Kernels trust the arrays, so a damaged file could crash them or name a wrong part."""
    with path.open("rb") as file:
        return _checksum(file, size - 8, version) == file.read()


def _aligned(offset: int) -> int:
    return -(-offset // _ALIGNMENT) * _ALIGNMENT


def _array(body: np.ndarray, dtype: str, shape: list[int], offset: int) -> np.ndarray:
    return body[offset : offset + math.prod(shape) * np.dtype(dtype).itemsize].view(dtype).reshape(shape)


@dataclass(frozen=True)
class Training:
    """How to train. With `previous`, a method's artefact for an earlier list of parts, it may reuse that work."""

    progress: Progress = no_progress
    seed: int = 0
    previous: Artefact | None = None
