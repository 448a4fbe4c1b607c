from typing import Any

from django.http import FileResponse
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webrec.catalogue.models import Catalogue
from webrec.copying import making
from webrec.copying.forms import THICKNESS_HELP
from webrec.copying.models import Copy
from webrec.jobs.api import JobSerializer, wait_for
from webrec.jobs.models import Job
from webrec.measuring.api import Scaling
from webrec.scenes.models import Scene
from webrec.teams.access import require_role, user_of
from webrec.teams.api import TeamRowField, TeamRowsViewSet
from webrec.teams.models import Role
from webrec.trash import deleting


class CopySerializer(serializers.ModelSerializer[Copy]):
    job = JobSerializer()

    class Meta:
        model = Copy
        fields = (
            *("id", "catalogue", "name", "width", "height", "thickness", "picks", "every_object"),
            *("job", "result", "created_at"),
        )


class NewCopy(Scaling):
    catalogue = TeamRowField(queryset=Catalogue.objects.all(), required=False, help_text="With an `image`.")
    image = serializers.FileField(required=False)
    scene = TeamRowField(queryset=Scene.objects.all(), required=False, help_text="In place of both, with its scale.")
    thickness = serializers.FloatField(required=False, help_text=f"In mm. {THICKNESS_HELP}")
    picks = serializers.ListField(
        child=serializers.FloatField(min_value=-1, max_value=1e6),
        default=list,
        help_text="x and y of a pixel on each object to copy, one after another. With none, the main object is copied.",
    )
    every_object = serializers.BooleanField(default=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.keys() & {"catalogue", "image", "scene"} not in ({"catalogue", "image"}, {"scene"}):
            raise serializers.ValidationError("Give either a scene, or a catalogue and an image.")
        if len(picks := attrs["picks"]) % 2:
            raise serializers.ValidationError({"picks": "Give an x and a y for each object."})
        return attrs | {"picks": list(zip(picks[::2], picks[1::2], strict=True))}


class OneObject(serializers.Serializer[Any]):
    object = serializers.IntegerField(required=False, min_value=1, help_text="Only the one with this number, from 1.")


class CopyViewSet(mixins.DestroyModelMixin, TeamRowsViewSet):
    queryset = Copy.objects.select_related("job").order_by("-id")
    serializer_class = CopySerializer
    filterset_fields = ("catalogue",)
    writing_role = Role.REVIEWER

    @extend_schema(request=NewCopy, responses={201: CopySerializer})
    def create(self, request: Request) -> Response:
        """Draw an object in a photo with a scale, as lines, arcs and circles in millimetres."""
        given = self.validated(NewCopy)
        chosen = {name: given.get(name) for name in ("thickness", "picks", "every_object")}
        copy, scale = Copy(created_by=user_of(request), **chosen), Scaling.scale_choice(given)
        if "scene" in given:
            making.from_scene(copy, given["scene"], scale)
        else:
            copy.catalogue = given["catalogue"]
            making.from_photo(copy, given["image"], scale)
        wait_for(Job.objects.filter(pk=copy.job_id), given["wait"])
        return Response(self.get_serializer(self.get_queryset().get(pk=copy.pk)).data, status=201)

    @extend_schema(parameters=[OneObject], responses={(200, "image/vnd.dxf"): bytes})
    @action(detail=True, filter_backends=[])
    def dxf(self, request: Request, pk: str) -> FileResponse:
        """The drawing, once its job is done."""
        copy, query = self.get_object(), OneObject(data=request.query_params)
        query.is_valid(raise_exception=True)
        return making.dxf_response(copy, query.validated_data.get("object"))

    def perform_destroy(self, instance: Any) -> None:
        require_role(user_of(self.request), instance, Role.EDITOR)
        deleting.delete(instance, user_of(self.request))
