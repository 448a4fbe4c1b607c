"""Stored files, on a disk or in a bucket. Their names are random: what users call a file is kept in its row."""

import gzip
import io
import json
import os
import shutil
import tempfile
import time
import uuid
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path, PurePosixPath
from types import TracebackType
from typing import IO, Any, BinaryIO, Self, cast

from django.apps import apps
from django.apps.registry import Apps
from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import models, transaction
from django.db.models.fields.files import FieldFile
from django.db.models.signals import post_delete
from django.http import FileResponse, Http404

from webrec.storage import scratch
from webrec.storage.faults import DATABASE_ERRORS

NAMES_IN_A_QUERY = 500
COPY_LIFETIME_SECONDS = 24 * 3600  # of a local copy, after it was last asked for


class Drafts:
    """Files that are removed again unless the rows that name them are saved.

    As a context manager, put it round the transaction: it keeps the files if the block raises nothing.
    Each name is noted before its file is written, so that `tidy` can remove what a killed process leaves.
    """

    def __init__(self) -> None:
        self._note = scratch.Note()

    def store(self, folder: str, suffix: str, content: IO[Any] | File[Any]) -> str:
        key = uuid.uuid4().hex
        name = str(PurePosixPath(folder, key[:2], key + suffix))
        self._note.add(name)
        return default_storage.save(name, content if isinstance(content, File) else File(content))

    def store_json(self, folder: str, value: Any) -> str:
        packed = gzip.compress(json.dumps(value, separators=(",", ":")).encode(), compresslevel=1)
        return self.store(folder, ".json.gz", io.BytesIO(packed))

    def keep(self) -> None:
        note, self._note = self._note, scratch.Note()
        transaction.on_commit(note.remove, robust=True)

    def discard(self, error: BaseException | None = None) -> None:
        note, self._note = self._note, scratch.Note()
        if isinstance(error, DATABASE_ERRORS):
            note.abandon()  # a commit whose answer was lost may have happened all the same
        else:
            _delete_noted(note)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        if error is None:
            self.keep()
        else:
            self.discard(error)


def opened(file: FieldFile) -> BinaryIO:
    return cast(BinaryIO, file.open("rb"))


def local_path(file: FieldFile) -> str:
    """A path to map into memory. A file in a bucket is fetched once for all the workers of this machine."""
    if not settings.S3_BUCKET:
        return file.path
    copy = settings.DATA_DIR / "copies" / PurePosixPath(str(file.name)).name
    try:
        os.utime(copy)
    except FileNotFoundError:
        copy.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=scratch.own_folder()) as folder:
            with default_storage.open(str(file.name)) as content, (draft := Path(folder, "copy")).open("wb") as target:
                shutil.copyfileobj(content, target)
            draft.replace(copy)
    return str(copy)


def read_json(file: FieldFile) -> Any:
    """What `store_json` stored, or None where there is no file."""
    if not file:
        return None
    with file.open("rb") as packed:
        return json.loads(gzip.decompress(packed.read()))


def file_response(file: FieldFile, content_type: str, download_as: str = "") -> FileResponse:
    if not file:
        raise Http404
    return content_response(opened(file), content_type, download_as)


def content_response(content: BinaryIO, content_type: str, download_as: str = "") -> FileResponse:
    response = FileResponse(content, content_type=content_type, as_attachment=bool(download_as), filename=download_as)
    response.headers["Cache-Control"] = "no-store" if download_as else "private, max-age=3600"
    return response


def file_fields(row_class: type[models.Model]) -> list[str]:
    return [field.name for field in row_class._meta.fields if isinstance(field, models.FileField)]


def names_in_use(among: Collection[str] | None = None, registry: Apps = apps) -> Iterator[str]:
    """The stored files that any row of any app names."""
    for row_class in registry.get_models():
        for field in file_fields(row_class):
            rows = row_class._base_manager.order_by()
            rows = rows.all() if among is None else rows.filter(**{f"{field}__in": among})
            yield from filter(None, rows.values_list(field, flat=True).iterator())


def delete_on_commit(*files: FieldFile) -> None:
    def delete() -> None:
        note = scratch.Note()
        try:
            note.add(*names)
        finally:  # a disk too full for the note is all the more reason
            _delete_noted(note)

    if names := [file.name for file in files if file.name]:
        transaction.on_commit(delete, robust=True)


def _delete_noted(note: scratch.Note) -> None:
    for name in note.lines:
        default_storage.delete(name)
    note.remove()


def delete_files_with_rows(*row_classes: type[models.Model]) -> None:
    for row_class in filter(file_fields, row_classes):
        post_delete.connect(_delete_files, row_class)


def _delete_files(instance: models.Model, **_: Any) -> None:
    delete_on_commit(*(getattr(instance, field) for field in file_fields(type(instance))))


def tidy() -> None:
    """Remove what this machine's killed processes left behind, and local copies that are no longer asked for."""
    for noted in map(iter, scratch.leftovers()):
        while names := set(islice(noted, NAMES_IN_A_QUERY)):
            for name in names - set(names_in_use(names)):
                default_storage.delete(name)
    for copy in (settings.DATA_DIR / "copies").glob("*"):
        if time.time() - copy.stat().st_mtime > COPY_LIFETIME_SECONDS:
            copy.unlink(missing_ok=True)
