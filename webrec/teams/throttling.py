"""How django-axes slows the guessing of passwords. It counts in the database, across processes and restarts."""

import ipaddress
import threading
from typing import Any

from axes.handlers.database import AxesDatabaseHandler
from axes.handlers.proxy import AxesProxyHandler
from axes.utils import reset
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import salted_hmac

from webrec.web.errors import too_many_requests

# For each of AXES_LOCKOUT_PARAMETERS. The pair's is tightest, so that someone elsewhere cannot easily lock a name out.
LIMITS = (5, 50, 50)

# Hold it while a password is checked. axes counts a try only afterwards, so tries side by side would all get through.
one_at_a_time = threading.Lock()


class Handler(AxesDatabaseHandler):
    def is_locked(self, request: HttpRequest, credentials: Any = None) -> bool:
        counted = zip(self.get_user_attempts(request, credentials), LIMITS, strict=True)
        return any(sum(each.failures_since_start for each in tries) >= limit for tries, limit in counted)


def address_of(request: HttpRequest) -> str | None:
    """An IPv6 host has a whole /64 to choose from."""
    try:
        address = ipaddress.ip_address(request.META.get("REMOTE_ADDR", ""))
    except ValueError:
        return None
    if isinstance(address, ipaddress.IPv6Address):
        address = address.ipv4_mapped or ipaddress.IPv6Address(int(address) >> 64 << 64)
    return str(address)


def subject_of(request: HttpRequest | None, credentials: Any) -> str:
    """A keyed hash, since people type passwords into any field."""
    return salted_hmac("tries", credentials["username"].casefold(), algorithm="sha256").hexdigest()


def refusal(request: HttpRequest, *_: Any) -> HttpResponse:
    seconds = settings.AXES_COOLOFF_TIME.seconds
    return too_many_requests(request, f"There have been too many tries. Wait {seconds // 60} minutes.", seconds)


def may_mail(request: HttpRequest, address: str) -> bool:
    """Each request for a mail counts like a wrong password."""
    credentials = {"username": f"mail to {address}"}
    with one_at_a_time:
        if allowed := AxesProxyHandler.is_allowed(request, credentials):
            AxesProxyHandler.user_login_failed(None, credentials, request)
    return bool(allowed)


def forgive(name: str, request: HttpRequest | None = None) -> None:
    """Forget the tries at this name: those from the request's address, or all."""
    reset(address_of(request) if request else None, subject_of(request, {"username": name}))
