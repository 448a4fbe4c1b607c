"""The bases that keep every endpoint within the caller's teams."""

from typing import Any, cast

from django.db.models import QuerySet
from rest_framework import serializers, viewsets
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request

from webrec.teams.access import require_role, user_of, visible_to
from webrec.teams.models import Role
from webrec.web import validating


class TeamRowsViewSet(viewsets.ReadOnlyModelViewSet[Any]):
    # Members with `reading_role` may read, and those with `writing_role` may change. A docstring here would become
    # the description of every endpoint that lacks its own.
    reading_role = Role.VIEWER
    writing_role = Role.EDITOR
    http_method_names = ["get", "post", "patch", "delete", "head", "options"]  # noqa: RUF012

    def get_queryset(self) -> QuerySet[Any]:
        rows = super().get_queryset()
        if getattr(self, "swagger_fake_view", False):
            return rows.none()
        role = Role.VIEWER if self.detail else self.reading_role
        return visible_to(user_of(self.request), rows, role, many=not self.detail)

    def check_object_permissions(self, request: Request, obj: Any) -> None:
        require_role(user_of(request), obj, self.reading_role if request.method in SAFE_METHODS else self.writing_role)

    def validated(self, serializer: type[serializers.Serializer[Any]]) -> dict[str, Any]:
        given = serializer(data=self.request.data, context=self.get_serializer_context())
        self._validate(given)
        return dict(given.validated_data)

    def get_serializer(self, *args: Any, **kwargs: Any) -> Any:
        serializer = super().get_serializer(*args, **kwargs)
        if "data" in kwargs:
            self._validate(serializer)
        return serializer

    def _validate(self, given: Any) -> None:
        """A program may fetch a row, change it and send all of it back."""
        validating.validate(given, list(self.get_serializer().fields) if self.request.method == "PATCH" else ())


class TeamRowField(serializers.PrimaryKeyRelatedField[Any]):
    """The id of a row in a team where the caller has the view's `writing_role`."""

    def __init__(self, **kwargs: Any) -> None:
        noun = kwargs["queryset"].model._meta.verbose_name
        gone = f"There is no {noun} {{pk_value}}; it may have been deleted."
        super().__init__(pk_field=serializers.IntegerField(), error_messages={"does_not_exist": gone}, **kwargs)

    def get_queryset(self) -> QuerySet[Any]:
        return visible_to(self.context["request"].user, cast(QuerySet[Any], super().get_queryset()))

    def to_internal_value(self, data: Any) -> Any:
        row = super().to_internal_value(data)
        require_role(self.context["request"].user, row, self.context["view"].writing_role)
        return row
