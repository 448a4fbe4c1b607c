from django.db import models
from django.urls import reverse

from webrec.catalogue.models import NAME_LENGTH, Catalogue, Index, Part
from webrec.jobs.models import Job
from webrec.storage.deletable import Deletable
from webrec.teams.models import TeamOwned, User


class Tally(Deletable, TeamOwned):
    """The pieces that a camera or an uploaded video showed."""

    team_path = "catalogue__team_id"

    catalogue = models.ForeignKey(Catalogue, models.CASCADE, related_name="tallies")
    name = models.CharField(max_length=NAME_LENGTH)
    video = models.FileField(blank=True)  # none for a camera
    video_size = models.PositiveBigIntegerField(default=0)
    digest = models.CharField(max_length=64, blank=True)  # of the video
    index = models.ForeignKey(Index, models.RESTRICT, related_name="+")
    method = models.CharField(max_length=50, default="auto")  # these four are as a recognition's
    only = models.JSONField(null=True)
    scope = models.JSONField(null=True)
    measuring = models.JSONField(default=dict)
    job = models.OneToOneField(Job, models.RESTRICT, related_name="+")
    version = models.PositiveIntegerField(default=0)  # raised by each change to its pieces
    warnings = models.JSONField(default=list)
    order = models.ForeignKey("orders.Order", models.SET_NULL, null=True, related_name="tallies")  # it is held against
    saved = models.BooleanField(default=False)  # to that order, towards which it then counts
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    # Of a camera's tally.
    address = models.CharField(max_length=200, blank=True)  # at which its worker takes frames
    fed_at = models.DateTimeField(null=True)  # when a frame last came
    last_view = models.JSONField(default=list)  # the `number` and `outline` of each piece in it
    closed = models.BooleanField(default=False)  # it takes no more frames

    class Meta:
        verbose_name_plural = "tallies"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("tally", args=[self.pk])

    @property
    def is_open(self) -> bool:
        return not (self.video or self.closed)

    @property
    def finished(self) -> bool:
        return self.job.done if self.video else self.closed and not self.job.unfinished


class Piece(TeamOwned):
    """One physical piece, as its best view showed it."""

    class Verdict(models.TextChoices):
        ACCEPTED = "accepted"
        REJECTED = "rejected"

    team_path = "tally__catalogue__team_id"

    tally = models.ForeignKey(Tally, models.CASCADE, related_name="pieces")
    number = models.PositiveIntegerField()
    take = models.PositiveIntegerField(default=0)  # a new one begins whenever a camera's tracker has lost its memory
    part = models.ForeignKey(Part, models.CASCADE, related_name="+")
    candidates = models.JSONField(default=list)  # empty, or the ids of all parts that it may be, this one first
    revision_id = models.PositiveBigIntegerField(null=True)  # of the outline that it was checked against
    score = models.FloatField()
    seconds = models.FloatField()  # into its take, when it was counted
    visible = models.FloatField(default=1)
    deviating = models.BooleanField(default=False)
    inspection = models.JSONField(null=True)  # the engine's, less its deviations
    outline = models.JSONField(default=list)  # its rim in a frame, roughly
    picture = models.BinaryField(default=bytes)  # a JPEG

    # A person's word lies beside the engine's.
    verdict = models.CharField(max_length=10, choices=Verdict, blank=True)
    accepted_as = models.ForeignKey(Part, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ("number",)
        constraints = (models.UniqueConstraint(fields=["tally", "number"], name="piece_numbers_differ"),)

    def __str__(self) -> str:
        return f"Piece {self.number}"

    @property
    def part_ids(self) -> list[int]:
        """What the engine says that it may be."""
        return self.candidates or [self.part_id]
