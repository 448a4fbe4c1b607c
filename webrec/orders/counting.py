"""Working out an order's count, and the JSON in which it is kept for pages and the API."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from recognition.drawing import rough_rings
from recognition.orders import Line, Memo, Overlap, Photo as EnginePhoto, Piece, Place, check_order, find_overlaps
from webrec.catalogue.models import Part
from webrec.orders.lines import quantities_of
from webrec.orders.models import Order, OverlapAnswer, Photo
from webrec.orders.sightings import as_seen, drawings_among
from webrec.orders.tallies import TallyAsSeen, with_caveats
from webrec.review.standing import findings_of
from webrec.scenes.models import Recognition
from webrec.tallies.models import Tally
from webrec.web import svg

LOT = 5  # photos read at a time: as rows, their findings take many times the memory
THUMBNAIL_ROUGHNESS = 3  # against that of a part's thumbnail


class Counting:
    def __init__(self, order: Order, shown: Sequence[Photo], memo: Memo, tallies: Sequence[Tally] = ()) -> None:
        self.order, self.photos, self.memo, self.tallies = order, shown, memo, tallies
        self.labels: list[list[dict[str, Any]]] = []  # for each sighting
        seen = [each for start in range(0, len(shown), LOT) for each in self._read(shown[start : start + LOT])]
        self.overruled: list[Overlap] = []
        self.caveats: dict[int, str] = {}
        overlaps = self._overlaps(seen) if order.may_overlap else []
        seen += with_caveats([TallyAsSeen(each) for each in tallies], seen, order.may_overlap)
        tally = check_order(quantities_of(order), seen, overlaps)
        self._note_unsought([line.part for line in tally.lines if line.missing])
        seen = [replace(each, caveat=each.caveat or self.caveats.get(n, "")) for n, each in enumerate(seen)]
        self.tally = replace(tally, photos=tuple(seen))

    def _read(self, lot: Sequence[Photo]) -> Iterator[EnginePhoto]:
        found = findings_of(photo.scene for photo in lot)
        revisions = {finding.source.revision_id for findings in found.values() for finding in findings}
        drawings = drawings_among(revisions)
        for photo in lot:
            findings = [each for each in found[photo.scene_id] if each.status != "extra"]
            self.labels.append([{"key": each.key, "centre": each.centre} for each in findings])
            yield as_seen(photo, findings, self.order.catalogue, drawings)

    def _overlaps(self, seen: list[EnginePhoto]) -> list[Overlap]:
        """With people's answers applied."""
        numbers = {photo.pk: number for number, photo in enumerate(self.photos)}
        given = OverlapAnswer.objects.filter(first__in=self.photos, second__in=self.photos)
        answers = {(numbers[each.first_id], numbers[each.second_id]): each.same for each in given}
        found = {(each.first, each.second): each for each in find_overlaps(seen, self.memo, answers.keys())}
        for (first, second), same in answers.items():
            if same and (first, second) not in found:
                self.caveats[second] = f"it was said to overlap {seen[first].name}, but no shared piece is found"
                found[first, second] = Overlap(first, second, (), True)
        self.overruled = [each for pair, each in found.items() if answers.get(pair) is False]
        standing = {pair: each for pair, each in found.items() if answers.get(pair) is not False}
        return [replace(each, sure=each.sure or pair in answers) for pair, each in standing.items()]

    def _note_unsought(self, missing: list[str]) -> None:
        """Why a part that seems to be missing could not have been found in a photo."""
        parts = list(Part.objects.only("name", "added_in").in_bulk(map(int, missing)).values())
        for number, photo in enumerate(self.photos):
            if part := next((part for part in parts if not _was_sought(part, photo.scene.recognition)), None):
                self.caveats[number] = f"it was not searched for {part}; train the catalogue, and recognise it again"
        for number, tally in enumerate(self.tallies, len(self.photos)):
            if part := next((part for part in parts if not _was_sought(part, tally)), None):
                self.caveats[number] = f"it was not searched for {part}; train the catalogue, and count again"

    def to_fields(self) -> dict[str, Any]:
        """Those of a `Count`."""
        tally, marks = self.tally, self._marks()
        lines = sorted(tally.lines, key=lambda line: (not line.missing, line.in_order))
        texts = {"doubts": tally.doubts, "doubts_of_pieces": tally.doubts_of_pieces, "notes": tally.notes}
        return {
            "summary": {"state": tally.state, "totals": tally.totals, "overlaps": self._sharings(), **texts},
            "lines": [line.to_json() | {"remarks": line.remarks, "in_order": line.in_order} for line in lines],
            "marks": {photo.pk: list(own.values()) for photo, own in zip(self.photos, marks, strict=True)},
            "sketches": {photo.pk: self._sketch(n, marks[n]) for n, photo in enumerate(self.photos)},
            "memo": self.memo,
        }

    def _sharings(self) -> list[dict[str, Any]]:
        judged = {(each.first, each.second): (each, "different") for each in self.overruled}
        judged |= {
            (each.first, each.second): (each, "same" if each.sure else "possible") for each in self.tally.overlaps
        }
        return [
            {
                "first": self.photos[first].pk,
                "second": self.photos[second].pk,
                "pieces": len(each.pairs),
                "judged": word,
            }
            for (first, second), (each, word) in sorted(judged.items())
            if second < len(self.photos)
        ]

    def _marks(self) -> list[dict[int, dict[str, Any]]]:
        """For each photo, by their places in it, how the objects that stand there were counted."""
        lines = {line.part: line for line in self.tally.lines}
        numbers = {place: number for number, piece in enumerate(self.tally.pieces) for place in piece.places}

        def mark(place: Place) -> dict[str, Any]:
            piece = self.tally.pieces[numbers[place]] if place in numbers else None
            return self.labels[place[0]][place[1]] | {
                "piece": numbers.get(place),
                "part": int(piece.part) if piece and piece.part else None,
                "quantity": piece.quantity if piece else 1,
                "counted_as": _role(place, piece, lines),
                "doubts": piece.doubts if piece else (),
            }

        return [
            {k: mark((n, k)) for k, sighting in enumerate(photo.sightings) if not sighting.rejected}
            for n, photo in enumerate(self.tally.photos[: len(self.photos)])
        ]

    def _sketch(self, number: int, marks: dict[int, dict[str, Any]]) -> dict[str, Any]:
        """What is drawn on the photo's thumbnail."""
        photo, paths = self.tally.photos[number], defaultdict[str, str](str)
        outer = [photo.sightings[place].outline.rings[0] for place in marks]
        for mark, ring in zip(marks.values(), rough_rings(outer, THUMBNAIL_ROUGHNESS * max(photo.size)), strict=True):
            paths[mark["counted_as"]] += svg.rings([ring.tolist()])
        stacks = [
            {name: mark[name] for name in ("centre", "quantity")} for mark in marks.values() if mark["quantity"] > 1
        ]
        return {"recognition": self.photos[number].scene.recognition_id, "paths": paths, "stacks": stacks}


def _was_sought(part: Part, search: Recognition | Tally | None) -> bool:
    return search is None or (part.added_in <= search.index.version and part.pk in (search.only or [part.pk]))


def _role(place: Place, piece: Piece | None, lines: dict[str, Line]) -> str:
    if piece is None:
        return "rejected"
    if piece.places[0] != place:
        return "repeat"
    if piece.part is None:
        return "unknown"
    line = lines[piece.part]
    return "doubtful" if piece.faulty or (piece.doubts and line.ordered) else "surplus" if line.surplus else "counted"
