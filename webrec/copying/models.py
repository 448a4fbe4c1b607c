from django.db import models
from django.urls import reverse

from webrec.catalogue.models import NAME_LENGTH, Catalogue
from webrec.jobs.models import Job
from webrec.storage.deletable import Deletable
from webrec.teams.models import TeamOwned, User


class Copy(Deletable, TeamOwned):
    """A photo, and the drawing of the objects that were chosen in it. It needs no part of its catalogue."""

    team_path = "catalogue__team_id"

    catalogue = models.ForeignKey(Catalogue, models.CASCADE, related_name="copies")
    name = models.CharField(max_length=NAME_LENGTH)  # of the photo
    file = models.FileField()
    measuring = models.JSONField(default=dict)  # as a recognition's
    scene_scale = models.JSONField(null=True)  # that of the scene it came from, until another is chosen
    thickness = models.FloatField(null=True, blank=True)
    picks = models.JSONField(default=list)  # x and y of each chosen object
    every_object = models.BooleanField(default=False)
    job = models.OneToOneField(Job, models.RESTRICT, related_name="+")
    preview = models.FileField(blank=True)
    width = models.PositiveIntegerField(null=True)
    height = models.PositiveIntegerField(null=True)
    result = models.JSONField(null=True)  # the engine's Copied
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name_plural = "copies"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("copy", args=[self.pk])
