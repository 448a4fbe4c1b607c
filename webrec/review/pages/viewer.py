"""The scene's page, and the pieces of it that are fetched as they are needed."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from django.db.models import Prefetch, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from webrec.catalogue.listing import PartFilter
from webrec.review import history, queueing, verdicts
from webrec.review.models import Comment, Event, Verdict
from webrec.review.pages.queries import number_in, words_in
from webrec.review.standing import Finding, findings_in
from webrec.scenes.forms import OptionsForm
from webrec.scenes.models import Recognition, Scene
from webrec.teams.access import fetch, user_of
from webrec.web.responses import reload_page

EVENTS_SHOWN = 100
CHOICES_SHOWN = 30
NEAR_MISS = 0.05  # the least score of a loser whose reason explains a scene without finds


@require_safe
def scene(request: HttpRequest, pk: int) -> HttpResponse:
    context = _context(request, pk)
    scene, recognition = context["scene"], context["recognition"]
    if recognition.job.done and "HX-Request" in request.headers:
        return reload_page()  # it has been waiting for this result
    runs = list(scene.recognitions.select_related("job", "index").defer("rough_outlines").order_by("-id"))
    last = next((each for each in runs if not each.aside), recognition)
    context |= {
        "history": runs,
        "later": None if last.job.done or scene.status == Scene.Status.SIGNED_OFF else last,
        "newer": scene.batch.scenes.filter(pk__gt=pk).order_by("id").first(),
        "older": scene.batch.scenes.filter(pk__lt=pk).order_by("id").last(),
        "form": OptionsForm(scene.catalogue),
    }
    if recognition.job.done:
        context |= _review(request, scene) | {"present": queueing.visit(scene, user_of(request))}
        context["rejected"] = rejected = recognition.rejected.select_related("part", "rival")
        context["near_miss"] = next((each for each in rejected if each.score >= NEAR_MISS and not each.rival), None)
    return render(request, "scenes/scene.html", context)


@require_safe
def news(request: HttpRequest, pk: int) -> HttpResponse:
    """What has changed since an event. The page asks after each of its own steps, and every few seconds."""
    context, user, since = _context(request, pk), user_of(request), number_in(request, "since") or 0
    scene = context["scene"]
    if context["outdated"] and "newest" in request.GET:
        return reload_page()
    events = list(scene.events.filter(pk__gt=since).select_related("actor").order_by("id"))
    response = HttpResponse(status=204)
    if events:
        # Events that arrive from here on are sent with the next news, since `seen` says so.
        context |= _review(request, scene) | {"seen": events[-1].pk}
        touched = Verdict.objects.filter(Q(event__in=events) | Q(event__undone_by__in=events), annotation__scene=scene)
        kinds = {event.kind for event in events}
        context |= {
            "changed": _changed(context["findings"], set(touched.values_list("annotation", flat=True)), kinds),
            "keys": " ".join(each.key for each in context["findings"]),
            "commented": Event.Kind.COMMENTED in kinds,
            "by_others": next((event for event in reversed(events) if event.actor_id not in (user.pk, None)), None),
        }
        response = render(request, "review/news.html", context)
    response["X-Also-Here"] = quote(", ".join(queueing.visit(scene, user)))
    return response


@require_safe
def finding(request: HttpRequest, pk: int) -> HttpResponse:
    context = _context(request, pk)
    if found := _named_in(request, findings_in(context["scene"])):
        said = list(verdicts.counting().filter(annotation=found.annotation).select_related("author", "part"))
        context |= {"finding": found, "detection": found.detection, "verdicts": said}
    return render(request, "review/inspector.html", context)


@require_safe
def evidence(request: HttpRequest, pk: int) -> HttpResponse:
    detections = _context(request, pk)["recognition"].detections.only("recognition", "stretches", "face_edges")
    return render(request, "review/evidence.html", {"detections": detections})


@require_safe
def choices(request: HttpRequest, pk: int) -> HttpResponse:
    """The parts that fit a search. Without one, a find's rivals and the scene's other parts come first."""
    scene = _context(request, pk)["scene"]
    parts = scene.catalogue.parts.live().with_covers()
    if words := words_in(request, "q"):
        likely = list(parts.filter(Q(name=words) | Q(number=words))[:CHOICES_SHOWN])
    else:
        findings = findings_in(scene)
        found = _named_in(request, findings)
        ranked = [*(found.rivals | found.face_rivals if found else ()), *(each.part for each in findings if each.part)]
        ids = [part.pk for part in dict.fromkeys(ranked) if not found or part != found.part][:CHOICES_SHOWN]
        likely = sorted(parts.filter(pk__in=ids), key=lambda part: ids.index(part.pk))
    rest = PartFilter({"q": words}, parts).qs.order_by("name")[:CHOICES_SHOWN]
    return render(request, "review/choices.html", {"parts": list(dict.fromkeys([*likely, *rest]))[:CHOICES_SHOWN]})


def _context(request: HttpRequest, pk: int) -> dict[str, Any]:
    """Its `scene` shows the recognition that was asked for, and so must not be saved."""
    newest = fetch(request, Scene, pk).recognition_id
    recognitions = Recognition.objects.select_related("job", "index", "scene__catalogue").defer("rough_outlines")
    recognition = get_object_or_404(recognitions, scene=pk, pk=number_in(request, "recognition") or newest)
    scene = recognition.scene  # read in one query with the job, which fills in its size
    scene.recognition, outdated = recognition, recognition.pk != newest
    reviews = scene.catalogue.team_id in user_of(request).reviews_in and not outdated
    return {
        "catalogue": scene.catalogue,
        "scene": scene,
        "recognition": recognition,
        "outdated": outdated,
        "reviews": reviews,
    }


def _review(request: HttpRequest, scene: Scene) -> dict[str, Any]:
    seen = history.latest(scene)  # before all that it vouches for is read
    scene.refresh_from_db(fields=["status", "assignee"])
    findings = sorted(findings_in(scene), key=_doubtful_first)
    replies = Prefetch("replies", Comment.objects.select_related("author"))
    threads = scene.comments.filter(reply_to=None).select_related("author", "resolved_by").prefetch_related(replies)
    undo = history.last_to_undo(scene, user_of(request))
    undone = undo.verdicts.first() if undo and undo.kind == Event.Kind.JUDGED else None
    return {
        "seen": seen,
        "findings": findings,
        "standing": sum(each.stands and each.part is not None for each in findings),
        "strangers": sum(each.stands and each.part is None for each in findings),
        "unreviewed": sum(each.status == "unreviewed" for each in findings),
        "disputes": sum(each.disputed for each in findings),
        "threads": threads,
        "unresolved": sum(not thread.resolved_at for thread in threads),
        "events": scene.events.select_related("actor").order_by("-id")[:EVENTS_SHOWN],
        "most_events": EVENTS_SHOWN,
        "sign_off": history.sign_off_of(scene),
        "undo": undo,
        "undoes": next((each.key for each in findings if undone and each.annotation == undone.annotation), ""),
        "reviewers": scene.catalogue.team.reviewers(),
    }


def _doubtful_first(finding: Finding) -> tuple[bool, bool, float]:
    detection = finding.detection
    return detection is None, not (detection and detection.deviating), (detection and detection.score) or 0


def _changed(findings: Sequence[Finding], touched: set[int], kinds: set[str]) -> list[Finding]:
    # An unjudged find changes with the scene's status, and an undo may have just made it unjudged.
    unjudged_too = kinds & {Event.Kind.SIGNED_OFF, Event.Kind.REOPENED, Event.Kind.UNDID}
    # A named part's check comes later than its verdict, and depends on its neighbours too.
    touched = touched | {each.check.annotation_id for each in findings if each.check}
    return [each for each in findings if (each.annotation.pk in touched if each.annotation else unjudged_too)]


def _named_in(request: HttpRequest, findings: Sequence[Finding]) -> Finding | None:
    return next((each for each in findings if each.key == request.GET.get("key")), None)
