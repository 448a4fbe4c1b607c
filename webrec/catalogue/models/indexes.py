"""What training makes of a catalogue."""

from django.db import models
from django.urls import reverse

from webrec.catalogue.models.parts import Catalogue
from webrec.jobs.models import Job
from webrec.teams.models import TeamOwned, User


class Index(TeamOwned):
    """The catalogue's parts as they were at one version, and what each method has learned from them."""

    team_path = "catalogue__team_id"

    catalogue = models.ForeignKey(Catalogue, models.CASCADE, related_name="indexes")
    number = models.PositiveIntegerField()
    version = models.PositiveBigIntegerField()
    part_count = models.PositiveIntegerField()
    seed = models.PositiveIntegerField(default=0)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    ready_at = models.DateTimeField(null=True)  # when the default method could first use it

    class Meta:
        constraints = (models.UniqueConstraint(fields=["catalogue", "number"], name="index_numbers_differ"),)

    def __str__(self) -> str:
        return f"Index {self.number}"

    def get_absolute_url(self) -> str:
        return reverse("index", args=[self.pk])


class Manifest(models.Model):
    """What an index pins. It is large, and so has a table of its own."""

    index = models.OneToOneField(Index, models.CASCADE, primary_key=True, related_name="manifest")
    # {"id": part id, "reversible": bool, "revisions": [id of each view's]} and "ignore_face" if so, in order
    parts = models.JSONField()
    awaits_faces = models.BooleanField(default=False)  # then nothing is trained until its views have gained theirs


class Artefact(models.Model):
    index = models.ForeignKey(Index, models.CASCADE, related_name="artefacts")
    name = models.CharField(max_length=50)  # "shapes" or a method
    job = models.OneToOneField(Job, models.RESTRICT, related_name="+")
    file = models.FileField(blank=True)  # empty until it is trained, and never changed after
    base = models.ForeignKey("self", models.RESTRICT, null=True, related_name="extensions")  # if its file is a delta
    size = models.PositiveBigIntegerField(null=True)
    warnings = models.JSONField(default=list)  # {"parts": [key, ...], "message": text}

    class Meta:
        ordering = ("id",)
        constraints = (models.UniqueConstraint(fields=["index", "name"], name="one_artefact_a_method"),)
