"""The link that makes an installation's first account. It stops working once there is one."""

from datetime import timedelta

from django.core import signing
from django.db import transaction
from django.urls import reverse

from recognition import InputError
from webrec.teams.models import Membership, Role, Team, User

LINK_LIFETIME = timedelta(days=1)
_SALT = "first account"


def first_team() -> Team:
    """It is made before its owner, so that the demo can be ready when they arrive."""
    return Team.objects.order_by("id").first() or Team.objects.create(name="My team")


def first_account_path() -> str | None:
    if User.objects.exists():
        return None
    return reverse("first-account", args=[signing.TimestampSigner(salt=_SALT).sign(str(first_team().pk))])


def team_to_claim(key: str) -> Team | None:
    try:
        team_id = signing.TimestampSigner(salt=_SALT).unsign(key, max_age=LINK_LIFETIME)
    except signing.BadSignature:
        return None
    return None if User.objects.exists() else Team.objects.filter(pk=team_id).first()


@transaction.atomic
def claim(team: Team, user: User, team_name: str) -> None:
    Team.objects.filter(pk=team.pk).update(name=team_name)  # also makes a second claim wait for this one
    if User.objects.exists():
        raise InputError("The first account has been made already; sign in.")
    user.save()
    Membership.objects.create(team=team, user=user, role=Role.OWNER)
