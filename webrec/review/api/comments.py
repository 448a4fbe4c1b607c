from typing import Any

import django_filters
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webrec.review import commenting
from webrec.review.api.base import ReviewRowsViewSet, name_field, pixel_field
from webrec.review.models import Comment
from webrec.scenes.models import Scene
from webrec.teams.access import user_of
from webrec.teams.api import TeamRowField


class CommentSerializer(serializers.ModelSerializer[Comment]):
    scene = TeamRowField(queryset=Scene.objects.all())
    reply_to = TeamRowField(queryset=Comment.objects.all(), required=False, allow_null=True)
    x = pixel_field(required=False, allow_null=True, help_text="Of its pin, in the scene's pixels.")
    y = pixel_field(required=False, allow_null=True)
    author_name = name_field("author.username")
    page = serializers.CharField(source="get_absolute_url", read_only=True)

    class Meta:
        model = Comment
        read_only_fields = ("author", "created_at", "resolved_at", "resolved_by")
        fields = ("id", "scene", "reply_to", "text", "x", "y", "author_name", "page", *read_only_fields)

    def create(self, validated_data: dict[str, Any]) -> Comment:
        return commenting.comment(user=self.context["request"].user, **validated_data)


class CommentFilter(django_filters.FilterSet):
    scene = django_filters.NumberFilter()
    author = django_filters.NumberFilter()
    resolved = django_filters.BooleanFilter("resolved_at", "isnull", exclude=True)


class CommentViewSet(mixins.CreateModelMixin, mixins.DestroyModelMixin, ReviewRowsViewSet):
    """Comments, which may be pinned to a place, and the replies to them."""

    queryset = Comment.objects.select_related("author").order_by("-id")
    serializer_class = CommentSerializer
    filterset_class = CommentFilter

    def perform_destroy(self, instance: Comment) -> None:
        commenting.delete(instance, user_of(self.request))

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def resolve(self, request: Request, pk: str) -> Response:
        commenting.resolve(self.get_object(), user_of(request), True)
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def reopen(self, request: Request, pk: str) -> Response:
        commenting.resolve(self.get_object(), user_of(request), False)
        return self.retrieve(request)
