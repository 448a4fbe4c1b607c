"""Links that set a new password. They come by mail or, where there is no mail server, from an owner."""

from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.core.exceptions import PermissionDenied
from django.urls import reverse
from django.utils.encoding import force_bytes
from django.utils.http import urlsafe_base64_encode

from webrec.teams.models import Membership, Role, User


class ResetTokens(PasswordResetTokenGenerator):
    """A link also lapses when its user's teams or their owners change, and with them the right to have made it."""

    def _make_hash_value(self, user: User, timestamp: int) -> str:
        owners = Membership.objects.filter(team__memberships__user=user.pk, role=Role.OWNER).order_by("id")
        return f"{super()._make_hash_value(user, timestamp)}{list(owners.values_list('team', 'user'))}"


reset_tokens = ResetTokens()


def reset_path(user: User) -> str:
    return reverse("reset-password", args=[urlsafe_base64_encode(force_bytes(user.pk)), reset_tokens.make_token(user)])


def reset_path_from_owner(membership: Membership, owner: User) -> str:
    """Whoever holds the link can become that member, so it must open no team that the owner lacks."""
    if not set(membership.user.roles) <= set(owner.owns):
        raise PermissionDenied(
            f"{membership.user} is also in a team that you do not own. "
            "Whoever runs the server can set a new password with “webrec password”."
        )
    return reset_path(membership.user)
