"""Runs the engine on a stored scene, and keeps its pictures."""

import io
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np

from recognition import Measuring, Scope, read_image, recognize
from recognition.drawing import edge_map
from recognition.measuring import focal_length_of
from webrec.catalogue.training import open_index
from webrec.jobs.running import Attempt
from webrec.measuring.choosing import measuring_for, with_automatic_station
from webrec.scenes import pictures, showing
from webrec.scenes.models import Explanation, Recognition, Scene
from webrec.scenes.recording import Record
from webrec.storage import previews
from webrec.storage.storing import opened
from webrec.webhooks.announcing import announce
from webrec.webhooks.models import Event

_second_thread = ThreadPoolExecutor(1)  # makes the previews during the search: for a large photo they take as long

SCALE_LOST = "an earlier result of this scene had a scale, but this one has none; set the scale to measure it"


def run_recognition(recognition: Recognition, attempt: Attempt) -> None:
    scene, index = recognition.scene, open_index(recognition.index, recognition.method)
    started = time.perf_counter()
    content = _content(scene)
    pixels, measuring, recognition.measuring = _decoded(scene, content, recognition.measuring)
    wants_pictures = not scene.has_picture and not pictures.quick_to_read(content, pixels)
    del content  # up to a gigabyte
    drawing = _second_thread.submit(pictures.jpegs, pixels) if wants_pictures else None
    result = recognize(
        index.engine, pixels, recognition.method, False, _keys(recognition), measuring, _scope(recognition)
    )
    recognition.seconds = time.perf_counter() - started
    if not result.scale and scene.has_picture and scene.recognitions.filter(aside=False, scale__isnull=False).exists():
        result = replace(result, warnings=(*result.warnings, SCALE_LOST))
    record = Record(recognition, result, index.revisions, measuring)
    folder = scene.catalogue.folder("previews")
    jpegs = drawing.result() if drawing else {}
    stored = {name: attempt.files.store(folder, ".jpg", jpeg) for name, jpeg in jpegs.items()}
    with attempt.finishing():
        if not scene.has_picture:
            Scene._base_manager.filter(pk=scene.pk).update(width=pixels.shape[1], height=pixels.shape[0], **stored)
        record.save()
        if not recognition.aside and showing.tell_followers([scene.pk]):
            recognition.refresh_from_db(fields=Recognition.CHECK_COUNTS)
        counts = {"found": recognition.found, "doubts": recognition.doubts, **recognition.check_counts}
        facts = scene.identity | counts | {"recognition": recognition.pk, "job": recognition.job_id}
        facts["warnings"] = recognition.warnings
        announce(scene.catalogue.team_id, Event.RECOGNITION_FINISHED, **facts)


def run_explanation(explanation: Explanation, attempt: Attempt) -> None:
    recognition = explanation.recognition
    scene, index = recognition.scene, open_index(recognition.index, recognition.method)
    pixels, measuring = read_scene(scene, recognition.measuring)
    result = recognize(
        index.engine, pixels, recognition.method, True, _keys(recognition), measuring, _scope(recognition)
    )
    edge_map(pixels, previews.PREVIEW_SIDE).save(edges := io.BytesIO(), "PNG", compress_level=2)
    explanation.edges = attempt.files.store(scene.catalogue.folder("traces"), ".png", edges)
    explanation.trace = attempt.files.store_json(scene.catalogue.folder("traces"), result.trace)
    with attempt.finishing():
        explanation.save(force_update=True)


def read_scene(scene: Scene, chosen: dict[str, Any]) -> tuple[np.ndarray, Measuring]:
    """Its pixels, and how to measure them given a recognition's `measuring`."""
    return _decoded(scene, _content(scene), chosen)[:2]


def _content(scene: Scene) -> bytes:
    with opened(scene.file) as file:
        return file.read()


def _decoded(scene: Scene, content: bytes, chosen: dict[str, Any]) -> tuple[np.ndarray, Measuring, dict[str, Any]]:
    """With the choice of scale that is really in use."""
    pixels = read_image(file := io.BytesIO(content), scene.name)
    chosen = with_automatic_station(scene.catalogue, chosen, pixels)
    return pixels, measuring_for(scene.catalogue, chosen, focal_length_of(file)), chosen


def _keys(recognition: Recognition) -> list[str] | None:
    return [str(part_id) for part_id in recognition.only] if recognition.only else None


def _scope(recognition: Recognition) -> Scope:
    return Scope(**recognition.scope or {})
