"""What all endpoints share: paging, filters and the error format."""

import json
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.db import models
from django_filters import rest_framework as filters
from rest_framework import exceptions
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.pagination import PageNumberPagination
from rest_framework.parsers import JSONParser
from rest_framework.response import Response

from recognition.errors import InputError
from webrec.paging import Paginator


class Pagination(PageNumberPagination):
    django_paginator_class = Paginator
    page_size = 50
    page_size_query_param = "page_size"
    max_page_size = 500


class Parser(JSONParser):
    """JSON can spell half of a character, which no database stores and no answer can repeat."""

    def parse(self, *arguments: Any, **options: Any) -> Any:
        try:
            json.dumps(data := super().parse(*arguments, **options), ensure_ascii=False).encode()
        except UnicodeEncodeError as error:
            raise exceptions.ParseError("The JSON holds half of a surrogate pair.") from error
        except RecursionError as error:
            raise exceptions.ParseError("The JSON is nested too deeply.") from error
        return data


class Negotiation(DefaultContentNegotiation):
    """An endpoint that answers with a file must not turn away a client that accepts only that file's type."""

    def select_renderer(self, request: Any, renderers: Any, format_suffix: str | None = None) -> Any:
        try:
            return super().select_renderer(request, renderers, format_suffix)
        except exceptions.NotAcceptable:
            return renderers[0], renderers[0].media_type


class _FilterSet(filters.FilterSet):
    # A choice among rows would tell an outsider which ids exist.
    FILTER_DEFAULTS = filters.FilterSet.FILTER_DEFAULTS | {models.ForeignKey: {"filter_class": filters.NumberFilter}}


class Filtering(filters.DjangoFilterBackend):
    filterset_base = _FilterSet


def handle_error(error: Exception, context: dict[str, Any]) -> Response | None:
    """Every error is `{"detail": text}`, with `"fields"` too where particular fields are at fault."""
    from rest_framework.views import exception_handler  # that module reads the settings that name this one

    if isinstance(error, InputError | SuspiciousOperation):
        error = exceptions.ParseError(str(error))
    response = exception_handler(error, context)
    if response is not None and isinstance(error, exceptions.ValidationError):
        fields = error.detail if isinstance(error.detail, dict) else {"non_field_errors": error.detail}
        detail = " ".join(f"{name}: {_first_message(faults)}" for name, faults in fields.items())
        response.data = {"detail": detail, "fields": fields}
    return response


def _first_message(faults: Any) -> str:
    if isinstance(faults, dict):
        return _first_message(list(faults.values()))
    return _first_message(next(fault for fault in faults if fault)) if isinstance(faults, list) else str(faults)
