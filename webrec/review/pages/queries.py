"""Ids and words in a page's query or form."""

from django.http import HttpRequest

_MOST_DIGITS = 18  # as a database's integers have


def numbers_in(request: HttpRequest, name: str) -> list[int]:
    """Whatever is no id is passed over."""
    given = request.POST.getlist(name) or request.GET.getlist(name)
    return [int(text) for text in given if text.isdecimal() and len(text) <= _MOST_DIGITS]


def words_in(request: HttpRequest, name: str) -> str:
    """PostgreSQL refuses NUL, which no name holds."""
    return request.GET.get(name, "").replace("\0", "").strip()


def number_in(request: HttpRequest, name: str) -> int | None:
    return next(iter(numbers_in(request, name)), None)
