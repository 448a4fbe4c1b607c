"""Catalogues, their parts and those parts' outlines."""

import copy
import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import F, Min
from django.urls import reverse

from recognition import Face, Outline, Part as EnginePart
from recognition.drawing import in_thumbnail, picture_placing, thumbnail_rings
from recognition.geometry import Points, all_points
from recognition.measuring import THICKNESSES, TOLERANCES
from recognition.reading import folded, in_unit, size_of, size_warning
from webrec.teams.models import Team, TeamOwned
from webrec.web import svg

NAME_LENGTH = 255


def _millimetres(label: str, limits: tuple[float, float]) -> "models.FloatField[float | None, float | None]":
    validators = [MinValueValidator(limits[0]), MaxValueValidator(limits[1])]
    return models.FloatField(f"{label} in mm", null=True, blank=True, validators=validators)


class Catalogue(TeamOwned):
    team_path = "team_id"

    team = models.ForeignKey(Team, models.CASCADE, related_name="catalogues")
    name = models.CharField(max_length=100)
    description = models.TextField(blank=True, max_length=2000)
    # For the parts that state none. Only parts with a tolerance are checked against their drawings.
    thickness = _millimetres("thickness", THICKNESSES)
    tolerance = _millimetres("tolerance", TOLERANCES)
    version = models.PositiveBigIntegerField(default=0)  # counts the changes to its parts
    active_index = models.ForeignKey("Index", models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("catalogue", args=[self.pk])

    def begin_change(self) -> int:
        """Give a change its version. Other changes to this catalogue wait until the transaction ends."""
        Catalogue.objects.filter(pk=self.pk).update(version=F("version") + 1)
        self.refresh_from_db(fields=["version", "active_index"])
        return self.version

    @cached_property
    def part_names(self) -> dict[int, str]:
        return dict(self.parts.values_list("pk", "name"))

    def tag_names(self) -> dict[str, str]:
        """One spelling of each tag, by its key."""
        tags = Tag.objects.filter(part__catalogue=self)
        return dict(tags.values_list("key").annotate(spelling=Min("name")).order_by("key"))

    def folder(self, kind: str) -> str:
        return f"{self.pk}/{kind}"


class FaceImage(TeamOwned):
    """The picture of a revision's face. It is large, and so has a table of its own. Successors share it."""

    team_path = "catalogue__team_id"

    catalogue = models.ForeignKey(Catalogue, models.CASCADE, related_name="+")
    content = models.BinaryField()


class Revision(models.Model):
    """A view's outline, face, zones and points at one time. It never changes, so indexes and results can rely on it."""

    OUTLINE_COLUMNS = (
        "points",
        "ring_sizes",
        "y_up",
        "mm_per_unit",
        "zones",
        "named_points",
        "face",
        "face_image__content",
    )

    catalogue = models.ForeignKey(Catalogue, models.CASCADE, related_name="+")
    replaces = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    points = models.BinaryField()  # x and y of all rings, as little-endian doubles
    ring_sizes = models.JSONField()
    drawn = models.BooleanField()  # and not traced from an image, whose units are pixels
    y_up = models.BooleanField()
    mm_per_unit = models.FloatField(null=True)
    length = models.FloatField()  # in its own units, like the points
    width = models.FloatField()
    size_warning = models.TextField(blank=True)
    thumbnail = models.TextField()  # an SVG path
    face = models.JSONField(null=True)  # its "kind" and "box", its picture's "digest", and its place "in_thumbnail"
    face_image = models.ForeignKey(FaceImage, models.CASCADE, null=True, related_name="+")
    zones = models.JSONField(null=True)  # rings
    named_points = models.JSONField(null=True)  # x and y by name
    created_at = models.DateTimeField(auto_now_add=True)

    @classmethod
    def of(cls, outline: Outline, catalogue: Catalogue, drawn: bool) -> Self:
        length, width = size_of(outline)
        revision = cls(
            catalogue=catalogue,
            points=np.concatenate(outline.rings).astype("<f8").tobytes(),
            ring_sizes=[len(ring) for ring in outline.rings],
            drawn=drawn,
            y_up=outline.y_up,
            mm_per_unit=outline.mm_per_unit,
            length=length,
            width=width,
            size_warning=size_warning(outline),
            thumbnail=svg.rings(ring.tolist() for ring in thumbnail_rings(outline)),
            zones=[zone.tolist() for zone in outline.zones] or None,
            named_points=outline.to_json()["points"] if outline.points else None,
        )
        if outline.face:
            revision._take_face(outline.face)
        return revision

    def _take_face(self, face: Face) -> None:
        [corners] = in_thumbnail(self.faceless_outline, [face.corners])
        digest, placing = hashlib.sha256(face.image).hexdigest()[:16], svg.matrix(picture_placing(corners))
        self.face = {"kind": face.kind, "box": list(face.box), "digest": digest, "in_thumbnail": placing}
        self.face_image = FaceImage(catalogue_id=self.catalogue_id, content=face.image)

    def save(self, *args: Any, **kwargs: Any) -> None:
        self._save_faces([self])
        super().save(*args, **kwargs)

    @classmethod
    def save_all(cls, revisions: Sequence[Self]) -> None:
        cls._save_faces(revisions)
        cls.objects.bulk_create(revisions, batch_size=500)

    @staticmethod
    def _save_faces(revisions: Sequence["Revision"]) -> None:
        images = [each.face_image for each in revisions if each.face_image_id is None]
        FaceImage.objects.bulk_create(filter(None, images), batch_size=50)

    def in_unit(self, unit: str) -> Self:
        """Its unsaved successor."""
        outline, successor = in_unit(self.faceless_outline, unit), self._stand_in()
        successor.replaces = self
        successor.mm_per_unit, successor.size_warning = outline.mm_per_unit, size_warning(outline)
        return successor

    def with_zones(self, zones: Sequence[np.ndarray]) -> Self:
        successor = self._stand_in()
        successor.zones = [zone.tolist() for zone in zones] or None
        return successor

    def with_points(self, points: Points) -> Self:
        successor = self._stand_in()
        successor.named_points = {name: list(place) for name, place in points.items()} or None
        return successor

    def with_face(self, face: Face) -> Self:
        successor = self._stand_in()
        successor._take_face(face)
        return successor

    def _stand_in(self) -> Self:
        """An unsaved copy. It replaces what this one replaced, since a part's history lists only other outlines."""
        successor = copy.copy(self)
        successor.pk = None
        return successor

    @property
    def outline(self) -> Outline:
        return self.as_outline(*self._geometry, self.face, self.face_image.content if self.face_image else None)

    @property
    def faceless_outline(self) -> Outline:
        """It needs no query."""
        return self.as_outline(*self._geometry, None, None)

    @property
    def _geometry(self) -> tuple[Any, Any, Any, Any, Any, Any]:
        return self.points, self.ring_sizes, self.y_up, self.mm_per_unit, self.zones, self.named_points

    @staticmethod
    def as_outline(
        packed: bytes | memoryview,
        ring_sizes: list[int],
        y_up: bool,
        mm_per_unit: float | None,
        zones: list[Any] | None,
        named_points: dict[str, Any] | None,
        face: dict[str, Any] | None,
        image: bytes | memoryview | None,
    ) -> Outline:
        """From the `OUTLINE_COLUMNS`."""
        points, starts = np.frombuffer(packed, "<f8").astype(float).reshape(-1, 2), accumulate(ring_sizes, initial=0)
        return Outline(
            tuple(points[start:end] for start, end in pairwise(starts)),
            y_up,
            mm_per_unit,
            Face(face["kind"], bytes(image), tuple(face["box"])) if face and image else None,
            tuple(np.array(zone, float) for zone in zones) if zones else (),
            {name: (x, y) for name, (x, y) in named_points.items()} if named_points else {},
        )

    @property
    def all_points(self) -> Points:
        """With the default pick point, unless it has one of its own."""
        return all_points(self.faceless_outline)

    @property
    def face_kind(self) -> str:
        return self.face["kind"] if self.face else ""

    @property
    def face_digest(self) -> str:
        return self.face["digest"] if self.face else ""

    @property
    def is_pattern(self) -> bool:
        return self.face_kind == "pattern"

    @property
    def holes(self) -> int:
        return len(self.ring_sizes) - 1

    @property
    def size_mm(self) -> tuple[float, float] | None:
        return (self.length * self.mm_per_unit, self.width * self.mm_per_unit) if self.mm_per_unit else None


class PartQuerySet(models.QuerySet["Part"]):
    def live(self) -> Self:
        return self.filter(archived_at=None)

    def with_covers(self) -> Self:
        return self.select_related("cover").defer("cover__points")


class Part(TeamOwned):
    """Parts are archived and never deleted, so that old results stay readable."""

    team_path = "catalogue__team_id"

    catalogue = models.ForeignKey(Catalogue, models.CASCADE, related_name="parts")
    name = models.CharField(max_length=NAME_LENGTH)
    number = models.CharField("part number", max_length=NAME_LENGTH, blank=True)
    details = models.JSONField(default=dict, blank=True)  # free fields, as text by name
    reversible = models.BooleanField("may lie turned over", default=True)
    ignore_face = models.BooleanField(default=False, help_text="Know it by its outline alone. A pattern cannot be.")
    thickness = _millimetres("thickness", THICKNESSES)
    tolerance = _millimetres("tolerance", TOLERANCES)
    cover = models.ForeignKey(Revision, models.CASCADE, related_name="+")  # that of its first view
    search_text = models.TextField(editable=False)  # case-folded here, since SQLite folds only ASCII

    # Versions of the catalogue, which tell what an index has seen.
    added_in = models.PositiveBigIntegerField()
    changed_in = models.PositiveBigIntegerField()
    created_at = models.DateTimeField(auto_now_add=True)
    archived_at = models.DateTimeField(null=True)
    merged_into = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")

    objects = PartQuerySet.as_manager()

    class Meta:
        indexes = (models.Index(fields=["catalogue", "name"]), models.Index(fields=["catalogue", "changed_in"]))

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("part", args=[self.pk])

    @property
    def key(self) -> str:
        """Its name for the engine, which renaming leaves alone."""
        return str(self.pk)

    def for_engine(self, revisions: Sequence[Revision]) -> EnginePart:
        return engine_part(self.pk, [each.outline for each in revisions], self.reversible, self.ignore_face)


def engine_part(pk: int, outlines: Sequence[Outline], reversible: bool, ignore_face: bool) -> EnginePart:
    if ignore_face:  # a pattern has nothing else
        outlines = [
            each if each.face and each.face.kind == "pattern" else replace(each, face=None) for each in outlines
        ]
    return EnginePart(str(pk), tuple(outlines), reversible)


class Tag(models.Model):
    part = models.ForeignKey(Part, models.CASCADE, related_name="tags")
    name = models.CharField(max_length=NAME_LENGTH, db_index=True)
    key = models.CharField(max_length=NAME_LENGTH, db_index=True, default="")  # by which it is the same in any case

    class Meta:
        ordering = ("name",)
        constraints = (models.UniqueConstraint(fields=["part", "name"], name="a_tag_once_on_a_part"),)

    def __str__(self) -> str:
        return self.name

    @staticmethod
    def key_of(name: str) -> str:
        return folded(name[:NAME_LENGTH])[:NAME_LENGTH]
