"""Searches that ignore case in every alphabet. SQLite, and PostgreSQL under the C locale, do so only for ASCII."""

import re
import unicodedata

from django.db.models import Q

_FAMILIES = ("iIıİ", "σςΣ")  # noqa: RUF001 (letters whose cases do not come in pairs)


def containing(field: str, text: str) -> Q:
    return Q(**{f"{field}__icontains": text} if text.isascii() else {f"{field}__regex": _pattern(text)})


def equal_to(field: str, text: str) -> Q:
    return Q(**{f"{field}__iexact": text} if text.isascii() else {f"{field}__regex": f"^{_pattern(text)}$"})


def _pattern(text: str) -> str:
    """Each letter in all its spellings, since macOS keeps an accent apart from its letter."""
    return "".join(f"(?:{'|'.join(map(re.escape, _spellings(each)))})" for each in unicodedata.normalize("NFC", text))


def _spellings(letter: str) -> list[str]:
    cases = {letter, letter.lower(), letter.upper(), letter.upper().lower()}
    cases |= {*next((family for family in _FAMILIES if letter in family), "")}
    return sorted({unicodedata.normalize(form, case) for case in cases for form in ("NFC", "NFD")})
