from datetime import timedelta

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from webrec.teams.access import fetch
from webrec.teams.models import Role, Team
from webrec.web.paging import page_of
from webrec.web.responses import redirect_back
from webrec.web.stale_forms import EditForm, merged_items
from webrec.webhooks import announcing, delivering
from webrec.webhooks.models import Delivery, Event, Webhook, new_secret
from webrec.webhooks.posting import validate_url

SOON = timedelta(minutes=3)


class WebhookForm(forms.Form):
    url = forms.CharField(max_length=2000, label="URL", validators=[validate_url], widget=forms.URLInput)
    events = forms.MultipleChoiceField(
        choices=Event.choices, initial=Event.values, label="Send a message when", widget=forms.CheckboxSelectMultiple
    )


class WebhookEditForm(EditForm, WebhookForm):
    merge_events = staticmethod(merged_items)


def webhook_list(request: HttpRequest, pk: int) -> HttpResponse:
    team, form = fetch(request, Team, pk, Role.OWNER), WebhookForm(request.POST or None)
    if form.is_valid():
        return redirect(team.webhooks.create(**form.cleaned_data))
    context = {"team": team, "webhooks": team.webhooks.order_by("id"), "form": form}
    return render(request, "webhooks/list.html", context)


@never_cache
def webhook(request: HttpRequest, pk: int) -> HttpResponse:
    hook = fetch(request, Webhook, pk, Role.OWNER)
    form = WebhookEditForm(request.POST or None, initial={"url": hook.url, "events": hook.events})
    if form.is_valid():
        delivering.change(hook, **form.changes)
        messages.success(request, "Saved.")
        return redirect(hook)
    page = page_of(request, hook.deliveries.order_by("-id"), 30)
    busy = hook.active and any(each.due_at and each.due_at < timezone.now() + SOON for each in page)
    return render(request, "webhooks/webhook.html", {"webhook": hook, "form": form, "page": page, "busy": busy})


@require_POST
def act(request: HttpRequest, pk: int) -> HttpResponse:
    hook = fetch(request, Webhook, pk, Role.OWNER)
    match request.POST.get("action"):
        case "ping":
            announcing.ping(hook)
        case "pause" | "resume" as action:
            delivering.change(hook, active=action == "resume")
        case "secret":
            delivering.change(hook, secret=new_secret())
            messages.success(request, "The secret has been replaced.")
        case "delete":
            hook.delete()
            return redirect("webhooks", hook.team_id)
    return redirect(hook)


@require_POST
def send_again(request: HttpRequest, pk: int) -> HttpResponse:
    delivering.send_again(fetch(request, Delivery, pk, Role.OWNER))
    return redirect_back(request)
