from typing import Any

from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from webrec.catalogue.models import Index, Part
from webrec.catalogue.training import open_artefact
from webrec.jobs import lifecycle
from webrec.panels.finding import Panel, module_name, panels_for
from webrec.panels.passes import overview
from webrec.scenes import requesting
from webrec.scenes.models import Explanation, Scene
from webrec.teams.access import fetch, require_role, user_of
from webrec.teams.models import Role
from webrec.web.responses import reload_page


def part_panel(request: HttpRequest, pk: int, method: str) -> HttpResponse:
    panel, part = _panel("part", method), fetch(request, Part, pk)
    revisions = [view.revision for view in part.views.filter(removed=False).select_related("revision")] or [part.cover]
    index = part.catalogue.active_index
    seen = index and part.changed_in <= index.version and not part.archived_at
    artefact = index.artefacts.filter(name=method).exclude(file="").first() if index and seen else None
    shown = panel(part.for_engine(revisions), open_artefact(artefact) if artefact else None, request.GET)
    return _render(request, "part", method, {"catalogue": part.catalogue, "part": part}, shown)


def training_panel(request: HttpRequest, pk: int, method: str) -> HttpResponse:
    panel, index = _panel("training", method), fetch(request, Index, pk)
    artefact = index.artefacts.select_related("job").filter(name=method).first()
    context = {"catalogue": index.catalogue, "tab": "training", "index": index, "job": artefact and artefact.job}
    shown = panel(open_artefact(artefact), request.GET) if artefact and artefact.file else None
    return _render(request, "training", method, context, shown)


def scene_panel(request: HttpRequest, pk: int, method: str) -> HttpResponse:
    """A POST runs the method and explains it, without changing the result that the scene shows."""
    panel, scene, user = _panel("scene", method), fetch(request, Scene, pk), user_of(request)
    runs = scene.recognitions.filter(method=method, index=scene.catalogue.active_index_id or 0).order_by("id")
    runs = runs.filter(scope__isnull=True)  # a panel draws its steps over the whole photo
    if request.method == "POST":
        require_role(user, scene, Role.REVIEWER)
        planned = requesting.plan(scene.catalogue, requesting.Options(method), user)
        with transaction.atomic():
            # The last run serves unless its steps are on show already. So a double click makes one run.
            run = runs.last()
            if run is None or Explanation.objects.filter(recognition=run).exclude(trace="").exists():
                run = planned.submit(scene, lifecycle.single_queue_for(user))
            requesting.explain(run, user)
        return redirect(request.path)
    explanations = Explanation.objects.select_related("job", "recognition__scene").order_by("pk")
    explanation = explanations.filter(recognition__scene=scene, recognition__method=method).last()
    context = {"catalogue": scene.catalogue, "scene": scene, "job": explanation and explanation.job}
    if not (explanation and explanation.trace):
        return _render(request, "scene", method, context, None)
    recognition = explanation.recognition
    shown = overview(explanation.content or {}, method, request.GET)
    if shown["pass"]:
        shown |= panel(shown["pass"], shown["wanted"], request.GET)
    return _render(request, "scene", method, context | {"recognition": recognition, "scene": recognition.scene}, shown)


def _panel(subject: str, method: str) -> Panel:
    if method not in panels_for(subject):
        raise Http404
    return panels_for(subject)[method]


def _render(
    request: HttpRequest, subject: str, method: str, context: dict[str, Any], shown: dict[str, Any] | None
) -> HttpResponse:
    if shown is not None and request.headers.get("HX-Trigger") == "pending":
        return reload_page()
    template = "panels/pending.html" if shown is None else f"panels/{module_name(method)}/{subject}.html"
    return render(request, template, (shown or {}) | context | {"method": method, "subject": subject})
