"""Slows the guessing of passwords. The count is in the database, so that it holds across processes and restarts."""

import ipaddress
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

from webrec.teams.models import Try

WINDOW = timedelta(minutes=15)
# The tightest limit is on the pair, so that someone elsewhere cannot easily lock a colleague out.
FOR_ONE_NAME_FROM_ONE_ADDRESS = 5
FROM_ONE_ADDRESS = 50
FOR_ONE_NAME = 50
THROTTLED = "throttled"


def address_of(request: HttpRequest) -> str:
    """An IPv6 host has a whole /64 to choose from."""
    try:
        address = ipaddress.ip_address(request.META.get("REMOTE_ADDR", ""))
    except ValueError:  # a Unix socket
        return ""
    if isinstance(address, ipaddress.IPv4Address):
        return str(address)
    return str(address.ipv4_mapped or ipaddress.ip_network((int(address), 64), strict=False))


def count_try(request: HttpRequest, name: str, purpose: str = "password") -> None:
    """Call this before checking the password: tries that run side by side then count against each other."""
    subject, address = _subject(name), address_of(request)
    Try.objects.filter(made_at__lt=timezone.now() - WINDOW).delete()
    this = Try.objects.create(purpose=purpose, subject=subject, address=address)
    tries = Try.objects.filter(purpose=purpose)
    if (
        tries.filter(subject=subject, address=address).count() > FOR_ONE_NAME_FROM_ONE_ADDRESS
        or tries.filter(address=address).count() > FROM_ONE_ADDRESS
        or tries.filter(subject=subject).count() > FOR_ONE_NAME
    ):
        this.delete()  # so that waiting always helps
        raise ValidationError(f"There have been too many tries. Wait {WINDOW.seconds // 60} minutes.", code=THROTTLED)


def forgive(name: str, request: HttpRequest | None = None) -> None:
    """Forget the tries at this name: those from the request's address, or all."""
    tries = Try.objects.filter(purpose="password", subject=_subject(name))
    (tries.filter(address=address_of(request)) if request else tries).delete()


def _subject(name: str) -> str:
    return salted_hmac("tries", name.casefold(), algorithm="sha256").hexdigest()
