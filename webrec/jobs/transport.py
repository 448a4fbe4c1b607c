"""A kombu transport over a Django table, so that Celery runs where there is no Redis."""

from queue import Empty
from typing import Any

from django import db
from kombu.transport import virtual

from webrec.jobs.models import Message
from webrec.storage.faults import DATABASE_ERRORS

# An idle worker asks up to 100 times a second, and building the query would take longer than running it.
FIRST = f"SELECT id, payload FROM {Message._meta.db_table} WHERE queue = %s ORDER BY id LIMIT 1"


class Channel(virtual.Channel):
    do_restore = False  # workers find a job without its message too

    def _put(self, queue: str, message: dict[str, Any], **options: Any) -> None:
        Message.objects.create(queue=queue, payload=message)

    def _get(self, queue: str, timeout: float | None = None) -> dict[str, Any]:
        db.reset_queries()
        try:
            while messages := Message.objects.raw(FIRST, [queue]):
                deleted, _ = messages[0].delete()  # of workers that read the same row, one deletes it
                if deleted:
                    return messages[0].payload
        except Transport.connection_errors:
            db.connection.close()
            raise
        raise Empty

    def _size(self, queue: str) -> int:
        return Message.objects.filter(queue=queue).count()

    def _purge(self, queue: str) -> int:
        return Message.objects.filter(queue=queue).delete()[0]


class Transport(virtual.Transport):
    Channel = Channel
    polling_interval = 0.1
    driver_type = driver_name = "django"
    connection_errors: Any = DATABASE_ERRORS
