from typing import Any

from rest_framework import serializers, status
from rest_framework.response import Response

from webrec.review.history import Conflict
from webrec.teams.api import TeamRowsViewSet
from webrec.teams.models import Role


class ReviewRowsViewSet(TeamRowsViewSet):
    writing_role = Role.REVIEWER

    def handle_exception(self, exc: Exception) -> Response:
        response = super().handle_exception(exc)
        if isinstance(exc, Conflict):
            response.status_code = status.HTTP_409_CONFLICT
        return response


def name_field(source: str) -> serializers.CharField:
    """The name beside an id that may be null."""
    return serializers.CharField(source=source, read_only=True, allow_null=True)


def pixel_field(**options: Any) -> serializers.FloatField:
    return serializers.FloatField(min_value=-1, max_value=10**6, **options)
