from typing import Any

from django.http import FileResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from recognition.reading import MM_PER_UNIT
from webrec.catalogue import editing
from webrec.catalogue.exporting import download_response, start_export
from webrec.catalogue.models import Catalogue, Export
from webrec.catalogue.status import status_of
from webrec.jobs.api import JobSerializer, Waiting, wait_for
from webrec.jobs.models import Job
from webrec.teams.access import require_role, user_of
from webrec.teams.api import TeamRowField, TeamRowsViewSet
from webrec.teams.models import Role, Team
from webrec.trash import deleting


class CatalogueSerializer(serializers.ModelSerializer[Catalogue]):
    team = TeamRowField(queryset=Team.objects.all(), required=False, help_text="Needed only if you edit in several.")

    class Meta:
        model = Catalogue
        fields = ("id", "team", "name", "description", "thickness", "tolerance", "active_index", "created_at")
        read_only_fields = ("active_index",)

    def create(self, validated_data: dict[str, Any]) -> Catalogue:
        if "team" not in validated_data:
            teams = self.context["request"].user.edits_in
            if len(teams) != 1:
                raise serializers.ValidationError({"team": ["Name a team in which you are an editor."]})
            validated_data["team_id"] = teams[0]
        return super().create(validated_data)

    def update(self, instance: Catalogue, validated_data: dict[str, Any]) -> Catalogue:
        if validated_data.pop("team", instance.team) != instance.team:
            raise serializers.ValidationError({"team": ["A catalogue cannot move; export it and import it there."]})
        Catalogue.objects.filter(pk=instance.pk).update(**validated_data)
        instance.refresh_from_db()
        return instance


class StatusSerializer(serializers.Serializer[Any]):
    files_unread = serializers.IntegerField()
    training = serializers.BooleanField()
    changes = serializers.DictField(
        child=serializers.IntegerField(), help_text="Parts that are new, changed and removed since the active index."
    )


class ChosenParts(serializers.Serializer[None]):
    parts = serializers.ListField(child=serializers.IntegerField(min_value=1, max_value=2**62), max_length=20_000)


class UnitChange(ChosenParts):
    unit = serializers.ChoiceField(list(MM_PER_UNIT))


class PartsChange(ChosenParts):
    change = serializers.ChoiceField(["archive", "restore", *editing.SWITCHINGS])


CHANGED = inline_serializer("Changed", {"changed": serializers.IntegerField()})


class ExportSerializer(serializers.ModelSerializer[Export]):
    job = JobSerializer()

    class Meta:
        model = Export
        fields = ("catalogue", "job")


class CatalogueViewSet(mixins.CreateModelMixin, mixins.UpdateModelMixin, mixins.DestroyModelMixin, TeamRowsViewSet):
    queryset = Catalogue.objects.order_by("id")
    serializer_class = CatalogueSerializer
    filterset_fields = ("name",)

    def perform_destroy(self, instance: Any) -> None:
        require_role(user_of(self.request), instance, Role.OWNER)
        deleting.delete(instance, user_of(self.request), Role.OWNER)

    @extend_schema(responses=StatusSerializer)
    @action(detail=True)
    def status(self, request: Request, pk: str) -> Response:
        return Response(StatusSerializer(status_of(self.get_object())).data)

    @extend_schema(request=UnitChange, responses=CHANGED)
    @action(detail=True, methods=["post"])
    def unit(self, request: Request, pk: str) -> Response:
        """Say what unit the drawings of these parts are really in."""
        catalogue, given = self.get_object(), self.validated(UnitChange)
        parts = catalogue.parts.filter(pk__in=given["parts"])
        return Response({"changed": editing.set_unit(catalogue, parts, given["unit"])})

    @extend_schema(request=PartsChange, responses=CHANGED)
    @action(detail=True, methods=["post"])
    def parts(self, request: Request, pk: str) -> Response:
        """Archive or restore many parts, or say whether they can lie turned over and whether their faces count."""
        catalogue, given = self.get_object(), self.validated(PartsChange)
        parts = catalogue.parts.filter(pk__in=given["parts"])
        if act := {"archive": editing.archive, "restore": editing.restore}.get(given["change"]):
            return Response({"changed": act(catalogue, parts)})
        return Response({"changed": editing.switch(catalogue, parts, *editing.SWITCHINGS[given["change"]])})

    @extend_schema(responses={200: {"type": "array", "items": {"type": "string"}}})
    @action(detail=True)
    def tags(self, request: Request, pk: str) -> Response:
        """Those of all its parts."""
        return Response(list(self.get_object().tag_names().values()))

    @extend_schema(request=Waiting, responses=ExportSerializer)
    @action(detail=True, methods=["post"])
    def export(self, request: Request, pk: str) -> Response:
        """Pack the catalogue into a ZIP. Uploading that to another catalogue imports it."""
        catalogue, seconds = self.get_object(), self.validated(Waiting)["wait"]
        export = start_export(catalogue, user_of(request))
        wait_for(Job.objects.filter(pk=export.job_id), seconds)
        export.job.refresh_from_db()
        return Response(ExportSerializer(export).data)

    @extend_schema(responses={(200, "application/zip"): bytes})
    @export.mapping.get
    def download(self, request: Request, pk: str) -> FileResponse:
        """The latest export, once its job is done."""
        catalogue = self.get_object()
        require_role(user_of(request), catalogue, Role.EDITOR)
        return download_response(get_object_or_404(Export, catalogue=catalogue))
