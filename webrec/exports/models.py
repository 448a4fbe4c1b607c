from django.db import models
from django.urls import reverse

from webrec.catalogue.models import Catalogue
from webrec.jobs.models import Job
from webrec.teams.models import TeamOwned


class Format(models.TextChoices):
    XLSX = "xlsx", "XLSX"
    CSV = "csv", "CSV"
    JSON = "json", "JSON"
    OVERLAYS = "overlays", "Overlay images"
    COCO = "coco", "COCO"


class SceneExport(TeamOwned):
    team_path = "catalogue__team_id"

    catalogue = models.ForeignKey(Catalogue, models.CASCADE, related_name="scene_exports")
    format = models.CharField(max_length=10, choices=Format)
    filters = models.JSONField(default=dict)  # of SceneFilter
    name = models.CharField(max_length=255)  # of the file, for whoever downloads it
    job = models.OneToOneField(Job, models.RESTRICT, related_name="+")
    file = models.FileField(blank=True)
    size = models.PositiveBigIntegerField(null=True)
    scenes = models.PositiveIntegerField(null=True)
    without_result = models.PositiveIntegerField(null=True)  # among them
    created_at = models.DateTimeField(auto_now_add=True)

    def get_absolute_url(self) -> str:
        return reverse("scene-export", args=[self.pk])
