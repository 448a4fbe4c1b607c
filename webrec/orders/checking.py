"""An order's count as it now stands, with the rows that pages and the API show beside it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from django.core.cache import cache

from recognition.orders import counting, photos, tallies
from recognition.orders.overlaps import Overlap, find_overlaps
from recognition.outlines import Outline
from webrec.catalogue.models import Part
from webrec.orders.lines import quantities_of
from webrec.orders.models import Order, OverlapAnswer, Photo
from webrec.orders.photos import stacks_on
from webrec.review.standing import Finding, standing_parts
from webrec.scenes.models import Detection, Recognition, Scene

CACHE_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Row:
    part: Part
    line: tallies.Line


@dataclass(frozen=True)
class Mark:
    """One object in one photo, and how it was counted."""

    finding: Finding
    typed: int  # the quantity in this photo
    piece: tallies.Piece
    part: Part | None
    role: str  # "counted", "surplus", "doubtful", "unknown", or "repeat" if it is counted in another photo


@dataclass(frozen=True)
class Sharing:
    first: Photo
    second: Photo
    count: int
    state: str  # "same", "possible" or "different"


class Check:
    def __init__(self, order: Order) -> None:
        self.order = order
        self.photos = list(
            order.photos.select_related("scene__recognition__job", "scene__recognition__index").prefetch_related(
                "stacks"
            )
        )
        standing = standing_parts(photo.scene for photo in self.photos)
        self.findings = [standing[photo.scene_id] for photo in self.photos]
        seen = [_as_seen(photo, findings) for photo, findings in zip(self.photos, self.findings, strict=True)]
        self.sharings, overlaps = [], []
        answers = {
            (each.first_id, each.second_id): each.same for each in OverlapAnswer.objects.filter(first__order=order)
        }
        for overlap in _overlaps(order, seen) if order.may_overlap else []:
            first, second = self.photos[overlap.first], self.photos[overlap.second]
            same = answers.get((first.pk, second.pk), overlap.sure or None)
            state = "possible" if same is None else "same" if same else "different"
            self.sharings.append(Sharing(first, second, len(overlap.pairs), state))
            if same is not False:
                overlaps.append(replace(overlap, sure=bool(same)))
        self.tally = counting.check_order(quantities_of(order), seen, overlaps)
        if unsought := self._unsought():
            caveats = (replace(each, caveat=each.caveat or unsought.get(n, "")) for n, each in enumerate(seen))
            self.tally = replace(self.tally, photos=tuple(caveats))

    def _unsought(self) -> dict[int, str]:
        """By photo: why a part that seems to be missing could not have been found in it."""
        missing, reasons = [self.parts[line.part] for line in self.tally.lines if line.missing], {}
        for number, photo in enumerate(self.photos):
            if part := next((part for part in missing if not _was_sought(part, photo.scene.recognition)), None):
                reasons[number] = f"it was not searched for {part}; train the catalogue, and recognise it again"
        return reasons

    @property
    def busy(self) -> bool:
        return any(photo.scene.recognition and photo.scene.recognition.job.unfinished for photo in self.photos)

    @cached_property
    def parts(self) -> dict[str, Part]:
        parts = Part.objects.with_covers().in_bulk([int(line.part) for line in self.tally.lines])
        return {part.key: part for part in parts.values()}

    @cached_property
    def rows(self) -> list[Row]:
        """What is wrong comes first."""
        lines = sorted(self.tally.lines, key=lambda line: (not line.missing, line.in_order))
        return [Row(self.parts[line.part], line) for line in lines]

    @cached_property
    def marks(self) -> dict[Photo, list[Mark]]:
        pieces = {place: piece for piece in self.tally.pieces for place in piece.places}
        lines = {line.part: line for line in self.tally.lines}

        def mark(photo: int, number: int) -> Mark:
            piece, typed = pieces[photo, number], self.tally.photos[photo].sightings[number].quantity
            role = _role(piece, lines.get(piece.part or "")) if piece.places[0] == (photo, number) else "repeat"
            return Mark(self.findings[photo][number], typed, piece, self.parts.get(piece.part or ""), role)

        return {photo: [mark(n, k) for k in range(len(self.findings[n]))] for n, photo in enumerate(self.photos)}

    @property
    def marked_photos(self) -> list[dict[str, object]]:
        return [{"photo": photo, "pieces": marks} for photo, marks in self.marks.items()]


def _was_sought(part: Part, search: Recognition | None) -> bool:
    return search is None or (part.added_in <= search.index.version and part.pk in (search.only or [part.pk]))


def _role(piece: tallies.Piece, line: tallies.Line | None) -> str:
    if line is None:
        return "unknown"
    return "doubtful" if piece.faulty or piece.basis == "guess" else "surplus" if line.surplus else "counted"


def _as_seen(photo: Photo, findings: list[Finding]) -> photos.Photo:
    scene, stacks = photo.scene, stacks_on(photo, findings)
    sightings = tuple(
        photos.Sighting(
            Outline(tuple(np.array(ring, float) for ring in finding.outline)),
            tuple(part.key for part in finding.candidates or filter(None, [finding.part])),
            stacks[number].quantity if number in stacks else 1,
            finding.confirmed,
            _is_faulty(finding),
        )
        for number, finding in enumerate(findings)
    )
    return photos.Photo(scene.name, (scene.width or 0, scene.height or 0), sightings, _caveat(scene, findings))


def _is_faulty(finding: Finding) -> bool:
    """A check was made against the engine's part, and so says nothing of one that people put in its place."""
    detection = finding.detection
    return bool(detection and finding.status != "relabelled" and detection.check_result == Detection.CheckResult.FAIL)


def _caveat(scene: Scene, findings: list[Finding]) -> str:
    if scene.recognition is None or scene.recognition.job.unfinished:
        return "it has not been recognised yet"
    if not scene.recognition.job.done:
        return "it could not be recognised; retake or remove it"
    if any(finding.disputed for finding in findings):
        return "reviewers disagree about a piece in it"
    return photos.CUT_SHORT if scene.recognition.cut_short and scene.status != Scene.Status.SIGNED_OFF else ""


def _overlaps(order: Order, seen: list[photos.Photo]) -> list[Overlap]:
    memo = cache.get(key := f"overlaps-{order.pk}", {})
    overlaps = find_overlaps(seen, memo)
    cache.set(key, memo, CACHE_SECONDS)
    return overlaps
