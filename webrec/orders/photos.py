"""Which photos an order is checked against, and what people say of them."""

from collections.abc import Sequence
from typing import Any

from django.core.files import File
from django.db import transaction

from recognition import InputError
from webrec.jobs import lifecycle
from webrec.jobs.models import Queue
from webrec.orders.models import Order, OverlapAnswer, Photo
from webrec.scenes import requesting
from webrec.scenes.models import Scene
from webrec.scenes.requesting import Options
from webrec.teams.models import User
from webrec.trash import deleting

MAX_PHOTOS = 100
_USUAL = Options()


def upload_photos(order: Order, images: Sequence[File[Any]], user: User | None, options: Options = _USUAL) -> list[str]:
    """Returns the names of the files that were left out because the order has them already."""
    known = set(order.photos.values_list("scene__digest", flat=True))
    new: dict[str, File[Any]] = {}
    for image in images:
        if (digest := requesting.digest_of(image)) not in known:
            new.setdefault(digest, image)
    _require_room(order, len(new))
    repeated = attach(order, _new_scenes(order, list(new.values()), user, options)) if new else []
    return [str(image.name) for image in images if image not in new.values()] + repeated


@transaction.atomic
def attach(order: Order, scenes: Sequence[Scene]) -> list[str]:
    """As `upload_photos`, for scenes that exist."""
    deleting.hold(order)
    if stranger := next((scene for scene in scenes if scene.catalogue_id != order.catalogue_id), None):
        raise InputError(f"{stranger} is in another catalogue.")
    known = {digest or pk for pk, digest in order.photos.values_list("scene", "scene__digest")}
    new, repeated = [], []
    for scene in scenes:
        if (file := scene.digest or scene.pk) in known:
            repeated.append(scene.name)
        else:
            known.add(file)
            new.append(Photo(order=order, scene=scene))
    _require_room(order, len(new))
    Photo.objects.bulk_create(new)
    return repeated


def retake(photo: Photo, image: File[Any], user: User | None, options: Options = _USUAL) -> None:
    """The former scene stays in its batch, and no longer counts. What was typed about it goes."""
    if same := photo.order.photos.filter(scene__digest=requesting.digest_of(image)).first():
        raise InputError(f"That file is in the order already, as {same}; take a new photo.")
    [photo.scene] = _new_scenes(photo.order, [image], user, options)
    with transaction.atomic():
        photo.save(update_fields=["scene"])
        photo.stacks.all().delete()
        (OverlapAnswer.objects.filter(first=photo) | OverlapAnswer.objects.filter(second=photo)).delete()


def _require_room(order: Order, count: int) -> None:
    if order.photos.count() + count > MAX_PHOTOS:
        raise InputError(f"An order takes up to {MAX_PHOTOS} photos; split it, or put more parts in each photo.")


def _new_scenes(order: Order, images: Sequence[File[Any]], user: User | None, options: Options) -> list[Scene]:
    planned = requesting.plan(order.catalogue, options, user)
    if order.batch is None or order.batch.deleted_in:
        order.batch = order.catalogue.batches.create(name=order.name)
        order.save(update_fields=["batch"])
    queue = lifecycle.single_queue_for(user) if len(images) == 1 else Queue.BATCH
    return requesting.add_scenes(order.batch, images, planned, queue)


def answer_overlap(one: Photo, other: Photo, same: bool) -> None:
    if one.order_id != other.order_id or one == other:
        raise InputError("Give two different photos of one order.")
    first, second = sorted((one, other), key=lambda photo: photo.pk)
    OverlapAnswer.objects.update_or_create(first=first, second=second, defaults={"same": same})
