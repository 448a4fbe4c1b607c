"""Keeping an order's count, and knowing when it is out of date.

No other app says when it changes something. The count is kept with a fingerprint of all that it was made from, and
whoever reads it takes the fingerprint again.
"""

import hashlib
import time
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import Max, QuerySet

from webrec.jobs import lifecycle
from webrec.jobs.api import wait_for
from webrec.jobs.models import UNFINISHED, Job, Queue, State, Worker
from webrec.jobs.running import Attempt
from webrec.orders.counting import Counting
from webrec.orders.models import Count, Line, Order, OverlapAnswer, Photo, Stack
from webrec.orders.showing import Counted
from webrec.orders.tallies import saved_to
from webrec.review.models import Check, Event
from webrec.tallies.models import Piece

RULES = 1  # raise it when the same inputs would give another count
TASK = "count-order"
# So few are counted in less time than it takes to hand them to a worker and ask again.
FEW_PHOTOS, FEW_FINDS = 5, 100
MANY_FINDS = 500  # more take seconds, for which no single scene should wait


def current(order: Order, seconds: float = 0) -> Counted:
    """The kept count. If it is out of date, a new one is made, and waited for this long."""
    deadline = time.monotonic() + seconds
    while True:
        count, basis, photos = _kept(order), fingerprint(order.pk), _photos_of(order)
        recognising = recognitions_awaited(order).exists()
        busy = recognising or _checks_awaited(order).exists()
        if count.basis == basis:
            return Counted(order, photos, count, fresh=True, busy=busy)
        finds = _finds_in(photos) + Piece.objects.filter(tally__in=saved_to(order.pk)).count()
        if (len(photos) <= FEW_PHOTOS and finds <= FEW_FINDS) or (seconds and not Worker.alive().exists()):
            Count.objects.filter(pk=count.pk).update(**_worked_out(order.pk))
            count = _kept(order)
            return Counted(order, photos, count, fresh=bool(count.basis), busy=busy or not count.basis)
        if count.job and count.job.state == State.FAILED and count.asked_for == basis:
            return Counted(order, photos, count, fresh=False, busy=False, error=count.job.error)
        if not recognising:
            _ask_for(order, basis, Queue.BATCH if finds > MANY_FINDS else lifecycle.single_queue_for(None))
        if recognising or (left := deadline - time.monotonic()) <= 0:
            return Counted(order, photos, count, fresh=False, busy=True)
        wait_for(Job.objects.filter(pk__in=Count.objects.filter(pk=count.pk).values("job")), left)


def recognitions_awaited(order: Order) -> QuerySet[Job]:
    return Job.objects.filter(pk__in=order.photos.values("scene__recognition__job"), state__in=UNFINISHED)


def _checks_awaited(order: Order) -> QuerySet[Check]:
    checks = Check.objects.filter(recognition__in=order.photos.values("scene__recognition"))
    return checks.filter(done=False, inspection__isnull=False, job__state__in=UNFINISHED)


def fingerprint(order: int) -> str:
    """Each change to a scene's review leaves an event, and each change to an outline raises the catalogue's version."""
    photos = Photo.objects.filter(order=order)
    ordered = ("part", "quantity", "part__name", "part__tolerance", "part__merged_into__tolerance")
    shown = ("pk", "scene", "scene__name", "scene__status", "scene__recognition", "scene__recognition__job__state")
    inputs: list[QuerySet[Any, Any]] = [
        Order.objects.filter(pk=order).values_list("may_overlap", "catalogue__version", "catalogue__tolerance"),
        Line.objects.filter(order=order).values_list(*ordered),
        photos.values_list(*shown),
        Event.objects.filter(scene__in=photos.values("scene"))
        .values_list("scene")
        .annotate(Max("pk"))
        .order_by("scene"),
        Stack.objects.filter(photo__order=order).values_list("pk", "quantity").order_by("pk"),
        OverlapAnswer.objects.filter(first__order=order).values_list("pk", "same").order_by("pk"),
        saved_to(order).values_list("pk", "version", "name"),
    ]
    return hashlib.sha256(repr((RULES, [list(rows) for rows in inputs])).encode()).hexdigest()


def run_count(attempt: Attempt) -> None:
    count = Count.objects.only("order").get(job=attempt.job)
    fields = _worked_out(count.pk)
    with attempt.finishing():
        Count.objects.filter(pk=count.pk).update(**fields)


def _kept(order: Order) -> Count:
    """Before its first count, an order has that of no photos."""
    counts = Count.objects.select_related("job").defer("lines", "marks", "sketches", "memo")
    if count := counts.filter(order=order).first():
        return count
    Count.objects.bulk_create([Count(order=order, **Counting(order, [], {}).to_fields())], ignore_conflicts=True)
    return counts.get(order=order)


def _photos_of(order: Order) -> list[Photo]:
    photos = order.photos.select_related("scene__recognition__job")
    return list(photos.defer(*(f"scene__recognition__{name}" for name in ("rough_outlines", "scale", "measuring"))))


def _finds_in(photos: Sequence[Photo]) -> int:
    """At most, since the doubts include the unknown objects."""
    results = [photo.scene.recognition for photo in photos if photo.scene.recognition]
    return sum((each.found or 0) + (each.doubts or 0) for each in results)


def _worked_out(pk: int) -> dict[str, Any]:
    """If something changes meanwhile, the result gets no fingerprint."""
    basis = fingerprint(pk)
    order = Order.objects.select_related("catalogue").get(pk=pk)
    photos = order.photos.select_related("scene__recognition__job", "scene__recognition__index", "scene__catalogue")
    memo = Count.objects.values_list("memo", flat=True).get(order=order)
    tallies = list(saved_to(pk).select_related("catalogue", "index"))
    fields = Counting(order, list(photos.prefetch_related("stacks")), memo, tallies).to_fields()
    return fields | {"basis": basis if fingerprint(pk) == basis else ""}


def _ask_for(order: Order, basis: str, queue: Queue) -> None:
    """An order has one job, which runs again and again. One that is running is left to end, since it fills the memo."""
    if Count.objects.filter(order=order, job__state__in=UNFINISHED).exists():
        return
    with transaction.atomic():
        count = Count.objects.select_for_update().only("job").get(order=order)
        if count.job_id is None:
            page = order.get_absolute_url()
            count.job = lifecycle.submit(TASK, order.catalogue.team_id, queue, f"Count {order}", page)
        elif not (jobs := Job.objects.filter(pk=count.job_id)).filter(state__in=UNFINISHED).exists():
            lifecycle.restart(jobs, TASK, queue)
        count.asked_for = basis
        count.save(update_fields=["job", "asked_for"])
