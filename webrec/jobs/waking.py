"""The messages that wake workers. They only make a worker prompt, so nothing waits for them and any may be lost."""

import contextlib
import logging
import queue
import threading
from collections.abc import Sequence
from functools import cache

from django.conf import settings
from django.db import transaction
from kombu.exceptions import OperationalError

from webrec.celery import app
from webrec.jobs.models import Job, Queue

logger = logging.getLogger(__name__)

MAX_MESSAGES = 4  # for jobs that are queued together: a worker that one wakes goes on until its queues are empty
MAX_UNSENT = 16


def send(jobs: Sequence[Job]) -> None:
    chosen = [job for name in Queue.values for job in [job for job in jobs if job.queue == name][:MAX_MESSAGES]]
    if chosen:
        transaction.on_commit(lambda: (_publish_later if settings.REDIS_URL else _publish)(chosen), robust=True)


def _publish(jobs: Sequence[Job]) -> None:
    try:
        with app.producer_or_acquire() as producer:
            for job in jobs:
                app.send_task(job.task, [job.pk], queue=str(job.queue), producer=producer, ignore_result=True)
    except OperationalError as error:
        logger.warning("The broker is out of reach (%s); workers will find the jobs within a second.", error)


def _publish_later(jobs: Sequence[Job]) -> None:
    """A Redis that has stopped answering holds up one thread, and no request."""
    with contextlib.suppress(queue.Full):
        _outbox().put_nowait(jobs)


@cache
def _outbox() -> queue.Queue[Sequence[Job]]:
    def drain() -> None:
        while True:
            try:
                _publish(outbox.get())
            except Exception as error:  # such as a Redis that is full or read-only
                logger.warning("The broker refused a message (%s); workers will find the jobs within a second.", error)

    outbox: queue.Queue[Sequence[Job]] = queue.Queue(MAX_UNSENT)
    threading.Thread(target=drain, daemon=True).start()
    return outbox
