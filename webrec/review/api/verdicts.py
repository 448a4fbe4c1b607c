from typing import Any

import django_filters
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webrec.catalogue.models import NAME_LENGTH, Part
from webrec.review import judging, posing
from webrec.review.api.base import ReviewRowsViewSet, ids_field, name_field, pixel_field
from webrec.review.models import Annotation, Event, Verdict
from webrec.scenes.models import Detection, Scene
from webrec.teams.access import require_role, user_of
from webrec.teams.api import TeamRowField
from webrec.teams.models import Role

Action = Verdict.Action


class VerdictSerializer(serializers.ModelSerializer[Verdict]):
    scene = serializers.IntegerField(source="event.scene_id")
    author_name = name_field("author.username")
    name = name_field("part.name")
    counts = serializers.BooleanField(help_text="False once it is undone or replaced.")
    disputed = serializers.BooleanField(source="annotation.disputed")

    class Meta:
        model = Verdict
        fields = (
            *("id", "scene", "annotation", "detection", "event", "author", "author_name", "action", "part", "name"),
            *("revision", "transform", "counts", "disputed", "undone", "replaced_by", "created_at"),
        )


class NewVerdict(serializers.Serializer[Any]):
    action = serializers.ChoiceField(Action.choices)
    detection = TeamRowField(queryset=Detection.objects.all(), required=False, help_text="What is judged, or:")
    annotation = TeamRowField(queryset=Annotation.objects.all(), required=False, help_text="What people put there.")
    part = TeamRowField(queryset=Part.objects.all(), required=False, help_text="For `relabel` and `add`.")
    scene = TeamRowField(queryset=Scene.objects.all(), required=False, help_text="For `add`.")
    point = serializers.ListField(
        child=pixel_field(), min_length=2, max_length=2, required=False, help_text="For `add`: x and y on the part."
    )
    diameter = pixel_field(required=False, help_text="Its rough size in pixels. `point` is then its middle.")
    transform = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField(), min_length=3, max_length=3),
        min_length=3,
        max_length=3,
        required=False,
        help_text="For `add`, in place of `point`: the exact pose of the part's first view.",
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        needs = [["scene"], ["point", "transform"]] if attrs["action"] == Action.ADD else [["detection", "annotation"]]
        for names in needs + ([["part"]] if attrs["action"] in (Action.ADD, Action.RELABEL) else []):
            if sum(name in attrs for name in names) != 1:
                wanted = f"either {' or '.join(names)}" if len(names) > 1 else "it"
                raise serializers.ValidationError({names[0]: [f"To {attrs['action']}, give {wanted}."]})
        return attrs


class ManyVerdicts(serializers.Serializer[Any]):
    decision = serializers.ChoiceField([Action.ACCEPT, Action.REJECT])
    detections = ids_field(min_length=1)


class NewPart(serializers.Serializer[Any]):
    detection = TeamRowField(queryset=Detection.objects.all(), help_text="An unknown object.")
    name = serializers.CharField(max_length=NAME_LENGTH)


class Upholding(serializers.Serializer[Any]):
    overrules = serializers.ListField(
        child=serializers.IntegerField(), default=list, help_text="The other verdicts that are to stop counting."
    )


class VerdictFilter(django_filters.FilterSet):
    scene = django_filters.NumberFilter("annotation__scene")
    annotation = django_filters.NumberFilter()
    detection = django_filters.NumberFilter()
    author = django_filters.NumberFilter()
    action = django_filters.ChoiceFilter(choices=Action.choices)


class VerdictViewSet(ReviewRowsViewSet):
    queryset = (
        Verdict.objects.select_related("annotation", "event", "author", "part")
        .defer("annotation__outline", "annotation__transform")
        .order_by("-id")
    )
    serializer_class = VerdictSerializer
    filterset_class = VerdictFilter

    @extend_schema(request=NewVerdict, responses={201: VerdictSerializer})
    def create(self, request: Request) -> Response:
        """Accept, reject or relabel a find, or add a part that was missed. It replaces only your own earlier verdict.

        A pose that is not given snaps to the scene's edges. To undo it, see `events`.
        """
        given, user = self.validated(NewVerdict), user_of(request)
        if given["action"] == Action.ADD and "transform" in given:
            event = judging.add_at(
                given["scene"], user, given["part"], posing.exactly(given["part"], given["transform"])
            )
        elif given["action"] == Action.ADD:
            event = judging.add(given["scene"], user, given["part"], tuple(given["point"]), given.get("diameter"))
        else:
            subject = given.get("detection") or given["annotation"]
            scene = subject.scene if isinstance(subject, Annotation) else subject.recognition.scene
            if given["action"] == Action.RELABEL:
                event = judging.relabel(scene, user, subject, given["part"])
            else:
                event = judging.judge(scene, user, [subject], Action(given["action"]))
        return self._created(event)

    @extend_schema(request=ManyVerdicts, responses={201: VerdictSerializer(many=True)})
    @action(detail=False, methods=["post"], pagination_class=None, filter_backends=[])
    def bulk(self, request: Request) -> Response:
        """Accept or reject many detections, of any scenes. Either all are judged or none."""
        given, user = self.validated(ManyVerdicts), user_of(request)
        found = self.all_of(Detection, given["detections"], "detections")
        events = judging.judge_many(user, found, dict.fromkeys(given["detections"], Action(given["decision"])))
        return Response(VerdictSerializer(self._given_in(events), many=True).data, status=201)

    @extend_schema(request=NewPart, responses={201: VerdictSerializer})
    @action(detail=False, methods=["post"], url_path="new-part")
    def new_part(self, request: Request) -> Response:
        """Make an unknown object a part of the catalogue, and relabel it as that. It needs an editor."""
        given, user = self.validated(NewPart), user_of(request)
        require_role(user, unknown := given["detection"], Role.EDITOR)
        return self._created(judging.adopt(unknown.recognition.scene, user, unknown, given["name"]))

    @extend_schema(request=Upholding, responses={201: VerdictSerializer})
    @action(detail=True, methods=["post"])
    def uphold(self, request: Request, pk: str) -> Response:
        """Give the same verdict as this one. With `overrules`, that settles a disagreement."""
        verdict = self.get_object()
        return self._created(judging.uphold(verdict, user_of(request), self.validated(Upholding)["overrules"]))

    def _given_in(self, events: list[Event]) -> QuerySet[Verdict]:
        return self.get_queryset().filter(event__in=events).order_by("id")

    def _created(self, event: Event) -> Response:
        return Response(VerdictSerializer(self._given_in([event]).get()).data, status=201)


class AnnotationSerializer(serializers.ModelSerializer[Annotation]):
    name = name_field("part.name")

    class Meta:
        model = Annotation
        fields = (
            *("id", "scene", "detection", "state", "disputed", "part", "name"),
            *("revision", "transform", "centre", "outline"),
        )


class AnnotationViewSet(ReviewRowsViewSet):
    """What people's verdicts say lies at each place that they have judged."""

    queryset = Annotation.objects.select_related("part").order_by("-id")
    serializer_class = AnnotationSerializer
    filterset_fields = ("scene", "part", "state", "disputed")
