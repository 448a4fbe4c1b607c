"""The files that parts come from and go out in, and the views that they give."""

import math
from pathlib import PurePosixPath
from typing import Any

from django.db import models
from django.urls import reverse

from webrec.catalogue.models.parts import NAME_LENGTH, Catalogue, Part, Revision
from webrec.jobs.models import Job
from webrec.storage.storing import read_json
from webrec.teams.models import TeamOwned, User


class Upload(TeamOwned):
    """Files that were added together, and are read with the same options."""

    team_path = "catalogue__team_id"

    catalogue = models.ForeignKey(Catalogue, models.CASCADE, related_name="uploads")
    part = models.ForeignKey(Part, models.CASCADE, null=True, related_name="+")  # if they are more views of one
    alike_only = models.BooleanField(default=False)  # of several shapes, those unlike that part become parts instead
    options = models.JSONField(default=dict)  # the engine's ImportOptions
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def get_absolute_url(self) -> str:
        return reverse("upload", args=[self.pk])


class SourceFile(TeamOwned):
    class Kind(models.TextChoices):
        DRAWING = "drawing"
        IMAGE = "image"
        ARCHIVE = "archive"
        TABLE = "table"
        OPTIONS = "options"
        OTHER = "other"  # listed, but neither stored nor read

    team_path = "upload__catalogue__team_id"

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="files")
    path = models.TextField()  # as the user knows it
    kind = models.CharField(max_length=10, choices=Kind)
    file = models.FileField(blank=True)  # empty for a duplicate
    digest = models.CharField(max_length=64, db_index=True)  # SHA-256
    duplicate_of = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    job = models.OneToOneField(Job, models.RESTRICT, null=True, related_name="+")
    options = models.JSONField(default=dict)  # laid over its upload's

    # What its last reading found.
    report = models.JSONField(default=dict)  # "summary", and for a drawing its "layers" and "colours"
    warning = models.TextField(blank=True)
    sketch = models.FileField(blank=True)  # the engine's preview, as gzipped JSON
    preview = models.FileField(blank=True)  # of an image

    def get_absolute_url(self) -> str:
        return reverse("file", args=[self.pk])

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    def read_sketch(self) -> dict[str, Any] | None:
        sketch = read_json(self.sketch)
        for shape in sketch["shapes"] if sketch else ():
            if not all(map(math.isfinite, shape["size_mm"] or ())):  # version 0.1.0 stored those
                shape.update(size_mm=None, size_warning="")
        return sketch

    @property
    def is_drawing(self) -> bool:
        return self.kind == self.Kind.DRAWING


class View(TeamOwned):
    team_path = "part__catalogue__team_id"

    part = models.ForeignKey(Part, models.CASCADE, related_name="views")
    made_for = models.ForeignKey(Part, models.CASCADE, related_name="+")  # where it returns if a merge is undone
    source = models.ForeignKey(SourceFile, models.SET_NULL, null=True, related_name="views")
    revision = models.ForeignKey(Revision, models.CASCADE, related_name="+")
    count = models.PositiveIntegerField(default=1)  # of identical shapes in the file
    unit = models.CharField(max_length=10, blank=True)  # set by a user, in place of the file's
    removed = models.BooleanField(default=False)
    dismissed = models.BooleanField(default=False)  # removed by a user, so that no new reading brings it back
    awaits_face = models.BooleanField(default=False)  # it was read before faces were kept; the next training looks

    class Meta:
        ordering = ("id",)


class TableRow(models.Model):
    """A row of an uploaded table that has matched no part so far. Its part may be in a file yet to be read."""

    source = models.ForeignKey(SourceFile, models.CASCADE, related_name="unmatched_rows")
    line = models.PositiveIntegerField()
    key = models.CharField(max_length=NAME_LENGTH, db_index=True)  # case-folded
    second_key = models.CharField(max_length=NAME_LENGTH, db_index=True, blank=True)
    values = models.JSONField()  # any of name, number, tags, details, thickness and tolerance
    ambiguous = models.BooleanField(default=False)  # it fits several files of its upload, so the first must not take it


class Export(TeamOwned):
    team_path = "catalogue__team_id"

    catalogue = models.OneToOneField(Catalogue, models.CASCADE, related_name="+")  # only the latest is kept
    job = models.OneToOneField(Job, models.RESTRICT, related_name="+")
    file = models.FileField(blank=True)
