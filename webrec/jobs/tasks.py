from django.db import DEFAULT_DB_ALIAS, connections

from webrec.jobs.sweeping import chore
from webrec.sqlite3.base import DatabaseWrapper


@chore(seconds=1)
def checkpoint() -> None:
    if isinstance(connection := connections[DEFAULT_DB_ALIAS], DatabaseWrapper):
        connection.checkpoint()
