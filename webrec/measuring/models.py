from functools import cached_property

from django.db import models
from django.urls import reverse

from recognition import Station as EngineStation
from webrec.catalogue.models import NAME_LENGTH, Catalogue
from webrec.jobs.models import Job
from webrec.storage.deletable import Deletable
from webrec.teams.models import TeamOwned, User


class Station(Deletable, TeamOwned):
    """A camera that is fixed over a table."""

    team_path = "catalogue__team_id"

    catalogue = models.ForeignKey(Catalogue, models.CASCADE, related_name="stations")
    name = models.CharField(max_length=100)
    automatic = models.BooleanField(
        default=False, help_text="Use it for every new photo of its size that has no markers and no other scale."
    )
    given = models.JSONField(default=dict)  # "distance" and "bar", if the user gave them
    job = models.OneToOneField(Job, models.RESTRICT, related_name="+")
    calibration = models.JSONField(null=True)  # the engine's Station
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("measuring", args=[self.catalogue_id])

    @cached_property
    def calibrated(self) -> EngineStation | None:
        return EngineStation.from_json(self.calibration) if self.calibration else None


class StationPhoto(models.Model):
    """Kept until the station is calibrated."""

    station = models.ForeignKey(Station, models.CASCADE, related_name="photos")
    name = models.CharField(max_length=NAME_LENGTH)
    file = models.FileField()

    class Meta:
        ordering = ("id",)
