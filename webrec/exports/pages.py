from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from recognition import InputError
from webrec.catalogue.models import Catalogue
from webrec.exports import exporting
from webrec.exports.models import Format, SceneExport
from webrec.scenes.listing import SceneFilter
from webrec.scenes.models import Scene
from webrec.teams.access import fetch, user_of
from webrec.web.paging import page_of


def export_list(request: HttpRequest, pk: int) -> HttpResponse:
    """A POST exports the scenes that its query string finds."""
    catalogue = fetch(request, Catalogue, pk)
    if request.method == "POST":
        if (format := request.POST.get("format", "")) not in Format.values:
            raise InputError("Choose a format.")
        filters = {name: value for name in SceneFilter.base_filters if (value := request.GET.get(name))}
        return redirect(exporting.start(catalogue, format, filters, user_of(request)))
    page = page_of(request, catalogue.scene_exports.select_related("job__created_by").order_by("-id"), 30)
    context = {"catalogue": catalogue, "tab": "scenes", "page": page, "busy": any(each.job.unfinished for each in page)}
    return render(request, "exports/list.html", context)


def export(request: HttpRequest, pk: int) -> HttpResponse:
    export = fetch(request, SceneExport.objects.select_related("job", "catalogue"), pk)
    return render(request, "exports/export.html", {"catalogue": export.catalogue, "tab": "scenes", "export": export})


def download(request: HttpRequest, pk: int) -> FileResponse:
    return exporting.download(fetch(request, SceneExport, pk))


def one_scene(request: HttpRequest, pk: int, suffix: str) -> FileResponse:
    return exporting.one_scene(fetch(request, Scene, pk), suffix)
