"""From what a tracker reports to a tally's rows. A camera and a video share this, and so give the same tally."""

from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from django.db.models import F, Q

from recognition import Detection, InputError, Scope
from recognition.drawing import rough_rings
from recognition.geometry import pair_places
from recognition.tracking import Event, Tracker, Update
from webrec.catalogue.training import open_index
from webrec.measuring.choosing import measuring_for, with_automatic_station
from webrec.storage.previews import THUMBNAIL_SIDE, as_jpeg
from webrec.tallies.models import Piece, Tally

MAX_PIECES = 5000
TOO_MANY = f"a tally takes up to {MAX_PIECES:,} pieces; count the rest in another"
FINDING_AGAIN_SECONDS = 5  # after a break, in which a piece that lies where one lay is taken for it
ROUGHNESS = 700  # as for a picture of that many pixels, which keeps a ring within one
_WEIGHTS = {"not-checkable": 0, "pass": 1, "fail": 2}  # of checks in several views, as in several photos
_FOUND = ("part", "candidates", "revision_id", "score", "visible", "deviating", "inspection", "outline", "picture")


class Changes(NamedTuple):
    pieces: list[Piece]
    withdrawn: list[int]


class Record:
    """Keeps only what has yet to be saved, and a few facts of each piece."""

    def __init__(self, tally: Tally) -> None:
        self.tally, self._index = tally, open_index(tally.index, tally.method)
        earlier = list(tally.pieces.defer("picture"))
        self._take = max((piece.take + 1 for piece in earlier), default=0)
        self._numbers = count(max((piece.number for piece in earlier), default=0) + 1)
        by_number = {piece.number: piece for piece in earlier}
        self._lying = [
            (by_number[each["number"]], each["outline"]) for each in tally.last_view if each["number"] in by_number
        ]
        self._earlier_count = len(earlier)
        self._pieces: dict[int, Piece] = {}  # by the tracker's ids
        self._known_again: dict[int, int] = {}  # the numbers of those that an earlier take had counted
        self._changed: set[int] = set()
        self._pictures: dict[int, bytes] = {}
        self._withdrawn: list[int] = []

    def tracker_for(self, first_frame: np.ndarray, live: bool) -> Tracker:
        """It asks the database nothing later on."""
        tally, catalogue = self.tally, self.tally.catalogue
        measuring = measuring_for(catalogue, with_automatic_station(catalogue, tally.measuring, first_frame), None)
        special = catalogue.parts.exclude(Q(thickness=None, tolerance=None)).values_list("pk", flat=True)
        specs = measuring.specs_of([str(pk) for pk in special])
        only = [str(pk) for pk in tally.only] if tally.only else None
        measuring, scope = replace(measuring, specs=specs), Scope(**tally.scope or {})
        return Tracker(self._index.engine, tally.method, only, measuring, live=live, scope=scope)

    @property
    def count(self) -> int:
        return self._earlier_count + len(self._pieces)

    def number_of(self, track: int) -> int | None:
        return self._pieces[track].number if track in self._pieces else self._known_again.get(track)

    def note(self, update: Update) -> None:
        for event in update.events:
            self._enter(event)
        for track in update.pictures.keys() & self._pieces.keys():
            self._pictures[track] = as_jpeg(update.pictures[track], THUMBNAIL_SIDE).getvalue()
            self._changed.add(track)
            if int((best := update.best_views[track]).part) in self._pieces[track].part_ids:
                self._describe(self._pieces[track], best)

    def _enter(self, event: Event) -> None:
        if event.kind == "withdrawn":
            if piece := self._pieces.pop(event.id, None):
                self._withdrawn.append(piece.number)
            return
        if event.kind == "settled" and not self._know_again(event):
            if self.count >= MAX_PIECES:
                raise InputError(f"{self.tally}: {TOO_MANY}.")
            number = next(self._numbers)
            self._pieces[event.id] = Piece(tally=self.tally, number=number, take=self._take, seconds=event.time)
        if piece := self._pieces.get(event.id):
            found = event.detection
            piece.score, piece.candidates = found.score, [int(each.part) for each in found.candidates]
            if piece.part_id != int(found.part):
                piece.part_id, piece.inspection = int(found.part), None
                piece.revision_id = self._index.revisions[found.part][found.view]
                self._describe(piece, found)
            self._changed.add(event.id)

    def _know_again(self, event: Event) -> bool:
        alike = [each for each in self._lying if int(event.detection.part) in each[0].part_ids]
        if event.time > FINDING_AGAIN_SECONDS or not (
            pairs := pair_places([rough_outline(event.detection)[:1]], [outline for _, outline in alike])
        ):
            return False
        self._lying.remove(same := alike[pairs[0]])
        self._known_again[event.id] = same[0].number
        return True

    @staticmethod
    def _describe(piece: Piece, found: Detection) -> None:
        piece.visible, piece.deviating, piece.outline = found.visible, found.deviating, rough_outline(found)[:1]
        check, former = found.inspection, (piece.inspection or {}).get("result", "not-checkable")
        if check and int(found.part) == piece.part_id and _WEIGHTS[check.result] >= _WEIGHTS[former]:
            piece.inspection = replace(check, deviations=()).to_json()

    def changes(self) -> Changes:
        """Since the last call. They are copies, so that another thread may save them."""
        pieces = {track: copy(self._pieces[track]) for track in sorted(self._changed & self._pieces.keys())}
        for track, piece in pieces.items():
            piece.picture = self._pictures.get(track, b"")
        changes = Changes(list(pieces.values()), self._withdrawn)
        self._changed, self._pictures, self._withdrawn = set(), {}, []
        return changes


def save(tally: Tally, changes: Changes, **fields: Any) -> None:
    """Call this in a transaction. A piece without a new picture keeps its old one."""
    for pictured in (True, False):
        pieces = [piece for piece in changes.pieces if bool(piece.picture) is pictured]
        _upsert(pieces, _FOUND if pictured else _FOUND[:-1])
    if changes.withdrawn:
        tally.pieces.filter(number__in=changes.withdrawn).delete()
    Tally._base_manager.filter(pk=tally.pk).update(version=F("version") + int(any(changes)), **fields)


def _upsert(pieces: Sequence[Piece], fields: Collection[str]) -> None:
    Piece.objects.bulk_create(
        pieces, 200, update_conflicts=True, update_fields=fields, unique_fields=["tally", "number"]
    )


def rough_outline(found: Detection) -> list[list[list[int]]]:
    return [ring.tolist() for ring in rough_rings(found.outline.rings, ROUGHNESS)]
