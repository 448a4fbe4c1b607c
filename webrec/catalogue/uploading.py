"""Takes in the files of an upload, gives each a job, and has them read again when their options change."""

import hashlib
import tempfile
import unicodedata
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from django.core.files import File
from django.db import transaction
from django.db.models import Q, QuerySet

from recognition.reading import (
    IMAGE_SUFFIXES,
    OPTIONS_FILE,
    TABLE_SUFFIXES,
    ImportOptions,
    Member,
    is_junk,
    is_model_file,
    stored_options,
)
from webrec.catalogue.models import SourceFile, Upload, View
from webrec.jobs import lifecycle
from webrec.jobs.models import UNFINISHED, Job, Queue
from webrec.storage.storing import Drafts, delete_on_commit

Kind = SourceFile.Kind
TASKS: dict[str, str] = {
    Kind.DRAWING: "read-model",
    Kind.IMAGE: "read-model",
    Kind.ARCHIVE: "unpack",
    Kind.TABLE: "read-table",
}
DRAWING_OPTIONS = {"layers", "colours", "unit", "scale", "frame", "common_lines", "hands_apart", "close_gaps", "only"}
SIZE_OPTIONS = ("unit", "scale")
EXPORT_HEAD = "webrec-catalogue.json"
QUICK_DRAWING_BYTES = 1_000_000  # a larger one could hold up someone's scene


def kind_of(path: str) -> Kind:
    suffix = PurePosixPath(path).suffix.lower()
    if is_model_file(path):
        return Kind.IMAGE if suffix in IMAGE_SUFFIXES else Kind.DRAWING
    if PurePosixPath(path).name == OPTIONS_FILE:
        return Kind.OPTIONS
    return Kind.ARCHIVE if suffix == ".zip" else Kind.TABLE if suffix in TABLE_SUFFIXES else Kind.OTHER


def add_files(upload: Upload, files: Sequence[tuple[str, File[Any]]], alone: bool = False) -> list[SourceFile]:
    """Each file comes with its path as the user knows it. With `alone`, someone is waiting for this one file."""
    tidied = [(unicodedata.normalize("NFC", path.replace("\\", "/")), content) for path, content in files]
    with Drafts() as drafts, _exports_zipped(tidied) as tidied:
        sources = [store_file(upload, path, content, drafts) for path, content in tidied if not is_junk(path)]
        with transaction.atomic():
            enter_files(sources, _queue_for(sources[0]) if alone and sources else Queue.BATCH)
    return sources


@contextmanager
def _exports_zipped(files: list[tuple[str, File[Any]]]) -> Iterator[list[tuple[str, File[Any]]]]:
    """Some browsers unzip what they download. Read one by one, an export's files would give parts without details."""
    head = next((PurePosixPath(path) for path, _ in files if PurePosixPath(path).name == EXPORT_HEAD), None)
    if head is None:
        yield files
        return
    with tempfile.TemporaryFile() as packed:
        with zipfile.ZipFile(packed, "w") as archive:
            for path, content in files:
                with archive.open(path, "w", force_zip64=True) as member:
                    member.writelines(content.chunks())
        yield [(f"{head.parent.name or 'catalogue'}.zip", File(packed))]


def store_file(upload: Upload, path: str, content: File[Any], drafts: Drafts, always: bool = False) -> SourceFile:
    """An unsaved row. Unless `always`, a model file that the catalogue has already is not stored again."""
    digest = hashlib.sha256()
    for chunk in content.chunks():
        digest.update(chunk)
    source = SourceFile(upload=upload, path=path, kind=kind_of(path), digest=digest.hexdigest())
    source.duplicate_of = None if always or upload.part_id else _earlier_copy(source)
    if source.duplicate_of is None and source.kind != Kind.OTHER:
        source.file = drafts.store(upload.catalogue.folder("models"), "", content)
    return source


def _earlier_copy(source: SourceFile) -> SourceFile | None:
    """The same content under another name is another part: the same plate in 2 mm and in 3 mm steel, say."""
    same = SourceFile.objects.filter(digest=source.digest, upload__catalogue=source.upload.catalogue_id)
    same = same.filter(path__endswith=source.name)
    in_use = same.filter(Q(job__state__in=UNFINISHED) | Q(views__removed=False, views__part__archived_at=None))
    return next((other for other in in_use if _same_file(other.path, source.path)), None)


def _same_file(one: str, other: str) -> bool:
    """`2mm/plate.dxf` and `3mm/plate.dxf` differ, but either may be `plate.dxf` dropped without its folder."""
    return f"/{one}".endswith(f"/{other}") or f"/{other}".endswith(f"/{one}")


def enter_files(sources: Sequence[SourceFile], queue: Queue, task: str | None = None) -> None:
    """Save the rows, with a job for each file that is to be read."""
    jobs = []
    for source in sources:
        if source.file and source.kind in TASKS:
            source.job = new_job(source, task or TASKS[source.kind], queue)
            jobs.append(source.job)
    lifecycle.submit_all(jobs)
    SourceFile.objects.bulk_create(sources)


def new_job(source: SourceFile, task: str, queue: Queue) -> Job:
    upload = source.upload
    return Job(
        task=task,
        team_id=upload.catalogue.team_id,
        created_by_id=upload.created_by_id,
        queue=queue,
        title=f"Read {source.name}",
        page=upload.get_absolute_url(),
    )


def note_unpacked(archive: SourceFile, summary: str, warning: str) -> None:
    """Its files are stored one by one now, so the ZIP itself can go."""
    delete_on_commit(archive.file)
    SourceFile.objects.filter(pk=archive.pk).update(file="", report={"summary": summary}, warning=warning)


def _queue_for(source: SourceFile) -> Queue:
    quick = source.file and (source.kind == Kind.IMAGE or source.file.size < QUICK_DRAWING_BYTES)
    return (
        lifecycle.single_queue_for(source.upload.created_by) if quick and source.kind != Kind.ARCHIVE else Queue.BATCH
    )


def options_in(upload: Upload) -> Callable[[SourceFile], dict[str, Any]]:
    """A file's own options lie over its upload's, and those over any that came in a `webrec.json`."""
    files = upload.files.filter(kind=Kind.OPTIONS)
    stored = stored_options([Member(each.path, partial(_content, each)) for each in files])

    def options_of(source: SourceFile) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for layer in (stored(source.path).to_json(), upload.options, source.options):
            for name, value in layer.items():
                if name in merged and name in ("layers", "colours", "drop", "keep"):
                    value = merged[name] | value if isinstance(value, dict) else [*merged[name], *value]
                merged[name] = value
            for chosen, undone in (("keep", "drop"), ("drop", "keep")):
                if undone in merged:
                    merged[undone] = [key for key in merged[undone] if key not in layer.get(chosen, ())]
        return merged

    return options_of


def _content(source: SourceFile) -> bytes:
    with source.file.open("rb") as file:
        return file.read()


@transaction.atomic
def set_upload_options(upload: Upload, options: Any) -> None:
    before, upload.options = upload.options, ImportOptions.from_json(options).to_json()
    upload.save(update_fields=["options"])
    upload.refresh_from_db(fields=["options"])  # as JSON holds them, with lists for tuples
    changed = {name for name in {*before, *upload.options} if before.get(name) != upload.options.get(name)}
    if changed:
        for_drawings = changed <= DRAWING_OPTIONS
        files = upload.files.filter(kind__in=[Kind.DRAWING] if for_drawings else [Kind.DRAWING, Kind.IMAGE])
        _read_again(files, Queue.BATCH, new_unit=not changed.isdisjoint(SIZE_OPTIONS))


@transaction.atomic
def set_file_options(source: SourceFile, options: Any) -> None:
    before, source.options = source.options, ImportOptions.from_json(options).to_json()
    files = SourceFile.objects.filter(pk=source.pk, kind__in=[Kind.DRAWING, Kind.IMAGE])
    _read_again(
        files, _queue_for(source), new_unit=any(before.get(name) != source.options.get(name) for name in SIZE_OPTIONS)
    )
    source.save(update_fields=["options"])


def _read_again(files: QuerySet[SourceFile], queue: Queue, new_unit: bool) -> None:
    lifecycle.restart(Job.objects.filter(pk__in=files.exclude(file="").values("job")), "read-model", queue)
    if new_unit:
        View.objects.filter(source__in=files).update(unit="")
