"""Counting the pieces in photos against an order, each once."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from recognition.orders.doubts import Doubt
from recognition.orders.overlaps import Overlap, find_overlaps, with_copies
from recognition.orders.photos import Photo
from recognition.orders.pieces import Piece, pieces_in, settled
from recognition.orders.tallies import Line, Tally


def check_order(
    quantities: Mapping[str, int], photos: Sequence[Photo], overlaps: Sequence[Overlap] | None = None
) -> Tally:
    """Count the photos' pieces against the quantities by part. Overlaps are looked for unless they are given."""
    overlaps = settled(photos, with_copies(photos, find_overlaps(photos) if overlaps is None else overlaps))
    pieces = _read_by_order(pieces_in(photos, overlaps), quantities)
    by_part: dict[str, list[Piece]] = {part: [] for part in quantities}
    for piece in pieces:
        if piece.part is not None:
            by_part.setdefault(piece.part, []).append(piece)
    lines = (Line.of(part, quantities.get(part, 0), own) for part, own in by_part.items())
    return Tally(tuple(lines), tuple(pieces), tuple(overlaps), tuple(photos))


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
            if len(piece.candidates) > 1:
                piece = replace(piece, basis="order").with_doubt(Doubt.ASSUMED)
        read.append(piece)
    for number, part in _share_out(open_choices, pieces, wanting).items():
        read[number] = replace(read[number], part=part, basis="guess").with_doubt(Doubt.UNDECIDED)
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
