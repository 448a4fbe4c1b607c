"""API tokens."""

import hashlib
import secrets
from datetime import timedelta

from django.utils import timezone
from drf_spectacular.authentication import TokenScheme
from rest_framework import authentication, exceptions

from webrec.teams.models import Token, User


def issue_token(user: User, name: str) -> str:
    """Returns the secret, which cannot be looked up later."""
    secret = "webrec_" + secrets.token_urlsafe(32)
    Token.objects.create(user=user, name=name, digest=digest_of(secret))
    return secret


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


class TokenAuthentication(authentication.TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        token = Token.objects.select_related("user").filter(digest=digest_of(key), user__is_active=True).first()
        if token is None:
            raise exceptions.AuthenticationFailed("The token is unknown or revoked; make one on the account page.")
        if token.used_at is None or timezone.now() - token.used_at > timedelta(minutes=1):
            Token.objects.filter(pk=token.pk).update(used_at=timezone.now())
        return token.user, token


class BearerScheme(TokenScheme):
    target_class = "webrec.teams.tokens.TokenAuthentication"
