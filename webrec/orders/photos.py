"""Which photos an order is checked against, and what people say of them."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.core.files import File
from django.db import transaction

from recognition import places
from recognition.errors import InputError
from webrec.jobs import lifecycle
from webrec.jobs.models import Queue
from webrec.orders.models import Order, OverlapAnswer, Photo, Stack
from webrec.review.standing import Finding, standing_parts
from webrec.scenes import requesting
from webrec.scenes.models import Scene
from webrec.teams.models import User

MAX_PHOTOS = 100  # each is compared with every other


def upload_photos(order: Order, images: Sequence[File[Any]], user: User | None) -> list[Photo]:
    _require_room(order, len(images))
    return attach(order, _new_scenes(order, images, user))


@transaction.atomic
def attach(order: Order, scenes: Sequence[Scene]) -> list[Photo]:
    """A scene that is there already stays there once."""
    Order.objects.select_for_update().get(pk=order.pk)
    if stranger := next((scene for scene in scenes if scene.catalogue_id != order.catalogue_id), None):
        raise InputError(f"{stranger} is in another catalogue.")
    _require_room(order, len({scene.pk for scene in scenes} - set(order.photos.values_list("scene", flat=True))))
    return [order.photos.get_or_create(scene=scene)[0] for scene in scenes]


def retake(photo: Photo, image: File[Any], user: User | None) -> None:
    """The former scene stays in its batch, and no longer counts. What was typed about it goes."""
    scenes = _new_scenes(photo.order, [image], user)
    if len(scenes) != 1:
        raise InputError("A retake is one photo.")
    with transaction.atomic():
        if photo.order.photos.filter(scene=scenes[0]).exists():
            raise InputError(f"That file is in the order already, as {scenes[0]}; take a new photo.")
        photo.scene = scenes[0]
        photo.save(update_fields=["scene"])
        photo.stacks.all().delete()
        (OverlapAnswer.objects.filter(first=photo) | OverlapAnswer.objects.filter(second=photo)).delete()


def _require_room(order: Order, count: int) -> None:
    if order.photos.count() + count > MAX_PHOTOS:
        raise InputError(f"An order takes up to {MAX_PHOTOS} photos; split it, or put more parts in each photo.")


def _new_scenes(order: Order, images: Sequence[File[Any]], user: User | None) -> list[Scene]:
    planned = requesting.plan(order.catalogue, requesting.Options(), user)
    if order.batch is None or order.batch.deleted_in:
        order.batch = order.catalogue.batches.create(name=order.name)
        order.save(update_fields=["batch"])
    queue = lifecycle.single_queue_for(user) if len(images) == 1 else Queue.BATCH
    return requesting.add_scenes(order.batch, images, planned, queue)


def stacks_on(photo: Photo, findings: Sequence[Finding]) -> dict[int, Stack]:
    """By the findings' places in their list."""
    stacks = list(photo.stacks.all())
    pairs = places.pair_places([each.outline for each in findings], [each.outline for each in stacks])
    return {finding: stacks[stack] for finding, stack in pairs.items()}


@transaction.atomic
def set_stacks(photo: Photo, quantities: Mapping[str, int]) -> None:
    """By the findings' keys. A quantity of 1 undoes a stack."""
    Photo.objects.select_for_update().get(pk=photo.pk)
    findings = standing_parts([photo.scene])[photo.scene_id]
    if quantities.keys() - {finding.key for finding in findings}:
        raise InputError(f"That piece is not in {photo}, or no longer; look at the photo again.")
    stacks = stacks_on(photo, findings)
    for number, finding in enumerate(findings):
        if finding.key in quantities:
            if number in stacks:
                stacks[number].delete()
            if quantities[finding.key] > 1:
                photo.stacks.create(outline=finding.outline, quantity=quantities[finding.key])


def answer_overlap(one: Photo, other: Photo, same: bool) -> None:
    if one.order_id != other.order_id or one == other:
        raise InputError("Give two different photos of one order.")
    first, second = sorted((one, other), key=lambda photo: photo.pk)
    OverlapAnswer.objects.update_or_create(first=first, second=second, defaults={"same": same})
