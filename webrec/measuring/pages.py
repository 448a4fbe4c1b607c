from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from recognition.measuring import PAGE_KINDS, markers_pdf
from webrec.catalogue.models import Catalogue
from webrec.measuring import calibrating
from webrec.measuring.forms import DefaultsForm, StationForm
from webrec.measuring.models import Station
from webrec.teams.access import fetch, user_of
from webrec.teams.models import Role
from webrec.trash import deleting
from webrec.trash.pages import announce
from webrec.web.responses import refuse_invalid


def measuring(request: HttpRequest, pk: int) -> HttpResponse:
    catalogue = fetch(request, Catalogue, pk, Role.EDITOR if request.method == "POST" else Role.VIEWER)
    form = DefaultsForm(request.POST or None, instance=catalogue)
    if form.is_valid():
        catalogue.save(update_fields=form.changes)
        messages.success(request, "Saved. Scenes that have a result keep it until they are recognised again.")
        return redirect("measuring", pk)
    stations = catalogue.stations.select_related("job").order_by("name", "id")
    context = {
        "catalogue": catalogue,
        "tab": "measuring",
        "form": form,
        "stations": stations,
        "busy": any(station.job.unfinished for station in stations),
        "station_form": StationForm(auto_id="station-%s"),
    }
    return render(request, "measuring/page.html", context)


@require_POST
def add_station(request: HttpRequest, pk: int) -> HttpResponse:
    catalogue = fetch(request, Catalogue, pk, Role.EDITOR)
    form = StationForm(request.POST, request.FILES, instance=Station(catalogue=catalogue, created_by=user_of(request)))
    refuse_invalid(form)
    given = form.cleaned_data
    photos = [given["flat"], *given["tilted"]]
    return redirect(calibrating.add_station(form.instance, photos, given["distance"], given["bar"]))


@require_POST
def set_automatic(request: HttpRequest, pk: int) -> HttpResponse:
    station = fetch(request, Station, pk, Role.EDITOR)
    station.automatic = bool(request.POST.get("automatic"))
    station.save(update_fields=["automatic"])
    return redirect(station)


@require_POST
def delete_station(request: HttpRequest, pk: int) -> HttpResponse:
    station = fetch(request, Station, pk, Role.EDITOR)
    announce(request, deleting.delete(station, user_of(request)))
    return redirect("measuring", station.catalogue_id)


@require_safe
def markers(request: HttpRequest, paper: str) -> HttpResponse:
    if paper not in PAGE_KINDS:
        raise Http404
    headers = {"Content-Disposition": f'attachment; filename="webrec-markers-{paper}.pdf"'}
    return HttpResponse(markers_pdf(paper), content_type="application/pdf", headers=headers)
