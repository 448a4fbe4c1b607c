"""From sightings to pieces: however many photos show one, it has one name, one verdict and one quantity."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from recognition.orders.doubts import Doubt
from recognition.orders.overlaps import Overlap, Place
from recognition.orders.photos import Photo, Sighting

WELL_SEEN = 0.75  # of the outline. Glare and faint edges cost a piece that lies free less than the rest


@dataclass(frozen=True)
class Piece:
    """One object on the table, or one stack."""

    places: tuple[Place, ...]  # the clearest sighting first
    candidates: tuple[str, ...]
    quantity: int
    doubts: tuple[Doubt, ...]  # the gravest first; with none it is seen, decided and sound
    part: str | None = None  # what it counts as
    # "seen": the picture or a person says so. "order": no other of its candidates is ordered. "guess": several are.
    basis: Literal["seen", "order", "guess"] = "seen"

    @property
    def faulty(self) -> bool:
        return Doubt.FAULTY in self.doubts

    def with_doubt(self, doubt: Doubt) -> "Piece":
        return replace(self, doubts=tuple(each for each in Doubt if each is doubt or each in self.doubts))

    def doubted_for(self, doubt: Doubt) -> int:
        """How many of its stack the doubt concerns."""
        if doubt not in self.doubts:
            return 0
        return 1 if doubt is Doubt.FAULTY else self.quantity - 1 if doubt is Doubt.STACKED else self.quantity

    @property
    def sound(self) -> int:
        return 1 if self.doubts == (Doubt.STACKED,) else 0 if self.doubts else self.quantity


def pieces_in(photos: Sequence[Photo], overlaps: Sequence[Overlap]) -> list[Piece]:
    """Less those that a person has rejected, in whichever photo."""
    sure = [overlap for overlap in overlaps if overlap.sure]
    absent_from: dict[Place, set[int]] = {}
    for overlap in sure:
        for place in overlap.lone:
            absent_from.setdefault(place, set()).update((overlap.first, overlap.second))
    pieces = []
    for places in _same_pieces(photos, sure):
        due_in = {photo for place in places for photo in absent_from.get(place, ())}
        seen = {(photo, number): photos[photo].sightings[number] for photo, number in places}
        if piece := _piece(seen, astray=bool(due_in - {photo for photo, _ in places})):
            pieces.append(piece)
    return pieces


def settled(photos: Sequence[Photo], overlaps: Sequence[Overlap]) -> list[Overlap]:
    """A possible overlap is sure if other photos show that its pieces are the same."""
    groups = _same_pieces(photos, [overlap for overlap in overlaps if overlap.sure])
    piece_at = {place: number for number, places in enumerate(groups) for place in places}

    def is_known(overlap: Overlap) -> bool:
        return all(piece_at[overlap.first, one] == piece_at[overlap.second, other] for one, other in overlap.pairs)

    return [replace(each, sure=True, lone=()) if not each.sure and is_known(each) else each for each in overlaps]


def _same_pieces(photos: Sequence[Photo], overlaps: Sequence[Overlap]) -> list[list[Place]]:
    groups = {(n, k): [(n, k)] for n, photo in enumerate(photos) for k in range(len(photo.sightings))}
    for overlap in sorted(overlaps, key=lambda each: -len(each.pairs)):
        for one, other in overlap.pairs:
            kept, joining = groups[overlap.first, one], groups[overlap.second, other]
            # Two pieces in one photo are never the same piece.
            if {photo for photo, _ in kept}.isdisjoint(photo for photo, _ in joining):
                kept += joining
                groups.update(dict.fromkeys(joining, kept))
    return [group for place, group in groups.items() if place == group[0]]


def _piece(seen: dict[Place, Sighting], astray: bool) -> Piece | None:
    places = sorted(seen, key=lambda place: (*_vagueness(seen[place]), place))
    best, sightings = seen[places[0]], [seen[place] for place in places]
    # That it is not one part says nothing against another, which a better photo may show it to be.
    denied = any(each.rejected and (not best.parts or _agree(each, best)) for each in sightings)
    if best.rejected or (denied and not (best.confirmed and best.parts)):
        return None
    typed = {each.quantity for each in sightings} - {1}
    quantity, standing = min(typed, default=1), [each for each in sightings if each.parts and not each.rejected]
    doubts = set(_doubts(best, standing, quantity)) if standing else set()
    doubts |= {Doubt.DISPUTED} if denied else set()
    doubts |= {Doubt.TYPED_TWICE} if len(typed) > 1 else set()
    doubts |= {Doubt.ASTRAY} if astray and not best.confirmed else set()
    return Piece(tuple(places), best.parts, quantity, tuple(doubt for doubt in Doubt if doubt in doubts))


def _vagueness(sighting: Sighting) -> tuple[bool, bool, bool, bool, int]:
    return sighting.rejected, not sighting.parts, not sighting.confirmed, _is_partial(sighting), len(sighting.parts)


def _is_partial(sighting: Sighting) -> bool:
    return sighting.visible < WELL_SEEN and not sighting.confirmed and sighting.check != "pass"


def _agree(one: Sighting, other: Sighting) -> bool:
    return not set(one.parts).isdisjoint(other.parts)


def _doubts(best: Sighting, standing: list[Sighting], quantity: int) -> Iterator[Doubt]:
    """A person's word outweighs the engine's, and a good view a partial one. Nothing outweighs a failed check."""
    peers = [each for each in standing if (each.confirmed, _is_partial(each)) == (best.confirmed, _is_partial(best))]
    if not all(_agree(each, best) for each in peers):
        yield Doubt.DISPUTED
    checks = {each.check for each in standing if each.parts[0] == best.parts[0]} - {""}
    if "fail" in checks:
        yield Doubt.FAULTY
    elif checks and "pass" not in checks:
        yield Doubt.OUTDATED if "outdated" in checks else Doubt.UNCHECKED
    elif not checks and not best.confirmed:
        if any(each.deviating for each in peers):
            yield Doubt.DEVIATING
        if _is_partial(best):
            yield Doubt.PARTLY_SEEN
    if quantity > 1 and checks & {"pass", "fail"}:
        yield Doubt.STACKED
