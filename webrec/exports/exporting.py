"""Exports of many scenes are jobs. Those of one scene are made at once."""

import io
import json
import tempfile
from collections.abc import Iterable, Iterator
from datetime import timedelta
from pathlib import PurePosixPath
from typing import IO, Any

from django.db import transaction
from django.db.models import QuerySet
from django.http import FileResponse, Http404
from django.utils import timezone
from django.utils.text import slugify

from recognition import InputError
from webrec.catalogue.models import Catalogue
from webrec.exports import pictures, tables
from webrec.exports.models import Format, SceneExport
from webrec.exports.records import Record, records_of, scene_json
from webrec.jobs import lifecycle
from webrec.jobs.models import UNFINISHED, Job, Queue
from webrec.jobs.running import Attempt
from webrec.scenes.listing import SceneFilter
from webrec.scenes.models import Scene
from webrec.storage.storing import file_response
from webrec.teams.models import User

LIFETIME = timedelta(days=7)
MAX_UNFINISHED = 3  # for each user
MAX_KEPT = 20  # for each user and catalogue
JSON_VERSION = 1
ENDINGS = {"xlsx": ".xlsx", "csv": ".csv", "json": ".json", "overlays": "-overlays.zip", "coco": "-coco.zip"}
CONTENT_TYPES = {
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "csv": "text/csv; charset=utf-8",
    "json": "application/json",
    "jpg": "image/jpeg",
}
# Up to this many scenes take a few seconds, and so need not wait behind batches.
QUICK_TABLES, QUICK_PICTURES = 300, 5


def write_json(records: Iterable[Record], file: IO[bytes]) -> None:
    file.write(b'{"version":%d,"scenes":[' % JSON_VERSION)
    for number, record in enumerate(records):
        file.write((b",\n" if number else b"\n") + json.dumps(scene_json(record), separators=(",", ":")).encode())
    file.write(b"\n]}\n")


_WRITERS = {"xlsx": tables.write_xlsx, "csv": tables.write_csv, "json": write_json, "overlays": pictures.write_overlays}


def one_scene(scene: Scene, suffix: str) -> FileResponse:
    """`jpg` is its overlay."""
    records, content = list(records_of([scene.pk])), io.BytesIO()
    if suffix not in CONTENT_TYPES or not records or (suffix == "jpg" and not scene.has_picture):
        raise Http404("The formats are csv, xlsx, json and, once the scene has been recognised, jpg.")
    if suffix == "jpg":
        content.write(pictures.overlay(records[0]))
    else:
        _WRITERS[suffix](records, content)
    content.seek(0)
    name = f"{_slug(PurePosixPath(scene.name).stem)}-result.{suffix}"
    response = FileResponse(content, content_type=CONTENT_TYPES[suffix], as_attachment=True, filename=name)
    response.headers["Cache-Control"] = "no-store"
    return response


def _slug(name: str) -> str:
    return slugify(name, allow_unicode=True)[:60] or "scenes"


def _chosen(catalogue: Catalogue, filters: dict[str, Any]) -> QuerySet[Scene]:
    search = SceneFilter(filters, catalogue.scenes.order_by("id"))
    if unknown := set(filters) - set(search.filters):
        raise InputError(f"There is no filter named {min(unknown)}; there are {', '.join(search.filters)}.")
    for name, faults in search.errors.items():
        raise InputError(f"{name}: {faults[0]}")
    return search.qs


@transaction.atomic
def start(catalogue: Catalogue, format: str, filters: dict[str, Any], user: User) -> SceneExport:
    scenes = _chosen(catalogue, filters)
    if (first := scenes.select_related("batch").first()) is None:
        raise InputError("No scene fits, so there is nothing to export.")
    if Job.objects.filter(task="export-scenes", created_by=user, state__in=UNFINISHED).count() >= MAX_UNFINISHED:
        raise InputError(f"You have {MAX_UNFINISHED} exports under way; wait for one of them.")
    own = catalogue.scene_exports.filter(job__created_by=user).exclude(job__state__in=UNFINISHED).order_by("-id")
    SceneExport.objects.filter(pk__in=list(own.values_list("pk", flat=True)[MAX_KEPT - 1 :])).delete()
    name = _slug(str(first.batch if filters.get("batch") else catalogue)) + ENDINGS[format]
    quick = not scenes[QUICK_TABLES if format in CONTENT_TYPES else QUICK_PICTURES :].exists()
    queue = lifecycle.single_queue_for(user) if quick else Queue.BATCH
    job = lifecycle.submit("export-scenes", catalogue.team_id, queue, f"Export {name}", user=user)
    export = catalogue.scene_exports.create(format=format, filters=filters, name=name, job=job)
    Job.objects.filter(pk=job.pk).update(page=export.get_absolute_url())
    return export


def run(export: SceneExport, attempt: Attempt) -> None:
    ids = list(_chosen(export.catalogue, export.filters).values_list("pk", flat=True))
    have_results: list[bool] = []

    def records() -> Iterator[Record]:
        for record in records_of(ids):
            attempt.progress("Writing", len(have_results) / len(ids))
            have_results.append(record.has_result)
            yield record

    with tempfile.TemporaryFile() as draft:
        if export.format == Format.COCO:
            pictures.write_coco(records(), draft, export.catalogue.parts.live().only("catalogue", "name", "number"))
        else:
            _WRITERS[export.format](records(), draft)
        export.size = draft.seek(0, io.SEEK_END)
        export.file = attempt.files.store(export.catalogue.folder("exports"), "", draft)
    export.scenes, export.without_result = len(have_results), have_results.count(False)
    with attempt.finishing():
        export.save(force_update=True)


def download(export: SceneExport) -> FileResponse:
    return file_response(export.file, CONTENT_TYPES.get(export.format, "application/zip"), export.name)


def forget_old() -> None:
    SceneExport.objects.filter(created_at__lt=timezone.now() - LIFETIME).exclude(job__state__in=UNFINISHED).delete()
