"""The pages that list scenes and batches."""

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_POST

from webrec.catalogue.models import Catalogue
from webrec.jobs.models import State
from webrec.scenes import requesting
from webrec.scenes.forms import BatchForm, OptionsForm
from webrec.scenes.listing import SceneFilter
from webrec.scenes.models import Batch, Scene
from webrec.scenes.tags import for_tiles
from webrec.teams.access import fetch, user_of
from webrec.teams.models import Role
from webrec.trash import deleting
from webrec.trash.pages import announce
from webrec.web.links import shareable
from webrec.web.paging import page_of
from webrec.web.responses import refuse_invalid

PAGE_SIZE = 20
BATCHES_OFFERED = 200
PARTS_OFFERED = 20
ARCHIVES_SHOWN = 5
SCORES = ("0.5", "0.8", "0.9", "0.99")


def scene_list(request: HttpRequest, pk: int) -> HttpResponse:
    catalogue = fetch(request, Catalogue, pk)
    chosen = request.GET.get("batch", "")
    batch = get_object_or_404(catalogue.batches, pk=chosen) if chosen.isdecimal() else None
    search = SceneFilter(request.GET, catalogue.scenes.all())
    noteworthy = ~Q(job__state=State.DONE) | Q(skipped__gt=0)
    archives = batch.archives.filter(noteworthy).select_related("job").order_by("-id")[:ARCHIVES_SHOWN] if batch else []
    # Before the scenes are counted. A ZIP that ended in between would leave a stale list that no longer refreshes.
    jobs = [archive.job for archive in archives]
    page = page_of(request, for_tiles(search.qs), PAGE_SIZE)
    jobs += [scene.recognition.job for scene in page if scene.recognition]
    camera = reverse("camera", query={"catalogue": pk} | ({"batch": batch.pk} if batch else {}))
    context = {
        "catalogue": catalogue,
        "tab": "scenes",
        "page": page,
        "batch": batch,
        "batches": catalogue.batches.order_by("-id")[:BATCHES_OFFERED],
        "archives": archives,
        "busy": any(job.unfinished for job in jobs),
        "has_parts": catalogue.parts.exists(),
        "narrowed": set(search.form.changed_data) - {"batch"},
        "statuses": Scene.Status.choices,
        "scores": SCORES,
        "people": catalogue.team.memberships.select_related("user").order_by("user__username"),
        "link": shareable(request, camera),
        "form": OptionsForm(catalogue),
    }
    return render(request, "scenes/list.html", context)


def part_names(request: HttpRequest, pk: int) -> HttpResponse:
    """Suggestions for the filter's field."""
    parts = fetch(request, Catalogue, pk).parts.filter(
        search_text__contains=request.GET.get("part_name", "").casefold()
    )
    return render(request, "scenes/part_names.html", {"parts": parts.order_by("name").values("name")[:PARTS_OFFERED]})


def batch_list(request: HttpRequest, pk: int) -> HttpResponse:
    if request.method == "POST":
        catalogue = fetch(request, Catalogue, pk, Role.REVIEWER)
        refuse_invalid(form := BatchForm(request.POST))
        return redirect(catalogue.batches.create(name=form.cleaned_data["name"]))
    catalogue = fetch(request, Catalogue, pk)
    page = page_of(request, catalogue.batches.order_by("-id"), 30)
    Batch.count_scenes(list(page))
    return render(request, "scenes/batches.html", {"catalogue": catalogue, "tab": "scenes", "page": page})


@require_POST
def rename_batch(request: HttpRequest, pk: int) -> HttpResponse:
    batch = fetch(request, Batch, pk, Role.REVIEWER)
    refuse_invalid(form := BatchForm(request.POST, instance=batch))
    return redirect(form.save())


@require_POST
def recognize_batch(request: HttpRequest, pk: int) -> HttpResponse:
    batch = fetch(request, Batch, pk, Role.REVIEWER)
    refuse_invalid(form := OptionsForm(batch.catalogue, request.POST))
    count = requesting.recognize_batch(batch, requesting.plan(batch.catalogue, form.options, user_of(request)))
    messages.success(request, f"Recognising {count:,} scene{pluralize(count)} again.")
    return redirect(batch)


@require_POST
def delete_batch(request: HttpRequest, pk: int) -> HttpResponse:
    batch = fetch(request, Batch, pk, Role.EDITOR)
    announce(request, deleting.delete(batch, user_of(request)))
    return redirect("batches", batch.catalogue_id)
