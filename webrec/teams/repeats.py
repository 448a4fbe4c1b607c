"""A form that arrives twice, by a double click or a reload, acts once. Forms need do nothing for that: Django masks
the CSRF token anew for each page, so the same token with the same entries is the same submission."""

import json
import time
from collections.abc import Callable
from datetime import timedelta

from django.contrib import messages
from django.db import IntegrityError, transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils import timezone
from django.utils.crypto import salted_hmac

from webrec.teams.models import Submission
from webrec.web.errors import is_for_api
from webrec.web.responses import Refusal, redirect_back

CLICK_LIFETIME = timedelta(minutes=1)  # after a redirect, only a second click can send the form again
PAGE_LIFETIME = timedelta(days=30)  # a page that answers a POST sends it again whenever it is reloaded
HANDLING_LIFETIME = timedelta(minutes=10)  # by then, its process has been killed
WAITING_SECONDS = 30
SHOWN_ALREADY = "That has been made already, and is shown only once. If you did not copy it, make another."


class ShownOnce(HttpResponse):
    """A page that shows a new secret. Reloading it leads to `then`, and makes no other."""

    def __init__(self, page: HttpResponse, then: str) -> None:
        super().__init__(page.content)
        self.then = then


class Repeats:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        """This comes before the CSRF check, which a repeat fails once the first has signed someone in."""
        if request.method != "POST" or is_for_api(request) or not request.POST.get("csrfmiddlewaretoken"):
            return self.get_response(request)
        page, entries = _digest(request.POST["csrfmiddlewaretoken"]), _digest(_entries(request))
        same, deadline = Submission.objects.filter(page=page, entries=entries), time.monotonic() + WAITING_SECONDS
        while not _claim(page, entries):
            if first := same.exclude(location="").first():
                return _answer_again(request, first)
            if time.monotonic() > deadline:
                messages.warning(request, "This is still being worked on. Look again in a moment.")
                return redirect_back(request)
            time.sleep(0.05)
        session_before, response = request.session.session_key, self.get_response(request)
        if isinstance(response, ShownOnce):
            same.update(location=response.then, showed_secret=True, expires_at=timezone.now() + PAGE_LIFETIME)
        elif isinstance(response, HttpResponseRedirect) and not isinstance(response, Refusal):
            session = _new_session(request, session_before)
            same.update(location=response.url, session_key=session, expires_at=timezone.now() + CLICK_LIFETIME)
        else:
            same.delete()  # nothing was done, so it may be tried again
        return response


def _entries(request: HttpRequest) -> str:
    files = [(name, file.name, file.size) for name, each in request.FILES.lists() for file in each]
    return json.dumps([request.get_full_path(), list(request.POST.lists()), files])


def _digest(text: str) -> str:
    """Keyed, since entries hold passwords."""
    return salted_hmac("submission", text, algorithm="sha256").hexdigest()


def _claim(page: str, entries: str) -> bool:
    """Only a page's latest submission is kept: archiving, restoring and archiving again is no repeat."""
    now = timezone.now()
    Submission.objects.filter(Q(expires_at__lt=now) | (Q(page=page) & ~Q(entries=entries) & ~Q(location=""))).delete()
    try:
        with transaction.atomic():
            Submission.objects.create(page=page, entries=entries, expires_at=now + HANDLING_LIFETIME)
    except IntegrityError:
        return False
    return True


def _new_session(request: HttpRequest, key_before: str | None) -> str:
    """The key of the session that the form began, if any, saved early so that a repeat finds it signed in."""
    if request.session.session_key in (None, key_before):
        return ""
    request.session.save()
    return str(request.session.session_key)


def _answer_again(request: HttpRequest, first: Submission) -> HttpResponse:
    if first.showed_secret:
        messages.warning(request, SHOWN_ALREADY)
    if first.session_key and request.session.exists(first.session_key):
        # The browser dropped the first answer, and with it the cookie.
        request.session = type(request.session)(first.session_key)
        request.session.modified = True
    return HttpResponseRedirect(first.location)
