from collections import Counter
from typing import Any

from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from webrec.catalogue.models import Catalogue
from webrec.copying import making
from webrec.copying.forms import ObjectsForm, PhotoForm, ThicknessForm
from webrec.copying.models import Copy
from webrec.measuring.choosing import ScaleChoice
from webrec.measuring.forms import ScaleForm
from webrec.scenes.models import Scene
from webrec.storage.storing import file_response
from webrec.teams.access import fetch, user_of
from webrec.teams.models import Role
from webrec.trash import deleting
from webrec.trash.pages import announce
from webrec.web.paging import page_of
from webrec.web.responses import refuse_invalid, reload_page


def copies(request: HttpRequest, pk: int) -> HttpResponse:
    catalogue = fetch(request, Catalogue, pk, Role.REVIEWER if request.method == "POST" else Role.VIEWER)
    if request.method == "POST":
        refuse_invalid(form := PhotoForm(request.POST, request.FILES))
        new = Copy(catalogue=catalogue, created_by=user_of(request), thickness=form.cleaned_data["thickness"])
        return redirect(making.from_photo(new, form.cleaned_data["photo"], ScaleChoice()))
    page = page_of(request, catalogue.copies.select_related("job", "created_by").defer("result").order_by("-id"), 30)
    context = {"catalogue": catalogue, "tab": "copies", "page": page, "form": PhotoForm()}
    return render(request, "copying/list.html", context | {"busy": any(each.job.unfinished for each in page)})


@require_POST
def copy_scene(request: HttpRequest, pk: int) -> HttpResponse:
    scene = fetch(request, Scene, pk, Role.REVIEWER)
    refuse_invalid(form := ObjectsForm(request.POST))
    return redirect(making.from_scene(Copy(created_by=user_of(request), **form.changes), scene, ScaleChoice()))


def copy_page(request: HttpRequest, pk: int) -> HttpResponse:
    copy = fetch(request, Copy.objects.select_related("job", "catalogue"), pk)
    if "HX-Request" in request.headers:
        return HttpResponse(status=204) if copy.job.unfinished else reload_page()
    context = {
        "catalogue": copy.catalogue,
        "copy": copy,
        "objects": [each | {"made_of": _made_of(each)} for each in (copy.result or {}).get("objects", [])],
        "scale_form": ScaleForm(copy.catalogue, copy.measuring),
        "thickness_form": ThicknessForm(initial={"thickness": copy.thickness}),
    }
    return render(request, "copying/copy.html", context)


def _made_of(drawn: dict[str, Any]) -> list[tuple[str, int]]:
    counts = Counter(segment["type"] for contour in drawn["contours"] for segment in contour)
    return [(kind, counts[kind]) for kind in ("line", "arc", "circle") if counts[kind]]


@require_POST
def choose_objects(request: HttpRequest, pk: int) -> HttpResponse:
    copy = fetch(request, Copy, pk, Role.REVIEWER)
    refuse_invalid(form := ObjectsForm(request.POST))
    making.make_again(copy, user_of(request), ScaleChoice(), **form.changes)
    return redirect(copy)


@require_POST
def set_scale(request: HttpRequest, pk: int) -> HttpResponse:
    copy = fetch(request, Copy, pk, Role.REVIEWER)
    refuse_invalid(form := ScaleForm(copy.catalogue, copy.measuring, request.POST))
    making.make_again(copy, user_of(request), form.choice)
    return redirect(copy)


@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    copy = fetch(request, Copy, pk, Role.EDITOR)
    announce(request, deleting.delete(copy, user_of(request)))
    return redirect("copies", copy.catalogue_id)


def preview(request: HttpRequest, pk: int) -> FileResponse:
    return file_response(fetch(request, Copy, pk).preview, "image/jpeg")


def dxf(request: HttpRequest, pk: int, number: int | None = None) -> FileResponse:
    return making.dxf_response(fetch(request, Copy, pk), number)
