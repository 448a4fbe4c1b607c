from django.contrib import messages
from django.db import transaction
from django.db.models import Count, QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from recognition import InputError
from recognition.reading import MM_PER_UNIT
from webrec.catalogue import editing
from webrec.catalogue.forms import MeasuresForm, PartForm
from webrec.catalogue.listing import CHANGES, SHOWN, PartFilter
from webrec.catalogue.models import Catalogue, FaceImage, Part, Tag, View
from webrec.catalogue.pictures import face_response
from webrec.catalogue.revisions import earlier_revisions
from webrec.teams.access import fetch, user_of
from webrec.teams.models import Role
from webrec.web.paging import page_of
from webrec.web.responses import redirect_back, refuse_invalid

PAGE_SIZE = 84
MAX_TAGS_OFFERED = 300
SWITCHED = {
    "one-sided": "Marked {} as never turned over.",
    "reversible": "Allowed {} to lie turned over.",
    "ignore-face": "Set {} to be known by outline alone.",
    "use-face": "Set {} to be known by outline and face.",
}


def part_list(request: HttpRequest, pk: int) -> HttpResponse:
    catalogue = fetch(request, Catalogue, pk)
    parts = PartFilter(request.GET, catalogue.parts.all()).qs.with_covers().order_by("name", "id")
    counted = {name.replace("-", "_"): Count("pk", filter=SHOWN[name]) for name in SHOWN if name not in CHANGES}
    context = {
        "catalogue": catalogue,
        "tab": "parts",
        "page": page_of(request, parts, PAGE_SIZE),
        "counts": catalogue.parts.aggregate(**counted),
        "show": request.GET.get("show") or "live",
        "units": MM_PER_UNIT,
        "tags": list(catalogue.tag_names().items())[:MAX_TAGS_OFFERED],
        "chosen_tag": Tag.key_of(request.GET.get("tag", "")),
    }
    return render(request, "catalogue/parts.html", context)


@require_POST
def act_on_parts(request: HttpRequest, pk: int) -> HttpResponse:
    """On the parts that were ticked or, with `every`, on all that the query string finds."""
    catalogue = fetch(request, Catalogue, pk, Role.EDITOR)
    if request.POST.get("every"):
        parts = catalogue.parts.filter(pk__in=PartFilter(request.GET, catalogue.parts.all()).qs.values("pk"))
        if (seen := request.POST.get("version", "")).isdecimal():  # not those that were added since the page was opened
            parts = parts.filter(added_in__lte=seen)
    else:
        parts = catalogue.parts.filter(pk__in=[key for key in request.POST.getlist("parts") if key.isdecimal()])
    messages.success(request, _act(request, catalogue, parts))
    return redirect_back(request)


def _act(request: HttpRequest, catalogue: Catalogue, parts: QuerySet[Part]) -> str:
    match request.POST.get("action"):
        case "archive":
            return f"Archived {_counted(editing.archive(catalogue, parts))}."
        case "restore":
            return f"Restored {_counted(editing.restore(catalogue, parts))}."
        case change if change in SWITCHED:
            return SWITCHED[change].format(_counted(editing.switch(catalogue, parts, *editing.SWITCHINGS[change])))
        case "unit":
            unit = request.POST.get("unit", "")
            return f"Set the unit of {_counted(editing.set_unit(catalogue, parts, unit))} to {unit}."
        case "tolerance" | "thickness" as name:
            form = MeasuresForm({name: request.POST.get(name)})
            refuse_invalid(form)
            return (
                f"Set the {name} of {_counted(editing.set_measure(catalogue, parts, name, form.cleaned_data[name]))}."
            )
        case "merge" if kept := next((part for part in parts if part.key == request.POST.get("kept")), None):
            editing.merge(kept, list(parts))
            return f"Merged into {kept}. To undo this, restore the others from the archive."
    raise InputError("Choose the parts, and what to do with them.")


def _counted(count: int) -> str:
    return f"{count:,} part{pluralize(count)}"


def part(request: HttpRequest, pk: int) -> HttpResponse:
    part = fetch(request, Part, pk, Role.EDITOR if request.method == "POST" else Role.VIEWER)
    form = _saved(part, request.POST) if request.POST else PartForm(part, None)
    if form.is_valid():
        messages.success(request, "Saved.")
        return redirect(part)
    views = part.views.filter(removed=False).select_related("revision", "source")
    context = {"catalogue": part.catalogue, "part": part, "views": views, "form": form}
    if part.catalogue.team_id in user_of(request).edits_in:
        for tool, parameter in (("zoning", "zones"), ("pointing", "points")):
            context[tool] = next((view for view in views if str(view.pk) == request.GET.get(parameter)), None)
    return render(request, "catalogue/part.html", context | {"earlier": earlier_revisions(part)})


@transaction.atomic
def _saved(part: Part, data: QueryDict) -> PartForm:
    part.catalogue.begin_change()  # so that the form is laid over what nobody else is changing
    part.refresh_from_db()
    if (form := PartForm(part, data)).is_valid():
        editing.describe(part, **form.changes)
    return form


@require_POST
def remove_view(request: HttpRequest, pk: int) -> HttpResponse:
    view = fetch(request, View, pk, Role.EDITOR)
    editing.remove_view(view)
    return redirect(view.part)


def face_image(request: HttpRequest, pk: int) -> FileResponse:
    return face_response(fetch(request, FaceImage, pk))
