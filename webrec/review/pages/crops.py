"""The grid of crops."""

from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST, require_safe

from recognition import InputError
from webrec.catalogue.models import Catalogue
from webrec.review import grid, pictures, queueing, signing
from webrec.review.models import Event, Verdict
from webrec.review.pages.queries import numbers_in, words_in
from webrec.review.pages.queue import in_batch, tab
from webrec.scenes.models import Detection, Scene
from webrec.teams.access import fetch, user_of
from webrec.teams.models import Role
from webrec.web.paging import page_of
from webrec.web.responses import redirect_back

CROPS_A_PAGE = 48
UNSAVED = "unsaved-ticks"  # in the session, their actions by the ids of their detections
_SHOWN_OF_A_CROP = (
    "outline",
    "score",
    "deviating",
    "part__name",
    "recognition__scene__name",
    "recognition__scene__file",
)


@require_safe
def crops(request: HttpRequest, pk: int) -> HttpResponse:
    catalogue, user = fetch(request, Catalogue, pk), user_of(request)
    words = words_in(request, "part_name")
    parts = catalogue.parts.filter(name=words) | catalogue.parts.filter(number=words) if words else None
    waiting = queueing.unjudged(in_batch(request, catalogue).filter(queueing.shown("open", user)), parts)
    shown = waiting.select_related("part", "recognition__scene").only(*_SHOWN_OF_A_CROP)
    context = {
        "page": page_of(request, shown, CROPS_A_PAGE),
        "part": words,
        "most_scenes": queueing.SCENES_FOR_CROPS,
        "last_step": request.session.pop("bulk_verdicts", None),
    }
    return render(request, "review/crops.html", tab(request, catalogue) | context | _unsaved_shown(request, catalogue))


@require_POST
def judge(request: HttpRequest, pk: int) -> HttpResponse:
    """Each button names the action for the ticked crops and, after a space, any for the page's other crops."""
    catalogue = fetch(request, Catalogue, pk, Role.REVIEWER)
    ticked, actions = set(numbers_in(request, "detections")), request.POST.get("actions", "").split()
    if not set(actions) <= {Verdict.Action.ACCEPT, Verdict.Action.REJECT}:
        raise InputError("Crops can be accepted or rejected.")
    groups = zip(actions, (ticked, set(numbers_in(request, "shown")) - ticked), strict=False)
    wanted = {pk: Verdict.Action(action) for action, ids in groups for pk in ids}
    return _report(request, grid.judge(user_of(request), _detections(catalogue), wanted, ticked))


@require_POST
def settle(request: HttpRequest, pk: int) -> HttpResponse:
    """Save after all, or discard, the ticks that were not saved."""
    catalogue, unsaved = fetch(request, Catalogue, pk, Role.REVIEWER), _unsaved(request)
    shown = {pk: Verdict.Action(unsaved.pop(pk)) for pk in unsaved.keys() & numbers_in(request, "detections")}
    wanted = shown if "save" in request.POST else {}
    outcome = grid.judge(user_of(request), _detections(catalogue), wanted, wanted, insisting=True)
    request.session[UNSAVED] = unsaved
    return _report(request, outcome)


@require_POST
def undo(request: HttpRequest, pk: int) -> HttpResponse:
    events = Event.objects.filter(scene__in=fetch(request, Catalogue, pk, Role.REVIEWER).scenes.all())
    chosen, refusals = list(events.filter(pk__in=numbers_in(request, "events")).order_by("-id")), []
    for event in chosen:
        try:
            signing.undo(event, user_of(request))
        except InputError as error:
            refusals.append(str(error))
    if refusals:
        messages.error(request, " ".join(dict.fromkeys(refusals)))
    if len(refusals) < len(chosen):
        messages.success(request, f"{'The other' if refusals else 'Those'} verdicts have been taken back.")
    return redirect_back(request)


@require_safe
def crop(request: HttpRequest, pk: int) -> HttpResponse:
    detection = fetch(request, Detection.objects.select_related("recognition__scene__catalogue"), pk)
    scene = detection.recognition.scene
    return pictures.crop_response(scene, pictures.square_around(detection.outline))


def _detections(catalogue: Catalogue) -> QuerySet[Detection]:
    return Detection.objects.filter(recognition__scene__catalogue=catalogue, recognition__scene__deleted_in=None)


def _unsaved(request: HttpRequest) -> dict[int, str]:
    return {int(pk): action for pk, action in request.session.get(UNSAVED, {}).items()}


def _unsaved_shown(request: HttpRequest, catalogue: Catalogue) -> dict[str, Any]:
    actions = _unsaved(request)
    found = list(_detections(catalogue).filter(pk__in=actions).select_related("part", "recognition__scene"))
    current = [each.recognition.scene for each in found if each.recognition.scene.recognition_id == each.recognition_id]
    return {
        "unsaved": [(each, actions[each.pk]) for each in found],
        "can_save": bool(current),
        "must_reopen": any(scene.status == Scene.Status.SIGNED_OFF for scene in current),
    }


def _report(request: HttpRequest, outcome: grid.Outcome) -> HttpResponse:
    if outcome.unsaved:
        request.session[UNSAVED] = _unsaved(request) | outcome.unsaved
    if outcome.events or outcome.passed_over:
        request.session["bulk_verdicts"] = {
            "summary": " and ".join(f"{action}ed {count}" for action, count in sorted(outcome.given.items())),
            "events": [event.pk for event in outcome.events],
            "disputed": outcome.disputed,
            "passed_over": outcome.passed_over,
        }
    return redirect_back(request)
