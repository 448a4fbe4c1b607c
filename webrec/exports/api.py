from typing import Any

from django.http import FileResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webrec.catalogue.models import Catalogue
from webrec.exports import exporting
from webrec.exports.models import Format, SceneExport
from webrec.jobs.api import JobSerializer, Waiting, wait_for
from webrec.jobs.models import Job
from webrec.scenes.models import Scene
from webrec.teams.access import user_of
from webrec.teams.api import TeamRowField, TeamRowsViewSet
from webrec.teams.models import Role

A_FILE = {(200, "application/octet-stream"): bytes}


class SceneExportSerializer(serializers.ModelSerializer[SceneExport]):
    job = JobSerializer()

    class Meta:
        model = SceneExport
        fields = ("id", "catalogue", "format", "filters", "name", "job", "size", "scenes", "without_result")


class NewExport(Waiting):
    catalogue = TeamRowField(queryset=Catalogue.objects.all())
    format = serializers.ChoiceField(Format.choices)
    filters = serializers.DictField(
        child=serializers.CharField(max_length=255), default=dict, help_text="Those of `GET scenes/`, such as `batch`."
    )


class ExportViewSet(TeamRowsViewSet):
    queryset = SceneExport.objects.select_related("job").order_by("-id")
    serializer_class = SceneExportSerializer
    filterset_fields = ("catalogue",)
    writing_role = Role.VIEWER

    @extend_schema(request=NewExport, responses={201: SceneExportSerializer})
    def create(self, request: Request) -> Response:
        """Write the results of many scenes to one file, which is kept for a week."""
        given = self.validated(NewExport)
        export = exporting.start(given["catalogue"], given["format"], given["filters"], user_of(request))
        wait_for(Job.objects.filter(pk=export.job_id), given["wait"])
        return Response(self.get_serializer(self.get_queryset().get(pk=export.pk)).data, status=201)

    @extend_schema(responses=A_FILE)
    @action(detail=True)
    def file(self, request: Request, pk: str) -> FileResponse:
        """The file, once its job is done."""
        return exporting.download(self.get_object())


class OneScene(TeamRowsViewSet):
    queryset = Scene.objects.all()

    @extend_schema(
        parameters=[OpenApiParameter("suffix", location=OpenApiParameter.PATH, enum=list(exporting.CONTENT_TYPES))],
        responses=A_FILE,
    )
    def result(self, request: Request, suffix: str, **_: Any) -> FileResponse:
        """Its parts, with people's corrections, as `csv`, `xlsx`, `json`, or drawn on the photo as `jpg`."""
        return exporting.one_scene(self.get_object(), suffix)
