"""Asking for a copy, making it, and handing out its DXF."""

import io
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from django.core.files import File
from django.db import transaction
from django.http import FileResponse, Http404

from recognition import InputError, Spec, read_image
from recognition.reading import MAX_FILE_BYTES
from webrec.catalogue.models import NAME_LENGTH
from webrec.copying.models import Copy
from webrec.jobs import lifecycle
from webrec.jobs.models import Job
from webrec.jobs.running import Attempt
from webrec.measuring.choosing import ScaleChoice, carried_over, measuring_for, with_automatic_station
from webrec.scenes.models import Scene
from webrec.storage import previews
from webrec.storage.storing import Drafts, content_response, opened
from webrec.teams.models import User

MAX_PICKS = 50
_TASK = "copy"


def from_photo(copy: Copy, photo: File[Any], scale: ScaleChoice) -> Copy:
    """Save a new copy, and have it made."""
    catalogue, user = copy.catalogue, copy.created_by
    copy.name = (copy.name or str(photo.name))[:NAME_LENGTH]
    if photo.size > MAX_FILE_BYTES:
        raise InputError(f"{copy}: the file is over the limit of {MAX_FILE_BYTES / 1e6:,.0f} MB; scale it down.")
    _choose(copy, scale)
    with Drafts() as drafts:
        copy.file = drafts.store(catalogue.folder("copies"), "", photo)
        with transaction.atomic():
            queue = lifecycle.single_queue_for(user)
            copy.job = lifecycle.submit(_TASK, catalogue.team_id, queue, f"Copy {copy}", "", user)
            copy.save()
            Job.objects.filter(pk=copy.job_id).update(page=copy.get_absolute_url())
    return copy


def from_scene(copy: Copy, scene: Scene, scale: ScaleChoice) -> Copy:
    """With the scene's scale, unless another is chosen. The copy keeps the photo, and so outlasts the scene."""
    from recognition.geometry import Scale

    copy.catalogue, copy.name = scene.catalogue, scene.name
    if recognition := scene.recognition:
        copy.measuring = recognition.measuring
        copy.scene_scale = recognition.scale if recognition.scale and Scale.is_whole(recognition.scale) else None
    with opened(scene.file) as file:
        return from_photo(copy, File(file), scale)


@transaction.atomic
def make_again(copy: Copy, user: User, scale: ScaleChoice, **changes: Any) -> None:
    """`changes` are to its `picks`, `every_object` or `thickness`."""
    lifecycle.restart(Job.objects.filter(pk=copy.job_id), _TASK, lifecycle.single_queue_for(user))
    copy.refresh_from_db()
    for name, value in changes.items():
        setattr(copy, name, value)
    _choose(copy, scale)
    copy.result = None
    copy.save()


def _choose(copy: Copy, scale: ScaleChoice) -> None:
    Spec(copy.thickness)
    if len(copy.picks) > MAX_PICKS:
        raise InputError(f"Pick at most {MAX_PICKS} objects, or take all.")
    if chosen := scale.to_json(copy.catalogue):
        copy.measuring, copy.scene_scale = carried_over(copy.measuring, chosen), None


def make(copy: Copy, attempt: Attempt) -> None:
    """A photo without a scale or an object fails, but keeps its preview, on which both can then be clicked."""
    from recognition.copying import copy_objects
    from recognition.geometry import Scale
    from recognition.measuring import focal_length_of

    with opened(copy.file) as stored:
        file = io.BytesIO(stored.read())
    pixels = read_image(file, copy.name)
    chosen = with_automatic_station(copy.catalogue, copy.measuring, pixels)
    made: dict[str, Any] = {"measuring": chosen, "width": pixels.shape[1], "height": pixels.shape[0]}
    if not copy.preview:
        picture = previews.as_jpeg(pixels, previews.PREVIEW_SIDE)
        made["preview"] = attempt.files.store(copy.catalogue.folder("previews"), ".jpg", picture)
    measuring = replace(measuring_for(copy.catalogue, chosen, focal_length_of(file)), spec=Spec(copy.thickness))
    scale, problem = copy.scene_scale and Scale.from_json(copy.scene_scale), ""
    try:
        made["result"] = copy_objects(pixels, measuring, copy.picks, copy.every_object, scale).to_json()
    except InputError as error:
        problem = str(error)
    with attempt.finishing(error=problem):
        Copy._base_manager.filter(pk=copy.pk).update(**made)


def dxf_response(copy: Copy, number: int | None = None) -> FileResponse:
    """Of all its objects, or of the one with this number, from 1."""
    from recognition.copying import dxf_of

    objects, stem = (copy.result or {}).get("objects", []), PurePosixPath(copy.name).stem
    if number is not None:
        objects, stem = objects[number - 1 : number] if number > 0 else [], f"{stem}-{number}"
    if not objects:
        raise Http404
    return content_response(io.BytesIO(dxf_of(objects)), "image/vnd.dxf", f"{stem}.dxf")
