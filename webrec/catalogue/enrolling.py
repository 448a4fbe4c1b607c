"""A stored model file becomes views and parts. Read again with other options, it revises them."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from django.core.files import File
from django.db import transaction
from django.db.models import Q

from recognition import InputError, Outline, read_image
from recognition.geometry import alike, is_known_by_face, pair_by_boxes, with_zones
from recognition.reading import NO_UNIT, Contents, ImportOptions, Shape, examine, in_unit, is_view, shape_names
from webrec.catalogue import describing, editing
from webrec.catalogue.models import Catalogue, Part, Revision, SourceFile, View
from webrec.catalogue.uploading import enter_files, options_in, store_file
from webrec.jobs.models import Queue
from webrec.jobs.running import Attempt
from webrec.storage.previews import as_jpeg
from webrec.storage.storing import Drafts, delete_on_commit, opened
from webrec.teams.models import User

PREVIEW_SIDE = 2048


def read_model(source: SourceFile, attempt: Attempt, enrol: bool = True) -> None:
    """Without `enrol`, only the file's previews are made."""
    catalogue, options = source.upload.catalogue, ImportOptions.from_json(options_in(source.upload)(source))
    with opened(source.file) as file:
        contents = examine(file, source.name, options)
        if contents.kind == "image" and not source.preview:
            file.seek(0)
            picture = as_jpeg(read_image(file, source.name), PREVIEW_SIDE)
            source.preview = attempt.files.store(catalogue.folder("previews"), ".jpg", picture)
    former_sketch = source.sketch
    source.sketch = attempt.files.store_json(catalogue.folder("previews"), contents.preview())
    former, source.report = source.report, _report(contents, options)
    renewed = {name for name in ("zones", "points") if source.report.get(name) != former.get(name)}
    source.warning = "\n".join(text for text in contents.warnings if text != NO_UNIT)  # parts show that themselves
    revisions = [Revision.of(shape.outline, catalogue, source.is_drawing) for shape in contents.parts]
    with attempt.finishing(error=contents.problem and f"{source.name}: {contents.problem}"):
        if enrol:
            catalogue.begin_change()
            _enrol(source, contents.parts, revisions, renewed)
        source.save(update_fields=["preview", "sketch", "report", "warning"])
        delete_on_commit(former_sketch)


def add_at_once(
    catalogue: Catalogue, file: File[Any], shapes: Sequence[Shape], options: ImportOptions, user: User | None
) -> list[Part]:
    """A part for each of the shapes that a file gives with these options. Only its preview is left to a job."""
    with Drafts() as drafts, transaction.atomic():
        catalogue.begin_change()
        upload = catalogue.uploads.create(options=options.to_json(), created_by=user)
        source = store_file(upload, str(file.name), file, drafts, always=True)
        enter_files([source], Queue.BATCH, task="preview-model")
        return [
            _add(source, shape, Revision.of(shape.outline, catalogue, source.is_drawing), name, len(shapes))
            for shape, name in zip(shapes, shape_names(source.path, shapes), strict=True)
        ]


def _report(contents: Contents, options: ImportOptions) -> dict[str, object]:
    zones = [list(map(list, zone)) for zone in options.zones]
    points = {name: list(place) for name, place in options.points.items()}
    return {
        "layers": [vars(group) for group in contents.layers],
        "colours": [vars(group) for group in contents.colours],
        "dropped": [shape.dropped for shape in contents.shapes if shape.dropped],
        "gaps": len(contents.gaps),
    } | {name: value for name, value in (("zones", zones), ("points", points)) if value}


def _enrol(source: SourceFile, shapes: Sequence[Shape], revisions: Sequence[Revision], renewed: set[str]) -> None:
    """Views keep their zones and points, which may be from their pages, unless the file's option is `renewed`."""
    former = list(source.views.select_related("revision", "part").order_by("removed", "id"))
    pairs = pair_by_boxes([shape.outline for shape in shapes], [view.revision.faceless_outline for view in former])
    names = shape_names(source.path, shapes)
    if len(shapes) == 1 and former and (place := _only_part(former, pairs.get(0), names[0])) is not None:
        pairs = {0: place}
    for number, (shape, revision, name) in enumerate(zip(shapes, revisions, names, strict=True)):
        if number in pairs:
            _revise(former[pairs[number]], shape, revision, source, renewed)
        else:
            _add(source, shape, revision, name, len(shapes))
    for place in set(range(len(former))) - set(pairs.values()):
        _withdraw(former[place])
    if len(shapes) == 1 and pairs:
        _drop_numbering(former[pairs[0]].part, names[0], source)


def _only_part(former: Sequence[View], paired: int | None, name: str) -> int | None:
    """Which view takes the outline of a file that now has only one.

    A file of one part stays that part, wherever its outline now lies. That holds too if another object was kept
    meanwhile, unless someone has made that a part in its own right, by naming or describing it.
    """
    if paired is None and sum(not view.removed for view in former) <= 1:
        return 0
    first, *later = sorted(former, key=lambda view: view.pk)
    began_alone = all(view.part.added_in > first.part.added_in for view in later)
    in_use = not first.dismissed and (first.removed or not first.part.archived_at)
    if began_alone and in_use and (paired is None or _is_untouched(former[paired].part, name)):
        return former.index(first)
    return paired


def _is_untouched(part: Part, name: str) -> bool:
    described = part.number or part.details or part.thickness or part.tolerance or part.tags.exists()
    return _is_numbered(part, name) and not described and part.views.count() == 1


def _is_numbered(part: Part, name: str) -> bool:
    return bool(re.fullmatch(rf"{re.escape(name)}-\d+", part.name))


def _add(source: SourceFile, shape: Shape, revision: Revision, name: str, shapes_in_file: int) -> Part:
    catalogue = source.upload.catalogue
    revision.save()
    if part := _part_dropped_on(source, shape, name, shapes_in_file) or _part_of_folder(source):
        editing.add_view(part, revision, source, shape.count)
        editing.note_changed(catalogue, catalogue.parts.filter(pk=part.pk))
    else:
        part = editing.create_part(catalogue, name, revision)
        editing.add_view(part, revision, source, shape.count)
        if part.name != name:
            source.warning += f"\nthere was a part named {name} already, so this one is {part.name}"
    if shape.thickness and part.thickness is None:
        part.thickness = shape.thickness
        part.save(update_fields=["thickness"])
    _keep_hand(part, shape)
    describing.apply_waiting_rows(part, name, source)
    return part


def _keep_hand(part: Part, shape: Shape) -> None:
    """Turned over, it would be taken for the other hand."""
    if not shape.reversible:
        editing.switch(part.catalogue, Part.objects.filter(pk=part.pk), "reversible", False)
        part.reversible = False


def _part_dropped_on(source: SourceFile, shape: Shape, name: str, shapes_in_file: int) -> Part | None:
    """A part's page takes a drop anywhere, so a folder that was meant for the catalogue can land on it."""
    upload, part = source.upload, source.upload.part
    if part is None:
        return None
    known = part.views.filter(removed=False).exclude(source__upload=upload).select_related("revision")
    is_alike = any(alike(view.revision.faceless_outline, shape.outline) for view in known)
    if is_alike and (part.ignore_face or not is_known_by_face(shape.outline)):
        return part
    doubt = "may have another face than" if is_alike else "is unlike"
    model_files = upload.files.filter(kind__in=[SourceFile.Kind.DRAWING, SourceFile.Kind.IMAGE])
    if upload.alike_only and (shapes_in_file > 1 or model_files.count() > 1):
        source.warning += f"\n{name} {doubt} {part}, so it has become a part of its own"
        return None
    source.warning += f"\n{name} is now a view of {part}, but {doubt} its other views; remove it if it is another part"
    return part


def _part_of_folder(source: SourceFile) -> Part | None:
    """For a file in NAME.views, the part that an earlier file there began."""
    if not is_view(source.path):
        return None
    folder = PurePosixPath(source.path).parent
    nearby = View.objects.filter(source__upload=source.upload, source__path__startswith=f"{folder}/")
    paths = nearby.values_list("part", "source__path")
    return Part.objects.filter(pk__in=[part for part, path in paths if PurePosixPath(path).parent == folder]).first()


def _revise(view: View, shape: Shape, revision: Revision, source: SourceFile, renewed: set[str]) -> None:
    if view.dismissed:
        return
    catalogue, old = revision.catalogue, view.revision
    if view.unit:
        revision = Revision.of(in_unit(shape.outline, view.unit), catalogue, old.drawn)
    is_reshaped = (bytes(old.points), old.mm_per_unit) != (revision.points, revision.mm_per_unit)
    if differs := is_reshaped or bool(renewed) or old.face_digest != revision.face_digest:
        revision.replaces_id = old.pk if is_reshaped else old.replaces_id
        if "points" not in renewed:
            revision.named_points = old.named_points
        view.revision = revision if "zones" in renewed else _with_zones_of(view, revision, shape.outline, source)
        view.revision.save()
    returning, view.removed, view.count, view.awaits_face = view.removed, False, shape.count, False
    part = catalogue.parts.filter(pk=view.part_id)
    if returning and not view.part.views.filter(removed=False).exists():
        part.update(archived_at=None)
    view.save()
    _keep_hand(view.part, shape)
    if differs or returning:
        editing.note_changed(catalogue, part)


def _with_zones_of(view: View, revision: Revision, outline: Outline, source: SourceFile) -> Revision:
    """Every reading of a file has the file's coordinates, so the zones lie where they did."""
    try:
        return revision.with_zones(with_zones(outline, view.revision.faceless_outline.zones).zones)
    except InputError:
        source.warning += f"\nthe zones of {view.part} would cover its new outline, and were removed; brush them again"
        return revision


def _withdraw(view: View) -> None:
    if not view.removed:
        catalogue, part = view.part.catalogue, Part.objects.filter(pk=view.part_id)
        View.objects.filter(pk=view.pk).update(removed=True)
        editing.note_changed(catalogue, part)
        editing.archive(catalogue, part.exclude(views__removed=False))


def _drop_numbering(part: Part, name: str, source: SourceFile) -> None:
    """Once the strays are gone, "bracket-1" is just "bracket"."""
    namesakes = part.catalogue.parts.filter(Q(archived_at=None) | Q(views__source=source), name=name)
    if _is_numbered(part, name) and not namesakes.exists():
        editing.describe(part, name=name)
        describing.apply_waiting_rows(part, name, source)
