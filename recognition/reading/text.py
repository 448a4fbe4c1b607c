"""Bytes as text."""

import re

from recognition.errors import InputError


def as_text(content: bytes) -> tuple[str, str]:
    """The text, and a warning if its encoding had to be guessed."""
    import chardet

    encoding = chardet.detect(content, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(content) + 1)[
        "encoding"
    ]
    if encoding is None:
        raise InputError("it holds no text; save it again as UTF-8")
    text = content.decode(encoding, "replace").replace("\0", "")
    if not encoding.lower().startswith("utf") and (word := re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", text)):
        return text, f"it was read as {encoding}; if “{word[0]}” looks wrong, save it as UTF-8 and upload it again"
    return text, ""
