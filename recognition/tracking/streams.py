"""Cameras and streams. Only the newest frame is kept, so a slow reader drops frames and never falls behind."""

import re
import threading
import time
from collections.abc import Callable, Iterator

import cv2

from recognition.errors import InputError
from recognition.tracking.videos import Frame, Video

SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "http", "https", "rtp", "udp", "tcp")
OPEN_TIMEOUT, READ_TIMEOUT = 10, 5  # seconds
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 5.0  # seconds between attempts to reconnect
CAMERA_SIZE = 1280, 720  # unless asked, most cameras give 640 by 480
_NO_CAMERA = "it cannot be opened; check that it is plugged in, not in use, and open to this user"
_NO_STREAM = "it gives no video; check the address, any password, and that the stream is running"
_POLL = 0.1  # seconds


class Stream(Video):
    """A camera by its number, or a stream by its URL.

    It reconnects until it is stopped, and tells `warn`. The URL of a recording is read once, with no frame dropped.
    """

    def __init__(
        self, source: int | str, warn: Callable[[str], None] = lambda message: None, size: tuple[int, int] | None = None
    ) -> None:
        """`size` is what a camera is asked for."""
        name = f"camera {source}" if isinstance(source, int) else _without_secrets(source)
        self._source, self._warn, self._size = source, warn, size or CAMERA_SIZE
        if isinstance(source, str) and source.partition("://")[0].lower() not in SCHEMES:
            raise InputError(f"{name}: a stream's URL must begin with one of {', '.join(SCHEMES)}")
        if not (capture := self._open()).isOpened():
            raise InputError(f"{name}: {_NO_CAMERA if isinstance(source, int) else _NO_STREAM}")
        super().__init__(name, capture)
        self.started, self._origin = None if self.frame_count else time.time(), time.monotonic()
        self._changed = threading.Condition()
        self._newest: Frame | None = None
        self._reader = threading.Thread(target=self._read, name="stream", daemon=True)
        self._reader.start()

    def close(self) -> None:
        self.stop()
        self._reader.join(1)  # one that waits for a silent server is left to its timeout

    def __iter__(self) -> Iterator[Frame]:
        self.frames_dropped = 0  # nobody has missed those before
        while not self._stopped and (self._reader.is_alive() or self._newest):
            with self._changed:
                self._changed.wait_for(lambda: self._newest, _POLL)
                frame, self._newest = self._newest, None
                self._changed.notify()
            if frame:
                self.frames_read += 1
                yield Frame(self._in_rgb(frame.pixels), frame.time)

    def _open(self) -> cv2.VideoCapture:
        if isinstance(self._source, str):
            opening, reading = cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, cv2.CAP_PROP_READ_TIMEOUT_MSEC
            # Each further thread of the decoder would hold a frame back.
            settings = [opening, 1000 * OPEN_TIMEOUT, reading, 1000 * READ_TIMEOUT, cv2.CAP_PROP_N_THREADS, 1]
            return cv2.VideoCapture(self._source, cv2.CAP_FFMPEG, settings)
        capture = cv2.VideoCapture(self._source)
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))  # USB 2 is too slow for raw 720p
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, self._size[0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, self._size[1])
        return capture

    def _read(self) -> None:
        pause, number = 0.0, 0
        while not self._stopped:
            found, pixels = self._capture.read()
            if found:
                if pause:
                    self._warn(f"{self.name} is back")
                self._offer(Frame(pixels, number / self.rate if self.frame_count else time.monotonic() - self._origin))
                pause, number = 0.0, number + 1
                continue
            if self.frame_count:
                break
            if not pause:
                self._warn(f"{self.name} sends no frames; reconnecting")
            self._capture.release()
            time.sleep(pause := min(2 * pause or FIRST_PAUSE, LONGEST_PAUSE))
            if not self._stopped:
                self._capture = self._open()
        self._capture.release()

    def _offer(self, frame: Frame) -> None:
        with self._changed:
            while self.frame_count and self._newest and not self._stopped:
                self._changed.wait(_POLL)
            self.frames_dropped += self._newest is not None
            self._newest = frame
            self._changed.notify()


def _without_secrets(url: str) -> str:
    """Cameras take their passwords before the host or in the query."""
    return re.sub(r"(?<=://).*@", "", url).partition("?")[0]
