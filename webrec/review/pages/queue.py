"""The queue of scenes, and the grid of crops."""

from typing import Any

from django.contrib import messages
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from recognition.errors import InputError
from webrec.catalogue.models import Catalogue
from webrec.paging import page_of
from webrec.responses import redirect_back
from webrec.review import judging, pictures, queueing, signing
from webrec.review.models import Event, Verdict
from webrec.review.pages.queries import number_in, numbers_in, words_in
from webrec.scenes.models import Detection, Scene
from webrec.teams.access import fetch, user_of
from webrec.teams.models import Role

PAGE_SIZE, CROPS_A_PAGE = 25, 48
BATCHES_OFFERED = 200
LABELS = {"open": "To review", "commented": "Open comments", "signed-off": "Signed off"}
_SHOWN_OF_A_CROP = (
    "outline",
    "score",
    "deviating",
    "part__name",
    "recognition__scene__name",
    "recognition__scene__file",
)


@require_safe
def queue(request: HttpRequest, pk: int) -> HttpResponse:
    catalogue = fetch(request, Catalogue, pk)
    show, scenes = _shown(request, catalogue)
    rows = queueing.with_marks(scenes.select_related("recognition", "batch", "assignee"))
    context = {
        "page": page_of(request, queueing.least_certain_first(rows), PAGE_SIZE),
        "show": show,
        "filters": [(name, LABELS.get(name, name.capitalize())) for name in queueing.SHOWN],
        "reviewers": catalogue.team.reviewers(),
    }
    return render(request, "review/queue.html", _tab(request, catalogue) | context)


@require_safe
def next_scene(request: HttpRequest, pk: int) -> HttpResponse:
    catalogue, user, batch = fetch(request, Catalogue, pk), user_of(request), number_in(request, "batch")
    after = catalogue.scenes.filter(pk=number_in(request, "after") or 0).first()
    scene = queueing.next_for(user, _in_batch(request, catalogue).filter(queueing.shown("open", user)), after)
    if scene is None:
        messages.success(
            request, f"No {'other ' if after else ''}scene waits for you{' in this batch' if batch else ''}."
        )
    page, row = ("scene", shown) if (shown := scene or after) else ("review", catalogue)
    return redirect(reverse(page, args=[row.pk], query={"batch": batch} if batch else None))


@require_POST
def assign(request: HttpRequest, pk: int) -> HttpResponse:
    catalogue = fetch(request, Catalogue, pk, Role.REVIEWER)
    ticked = catalogue.scenes.filter(pk__in=numbers_in(request, "scenes"))
    scenes = _shown(request, catalogue)[1] if "every" in request.POST else ticked
    changed = signing.assign(scenes, number_in(request, "assignee"), user_of(request))
    messages.success(request, f"{changed:,} scene{pluralize(changed)} changed hands.")
    return redirect_back(request)


@require_safe
def crops(request: HttpRequest, pk: int) -> HttpResponse:
    catalogue, user = fetch(request, Catalogue, pk), user_of(request)
    words = words_in(request, "part_name")
    parts = catalogue.parts.filter(name=words) | catalogue.parts.filter(number=words) if words else None
    waiting = queueing.unjudged(_in_batch(request, catalogue).filter(queueing.shown("open", user)), parts)
    shown = waiting.select_related("part", "recognition__scene").only(*_SHOWN_OF_A_CROP)
    context = {
        "page": page_of(request, shown, CROPS_A_PAGE),
        "part": words,
        "most_scenes": queueing.SCENES_FOR_CROPS,
        "last_step": request.session.pop("bulk_verdicts", None),
    }
    return render(request, "review/crops.html", _tab(request, catalogue) | context)


@require_POST
def judge_crops(request: HttpRequest, pk: int) -> HttpResponse:
    """Each button names the action for the ticked crops and, after a space, any for the page's other crops."""
    catalogue, user = fetch(request, Catalogue, pk, Role.REVIEWER), user_of(request)
    ticked, actions = set(numbers_in(request, "detections")), request.POST.get("actions", "").split()
    if not set(actions) <= {Verdict.Action.ACCEPT, Verdict.Action.REJECT}:
        raise InputError("Crops can be accepted or rejected.")
    groups = zip(actions, (ticked, set(numbers_in(request, "shown")) - ticked), strict=False)
    wanted = {pk: Verdict.Action(action) for action, ids in groups for pk in ids}
    detections = Detection.objects.filter(recognition__scene__catalogue=catalogue, pk__in=wanted)
    if events := judging.judge_many(user, detections, wanted):
        counts = {action: list(wanted.values()).count(action) for action in dict.fromkeys(wanted.values())}
        summary = " and ".join(f"{action}ed {count}" for action, count in counts.items())
        request.session["bulk_verdicts"] = {"summary": summary, "events": [event.pk for event in events]}
    return redirect_back(request)


@require_POST
def undo_crops(request: HttpRequest, pk: int) -> HttpResponse:
    events = Event.objects.filter(scene__catalogue=fetch(request, Catalogue, pk, Role.REVIEWER))
    with transaction.atomic():
        for event in events.filter(pk__in=numbers_in(request, "events")).order_by("scene", "-id"):
            signing.undo(event, user_of(request))
    messages.success(request, "Those verdicts have been taken back.")
    return redirect_back(request)


@require_safe
def crop(request: HttpRequest, pk: int) -> HttpResponse:
    detection = fetch(request, Detection.objects.select_related("recognition__scene__catalogue"), pk)
    scene = detection.recognition.scene
    return pictures.crop_response(scene, pictures.square_around(detection.outline))


def _in_batch(request: HttpRequest, catalogue: Catalogue) -> QuerySet[Scene]:
    batch = number_in(request, "batch")
    return (get_object_or_404(catalogue.batches, pk=batch) if batch else catalogue).scenes.all()


def _shown(request: HttpRequest, catalogue: Catalogue) -> tuple[str, QuerySet[Scene]]:
    show = wanted if (wanted := request.GET.get("show", "")) in queueing.SHOWN else "open"
    return show, _in_batch(request, catalogue).filter(queueing.shown(show, user_of(request)))


def _tab(request: HttpRequest, catalogue: Catalogue) -> dict[str, Any]:
    return {
        "catalogue": catalogue,
        "tab": "review",
        "batch": number_in(request, "batch"),
        "batches": catalogue.batches.order_by("-id")[:BATCHES_OFFERED],
        "reviews": catalogue.team_id in user_of(request).reviews_in,
    }
