"""Log lines that carry the id of the job they belong to, and no secrets."""

import logging
import re
from contextvars import ContextVar
from urllib.parse import unquote

from django.conf import settings

job_id: ContextVar[int | None] = ContextVar("job_id", default=None)

HIDDEN = "[hidden]"
_SHORTEST_SECRET = 8  # a shorter one, such as "webrec", would blot out ordinary words
_SECRET_FORMS = re.compile(r"(?<=:)[^/\s:@]+(?=@[\w\[])|\bwebrec_[\w-]{43}")  # a URL's password; an API token


def without_secrets(text: str) -> str:
    for secret in [*settings.SECRETS, *map(unquote, settings.SECRETS)]:
        text = text.replace(secret, HIDDEN) if len(secret) >= _SHORTEST_SECRET else text
    return _SECRET_FORMS.sub(HIDDEN, text)


class Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        record.job = f"job {job_id.get()}: " if job_id.get() else ""
        text = super().format(record)
        # The links for a first account, an invitation and a new password hold their secret in the path.
        route = getattr(getattr(record, "request", None), "resolver_match", None)
        for value in route.kwargs.values() if route else ():
            if isinstance(value, str) and len(value) >= _SHORTEST_SECRET and not value.isdecimal():
                text = text.replace(value, HIDDEN)
        return without_secrets(text)
