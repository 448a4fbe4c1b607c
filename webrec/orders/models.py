from django.db import models
from django.urls import reverse

from webrec.catalogue.models import NAME_LENGTH, Catalogue, Part
from webrec.jobs.models import Job
from webrec.scenes.models import Batch, Scene
from webrec.storage.deletable import Deletable, OutsideTrash
from webrec.teams.models import TeamOwned, User


class Order(Deletable, TeamOwned):
    team_path = "catalogue__team_id"

    catalogue = models.ForeignKey(Catalogue, models.CASCADE, related_name="orders")
    name = models.CharField(max_length=NAME_LENGTH)
    warnings = models.JSONField(default=list)  # from reading its file
    batch = models.ForeignKey(Batch, models.SET_NULL, null=True, related_name="+")  # of the photos taken for it
    may_overlap = models.BooleanField(default=True)  # false once someone has said that no piece is in two photos
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("order", args=[self.pk])


class Count(models.Model):
    """An order's latest count. Read it through `counts.current`, which knows whether it still holds."""

    order = models.OneToOneField(Order, models.CASCADE, primary_key=True, related_name="+")
    basis = models.CharField(max_length=64, blank=True)  # the fingerprint of what it was made from
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    asked_for = models.CharField(max_length=64, blank=True)  # the fingerprint when the job was last queued
    # These are apart so that each page reads only what it shows.
    summary = models.JSONField()
    lines = models.JSONField()
    marks = models.JSONField()  # by photo
    sketches = models.JSONField()  # by photo
    memo = models.JSONField()  # of the matches between photos


class Line(models.Model):
    order = models.ForeignKey(Order, models.CASCADE, related_name="lines")
    part = models.ForeignKey(Part, models.CASCADE, related_name="+")
    quantity = models.PositiveIntegerField()

    class Meta:
        ordering = ("id",)


class Photo(TeamOwned):
    """A scene that counts towards an order."""

    team_path = "order__catalogue__team_id"

    order = models.ForeignKey(Order, models.CASCADE, related_name="photos")
    scene = models.ForeignKey(Scene, models.CASCADE, related_name="+")

    objects = OutsideTrash["Photo"]()

    class Meta:
        ordering = ("id",)
        constraints = (models.UniqueConstraint(fields=["order", "scene"], name="a_scene_once_in_an_order"),)

    def __str__(self) -> str:
        return self.scene.name

    def get_absolute_url(self) -> str:
        return reverse("order-photo", args=[self.pk])


class Stack(models.Model):
    """A typed quantity. It belongs to a place, so that it outlasts a correction or a new recognition."""

    photo = models.ForeignKey(Photo, models.CASCADE, related_name="stacks")
    outline = models.JSONField()
    quantity = models.PositiveIntegerField()


class OverlapAnswer(models.Model):
    """A person's word on whether the pieces that two photos seem to share are the same pieces."""

    first = models.ForeignKey(Photo, models.CASCADE, related_name="answers")
    second = models.ForeignKey(Photo, models.CASCADE, related_name="+")
    same = models.BooleanField()

    class Meta:
        constraints = (models.UniqueConstraint(fields=["first", "second"], name="one_answer_for_two_photos"),)
