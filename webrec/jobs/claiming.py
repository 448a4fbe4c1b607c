"""Which job a worker takes next. A claim counts the attempt, and only the latest attempt may write a result."""

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from webrec.jobs.models import Job, State

_LAST_USER = 2**31 - 1


@transaction.atomic
def claim(job_id: int, worker: str) -> Job | None:
    """None if the job is not queued: a message may arrive twice, or after its job was cancelled or taken."""
    return _start_first(Job.objects.filter(state=State.QUEUED, pk=job_id), worker)


class Turns:
    """Users take turns, so that a small batch does not wait for someone else's large one.

    Each round begins with the oldest job, so that an interrupted one starts again at once.
    """

    def __init__(self, queue: str, worker: str) -> None:
        self._waiting = Job.objects.filter(state=State.QUEUED, queue=queue)
        self._worker, self._last_user = worker, _LAST_USER

    def claim(self) -> Job | None:
        if not self._waiting.exists():  # which takes no lock
            return None
        later = self._waiting.filter(created_by__gt=self._last_user).order_by("created_by", "id")
        with transaction.atomic():
            job = _start_first(later, self._worker)
            self._last_user = (job.created_by_id or 0) if job else 0
            return job or _start_first(self._waiting.order_by("id"), self._worker)


def _start_first(jobs: QuerySet[Job], worker: str) -> Job | None:
    for job in jobs.select_for_update(skip_locked=True)[:1]:
        job.state, job.attempt, job.worker = State.RUNNING, job.attempt + 1, worker
        started = {"started_at": Now(), "heartbeat_at": Now()}
        Job.objects.filter(pk=job.pk).update(state=job.state, attempt=job.attempt, worker=worker, **started)
        return job
    return None
