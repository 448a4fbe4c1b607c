"""An order's count: what is present, missing, surplus and unknown, and what is in doubt."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from recognition.orders.doubts import Doubt
from recognition.orders.overlaps import Overlap
from recognition.orders.photos import Photo
from recognition.orders.pieces import Piece

State = Literal["complete", "incomplete", "to-check"]
PHOTOS_NAMED = 3  # in one doubt
_SUMMED = ("ordered", "missing", "surplus")


@dataclass(frozen=True)
class Line:
    part: str
    ordered: int  # 0 for a part that is there but was not ordered
    present: int
    sound: int  # of those present, how many are beyond doubt
    doubts: dict[Doubt, int]  # how many each concerns

    @classmethod
    def of(cls, part: str, ordered: int, pieces: Sequence[Piece]) -> "Line":
        arising = {doubt for piece in pieces for doubt in piece.doubts}
        doubts = {doubt: sum(piece.doubted_for(doubt) for piece in pieces) for doubt in Doubt if doubt in arising}
        return cls(part, ordered, sum(piece.quantity for piece in pieces), sum(piece.sound for piece in pieces), doubts)

    @property
    def missing(self) -> int:
        return max(self.ordered - self.present, 0)

    @property
    def surplus(self) -> int:
        return max(self.present - self.ordered, 0)

    @property
    def in_order(self) -> bool:
        return self.sound == self.present == self.ordered

    @property
    def remarks(self) -> list[str]:
        counts = Counter({"missing": self.missing, "surplus" if self.ordered else "not ordered": self.surplus})
        for doubt, count in self.doubts.items():
            counts[doubt.remark] += count if self.ordered or doubt is Doubt.FAULTY else 0
        return [f"{count:,} {what}" for what, count in counts.items() if count]

    def to_json(self) -> dict[str, Any]:
        named = {doubt.value: self.doubts.get(doubt, 0) for doubt in (Doubt.ASSUMED, Doubt.UNDECIDED, Doubt.FAULTY)}
        return vars(self) | named | {"missing": self.missing, "surplus": self.surplus}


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

    @cached_property
    def doubts_of_pieces(self) -> list[str]:
        """A piece in doubt does not matter where the sound ones are enough."""
        by_caveat: dict[str, list[int]] = {}
        for number, photo in enumerate(self.photos):
            by_caveat.setdefault(photo.caveat.rstrip("."), []).append(number)
        doubts = [f"{self._listed(numbers)}: {caveat}." for caveat, numbers in by_caveat.items() if caveat]
        short = {line.part for line in self.lines if line.sound < line.ordered}
        for doubt in Doubt:
            if pieces := [piece for piece in self.pieces if doubt in piece.doubts and piece.part in short]:
                count = _pieces(sum(piece.doubted_for(doubt) for piece in pieces))
                where = self._listed(sorted({piece.places[0][0] for piece in pieces}))
                doubts.append(f"{count} {doubt.reason}, in {where}. {doubt.remedy}.")
        return doubts

    @property
    def notes(self) -> list[str]:
        """What the count rests on, besides the pictures."""
        notes = [self._describe(overlap) for overlap in self.overlaps if overlap.sure]
        if stacked := sum(piece.quantity for piece in self.pieces if piece.quantity > 1):
            notes.append(f"{_pieces(stacked)} lie in stacks, whose quantities were typed.")
        return notes

    @property
    def state(self) -> State:
        return "incomplete" if self.totals["missing"] else "to-check" if self.doubts else "complete"

    def _listed(self, photos: Sequence[int]) -> str:
        names = ", ".join(self.photos[number].name for number in photos[:PHOTOS_NAMED])
        return f"{names} and {len(photos) - PHOTOS_NAMED} more" if photos[PHOTOS_NAMED:] else names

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
            "pieces": [vars(piece) | {"faulty": piece.faulty} for piece in self.pieces],
            "overlaps": [vars(overlap) for overlap in self.overlaps],
        }


def _pieces(count: int) -> str:
    return f"{count:,} piece{'' if count == 1 else 's'}"
