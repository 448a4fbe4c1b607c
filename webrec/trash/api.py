from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webrec.teams.access import require_role, user_of
from webrec.teams.api import TeamRowsViewSet
from webrec.teams.models import Role
from webrec.trash import deleting
from webrec.trash.models import Deletion
from webrec.trash.pages import IN_TRASH


class DeletionSerializer(serializers.ModelSerializer[Deletion]):
    class Meta:
        model = Deletion
        fields = ("id", "team", "kind", "row_id", "name", "deleted_by", "deleted_at", "kept_until")


class DeletionViewSet(mixins.DestroyModelMixin, TeamRowsViewSet):
    """What has been deleted and can still be restored. DELETE, which is for owners, ends that at once."""

    queryset = IN_TRASH
    serializer_class = DeletionSerializer
    writing_role = Role.REVIEWER

    @extend_schema(request=None, responses={204: None})
    @action(detail=True, methods=["post"])
    def restore(self, request: Request, pk: str) -> Response:
        """Put it back under its former id. This takes the role that deleting it took."""
        deletion = self.get_object()
        require_role(user_of(request), deletion, Role(deletion.role))
        deleting.restore(deletion)
        return Response(status=204)

    def perform_destroy(self, instance: Any) -> None:
        require_role(user_of(self.request), instance, Role.OWNER)
        deleting.start_purging(Deletion.objects.filter(pk=instance.pk))
