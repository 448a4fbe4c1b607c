from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers, status
from rest_framework.response import Response

from webrec.review.history import Conflict
from webrec.teams.access import Row, require_role, user_of, visible_to
from webrec.teams.api import TeamRowsViewSet
from webrec.teams.models import Role

MOST_AT_ONCE = 2000
LARGEST_ID = 2**63 - 1


class ReviewRowsViewSet(TeamRowsViewSet):
    writing_role = Role.REVIEWER

    def handle_exception(self, exc: Exception) -> Response:
        response = super().handle_exception(exc)
        if isinstance(exc, Conflict):
            response.status_code = status.HTTP_409_CONFLICT
        return response

    def all_of(self, model: type[Row], ids: list[int], field: str) -> QuerySet[Row]:
        """As a TeamRowField with `many`, but in two queries however many there are."""
        user, rows = user_of(self.request), model._default_manager.filter(pk__in=ids)
        if barred := set(ids) - set(visible_to(user, rows, self.writing_role).values_list("pk", flat=True)):
            if row := visible_to(user, rows).filter(pk=min(barred)).first():
                require_role(user, row, self.writing_role)
            raise serializers.ValidationError({field: [f'Invalid pk "{min(barred)}" - object does not exist.']})
        return rows


def ids_field(**options: Any) -> serializers.ListField:
    one = serializers.IntegerField(min_value=1, max_value=LARGEST_ID)
    return serializers.ListField(child=one, max_length=MOST_AT_ONCE, **options)


def name_field(source: str) -> serializers.CharField:
    """The name beside an id that may be null."""
    return serializers.CharField(source=source, read_only=True, allow_null=True)


def pixel_field(**options: Any) -> serializers.FloatField:
    return serializers.FloatField(min_value=-1, max_value=10**6, **options)
