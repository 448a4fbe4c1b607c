from typing import Any

import django_filters
from django.db.models import Prefetch, QuerySet
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webrec.catalogue.api.parts import PartSerializer
from webrec.jobs import lifecycle
from webrec.jobs.api import Waiting, wait_for
from webrec.jobs.models import Job
from webrec.scenes import patterns, pictures, requesting, serializers
from webrec.scenes.listing import SceneFilter
from webrec.scenes.models import Candidate, Detection, Explanation, Recognition, Rejection, Scene
from webrec.teams.access import require_role, user_of
from webrec.teams.api import TeamRowsViewSet
from webrec.teams.models import Role
from webrec.trash import deleting

_DETECTIONS = Detection.objects.select_related("part").prefetch_related(
    Prefetch("weighed", Candidate.objects.select_related("part"))
)
_RECOGNITIONS = Recognition.objects.select_related("job").order_by("-id")
_WITH_RESULTS = _RECOGNITIONS.prefetch_related(
    Prefetch("detections", _DETECTIONS), Prefetch("rejected", Rejection.objects.select_related("part"))
)


class SceneViewSet(mixins.DestroyModelMixin, TeamRowsViewSet):
    queryset = Scene.objects.order_by("-id")
    filterset_class = SceneFilter
    writing_role = Role.REVIEWER

    def get_queryset(self) -> QuerySet[Any]:
        if self.action in ("preview", "pattern", "destroy"):
            return super().get_queryset()
        recognitions = _RECOGNITIONS if self.action == "list" else _WITH_RESULTS
        return super().get_queryset().prefetch_related(Prefetch("recognition", recognitions))

    def get_serializer_class(self) -> type[serializers.SceneSummarySerializer]:
        return serializers.SceneSummarySerializer if self.action == "list" else serializers.SceneSerializer

    @extend_schema(request=serializers.NewScene, responses={201: serializers.SceneSerializer})
    def create(self, request: Request) -> Response:
        """Add one scene and have it recognised. With `wait`, the answer holds the result."""
        given, user = self.validated(serializers.NewScene), user_of(request)
        planned = requesting.plan(given["catalogue"], given["options"], user)
        batch = given["batch"] or requesting.batch_of_the_day(given["catalogue"])
        [scene] = requesting.add_scenes(batch, [given["image"]], planned, lifecycle.single_queue_for(user))
        wait_for(Job.objects.filter(pk__in=scene.recognitions.values("job")), given["wait"])
        return Response(self.get_serializer(get_object_or_404(self.get_queryset(), pk=scene.pk)).data, status=201)

    @extend_schema(responses={(200, "image/jpeg"): bytes})
    @action(detail=True)
    def preview(self, request: Request, pk: str) -> FileResponse:
        """The photo, upright and without metadata, once it has been recognised."""
        return pictures.response(self.get_object(), "preview")

    @extend_schema(request=serializers.NewPattern, responses={201: PartSerializer})
    @action(detail=True, methods=["post"])
    def pattern(self, request: Request, pk: str) -> Response:
        """Make a box of the photo a part of its catalogue, which the next training takes in. It needs an editor."""
        require_role(user := user_of(request), scene := self.get_object(), Role.EDITOR)
        part = patterns.make_pattern(scene, user=user, **self.validated(serializers.NewPattern))
        return Response(PartSerializer(part).data, status=201)

    def perform_destroy(self, instance: Any) -> None:
        require_role(user_of(self.request), instance, Role.EDITOR)
        deleting.delete(instance, user_of(self.request))


class RecognitionFilter(django_filters.FilterSet):
    scene = django_filters.NumberFilter()
    index = django_filters.NumberFilter()
    method = django_filters.CharFilter()


class RecognitionViewSet(TeamRowsViewSet):
    queryset = _WITH_RESULTS
    filterset_class = RecognitionFilter
    writing_role = Role.REVIEWER

    def get_queryset(self) -> QuerySet[Any]:
        return super().get_queryset().prefetch_related(None) if self.action == "list" else super().get_queryset()

    def get_serializer_class(self) -> type[serializers.RecognitionSummarySerializer]:
        return serializers.RecognitionSummarySerializer if self.action == "list" else serializers.RecognitionSerializer

    @extend_schema(request=serializers.NewRecognition, responses={201: serializers.RecognitionSerializer})
    def create(self, request: Request) -> Response:
        """Recognise a scene again. Its earlier recognitions are kept, and a signed-off scene keeps its result."""
        given, user = self.validated(serializers.NewRecognition), user_of(request)
        planned = requesting.plan(given["scene"].catalogue, given["options"], user)
        made = requesting.recognize_again(given["scene"], planned, lifecycle.single_queue_for(user))
        wait_for(Job.objects.filter(pk=made.job_id), given["wait"])
        return Response(self.get_serializer(get_object_or_404(self.get_queryset(), pk=made.pk)).data, status=201)

    @extend_schema(request=Waiting, responses=serializers.ExplanationSerializer)
    @action(detail=True, methods=["get", "post"])
    def explanation(self, request: Request, pk: str) -> Response:
        """The segmentation, the hypotheses and each method's own steps. A POST has them made."""
        recognition = self.get_object()
        if request.method == "POST":
            seconds = self.validated(Waiting)["wait"]
            wait_for(Job.objects.filter(pk=requesting.explain(recognition, user_of(request)).job_id), seconds)
        explanation = get_object_or_404(Explanation.objects.select_related("job"), recognition=recognition)
        return Response(serializers.ExplanationSerializer(explanation).data)


class DetectionFilter(django_filters.FilterSet):
    catalogue = django_filters.NumberFilter()
    recognition = django_filters.NumberFilter()
    part = django_filters.NumberFilter()
    kind = django_filters.ChoiceFilter(choices=Detection.Kind.choices)
    check_result = django_filters.ChoiceFilter(choices=Detection.CheckResult.choices)


class DetectionViewSet(TeamRowsViewSet):
    queryset = _DETECTIONS
    serializer_class = serializers.DetectionSerializer
    filterset_class = DetectionFilter
