from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from webrec.teams import members
from webrec.teams.access import fetch, user_of, visible_to
from webrec.teams.forms import InvitationForm, NewAccountForm, RoleForm, TeamForm
from webrec.teams.models import Invitation, Membership, Role, Team
from webrec.teams.repeats import ShownOnce
from webrec.teams.resetting import reset_path_from_owner
from webrec.web.links import shareable
from webrec.web.responses import refuse_invalid


def first_or_new(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        refuse_invalid(form := TeamForm(request.POST))
        return redirect(members.found_team(user_of(request), form.cleaned_data["name"]))
    first = visible_to(user_of(request), Team.objects.order_by("id")).first()
    return redirect(first) if first else render(request, "teams/teamless.html")


def team(request: HttpRequest, pk: int) -> HttpResponse:
    team = fetch(request, Team, pk)
    context = {
        "team": team,
        "teams": visible_to(user_of(request), Team.objects.order_by("name")),
        "memberships": team.memberships.select_related("user").order_by("-role", "user__username"),
        "invitations": members.open_invitations().filter(team=team),
        "roles": Role.choices,
        "form": InvitationForm(),
    }
    return render(request, "teams/team.html", context)


@require_POST
def rename(request: HttpRequest, pk: int) -> HttpResponse:
    team = fetch(request, Team, pk, Role.OWNER)
    refuse_invalid(form := TeamForm(request.POST))
    Team.objects.filter(pk=pk).update(name=form.cleaned_data["name"])
    return redirect(team)


@require_POST
@never_cache
def invite(request: HttpRequest, pk: int) -> HttpResponse:
    team = fetch(request, Team, pk, Role.OWNER)
    refuse_invalid(form := InvitationForm(request.POST))
    invitation, path = members.invite(team, form.cleaned_data["role"], form.cleaned_data["note"], user_of(request))
    context = {"team": team, "invitation": invitation, "link": shareable(request, path)}
    return ShownOnce(render(request, "teams/link.html", context), then=team.get_absolute_url())


@require_POST
def withdraw(request: HttpRequest, pk: int) -> HttpResponse:
    invitation = fetch(request, Invitation, pk, Role.OWNER)
    invitation.delete()
    return redirect(invitation.team)


@login_not_required
@never_cache
def join(request: HttpRequest, key: str) -> HttpResponse:
    invitation = members.invitation_for(key)
    if invitation is None:
        return render(request, "teams/invitation_used.html", status=404)
    form = None if request.user.is_authenticated else NewAccountForm(request.POST or None)
    is_member = form is None and invitation.team_id in user_of(request).roles
    if request.method == "POST" and not is_member and (form is None or form.is_valid()):
        user = form.save(commit=False) if form else user_of(request)
        members.accept(invitation, user)
        auth.login(request, user, settings.AUTHENTICATION_BACKENDS[-1])
        messages.success(request, f"Welcome to {invitation.team}.")
        return redirect("/")
    return render(request, "teams/join.html", {"invitation": invitation, "form": form, "is_member": is_member})


@require_POST
def set_role(request: HttpRequest, pk: int) -> HttpResponse:
    membership = fetch(request, Membership, pk, Role.OWNER)
    refuse_invalid(form := RoleForm(request.POST))
    members.set_role(membership, form.cleaned_data["role"])
    messages.success(request, f"{membership.user} now has the role of {membership.get_role_display().lower()}.")
    return redirect(membership.team)


@require_POST
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    membership = fetch(request, Membership, pk)
    members.remove(membership, user_of(request))
    messages.success(request, f"{membership.user} is no longer in {membership.team}.")
    return redirect("teams") if membership.user == request.user else redirect(membership.team)


@require_POST
@never_cache
def reset_link(request: HttpRequest, pk: int) -> HttpResponse:
    membership = fetch(request, Membership, pk, Role.OWNER)
    link = shareable(request, reset_path_from_owner(membership, user_of(request)))
    return render(request, "teams/link.html", {"team": membership.team, "member": membership.user, "link": link})
