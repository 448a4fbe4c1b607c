"""The names of a ZIP's entries. Windows writes them in the code page of its language, and does not say which."""

import re
import struct
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from zipfile import ZipInfo

_UTF8_FLAG, _UNICODE_PATH_FIELD = 0x800, 0x7075
_WESTERN = "cp850"
_CODE_PAGES = (_WESTERN, "cp852", "cp857", "cp737", "cp866", "cp932", "gb18030", "cp949", "big5", "cp1252", "cp1251")
# A sign such as Ø says nothing of the language, and is far commoner in a part's name than a lone Ł.
_WESTERN_ODDS = 1.3
# Box drawing, private and undefined letters; and a backslash that is half a letter, which would hide the file.
_GARBLED = re.compile(r"[\u2500-\u259f\ue000-\uf8ff\ufffd]|[^\x00-\x7f]\\\.[a-zA-Z]{3,4}$", re.MULTILINE)


def entry_names(entries: Sequence[ZipInfo]) -> tuple[list[str], str]:
    """Each entry's name, and a warning if their code page had to be guessed."""
    names = [_stated_name(entry) for entry in entries]
    unclear = [name for name in names if isinstance(name, bytes)]
    if not unclear:
        return [str(name) for name in names], ""
    code_page = _likeliest_code_page(unclear)
    example = unclear[0].decode(code_page, "replace")
    warning = (
        f"the ZIP does not say how its names are encoded, so they were read as {code_page}; "
        f"if “{PurePosixPath(example).name}” looks wrong, rename it or pack the files again with UTF-8 names"
    )
    return [name.decode(code_page, "replace") if isinstance(name, bytes) else name for name in names], warning


def _stated_name(entry: ZipInfo) -> str | bytes:
    """Bytes, unless the name is UTF-8: flagged so, in the field that 7-Zip and WinZip add, or as macOS writes it."""
    name = entry.orig_filename.partition("\0")[0]
    if entry.flag_bits & _UTF8_FLAG:
        return name
    raw, fields = name.encode("cp437"), entry.extra
    with suppress(UnicodeDecodeError):
        while len(fields) >= 4:
            kind, size = struct.unpack_from("<HH", fields)
            if kind == _UNICODE_PATH_FIELD and fields[4:9] == struct.pack("<BL", 1, zlib.crc32(raw)):
                return fields[9 : 4 + size].decode().partition("\0")[0]
            fields = fields[4 + size :]
        return raw.decode()
    return raw


def _likeliest_code_page(names: list[bytes]) -> str:
    import chardet

    # Suffixes and repeated folders would outweigh the few letters that tell.
    words = dict.fromkeys(part for name in names for part in name.split(b"/") if not part.isascii())
    sample = b"\n".join(stem if (stem := word.rpartition(b".")[0]) and not stem.isascii() else word for word in words)
    whole = b"\n".join(words)
    pages = [page for page in _CODE_PAGES if not _GARBLED.search(whole.decode(page, "replace"))] or _CODE_PAGES
    guesses = chardet.detect_all(sample, ignore_threshold=True, include_encodings=pages, no_match_encoding=pages[0])
    best = max(guesses, key=lambda guess: guess["confidence"] * (_WESTERN_ODDS if guess["encoding"] == _WESTERN else 1))
    return (best["encoding"] or pages[0]).lower()
