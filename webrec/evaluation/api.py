from typing import Any

from django.db.models import QuerySet
from django.urls import reverse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from recognition import METHODS
from recognition.evaluating import UNDECIDED
from webrec.catalogue.models import Catalogue, Index
from webrec.evaluation import reporting, starting
from webrec.evaluation.forms import runs_asked_for
from webrec.evaluation.models import Case, Evaluation, Run
from webrec.jobs.api import JobSerializer, Waiting, wait_for
from webrec.jobs.models import Job
from webrec.scenes.models import Batch
from webrec.teams.access import require_role, user_of
from webrec.teams.api import TeamRowField, TeamRowsViewSet
from webrec.teams.models import Role
from webrec.trash import deleting


class ScoreSerializer(serializers.Serializer[Any]):
    present = serializers.IntegerField()
    right = serializers.IntegerField()
    missed = serializers.IntegerField(help_text="Not found, or taken for another part.")
    undecided = serializers.IntegerField(help_text="Found as one of several parts, the true one among them.")
    false = serializers.IntegerField()
    recall = serializers.FloatField(allow_null=True)
    precision = serializers.FloatField(allow_null=True)


class RunSerializer(serializers.ModelSerializer[Run]):
    total = ScoreSerializer()
    seconds_a_scene = serializers.FloatField(allow_null=True)

    class Meta:
        model = Run
        fields = ("index", "method", "total", "new_faults", "seconds_a_scene")


class EvaluationSerializer(serializers.ModelSerializer[Evaluation]):
    run = RunSerializer()
    baseline = RunSerializer(allow_null=True)
    job = JobSerializer()
    page = serializers.CharField(source="get_absolute_url")

    class Meta:
        model = Evaluation
        fields = (
            *("id", "catalogue", "material", "batch", "planned", "done"),
            *("run", "baseline", "job", "created_at", "page"),
        )


class PartScoreSerializer(serializers.Serializer[Any]):
    part = serializers.IntegerField(source="part.pk")
    name = serializers.CharField(source="part.name")
    score = ScoreSerializer()
    baseline = ScoreSerializer(allow_null=True)


class CellSerializer(serializers.Serializer[Any]):
    truth = serializers.IntegerField(allow_null=True, help_text="Null for false finds.")
    found = serializers.IntegerField(allow_null=True, help_text="Null if it was missed or undecided.")
    undecided = serializers.BooleanField()
    count = serializers.IntegerField()


class CaseSerializer(serializers.ModelSerializer[Case]):
    crop = serializers.SerializerMethodField()

    class Meta:
        model = Case
        fields = ("id", "scene", "truth", "found", "undecided", "right", "new_fault", "score", "square", "crop")

    def get_crop(self, case: Case) -> str:
        return reverse("case-crop", args=[case.pk])


class NewEvaluation(Waiting):
    catalogue = TeamRowField(queryset=Catalogue.objects.all())
    material = serializers.ChoiceField(Evaluation.Material.choices, default=Evaluation.Material.SIGNED_OFF.value)
    batch = TeamRowField(queryset=Batch.objects.all(), default=None, help_text="Use only its signed-off scenes.")
    index = TeamRowField(queryset=Index.objects.all(), default=None, help_text="The active one unless given.")
    method = serializers.ChoiceField(METHODS, default="auto")
    baseline_index = TeamRowField(queryset=Index.objects.all(), default=None, help_text="Compare with this index,")
    baseline_method = serializers.ChoiceField(METHODS, default=None, help_text="or with this method.")


_CASE_FILTERS = [
    OpenApiParameter(name, int, description=each.extra.get("help_text", ""))
    if name != "outcome"
    else OpenApiParameter(name, enum=list(reporting.OUTCOMES), description=each.extra["help_text"])
    for name, each in reporting.CaseFilter.base_filters.items()
]


class EvaluationViewSet(mixins.DestroyModelMixin, TeamRowsViewSet):
    """Precision and recall on signed-off scenes or, in a self-test, on generated ones."""

    queryset = Evaluation.objects.order_by("-id")
    serializer_class = EvaluationSerializer
    filterset_fields = ("catalogue", "material")
    writing_role = Role.REVIEWER

    def get_queryset(self) -> QuerySet[Any]:
        return reporting.with_runs(super().get_queryset(), cells=self.action in ("parts", "confusion"))

    @extend_schema(request=NewEvaluation, responses={201: EvaluationSerializer})
    def create(self, request: Request) -> Response:
        """Start one. With a baseline, both run on the same scenes."""
        given, user = self.validated(NewEvaluation), user_of(request)
        made = starting.start(given["catalogue"], user, given["material"], runs_asked_for(given), given["batch"])
        wait_for(Job.objects.filter(pk=made.job_id), given["wait"])
        return Response(EvaluationSerializer(self.get_queryset().get(pk=made.pk)).data, status=201)

    def perform_destroy(self, instance: Any) -> None:
        require_role(user := user_of(self.request), instance, Role.EDITOR)
        deleting.delete(instance, user)

    @extend_schema(responses=PartScoreSerializer(many=True))
    @action(detail=True, filter_backends=[])
    def parts(self, request: Request, pk: str) -> Response:
        """Each part's figures, hardest first."""
        keys: Any = reporting.hardest_first(evaluation := self.get_object())
        rows = reporting.part_rows(evaluation, self.paginate_queryset(keys) or [])
        return self.get_paginated_response(PartScoreSerializer(rows, many=True).data)

    @extend_schema(responses=CellSerializer(many=True))
    @action(detail=True, filter_backends=[])
    def confusion(self, request: Request, pk: str) -> Response:
        """The cells of the confusion matrix that are not empty, commonest faults first."""
        cells: Any = sorted(self.get_object().run.cells, key=lambda cell: (cell[0] == cell[1], -cell[2]))
        rows = [
            {"truth": _id(truth), "found": _id(found), "undecided": found == UNDECIDED, "count": count}
            for truth, found, count in self.paginate_queryset(cells) or []
        ]
        return self.get_paginated_response(rows)

    @extend_schema(parameters=_CASE_FILTERS, responses=CaseSerializer(many=True))
    @action(detail=True, filter_backends=[])
    def cases(self, request: Request, pk: str) -> Response:
        """The true parts and finds behind the figures, faults first."""
        chosen = reporting.cases_of(self.get_object(), request.query_params)
        if not chosen.is_valid():
            raise serializers.ValidationError(chosen.errors)
        cases = self.paginate_queryset(chosen.qs.select_related(None))
        return self.get_paginated_response(CaseSerializer(cases, many=True).data)


def _id(key: str) -> int | None:
    return int(key) if key.isdecimal() else None
