from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django.db import models
from django.urls import reverse

from recognition import Scope
from webrec.catalogue.models import NAME_LENGTH, Catalogue, Index, Part, Revision
from webrec.jobs.models import Job
from webrec.storage.deletable import Deletable
from webrec.storage.storing import read_json
from webrec.teams.models import TeamOwned, User


class Batch(Deletable, TeamOwned):
    """A named group of scenes, which can always take more."""

    team_path = "catalogue__team_id"

    catalogue = models.ForeignKey(Catalogue, models.CASCADE, related_name="batches")
    name = models.CharField(max_length=NAME_LENGTH)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("scenes", args=[self.catalogue_id], query={"batch": self.pk})

    @cached_property
    def counts(self) -> dict[str, int]:
        """Of its scenes, by status."""
        self.count_scenes([self])
        return self.counts

    @staticmethod
    def count_scenes(batches: Sequence["Batch"]) -> None:
        """Fill in the `counts` of them all with one query."""
        rows = Scene.objects.filter(batch__in=batches).values_list("batch", "status").annotate(count=models.Count("*"))
        counted = {(batch, status): count for batch, status, count in rows}
        for batch in batches:
            batch.counts = {status: counted.get((batch.pk, status), 0) for status in Scene.Status.values}

    @property
    def size(self) -> int:
        return sum(self.counts.values())

    @property
    def signed_off(self) -> int:
        return self.counts[Scene.Status.SIGNED_OFF]


class Archive(TeamOwned):
    """A ZIP of images for a batch."""

    team_path = "batch__catalogue__team_id"

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="archives")
    name = models.CharField(max_length=NAME_LENGTH)
    file = models.FileField(blank=True)  # until it is unpacked
    index = models.ForeignKey(Index, models.CASCADE, related_name="+")
    search = models.JSONField()  # the other fields that its scenes' recognitions start with
    job = models.OneToOneField(Job, models.RESTRICT, related_name="+")
    added = models.PositiveIntegerField(default=0)
    skipped = models.PositiveIntegerField(default=0)
    reasons = models.JSONField(default=list)  # for the first of those skipped


class Scene(Deletable, TeamOwned):
    class Status(models.TextChoices):
        NEW = "new"
        IN_REVIEW = "in-review"
        SIGNED_OFF = "signed-off"

    team_path = "catalogue__team_id"

    catalogue = models.ForeignKey(Catalogue, models.CASCADE, related_name="scenes")
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="scenes")
    name = models.CharField(max_length=NAME_LENGTH)
    folder = models.TextField(blank=True)  # where it lay in the folder or ZIP that it came from
    digest = models.CharField(max_length=64, blank=True)  # SHA-256
    file = models.FileField()  # as it was uploaded; never served, since it may say where it was taken
    # The rest of the image's facts arrive with its first recognition.
    preview = models.FileField(blank=True)  # with the thumbnail, only where `file` is slow to read
    thumbnail = models.FileField(blank=True)
    width = models.PositiveIntegerField(null=True)
    height = models.PositiveIntegerField(null=True)

    recognition = models.ForeignKey("Recognition", models.SET_NULL, null=True, related_name="+")  # the one it shows
    # Among that recognition's detections, with 0 for an unknown object. It is kept here for lists to filter by.
    lowest_score = models.FloatField(null=True)
    status = models.CharField(max_length=20, choices=Status, default=Status.NEW)
    assignee = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = (
            # It holds all that the review queue filters and sorts by.
            models.Index(fields=["catalogue", "status", "lowest_score", "id", "width", "assignee", "deleted_in"]),
            models.Index(fields=["batch", "digest"]),
            models.Index(fields=["batch", "status", "deleted_in"]),
        )

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("scene", args=[self.pk])

    @property
    def path(self) -> str:
        return f"{self.folder}/{self.name}" if self.folder else self.name

    @property
    def identity(self) -> dict[str, Any]:
        """How messages to other systems name it."""
        ids = {"catalogue": self.catalogue_id, "batch": self.batch_id, "scene": self.pk}
        return ids | {"name": self.name, "page": self.get_absolute_url()}

    @property
    def has_picture(self) -> bool:
        """A worker has read its file."""
        return self.width is not None

    @property
    def view_box(self) -> str:
        """Pixel centres lie on whole numbers."""
        return f"-0.5 -0.5 {self.width} {self.height}"


class Recognition(TeamOwned):
    """One run on a scene. Its results are written once; running again makes another."""

    team_path = "scene__catalogue__team_id"
    CHECK_COUNTS = ("passed", "failed", "not_checkable", "unnamed")

    scene = models.ForeignKey(Scene, models.CASCADE, related_name="recognitions")
    index = models.ForeignKey(Index, models.CASCADE, related_name="+")
    method = models.CharField(max_length=50)
    only = models.JSONField(null=True)  # the ids of the parts that the search was narrowed to
    scope = models.JSONField(null=True)  # the region, angles and number of finds that it was narrowed to
    measuring = models.JSONField(default=dict)  # where the scale was to come from, if not from markers
    # The scene never shows it as its result: it was made for a method's tab, or after the sign-off.
    aside = models.BooleanField(default=False)
    job = models.OneToOneField(Job, models.RESTRICT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    found = models.PositiveIntegerField(null=True)  # detections, but for unknown objects
    doubts = models.PositiveIntegerField(null=True)  # detections that are undecided, deviating or unknown
    scale = models.JSONField(null=True)  # the engine's Scale, if the scene had one
    warnings = models.JSONField(default=list)  # why the scale is missing or in doubt
    # Whether a tolerance applied. It is null while the verdicts on a result of version 0.1.0 wait to be counted.
    checked = models.BooleanField(null=True, default=False)
    # These four count the scene's objects as they stand, and follow the verdicts for as long as the scene shows it.
    passed = models.PositiveIntegerField(null=True)
    failed = models.PositiveIntegerField(null=True)
    not_checkable = models.PositiveIntegerField(null=True)
    unnamed = models.PositiveIntegerField(null=True)  # unknown objects where a tolerance applied
    hypotheses_tested = models.PositiveIntegerField(null=True)
    rough_outlines = models.JSONField(default=list)  # an SVG path for each detection, for the scene's thumbnail
    cut_short = models.BooleanField(default=False)
    seconds = models.FloatField(null=True)  # from opening the file to the result

    class Meta:
        indexes = (models.Index(fields=["id"], condition=models.Q(checked=None), name="uncounted_results"),)

    def get_absolute_url(self) -> str:
        return reverse("scene", args=[self.scene_id], query={"recognition": self.pk})

    @property
    def narrowing(self) -> str:
        return Scope(**self.scope or {}).phrase

    @property
    def region_rings(self) -> list[list[list[float]]]:
        if not (region := (self.scope or {}).get("region")):
            return []
        left, top, right, bottom = region
        return [[[left, top], [right, top], [right, bottom], [left, bottom]]]

    @property
    def check_counts(self) -> dict[str, int | None]:
        return {name: getattr(self, name) for name in self.CHECK_COUNTS}

    @property
    def identified(self) -> list["Detection"]:
        return [detection for detection in self.detections.all() if detection.part_id]

    @property
    def unknown(self) -> list["Detection"]:
        return [detection for detection in self.detections.all() if not detection.part_id]


class ScenesCatalogue(models.ForeignKey[Catalogue, Catalogue]):
    """Fills itself in, also in a `bulk_create`."""

    def pre_save(self, detection: Any, add: bool) -> int:
        detection.catalogue_id = detection.catalogue_id or detection.recognition.scene.catalogue_id
        return int(detection.catalogue_id)


class Detection(TeamOwned):
    """See recognition.results for what the fields mean. An unknown object has only its outline and candidates."""

    class Kind(models.TextChoices):
        NAMED = "named"
        UNDECIDED = "undecided"  # `part` is only the likeliest of its candidates
        UNKNOWN = "unknown"

    class CheckResult(models.TextChoices):
        PASS = "pass"
        FAIL = "fail"
        NOT_CHECKABLE = "not-checkable", "Not checkable"

    team_path = "catalogue__team_id"

    # It is that of its scene, kept here so that a team's detections are listed without three joins and a sort.
    catalogue = ScenesCatalogue(Catalogue, models.DO_NOTHING, related_name="+")
    recognition = models.ForeignKey(Recognition, models.CASCADE, related_name="detections")
    kind = models.CharField(max_length=10, choices=Kind)
    outline = models.JSONField()
    centre = models.JSONField()
    points = models.JSONField(null=True)  # null for an unknown object, and in results from before there were any
    part = models.ForeignKey(Part, models.CASCADE, null=True, related_name="detections")
    revision = models.ForeignKey(Revision, models.CASCADE, null=True, related_name="+")  # what `transform` starts from
    score = models.FloatField(null=True)
    transform = models.JSONField(null=True)
    angle = models.FloatField(null=True)
    angle_known = models.BooleanField(null=True)
    scale = models.FloatField(null=True)
    mirrored = models.BooleanField(null=True)
    visible = models.FloatField(null=True)
    residual = models.FloatField(null=True)
    pose = models.CharField(max_length=20, blank=True)
    method = models.CharField(max_length=50, blank=True)
    symmetry = models.PositiveIntegerField(null=True)
    deviating = models.BooleanField(default=False)
    stretches = models.JSONField(default=list)
    # Null if the view has no face. A column that cannot be null would make SQLite copy this whole table to add it.
    face_role = models.CharField(max_length=10, null=True)
    face_likeness = models.FloatField(null=True)
    face_edges = models.JSONField(null=True)  # the face's "stretches" and "deciding" places
    millimetres = models.JSONField(null=True)  # with a scale
    inspection = models.JSONField(null=True)  # with a tolerance
    check_result = models.CharField(max_length=20, choices=CheckResult, blank=True)  # that of the inspection

    class Meta:
        ordering = ("id",)
        indexes = (
            models.Index(fields=["part", "recognition"]),
            models.Index(fields=["catalogue", "kind"]),
            models.Index(fields=["catalogue", "check_result"]),
        )

    @property
    def px_per_mm(self) -> float | None:
        mm_per_unit = self.revision.mm_per_unit if self.revision else None
        return self.scale / mm_per_unit if self.scale and mm_per_unit else None

    def candidates_as(self, role: str) -> list["Candidate"]:
        return [candidate for candidate in self.weighed.all() if candidate.role == role]

    @property
    def candidates(self) -> list["Candidate"]:
        return self.candidates_as(Candidate.Role.POSSIBLE)

    @property
    def nearest(self) -> list["Candidate"]:
        return self.candidates_as(Candidate.Role.NEAREST)

    @property
    def runner_up(self) -> "Candidate | None":
        return next(iter(self.candidates_as(Candidate.Role.RUNNER_UP)), None)

    @property
    def face(self) -> dict[str, Any] | None:
        if not self.face_edges:
            return None
        rivals = self.candidates_as(Candidate.Role.FACE)
        return {"role": self.face_role, "likeness": self.face_likeness, "rivals": rivals, **self.face_edges}


class Candidate(models.Model):
    """A part that was weighed for a detection."""

    class Role(models.TextChoices):
        POSSIBLE = "possible"  # what is visible cannot rule it out
        RUNNER_UP = "runner-up"
        NEAREST = "nearest"  # to an unknown object
        FACE = "face"  # another face of this outline, whose likeness is its score

    detection = models.ForeignKey(Detection, models.CASCADE, related_name="weighed")
    role = models.CharField(max_length=10, choices=Role)
    part = models.ForeignKey(Part, models.CASCADE, related_name="+")
    score = models.FloatField()

    class Meta:
        ordering = ("id",)


class Rejection(models.Model):
    """One of the best hypotheses that lost."""

    recognition = models.ForeignKey(Recognition, models.CASCADE, related_name="rejected")
    part = models.ForeignKey(Part, models.CASCADE, related_name="+")
    rival = models.ForeignKey(Part, models.CASCADE, null=True, related_name="+")
    score = models.FloatField()
    reason = models.TextField()
    outline = models.JSONField()

    class Meta:
        ordering = ("id",)


class Explanation(models.Model):
    """The trace of a recognition, made by running it again."""

    recognition = models.OneToOneField(Recognition, models.CASCADE, primary_key=True, related_name="explanation")
    job = models.OneToOneField(Job, models.RESTRICT, related_name="+")
    trace = models.FileField(blank=True)  # gzipped JSON
    edges = models.FileField(blank=True)  # a PNG to lay over the preview

    @cached_property
    def content(self) -> dict[str, Any] | None:
        return read_json(self.trace)
