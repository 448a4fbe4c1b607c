from typing import Any

import django_filters
from django.db.models import Prefetch, QuerySet
from django.http import FileResponse, Http404
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from recognition.geometry import FACE_KINDS, zone_strokes
from webrec.catalogue import editing
from webrec.catalogue.listing import PartFilter
from webrec.catalogue.models import NAME_LENGTH, Part, View
from webrec.catalogue.pictures import face_response
from webrec.catalogue.revisions import Earlier, earlier_revisions
from webrec.teams.api import TeamRowField, TeamRowsViewSet


class TagsField(serializers.ListField):
    child = serializers.CharField(max_length=NAME_LENGTH)

    def to_representation(self, data: Any) -> list[str]:
        return [tag.name for tag in data.all()]


def size_field(source: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.FloatField(), source=source, read_only=True, allow_null=True)


class PartSerializer(serializers.ModelSerializer[Part]):
    tags = TagsField(required=False)
    details = serializers.DictField(child=serializers.CharField(allow_blank=True), required=False)
    size_mm = size_field("cover.size_mm")
    holes = serializers.IntegerField(source="cover.holes", read_only=True)

    class Meta:
        model = Part
        read_only_fields = ("catalogue", "views", "created_at", "archived_at", "merged_into")
        fields = (
            "id",
            "name",
            "number",
            "tags",
            "details",
            "reversible",
            "ignore_face",
            "size_mm",
            "holes",
            "thickness",
            "tolerance",
            *read_only_fields,
        )

    def update(self, instance: Part, validated_data: dict[str, Any]) -> Part:
        editing.describe(instance, **validated_data)
        return instance


class EarlierRevisionSerializer(serializers.Serializer[Earlier]):
    id = serializers.IntegerField(source="revision.pk")
    file = serializers.IntegerField(source="source.pk", allow_null=True)
    removed = serializers.BooleanField(help_text="With its view; otherwise a later revision replaced it.")
    size_mm = size_field("revision.size_mm")
    holes = serializers.IntegerField(source="revision.holes")
    created_at = serializers.DateTimeField(source="revision.created_at")


class Merging(serializers.Serializer[None]):
    parts = TeamRowField(queryset=Part.objects.all(), many=True, help_text="Their views join this part.")


class PartViewSet(mixins.UpdateModelMixin, TeamRowsViewSet):
    queryset = Part.objects.with_covers().order_by("id")
    serializer_class = PartSerializer
    filterset_class = PartFilter

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        parts = queryset.prefetch_related("tags", Prefetch("views", View.objects.filter(removed=False)))
        return parts if self.detail else super().filter_queryset(parts)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def archive(self, request: Request, pk: str) -> Response:
        editing.archive(self.get_object().catalogue, Part.objects.filter(pk=pk))
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def restore(self, request: Request, pk: str) -> Response:
        editing.restore(self.get_object().catalogue, Part.objects.filter(pk=pk))
        return self.retrieve(request)

    @extend_schema(responses=EarlierRevisionSerializer(many=True))
    @action(detail=True, filter_backends=[], pagination_class=None)
    def revisions(self, request: Request, pk: str) -> Response:
        """The outlines that it had before its present ones, newest first."""
        return Response(EarlierRevisionSerializer(earlier_revisions(self.get_object()), many=True).data)  # type: ignore[arg-type]

    @extend_schema(request=Merging)
    @action(detail=True, methods=["post"])
    def merge(self, request: Request, pk: str) -> Response:
        editing.merge(self.get_object(), self.validated(Merging)["parts"])
        return self.retrieve(request)


class FaceSerializer(serializers.Serializer[Any]):
    kind = serializers.ChoiceField(FACE_KINDS)
    box = serializers.ListField(
        child=serializers.FloatField(), help_text="The least and greatest x and y that its picture fills."
    )


class ViewSerializer(serializers.ModelSerializer[View]):
    file = serializers.IntegerField(source="source_id", allow_null=True)
    size_mm = size_field("revision.size_mm")
    outline = serializers.DictField(
        source="revision.faceless_outline.to_json", help_text="With its `zones` and `points`, if it has any."
    )
    face = FaceSerializer(source="revision.face", allow_null=True)

    class Meta:
        model = View
        fields = ("id", "part", "file", "revision", "count", "size_mm", "outline", "face")


def point_field() -> serializers.ListField:
    return serializers.ListField(child=serializers.FloatField(), min_length=2, max_length=2)


def points_field() -> serializers.ListField:
    return serializers.ListField(child=point_field())


class StrokeSerializer(serializers.Serializer[None]):
    radius = serializers.FloatField()
    points = points_field()
    erases = serializers.BooleanField(default=False)


class Zoning(serializers.Serializer[None]):
    zones = serializers.ListField(
        child=points_field(),
        required=False,
        help_text="Closed rings that replace its zones. An empty list clears them.",
    )
    strokes = StrokeSerializer(many=True, required=False, help_text="Of a round brush, laid over the zones in turn.")


class Pointing(serializers.Serializer[None]):
    points = serializers.DictField(
        child=point_field(), help_text="x and y by name. They replace its points, and `{}` clears them."
    )


class ViewFilter(django_filters.FilterSet):
    part = django_filters.NumberFilter()
    file = django_filters.NumberFilter("source")


class ViewViewSet(mixins.DestroyModelMixin, TeamRowsViewSet):
    queryset = View.objects.filter(removed=False).select_related("revision")
    serializer_class = ViewSerializer
    filterset_class = ViewFilter

    def perform_destroy(self, instance: Any) -> None:
        editing.remove_view(instance)

    @extend_schema(responses={(200, "image/jpeg"): bytes, (200, "image/png"): bytes})
    @action(detail=True)
    def face(self, request: Request, pk: str) -> FileResponse:
        """The picture of its face. Its rows run the way that y grows."""
        if not (image := self.get_object().revision.face_image):
            raise Http404
        response = face_response(image)
        response.headers["Cache-Control"] = "no-store"  # the view may be revised
        return response

    @extend_schema(request=Zoning)
    @action(detail=True, methods=["post"])
    def zones(self, request: Request, pk: str) -> Response:
        """Change the areas that count neither for recognition nor for the check, in its outline's coordinates."""
        view, given = self.get_object(), self.validated(Zoning)
        editing.change_zones(view, given.get("zones"), zone_strokes(given.get("strokes", ())))
        return self.retrieve(request)

    @extend_schema(request=Pointing)
    @action(detail=True, methods=["post"])
    def points(self, request: Request, pk: str) -> Response:
        """Set the named points that each find reports, in its outline's coordinates. `pick` has a default."""
        editing.change_points(self.get_object(), self.validated(Pointing)["points"])
        return self.retrieve(request)
