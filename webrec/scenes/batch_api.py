from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import mixins, serializers as fields
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webrec.jobs.api import wait_for
from webrec.jobs.models import Job
from webrec.scenes import requesting, serializers, unpacking
from webrec.scenes.models import Archive, Batch, Scene
from webrec.teams.access import require_role, user_of
from webrec.teams.api import TeamRowsViewSet
from webrec.teams.models import Role
from webrec.trash import deleting


def _recognitions_of(scenes: QuerySet[Scene]) -> QuerySet[Job]:
    return Job.objects.filter(pk__in=scenes.values("recognition__job"))


class BatchViewSet(mixins.CreateModelMixin, mixins.UpdateModelMixin, mixins.DestroyModelMixin, TeamRowsViewSet):
    queryset = Batch.objects.order_by("-id")
    serializer_class = serializers.BatchSerializer
    filterset_fields = ("catalogue", "name")
    writing_role = Role.REVIEWER

    def paginate_queryset(self, queryset: Any) -> Any:
        Batch.count_scenes(page := super().paginate_queryset(queryset) or [])
        return page

    def perform_destroy(self, instance: Any) -> None:
        require_role(user_of(self.request), instance, Role.EDITOR)
        deleting.delete(instance, user_of(self.request))

    @extend_schema(request=serializers.MoreScenes, responses={201: serializers.SceneSummarySerializer(many=True)})
    @action(detail=True, methods=["post"], pagination_class=None, filter_backends=[])
    def scenes(self, request: Request, pk: str) -> Response:
        """Add scenes. One that the batch has already, by path and content, is not added again."""
        batch, given = self.get_object(), self.validated(serializers.MoreScenes)
        planned = requesting.plan(batch.catalogue, given["options"], user_of(request))
        added = requesting.add_folder(batch, list(zip(given["paths"], given["images"], strict=True)), planned)
        scenes = Scene.objects.filter(pk__in=[scene.pk for scene in added]).select_related("recognition__job")
        wait_for(_recognitions_of(scenes), given["wait"])
        return Response(serializers.SceneSummarySerializer(scenes.order_by("id"), many=True).data, status=201)

    @extend_schema(
        request=serializers.Searching, responses=inline_serializer("Started", {"scenes": fields.IntegerField()})
    )
    @action(detail=True, methods=["post"])
    def recognize(self, request: Request, pk: str) -> Response:
        """Recognise again all its scenes that are not signed off."""
        batch, given = self.get_object(), self.validated(serializers.Searching)
        count = requesting.recognize_batch(batch, requesting.plan(batch.catalogue, given["options"], user_of(request)))
        wait_for(_recognitions_of(batch.scenes.all()), given["wait"])
        return Response({"scenes": count})


class ArchiveViewSet(TeamRowsViewSet):
    queryset = Archive.objects.select_related("job").order_by("-id")
    serializer_class = serializers.ArchiveSerializer
    filterset_fields = ("batch",)
    writing_role = Role.REVIEWER

    @extend_schema(request=serializers.NewArchive, responses={201: serializers.ArchiveSerializer})
    def create(self, request: Request) -> Response:
        """Add the images in a ZIP to a batch. `wait` waits for their recognitions too."""
        given = self.validated(serializers.NewArchive)
        batch = given["batch"]
        planned = requesting.plan(batch.catalogue, given["options"], user_of(request))
        archive = unpacking.add_archive(batch, given["file"], planned)
        wait_for(Job.objects.filter(pk=archive.job_id) | _recognitions_of(batch.scenes.all()), given["wait"])
        return Response(self.get_serializer(self.get_queryset().get(pk=archive.pk)).data, status=201)
