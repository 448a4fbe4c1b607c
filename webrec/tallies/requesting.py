"""What pages and endpoints ask of a tally. Workers do the tracking."""

import contextlib
import struct
import threading
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import orjson
from django.core.files import File
from django.db import transaction
from django.db.models import F
from django.db.models.functions import Now
from django.utils import timezone

from recognition import InputError
from webrec.catalogue.models import NAME_LENGTH, Part
from webrec.jobs import lifecycle
from webrec.jobs.models import UNFINISHED, Job, Queue, State, Worker
from webrec.scenes.requesting import Plan, digest_of
from webrec.storage.storing import Drafts
from webrec.tallies import channels
from webrec.tallies.models import Piece, Tally

VIDEO_TASK, LIVE_TASK = "count-video", "live"
MAX_VIDEO_BYTES = 10**9
MAX_FRAME_BYTES = 2**20  # the server would put a larger request on the disk
MAX_FRAMES_UNDER_WAY = 3  # of one tally, each of which holds one of the web process's threads
IDLE_SECONDS = 5  # without a frame, after which a session gives way to another
TIME = "d"  # how a frame's message begins

_under_way: list[int] = []  # each frame's tally
_counting = threading.Lock()


class Busy(InputError):
    """Every live worker has a camera."""


def add_video(tally: Tally, video: File[Any], planned: Plan) -> Tally:
    tally.name = (tally.name or str(video.name))[:NAME_LENGTH]
    if video.size > MAX_VIDEO_BYTES:
        raise InputError(f"{tally}: the file is over the limit of {MAX_VIDEO_BYTES / 1e6:,.0f} MB; cut it shorter.")
    tally.video_size, tally.digest = video.size, digest_of(video)
    with Drafts() as drafts:
        tally.video = drafts.store(tally.catalogue.folder("videos"), "", video)
        return _submit(tally, planned, VIDEO_TASK, Queue.BATCH)


@transaction.atomic
def start_camera(tally: Tally, planned: Plan) -> Tally:
    _require_free_worker()
    tally.name, tally.fed_at = tally.name or f"Live, {timezone.localtime():%Y-%m-%d %H:%M}", timezone.now()
    return _submit(tally, planned, LIVE_TASK, Queue.LIVE)


@transaction.atomic
def _submit(tally: Tally, planned: Plan, task: str, queue: Queue) -> Tally:
    for name, value in planned.search.items():
        setattr(tally, name, value)
    tally.index, tally.created_by = planned.index, planned.user
    tally.job = lifecycle.submit(
        task, tally.catalogue.team_id, queue, f"Count {tally}", "", planned.user, planned.needs
    )
    tally.save()
    Job.objects.filter(pk=tally.job_id).update(page=tally.get_absolute_url())
    return tally


def _require_free_worker() -> None:
    limit = sum(Queue.LIVE in worker.queues for worker in Worker.alive())
    if not limit:
        raise InputError("No worker takes live sessions; ask the operator to start one. A video can be uploaded.")
    lately = Now() - timedelta(seconds=IDLE_SECONDS)
    if Tally.objects.filter(job__state__in=UNFINISHED, closed=False, fed_at__gt=lately).count() >= limit:
        sessions = "one live session" if limit == 1 else f"{limit} live sessions"
        raise Busy(
            f"This server takes {sessions} at a time, and has none free. Wait for one to end, or upload a video."
        )


@transaction.atomic
def resume(tally: Tally) -> None:
    """After its session gave way, failed or was cancelled."""
    _require_open(tally)
    if ended := Job.objects.select_for_update().filter(pk=tally.job_id).exclude(state__in=UNFINISHED):
        _require_free_worker()
        if tally.index.ready_at:
            lifecycle.restart(ended, LIVE_TASK, Queue.LIVE)
        else:
            lifecycle.retry(tally.job)
        Tally.objects.filter(pk=tally.pk).update(fed_at=Now(), address="")


def _require_open(tally: Tally) -> None:
    if not tally.is_open:
        raise InputError(
            " ".join([f"{tally} takes no more frames.", *(f"{each.capitalize()}." for each in tally.warnings)])
        )


def feed(tally: Tally, jpeg: bytes, seconds: float) -> dict[str, Any]:
    """What the frame shows, or why it was not looked at."""
    _require_open(tally)
    if len(jpeg) > MAX_FRAME_BYTES:
        raise InputError("The frame is over the limit of 1 MB; scale it down.")
    state = "starting" if tally.job.unfinished else "paused"
    answer: dict[str, Any] = {"state": state, "in_view": [], "version": tally.version}
    if tally.job.state == State.RUNNING and tally.address:
        with _place_for(tally) as is_free:
            try:
                message = struct.pack(TIME, seconds) + jpeg
                answer |= orjson.loads(channels.ask(tally.address, message)) if is_free else {"state": "dropped"}
            except channels.Unanswered:
                answer["state"] = "unanswered"
    if "refusal" in answer:
        raise InputError(str(answer["refusal"]))
    return answer


@contextlib.contextmanager
def _place_for(tally: Tally) -> Iterator[bool]:
    with _counting:
        _under_way.append(tally.pk)
        is_free = _under_way.count(tally.pk) <= MAX_FRAMES_UNDER_WAY
    try:
        yield is_free
    finally:
        with _counting:
            _under_way.remove(tally.pk)


@transaction.atomic
def close(tally: Tally) -> None:
    """Its session then settles the last pieces, and ends."""
    if tally.is_open:
        lifecycle.cancel(Job.objects.filter(pk=tally.job_id).exclude(state=State.RUNNING))
        Tally.objects.filter(pk=tally.pk).update(closed=True)


@transaction.atomic
def judge(piece: Piece, verdict: str, part: Part | None = None) -> None:
    """An empty verdict takes the last one back."""
    if not piece.tally.finished:
        raise InputError(f"{piece.tally} is still being counted; finish it first.")
    if part and part.catalogue_id != piece.tally.catalogue_id:
        raise InputError(f"{part} is in another catalogue.")
    if (accepted := verdict == Piece.Verdict.ACCEPTED) and not part and piece.candidates:
        raise InputError(f"{piece} may be one of several parts; say which.")
    piece.verdict, piece.accepted_as = verdict, (part or piece.part) if accepted else None
    piece.save(update_fields=["verdict", "accepted_as"])
    Tally.objects.filter(pk=piece.tally_id).update(version=F("version") + 1)
