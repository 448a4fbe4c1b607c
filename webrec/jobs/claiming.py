"""Which job a worker takes next. A claim counts the attempt, and only the latest attempt may write a result."""

from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from webrec.jobs.models import Job, State
from webrec.prepared import Blank, Exists, Select, Update

_LAST_USER = 2**31 - 1


def _first_free(jobs: QuerySet[Job]) -> Select[Job]:
    return Select(jobs.select_for_update(skip_locked=True)[:1])


_WAITING = Job.objects.filter(state=State.QUEUED, queue=Blank("queue"))
_any_waits = Exists(_WAITING)
_oldest = _first_free(_WAITING.order_by("id"))
_next_users = _first_free(_WAITING.filter(created_by__gt=Blank("user")).order_by("created_by", "id"))
_named = _first_free(Job.objects.filter(state=State.QUEUED, pk=Blank("pk")))
_start = Update(
    Job.objects.filter(pk=Blank("pk")),
    "worker",
    state=State.RUNNING,
    attempt=F("attempt") + 1,
    started_at=Now(),
    heartbeat_at=Now(),
)


@transaction.atomic
def claim(job_id: int, worker: str) -> Job | None:
    """None if the job is not queued: a message may arrive twice, or after its job was cancelled or taken."""
    return _started(_named(pk=job_id), worker)


class Turns:
    """Users take turns, so that a small batch does not wait for someone else's large one.

    Each round begins with the oldest job, so that an interrupted one starts again at once.
    """

    def __init__(self, queue: str, worker: str) -> None:
        self._queue, self._worker, self._last_user = str(queue), worker, _LAST_USER

    def claim(self) -> Job | None:
        if not _any_waits(queue=self._queue):  # which takes no lock
            return None
        with transaction.atomic():
            jobs = _next_users(queue=self._queue, user=self._last_user)
            self._last_user = (jobs[0].created_by_id or 0) if jobs else 0
            return _started(jobs or _oldest(queue=self._queue), self._worker)


def _started(jobs: list[Job], worker: str) -> Job | None:
    for job in jobs:
        _start(pk=job.pk, worker=worker)
        job.state, job.attempt, job.worker = State.RUNNING, job.attempt + 1, worker
        return job
    return None
