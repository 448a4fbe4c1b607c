"""How jobs enter, leave and re-enter their queues. Each change of state is a conditional UPDATE."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from webrec.jobs.models import UNFINISHED, UNSUCCESSFUL, Job, Queue, State
from webrec.jobs.waking import MAX_MESSAGES, send
from webrec.teams.models import User

logger = logging.getLogger(__name__)

MAX_INTERRUPTIONS = 3  # a job that takes its worker down this often is the likely cause
MAX_SINGLES_WAITING = 3
IDS_IN_A_QUERY = 500
_FRESH = {"stage": "", "progress": 0, "error": "", "worker": "", "started_at": None, "finished_at": None}

Remedy = Callable[[QuerySet[Job]], None]
_REMEDIES: dict[str, Remedy] = {}


def single_queue_for(user: User | None) -> Queue:
    """Files that are sent one by one, faster than they are done, are really a batch."""
    waiting = Job.objects.filter(state__in=(State.HELD, State.QUEUED), queue=Queue.SINGLE, created_by=user)
    return Queue.SINGLE if waiting.count() < MAX_SINGLES_WAITING else Queue.BATCH


def submit(
    task: str,
    team_id: int,
    queue: Queue,
    title: str,
    page: str = "",
    user: User | None = None,
    needs: Iterable[Job] = (),
) -> Job:
    """Call this in the transaction that saves the row to work on: workers hear of the job on commit."""
    job = Job(task=task, team_id=team_id, queue=queue, title=title, page=page, created_by=user)
    submit_all([job], needs)
    return job


def submit_all(jobs: Sequence[Job], needs: Iterable[Job] = ()) -> None:
    """As `submit`, for many unsaved jobs."""
    awaited = {job.pk for job in needs if not job.done}
    for job in jobs:
        job.state = State.HELD if awaited else State.QUEUED
    Job.objects.bulk_create(jobs)
    if awaited:
        link = Job.needs.through
        link.objects.bulk_create(link(from_job_id=job.pk, to_job_id=need) for job in jobs for need in awaited)
    else:
        send(jobs)


def restart(jobs: QuerySet[Job], task: str, queue: Queue) -> None:
    """Run jobs again whatever their state, because what they work on has changed."""
    jobs.update(task=task, queue=queue, state=State.QUEUED, interruptions=0, **_FRESH)
    send(list(jobs.order_by("id")[:MAX_MESSAGES]))


def release_held() -> None:
    """Queue the held jobs whose needs are met, and fail those whose needs never will be."""
    held = Job.objects.filter(state=State.HELD)
    for need in Job.objects.filter(state__in=UNSUCCESSFUL, pk__in=held.values("needs")):
        outcome = f"failed: {need.error}" if need.state == State.FAILED else "was cancelled."
        fail(held.filter(needs=need), f"It waited for “{need.title}”, which {outcome}")
    _requeue(held.exclude(needs__state__in=(*UNFINISHED, *UNSUCCESSFUL)))


def fail(jobs: QuerySet[Job], cause: str) -> int:
    return _abandon(jobs, state=State.FAILED, error=cause)


def cancel(jobs: QuerySet[Job]) -> None:
    """A running job stops when it next reports progress, and can no longer write its result."""
    _abandon(jobs, state=State.CANCELLED)


def when_abandoned(task: str) -> Callable[[Remedy], Remedy]:
    """Have a function called with that task's jobs in the transaction in which they fail or are cancelled."""
    return lambda remedy: _REMEDIES.setdefault(task, remedy)


def _abandon(jobs: QuerySet[Job], **changes: Any) -> int:
    with transaction.atomic():
        unfinished = jobs.filter(state__in=UNFINISHED)
        ids = {task: list(unfinished.filter(task=task).values_list("pk", flat=True)) for task in _REMEDIES}
        count = unfinished.update(finished_at=Now(), **changes)
        for task, remedy in _REMEDIES.items():
            for lot in in_lots(ids[task]):
                remedy(lot.filter(state__in=UNSUCCESSFUL))
    return count


def retry(job: Job) -> None:
    retry_all([job.pk])


def retry_all(ids: Sequence[int]) -> None:
    """Run failed or cancelled jobs again, after any such jobs that they need."""
    if not ids:
        return
    with transaction.atomic():
        while ids:
            for lot in in_lots(ids):
                lot.filter(state__in=UNSUCCESSFUL).update(state=State.HELD, interruptions=0, **_FRESH)
            needs = (Job.objects.filter(needed_by__in=lot, state__in=UNSUCCESSFUL) for lot in in_lots(ids))
            ids = list({pk for lot in needs for pk in lot.values_list("pk", flat=True)})
        release_held()


def hand_back(jobs: QuerySet[Job]) -> None:
    """For the jobs of a worker that was stopped on purpose."""
    _requeue(jobs.filter(state=State.RUNNING))


def recover(jobs: QuerySet[Job], cause: str) -> None:
    """For the jobs of a worker that died."""
    running = jobs.filter(state=State.RUNNING)
    if interrupted := list(running.values_list("pk", flat=True)):
        for pk in interrupted:
            logger.warning("job %d: interrupted, since %s", pk, cause)
        hopeless = running.filter(interruptions__gte=MAX_INTERRUPTIONS - 1)
        fail(hopeless, f"It was interrupted {MAX_INTERRUPTIONS} times. The last time, {cause}.")
        _requeue(running, interruptions=F("interruptions") + 1)


def _requeue(jobs: QuerySet[Job], **changes: Any) -> None:
    if jobs.exists():
        with transaction.atomic():
            chosen = list(jobs.select_for_update(of=["self"]).order_by("id").only("task", "queue"))
            for lot in in_lots([job.pk for job in chosen]):
                lot.update(state=State.QUEUED, **_FRESH, **changes)
            send(chosen)


def in_lots(ids: Sequence[int]) -> Iterator[QuerySet[Job]]:
    for start in range(0, len(ids), IDS_IN_A_QUERY):
        yield Job.objects.filter(pk__in=ids[start : start + IDS_IN_A_QUERY])
