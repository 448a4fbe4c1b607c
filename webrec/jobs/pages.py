from datetime import timedelta
from typing import Any

from django import db
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db.models.functions import Now
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.defaultfilters import pluralize
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from recognition.compiling import COMPILING_TIME
from webrec.jobs import lifecycle, overview
from webrec.jobs.models import UNFINISHED, Job, State, Worker
from webrec.teams.access import fetch, user_of, visible_to
from webrec.teams.models import Role
from webrec.web.paging import page_of
from webrec.web.responses import redirect_back

FILTERS = {"unfinished": UNFINISHED, "failed": (State.FAILED,), "cancelled": (State.CANCELLED,)}
RETRY_ALL_WITHIN = timedelta(days=1)


def worker_state(request: HttpRequest) -> dict[str, Any]:
    compiling = {"engine_compiled": Worker.least_compiled, "compiling_time": COMPILING_TIME}
    return {"readiness": Worker.readiness, "any_sweeps": Worker.any_sweeps, **compiling}


@login_not_required
@never_cache
def health(request: HttpRequest) -> HttpResponse:
    """With `?only=web`, the answer is 200 whatever the workers do."""
    try:
        status: str = Worker.readiness()
    except db.Error:
        status = "no database"
    healthy = status != "no database" if request.GET.get("only") == "web" else status == "ready"
    return JsonResponse({"status": status}, status=200 if healthy else 503)


def job_list(request: HttpRequest) -> HttpResponse:
    jobs, workers = visible_to(user_of(request), Job.objects.order_by("-id")), list(Worker.alive().order_by("name"))
    queues, show = overview.queues(jobs, workers), request.GET.get("show", "")
    running = {job.worker: job for job in jobs.filter(state=State.RUNNING).order_by()}
    context = {
        "page": page_of(request, jobs.filter(state__in=FILTERS[show]) if show in FILTERS else jobs, 50),
        "queues": queues,
        "workers": [(worker, running.get(worker.name)) for worker in workers],
        "show": show if show in FILTERS else "",
        "busy": any(queue.unfinished for queue in queues),
    }
    return render(request, "jobs/list.html", context)


@require_POST
def cancel_all(request: HttpRequest) -> HttpResponse:
    jobs = Job.objects.filter(team__in=user_of(request).edits_in, state__in=UNFINISHED)
    if count := jobs.count():
        lifecycle.cancel(jobs)
        messages.success(request, f"{count:,} job{pluralize(count)} cancelled.")
    return redirect_back(request)


@require_POST
def retry_all(request: HttpRequest) -> HttpResponse:
    state = State.CANCELLED if request.POST.get("state") == State.CANCELLED else State.FAILED
    jobs = Job.objects.filter(team__in=user_of(request).edits_in, state=state)
    lifecycle.retry_all(list(jobs.filter(finished_at__gt=Now() - RETRY_ALL_WITHIN).values_list("pk", flat=True)))
    return redirect_back(request)


@require_POST
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    lifecycle.cancel(Job.objects.filter(pk=fetch(request, Job, pk, Role.EDITOR).pk))
    return redirect_back(request)


@require_POST
def retry(request: HttpRequest, pk: int) -> HttpResponse:
    lifecycle.retry(fetch(request, Job, pk, Role.EDITOR))
    return redirect_back(request)
