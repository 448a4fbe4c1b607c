"""What a photo shows, as far as counting needs."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

from recognition.outlines import Outline
from recognition.results import Result

CUT_SHORT = "the search was cut short"


@dataclass(frozen=True, eq=False)
class Sighting:
    """One object in one photo."""

    outline: Outline
    parts: tuple[str, ...]  # none if it is unknown; several, the likeliest first, if the picture cannot decide
    quantity: int = 1  # more for a stack, of which the photo shows only the top
    confirmed: bool = False  # by a person
    faulty: bool = False  # it failed the check against its drawing


@dataclass(frozen=True, eq=False)
class Photo:
    name: str
    size: tuple[int, int]  # width, height
    sightings: tuple[Sighting, ...]
    caveat: str = ""  # why it may hold more than these

    @classmethod
    def of(cls, name: str, result: Result) -> "Photo":
        named = (
            Sighting(
                found.outline,
                tuple(each.part for each in found.candidates) or (found.part,),
                faulty=found.inspection is not None and found.inspection.result == "fail",
            )
            for found in result.detections
        )
        unknown = (Sighting(each.outline, ()) for each in result.unknown)
        return cls(name, result.size, (*named, *unknown), CUT_SHORT if result.cut_short else "")

    @cached_property
    def digest(self) -> bytes:
        """Of all that its overlaps depend on."""
        digest = hashlib.sha256(repr((self.size, [sighting.parts for sighting in self.sightings])).encode())
        for sighting in self.sightings:
            digest.update(sighting.outline.packed[0].tobytes())
        return digest.digest()

    def with_stack(self, sighting: int, quantity: int) -> "Photo":
        stack = replace(self.sightings[sighting], quantity=quantity)
        return replace(self, sightings=(*self.sightings[:sighting], stack, *self.sightings[sighting + 1 :]))
