from typing import Any, get_args

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webrec.review import history, signing
from webrec.review.api.base import LARGEST_ID, ReviewRowsViewSet, ids_field, name_field
from webrec.review.models import Event
from webrec.review.queueing import QueueFilter
from webrec.review.standing import Finding, Status, findings_in
from webrec.scenes.models import Batch, Detection, Scene
from webrec.teams.access import user_of
from webrec.teams.api import TeamRowField


class FindingSerializer(serializers.Serializer[Any]):
    detection = serializers.IntegerField(source="detection.pk", allow_null=True)
    annotation = serializers.IntegerField(source="annotation.pk", allow_null=True)
    standing = serializers.ChoiceField(get_args(Status), source="status")
    disputed = serializers.BooleanField()
    part = serializers.IntegerField(source="part.pk", allow_null=True)
    name = name_field("part.name")
    candidates = serializers.SerializerMethodField(help_text="The parts that it may be, while it is undecided.")
    score = serializers.FloatField(allow_null=True)
    revision = serializers.IntegerField(source="revision.pk", allow_null=True)
    transform = serializers.JSONField(allow_null=True)
    centre = serializers.JSONField()
    points = serializers.JSONField()
    outline = serializers.JSONField()
    millimetres = serializers.JSONField(allow_null=True)
    check_result = serializers.ChoiceField(
        Detection.CheckResult.choices, allow_blank=True, help_text="Of the part as it now stands."
    )
    inspection = serializers.JSONField(allow_null=True)

    def get_candidates(self, finding: Finding) -> list[int]:
        return [part.pk for part in finding.candidates]


class ReviewSummarySerializer(serializers.ModelSerializer[Scene]):
    assignee_name = name_field("assignee.username")
    page = serializers.CharField(source="get_absolute_url")

    class Meta:
        model = Scene
        fields: tuple[str, ...] = (
            *("id", "catalogue", "batch", "name", "recognition", "lowest_score"),
            *("status", "assignee", "assignee_name", "page"),
        )


class ReviewSerializer(ReviewSummarySerializer):
    last_event = serializers.SerializerMethodField()
    findings = serializers.SerializerMethodField()

    class Meta(ReviewSummarySerializer.Meta):
        fields = (*ReviewSummarySerializer.Meta.fields, "last_event", "findings")

    def get_last_event(self, scene: Scene) -> int:
        return history.latest(scene)

    @extend_schema_field(FindingSerializer(many=True))
    def get_findings(self, scene: Scene) -> Any:
        return FindingSerializer(findings_in(scene), many=True).data


class EventSerializer(serializers.ModelSerializer[Event]):
    actor_name = name_field("actor.username")

    class Meta:
        model = Event
        fields = ("id", "scene", "actor", "actor_name", "kind", "summary", "undone_by", "created_at")


class SigningOff(serializers.Serializer[Any]):
    recognition = serializers.IntegerField(default=None, help_text="Refuse if the scene now shows another.")
    seen = serializers.IntegerField(
        min_value=0, max_value=LARGEST_ID, default=None, help_text="Refuse if others have judged since this event."
    )


class Assigning(serializers.Serializer[Any]):
    scenes = ids_field(required=False)
    batch = TeamRowField(queryset=Batch.objects.all(), required=False, help_text="All its scenes that are open.")
    assignee = serializers.IntegerField(min_value=1, max_value=LARGEST_ID, allow_null=True, help_text="A user's id.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("scenes" in attrs) == ("batch" in attrs):
            raise serializers.ValidationError({"scenes": ["Give either scenes or batch."]})
        return attrs


class Assigned(serializers.Serializer[Any]):
    changed = serializers.IntegerField()


class ReviewViewSet(ReviewRowsViewSet):
    """The list is the queue, least certain first. A review has its scene's id, and its parts as they now stand."""

    queryset = Scene.objects.select_related("assignee")
    filterset_class = QueueFilter

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset if self.detail else super().filter_queryset(queryset)

    def get_serializer_class(self) -> type[ReviewSummarySerializer]:
        return ReviewSerializer if self.detail else ReviewSummarySerializer

    @extend_schema(request=SigningOff, responses={201: EventSerializer})
    @action(detail=True, methods=["post"], url_path="sign-off")
    def sign_off(self, request: Request, pk: str) -> Response:
        """Accept all that nobody has judged, and close the scene. Disagreements and undecided finds give 409."""
        event = signing.sign_off(self.get_object(), user_of(request), **self.validated(SigningOff))
        return Response(EventSerializer(event).data, status=201)

    @extend_schema(request=None, responses={201: EventSerializer})
    @action(detail=True, methods=["post"])
    def reopen(self, request: Request, pk: str) -> Response:
        """Open a signed-off scene again. Its verdicts stay."""
        return Response(EventSerializer(signing.reopen(self.get_object(), user_of(request))).data, status=201)

    @extend_schema(request=Assigning, responses=Assigned)
    @action(detail=False, methods=["post"])
    def assign(self, request: Request) -> Response:
        """Give scenes to a member who may review, or to nobody."""
        given, user = self.validated(Assigning), user_of(request)
        if "batch" in given:
            scenes = given["batch"].scenes.exclude(status=Scene.Status.SIGNED_OFF)
        else:
            scenes = self.all_of(Scene, given["scenes"], "scenes")
        return Response({"changed": signing.assign(scenes, given["assignee"], user)})


class EventViewSet(ReviewRowsViewSet):
    """The history of who did what, newest first."""

    queryset = Event.objects.select_related("actor").order_by("-id")
    serializer_class = EventSerializer
    filterset_fields = ("scene", "actor", "kind")

    @extend_schema(request=None, responses={201: EventSerializer})
    @action(detail=True, methods=["post"])
    def undo(self, request: Request, pk: str) -> Response:
        """Take back your own verdicts, or your sign-off with all that it accepted."""
        return Response(EventSerializer(signing.undo(self.get_object(), user_of(request))).data, status=201)
