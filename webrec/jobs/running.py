"""One attempt at a job, inside a worker."""

import contextlib
import errno
import logging
import time
from collections.abc import Callable, Iterator
from typing import Any

from django import db
from django.core.exceptions import ObjectDoesNotExist
from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from recognition.errors import InputError
from webrec.celery import app
from webrec.jobs import lifecycle
from webrec.jobs.models import Job, State
from webrec.storing import Drafts

logger = logging.getLogger(__name__)

PROGRESS_SECONDS = 0.3  # pages look no more often than this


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


def task(name: str) -> Callable[[Task], Task]:
    """Register a function with Celery. Its name is stored in jobs, and so must not change."""

    def register(function: Task) -> Task:
        @app.task(name=name, bind=True, lazy=False)
        def run_job(celery_task: Any, job_id: int) -> None:
            run(function, job_id, celery_task.request.hostname or "")

        return function

    return register


def run(function: Task, job_id: int, worker: str) -> None:
    attempt = claim(job_id, worker)
    if attempt is None:
        return
    Attempt.current = attempt
    try:
        function(attempt)
        logger.info("job %d: done: %s", job_id, attempt.job.title)
    except (Superseded, ObjectDoesNotExist):  # the latter when what it works on has been deleted
        lifecycle.cancel(attempt.own_job)
    except (db.OperationalError, db.InterfaceError) as error:
        logger.warning("job %d: the database failed: %s", job_id, error)
        attempt.files.discard(error)
        db.close_old_connections()
        lifecycle.recover(attempt.own_job, f"the database failed ({error})")
    except Exception as error:
        logger.log(
            logging.INFO if isinstance(error, InputError) else logging.ERROR, "job %d: failed", job_id, exc_info=True
        )
        lifecycle.fail(attempt.own_job, _cause(error))
    finally:
        Attempt.current = None
        attempt.files.discard()
    if attempt.job.needed_by.exists():
        lifecycle.release_held()


def claim(job_id: int, worker: str) -> Attempt | None:
    """None if the job is not queued: a message may arrive twice, or after its job was cancelled."""
    with transaction.atomic():
        claimed = Job.objects.filter(pk=job_id, state=State.QUEUED).update(
            state=State.RUNNING, attempt=F("attempt") + 1, worker=worker, started_at=Now(), heartbeat_at=Now()
        )
        return Attempt(Job.objects.get(pk=job_id)) if claimed else None


def _cause(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The worker ran out of memory."
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return "The server's disk is full; free some space and retry."
    return f"An unexpected error stopped it ({type(error).__name__}: {error}). The server's log has the details."
