from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models.functions import Now

from webrec.jobs.models import HEARTBEAT_SECONDS, SWEEPER, Worker
from webrec.jobs.sweeping import chore
from webrec.storage.sqlite3.base import DatabaseWrapper


@chore(seconds=HEARTBEAT_SECONDS)
def show_life() -> None:
    Worker.objects.update_or_create(name=SWEEPER, defaults={"queues": [], "seen_at": Now()})


@chore(seconds=1)
def checkpoint() -> None:
    if isinstance(connection := connections[DEFAULT_DB_ALIAS], DatabaseWrapper):
        connection.checkpoint()
