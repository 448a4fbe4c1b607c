"""A live session: the one job that follows a camera's frames, for as long as they come."""

import io
import struct
import time
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
import orjson
from django import db
from django.db import transaction
from django.db.models.functions import Now
from PIL import Image

from recognition import InputError, read_image, warm_up
from recognition.tracking import PieceInView, Tracker, Update
from webrec.jobs.models import Job, Queue, State
from webrec.jobs.running import Attempt, Superseded
from webrec.tallies import channels, recording
from webrec.tallies.models import Tally
from webrec.tallies.requesting import IDLE_SECONDS, TIME

MAX_FRAME_PIXELS = 1920 * 1440
SAVING_SECONDS = 0.25
NOTING_SECONDS = 1  # between writes that only say that frames still come, and what they show
KEPT_SECONDS = 600  # for which a session without frames keeps its tracker, unless another needs the worker

_warm_up = cache(warm_up)


def run_session(tally: Tally, attempt: Attempt) -> None:
    """Unlike other jobs it commits as it goes, and on a second thread, so that no frame waits for the database."""
    if tally.closed:
        with attempt.finishing():
            return
    _warm_up(tally.method)
    session = Session(tally, attempt)
    with channels.listening() as (address, serve), ThreadPoolExecutor(1, "saving") as saver:
        Tally._base_manager.filter(pk=tally.pk).update(address=address, fed_at=Now())
        saving: Future[bool] = saver.submit(bool, True)
        due = 0.0
        try:
            while not saving.done() or (saving.result() and not session.is_full):
                if saving.done() and time.monotonic() >= due:
                    saving, due = saver.submit(session.save, *session.unsaved()), time.monotonic() + SAVING_SECONDS
                serve(session.answer, SAVING_SECONDS / 5)
        finally:
            saver.submit(db.connections.close_all)
    session.end()


class Session:
    def __init__(self, tally: Tally, attempt: Attempt) -> None:
        self.tally, self.attempt, self.record = tally, attempt, recording.Record(tally)
        parts = tally.catalogue.parts.values_list("pk", "name", "merged_into", "merged_into__name")
        self._parts = {str(pk): (kept or pk, kept_name or name) for pk, name, kept, kept_name in parts}
        self._tracker: Tracker | None = None
        self._first = self._latest = 0.0  # on the camera's clock
        self._fed = self._noted = time.monotonic()
        self._in_view: list[dict[str, Any]] = []
        self.is_full = False

    def answer(self, message: bytes) -> bytes:
        try:
            return orjson.dumps(self._follow(struct.unpack_from(TIME, message)[0], message[struct.calcsize(TIME) :]))
        except InputError as error:
            return orjson.dumps({"refusal": str(error)})

    def _follow(self, moment: float, jpeg: bytes) -> dict[str, Any]:
        if self._tracker and self._latest - 1 < moment <= self._latest:  # a later one has overtaken it
            return {"state": "dropped"}
        pixels = _decoded(jpeg)
        if not self._tracker:
            self._tracker, self._first = self.record.tracker_for(pixels, live=True), moment
        elif moment < self._latest:  # another clock, as after a reload
            self._first -= self._latest - moment + 1
        self._latest, self._fed = moment, time.monotonic()
        update = self._tracker.feed(pixels, moment - self._first)
        self._note(update)
        self._in_view = [self._shown(piece) for piece in update.in_view]
        return {"state": "tracking", "in_view": self._in_view}

    def _note(self, update: Update) -> None:
        try:
            self.record.note(update)
        except InputError:
            self.is_full = True

    def _shown(self, piece: PieceInView) -> dict[str, Any]:
        found = piece.detection
        parts = dict(self._parts[key] for key in [each.part for each in found.candidates] or [found.part])
        return {
            "number": self.record.number_of(piece.id),
            "parts": list(parts),
            "name": " or ".join(parts.values()),
            "hidden": piece.hidden,
            "centre": [round(float(value), 1) for value in found.centre],
            "outline": recording.rough_outline(found),
        }

    def unsaved(self) -> tuple[recording.Changes, dict[str, Any]]:
        changes = self.record.changes()
        if self._fed <= self._noted or not (any(changes) or time.monotonic() > self._noted + NOTING_SECONDS):
            return changes, {}
        self._noted = time.monotonic()
        view = [{"number": each["number"], "outline": each["outline"][:1]} for each in self._in_view if each["number"]]
        return changes, {"fed_at": Now(), "last_view": view}

    def save(self, changes: recording.Changes, fields: dict[str, Any]) -> bool:
        """Says whether the session goes on."""
        db.reset_queries()
        if fields or any(changes):
            with transaction.atomic():
                if not self.attempt.own_job.update(stage=f"{self.record.count:,} counted so far"):
                    raise Superseded
                recording.save(self.tally, changes, **fields)
        idle = time.monotonic() - self._fed
        if idle > IDLE_SECONDS and Job.objects.filter(state=State.QUEUED, queue=Queue.LIVE).exists():
            return False
        is_wanted = Tally._base_manager.filter(pk=self.tally.pk, closed=False, job__in=self.attempt.own_job).exists()
        return is_wanted and idle < KEPT_SECONDS

    def end(self) -> None:
        if self._tracker:
            self._note(self._tracker.finish())
        changes, fields = self.unsaved()
        if self.is_full:
            fields |= {"closed": True, "warnings": [recording.TOO_MANY]}
        with self.attempt.finishing():
            recording.save(self.tally, changes, address="", **fields)


def _decoded(jpeg: bytes) -> np.ndarray:
    try:
        width, height = Image.open(io.BytesIO(jpeg), formats=["JPEG"]).size
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError("A frame must be a JPEG of at most 1920 by 1440 pixels.") from error
    if width * height > MAX_FRAME_PIXELS:
        raise InputError(f"The frame is {width} by {height} pixels; scale it down to 1920 by 1440 or less.")
    return read_image(io.BytesIO(jpeg), "The frame")
