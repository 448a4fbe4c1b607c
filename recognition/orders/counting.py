"""An order against its photos: what is present, missing, surplus and unknown."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from recognition.orders.overlaps import Overlap, find_overlaps
from recognition.orders.photos import Photo, Sighting

Place = tuple[int, int]  # of a photo in its list, and of a sighting in that photo
State = Literal["complete", "incomplete", "to-check"]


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


_SUMMED = ("ordered", "missing", "surplus")


def check_order(
    quantities: Mapping[str, int], photos: Sequence[Photo], overlaps: Sequence[Overlap] | None = None
) -> Tally:
    """Count the photos' pieces against the quantities by part. Overlaps are looked for unless they are given."""
    overlaps = find_overlaps(photos) if overlaps is None else overlaps
    pieces = _read_by_order([_piece(places, photos) for places in _same_pieces(photos, overlaps)], quantities)
    counts: dict[str, Counter[str]] = {part: Counter() for part in quantities}
    for piece in pieces:
        if piece.part is not None:
            count = counts.setdefault(piece.part, Counter())
            count.update({"present": piece.quantity, piece.basis: piece.quantity, "faulty": piece.faulty})
    lines = (
        Line(part, quantities.get(part, 0), count["present"], count["order"], count["guess"], int(count["faulty"]))
        for part, count in counts.items()
    )
    return Tally(tuple(lines), tuple(pieces), tuple(overlaps), tuple(photos))


def _same_pieces(photos: Sequence[Photo], overlaps: Sequence[Overlap]) -> list[list[Place]]:
    groups = {(n, k): [(n, k)] for n, photo in enumerate(photos) for k in range(len(photo.sightings))}
    for overlap in sorted((each for each in overlaps if each.sure), key=lambda each: -len(each.pairs)):
        for one, other in overlap.pairs:
            kept, joining = groups[overlap.first, one], groups[overlap.second, other]
            # Two pieces in one photo are never the same piece.
            if {photo for photo, _ in kept}.isdisjoint(photo for photo, _ in joining):
                kept += joining
                groups.update(dict.fromkeys(joining, kept))
    return [group for place, group in groups.items() if place == group[0]]


def _piece(places: list[Place], photos: Sequence[Photo]) -> Piece:
    seen = {place: photos[place[0]].sightings[place[1]] for place in places}
    places = sorted(places, key=lambda place: (*_vagueness(seen[place]), place))
    best = seen[places[0]]
    quantity = max(each.quantity for each in seen.values())
    return Piece(tuple(places), best.parts, quantity, any(each.faulty for each in seen.values()))


def _vagueness(sighting: Sighting) -> tuple[bool, bool, int]:
    return not sighting.parts, not sighting.confirmed, len(sighting.parts)


def _read_by_order(pieces: list[Piece], quantities: Mapping[str, int]) -> list[Piece]:
    """Among lookalikes that the picture cannot decide, the order's parts are preferred."""
    wanting, read, open_choices = Counter(quantities), [], {}
    for number, piece in enumerate(pieces):
        ordered = [part for part in piece.candidates if part in quantities]
        piece = replace(piece, part=next(iter(ordered or piece.candidates), None))
        if len(ordered) > 1:
            open_choices[number] = ordered
        elif ordered:
            wanting[ordered[0]] -= piece.quantity
            piece = replace(piece, basis="order" if len(piece.candidates) > 1 else "seen")
        read.append(piece)
    for number, part in _share_out(open_choices, pieces, wanting).items():
        read[number] = replace(read[number], part=part, basis="guess")
    return read


def _share_out(choices: dict[int, list[str]], pieces: list[Piece], wanting: Counter[str]) -> dict[int, str]:
    """Give each piece a part that is still wanted, moving earlier pieces to their other choices to make room."""
    holders: dict[str, list[int]] = {part: [] for parts in choices.values() for part in parts}

    def place(number: int, tried: set[str]) -> bool:
        quantity, untried = pieces[number].quantity, [part for part in choices[number] if part not in tried]
        tried.update(untried)
        for part in sorted(untried, key=lambda part: wanting[part] < quantity):
            if wanting[part] <= 0:
                moved = next((other for other in holders[part] if place(other, tried)), None)
                if moved is None:
                    continue
                holders[part].remove(moved)
                wanting[part] += pieces[moved].quantity
            holders[part].append(number)
            wanting[part] -= quantity
            return True
        return False

    for number in sorted(choices, key=lambda number: -pieces[number].quantity):
        place(number, set())
    placed = {number: part for part, numbers in holders.items() for number in numbers}
    return {number: placed.get(number, parts[0]) for number, parts in choices.items()}


def _pieces(count: int) -> str:
    return f"{count:,} piece{'' if count == 1 else 's'}"
