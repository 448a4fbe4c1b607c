"""Finding the part that a person means."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PureWindowsPath
from typing import NamedTuple

from recognition.errors import InputError
from recognition.reading.tables import folded

_FILE_SUFFIX = re.compile(r"\.(dxf|dwg|svg|pdf|png|jpe?g)$", re.IGNORECASE)


class Entry(NamedTuple):
    key: str  # the part's name in results
    name: str
    number: str = ""


class Directory:
    """A catalogue's parts by name and part number, in any case."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries = {entry.key: entry for entry in entries}
        self._exact: dict[str, set[str]] = defaultdict(set)
        self._loose: dict[str, set[str]] = defaultdict(set)
        for key, name, number in self.entries.values():
            for text in filter(None, (name, number)):
                self._exact[text].add(key)
                self._loose[_loosely(text)].add(key)

    @classmethod
    def of_names(cls, names: Iterable[str]) -> "Directory":
        return cls(Entry(name, name) for name in names)

    def matches(self, text: str) -> set[str]:
        stem = PureWindowsPath(text).stem if _FILE_SUFFIX.search(text) else text
        return self._exact.get(text) or self._loose.get(_loosely(text)) or self._loose.get(_loosely(stem)) or set()

    def find(self, *texts: str, number: str = "") -> str:
        """The one part that fits every text that fits any. `number` is known to be a part number."""
        given = [text for text in (number, *texts) if text]
        fitting = [keys for text in given if (keys := self.matches(text))]
        said = " / ".join(f"“{text[:80]}”" for text in given)
        if not fitting:
            raise InputError(f"no part is called {said}; correct it, or add the part to the catalogue")
        keys = set.intersection(*fitting)
        if len(keys) != 1:
            names = " and ".join(sorted(self.entries[key].name for key in keys or set.union(*fitting))[:3])
            raise InputError(f"{said} could mean {names}; give one part number")
        entry = self.entries[keys.pop()]
        if number and entry.number and not self.matches(number):
            raise InputError(f"{entry.name} has the number {entry.number}, not {number}; correct one of them")
        return entry.key


def _loosely(text: str) -> str:
    """Spreadsheets drop the zeros in front of a number."""
    plain = " ".join(folded(text).split())
    return plain.lstrip("0") if plain.isdecimal() else plain
