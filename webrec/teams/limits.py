"""How often anyone may ask, and how much they may send."""

import math
import re
import time

from django.conf import settings
from django.core.cache.backends.locmem import LocMemCache
from django.db import DataError
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from webrec.errors import error_response, is_for_api
from webrec.teams.throttling import address_of

ANONYMOUS_SHARE = 0.2  # of the rate; the sign-in page and the health check are all that there is to ask for

# Each process counts for itself, so that no request waits for, or fails with, a shared store.
counts = LocMemCache("requests", {"TIMEOUT": 60, "OPTIONS": {"MAX_ENTRIES": 20_000}})


def seconds_to_wait(request: HttpRequest) -> int:
    """Count the request against its user's minute, or its address's. 0 lets it through."""
    if not (allowed := settings.REQUESTS_PER_MINUTE):
        return 0
    if not request.user.is_authenticated:
        allowed = math.ceil(allowed * ANONYMOUS_SHARE)
    minute, second = divmod(int(time.time()), 60)
    key = f"{minute}:{request.user.pk or address_of(request)}"
    counts.add(key, 0)
    return 60 - second if counts.incr(key) > allowed else 0


class ApiRate(BaseThrottle):
    """The API is counted here and not in the middleware, which runs before a token has been read."""

    def allow_request(self, request: Request, view: object) -> bool:
        self.seconds = seconds_to_wait(request)
        return not self.seconds

    def wait(self) -> int:
        return self.seconds


class Limits(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        """This comes before its body is parsed."""
        length = request.headers.get("Content-Length", "")
        if length.isdecimal() and int(length) > (limit := _largest_body(request)):
            cause = f"The request has {int(length) / 2**20:,.1f} MB, over the limit of {limit / 2**20:,.1f} MB"
            return error_response(request, 413, "Too large", f"{cause}; send less at a time.")
        if not is_for_api(request) and (seconds := seconds_to_wait(request)):
            response = error_response(request, 429, "Too many requests", f"Try again in {seconds} seconds.")
            response.headers["Retry-After"] = str(seconds)
            return response
        return None

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        """Any id or text in a request can reach the database, and each database has values that it cannot take."""
        if isinstance(exception, OverflowError) and "SQLite INTEGER" in str(exception):
            return error_response(request, 400, "Bad request", "A number in the request is too large.")
        if isinstance(exception, DataError) and re.search(r"NUL|\\u0000", str(exception)):
            return error_response(request, 400, "Bad request", "Text in the request holds a null character.")
        return None


def _largest_body(request: HttpRequest) -> int:
    """Only files, which go to disk and not to memory, may be large."""
    has_files = request.content_type == "multipart/form-data" and (is_for_api(request) or request.user.is_authenticated)
    return int(settings.MAX_UPLOAD_BYTES if has_files else settings.DATA_UPLOAD_MAX_MEMORY_SIZE)
