"""The parts of an exported catalogue, added to another with the very outlines that they had."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from django.core.files.base import ContentFile
from django.template.defaultfilters import pluralize
from django.utils import timezone
from rest_framework import serializers

from recognition.errors import InputError
from recognition.measuring.settings import THICKNESSES, TOLERANCES
from recognition.outlines import Outline
from recognition.reading.bundles import Member
from recognition.reading.options import MM_PER_UNIT, ImportOptions
from webrec.catalogue import editing, uploading
from webrec.catalogue.exporting import FORMAT_VERSION, HEAD, MEASURES
from webrec.catalogue.models import NAME_LENGTH, Catalogue, Part, Revision, SourceFile, View
from webrec.jobs.models import Queue, State
from webrec.jobs.running import Attempt


def is_export(members: Sequence[Member]) -> bool:
    return any(member.path == HEAD for member in members)


def import_catalogue(archive: SourceFile, members: Sequence[Member], attempt: Attempt) -> None:
    catalogue = archive.upload.catalogue
    imported = SourceFile.objects.filter(upload__catalogue=catalogue, digest=archive.digest, job__state=State.DONE)
    if imported.exists():
        raise InputError(f"{archive.name}: this catalogue has imported it already")
    try:
        head = json.loads(next(member for member in members if member.path == HEAD).read())
        if head["version"] > FORMAT_VERSION:
            raise InputError(f"{archive.name}: a newer webrec exported it; upgrade this one")
        sources = _stored_files(archive, members, head["files"], attempt)
        parts = _read_parts(catalogue, members, sources, attempt)
        description, measures = str(head["description"]), _Measures().run_validation(head)
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, serializers.ValidationError) as error:
        raise InputError(f"{archive.name}: the export is damaged or was edited; export it again") from error
    with attempt.finishing():
        catalogue.begin_change()
        Catalogue.objects.filter(pk=catalogue.pk, description="").update(description=description)
        for name, value in measures.items():
            Catalogue.objects.filter(pk=catalogue.pk, **{name: None}).update(**{name: value})
        uploading.enter_files(list(sources.values()), Queue.BATCH, task="preview-model")
        _save(catalogue, parts)
        uploading.note_unpacked(archive, f"Imported {len(parts):,} part{pluralize(len(parts))}")


def _stored_files(
    archive: SourceFile, members: Sequence[Member], files: dict[str, Any], attempt: Attempt
) -> dict[str, SourceFile]:
    by_path, sources = {member.path: member for member in members}, {}
    for done, (place, facts) in enumerate(files.items()):
        attempt.progress("Unpacking", done / len(files) / 2)
        content = ContentFile(by_path[place].read())
        sources[place] = uploading.store_file(archive.upload, facts["path"], content, attempt.files, always=True)
        sources[place].options = ImportOptions.from_json(facts["options"]).to_json()
    return sources


def _read_parts(
    catalogue: Catalogue, members: Sequence[Member], sources: dict[str, SourceFile], attempt: Attempt
) -> dict[int, dict[str, Any]]:
    """By their former ids, with each view's revision and file made ready."""
    parts, checker = {}, _ExportedPart()
    files = [member for member in members if member.path.startswith("parts/")]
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


def _save(catalogue: Catalogue, parts: dict[int, dict[str, Any]]) -> None:
    Revision.objects.bulk_create(view["revision"] for part in parts.values() for view in part["views"])
    rows = {
        former: Part(
            catalogue=catalogue,
            added_in=catalogue.version,
            changed_in=catalogue.version,
            archived_at=timezone.now() if part["archived"] else None,
            **{name: part[name] for name in ("name", "number", "details", "reversible", "cover", *MEASURES)},
        )
        for former, part in parts.items()
    }
    Part.objects.bulk_create(rows.values())
    editing.save_descriptions({rows[former]: part["tags"] for former, part in parts.items()})
    View.objects.bulk_create(
        View(part=rows[former], **view | {"made_for": rows[view["made_for"]]})
        for former, part in parts.items()
        for view in part["views"]
    )
    for former, part in parts.items():
        if part["merged_into"]:
            Part.objects.filter(pk=rows[former].pk).update(merged_into=rows[part["merged_into"]])


class _OutlineField(serializers.Field[Outline, Any, Any, Any]):
    def to_internal_value(self, data: Any) -> Outline:
        outline = Outline.from_json(data)
        sound = all(ring.shape[1:] == (2,) and np.isfinite(ring).all() for ring in outline.rings)
        if not (
            sound and outline.polygon.area > 0 and isinstance(outline.y_up, bool) and (outline.mm_per_unit or 1) > 0
        ):
            raise ValueError("not an outline")
        return outline


class _ExportedView(serializers.Serializer[None]):
    outline = _OutlineField()
    file = serializers.CharField(allow_null=True, trim_whitespace=False)
    count = serializers.IntegerField(min_value=1, max_value=10**9)
    unit = serializers.ChoiceField(list(MM_PER_UNIT), allow_blank=True)
    drawn = serializers.BooleanField()
    removed = serializers.BooleanField()
    dismissed = serializers.BooleanField()
    made_for = serializers.IntegerField()


class _Measures(serializers.Serializer[None]):
    thickness = serializers.FloatField(
        min_value=THICKNESSES[0], max_value=THICKNESSES[1], allow_null=True, default=None
    )
    tolerance = serializers.FloatField(min_value=TOLERANCES[0], max_value=TOLERANCES[1], allow_null=True, default=None)


class _ExportedPart(_Measures):
    id = serializers.IntegerField()
    name = serializers.CharField(max_length=NAME_LENGTH)
    number = serializers.CharField(max_length=NAME_LENGTH, allow_blank=True)
    details = serializers.DictField(child=serializers.CharField(allow_blank=True))
    reversible = serializers.BooleanField()
    tags = serializers.ListField(child=serializers.CharField(max_length=NAME_LENGTH))
    archived = serializers.BooleanField()
    merged_into = serializers.IntegerField(allow_null=True)
    views = _ExportedView(many=True)
