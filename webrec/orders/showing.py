"""A kept count beside the order's parts and photos of today, as pages and the API show it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from recognition.orders import Doubt
from webrec.catalogue.models import Part
from webrec.orders.models import Count, Order, Photo, Stack
from webrec.orders.stacks import stacks_on
from webrec.orders.tallies import saved_to
from webrec.review.standing import findings_in
from webrec.tallies.models import Tally

Json = dict[str, Any]


@dataclass(frozen=True)
class Counted:
    order: Order
    photos: list[Photo]
    count: Count
    fresh: bool  # nothing that it was made from has changed
    busy: bool  # it is about to change
    error: str = ""  # why it could not be made again

    @property
    def state(self) -> str:
        state = self.count.summary["state"]
        return "to-check" if not self.fresh or (self.busy and state == "complete") else state

    @property
    def totals(self) -> dict[str, int]:
        return self.count.summary["totals"]

    @property
    def doubts(self) -> list[str]:
        if self.fresh:
            return self.count.summary["doubts"]
        return [f"The order could not be counted. {self.error}" if self.error else "The order is being counted again."]

    @cached_property
    def tallies(self) -> list[Tally]:
        return list(saved_to(self.order.pk).defer("last_view"))

    @property
    def has_evidence(self) -> bool:
        return bool(self.photos or self.tallies)

    def rows(self, most: int | None = None) -> list[Json]:
        """What is wrong comes first."""
        lines = self.count.lines[:most]
        parts = Part.objects.with_covers().in_bulk([int(line["part"]) for line in lines])
        return [line | {"part": part} for line in lines if (part := parts.get(int(line["part"])))]

    @cached_property
    def overlaps(self) -> list[Json]:
        photos = {photo.pk: photo for photo in self.photos}
        return [
            each | {"first": first, "second": second, "copies": first.scene.digest == second.scene.digest != ""}
            for each in self.count.summary["overlaps"]
            if (first := photos.get(each["first"])) and (second := photos.get(each["second"]))
        ]

    @property
    def marked_photos(self) -> list[Json]:
        return [{"photo": photo, "pieces": self.count.marks.get(str(photo.pk), [])} for photo in self.photos]

    def tiles(self, photos: list[Photo]) -> list[Json]:
        """With the quantities that were typed in each."""
        typed: dict[int, list[int]] = {photo.pk: [] for photo in photos}
        stacks = Stack.objects.filter(photo__in=photos, quantity__gt=1).order_by("pk")
        for pk, quantity in stacks.values_list("photo", "quantity"):
            typed[pk].append(quantity)
        sketches = (self.count.sketches.get(str(photo.pk), {}) for photo in photos)
        return [
            {"photo": photo, "typed": typed[photo.pk]}
            | (sketch if sketch.get("recognition") == photo.scene.recognition_id else {})
            for photo, sketch in zip(photos, sketches, strict=True)
        ]

    def marks_in(self, photo: Photo) -> list[Json]:
        """Each object that stands in the photo now, with how it was last counted."""
        findings, kept = (
            findings_in(photo.scene),
            {mark["key"]: mark for mark in self.count.marks.get(str(photo.pk), [])},
        )
        typed = {} if self.fresh else stacks_on(photo, findings)
        parts = Part.objects.in_bulk({mark["part"] for mark in kept.values()} - {None})
        marks = []
        for number, finding in enumerate(findings):
            if finding.stands:
                mark = kept.get(finding.key, {"part": None, "quantity": 1, "counted_as": "pending", "doubts": []})
                mark = mark | {"finding": finding, "centre": finding.centre}
                mark["part"] = parts.get(mark["part"], finding.part)
                mark["quantity"] = typed[number].quantity if number in typed else mark["quantity"]
                mark["doubts"] = [Doubt(doubt) for doubt in mark["doubts"]]
                marks.append(mark)
        return marks
