"""One attempt at a job, inside a worker."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from django import db
from django.core.exceptions import ObjectDoesNotExist
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from recognition import InputError
from webrec.celery import app
from webrec.jobs import claiming, lifecycle
from webrec.jobs.models import SILENCE_LIMIT, Job, State
from webrec.server import logs
from webrec.storage.faults import DATABASE_ERRORS, DISK_FULL, is_disk_full
from webrec.storage.storing import Drafts

logger = logging.getLogger(__name__)

PROGRESS_SECONDS = 0.3  # pages look no more often than this
one_at_a_time = threading.RLock()  # between the thread that hears of jobs and the one that looks for them


class Superseded(Exception):
    """The job was cancelled, or given to another worker."""


class Attempt:
    """What a task is handed. It does its work outside any transaction, and writes the result in `finishing`."""

    current: "Attempt | None" = None  # of this process, for its heartbeat
    last_ended_at = 0.0  # on the monotonic clock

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
            ending = State.FAILED if error else State.DONE
            if not self.own_job.update(state=ending, error=error, stage="", progress=1, finished_at=Now()):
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
    with one_at_a_time:
        if attempt := claim(job_id, worker):
            _carry_out(function, attempt)


def run_waiting(queues: Sequence[str], worker: str) -> None:
    """Run jobs until none waits, those of the earlier queues first."""
    lines = [claiming.Turns(queue, worker) for queue in queues]
    with one_at_a_time:
        while job := next(filter(None, (line.claim() for line in lines)), None):
            _carry_out(TASKS.get(job.task, _unknown), Attempt(job))
            db.reset_queries()


def claim(job_id: int, worker: str) -> Attempt | None:
    return Attempt(job) if (job := claiming.claim(job_id, worker)) else None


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
        Attempt.current, Attempt.last_ended_at = None, time.monotonic()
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
