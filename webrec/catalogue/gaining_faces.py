"""Views that were stored without a look at their faces get them from their files. Their outlines stay as they are."""

import logging
from collections.abc import Iterator, Sequence
from functools import cache

from django.db import transaction
from django.db.models import QuerySet

from recognition import Face, InputError, Progress, read_image
from recognition.geometry import pair_by_boxes
from recognition.reading import ImportOptions, Shape, examine, with_face
from webrec.catalogue.models import Catalogue, Part, Revision, SourceFile, View
from webrec.catalogue.uploading import options_in
from webrec.storage.storing import opened

logger = logging.getLogger(__name__)

FILES_IN_A_TRANSACTION = 100


def awaiting_faces(views: QuerySet[View]) -> QuerySet[View]:
    return views.filter(awaits_face=True).exclude(source=None)


def gain_faces(catalogue: Catalogue, views: QuerySet[View], progress: Progress) -> None:
    """Each lot is saved by itself, so a training that is stopped loses little."""
    files = list(awaiting_faces(views).order_by("source").values_list("source", flat=True).distinct())
    options_of_upload, done = cache(options_in), 0
    for start in range(0, len(files), FILES_IN_A_TRANSACTION):
        waiting = awaiting_faces(views).filter(source__in=files[start : start + FILES_IN_A_TRANSACTION])
        looked_at = list(waiting.values_list("pk", flat=True))
        gains: list[tuple[View, Revision]] = []
        for source in SourceFile.objects.filter(pk__in=waiting.values("source")).select_related("upload"):
            progress("Reading faces", (done := done + 1) / len(files))
            try:
                options = ImportOptions.from_json(options_of_upload(source.upload)(source))
                gains += _gains(source, options, waiting.filter(source=source))
            except (InputError, FileNotFoundError) as error:
                logger.warning("%s gives no face: %s", source.path, error)
        _save(catalogue, looked_at, gains)


def _gains(source: SourceFile, options: ImportOptions, views: QuerySet[View]) -> Iterator[tuple[View, Revision]]:
    if source.file and options.face:
        waiting = list(views.select_related("revision"))
        with opened(source.file) as file:
            if source.is_drawing:
                faces = _marks(waiting, examine(file, source.name, options).parts)
            else:
                pixels = read_image(file, source.name)
                faces = [with_face(view.revision.faceless_outline, pixels).face for view in waiting]
        yield from ((view, view.revision.with_face(face)) for view, face in zip(waiting, faces, strict=True) if face)


def _marks(views: Sequence[View], shapes: Sequence[Shape]) -> list[Face | None]:
    """A view that stands for copies with different marks gets none: the first copy's would disown the others."""
    pairs = pair_by_boxes([view.revision.faceless_outline for view in views], [shape.outline for shape in shapes])
    partners = [shapes[pairs[number]] if number in pairs else None for number in range(len(views))]
    return [
        shape.outline.face if shape and shape.count >= view.count else None
        for view, shape in zip(views, partners, strict=True)
    ]


@transaction.atomic
def _save(catalogue: Catalogue, looked_at: Sequence[int], gains: Sequence[tuple[View, Revision]]) -> None:
    """A view that has been revised meanwhile waits for the next training."""
    catalogue.begin_change()
    for view, successor in gains:
        if View.objects.filter(pk=view.pk, revision=view.revision_id, awaits_face=True).exists():
            successor.save()
            View.objects.filter(pk=view.pk).update(revision=successor, awaits_face=False)
            Part.objects.filter(pk=view.part_id, cover=view.revision_id).update(cover=successor)
    View.objects.filter(pk__in=set(looked_at) - {view.pk for view, _ in gains}).update(awaits_face=False)
