"""`webrec watch`: follow the parts in a video, and count each piece once."""

import json
import os
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from webrec.cli.indexes import index_option, method_option, models_option, only_option, open_index
from webrec.cli.measuring import NEW_FILE, measuring_from, require_known_parts, scale_options, thickness_option
from webrec.cli.scoping import scope_from, scope_options
from webrec.cli.terminal import Terminal

if TYPE_CHECKING:
    from recognition import Measuring
    from recognition.tracking import Frame, Piece, Update, Video


@click.command()
@models_option
@index_option
@method_option
@only_option
@scope_options
@click.option("--json", "json_file", type=NEW_FILE, help="Write the tally to this file at the end.")
@click.option("--overlay", type=NEW_FILE, help="Write the video with outlines and names to this file.")
@scale_options
@thickness_option
@click.argument("source")
def watch(
    models: Path | None,
    index_file: Path | None,
    method: str,
    only: tuple[str, ...],
    json_file: Path | None,
    overlay: Path | None,
    source: str,
    **given: Any,
) -> None:
    """Count each piece in SOURCE once: a video file, a camera's number, or a stream's URL.

    One line of JSON is printed as each piece is settled. Ctrl-C ends it, and still writes the files.
    """
    if (models is None) == (index_file is None):
        raise click.UsageError("Give either --models or --index.")
    written = [path.resolve() for path in (json_file, overlay) if path]
    if len({*written, Path(source).resolve()}) <= len(written):
        raise click.UsageError("SOURCE, --json and --overlay must be different files.")
    # Their own messages would only repeat ours, with any password in the URL.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    from recognition.tracking import Recorder, Tracker, track_video

    measuring = measuring_from(given := given | {"tolerance": {}})
    scope = scope_from(given)
    with Terminal() as terminal, ExitStack() as stack:
        for path in written:
            path.parent.mkdir(parents=True, exist_ok=True)
        video = stack.enter_context(_open(source, measuring, terminal))
        recorder = overlay and stack.enter_context(closing(Recorder(overlay, video.rate)))
        index = open_index(models, index_file, method, terminal)
        require_known_parts(given, index.part_names)
        start, tracker = (
            time.perf_counter(),
            Tracker(index, method, only or None, measuring, bool(video.started), scope),
        )

        def report(frame: "Frame | None", update: "Update") -> None:
            for event in update.events:
                unix_time = {"unix_time": round(video.started + event.time, 3)} if video.started else {}
                terminal.say(json.dumps(event.to_json() | unix_time))
            if recorder and frame:
                recorder.write(frame.pixels, update)

        def progress(stage: str, done: float) -> None:
            terminal.progress(f"Watching, {tracker.count} so far", done)

        with _stopping_on_signals(video.stop):
            pieces = track_video(tracker, video, progress, report)
        if video.shortfall:
            terminal.warn(video.shortfall)
        if json_file:
            frames = {"frames": video.frames_read, "dropped": video.frames_dropped}
            tally = {"pieces": [piece.to_json() for piece in pieces], "errors": terminal.faults}
            json_file.write_text(json.dumps({"seconds": time.perf_counter() - start} | frames | tally))
        terminal.note(_summary(video, pieces))


def _open(source: str, measuring: "Measuring", terminal: Terminal) -> "Video":
    from recognition.tracking import Stream, VideoFile

    if source.isascii() and source.isdecimal() and len(source) < 4:
        return Stream(int(source), terminal.warn, measuring.station.size if measuring.station else None)
    return Stream(source, terminal.warn) if "://" in source else VideoFile(source, source)


@contextmanager
def _stopping_on_signals(stop: Callable[[], None]) -> Iterator[None]:
    """The first signal ends the frames, so that the work ends in order. A second acts as usual."""

    def restore() -> None:
        for number, handler in former.items():
            signal.signal(number, handler)

    def handle(number: int, stack: object) -> None:
        stop()
        restore()

    former = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        restore()


def _summary(video: "Video", pieces: Sequence["Piece"]) -> str:
    counts = Counter(" or ".join(sorted(piece.candidates)) or piece.part for piece in pieces)
    title = f"{video.name}: {len(pieces) or 'no'} piece{'s' * (len(pieces) != 1)} in {video.frames_read} frames"
    title += f" ({video.frames_dropped} more were dropped)" * bool(video.frames_dropped)
    return "\n".join([title, *(f"{count:5}  {name}" for name, count in sorted(counts.items()))])
