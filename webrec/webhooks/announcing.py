"""Turning what has happened into deliveries."""

import json
from datetime import timedelta
from typing import Any

from django.db.models import CharField, Value
from django.db.models.functions import Concat
from django.utils import timezone

from webrec.jobs.models import Job, State
from webrec.webhooks.models import Delivery, Event, Webhook

FAILURES = {"train": Event.TRAINING_FAILED, "recognize": Event.RECOGNITION_FAILED}
LOOKING_BACK = timedelta(days=1)
FAILURES_AT_ONCE = 500


def announce(team_id: int, event: Event, **facts: Any) -> None:
    """Call this in the transaction that makes it so."""
    listening = [hook for hook in Webhook.objects.filter(team=team_id, active=True) if event in hook.events]
    if listening:
        Delivery.objects.bulk_create(_delivery(hook, event, facts) for hook in listening)


def ping(webhook: Webhook) -> Delivery:
    delivery = _delivery(webhook, "ping", {})
    delivery.save()
    return delivery


def announce_failures() -> None:
    """Jobs fail in many places, some of them outside any worker, so this looks for those not yet told of."""
    for hook in Webhook.objects.filter(active=True):
        failed = Job.objects.filter(
            team=hook.team_id,
            state=State.FAILED,
            task__in=[task for task, event in FAILURES.items() if event in hook.events],
            finished_at__gte=max(hook.active_since, timezone.now() - LOOKING_BACK),
        ).annotate(failure=Concat("id", Value(":"), "attempt", output_field=CharField()))
        untold = failed.exclude(failure__in=hook.deliveries.filter(failure__isnull=False).values("failure"))
        deliveries = [
            _delivery(hook, FAILURES[job.task], {"job": job.pk, "error": job.error, "page": job.page}, job.failure)
            for job in untold[:FAILURES_AT_ONCE]
        ]
        Delivery.objects.bulk_create(deliveries, ignore_conflicts=True)


def _delivery(webhook: Webhook, event: str, facts: dict[str, Any], failure: str | None = None) -> Delivery:
    now = timezone.now()
    body = json.dumps({"type": event, "timestamp": now.isoformat(), "data": {"team": webhook.team_id, **facts}})
    return Delivery(webhook=webhook, event=event, body=body, failure=failure, due_at=now)
