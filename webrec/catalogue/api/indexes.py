from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from recognition import METHODS, PROPOSERS, artefact_names
from webrec.catalogue import training
from webrec.catalogue.models import Artefact, Catalogue, Index
from webrec.jobs.api import JobSerializer, Waiting, wait_for
from webrec.jobs.models import Job
from webrec.teams.access import user_of
from webrec.teams.api import TeamRowField, TeamRowsViewSet


class WarningSerializer(serializers.Serializer[Any]):
    parts = serializers.ListField(child=serializers.IntegerField())
    message = serializers.CharField()


class ArtefactSerializer(serializers.ModelSerializer[Artefact]):
    job = JobSerializer()
    warnings = WarningSerializer(many=True)

    class Meta:
        model = Artefact
        fields = ("name", "size", "warnings", "job")


class IndexSerializer(serializers.ModelSerializer[Index]):
    artefacts = ArtefactSerializer(many=True)

    class Meta:
        model = Index
        fields = ("id", "catalogue", "number", "part_count", "seed", "created_at", "ready_at", "artefacts")


class NewIndex(Waiting):
    catalogue = TeamRowField(queryset=Catalogue.objects.all())
    seed = serializers.IntegerField(min_value=0, max_value=2**31 - 1, default=0)


class AnotherMethod(Waiting):
    method = serializers.ChoiceField(METHODS)


class IndexViewSet(TeamRowsViewSet):
    queryset = Index.objects.prefetch_related("artefacts__job").order_by("-id")
    serializer_class = IndexSerializer
    filterset_fields = ("catalogue",)

    @extend_schema(request=NewIndex, responses={201: IndexSerializer})
    def create(self, request: Request) -> Response:
        """Train the catalogue as it is now. `wait` waits until the default method can use the index."""
        given = self.validated(NewIndex)
        index = training.start_training(given["catalogue"], user_of(request), given["seed"])
        return self._once_trained(index, "auto", given["wait"], status=201)

    @extend_schema(request=AnotherMethod)
    @action(detail=True, methods=["post"])
    def train(self, request: Request, pk: str) -> Response:
        """Train a method that this index lacks."""
        index, given = self.get_object(), self.validated(AnotherMethod)
        training.request_artefacts(index, artefact_names(given["method"]), user_of(request))
        return self._once_trained(index, given["method"], given["wait"], status=200)

    @extend_schema(parameters=[OpenApiParameter("name", location="path", enum=list(PROPOSERS))], responses=dict)
    @action(detail=True, url_path=r"methods/(?P<name>[\w-]+)")
    def learned(self, request: Request, pk: str, name: str) -> Response:
        """What a method reports of its training, as its tab shows it. The fields are the method's own."""
        artefact = get_object_or_404(self.get_object().artefacts.exclude(file=""), name=name)
        return Response(training.open_artefact(artefact).facts)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def activate(self, request: Request, pk: str) -> Response:
        """Have new scenes use this index until the next training. An older one rolls the catalogue back."""
        training.activate(self.get_object())
        return self.retrieve(request)

    def _once_trained(self, index: Index, method: str, seconds: int, status: int) -> Response:
        jobs = index.artefacts.filter(name__in=artefact_names(method)).values("job")
        wait_for(Job.objects.filter(pk__in=jobs), seconds)
        return Response(IndexSerializer(self.get_queryset().get(pk=index.pk)).data, status)


class MethodViewSet(viewsets.ViewSet):
    @extend_schema(responses={200: {"type": "string"}})  # that of an item
    def list(self, request: Request) -> Response:
        return Response(METHODS)
