"""Who is in a team: invitations, roles and leaving."""

import secrets
from datetime import timedelta

from django.apps import apps
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from recognition import InputError
from webrec.teams.access import require_role
from webrec.teams.models import Invitation, Membership, Role, Team, User
from webrec.teams.tokens import digest_of

INVITATION_LIFETIME = timedelta(days=7)


@transaction.atomic
def found_team(founder: User, name: str) -> Team:
    """Only for owners, since whoever has a team can invite people into the installation."""
    if not founder.owns:
        raise PermissionDenied("Only someone who owns a team can start another.")
    team = Team.objects.create(name=name)
    team.memberships.create(user=founder, role=Role.OWNER)
    founder.roles[team.pk] = Role.OWNER
    return team


def invite(team: Team, role: int, note: str, owner: User) -> tuple[Invitation, str]:
    """Also returns the path of its link, which cannot be looked up later."""
    key, now = secrets.token_urlsafe(24), timezone.now()
    team.invitations.filter(expires_at__lte=now).delete()
    invitation = team.invitations.create(
        role=role, note=note, digest=digest_of(key), created_by=owner, expires_at=now + INVITATION_LIFETIME
    )
    return invitation, reverse("join", args=[key])


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now()).order_by("-id")


def invitation_for(key: str) -> Invitation | None:
    return open_invitations().select_related("team").filter(digest=digest_of(key)).first()


@transaction.atomic
def accept(invitation: Invitation, user: User) -> None:
    """The user may be unsaved. Deleting the invitation claims it, so that two people cannot both use it."""
    if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        raise InputError("This invitation has just been used or withdrawn; ask for a new one.")
    if user.pk is None:
        user.save()
    Membership.objects.get_or_create(team=invitation.team, user=user, defaults={"role": invitation.role})


@transaction.atomic
def set_role(membership: Membership, role: int) -> None:
    _step_down(membership, role)
    membership.role = role
    membership.save(update_fields=["role"])


@transaction.atomic
def remove(membership: Membership, by: User) -> None:
    """Owners remove anyone, and anyone may leave. What the member has done stays under their name."""
    if membership.user_id != by.pk:
        require_role(by, membership, Role.OWNER)
    _step_down(membership, 0)
    membership.delete()


def _step_down(membership: Membership, role: int) -> None:
    team = Team.objects.select_for_update().get(pk=membership.team_id)  # so that two owners cannot both go
    if role < Role.OWNER:
        if list(team.memberships.filter(role=Role.OWNER)) == [membership]:
            raise InputError(f"{team} needs an owner; make someone else one first.")
        team.invitations.filter(created_by=membership.user_id).delete()  # or they could let themselves back in
    if role < Role.REVIEWER:
        scenes = apps.get_model("scenes", "Scene").objects  # by name, since that app builds on this one
        held = scenes.filter(catalogue__team=team, assignee=membership.user_id)
        held.exclude(status="signed-off").update(assignee=None)
