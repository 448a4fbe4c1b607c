"""Starts worker processes when there is work for them, and ends jobs that outrun their time or memory limit."""

import contextlib
import logging
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Self

from django.conf import settings
from django.db.models import Count, QuerySet
from django.db.models.functions import Now

from webrec.jobs import lifecycle
from webrec.jobs.models import HEARTBEAT_SECONDS, Job, Queue, State, Worker
from webrec.jobs.resting import ASLEEP
from webrec.server import processes
from webrec.storage.faults import DATABASE_ERRORS

logger = logging.getLogger(__name__)

RESTART_SECONDS = 5  # between starts, for a worker that cannot start at all
TIME_LIMITS = {
    Queue.SINGLE: timedelta(minutes=5),
    Queue.BATCH: timedelta(minutes=30),
    Queue.TRAINING: timedelta(hours=1),
    Queue.SLOW_TRAINING: timedelta(hours=24),
    Queue.LIVE: timedelta(hours=24),
}
# Processes share the cores; threads within them would only fight over them.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}


def worker_plan(batch_workers: int) -> list[list[str]]:
    """The queues of each process. The one that trains helps with batches while it has nothing else to do."""
    batches = [[Queue.BATCH.value]] * batch_workers
    cameras = [[Queue.LIVE.value]] * settings.LIVE_SESSIONS
    return [[Queue.SINGLE], [Queue.TRAINING, Queue.BATCH], *batches, [Queue.SLOW_TRAINING], *cameras]


class WorkerProcess:
    """A worker with no process sleeps. That of single files never does for long, since someone waits for each."""

    def __init__(self, queues: Sequence[str]) -> None:
        self.queues, self.stays_awake = queues, Queue.SINGLE in queues
        self.name = f"{queues[0]}-{secrets.token_hex(3)}@{socket.gethostname()}"[:100]
        self.process: subprocess.Popen[bytes] | None = None
        self._started_at, self._shown_at, self._shown = 0.0, 0.0, -1.0

    def show_life(self, compiled: float) -> None:
        """In place of the heartbeat that it has when it is awake."""
        if compiled != self._shown or time.monotonic() > self._shown_at + HEARTBEAT_SECONDS:
            ready = {} if self.stays_awake else {"ready": compiled == 1}
            fields = {"queues": self.queues, "compiled": compiled, "seen_at": Now(), **ready}
            Worker.objects.update_or_create(name=self.name, defaults=fields)
            self._shown_at, self._shown = time.monotonic(), compiled

    def wake(self) -> None:
        self._started_at = time.monotonic()
        # A fresh interpreter, since OpenCV and numba do not survive a fork; and a session of its own, so that
        # Ctrl-C reaches only the supervisor.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "webrec.jobs.worker", self.name, *self.queues],
            stdin=subprocess.PIPE,
            env=ONE_THREAD | os.environ | {"PYTHONIOENCODING": "utf-8"},  # it shares the log of this process
            **processes.APART,
        )

    @property
    def jobs(self) -> QuerySet[Job]:
        return Job.objects.filter(state=State.RUNNING, worker=self.name)

    def enforce_time_limit(self) -> None:
        for job in self.jobs:
            limit = TIME_LIMITS[Queue(job.queue)]
            overdue = self.jobs.filter(pk=job.pk, started_at__lt=Now() - limit)
            cause = f"It was stopped at its time limit of {limit.total_seconds() / 60:.0f} minutes."
            if overdue.exists():
                self.kill()  # first, since it may hold the job's lock
                logger.warning("job %d: %s", job.pk, cause)
                lifecycle.fail(overdue, cause)

    def enforce_memory_limit(self) -> None:
        """Mapped files, such as the indexes that all workers share, do not count."""
        if not self.process or self.process.poll() is not None:
            return
        if processes.resident_bytes(self.process.pid) > settings.JOB_MEMORY_MB * 2**20:
            self.kill()
            cause = f"It was stopped at its memory limit of {settings.JOB_MEMORY_MB:,} MB."
            for job in self.jobs:
                logger.warning("job %d: %s", job.pk, cause)
            lifecycle.fail(self.jobs, cause)

    def kill(self) -> None:
        """Jobs write nothing until they finish, so there is nothing to wait for."""
        if self.process:
            with self.process:  # closes its pipe, and waits
                self.process.kill()

    def successor(self) -> "WorkerProcess":
        """Itself while it lives or sleeps. Once it has died, its job is queued again and another takes its place."""
        if not self.process or (code := self.process.poll()) is None:
            return self
        if code == ASLEEP:
            self.kill()
            self.process = None
            return self
        ending = f"was ended ({signal.strsignal(-code)})" if code < 0 else f"exited with status {code}"
        lifecycle.recover(self.jobs, f"its worker {ending}")
        Worker.objects.filter(name=self.name).delete()
        if time.monotonic() - self._started_at < RESTART_SECONDS:
            return self
        logger.warning("Worker %s %s; starting another.", self.name, ending)
        self.kill()
        return WorkerProcess(self.queues)


class Supervisor:
    """As a context, it keeps a worker for each list of queues, and hands their jobs back when it ends."""

    def __init__(self, plan: Sequence[Sequence[str]], compiled: Callable[[], float]) -> None:
        """The workers sleep until `compiled` gives 1."""
        self._workers, self._compiled = [WorkerProcess(queues) for queues in plan], compiled

    def __enter__(self) -> Self:
        if self._workers:
            self._wake_the_needed()
        return self

    def watch(self) -> None:
        for place, worker in enumerate(self._workers):
            worker.enforce_memory_limit()
            worker.enforce_time_limit()
            self._workers[place] = worker.successor()
        if not all(worker.process for worker in self._workers):
            self._wake_the_needed()

    def _wake_the_needed(self) -> None:
        """One for each job that is due or under way. Those that have only one queue come first."""
        due = Job.objects.filter(state__in=(State.QUEUED, State.RUNNING))
        jobs, compiled = Counter(dict(due.values_list("queue").annotate(Count("id")))), self._compiled()
        for worker in sorted(self._workers, key=lambda each: (len(each.queues), not each.process)):
            needed_for = [queue for queue in worker.queues if jobs[queue]][:1]
            jobs.subtract(needed_for)
            if not worker.process:
                worker.show_life(compiled)
                if compiled == 1 and (needed_for or worker.stays_awake):
                    worker.wake()

    def __exit__(self, *_: object) -> None:
        for worker in self._workers:
            worker.kill()
        with contextlib.suppress(*DATABASE_ERRORS):  # then the sweeper will
            for worker in self._workers:
                lifecycle.hand_back(worker.jobs)
                Worker.objects.filter(name=worker.name).delete()
