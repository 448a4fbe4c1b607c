from dataclasses import fields
from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from recognition.measuring import PAGE_KINDS
from webrec.catalogue.models import Catalogue
from webrec.jobs.api import JobSerializer, Waiting, wait_for
from webrec.jobs.models import Job
from webrec.measuring import calibrating, pages
from webrec.measuring.choosing import ScaleChoice
from webrec.measuring.forms import BAR_HELP, DISTANCE_HELP
from webrec.measuring.models import Station
from webrec.teams.access import user_of
from webrec.teams.api import TeamRowField, TeamRowsViewSet
from webrec.trash import deleting


class _Camera(Waiting):
    distance = serializers.FloatField(required=False, help_text=f"In mm. {DISTANCE_HELP}")
    bar = serializers.FloatField(required=False, help_text=BAR_HELP)


class Scaling(_Camera):
    # For the requests that have scenes recognised. With none of these, a scene keeps the choice that it had.
    px_per_mm = serializers.FloatField(required=False, help_text="The scale, if the camera looks straight down.")
    points = serializers.ListField(
        child=serializers.FloatField(),
        min_length=5,
        max_length=5,
        required=False,
        help_text="x and y of two points on the table, in pixels, and their distance in mm.",
    )
    station = TeamRowField(queryset=Station.objects.all(), required=False)
    markers = serializers.BooleanField(
        required=False, help_text="Undo the earlier choice: use markers or, failing those, an automatic station."
    )

    @staticmethod
    def scale_choice(attrs: dict[str, Any]) -> ScaleChoice:
        return ScaleChoice(**{field.name: attrs.get(field.name) for field in fields(ScaleChoice)})


class StationSerializer(serializers.ModelSerializer[Station]):
    job = JobSerializer(read_only=True)
    px_per_mm = serializers.FloatField(source="calibrated.scale.px_per_mm", read_only=True, allow_null=True)

    class Meta:
        model = Station
        read_only_fields = ("catalogue", "calibration", "created_at")
        fields = ("id", "name", "automatic", "job", "px_per_mm", *read_only_fields)


class NewStation(_Camera):
    catalogue = TeamRowField(queryset=Catalogue.objects.all())
    name = serializers.CharField(max_length=100)
    automatic = serializers.BooleanField(default=False)
    photos = serializers.ListField(
        child=serializers.FileField(), min_length=1, help_text="In the first, the markers lie flat on the table."
    )


class StationViewSet(mixins.UpdateModelMixin, mixins.DestroyModelMixin, TeamRowsViewSet):
    queryset = Station.objects.select_related("job").order_by("id")
    serializer_class = StationSerializer
    filterset_fields = ("catalogue",)

    @extend_schema(request=NewStation, responses={201: StationSerializer})
    def create(self, request: Request) -> Response:
        """Calibrate a fixed camera from its photos of the markers."""
        given = self.validated(NewStation)
        station = Station(
            created_by=user_of(request), **{key: given[key] for key in ("catalogue", "name", "automatic")}
        )
        calibrating.add_station(station, given["photos"], given.get("distance"), given.get("bar"))
        wait_for(Job.objects.filter(pk=station.job_id), given["wait"])
        return Response(self.get_serializer(self.get_queryset().get(pk=station.pk)).data, status=201)

    def perform_update(self, serializer: serializers.BaseSerializer[Any]) -> None:
        """Only what was sent, since a worker may be writing the calibration."""
        for name, value in serializer.validated_data.items():
            setattr(serializer.instance, name, value)
        Station.objects.filter(pk=self.kwargs["pk"]).update(**serializer.validated_data)

    def perform_destroy(self, instance: Any) -> None:
        deleting.delete(instance, user_of(self.request))


class MarkersViewSet(viewsets.ViewSet):
    lookup_field = "paper"

    @extend_schema(
        parameters=[OpenApiParameter("paper", str, "path", enum=PAGE_KINDS)],
        responses={(200, "application/pdf"): bytes},
    )
    def retrieve(self, request: Request, paper: str) -> HttpResponse:
        """Markers to print at actual size."""
        return pages.markers(request._request, paper)
