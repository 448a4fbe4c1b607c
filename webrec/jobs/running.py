"""One attempt at a job, inside a worker."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from django import db
from django.core.exceptions import ObjectDoesNotExist
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from recognition.errors import InputError
from webrec import logs
from webrec.celery import app
from webrec.faults import DATABASE_ERRORS, DISK_FULL, is_disk_full
from webrec.jobs import lifecycle
from webrec.jobs.models import SILENCE_LIMIT, Job, State
from webrec.jobs.polling import existence_check
from webrec.storing import Drafts

logger = logging.getLogger(__name__)

PROGRESS_SECONDS = 0.3  # pages look no more often than this
_LAST_USER = 2**62
_one_at_a_time = threading.RLock()  # between the thread that hears of jobs and the one that looks for them


class Superseded(Exception):
    """The job was cancelled, or given to another worker."""


class Attempt:
    """What a task is handed. It does its work outside any transaction, and writes the result in `finishing`."""

    current: "Attempt | None" = None  # of this process, for its heartbeat

    def __init__(self, job: Job) -> None:
        self.job = job
        self.files = Drafts()  # kept only if the attempt finishes
        self._reported_at = time.monotonic()

    @property
    def own_job(self) -> QuerySet[Job]:
        """The job's row, for as long as this attempt is the one that counts."""
        return Job.objects.filter(pk=self.job.pk, attempt=self.job.attempt, state=State.RUNNING)

    def progress(self, stage: str, done: float) -> None:
        if time.monotonic() - self._reported_at >= PROGRESS_SECONDS:
            self._reported_at = time.monotonic()
            if not self.own_job.update(stage=stage[:100], progress=done):
                raise Superseded

    @contextlib.contextmanager
    def finishing(self, error: str = "") -> Iterator[None]:
        """The transaction that ends the job, which commits at most once however many attempts there are.

        It locks the job before anything else. Requests that change running jobs must too, or the two can deadlock.
        """
        with transaction.atomic():
            state = State.FAILED if error else State.DONE
            if not self.own_job.update(state=state, error=error, stage="", progress=1, finished_at=Now()):
                raise Superseded
            yield
            Attempt.current = None  # what is done on commit needs no heartbeat
        self.files.keep()


Task = Callable[[Attempt], None]
TASKS: dict[str, Task] = {}


def task(name: str) -> Callable[[Task], Task]:
    """Register a function with Celery. Its name is stored in jobs, and so must not change."""

    def register(function: Task) -> Task:
        @app.task(name=name, bind=True, lazy=False)
        def run_job(celery_task: Any, job_id: int) -> None:
            run(function, job_id, celery_task.request.hostname or "")

        TASKS[name] = function
        return function

    return register


def run(function: Task, job_id: int, worker: str) -> None:
    with _one_at_a_time:
        if attempt := claim(job_id, worker):
            _carry_out(function, attempt)


def run_waiting(queues: Sequence[str], worker: str) -> None:
    """Run jobs until none waits, those of the earlier queues first.

    Users take turns, so that a small batch does not wait for someone else's large one. Each round begins with the
    oldest job, so that an interrupted one starts again at once.
    """
    served = _LAST_USER
    with _one_at_a_time:
        while turn := next(filter(None, (_claim_in_turn(queue, served, worker) for queue in queues)), None):
            attempt, served = turn
            _carry_out(TASKS.get(attempt.job.task, _unknown), attempt)
            db.reset_queries()


def _claim_in_turn(queue: str, served: int, worker: str) -> tuple[Attempt, int] | None:
    """The job of the next user after the one with the id `served`, and the id to go on from."""
    waiting, any_waiting = _line(queue)
    if not any_waiting():
        return None
    if attempt := _claim_first(waiting.filter(created_by__gt=served).order_by("created_by", "id"), worker):
        return attempt, attempt.job.created_by_id or 0
    return (attempt, 0) if (attempt := _claim_first(waiting.order_by("id"), worker)) else None


@cache
def _line(queue: str) -> tuple[QuerySet[Job], Callable[[], bool]]:
    waiting = Job.objects.filter(state=State.QUEUED, queue=queue)
    return waiting, existence_check(waiting)


def claim(job_id: int, worker: str) -> Attempt | None:
    """None if the job is not queued: a message may arrive twice, or after its job was cancelled."""
    return _claim_first(Job.objects.filter(pk=job_id, state=State.QUEUED), worker)


@transaction.atomic
def _claim_first(waiting: QuerySet[Job], worker: str) -> Attempt | None:
    for job in waiting.select_for_update(skip_locked=True)[:1]:
        job.state, job.attempt, job.worker = State.RUNNING, job.attempt + 1, worker
        Job.objects.filter(pk=job.pk).update(
            state=job.state, attempt=job.attempt, worker=worker, started_at=Now(), heartbeat_at=Now()
        )
        return Attempt(job)
    return None


def _carry_out(function: Task, attempt: Attempt) -> None:
    Attempt.current = attempt
    logs.job_id.set(attempt.job.pk)
    logger.info("attempt %d at: %s", attempt.job.attempt, attempt.job.title)
    try:
        function(attempt)
        logger.info("done")
    except Exception as error:
        attempt.files.discard(error)
        _note_failure(attempt, error)
    finally:
        Attempt.current = None
        logs.job_id.set(None)
        attempt.files.discard()
    if Job.needs.through.objects.filter(to_job=attempt.job.pk).exists():
        lifecycle.release_held()


def _note_failure(attempt: Attempt, error: Exception) -> None:
    if isinstance(error, Superseded | ObjectDoesNotExist):  # the latter when what it works on has been deleted
        lifecycle.cancel(attempt.own_job)
    elif isinstance(error, DATABASE_ERRORS) and not is_disk_full(error):
        _wait_for_database()
        lifecycle.recover(attempt.own_job, logs.without_secrets(f"the database failed ({error})"))
    else:
        logger.log(logging.INFO if isinstance(error, InputError) else logging.ERROR, "failed", exc_info=error)
        lifecycle.fail(attempt.own_job, _cause(error))


def _wait_for_database() -> None:
    """For no longer than the sweeper would take to queue the job again."""
    deadline = time.monotonic() + SILENCE_LIMIT.total_seconds()
    while time.monotonic() < deadline:
        db.close_old_connections()
        with contextlib.suppress(*DATABASE_ERRORS):
            db.connection.ensure_connection()
            return
        time.sleep(0.5)


def _unknown(attempt: Attempt) -> None:
    raise InputError("The worker does not know this kind of job. Give all workers the web app's version, and retry.")


def _cause(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The worker ran out of memory."
    if is_disk_full(error):
        return DISK_FULL
    detail = logs.without_secrets(f"{type(error).__name__}: {error}")
    return f"An unexpected error stopped it ({detail}). The server's log has the details."
