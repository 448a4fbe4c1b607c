"""An uploaded ZIP becomes scenes of its batch."""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any

from django.core.files import File
from django.core.files.base import ContentFile
from django.db import transaction

from recognition import InputError
from recognition.reading import IMAGE_SUFFIXES, Member, open_bundle
from webrec.catalogue.models import NAME_LENGTH
from webrec.jobs import lifecycle
from webrec.jobs.models import Queue
from webrec.jobs.running import Attempt
from webrec.scenes import requesting
from webrec.scenes.models import Archive, Batch
from webrec.storage.storing import Drafts, delete_on_commit, opened
from webrec.trash.deleting import hold

LOT_FILES = 50
LOT_BYTES = 64 * 2**20
REASONS_KEPT = 20


def add_archive(batch: Batch, content: File[Any], planned: requesting.Plan) -> Archive:
    name, catalogue = str(content.name)[:NAME_LENGTH], batch.catalogue
    with Drafts() as drafts:
        file = drafts.store(catalogue.folder("archives"), ".zip", content)
        with transaction.atomic():
            hold(batch)
            page = batch.get_absolute_url()
            job = lifecycle.submit(
                "unpack-scenes", catalogue.team_id, Queue.BATCH, f"Unpack {name}", page, planned.user
            )
            return batch.archives.create(name=name, file=file, index=planned.index, search=planned.search, job=job)


def unpack(archive: Archive, attempt: Attempt) -> None:
    """It commits lot by lot, so that results come early. A later attempt finds those scenes there, and goes on."""
    batch, user = archive.batch, attempt.job.created_by
    reasons: list[str] = []
    with opened(archive.file) as file, open_bundle(file, archive.name) as members:
        for lot in _lots(members, reasons):
            attempt.progress("Unpacking", (archive.added + len(reasons)) / len(members))
            planned = requesting.resume(archive.index, archive.search, user)
            requesting.add_folder(batch, lot, planned)
            archive.added += len(lot)
    if not archive.added:
        raise InputError(
            reasons[0] if len(reasons) == 1 else f"{archive.name}: there is no image in it that can be read"
        )
    with attempt.finishing():
        delete_on_commit(archive.file)
        archive.file, archive.skipped, archive.reasons = "", len(reasons), reasons[:REASONS_KEPT]
        archive.save(force_update=True)


def _lots(members: Sequence[Member], reasons: list[str]) -> Iterator[list[tuple[str, File[Any]]]]:
    lot: list[tuple[str, File[Any]]] = []
    for member in members:
        try:
            if PurePosixPath(member.path).suffix.lower() not in IMAGE_SUFFIXES:
                raise InputError(f"{member.path}: it is not an image")
            lot.append((member.path, ContentFile(member.read())))
        except InputError as error:
            reasons.append(str(error))
        if len(lot) == LOT_FILES or sum(content.size for _, content in lot) > LOT_BYTES:
            yield lot
            lot = []
    if lot:
        yield lot
