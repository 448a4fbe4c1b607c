"""How often anyone may ask, and how much they may send."""

import math
import re
from typing import Any

from django.conf import settings
from django.db import DataError
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin
from rest_framework.throttling import UserRateThrottle

from webrec.teams.throttling import address_of
from webrec.web.errors import error_response, is_for_api, too_many_requests

ANONYMOUS_SHARE = 0.2  # of the rate; the sign-in page and the health check are all that there is to ask for


class Rate(UserRateThrottle):
    """Endpoints call it once they have read the token, and `Limits` calls it for pages."""

    rate = "0/minute"

    def allow_request(self, request: Any, view: Any) -> bool:
        share = 1 if request.user.is_authenticated else ANONYMOUS_SHARE
        self.num_requests = math.ceil(settings.REQUESTS_PER_MINUTE * share)
        return not self.num_requests or super().allow_request(request, view)

    def get_ident(self, request: Any) -> str:
        return str(address_of(request))


class Limits(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        """This comes before its body is parsed."""
        length = request.headers.get("Content-Length", "")
        if length.isdecimal() and int(length) > (limit := _largest_body(request)):
            cause = f"The request has {int(length) / 2**20:,.1f} MB, over the limit of {limit / 2**20:,.1f} MB"
            return error_response(request, 413, "Too large", f"{cause}; send less at a time.")
        if not is_for_api(request) and not (rate := Rate()).allow_request(request, None):
            seconds = math.ceil(rate.wait() or 1)
            return too_many_requests(request, f"Try again in {seconds} seconds.", seconds)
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
