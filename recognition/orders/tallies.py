"""An order's count: what is present, missing, surplus and unknown, and what is in doubt."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from recognition.orders.overlaps import Overlap
from recognition.orders.photos import Photo

Place = tuple[int, int]  # of a photo in its list, and of a sighting in that photo
State = Literal["complete", "incomplete", "to-check"]
_SUMMED = ("ordered", "missing", "surplus")


@dataclass(frozen=True)
class Piece:
    """One object on the table, or one stack, however many photos show it."""

    places: tuple[Place, ...]  # the clearest sighting first
    candidates: tuple[str, ...]
    quantity: int
    faulty: bool
    part: str | None = None  # what it counts as
    # "seen": the picture or a person says so. "order": no other of its candidates is ordered. "guess": several are.
    basis: Literal["seen", "order", "guess"] = "seen"


@dataclass(frozen=True)
class Line:
    part: str
    ordered: int  # 0 for a part that is there but was not ordered
    present: int
    assumed: int  # of those present, how many only the order tells from their lookalikes
    undecided: int  # how many may be another of the order's parts
    faulty: int

    @property
    def missing(self) -> int:
        return max(self.ordered - self.present, 0)

    @property
    def surplus(self) -> int:
        return max(self.present - self.ordered, 0)

    @property
    def in_order(self) -> bool:
        return self.present == self.ordered and not self.undecided and not self.faulty

    @property
    def remarks(self) -> list[str]:
        counts = {"missing": self.missing, "surplus" if self.ordered else "not ordered": self.surplus}
        counts |= {"faulty": self.faulty, "undecided": self.undecided, "assumed": self.assumed}
        return [f"{count:,} {what}" for what, count in counts.items() if count]

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"missing": self.missing, "surplus": self.surplus}


@dataclass(frozen=True)
class Tally:
    lines: tuple[Line, ...]  # the order's, then those of other parts
    pieces: tuple[Piece, ...]
    overlaps: tuple[Overlap, ...]  # the pieces in those that are `sure` were counted once
    photos: tuple[Photo, ...]

    @cached_property
    def totals(self) -> dict[str, int]:
        """Here `present` leaves out the surplus."""
        ordered, missing, surplus = (sum(getattr(line, name) for line in self.lines) for name in _SUMMED)
        unknown = sum(piece.quantity for piece in self.pieces if piece.part is None)
        return {
            "ordered": ordered,
            "present": ordered - missing,
            "missing": missing,
            "surplus": surplus,
            "unknown": unknown,
        }

    @property
    def doubts(self) -> list[str]:
        """What a person should look at before trusting the count."""
        return self.doubts_of_pieces + [self._describe(overlap) for overlap in self.overlaps if not overlap.sure]

    @property
    def doubts_of_pieces(self) -> list[str]:
        doubts = [f"{photo.name}: {photo.caveat}." for photo in self.photos if photo.caveat]
        if undecided := sum(line.undecided for line in self.lines):
            doubts.append(f"{_pieces(undecided)} could be more than one of the order's parts.")
        if faulty := sum(max(line.faulty - line.surplus, 0) for line in self.lines):
            doubts.append(f"{_pieces(faulty)} that the order needs failed the check against the drawing.")
        return doubts

    @property
    def notes(self) -> list[str]:
        """What the count rests on, besides the pictures."""
        notes = [self._describe(overlap) for overlap in self.overlaps if overlap.sure]
        if assumed := sum(line.assumed for line in self.lines):
            notes.append(f"For {_pieces(assumed)}, the order decided between lookalikes.")
        if stacked := sum(piece.quantity for piece in self.pieces if piece.quantity > 1):
            notes.append(f"{_pieces(stacked)} lie in stacks, whose quantities were typed.")
        return notes

    @property
    def state(self) -> State:
        return "incomplete" if self.totals["missing"] else "to-check" if self.doubts else "complete"

    def _describe(self, overlap: Overlap) -> str:
        both, count = f"{self.photos[overlap.first].name} and {self.photos[overlap.second].name}", len(overlap.pairs)
        if overlap.sure:
            return f"{both} share {_pieces(count)}, counted once."
        return f"{both} may share {_pieces(count)}, counted twice so far."

    def to_json(self) -> dict[str, Any]:
        return {
            "state": self.state,
            "totals": self.totals,
            "doubts": self.doubts,
            "notes": self.notes,
            "lines": [line.to_json() for line in self.lines],
            "pieces": [vars(piece) for piece in self.pieces],
            "overlaps": [vars(overlap) for overlap in self.overlaps],
        }


def _pieces(count: int) -> str:
    return f"{count:,} piece{'' if count == 1 else 's'}"
