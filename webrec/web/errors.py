"""Errors that arise outside any view: a page for people, and the API's one format for programs."""

import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views import defaults

from webrec.storage.faults import DATABASE_ERRORS, DISK_FULL, is_disk_full


def is_for_api(request: HttpRequest) -> bool:
    return request.path_info.startswith("/api/") and request.path_info != "/api/docs/"


def error_response(request: HttpRequest, status: int, title: str, detail: str) -> HttpResponse:
    if is_for_api(request):
        return JsonResponse({"detail": detail}, status=status)
    return HttpResponse(render_to_string("refused.html", {"title": title, "detail": detail}), status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    detail = "The request is malformed or too large, or names a host that is not in WEBREC_ALLOWED_HOSTS."
    return error_response(request, 400, "Bad request", detail)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if is_for_api(request):
        return JsonResponse({"detail": "There is no such endpoint; /api/docs/ lists them."}, status=404)
    return defaults.page_not_found(request, exception)


def too_many_requests(request: HttpRequest, detail: str, seconds: int) -> HttpResponse:
    response = error_response(request, 429, "Too many requests", detail)
    response.headers["Retry-After"] = str(seconds)
    return response


def disk_full(request: HttpRequest) -> HttpResponse:
    return error_response(request, 507, "The disk is full", DISK_FULL)


def server_error(request: HttpRequest) -> HttpResponse:
    if (error := sys.exception()) and is_disk_full(error):
        return disk_full(request)
    if isinstance(error, DATABASE_ERRORS):
        return error_response(request, 503, "Not available", "The database is not answering. Try again in a moment.")
    if is_for_api(request):
        return JsonResponse({"detail": "An unexpected error stopped it. The server's log has the details."}, status=500)
    return defaults.server_error(request)
