"""A tally by itself, held against its order if it has one, under the rules for photos."""

from functools import cached_property
from typing import Any

from recognition.orders import check_order
from webrec.catalogue.models import Part
from webrec.orders.lines import quantities_of
from webrec.orders.models import Order
from webrec.orders.tallies import TallyAsSeen, with_caveats
from webrec.tallies.models import Tally


class Standing:
    def __init__(self, tally: Tally) -> None:
        self.seen = TallyAsSeen(tally)
        self.order: Order | None = tally.order if tally.order and not tally.order.deleted_in else None
        photos = with_caveats([self.seen], [], self.order.may_overlap if self.order else False)
        self.count = check_order(quantities_of(self.order) if self.order else {}, photos, [])

    @cached_property
    def _parts(self) -> dict[int, Part]:
        return Part.objects.with_covers().in_bulk([int(line.part) for line in self.count.lines])

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """They keep their places while the tally grows, so that a finger finds them."""
        open_choices = {piece.part for piece in self.count.pieces if len(piece.candidates) > 1}
        return [
            line.to_json()
            | {"part": self._parts[int(line.part)], "in_order": line.in_order, "open": line.part in open_choices}
            | {"remarks": line.remarks[bool(line.missing) :]}
            for line in self.count.lines
        ]

    @cached_property
    def pieces(self) -> list[dict[str, Any]]:
        counted = {piece.places[0][1]: piece for piece in self.count.pieces}
        parts = self.seen.parts
        return [
            {
                "piece": piece,
                "parts": list(dict.fromkeys(parts[pk] for pk in piece.part_ids)),
                "accepted_as": parts.get(piece.accepted_as_id or 0),
                "doubts": counted[place].doubts if place in counted else (),
            }
            for place, piece in enumerate(self.seen.pieces)
        ]
