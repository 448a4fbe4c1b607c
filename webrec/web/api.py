"""What all endpoints share: paging, filters and the error format."""

import json
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.db import models
from django.http import Http404
from django_filters import rest_framework as filters
from rest_framework import exceptions
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.pagination import PageNumberPagination
from rest_framework.parsers import JSONParser
from rest_framework.response import Response

from recognition import InputError
from webrec.web.paging import Paginator
from webrec.web.validating import refuse_misspelt_filters


class Pagination(PageNumberPagination):
    django_paginator_class = Paginator
    page_size = 50
    page_size_query_param = "page_size"
    max_page_size = 500


class Parser(JSONParser):
    """JSON can spell half of a character, and infinity as 1e999, which no database stores and no answer can repeat."""

    def parse(self, *arguments: Any, **options: Any) -> Any:
        try:
            json.dumps(data := super().parse(*arguments, **options), ensure_ascii=False, allow_nan=False).encode()
        except UnicodeEncodeError as error:
            raise exceptions.ParseError("The JSON holds half of a surrogate pair.") from error
        except ValueError as error:
            raise exceptions.ParseError("The JSON holds a number that is too large.") from error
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

    def filter_queryset(self, request: Any, queryset: Any, view: Any) -> Any:
        if not view.detail and (filterset := self.get_filterset_class(view, queryset)):
            refuse_misspelt_filters(request.query_params, [*filterset.base_filters, "page", "page_size"])
        return super().filter_queryset(request, queryset, view)


def handle_error(error: Exception, context: dict[str, Any]) -> Response | None:
    """Every error is `{"detail": text}`, with `"fields"` too where particular fields are at fault."""
    from rest_framework.views import exception_handler  # that module reads the settings that name this one

    if isinstance(error, InputError | SuspiciousOperation):
        error = exceptions.ParseError(str(error))
    elif isinstance(error, Http404):
        error = exceptions.NotFound("It does not exist, or has been deleted.")
    response = exception_handler(error, context)
    if response is not None and isinstance(error, exceptions.ValidationError):
        fields = error.detail if isinstance(error.detail, dict) else {"non_field_errors": error.detail}
        detail = " ".join(_described(str(name), faults) for name, faults in fields.items())
        response.data = {"detail": detail, "fields": fields}
    return response


def _described(name: str, faults: Any) -> str:
    """The first of a field's faults, after its path, such as `lines.quantity`."""
    if isinstance(faults, list):
        return _described(name, next(fault for fault in faults if fault))
    if isinstance(faults, dict):
        key, inner = next(iter(faults.items()))
        return _described(name if str(key).isdecimal() or key == "non_field_errors" else f"{name}.{key}", inner)
    return str(faults) if name == "non_field_errors" else f"{name}: {faults}"
