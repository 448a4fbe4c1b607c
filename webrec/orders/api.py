from typing import Any

import django_filters
from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webrec.jobs.api import wait_for
from webrec.orders import counts, lines, photos, serializers, stacks
from webrec.orders.models import Order, Photo
from webrec.teams.access import require_role, user_of
from webrec.teams.api import TeamRowsViewSet
from webrec.teams.models import Role
from webrec.trash import deleting

COUNTING_SECONDS = 30  # after which the answer is the former count, marked `busy`
_COUNT = serializers.CountSerializer


def _count(order: Order, seconds: int = 0) -> Response:
    wait_for(counts.recognitions_awaited(order), seconds)
    return Response(_COUNT(counts.current(order, COUNTING_SECONDS)).data)


class OrderFilter(django_filters.FilterSet):
    catalogue = django_filters.NumberFilter()
    name = django_filters.CharFilter()


class OrderViewSet(mixins.DestroyModelMixin, TeamRowsViewSet):
    queryset = Order.objects.prefetch_related("lines", "photos").order_by("-id")
    serializer_class = serializers.OrderSerializer
    filterset_class = OrderFilter
    writing_role = Role.REVIEWER

    @extend_schema(request=serializers.NewOrder, responses={201: serializers.OrderSerializer})
    def create(self, request: Request) -> Response:
        """Make an order from `lines`, from `text`, or from a `file`."""
        given = self.validated(serializers.NewOrder)
        wanted = serializers.wanted_in(given, given["catalogue"], user_of(request))
        assert wanted is not None
        name = given.get("name") or lines.name_of(given.get("file"))
        order = lines.create_order(given["catalogue"], name, wanted, user_of(request))
        return self._changed(order, given, status=201)

    @extend_schema(request=serializers.OrderChange)
    def partial_update(self, request: Request, pk: str) -> Response:
        """New lines replace all the former ones."""
        order, given = self.get_object(), self.validated(serializers.OrderChange)
        wanted = serializers.wanted_in(given, order.catalogue, user_of(request), order)
        with transaction.atomic():
            if wanted:
                lines.set_lines(order, wanted)
            return self._changed(order, given, status=200)

    def _changed(self, order: Order, given: dict[str, Any], status: int) -> Response:
        row = self.get_queryset().filter(pk=order.pk)
        row.update(**{name: given[name] for name in ("name", "may_overlap") if given.get(name) is not None})
        return Response(self.get_serializer(row.get()).data, status=status)

    def perform_destroy(self, instance: Any) -> None:
        require_role(user_of(self.request), instance, Role.EDITOR)
        deleting.delete(instance, user_of(self.request))

    @extend_schema(responses=_COUNT)
    @action(detail=True)
    def count(self, request: Request, pk: str) -> Response:
        """What is present, missing, surplus and unknown, with the reviewers' corrections."""
        return _count(self.get_object())

    @extend_schema(request=serializers.MorePhotos, responses=_COUNT)
    @action(detail=True, methods=["post"])
    def photos(self, request: Request, pk: str) -> Response:
        """Check the order against more photos. With `wait`, the count includes them. A file is added only once."""
        order, given = self.get_object(), self.validated(serializers.MorePhotos)
        photos.attach(order, given.get("scenes", []))
        if given.get("images"):
            photos.upload_photos(order, given["images"], user_of(request), given["options"])
        return _count(order, given["wait"])


class OrderPhotoFilter(django_filters.FilterSet):
    order = django_filters.NumberFilter()
    scene = django_filters.NumberFilter()


class OrderPhotoViewSet(mixins.DestroyModelMixin, TeamRowsViewSet):
    """Deleting one takes it out of its order, and leaves its scene."""

    queryset = Photo.objects.all()
    serializer_class = serializers.OrderPhotoSerializer
    filterset_class = OrderPhotoFilter
    writing_role = Role.REVIEWER

    @extend_schema(request=serializers.Retake, responses=_COUNT)
    @action(detail=True, methods=["post"])
    def retake(self, request: Request, pk: str) -> Response:
        """Put a new photo in this one's place."""
        photo, given = self.get_object(), self.validated(serializers.Retake)
        photos.retake(photo, given["image"], user_of(request), given["options"])
        return _count(photo.order, given["wait"])

    @extend_schema(request=serializers.TypedStack, responses=_COUNT)
    @action(detail=True, methods=["post"])
    def stack(self, request: Request, pk: str) -> Response:
        """Say how many pieces lie in the place of one."""
        photo, given = self.get_object(), self.validated(serializers.TypedStack)
        stacks.set_stacks(photo, {given["piece"]: given["quantity"]})
        return _count(photo.order)

    @extend_schema(request=serializers.OverlapDecision, responses=_COUNT)
    @action(detail=True, methods=["post"])
    def overlap(self, request: Request, pk: str) -> Response:
        """Say whether the pieces that this photo seems to share with the `other` are the `same` pieces."""
        photo, given = self.get_object(), self.validated(serializers.OverlapDecision)
        photos.answer_overlap(photo, given["other"], given["same"])
        return _count(photo.order)
