"""The way to the sign-in page and back, for whoever has no session or has lost it."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponseRedirect
from django.urls import reverse

from webrec.web.responses import UNSENT, redirect_back


class SignInRequired(LoginRequiredMiddleware):
    """It leads back to the page that the person saw, since the address of a form or of a piece shows none."""

    def handle_no_permission(self, request: HttpRequest, view_func: Callable[..., Any]) -> HttpResponseRedirect:
        from_htmx = "HX-Request" in request.headers
        if request.method in ("GET", "HEAD") and not from_htmx:
            return redirect_to_login(request.get_full_path())
        page = urlsplit(redirect_back(request)["Location"])._replace(scheme="", netloc="")
        response = redirect_to_login(page.geturl())
        if from_htmx:  # which would follow a redirect unseen, and put the sign-in page into the one that is open
            response.status_code, response["HX-Redirect"] = 204, response.url
        elif request.path != reverse("sign-out"):
            messages.warning(request, "Your session had ended, so that was not saved.", UNSENT)
        return response
