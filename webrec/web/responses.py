"""Responses that send the browser to a page it has seen."""

from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme

from recognition import InputError

UNSENT = "unsent"  # the tag of a message on which static/js/unsent.js puts back what was entered


class Refusal(HttpResponseRedirect):
    """Leads back from a form that changed nothing."""


def redirect_back(request: HttpRequest) -> HttpResponse:
    """Return to the page that a form was sent from."""
    page = request.headers.get("Referer", "")
    return redirect(page if url_has_allowed_host_and_scheme(page, {request.get_host()}) else "/")


def reload_page() -> HttpResponse:
    """For a page that polls with htmx until it has something else to show."""
    return HttpResponse(headers={"HX-Refresh": "true"})


def refuse_invalid(form: BaseForm) -> None:
    """For a form in a dialog, which shows its faults as one message."""
    labels = {field.name: f"{field.label}: " for field in form}
    if form.errors:
        raise InputError(" ".join(f"{labels.get(name, '')}{errors[0]}" for name, errors in form.errors.items()))
