from copy import copy
from functools import reduce
from operator import or_
from typing import Any

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from webrec.catalogue.exporting import download_response, start_export
from webrec.catalogue.forms import NewCatalogueForm, SettingsForm
from webrec.catalogue.models import Catalogue, Export, Part
from webrec.catalogue.status import status_of
from webrec.jobs.models import UNFINISHED, Job, Queue
from webrec.teams.access import fetch, user_of, visible_to
from webrec.teams.models import Role
from webrec.trash import deleting
from webrec.trash.pages import announce
from webrec.web.paging import page_of
from webrec.web.responses import refuse_invalid

COVERS = 4


def home(request: HttpRequest) -> HttpResponse:
    form = NewCatalogueForm(user_of(request), request.POST or None)
    if form.is_valid():
        return redirect(form.save())
    refuse_invalid(form)
    jobs = visible_to(user_of(request), Job.objects.filter(state__in=UNFINISHED))
    busy = jobs.exclude(queue=Queue.SLOW_TRAINING).exists()
    catalogues = visible_to(user_of(request), Catalogue.objects.select_related("team", "active_index"))
    page = page_of(request, catalogues.order_by("name", "id"), 24)
    context = {"page": page, "cards": _cards(list(page)), "form": form, "busy": busy}
    return render(request, "catalogue/home.html", context)


def _cards(catalogues: list[Catalogue]) -> list[dict[str, Any]]:
    parts = Part.objects.live().filter(catalogue__in=catalogues)
    counts = dict(parts.values_list("catalogue").annotate(count=Count("*")))
    firsts = (Q(pk__in=each.parts.live().order_by("id").values("pk")[:COVERS]) for each in catalogues)
    covers = list(Part.objects.with_covers().filter(reduce(or_, firsts, Q(pk=None))))
    return [
        {
            "catalogue": each,
            "covers": [part for part in covers if part.catalogue_id == each.pk],
            "parts": counts.get(each.pk, 0),
        }
        for each in catalogues
    ]


def status(request: HttpRequest, pk: int) -> HttpResponse:
    catalogue = fetch(request, Catalogue, pk)
    return render(request, "catalogue/status.html", {"catalogue": catalogue, "status": status_of(catalogue)})


def settings(request: HttpRequest, pk: int) -> HttpResponse:
    catalogue = fetch(request, Catalogue, pk, Role.EDITOR)
    form = SettingsForm(request.POST or None, instance=copy(catalogue))  # the heading keeps the name that is stored
    if form.is_valid():
        form.instance.save(update_fields=form.changes)
        messages.success(request, "Saved.")
        return redirect("catalogue-settings", pk)
    export = Export.objects.select_related("job").filter(catalogue=catalogue).first()
    context = {"catalogue": catalogue, "tab": "settings", "form": form, "export": export}
    return render(request, "catalogue/settings.html", context)


@require_POST
def export(request: HttpRequest, pk: int) -> HttpResponse:
    start_export(fetch(request, Catalogue, pk, Role.EDITOR), user_of(request))
    return redirect("catalogue-settings", pk)


def download(request: HttpRequest, pk: int) -> HttpResponseBase:
    return download_response(fetch(request, Export, pk, Role.EDITOR))


@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    catalogue = fetch(request, Catalogue, pk, Role.OWNER)
    if request.POST.get("name", "").strip() != catalogue.name:
        messages.error(request, "The name that you typed differs, so nothing was deleted.")
        return redirect("catalogue-settings", pk)
    announce(request, deleting.delete(catalogue, user_of(request), Role.OWNER))
    return redirect("home")
