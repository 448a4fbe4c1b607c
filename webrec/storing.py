"""Stored files. Their names are random: what users call a file is kept in its row."""

import gzip
import io
import json
import uuid
from pathlib import PurePosixPath
from types import TracebackType
from typing import IO, Any, BinaryIO, Self, cast

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import models, transaction
from django.db.models.fields.files import FieldFile
from django.db.models.signals import post_delete
from django.http import FileResponse, Http404


class Drafts:
    """Files that are removed again unless the rows that name them are saved.

    As a context manager, put it round the transaction: it keeps the files if the block raises nothing.
    """

    def __init__(self) -> None:
        self._names: list[str] = []

    def store(self, folder: str, suffix: str, content: IO[Any] | File[Any]) -> str:
        key = uuid.uuid4().hex
        name = str(PurePosixPath(folder, key[:2], key + suffix))
        self._names.append(name)  # first, so that a half-written file goes too
        return default_storage.save(name, content if isinstance(content, File) else File(content))

    def store_json(self, folder: str, value: Any) -> str:
        packed = gzip.compress(json.dumps(value, separators=(",", ":")).encode(), compresslevel=1)
        return self.store(folder, ".json.gz", io.BytesIO(packed))

    def keep(self) -> None:
        self._names.clear()

    def discard(self) -> None:
        while self._names:
            default_storage.delete(self._names.pop())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        if error is not None:
            self.discard()


def opened(file: FieldFile) -> BinaryIO:
    return cast(BinaryIO, file.open("rb"))


def read_json(file: FieldFile) -> Any:
    """What `store_json` stored, or None where there is no file."""
    if not file:
        return None
    with file.open("rb") as packed:
        return json.loads(gzip.decompress(packed.read()))


def delete_on_commit(*files: FieldFile) -> None:
    names = [file.name for file in files if file.name]

    def delete() -> None:
        for name in names:
            default_storage.delete(name)

    transaction.on_commit(delete, robust=True)


def delete_files_with_rows(*row_classes: type[models.Model]) -> None:
    for row_class in row_classes:
        post_delete.connect(_delete_files, row_class)


def _delete_files(instance: models.Model, **_: Any) -> None:
    fields = [field for field in instance._meta.fields if isinstance(field, models.FileField)]
    delete_on_commit(*(getattr(instance, field.name) for field in fields))


def file_response(file: FieldFile, content_type: str, download_as: str = "") -> FileResponse:
    if not file:
        raise Http404
    response = FileResponse(
        file.open("rb"), content_type=content_type, as_attachment=bool(download_as), filename=download_as
    )
    response.headers["Cache-Control"] = "no-store" if download_as else "private, max-age=3600"
    return response
