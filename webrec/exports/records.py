"""Scenes and their parts as plain values, with people's corrections. Every format is written from these."""

import gc
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Count

from webrec.catalogue.models import Part
from webrec.review.standing import Finding, findings_of
from webrec.scenes.models import Scene

SCENES_AT_ONCE = 100
OUTLINES_AT_ONCE = 200  # as lists of points, an intricate one takes a quarter of a megabyte
_ENGINES_FACTS = ("angle", "angle_known", "scale", "mirrored", "visible", "deviating")


@dataclass(frozen=True)
class Record:
    scene: Scene
    findings: list[Finding]  # those that stand, and the rejections that someone disputes

    @property
    def has_result(self) -> bool:
        return self.scene.recognition is not None and self.scene.recognition.job.done


def records_of(ids: Sequence[int]) -> Iterator[Record]:
    """A few at a time, so that memory stays level."""
    rows = Scene.objects.select_related("batch", "assignee", "recognition__job").defer("recognition__rough_outlines")
    for number, lot in enumerate(_lots(ids)):
        if number:
            gc.collect()  # a detection and its candidates refer to each other, and would pile up
        scenes = list(rows.filter(pk__in=lot).order_by("id"))
        findings = findings_of(scenes)
        for scene in scenes:
            yield Record(scene, [each for each in findings.pop(scene.pk) if each.stands or each.disputed])


def _lots(ids: Sequence[int]) -> Iterator[list[int]]:
    for start in range(0, len(ids), SCENES_AT_ONCE):
        scenes = Scene.objects.filter(pk__in=ids[start : start + SCENES_AT_ONCE]).order_by("id")
        counts = scenes.values_list("pk", "recognition__found", "recognition__doubts").annotate(Count("annotations"))
        lot, outlines = [], 0
        for pk, *sizes in counts:
            lot.append(pk)
            if (outlines := outlines + sum(filter(None, sizes))) >= OUTLINES_AT_ONCE:
                yield lot
                lot, outlines = [], 0
        if lot:
            yield lot


def scene_json(record: Record) -> dict[str, Any]:
    scene, recognition = record.scene, record.scene.recognition
    return {
        **{name: getattr(scene, name) for name in ("id", "name", "folder", "width", "height", "status")},
        "batch": {"id": scene.batch_id, "name": scene.batch.name},
        "assignee": scene.assignee and scene.assignee.username,
        "created_at": scene.created_at.isoformat(),
        "recognition": recognition
        and {"state": recognition.job.state, "error": recognition.job.error, "index": recognition.index_id}
        | {name: getattr(recognition, name) for name in ("id", "method", "scope", "cut_short", "scale", "warnings")}
        | recognition.check_counts,
        "objects": [finding_json(finding) for finding in record.findings],
    }


def finding_json(finding: Finding) -> dict[str, Any]:
    # What the engine measured belongs to the part that it named.
    measured = finding.detection if finding.status != "relabelled" else None
    inspection = finding.inspection
    return {
        "kind": kind_of(finding),
        "part": _part_json(part) if (part := decided_part(finding)) else None,
        "candidates": [_part_json(each) for each in finding.candidates],
        "review": finding.status,
        "disputed": finding.disputed,
        "score": finding.score,
        "centre": finding.centre,
        "points": finding.points,
        **{name: getattr(measured, name, None) for name in _ENGINES_FACTS},
        "face": {"role": measured.face_role, "likeness": measured.face_likeness}
        if measured and measured.face_role
        else None,
        "millimetres": finding.millimetres,
        "check": inspection and {name: value for name, value in inspection.items() if name != "deviations"},
        "revision": finding.source.revision_id,
        "transform": finding.transform,
        "outline": finding.outline,
    }


def kind_of(finding: Finding) -> str:
    return "undecided" if finding.candidates else "named" if finding.part else "unknown"


def decided_part(finding: Finding) -> Part | None:
    """The likeliest of several candidates is not one: whoever reads a file would take it for certain."""
    return None if finding.candidates else finding.part


def _part_json(part: Part) -> dict[str, Any]:
    return {"id": part.pk, "name": part.name, "number": part.number}
