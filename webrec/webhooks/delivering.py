"""Signs and sends deliveries, and tries again. They are not jobs, so that they never wait behind a batch."""

import base64
import hmac
import http.client
import logging
import socket
import threading
import time
from datetime import timedelta

from django import db
from django.db.models import QuerySet
from django.utils import timezone

from webrec.webhooks import posting
from webrec.webhooks.models import SECRET_PREFIX, Delivery, Webhook

logger = logging.getLogger(__name__)

PAUSES = [timedelta(seconds=each) for each in (10, 60, 300, 1800, 2 * 3600, 6 * 3600, 16 * 3600)]
LEASE = timedelta(minutes=2)  # after which a try counts as lost with its process
LOG_LIFETIME = timedelta(days=30)
TRIES_LOGGED = 20
MAX_SENDERS = 8

_senders: dict[int, threading.Thread] = {}


def _due() -> QuerySet[Delivery]:
    return Delivery.objects.filter(due_at__lte=timezone.now(), webhook__active=True)


def start_senders() -> None:
    """A thread for each webhook that has something due, so that a slow receiver holds up no other."""
    for pk in [pk for pk, sender in _senders.items() if not sender.is_alive()]:
        del _senders[pk]
    waiting = _due().exclude(webhook__in=list(_senders)).values_list("webhook", flat=True).distinct()
    for pk in waiting[: MAX_SENDERS - len(_senders)]:
        _senders[pk] = threading.Thread(target=_send_and_close, args=[pk], daemon=True)
        _senders[pk].start()


def _send_and_close(webhook_id: int) -> None:
    try:
        send_due(webhook_id)
    except db.Error as error:
        logger.warning("webhook %d: the database failed: %s", webhook_id, error)
    finally:
        db.connection.close()


def send_due(webhook_id: int) -> None:
    """It stops at the first failure, so that a receiver that is down is not flooded."""
    waiting = Delivery.objects.filter(webhook=webhook_id).select_related("webhook").order_by("due_at")
    while (delivery := (waiting & _due()).first()) and _try(delivery):
        pass


def _try(delivery: Delivery) -> bool:
    now, tries = timezone.now(), delivery.tries + 1
    if not _due().filter(pk=delivery.pk, tries=delivery.tries).update(tries=tries, due_at=now + LEASE):
        return True  # another process has it
    status, error = _post(delivery)
    entry = {"at": now.isoformat(), "status": status, "error": error, "seconds": (timezone.now() - now).total_seconds()}
    retrying = bool(error) and tries <= len(PAUSES)
    Delivery.objects.filter(pk=delivery.pk, tries=tries).update(
        state=Delivery.State.PENDING if retrying else Delivery.State.FAILED if error else Delivery.State.DELIVERED,
        due_at=timezone.now() + PAUSES[tries - 1] if retrying else None,
        log=[*delivery.log, entry][-TRIES_LOGGED:],
    )
    return not error


def _post(delivery: Delivery) -> tuple[int | None, str]:
    try:
        status = posting.post(delivery.webhook.url, _signed_headers(delivery), delivery.body.encode())
    except socket.gaierror:
        return None, "The host's name was not found."
    except TimeoutError:
        return None, f"There was no answer within {posting.SECONDS} seconds."
    except (http.client.HTTPException, UnicodeError):  # whose text would repeat what the receiver sent
        return None, "The answer was not HTTP."
    except OSError as error:
        return None, error.strerror or str(error)
    remark = " Redirects are not followed." if status // 100 == 3 else ""
    return status, "" if status // 100 == 2 else f"The answer had status {status}.{remark}"


def _signed_headers(delivery: Delivery) -> dict[str, str]:
    """By the Standard Webhooks scheme, for which receivers have libraries."""
    key, timestamp = f"msg_{delivery.key.hex}", str(int(time.time()))
    secret = base64.b64decode(delivery.webhook.secret.removeprefix(SECRET_PREFIX))
    signature = hmac.digest(secret, f"{key}.{timestamp}.{delivery.body}".encode(), "sha256")
    return {
        "Content-Type": "application/json",
        "User-Agent": "webrec",
        "webhook-id": key,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }


def send_again(delivery: Delivery) -> None:
    Delivery.objects.filter(pk=delivery.pk).update(state=Delivery.State.PENDING, tries=0, due_at=timezone.now())


def change(webhook: Webhook, **fields: object) -> None:
    """It is not told of failures from before the change."""
    Webhook.objects.filter(pk=webhook.pk).update(active_since=timezone.now(), **fields)
    webhook.refresh_from_db()


def forget_old() -> None:
    old = Delivery.objects.filter(created_at__lt=timezone.now() - LOG_LIFETIME)
    Delivery.objects.filter(pk__in=list(old.values_list("pk", flat=True)[:5000])).delete()
