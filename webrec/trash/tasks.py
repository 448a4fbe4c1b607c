from datetime import timedelta

from django.contrib.sessions.backends.db import SessionStore
from django.db.models.functions import Now

from webrec.jobs import lifecycle
from webrec.jobs.models import UNSUCCESSFUL
from webrec.jobs.running import Attempt, task
from webrec.jobs.sweeping import chore
from webrec.trash import deleting
from webrec.trash.models import Deletion

RETRY_AFTER = timedelta(hours=1)


@task("purge")
def purge(attempt: Attempt) -> None:
    deleting.purge(Deletion.objects.get(purge=attempt.job), attempt)


@chore(seconds=10)
def purge_expired() -> None:
    deleting.start_purging(Deletion.objects.filter(kept_until__lt=Now()))
    stalled = Deletion.objects.filter(purge__state__in=UNSUCCESSFUL, purge__finished_at__lt=Now() - RETRY_AFTER)
    lifecycle.retry_all(list(stalled.values_list("purge", flat=True)))


@chore(seconds=3600)
def purge_sessions() -> None:
    SessionStore.clear_expired()
