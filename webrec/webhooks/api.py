from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webrec.teams.api import TeamRowField, TeamRowsViewSet
from webrec.teams.models import Role, Team
from webrec.webhooks import announcing, delivering
from webrec.webhooks.models import Delivery, Event, Webhook, new_secret
from webrec.webhooks.posting import validate_url


class WebhookSerializer(serializers.ModelSerializer[Webhook]):
    team = TeamRowField(queryset=Team.objects.all())
    url = serializers.CharField(max_length=2000, validators=[validate_url])
    events = serializers.ListField(
        child=serializers.ChoiceField(Event.values), default=lambda: Event.values, help_text="All unless given."
    )
    active = serializers.BooleanField(default=True)

    class Meta:
        model = Webhook
        fields = ("id", "team", "url", "events", "active", "secret")
        read_only_fields = ("secret",)

    def validate_events(self, events: list[str]) -> list[str]:
        return [event for event in Event.values if event in events or not events]

    def update(self, instance: Webhook, validated_data: dict[str, Any]) -> Webhook:
        if validated_data.pop("team", instance.team) != instance.team:
            raise serializers.ValidationError({"team": ["A webhook cannot move to another team."]})
        delivering.change(instance, **validated_data)
        return instance


class TrySerializer(serializers.Serializer[Any]):
    at = serializers.CharField()
    status = serializers.IntegerField(allow_null=True)
    error = serializers.CharField()
    seconds = serializers.FloatField()


class DeliverySerializer(serializers.ModelSerializer[Delivery]):
    log = TrySerializer(many=True)

    class Meta:
        model = Delivery
        fields = ("id", "webhook", "event", "body", "state", "due_at", "log", "created_at")


class WebhookViewSet(mixins.CreateModelMixin, mixins.UpdateModelMixin, mixins.DestroyModelMixin, TeamRowsViewSet):
    queryset = Webhook.objects.order_by("id")
    serializer_class = WebhookSerializer
    filterset_fields = ("team",)
    reading_role = writing_role = Role.OWNER

    @extend_schema(request=None, responses={201: DeliverySerializer})
    @action(detail=True, methods=["post"])
    def ping(self, request: Request, pk: str) -> Response:
        """Send a test message."""
        return Response(DeliverySerializer(announcing.ping(self.get_object())).data, status=201)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def secret(self, request: Request, pk: str) -> Response:
        """Replace its secret."""
        delivering.change(self.get_object(), secret=new_secret())
        return self.retrieve(request)


class DeliveryViewSet(TeamRowsViewSet):
    queryset = Delivery.objects.order_by("-id")
    serializer_class = DeliverySerializer
    filterset_fields = ("webhook", "state", "event")
    reading_role = writing_role = Role.OWNER

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: str) -> Response:
        """Send it again now."""
        delivering.send_again(self.get_object())
        return self.retrieve(request)
