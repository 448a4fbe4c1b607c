"""What a photo shows, as far as counting needs."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from recognition.geometry.outlines import Outline
from recognition.results import Result

CUT_SHORT = "the search was cut short"

# "outdated": the tolerance or the drawing has changed since. Empty: the part has no tolerance.
Check = Literal["", "pass", "fail", "not-checkable", "outdated"]


@dataclass(frozen=True, eq=False)
class Sighting:
    """One object in one photo."""

    outline: Outline
    parts: tuple[str, ...]  # none if it is unknown; several, the likeliest first, if the picture cannot decide
    quantity: int = 1  # more for a stack, of which the photo shows only the top
    check: Check = ""
    deviating: bool = False
    visible: float = 1  # the share of its outline
    confirmed: bool = False  # by a person
    rejected: bool = False  # a person says that it is not there, or not that part
    found_as: tuple[str, ...] | None = None  # the engine's `parts`, if people have named it

    @property
    def found(self) -> bool:
        """The engine named it, and so should have in any other photo that shows it."""
        return bool(self.parts if self.found_as is None else self.found_as)

    @property
    def likeness(self) -> tuple[str, ...]:
        """What to look for in other photos. A verdict must not change which pieces two photos share."""
        return self.found_as or self.parts


@dataclass(frozen=True, eq=False)
class Photo:
    name: str
    size: tuple[int, int]  # width, height
    sightings: tuple[Sighting, ...]
    caveat: str = ""  # why these cannot be relied on
    file: str = ""  # a digest of it, if one is known

    @classmethod
    def of(cls, name: str, result: Result) -> "Photo":
        named = (
            Sighting(
                found.outline,
                tuple(each.part for each in found.candidates) or (found.part,),
                check=found.inspection.result if found.inspection else "",
                deviating=found.deviating,
                visible=found.visible,
            )
            for found in result.detections
        )
        unknown = (Sighting(each.outline, ()) for each in result.unknown)
        caveats = (*result.warnings, *[CUT_SHORT] * result.cut_short)
        return cls(name, result.size, (*named, *unknown), "; ".join(caveats))

    @cached_property
    def digest(self) -> str:
        """Of all that its overlaps depend on."""
        digest = hashlib.sha256(repr((self.size, [(each.likeness, each.found) for each in self.sightings])).encode())
        for sighting in self.sightings:
            digest.update(sighting.outline.packed[0].tobytes())
        return digest.hexdigest()[:24]

    def with_stack(self, sighting: int, quantity: int) -> "Photo":
        stack = replace(self.sightings[sighting], quantity=quantity)
        return replace(self, sightings=(*self.sightings[:sighting], stack, *self.sightings[sighting + 1 :]))
