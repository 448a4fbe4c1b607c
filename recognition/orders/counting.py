"""Counting the pieces in photos against an order, each once."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from recognition.orders.overlaps import Overlap, find_overlaps
from recognition.orders.photos import Photo, Sighting
from recognition.orders.tallies import Line, Piece, Place, Tally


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

    full: set[str] = set()  # what one piece has tried in vain has no room for any later one
    for number in sorted(choices, key=lambda number: -pieces[number].quantity):
        if not place(number, tried := set(full)):
            full = tried
    placed = {number: part for part, numbers in holders.items() for number in numbers}
    return {number: placed.get(number, parts[0]) for number, parts in choices.items()}
