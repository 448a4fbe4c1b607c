from datetime import timedelta
from typing import Literal

from django.db import models
from django.db.models.functions import Now

from webrec.teams.models import Team, TeamOwned, User

HEARTBEAT_SECONDS = 4
SWEEPER = "sweeper"  # the name of the one row in which all sweepers show that they are alive
SILENCE_LIMIT = timedelta(seconds=20)  # after which a worker counts as dead


class Queue(models.TextChoices):
    """Each has workers of its own, so that long work never holds up shorter work."""

    SINGLE = "single", "Single files"
    BATCH = "batch", "Batches"
    TRAINING = "training", "Training"
    SLOW_TRAINING = "slow-training", "Training of other methods"
    LIVE = "live", "Live sessions"


NEEDED_QUEUES = frozenset(Queue.values) - {Queue.LIVE}  # an installation may do without cameras


class State(models.TextChoices):
    HELD = "held", "Waiting"  # for the jobs that it needs
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNFINISHED = (State.HELD, State.QUEUED, State.RUNNING)
UNSUCCESSFUL = (State.FAILED, State.CANCELLED)


class Job(TeamOwned):
    """The row that a job works on points to the job, and takes its state from it."""

    team_path = "team_id"

    team = models.ForeignKey(Team, models.CASCADE)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    task = models.CharField(max_length=50)
    title = models.TextField()
    page = models.CharField(max_length=200, blank=True)  # the path of the page that shows its outcome
    queue = models.CharField(max_length=20, choices=Queue)
    needs = models.ManyToManyField("self", symmetrical=False, related_name="needed_by")

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    attempt = models.PositiveIntegerField(default=0)  # only the latest may write a result
    interruptions = models.PositiveSmallIntegerField(default=0)
    worker = models.CharField(max_length=100, blank=True)
    stage = models.CharField(max_length=100, blank=True)
    progress = models.FloatField(default=0)
    error = models.TextField(blank=True)

    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True)
    heartbeat_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = (
            models.Index(fields=["state", "queue", "id"]),
            models.Index(fields=["state", "queue", "created_by", "id"]),
        )

    @property
    def unfinished(self) -> bool:
        return self.state in UNFINISHED

    @property
    def unsuccessful(self) -> bool:
        return self.state in UNSUCCESSFUL

    @property
    def done(self) -> bool:
        return self.state == State.DONE

    @property
    def seconds(self) -> float | None:
        return (self.finished_at - self.started_at).total_seconds() if self.finished_at and self.started_at else None


class Message(models.Model):
    """The broker's store where there is no Redis."""

    queue = models.CharField(max_length=20)
    payload = models.JSONField()

    class Meta:
        indexes = (models.Index(fields=["queue", "id"]),)


class Worker(models.Model):
    name = models.CharField(max_length=100, primary_key=True)
    queues = models.JSONField()
    ready = models.BooleanField(default=False)  # its kernels are compiled and it takes jobs
    compiled = models.FloatField(default=1)  # the share of the kernels that it waits for
    seen_at = models.DateTimeField()

    @property
    def queue_names(self) -> str:
        return ", ".join(Queue(queue).label for queue in self.queues)

    @classmethod
    def alive(cls) -> models.QuerySet["Worker"]:
        return cls.objects.filter(seen_at__gt=Now() - SILENCE_LIMIT).exclude(name=SWEEPER)

    @classmethod
    def least_compiled(cls) -> float:
        return min(cls.alive().values_list("compiled", flat=True), default=1)

    @classmethod
    def any_sweeps(cls) -> bool:
        return cls.objects.filter(seen_at__gt=Now() - SILENCE_LIMIT, name=SWEEPER).exists()

    @classmethod
    def readiness(cls) -> Literal["ready", "starting", "too few workers", "no workers"]:
        workers = list(cls.alive())
        if {queue for worker in workers if worker.ready for queue in worker.queues} >= NEEDED_QUEUES:
            return "ready"
        if {queue for worker in workers for queue in worker.queues} >= NEEDED_QUEUES:
            return "starting"
        return "too few workers" if workers else "no workers"
