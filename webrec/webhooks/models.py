import base64
import secrets
import uuid

from django.db import models
from django.urls import reverse

from webrec.teams.models import Team, TeamOwned

SECRET_PREFIX = "whsec_"


class Event(models.TextChoices):
    TRAINING_FINISHED = "training.finished", "An index is ready"
    TRAINING_FAILED = "training.failed", "A training has failed"
    RECOGNITION_FINISHED = "recognition.finished", "A scene has been recognised"
    RECOGNITION_FAILED = "recognition.failed", "A recognition has failed"
    SIGNED_OFF = "scene.signed_off", "A scene has been signed off"


def new_secret() -> str:
    return SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


class Webhook(TeamOwned):
    team_path = "team_id"

    team = models.ForeignKey(Team, models.CASCADE, related_name="webhooks")
    url = models.CharField("URL", max_length=2000)
    events = models.JSONField()
    secret = models.CharField(max_length=100, default=new_secret)
    active = models.BooleanField(default=True)
    active_since = models.DateTimeField(auto_now_add=True)  # or since its events last changed

    def get_absolute_url(self) -> str:
        return reverse("webhook", args=[self.pk])


class Delivery(TeamOwned):
    """One message for one webhook. It is saved with what it tells of, and so is neither lost nor sent in vain."""

    class State(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"

    team_path = "webhook__team_id"

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    key = models.UUIDField(default=uuid.uuid4)  # the same in every try, so that the receiver can tell repeats
    event = models.CharField(max_length=50)
    body = models.TextField()
    failure = models.CharField(max_length=50, null=True)  # "job:attempt", if it tells of one
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    due_at = models.DateTimeField(null=True, db_index=True)  # of the next try, while it is pending
    tries = models.PositiveSmallIntegerField(default=0)
    log = models.JSONField(default=list)  # for each try: at, status (or null), error and seconds
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        verbose_name_plural = "deliveries"
        constraints = (models.UniqueConstraint(fields=["webhook", "failure"], name="a_failure_is_told_once"),)
