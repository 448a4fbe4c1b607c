"""Repairs what crashes leave behind. Any number of processes may sweep at once."""

from collections.abc import Callable
from datetime import timedelta

from django.db.models.functions import Now
from kombu.exceptions import ChannelError

from webrec.celery import app
from webrec.jobs import lifecycle
from webrec.jobs.models import SILENCE_LIMIT, Job, Queue, State, Worker

RESEND_AFTER = timedelta(seconds=5)
RESEND_AT_ONCE = 1000


Chore = Callable[[], None]
CHORES: dict[Chore, float] = {}


def chore(seconds: float) -> Callable[[Chore], Chore]:
    """Have the sweeper call a function in an app's tasks.py this often. It must be quick, and safe beside itself."""

    def register(function: Chore) -> Chore:
        CHORES[function] = seconds
        return function

    return register


def sweep() -> None:
    lifecycle.recover(Job.objects.filter(heartbeat_at__lt=Now() - SILENCE_LIMIT), "its worker stopped answering")
    lifecycle.release_held()
    for worker in Worker.objects.filter(seen_at__lt=Now() - SILENCE_LIMIT):
        worker.delete()
    for queue in Queue.values:
        _resend_lost(queue)


def _resend_lost(queue: str) -> None:
    """A queued job whose queue is empty has lost its message."""
    waiting = Job.objects.filter(state=State.QUEUED, queue=queue, sent_at__lt=Now() - RESEND_AFTER)
    if waiting.exists() and _is_empty(queue):
        lost = list(waiting.order_by("id")[:RESEND_AT_ONCE])
        Job.objects.filter(pk__in=[job.pk for job in lost]).update(sent_at=Now())
        lifecycle.send(lost)


def _is_empty(queue: str) -> bool:
    with app.connection_for_write() as connection:
        try:
            return connection.default_channel.queue_declare(queue, passive=True).message_count == 0
        except ChannelError:  # Redis keeps no key for an empty list
            return True
