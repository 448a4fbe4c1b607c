"""A catalogue as a ZIP that imports whole elsewhere. docs/guide/catalogue.md describes its layout."""

import json
import tempfile
import zipfile
from typing import Any

from django.db import transaction
from django.db.models import Prefetch
from django.http import FileResponse
from django.urls import reverse
from django.utils.text import slugify

from recognition.reading import blaming, without_location
from webrec.catalogue import uploading
from webrec.catalogue.editing import MEASURES, SWITCHES
from webrec.catalogue.models import Catalogue, Export, Part, SourceFile, View
from webrec.jobs import lifecycle
from webrec.jobs.models import Queue
from webrec.jobs.running import Attempt
from webrec.storage.storing import file_response
from webrec.teams.models import User

FORMAT_VERSION = 2  # the first had no faces, zones or points


@transaction.atomic
def start_export(catalogue: Catalogue, user: User) -> Export:
    catalogue.begin_change()
    Export.objects.filter(catalogue=catalogue).delete()
    page = reverse("catalogue-settings", args=[catalogue.pk])
    job = lifecycle.submit("export", catalogue.team_id, Queue.BATCH, f"Export {catalogue}", page, user)
    return Export.objects.create(catalogue=catalogue, job=job)


def download_response(export: Export) -> FileResponse:
    return file_response(export.file, "application/zip", f"{slugify(export.catalogue.name) or 'catalogue'}.zip")


def export_catalogue(export: Export, attempt: Attempt) -> None:
    catalogue = export.catalogue
    views = Prefetch("views", View.objects.select_related("revision__face_image", "source"))
    parts = catalogue.parts.prefetch_related("tags", views).order_by("id")
    sources: dict[int, SourceFile] = {}
    total = parts.count()
    with tempfile.TemporaryFile() as draft:
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for done, part in enumerate(parts.iterator(200)):
                attempt.progress("Packing parts", done / total / 2)
                archive.writestr(f"parts/{part.pk:09d}.json", json.dumps(_part_json(part)))
                sources |= {view.source.pk: view.source for view in part.views.all() if view.source}
            options = {upload.pk: uploading.options_in(upload) for upload in catalogue.uploads.all()}
            files = {}
            for done, source in enumerate(sources.values()):
                attempt.progress("Packing files", 0.5 + done / len(sources) / 2)
                files[_place(source)] = {"path": source.path, "options": options[source.upload_id](source)}
                archive.writestr(_place(source), _content(source))
            head = {"version": FORMAT_VERSION, "name": catalogue.name, "description": catalogue.description}
            archive.writestr(
                uploading.EXPORT_HEAD,
                json.dumps(head | {name: getattr(catalogue, name) for name in MEASURES} | {"files": files}),
            )
        export.file = attempt.files.store(catalogue.folder("exports"), ".zip", draft)
    with attempt.finishing():
        export.save(force_update=True)


def _content(source: SourceFile) -> bytes:
    with source.file.open("rb") as file, blaming(source.path):
        return file.read() if source.is_drawing else without_location(file.read())


def _place(source: SourceFile) -> str:
    return f"files/{source.pk}/{source.name}"


def _part_json(part: Part) -> dict[str, Any]:
    facts = {name: getattr(part, name) for name in ("id", "name", "number", "details", *SWITCHES, *MEASURES)}
    facts |= {"tags": [tag.name for tag in part.tags.all()], "archived": bool(part.archived_at)}
    return facts | {"merged_into": part.merged_into_id, "views": [_view_json(view) for view in part.views.all()]}


def _view_json(view: View) -> dict[str, Any]:
    facts = {name: getattr(view, name) for name in ("count", "unit", "removed", "dismissed", "awaits_face")}
    facts |= {"made_for": view.made_for_id, "file": view.source and _place(view.source)}
    return facts | {"drawn": view.revision.drawn, "outline": view.revision.outline.to_json()}
