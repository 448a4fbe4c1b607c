"""Runs the engine on a stored scene, and records what it returns."""

import io
import time
from typing import Any

import numpy as np

from recognition import read_image, recognize, results
from recognition.edge_map import edge_map
from recognition.thumbnails import rough_rings
from webrec import previews, svg
from webrec.catalogue.training import open_index
from webrec.jobs.running import Attempt
from webrec.scenes.models import Candidate, Detection, Explanation, Recognition, Rejection, Scene
from webrec.storing import opened
from webrec.webhooks.announcing import announce
from webrec.webhooks.models import Event

_COPIED_FIELDS = (
    *("outline", "centre", "score", "transform", "angle", "scale", "mirrored", "visible", "residual"),
    *("pose", "method", "symmetry", "deviating", "stretches"),
)


def run_recognition(recognition: Recognition, attempt: Attempt) -> None:
    scene, index = recognition.scene, open_index(recognition.index, recognition.method)
    started = time.perf_counter()
    pixels = _pixels(scene)
    result = recognize(index.engine, pixels, method=recognition.method, only=_keys(recognition))
    recognition.seconds = time.perf_counter() - started
    pictures = {} if scene.preview else _pictures(scene, pixels, attempt)
    with attempt.finishing():
        Scene.objects.filter(pk=scene.pk).update(**pictures)
        _record(recognition, result, index.revisions)
        counts = {"found": recognition.found, "doubts": recognition.doubts, "failed": recognition.failed}
        facts = scene.identity | counts | {"recognition": recognition.pk, "job": recognition.job_id}
        announce(scene.catalogue.team_id, Event.RECOGNITION_FINISHED, **facts)


def run_explanation(explanation: Explanation, attempt: Attempt) -> None:
    recognition = explanation.recognition
    scene, index = recognition.scene, open_index(recognition.index, recognition.method)
    pixels = _pixels(scene)
    result = recognize(index.engine, pixels, method=recognition.method, only=_keys(recognition), explain=True)
    edge_map(pixels, previews.PREVIEW_SIDE).save(edges := io.BytesIO(), "PNG", compress_level=2)
    explanation.edges = attempt.files.store(scene.catalogue.folder("traces"), ".png", edges)
    explanation.trace = attempt.files.store_json(scene.catalogue.folder("traces"), result.trace)
    with attempt.finishing():
        explanation.save(force_update=True)


def _pixels(scene: Scene) -> np.ndarray:
    with opened(scene.file) as file:
        return read_image(file, scene.name)


def _keys(recognition: Recognition) -> list[str] | None:
    return [str(part_id) for part_id in recognition.only] if recognition.only else None


def _pictures(scene: Scene, pixels: np.ndarray, attempt: Attempt) -> dict[str, Any]:
    folder = scene.catalogue.folder("previews")
    return {
        "preview": attempt.files.store(folder, ".jpg", previews.as_jpeg(pixels, previews.PREVIEW_SIDE)),
        "thumbnail": attempt.files.store(folder, ".jpg", previews.as_jpeg(pixels, previews.THUMBNAIL_SIDE)),
        "width": pixels.shape[1],
        "height": pixels.shape[0],
    }


def _record(recognition: Recognition, result: results.Result, revisions: dict[str, list[int]]) -> None:
    recognition.found = len(result.detections)
    recognition.doubts = len(result.unknown) + sum(
        bool(each.candidates) or each.deviating for each in result.detections
    )
    recognition.hypotheses_tested, recognition.cut_short = result.hypotheses_tested, result.cut_short
    rings = [each.outline.rings[0] for each in result.detections] + [each.outline.rings[0] for each in result.unknown]
    recognition.rough_outlines = [svg.rings([ring.tolist()]) for ring in rough_rings(rings, max(result.size))]
    recognition.save(force_update=True)
    lowest = 0 if result.unknown else min((each.score for each in result.detections), default=None)
    Scene.objects.filter(pk=recognition.scene_id, recognition=recognition).update(lowest_score=lowest)

    rows = [_named(found, revisions) for found in result.detections] + [_unknown(each) for each in result.unknown]
    for detection, _ in rows:
        detection.recognition = recognition
    Detection.objects.bulk_create(detection for detection, _ in rows)
    Candidate.objects.bulk_create(
        Candidate(detection=detection, role=role, part_id=int(candidate.part), score=candidate.score)
        for detection, weighed in rows
        for role, candidate in weighed
    )
    Rejection.objects.bulk_create(
        Rejection(
            recognition=recognition,
            part_id=int(lost.part),
            rival_id=int(lost.rival) if lost.rival else None,
            score=lost.score,
            reason=lost.reason,
            outline=lost.to_json()["outline"],
        )
        for lost in result.rejected
    )


Row = tuple[Detection, list[tuple[str, results.Candidate]]]


def _named(found: results.Detection, revisions: dict[str, list[int]]) -> Row:
    facts = found.to_json()
    detection = Detection(
        kind=Detection.Kind.UNDECIDED if found.candidates else Detection.Kind.NAMED,
        part_id=int(found.part),
        revision_id=revisions[found.part][found.view],
        **{name: facts[name] for name in _COPIED_FIELDS},
    )
    runners_up = [(Candidate.Role.RUNNER_UP, found.runner_up)] if found.runner_up else []
    return detection, [*((Candidate.Role.POSSIBLE, each) for each in found.candidates), *runners_up]


def _unknown(unknown: results.Unknown) -> Row:
    centre = [round(value, 3) for value in unknown.outline.polygon.centroid.coords[0]]
    detection = Detection(kind=Detection.Kind.UNKNOWN, outline=unknown.to_json()["outline"], centre=centre)
    return detection, [(Candidate.Role.NEAREST, each) for each in unknown.nearest]
