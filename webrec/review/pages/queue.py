"""The queue of scenes."""

from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from webrec.catalogue.models import Catalogue
from webrec.review import queueing, signing
from webrec.review.pages.queries import number_in, numbers_in
from webrec.scenes.models import Scene
from webrec.teams.access import fetch, user_of
from webrec.teams.models import Role
from webrec.web.paging import page_of
from webrec.web.responses import redirect_back

PAGE_SIZE = 25
BATCHES_OFFERED = 200
LABELS = {"open": "To review", "commented": "Open comments", "signed-off": "Signed off"}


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
    return render(request, "review/queue.html", tab(request, catalogue) | context)


@require_safe
def next_scene(request: HttpRequest, pk: int) -> HttpResponse:
    catalogue, user, batch = fetch(request, Catalogue, pk), user_of(request), number_in(request, "batch")
    after = catalogue.scenes.filter(pk=number_in(request, "after") or 0).first()
    scene = queueing.next_for(user, in_batch(request, catalogue).filter(queueing.shown("open", user)), after)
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


def in_batch(request: HttpRequest, catalogue: Catalogue) -> QuerySet[Scene]:
    batch = number_in(request, "batch")
    return (get_object_or_404(catalogue.batches, pk=batch) if batch else catalogue).scenes.all()


def _shown(request: HttpRequest, catalogue: Catalogue) -> tuple[str, QuerySet[Scene]]:
    show = wanted if (wanted := request.GET.get("show", "")) in queueing.SHOWN else "open"
    return show, in_batch(request, catalogue).filter(queueing.shown(show, user_of(request)))


def tab(request: HttpRequest, catalogue: Catalogue) -> dict[str, Any]:
    return {
        "catalogue": catalogue,
        "tab": "review",
        "batch": number_in(request, "batch"),
        "batches": catalogue.batches.order_by("-id")[:BATCHES_OFFERED],
        "reviews": catalogue.team_id in user_of(request).reviews_in,
    }
