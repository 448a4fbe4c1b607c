"""Repairs what crashes leave behind, and does the apps' chores. Any number of processes may sweep at once."""

import time
from collections.abc import Callable

from django.db.models.functions import Now

from webrec.jobs import lifecycle
from webrec.jobs.models import HEARTBEAT_SECONDS, SILENCE_LIMIT, Job, Worker

Chore = Callable[[], None]
CHORES: dict[Chore, float] = {}


def chore(seconds: float) -> Callable[[Chore], Chore]:
    """Have the sweeper call a function in an app's tasks.py this often. It must be quick, and safe beside itself."""

    def register(function: Chore) -> Chore:
        CHORES[function] = seconds
        return function

    return register


class Sweeper:
    def __init__(self) -> None:
        self._swept_at = self._steady_since = time.time()

    def sweep(self) -> None:
        # After an outage of the database or a machine's sleep, every heartbeat is old until it has had its next chance.
        if time.time() - self._swept_at > SILENCE_LIMIT.total_seconds() / 2:
            self._steady_since = time.time()
        if time.time() - self._steady_since > HEARTBEAT_SECONDS + 1:
            recover_silent()
        lifecycle.release_held()
        self._swept_at = time.time()


def recover_silent() -> None:
    lifecycle.recover(Job.objects.filter(heartbeat_at__lt=Now() - SILENCE_LIMIT), "its worker stopped answering")
    for worker in Worker.objects.filter(seen_at__lt=Now() - SILENCE_LIMIT):
        worker.delete()
