"""How busy and how quick each queue is."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count, QuerySet

from webrec.jobs.models import UNFINISHED, Job, Queue, State, Worker

RECENT_JOBS = 20


@dataclass(frozen=True)
class QueueFigures:
    label: str
    unfinished: int
    workers: int
    seconds: float | None  # that its recent jobs took: the median

    @property
    def seconds_left(self) -> float | None:
        if self.seconds and self.unfinished > self.workers > 0:
            return self.seconds * self.unfinished / self.workers
        return None


def queues(jobs: QuerySet[Job], workers: Sequence[Worker]) -> list[QueueFigures]:
    unfinished = dict(jobs.filter(state__in=UNFINISHED).order_by().values_list("queue").annotate(Count("id")))
    figures = []
    for queue, label in Queue.choices:
        recent = jobs.filter(state=State.DONE, queue=queue).order_by("-id")[:RECENT_JOBS]
        times = [job.seconds for job in recent if job.seconds is not None]
        serving = sum(queue in worker.queues for worker in workers)
        figures.append(
            QueueFigures(label, unfinished.get(queue, 0), serving, statistics.median(times) if times else None)
        )
    return figures
