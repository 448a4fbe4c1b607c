"""Tallies that count towards an order. The counting takes each as it takes a photo."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

from recognition import InputError, Outline, Scope
from recognition.orders import Photo as EnginePhoto, Sighting
from webrec.catalogue.models import Part
from webrec.orders.models import Order
from webrec.orders.sightings import drawings_among, standing_check
from webrec.review.standing import kept
from webrec.tallies.models import Piece, Tally
from webrec.trash import deleting

MAX_TALLIES = 20
_REMEDY = "strike out any that count twice, and then tick “No piece was shown twice” on the order's page"


def saved_to(order: int) -> QuerySet[Tally]:
    return Tally.objects.filter(order=order, saved=True).order_by("pk")


@transaction.atomic
def hold_against(tally: Tally, order: Order | None, saved: bool = False) -> None:
    """Only a tally that is `saved` counts towards the order."""
    if order and order.catalogue_id != tally.catalogue_id:
        raise InputError(f"{order} is in another catalogue.")
    if saved:
        _require_saveable(tally, order)
    tally.order, tally.saved = order, saved
    if tally.pk:
        tally.save(update_fields=["order", "saved"])


def _require_saveable(tally: Tally, order: Order | None) -> None:
    if order is None:
        raise InputError("Choose the order to save the tally to.")
    if not tally.finished:
        raise InputError(f"{tally} is not finished, so it cannot be saved yet.")
    deleting.hold(order)
    others = saved_to(order.pk).exclude(pk=tally.pk)
    if tally.digest and (same := others.filter(digest=tally.digest).first()):
        raise InputError(f"That video is in the order already, as {same}. Each file counts once.")
    if others.count() >= MAX_TALLIES:
        raise InputError(f"An order takes up to {MAX_TALLIES} tallies; split it.")


def pictured(tallies: Sequence[Tally], most: int) -> list[dict[str, Any]]:
    shown = []
    for tally in tallies:
        pieces = tally.pieces.exclude(verdict=Piece.Verdict.REJECTED).select_related("part", "accepted_as")
        shown.append({"tally": tally, "count": pieces.count(), "pieces": pieces.defer("picture", "outline")[:most]})
    return shown


class TallyAsSeen:
    """Its `photo` has a sighting for each of its `pieces`."""

    def __init__(self, tally: Tally) -> None:
        self.tally, self.pieces = tally, list(tally.pieces.defer("picture"))
        named = {pk for piece in self.pieces for pk in (*piece.part_ids, piece.accepted_as_id) if pk}
        parts = Part.objects.select_related("merged_into").in_bulk(named)
        self.parts = {pk: cast(Part, kept(part)) for pk, part in parts.items()}
        self._drawings = drawings_among({piece.revision_id for piece in self.pieces})
        sightings = tuple(map(self._sighting, self.pieces))
        caveats = filter(None, [*tally.warnings, Scope(**tally.scope or {}).phrase])
        self.photo = EnginePhoto(tally.name, (0, 0), sightings, "; ".join(caveats), f"tally {tally.pk}")

    def _sighting(self, piece: Piece) -> Sighting:
        parts = [self.parts[pk] for pk in ([piece.accepted_as_id] if piece.accepted_as_id else piece.part_ids)]
        inspection = piece.inspection if parts[0] == self.parts[piece.part_id] else None
        result, is_current = (inspection or {}).get("result", ""), piece.revision_id in self._drawings
        return Sighting(
            Outline(tuple(np.array(ring, float) for ring in piece.outline)),
            tuple(dict.fromkeys(part.key for part in parts)),
            check=standing_check(result, inspection if is_current else None, parts[0], self.tally.catalogue),
            deviating=piece.deviating,
            visible=piece.visible,
            confirmed=piece.verdict == Piece.Verdict.ACCEPTED,
            rejected=piece.verdict == Piece.Verdict.REJECTED,
        )

    @property
    def spans_a_break(self) -> bool:
        """Some part was counted both before and after its tracker lost its memory."""
        standing = (each for each in zip(self.pieces, self.photo.sightings, strict=True) if not each[1].rejected)
        counted = {(part, piece.take) for piece, sighting in standing for part in sighting.parts}
        return max(Counter(part for part, _ in counted).values(), default=0) > 1


def with_caveats(tallies: Sequence[TallyAsSeen], photos: Sequence[EnginePhoto], may_overlap: bool) -> list[EnginePhoto]:
    """A tally keeps no layout by which its pieces could be known elsewhere, so only a person can rule that out."""
    seen = list(photos)
    for tally in tallies:
        caveats, own = [tally.photo.caveat], _parts_in(tally.photo)
        if may_overlap and (other := next((each for each in seen if own & _parts_in(each)), None)):
            caveats.append(f"it may show some of the same pieces as {other.name}; {_REMEDY}")
        elif may_overlap and tally.spans_a_break:
            caveats.append(f"it was interrupted, and a piece may have been counted before and after; {_REMEDY}")
        seen.append(replace(tally.photo, caveat="; ".join(filter(None, caveats))))
    return seen[len(photos) :]


def _parts_in(photo: EnginePhoto) -> set[str]:
    return {part for sighting in photo.sightings if not sighting.rejected for part in sighting.parts}
