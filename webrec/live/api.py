import io
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import Count, Q, QuerySet
from django.http import FileResponse, Http404
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, mixins, serializers
from rest_framework.decorators import action
from rest_framework.parsers import BaseParser
from rest_framework.request import Request
from rest_framework.response import Response

from webrec.catalogue.models import NAME_LENGTH, Catalogue, Part
from webrec.jobs.api import JobSerializer, Waiting, wait_for
from webrec.jobs.models import Job
from webrec.live.showing import Standing
from webrec.orders.models import Order
from webrec.orders.serializers import CountedLine, OrderTotals
from webrec.orders.tallies import hold_against
from webrec.scenes.requesting import plan
from webrec.scenes.serializers import Searching
from webrec.storage.storing import content_response
from webrec.tallies import requesting
from webrec.tallies.models import Piece, Tally
from webrec.teams.access import require_role, user_of
from webrec.teams.api import TeamRowField, TeamRowsViewSet
from webrec.teams.models import Role
from webrec.trash import deleting

FRAME_STATES = ("tracking", "dropped", "starting", "unanswered", "paused")
STANDING = Count("pieces", filter=~Q(pieces__verdict=Piece.Verdict.REJECTED))


class TallySerializer(serializers.ModelSerializer[Tally]):
    job = JobSerializer()
    counted = serializers.IntegerField(help_text="Its pieces, less those that were struck out.")
    finished = serializers.BooleanField()
    warnings = serializers.ListField(child=serializers.CharField())
    page = serializers.CharField(source="get_absolute_url")

    class Meta:
        model = Tally
        fields = (
            *("id", "catalogue", "name", "index", "method", "order", "saved", "job", "finished", "counted"),
            *("version", "warnings", "created_at", "page"),
        )


class NewTally(Searching):
    catalogue = TeamRowField(queryset=Catalogue.objects.all())
    video = serializers.FileField(required=False, help_text="With none, a live session starts and waits for frames.")
    name = serializers.CharField(max_length=NAME_LENGTH, default="")
    order = TeamRowField(queryset=Order.objects.all(), default=None, allow_null=True, help_text="To hold it against.")


class TallyChange(serializers.Serializer[Any]):
    order = TeamRowField(queryset=Order.objects.all(), required=False, allow_null=True)
    saved = serializers.BooleanField(required=False, help_text="Whether it counts towards that order.")


class TallyCount(serializers.Serializer[Standing]):
    outcome = serializers.ChoiceField(["complete", "incomplete", "to-check"], source="count.state")
    totals = OrderTotals(source="count.totals")
    doubts = serializers.ListField(source="count.doubts", child=serializers.CharField())
    lines = CountedLine(source="rows", many=True)


class FrameTime(serializers.Serializer[Any]):
    time = serializers.FloatField(min_value=0, max_value=1e11, help_text="When it was taken: seconds on any one clock.")


class ShownPiece(serializers.Serializer[Any]):
    number = serializers.IntegerField(allow_null=True, help_text="None until it is counted.")
    parts = serializers.ListField(child=serializers.IntegerField())
    name = serializers.CharField()
    hidden = serializers.BooleanField()
    centre = serializers.ListField(child=serializers.FloatField())
    outline = serializers.JSONField()


class FrameAnswer(serializers.Serializer[Any]):
    state = serializers.ChoiceField(FRAME_STATES)
    in_view = ShownPiece(many=True)
    version = serializers.IntegerField(help_text="The tally's, which rises when its pieces change.")


class JpegParser(BaseParser):
    media_type = "image/jpeg"

    def parse(self, stream: Any, *arguments: Any, **options: Any) -> Any:
        return {"jpeg": stream.read(requesting.MAX_FRAME_BYTES + 1)}


class NoneFree(exceptions.APIException):
    status_code = 429


class TallyViewSet(mixins.DestroyModelMixin, TeamRowsViewSet):
    queryset = Tally.objects.select_related("job").defer("last_view").order_by("-id")
    serializer_class = TallySerializer
    filterset_fields = ("catalogue", "order", "saved")
    writing_role = Role.REVIEWER

    def get_queryset(self) -> QuerySet[Any]:
        return super().get_queryset() if self.action == "frames" else super().get_queryset().annotate(counted=STANDING)

    def handle_exception(self, exc: Exception) -> Response:
        return super().handle_exception(NoneFree(str(exc)) if isinstance(exc, requesting.Busy) else exc)

    def _answer(self, tally: Tally, wait: int = 0, status: int = 200) -> Response:
        wait_for(Job.objects.filter(pk=tally.job_id), wait)
        return Response(self.get_serializer(self.get_queryset().get(pk=tally.pk)).data, status=status)

    @extend_schema(request=NewTally, responses={201: TallySerializer})
    def create(self, request: Request) -> Response:
        """Count each piece in a video once, or start a live session."""
        given = self.validated(NewTally)
        hold_against(tally := Tally(catalogue=given["catalogue"], name=given["name"]), given["order"])
        planned = plan(tally.catalogue, given["options"], user_of(request))
        if "video" in given:
            return self._answer(requesting.add_video(tally, given["video"], planned), given["wait"], 201)
        return self._answer(requesting.start_camera(tally, planned), status=201)

    @extend_schema(request=TallyChange)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Choose its order, and save it to that."""
        tally, given = self.get_object(), self.validated(TallyChange)
        order = given.get("order", tally.order)
        hold_against(tally, order, given.get("saved", tally.saved and order == tally.order))
        return self._answer(tally)

    @extend_schema(responses=TallyCount)
    @action(detail=True)
    def count(self, request: Request, pk: str) -> Response:
        """This tally alone, by part, against its order. With no order, every piece is surplus."""
        return Response(TallyCount(Standing(self.get_object())).data)

    @extend_schema(parameters=[FrameTime], request={"image/jpeg": bytes}, responses=FrameAnswer)
    @action(detail=True, methods=["post"], filter_backends=[], parser_classes=[JpegParser])
    def frames(self, request: Request, pk: str) -> Response:
        """Show a live session the next frame, as the request's body. It is not stored."""
        tally, query = self._own(), FrameTime(data=request.query_params)
        query.is_valid(raise_exception=True)
        return Response(requesting.feed(tally, dict(request.data).get("jpeg", b""), query.validated_data["time"]))

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def resume(self, request: Request, pk: str) -> Response:
        """Go on with a live session that is `paused`."""
        requesting.resume(tally := self._own())
        return self._answer(tally)

    def _own(self) -> Tally:
        if (tally := self.get_object()).created_by_id != user_of(self.request).pk:
            raise PermissionDenied("Only the person who started a live session can show it frames.")
        return tally

    @extend_schema(request=Waiting)
    @action(detail=True, methods=["post"])
    def finish(self, request: Request, pk: str) -> Response:
        """End a live session."""
        tally, given = self.get_object(), self.validated(Waiting)
        requesting.close(tally)
        return self._answer(tally, given["wait"])

    def perform_destroy(self, instance: Any) -> None:
        require_role(user_of(self.request), instance, Role.EDITOR)
        deleting.delete(instance, user_of(self.request))


class PieceSerializer(serializers.ModelSerializer[Piece]):
    name = serializers.CharField(source="part.name")
    candidates = serializers.ListField(child=serializers.IntegerField())

    class Meta:
        model = Piece
        fields = (
            *("id", "tally", "number", "part", "name", "candidates", "score", "seconds", "take", "visible"),
            *("deviating", "inspection", "verdict", "accepted_as"),
        )


class PieceChange(serializers.Serializer[Any]):
    verdict = serializers.ChoiceField(Piece.Verdict.values, allow_blank=True, help_text="Empty takes it back.")
    accepted_as = TeamRowField(queryset=Part.objects.all(), required=False, allow_null=True)


class PieceViewSet(TeamRowsViewSet):
    queryset = Piece.objects.select_related("part").defer("picture").order_by("id")
    serializer_class = PieceSerializer
    filterset_fields = ("tally", "part")
    writing_role = Role.REVIEWER

    @extend_schema(request=PieceChange)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Accept a piece of a finished tally, or strike it out."""
        piece, given = self.get_object(), self.validated(PieceChange)
        requesting.judge(piece, given["verdict"], given.get("accepted_as"))
        return Response(self.get_serializer(piece).data)

    @extend_schema(responses={(200, "image/jpeg"): bytes})
    @action(detail=True)
    def picture(self, request: Request, pk: str) -> FileResponse:
        return picture_response(self.get_object())


def picture_response(piece: Piece) -> FileResponse:
    if not piece.picture:
        raise Http404
    return content_response(io.BytesIO(piece.picture), "image/jpeg")
