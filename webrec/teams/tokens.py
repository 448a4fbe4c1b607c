"""API tokens."""

import hashlib
import secrets

from drf_spectacular.authentication import TokenScheme
from rest_framework import authentication, exceptions

from webrec.teams.models import Token, User


def issue_token(user: User, name: str) -> str:
    """Returns the secret, which cannot be looked up later."""
    secret = "webrec_" + secrets.token_urlsafe(32)
    Token.objects.create(user=user, name=name, digest=_digest(secret))
    return secret


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


class TokenAuthentication(authentication.TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        token = Token.objects.select_related("user").filter(digest=_digest(key), user__is_active=True).first()
        if token is None:
            raise exceptions.AuthenticationFailed("The token is unknown or revoked; make one on the account page.")
        return token.user, token


class BearerScheme(TokenScheme):
    target_class = "webrec.teams.tokens.TokenAuthentication"
