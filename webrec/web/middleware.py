import logging
from collections.abc import Callable

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.utils.deprecation import MiddlewareMixin

from recognition import InputError
from webrec.storage.faults import has_room_for_upload
from webrec.web.errors import disk_full
from webrec.web.responses import UNSENT, Refusal, redirect_back

logger = logging.getLogger(__name__)

View = Callable[[HttpRequest], HttpResponse]

POLICY = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"


def content_security_policy(get_response: View) -> View:
    def add_policy(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return add_policy


def secure_cookies(get_response: View) -> View:
    """By the request, not by a setting: with `--lan`, one process serves HTTPS there and plain HTTP on 127.0.0.1."""

    def mark_cookies(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if request.is_secure():
            for cookie in response.cookies.values():
                cookie["secure"] = True
        return response

    return mark_cookies


class Refusals(MiddlewareMixin):
    """Shows why an action was refused where it was asked for: in its dialog, which stays open, or else on its page."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if request.method != "POST" or not isinstance(exception, InputError):
            return None
        if _is_from_dialog(request):
            return JsonResponse({"refusal": str(exception)})
        messages.error(request, str(exception), UNSENT)
        return Refusal(redirect_back(request)["Location"])

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        """A script that followed the redirect would use up the messages for the next page."""
        if _is_from_dialog(request) and isinstance(response, HttpResponseRedirect):
            return JsonResponse({"location": response.url})
        return response


def _is_from_dialog(request: HttpRequest) -> bool:
    """static/js/submitting.js sends these."""
    return "X-Dialog" in request.headers


class DiskReserve(MiddlewareMixin):
    """Refuses uploads while the disk is nearly full."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        if request.content_type == "multipart/form-data":
            size = request.headers.get("Content-Length", "")
            if not has_room_for_upload(int(size) if size.isdecimal() else 0):
                logger.error("An upload was refused: the disk that holds %s is nearly full.", settings.DATA_DIR)
                return disk_full(request)
        return None
