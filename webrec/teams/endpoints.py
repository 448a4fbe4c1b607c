"""Teams, their members and invitations, and the caller's tokens."""

from typing import Any

import django_filters
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webrec.teams import members
from webrec.teams.access import user_of
from webrec.teams.api import TeamRowField, TeamRowsViewSet
from webrec.teams.models import ROLE_NAMES, Invitation, Membership, Role, Team, Token
from webrec.teams.resetting import reset_path_from_owner
from webrec.web.links import shareable


class RoleField(serializers.ChoiceField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(list(ROLE_NAMES), **kwargs)

    def to_internal_value(self, data: Any) -> Any:
        return ROLE_NAMES[super().to_internal_value(data)]

    def to_representation(self, value: Any) -> str:
        return Role(value).name.lower()


class InTeam(django_filters.FilterSet):
    team = django_filters.NumberFilter()


class TeamSerializer(serializers.ModelSerializer[Team]):
    role = serializers.SerializerMethodField(help_text="Yours.")

    class Meta:
        model = Team
        fields = ("id", "name", "role")

    def get_role(self, team: Team) -> str:
        return RoleField().to_representation(self.context["request"].user.roles[team.pk])

    def create(self, validated_data: dict[str, Any]) -> Team:
        return members.found_team(self.context["request"].user, validated_data["name"])


class TeamViewSet(mixins.CreateModelMixin, mixins.UpdateModelMixin, TeamRowsViewSet):
    queryset = Team.objects.order_by("id")
    serializer_class = TeamSerializer
    writing_role = Role.OWNER


class MemberSerializer(serializers.ModelSerializer[Membership]):
    username = serializers.CharField(source="user.username", read_only=True)
    role = RoleField()

    class Meta:
        model = Membership
        fields = ("id", "team", "user", "username", "role")
        read_only_fields = ("team", "user")
        validators = ()

    def update(self, instance: Membership, validated_data: dict[str, Any]) -> Membership:
        members.set_role(instance, validated_data.get("role", instance.role))
        return instance


class MemberViewSet(mixins.UpdateModelMixin, mixins.DestroyModelMixin, TeamRowsViewSet):
    queryset = Membership.objects.select_related("user").order_by("id")
    serializer_class = MemberSerializer
    filterset_class = InTeam
    writing_role = Role.OWNER

    def check_object_permissions(self, request: Request, obj: Any) -> None:
        if self.action != "destroy":  # anyone may leave
            super().check_object_permissions(request, obj)

    def perform_destroy(self, instance: Any) -> None:
        members.remove(instance, user_of(self.request))

    @extend_schema(request=None, responses=inline_serializer("ResetLink", {"link": serializers.CharField()}))
    @action(detail=True, methods=["post"], url_path="reset-link")
    def reset_link(self, request: Request, pk: str) -> Response:
        """A link with which the member sets a new password. It works once, and for a day."""
        return Response({"link": shareable(request, reset_path_from_owner(self.get_object(), user_of(request)))})


class InvitationSerializer(serializers.ModelSerializer[Invitation]):
    team = TeamRowField(queryset=Team.objects.all())
    role = RoleField()
    link = serializers.CharField(read_only=True, allow_null=True, help_text="Only when the invitation is made.")

    class Meta:
        model = Invitation
        fields = ("id", "team", "role", "note", "expires_at", "link")
        read_only_fields = ("expires_at",)


class InvitationViewSet(mixins.DestroyModelMixin, TeamRowsViewSet):
    queryset = Invitation.objects.order_by("-id")
    serializer_class = InvitationSerializer
    filterset_class = InTeam
    reading_role = writing_role = Role.OWNER

    def get_queryset(self) -> QuerySet[Any]:
        return super().get_queryset() & members.open_invitations()

    @extend_schema(responses={201: InvitationSerializer})
    def create(self, request: Request) -> Response:
        """A link with which one person joins the team. It works for a week."""
        given = self.validated(InvitationSerializer)
        invitation, path = members.invite(given["team"], given["role"], given.get("note", ""), user_of(request))
        return Response({**InvitationSerializer(invitation).data, "link": shareable(request, path)}, status=201)


class TokenSerializer(serializers.ModelSerializer[Token]):
    class Meta:
        model = Token
        fields = ("id", "name", "created_at", "used_at")


class TokenViewSet(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet[Token]):
    """Your tokens. Only the account page makes them, so that a leaked one cannot outlive its revocation."""

    queryset = Token.objects.order_by("-id")
    serializer_class = TokenSerializer

    def get_queryset(self) -> QuerySet[Token]:
        return super().get_queryset().filter(user=self.request.user.pk)
