"""The job that counts the pieces in an uploaded video."""

import os

from recognition import InputError
from webrec.jobs.running import Attempt
from webrec.storage.storing import local_path
from webrec.tallies import recording
from webrec.tallies.models import Tally

MAX_MINUTES = 5
MAX_FRAMES = MAX_MINUTES * 60 * 60
LEAST_READ = 0.9  # of the frames that a file announces, which is only an estimate


def count_video(tally: Tally, attempt: Attempt) -> None:
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # what matters of a damaged file is shown on its page
    from recognition.tracking import VideoFile

    record, tracker = recording.Record(tally), None
    with VideoFile(local_path(tally.video), tally.name) as video:
        _require_short(tally, video.frame_count, video.frame_count / video.rate)
        for number, frame in enumerate(video, 1):
            _require_short(tally, number, frame.time)  # a browser's recording does not say how long it is
            tracker = tracker or record.tracker_for(frame.pixels, live=False)
            record.note(tracker.feed(*frame))
            attempt.progress(f"{record.count:,} counted so far", video.done)
    assert tracker
    record.note(tracker.finish())
    cut_off = video.frame_count and video.done < LEAST_READ
    warnings = [f"only {video.done:.0%} of the video can be read; copy it again"] if cut_off else []
    with attempt.finishing():
        recording.save(tally, record.changes(), warnings=warnings)


def _require_short(tally: Tally, frames: int, seconds: float) -> None:
    if frames > MAX_FRAMES or seconds > MAX_MINUTES * 60:
        limit = f"{MAX_MINUTES} minutes or {MAX_FRAMES:,} frames"
        raise InputError(f"{tally}: the video is over the limit of {limit}; cut it, or use `webrec watch`.")
