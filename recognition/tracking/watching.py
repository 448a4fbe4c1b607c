"""A whole video through a tracker."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from recognition.progress import Progress, no_progress
from recognition.reading.files import blaming
from recognition.tracking.records import Piece, Update
from recognition.tracking.tracker import Tracker
from recognition.tracking.videos import Frame, Video, VideoFile


def track_video(
    tracker: Tracker,
    video: str | Path | Video,
    progress: Progress = no_progress,
    each: Callable[[Frame | None, Update], None] = lambda frame, update: None,
) -> list[Piece]:
    """Feed a tracker all frames or until it is full, finish it, and give its tally.

    `each` gets every frame with its update, and last the update of finishing, with no frame.
    """
    with ExitStack() as stack:
        frames = stack.enter_context(VideoFile(video)) if isinstance(video, str | Path) else video
        for frame in frames:
            with blaming(frames.name):
                update = tracker.feed(*frame)
            each(frame, update)
            progress("Tracking", frames.done)
            if tracker.is_full:
                frames.stop()
    each(None, tracker.finish())
    return tracker.tally
