"""The engine's result as rows."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import orjson
from django.db.models import JSONField, Value

from recognition import (
    Candidate as EngineCandidate,
    Detection as EngineDetection,
    FaceEvidence,
    Measuring,
    Outline,
    Rejection as EngineRejection,
    Result,
    Stretch,
    Unknown,
    rounded,
)
from recognition.drawing import rough_rings
from webrec.scenes import showing
from webrec.scenes.models import Candidate, Detection, Recognition, Rejection
from webrec.web import svg

_COPIED_FIELDS = (
    *("centre", "points", "score", "transform", "angle", "scale", "mirrored", "visible", "residual"),
    *("pose", "method", "symmetry", "angle_known", "deviating", "millimetres", "inspection"),
)

Row = tuple[Detection, list[Candidate]]


class _ArrayEncoder(json.JSONEncoder):
    """Thousands of points are written ten times faster from arrays than from lists."""

    def encode(self, o: Any) -> str:
        return orjson.dumps(o, option=orjson.OPT_SERIALIZE_NUMPY).decode()


_WITH_ARRAYS = JSONField(encoder=_ArrayEncoder)


class Record:
    """Made before the transaction that saves it, since on SQLite all other writers wait for that."""

    def __init__(
        self, recognition: Recognition, result: Result, revisions: dict[str, list[int]], measuring: Measuring
    ) -> None:
        self.recognition, self.summary = recognition, _summary(result, measuring)
        scores = (round(each.score, 4) for each in result.detections)  # as the detections have them
        self.lowest_score = 0 if result.unknown else min(scores, default=None)
        self.rows = [_named(recognition, found, revisions) for found in result.detections]
        self.rows += [_unknown(recognition, each) for each in result.unknown]
        self.rejections = [_rejection(recognition, lost) for lost in result.rejected]

    def save(self) -> None:
        recognition = self.recognition
        for name, value in self.summary.items():
            setattr(recognition, name, value)
        recognition.save(update_fields=["seconds", "measuring", *self.summary])
        showing.show_result(recognition, self.lowest_score)
        Detection.objects.bulk_create(detection for detection, _ in self.rows)
        Candidate.objects.bulk_create(candidate for _, candidates in self.rows for candidate in candidates)
        Rejection.objects.bulk_create(self.rejections)


def check_counts(outcomes: Sequence[str], unknown: int, checked: bool) -> dict[str, int]:
    """Fields of a recognition, from each part's check result. Where parts are checked, an unknown may be a bad one."""
    return {
        "passed": outcomes.count(Detection.CheckResult.PASS),
        "failed": outcomes.count(Detection.CheckResult.FAIL),
        "not_checkable": outcomes.count(Detection.CheckResult.NOT_CHECKABLE),
        "unnamed": unknown if checked or any(outcomes) else 0,
    }


def _summary(result: Result, measuring: Measuring) -> dict[str, Any]:
    """Fields of the recognition."""
    outcomes = [each.inspection.result for each in result.detections if each.inspection]
    likely = measuring.specs_of({near.part for each in result.unknown for near in each.nearest})
    checked = bool(outcomes or measuring.spec.tolerance or any(spec.tolerance for spec in likely.values()))
    rings = [each.outline.rings[0] for each in result.detections] + [each.outline.rings[0] for each in result.unknown]
    return {
        "found": len(result.detections),
        "doubts": len(result.unknown)
        + sum(bool(each.candidates) or each.deviating or each.failed for each in result.detections),
        **check_counts(outcomes, len(result.unknown), checked),
        "checked": checked,
        "warnings": list(result.warnings),
        "scale": result.scale and result.scale.to_json(),
        "hypotheses_tested": result.hypotheses_tested,
        "cut_short": result.cut_short,
        "rough_outlines": [svg.rings([ring.tolist()]) for ring in rough_rings(rings, max(result.size))],
    }


def _named(recognition: Recognition, found: EngineDetection, revisions: dict[str, list[int]]) -> Row:
    facts = replace(found, outline=Outline(()), stretches=(), face=None).to_json()
    detection = Detection(
        recognition=recognition,
        kind=Detection.Kind.UNDECIDED if found.candidates else Detection.Kind.NAMED,
        part_id=int(found.part),
        revision_id=revisions[found.part][found.view],
        outline=_rings(found.outline),
        stretches=Value(_stretches(found.stretches), _WITH_ARRAYS),
        check_result=found.inspection.result if found.inspection else "",
        **{name: facts[name] for name in _COPIED_FIELDS},
        **(_face(found.face) if found.face else {}),
    )
    runners_up = _weighed(detection, Candidate.Role.RUNNER_UP, [found.runner_up] if found.runner_up else [])
    faces = _weighed(detection, Candidate.Role.FACE, found.face.rivals if found.face else [])
    return detection, _weighed(detection, Candidate.Role.POSSIBLE, found.candidates) + runners_up + faces


def _face(face: FaceEvidence) -> dict[str, Any]:
    edges = {"stretches": _stretches(face.stretches), "deciding": [rounded(ring) for ring in face.deciding]}
    likeness = round(float(face.likeness), 3)
    return {"face_role": face.role, "face_likeness": likeness, "face_edges": Value(edges, _WITH_ARRAYS)}


def _stretches(stretches: Sequence[Stretch]) -> list[dict[str, Any]]:
    return [{"kind": each.kind, "points": rounded(each.points)} for each in stretches]


def _unknown(recognition: Recognition, unknown: Unknown) -> Row:
    centre = [round(value, 3) for value in unknown.outline.polygon.centroid.coords[0]]
    detection = Detection(
        recognition=recognition, kind=Detection.Kind.UNKNOWN, outline=_rings(unknown.outline), centre=centre
    )
    return detection, _weighed(detection, Candidate.Role.NEAREST, unknown.nearest)


def _weighed(detection: Detection, role: str, candidates: Sequence[EngineCandidate]) -> list[Candidate]:
    return [Candidate(detection=detection, role=role, part_id=int(each.part), score=each.score) for each in candidates]


def _rejection(recognition: Recognition, lost: EngineRejection) -> Rejection:
    return Rejection(
        recognition=recognition,
        part_id=int(lost.part),
        rival_id=int(lost.rival) if lost.rival else None,
        score=lost.score,
        reason=lost.reason,
        outline=_rings(lost.outline),
    )


def _rings(outline: Outline) -> Value:
    return Value([rounded(ring) for ring in outline.rings], _WITH_ARRAYS)
