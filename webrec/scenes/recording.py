"""The engine's result as rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import orjson

from recognition import results
from recognition.outlines import Outline
from recognition.thumbnails import rough_rings
from webrec import prepared, svg
from webrec.prepared import Blank, Encoded, Update
from webrec.scenes.models import Candidate, Detection, Recognition, Rejection, Scene

_COPIED_FIELDS = (
    *("centre", "score", "transform", "angle", "scale", "mirrored", "visible", "residual"),
    *("pose", "method", "symmetry", "deviating", "millimetres", "inspection"),
)
_note_on_scene = Update(Scene.objects.filter(pk=Blank("pk"), recognition=Blank("shown")), "lowest_score")

Row = tuple[Detection, list[tuple[str, results.Candidate]]]


class Record:
    """Made before the transaction that saves it, since on SQLite all other writers wait for that."""

    def __init__(self, recognition: Recognition, result: results.Result, revisions: dict[str, list[int]]) -> None:
        self.recognition, self.summary = recognition, _summary(result)
        self.lowest_score = 0 if result.unknown else min((each.score for each in result.detections), default=None)
        self.rows = [*(_named(found, revisions) for found in result.detections), *map(_unknown, result.unknown)]
        self.rejections = [_rejection(lost, recognition) for lost in result.rejected]
        for detection, _ in self.rows:
            detection.recognition = recognition

    def save(self) -> None:
        recognition = self.recognition
        prepared.change(recognition, seconds=recognition.seconds, **self.summary)
        _note_on_scene(pk=recognition.scene_id, shown=recognition.pk, lowest_score=self.lowest_score)
        prepared.insert([detection for detection, _ in self.rows])
        prepared.insert(
            [
                Candidate(detection=detection, role=role, part_id=int(candidate.part), score=candidate.score)
                for detection, weighed in self.rows
                for role, candidate in weighed
            ]
        )
        prepared.insert(self.rejections)


def _summary(result: results.Result) -> dict[str, Any]:
    """Fields of the recognition."""
    rings = [each.outline.rings[0] for each in result.detections] + [each.outline.rings[0] for each in result.unknown]
    return {
        "found": len(result.detections),
        "doubts": len(result.unknown)
        + sum(bool(each.candidates) or each.deviating or each.failed for each in result.detections),
        "failed": sum(each.failed for each in result.detections),
        "scale": result.scale and result.scale.to_json(),
        "hypotheses_tested": result.hypotheses_tested,
        "cut_short": result.cut_short,
        "rough_outlines": [svg.rings([ring.tolist()]) for ring in rough_rings(rings, max(result.size))],
    }


def _named(found: results.Detection, revisions: dict[str, list[int]]) -> Row:
    facts = replace(found, outline=Outline(()), stretches=()).to_json()
    detection = Detection(
        kind=Detection.Kind.UNDECIDED if found.candidates else Detection.Kind.NAMED,
        part_id=int(found.part),
        revision_id=revisions[found.part][found.view],
        outline=_rings_json(found.outline.rings),
        stretches=_encoded([{"kind": each.kind, "points": results.rounded(each.points)} for each in found.stretches]),
        check_result=found.inspection.result if found.inspection else "",
        **{name: facts[name] for name in _COPIED_FIELDS},
    )
    runners_up = [(Candidate.Role.RUNNER_UP, found.runner_up)] if found.runner_up else []
    return detection, [*((Candidate.Role.POSSIBLE, each) for each in found.candidates), *runners_up]


def _unknown(unknown: results.Unknown) -> Row:
    centre = [round(value, 3) for value in unknown.outline.polygon.centroid.coords[0]]
    detection = Detection(kind=Detection.Kind.UNKNOWN, outline=_rings_json(unknown.outline.rings), centre=centre)
    return detection, [(Candidate.Role.NEAREST, each) for each in unknown.nearest]


def _rejection(lost: results.Rejection, recognition: Recognition) -> Rejection:
    return Rejection(
        recognition=recognition,
        part_id=int(lost.part),
        rival_id=int(lost.rival) if lost.rival else None,
        score=lost.score,
        reason=lost.reason,
        outline=_rings_json(lost.outline.rings),
    )


def _rings_json(rings: Sequence[np.ndarray]) -> Encoded:
    return _encoded([results.rounded(ring) for ring in rings])


def _encoded(value: Any) -> Encoded:
    """For a JSON field. Thousands of points are written ten times faster from arrays than from lists."""
    return Encoded(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode())
