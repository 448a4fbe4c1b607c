from typing import Any

from django import db
from django.contrib.auth.decorators import login_not_required
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from webrec.jobs import lifecycle
from webrec.jobs.models import UNFINISHED, Job, Queue, State, Worker
from webrec.paging import page_of
from webrec.responses import redirect_back
from webrec.teams.access import fetch, user_of, visible_to
from webrec.teams.models import Role

FILTERS = {"unfinished": UNFINISHED, "failed": (State.FAILED,)}


def worker_state(request: HttpRequest) -> dict[str, Any]:
    return {"readiness": Worker.readiness}


@login_not_required
@never_cache
def health(request: HttpRequest) -> HttpResponse:
    try:
        status: str = Worker.readiness()
    except db.Error:
        status = "no database"
    return JsonResponse({"status": status}, status=200 if status == "ready" else 503)


def job_list(request: HttpRequest) -> HttpResponse:
    jobs = visible_to(user_of(request), Job.objects.order_by("-id"))
    waiting = dict(jobs.filter(state__in=UNFINISHED).order_by().values_list("queue").annotate(Count("id")))
    workers = list(Worker.alive().filter(ready=True))
    queues = [
        {"label": label, "jobs": waiting.get(queue, 0), "workers": sum(queue in each.queues for each in workers)}
        for queue, label in Queue.choices
    ]
    show = request.GET.get("show", "")
    page = page_of(request, jobs.filter(state__in=FILTERS[show]) if show in FILTERS else jobs, 50)
    return render(request, "jobs/list.html", {"page": page, "queues": queues, "show": show, "busy": bool(waiting)})


@require_POST
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    lifecycle.cancel(Job.objects.filter(pk=fetch(request, Job, pk, Role.EDITOR).pk))
    return redirect_back(request)


@require_POST
def retry(request: HttpRequest, pk: int) -> HttpResponse:
    lifecycle.retry(fetch(request, Job, pk, Role.EDITOR))
    return redirect_back(request)
