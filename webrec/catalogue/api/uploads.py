from typing import Any

import django_filters
from django.db.models import Exists, OuterRef, Prefetch, QuerySet
from django.http import FileResponse, Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from recognition.reading import ImportOptions
from webrec.catalogue import uploading
from webrec.catalogue.models import Catalogue, Part, SourceFile, TableRow, Upload
from webrec.catalogue.outcomes import LIVE_VIEWS, OUTCOMES
from webrec.jobs.api import JobSerializer, Waiting, wait_for
from webrec.jobs.models import Job, State
from webrec.storage.storing import file_response
from webrec.teams.access import user_of
from webrec.teams.api import TeamRowField, TeamRowsViewSet


class TableRowSerializer(serializers.ModelSerializer[TableRow]):
    class Meta:
        model = TableRow
        fields = ("line", "values")


class SourceFileSerializer(serializers.ModelSerializer[SourceFile]):
    job = JobSerializer(allow_null=True)

    class Meta:
        model = SourceFile
        fields = (
            "id",
            "upload",
            "path",
            "kind",
            "digest",
            "duplicate_of",
            "options",
            "job",
            "warning",
            "report",
            "views",
        )


class UploadSerializer(serializers.ModelSerializer[Upload]):
    page = serializers.CharField(source="get_absolute_url", read_only=True)

    class Meta:
        model = Upload
        fields = ("id", "catalogue", "part", "options", "created_at", "page")


class MoreFiles(Waiting):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), default=list)
    paths = serializers.ListField(
        child=serializers.CharField(max_length=2000), default=list, help_text="Each file's path within its folder."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        paths = attrs.pop("paths") or [file.name for file in attrs["files"]]
        if len(paths) != len(attrs["files"]):
            raise serializers.ValidationError({"paths": ["Give one path for each file, or none."]})
        return attrs | {"files": list(zip(paths, attrs["files"], strict=True))}


class LaterFiles(MoreFiles):
    """The form that began the upload can be sent again."""

    catalogue = serializers.IntegerField(read_only=True)
    part = serializers.IntegerField(read_only=True)


class OptionsField(serializers.JSONField):
    def to_internal_value(self, data: Any) -> dict[str, Any]:
        return ImportOptions.from_json(super().to_internal_value(data)).to_json()


class NewOptions(Waiting):
    options = OptionsField(help_text="They replace the former ones.")


class NewUpload(MoreFiles):
    options = OptionsField(default=dict, help_text="How the files are read: layers, colours, unit and so on.")
    catalogue = TeamRowField(queryset=Catalogue.objects.all())
    part = TeamRowField(queryset=Part.objects.live(), default=None, help_text="The files are more views of this part.")
    alike_only = serializers.BooleanField(
        default=False, help_text="With `part`: of several shapes, those that are unlike it become parts of their own."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs["part"] and attrs["part"].catalogue != attrs["catalogue"]:
            raise serializers.ValidationError({"part": ["It is in another catalogue."]})
        return super().validate(attrs)


class UploadViewSet(TeamRowsViewSet):
    queryset = Upload.objects.order_by("-id")
    serializer_class = UploadSerializer
    filterset_fields = ("catalogue",)

    @extend_schema(request=NewUpload, responses={201: UploadSerializer})
    def create(self, request: Request) -> Response:
        """Add model files to a catalogue. Each is read by a job of its own; `/files/?upload=ID` has the outcomes."""
        given = self.validated(NewUpload)
        upload = given["catalogue"].uploads.create(
            part=given["part"], alike_only=given["alike_only"], options=given["options"], created_by=user_of(request)
        )
        return self._take(upload, given, alone=len(given["files"]) == 1)

    @extend_schema(request=LaterFiles, responses={201: UploadSerializer})
    @action(detail=True, methods=["post"])
    def files(self, request: Request, pk: str) -> Response:
        """Add more files to an upload."""
        return self._take(self.get_object(), self.validated(LaterFiles), alone=False)

    @extend_schema(request=NewOptions)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Read all its files again with other options."""
        upload, given = self.get_object(), self.validated(NewOptions)
        uploading.set_upload_options(upload, given["options"])
        wait_for(Job.objects.filter(pk__in=upload.files.values("job")), given["wait"])
        return self.retrieve(request)

    def _take(self, upload: Upload, given: dict[str, Any], alone: bool) -> Response:
        uploading.add_files(upload, given["files"], alone)
        wait_for(Job.objects.filter(pk__in=upload.files.values("job")), given["wait"])
        return Response(UploadSerializer(upload).data, status=201)


class SourceFileFilter(django_filters.FilterSet):
    upload = django_filters.NumberFilter()
    state = django_filters.ChoiceFilter(method="in_state", choices=State.choices)
    outcome = django_filters.ChoiceFilter(method="with_outcome", choices=[(name, name) for name in OUTCOMES])

    def in_state(self, files: QuerySet[SourceFile], name: str, state: str) -> QuerySet[SourceFile]:
        """With a join, SQLite would start from all jobs in that state."""
        return files.filter(Exists(Job.objects.filter(pk=OuterRef("job"), state=state)))

    def with_outcome(self, files: QuerySet[SourceFile], name: str, outcome: str) -> QuerySet[SourceFile]:
        return files.filter(OUTCOMES[outcome])


class SourceFileViewSet(TeamRowsViewSet):
    queryset = SourceFile.objects.select_related("job").prefetch_related(Prefetch("views", LIVE_VIEWS)).order_by("id")
    serializer_class = SourceFileSerializer
    filterset_class = SourceFileFilter

    @extend_schema(request=NewOptions)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Read the file again with options of its own, such as corrections to a photo's outline."""
        source, given = self.get_object(), self.validated(NewOptions)
        uploading.set_file_options(source, given["options"])
        wait_for(Job.objects.filter(pk=source.job_id), given["wait"])
        return self.retrieve(request)

    @extend_schema(responses=dict)
    @action(detail=True)
    def preview(self, request: Request, pk: str) -> Response:
        """Its lines, shapes, strays and gaps, as SVG paths."""
        if sketch := self.get_object().read_sketch():
            return Response(sketch)
        raise Http404

    @extend_schema(responses={(200, "image/jpeg"): bytes})
    @action(detail=True)
    def image(self, request: Request, pk: str) -> FileResponse:
        """A photo of a part, upright and without metadata."""
        return file_response(self.get_object().preview, "image/jpeg")

    @extend_schema(responses=TableRowSerializer(many=True))
    @action(detail=True, filter_backends=[])
    def unmatched(self, request: Request, pk: str) -> Response:
        """The rows of a table that have matched no part."""
        rows = self.paginate_queryset(self.get_object().unmatched_rows.order_by("line"))
        return self.get_paginated_response(TableRowSerializer(rows, many=True).data)
