import time

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webrec.jobs import lifecycle
from webrec.jobs.models import UNFINISHED, Job
from webrec.teams.api import TeamRowsViewSet

MAX_WAIT_SECONDS = 60
POLLING_SECONDS = 0.005


class Waiting(serializers.Serializer[None]):
    wait = serializers.IntegerField(
        min_value=0, max_value=MAX_WAIT_SECONDS, default=0, help_text="Seconds to wait for the work to finish."
    )


def wait_for(jobs: QuerySet[Job], seconds: float) -> None:
    if not seconds:
        return
    started, unfinished = time.monotonic(), jobs.filter(state__in=UNFINISHED)
    while (waited := time.monotonic() - started) < seconds and unfinished.exists():
        time.sleep(max(POLLING_SECONDS, waited / 50))


class JobSerializer(serializers.ModelSerializer[Job]):
    class Meta:
        model = Job
        fields = (
            *("id", "task", "title", "queue", "state", "stage", "progress", "error", "attempt"),
            *("created_at", "started_at", "finished_at"),
        )


class JobViewSet(TeamRowsViewSet):
    queryset = Job.objects.order_by("-id")
    serializer_class = JobSerializer
    filterset_fields = ("state", "queue", "task")

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        lifecycle.cancel(Job.objects.filter(pk=self.get_object().pk))
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: str) -> Response:
        """Run a failed or cancelled job again."""
        lifecycle.retry(self.get_object())
        return self.retrieve(request)
