from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from webrec.teams.access import fetch, user_of, visible_to
from webrec.teams.models import Role
from webrec.trash import deleting
from webrec.trash.models import Deletion
from webrec.web.paging import page_of

IN_TRASH = Deletion.objects.filter(purge=None).select_related("deleted_by").defer("cancelled_jobs").order_by("-id")


def announce(request: HttpRequest, deletion: Deletion) -> None:
    text = '{} has been deleted. For {} days you can <a href="{}">restore it from the trash</a>.'
    messages.success(request, format_html(text, deletion, settings.TRASH_DAYS, reverse("trash")))


def trash(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    page = page_of(request, visible_to(user, IN_TRASH), 50)
    listed = [(deletion, user.roles[deletion.team_id] >= deletion.role) for deletion in page]
    return render(request, "trash/list.html", {"page": page, "listed": listed, "days": settings.TRASH_DAYS})


@require_POST
def restore(request: HttpRequest, pk: int) -> HttpResponse:
    deletion = fetch(request, IN_TRASH, pk, Role(fetch(request, IN_TRASH, pk).role))
    row = deleting.restore(deletion)
    messages.success(request, f"{deletion} has been restored.")
    return redirect(row if hasattr(row, "get_absolute_url") else "trash")


@require_POST
def purge(request: HttpRequest, pk: int) -> HttpResponse:
    deletion = fetch(request, IN_TRASH, pk, Role.OWNER)
    deleting.start_purging(Deletion.objects.filter(pk=pk))
    messages.success(request, f"{deletion} is being deleted for good.")
    return redirect("trash")
