"""The parts of an exported catalogue, added to another with the very outlines that they had."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from django.core.files.base import ContentFile
from django.template.defaultfilters import pluralize
from django.utils import timezone
from rest_framework import serializers

from recognition import InputError
from recognition.reading import ImportOptions, Member
from webrec.catalogue import editing, uploading
from webrec.catalogue.editing import MEASURES, SWITCHES
from webrec.catalogue.export_format import ExportedPart, Measures
from webrec.catalogue.exporting import FORMAT_VERSION
from webrec.catalogue.models import Catalogue, Part, Revision, SourceFile, View
from webrec.catalogue.uploading import EXPORT_HEAD
from webrec.jobs.models import Queue, State
from webrec.jobs.running import Attempt
from webrec.storage.storing import delete_on_commit

Parts = dict[int, dict[str, Any]]  # by their former ids, with each view's revision and file made ready
NAMES_SHOWN = 10


@dataclass(frozen=True)
class Unpacked:
    description: str
    measures: dict[str, float | None]
    parts: Parts
    sources: list[SourceFile]
    paths: set[str]  # of the ZIP's members that belong to the export


def read_export(archive: SourceFile, members: Sequence[Member], attempt: Attempt) -> Unpacked | None:
    """The export in a ZIP, if there is one. Unzipping and zipping again puts it into a folder."""
    heads = [member for member in members if PurePosixPath(member.path).name == EXPORT_HEAD]
    if not heads:
        return None
    if heads[1:]:
        raise InputError(f"{archive.name}: it holds {len(heads)} exported catalogues; upload each by itself")
    catalogue, folder = archive.upload.catalogue, heads[0].path.removesuffix(EXPORT_HEAD)
    imported = SourceFile.objects.filter(upload__catalogue=catalogue, digest=archive.digest, job__state=State.DONE)
    if imported.exists():
        raise InputError(f"{archive.name}: this catalogue has imported it already")
    try:
        head = json.loads(heads[0].read())
        if head["version"] > FORMAT_VERSION:
            raise InputError(f"{archive.name}: a newer webrec exported it; upgrade this one")
        # By their folders too, since some programs garble the accents in a name.
        found = {key: each for each in members for key in (str(PurePosixPath(each.path).parent), each.path)}
        files = {name: found.get(folder + name) or found[folder + name.rpartition("/")[0]] for name in head["files"]}
        sources = _stored_files(archive, files, head["files"], attempt)
        listed = [each for each in members if each.path.startswith(f"{folder}parts/") and each.path.endswith(".json")]
        parts = _read_parts(catalogue, listed, sources, attempt)
        paths = {member.path for member in [*heads, *listed, *files.values()]}
        return Unpacked(str(head["description"]), Measures().run_validation(head), parts, [*sources.values()], paths)
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, serializers.ValidationError) as error:
        raise InputError(f"{archive.name}: the export is damaged or was edited; export it again") from error


def _stored_files(
    archive: SourceFile, members: dict[str, Member], files: dict[str, Any], attempt: Attempt
) -> dict[str, SourceFile]:
    sources = {}
    for done, (place, facts) in enumerate(files.items()):
        attempt.progress("Unpacking", done / len(files) / 2)
        content = ContentFile(members[place].read())
        sources[place] = uploading.store_file(archive.upload, facts["path"], content, attempt.files, always=True)
        sources[place].options = ImportOptions.from_json(facts["options"]).to_json()
    return sources


def _read_parts(catalogue: Catalogue, files: list[Member], sources: dict[str, SourceFile], attempt: Attempt) -> Parts:
    parts, checker = {}, ExportedPart()
    for done, member in enumerate(files):
        attempt.progress("Reading parts", 0.5 + done / len(files) / 2)
        part = checker.run_validation(json.loads(member.read()))
        for view in part["views"]:
            place = view.pop("file")
            revision = Revision.of(view.pop("outline"), catalogue, view.pop("drawn"))
            view.update(revision=revision, source=place and sources[place])
        parts[part["id"]] = part
    views = [view for part in parts.values() for view in part["views"]]
    own_views = {view["made_for"]: view for view in reversed(views)}
    for part in parts.values():
        shown = next((view for view in part["views"] if not view["removed"]), None)
        part["cover"] = (shown or own_views[part["id"]])["revision"]
    if not {*own_views, *(part["merged_into"] for part in parts.values())} <= {*parts, None}:
        raise LookupError("a part is missing")
    return parts


def save(catalogue: Catalogue, export: Unpacked) -> tuple[str, str]:
    """Call after `begin_change`. Adds what the catalogue lacks, and returns a summary and a warning."""
    Catalogue.objects.filter(pk=catalogue.pk, description="").update(description=export.description)
    for name, value in export.measures.items():
        Catalogue.objects.filter(pk=catalogue.pk, **{name: None}).update(**{name: value})
    parts, outlines = export.parts, _outlines_in(catalogue)
    present = _present(catalogue, parts, outlines)
    views = [
        (holder, view)
        for holder, part in parts.items()
        for view in part["views"]
        if holder not in present or _is_lacking(view, present, outlines)
    ]
    needed = {id(view["source"]) for _, view in views}
    for source in (source for source in export.sources if id(source) not in needed):
        delete_on_commit(source.file)
    uploading.enter_files([each for each in export.sources if id(each) in needed], Queue.BATCH, task="preview-model")
    Revision.save_all([view["revision"] for _, view in views])
    added = _add_parts(catalogue, {former: part for former, part in parts.items() if former not in present})
    rows = present | added
    for holder, view in views:  # a part that is here keeps its own views, and is lent none
        view["made_for"] = added.get(view["made_for"], rows[holder])
    View.objects.bulk_create(View(part=rows[holder], **view) for holder, view in views)
    editing.note_changed(catalogue, catalogue.parts.filter(pk__in={present[h].pk for h, _ in views if h in present}))
    for former, row in added.items():
        if kept := parts[former]["merged_into"]:
            Part.objects.filter(pk=row.pk).update(merged_into=rows[kept])

    differing = [row.name for former, row in present.items() if not _fill_in(row, parts[former])]
    editing.save_descriptions(
        {row: _tags(row, former in present) + parts[former]["tags"] for former, row in rows.items()}
    )
    renamed = [row.name for former, row in added.items() if row.name != parts[former]["name"]]
    summary = f"Imported {len(added):,} part{pluralize(len(added))}"
    summary += f"; {len(present):,} {pluralize(len(present), 'was,were')} here already" * bool(present)
    notes = {"the export describes these otherwise, and what is here was kept": differing, "names were taken": renamed}
    return summary, "\n".join(f"{note}: {_listed(names)}" for note, names in notes.items() if names)


# By an outline's hash and then its face's digest, the parts that have it, each with its name and files.
Outlines = dict[int, dict[str, dict[int, set[str]]]]


def _outlines_in(catalogue: Catalogue) -> Outlines:
    outlines: Outlines = defaultdict(lambda: defaultdict(lambda: defaultdict(set)))
    views = View.objects.filter(part__catalogue=catalogue)
    columns = ("revision__points", "revision__face", "made_for", "made_for__name", "source__path")
    for points, face, part, *names in views.values_list(*columns):
        outlines[hash(bytes(points))][face["digest"] if face else ""][part].update(filter(None, names))
    return outlines


def _holders(revision: Revision, outlines: Outlines) -> list[tuple[int, set[str]]]:
    """Two faces make two parts of one outline. One that has no face may just have been stored before faces were."""
    faces, own = outlines[hash(revision.points)], revision.face_digest
    return [holder for digest in ([own, ""] if own else list(faces)) for holder in faces[digest].items()]


def _present(catalogue: Catalogue, parts: Parts, outlines: Outlines) -> dict[int, Part]:
    """The parts that are here already: with one of their outlines, and their name or else their file's path."""
    views = [view for part in parts.values() for view in part["views"]]
    clues = [(view, parts[view["made_for"]]["name"]) for view in views]
    clues += [(view, view["source"].path) for view in views if view["source"]]
    unclaimed, present = catalogue.parts.prefetch_related("tags").in_bulk(), {}
    for view, name in clues:
        for part, names in _holders(view["revision"], outlines):
            if name in names and part in unclaimed and view["made_for"] not in present:
                present[view["made_for"]] = unclaimed.pop(part)
    return present


def _is_lacking(view: dict[str, Any], present: dict[int, Part], outlines: Outlines) -> bool:
    owner = present.get(view["made_for"])
    return owner is None or not (view["removed"] or owner.pk in dict(_holders(view["revision"], outlines)))


def _add_parts(catalogue: Catalogue, parts: Parts) -> dict[int, Part]:
    rows = {
        former: Part(
            catalogue=catalogue,
            added_in=catalogue.version,
            changed_in=catalogue.version,
            archived_at=timezone.now() if part["archived"] else None,
            **{name: part[name] for name in ("name", "number", "details", *SWITCHES, "cover", *MEASURES)},
        )
        for former, part in parts.items()
    }
    here = set(catalogue.parts.live().values_list("name", flat=True))
    taken = here | {row.name for row in rows.values()}
    for row in (row for row in rows.values() if row.name in here and not row.archived_at):
        row.name = editing.numbered(row.name, taken)
        taken.add(row.name)
    Part.objects.bulk_create(rows.values())
    return rows


def _fill_in(row: Part, part: dict[str, Any]) -> bool:
    """Give a part that is here what it lacks. False if the export then still says something else."""
    for name in ("number", *MEASURES):
        if getattr(row, name) in ("", None):
            setattr(row, name, part[name])
    row.details = part["details"] | row.details
    agree = all(part[name] in ("", None, getattr(row, name)) for name in ("name", "number", *SWITCHES, *MEASURES))
    return agree and part["details"].items() <= row.details.items() and part["archived"] == bool(row.archived_at)


def _tags(row: Part, was_here: bool) -> list[str]:
    return [tag.name for tag in row.tags.all()] if was_here else []


def _listed(names: list[str]) -> str:
    return ", ".join(names[:NAMES_SHOWN]) + f" and {len(names) - NAMES_SHOWN:,} more" * (len(names) > NAMES_SHOWN)
