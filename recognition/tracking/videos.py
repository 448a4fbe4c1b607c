"""Video files: their frames, upright and with their own times."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self

import cv2
import numpy as np

from recognition.compiled.threads import meanwhile
from recognition.errors import InputError
from recognition.reading.files import blaming, name_of

MAX_FRAME_PIXELS = 13_000_000  # 4K, also at 4:3
USUAL_RATE = 30.0  # frames a second, for a video that states none
ALL_FRAMES = 0.9  # of those that a file states, which some only estimate
# FFmpeg also opens playlists, which name other files and addresses. So a file must begin as one of these does.
_CONTAINERS = re.compile(
    rb"....(ftyp|moov|mdat|wide|free)|\x1aE\xdf\xa3|RIFF....AVI |GIF8|OggS|FLV\x01|0&\xb2u|\0\0\x01\xba"
    rb"|(....)?G.{187}(....)?G.{187}(....)?G",
    re.DOTALL,
)


class Frame(NamedTuple):
    pixels: np.ndarray  # RGB
    time: float  # seconds from the first


class Video(ABC):
    """Frames from one source, once. As a context it closes that source."""

    def __init__(self, name: str, capture: cv2.VideoCapture) -> None:
        self.name, self._capture = name, capture
        rate = capture.get(cv2.CAP_PROP_FPS)
        self.rate = rate if 0 < rate < 1000 else USUAL_RATE
        # A live source has no length, and a file that was recorded by a browser may not state it.
        self.frame_count = max(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)
        self.frames_read = self.frames_dropped = 0
        self.started: float | None = None  # the Unix time from which the times of a live source count
        self._stopped = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @abstractmethod
    def __iter__(self) -> Iterator[Frame]: ...

    @property
    def done(self) -> float:
        """The share that has been read, or 0 if the length is unknown."""
        return min(self.frames_read / self.frame_count, 1) if self.frame_count else 0

    @property
    def shortfall(self) -> str:
        """Once the frames have ended by themselves: a warning if that was too early, else nothing."""
        if self._stopped or self.frames_read >= ALL_FRAMES * self.frame_count - 1:
            return ""
        ending = f"it ended after {self.frames_read} of its {self.frame_count} frames"
        return f"{self.name}: {ending}; unless it was trimmed, pieces may be missing, so copy it again"

    def stop(self) -> None:
        """End the frames early. It takes no lock, so a signal's handler may call it."""
        self._stopped = True

    def close(self) -> None:
        self._capture.release()

    def _require_fitting(self, width: float, height: float) -> None:
        if width * height > MAX_FRAME_PIXELS:
            size, limit = f"{width:.0f} by {height:.0f} pixels", f"{MAX_FRAME_PIXELS // 10**6} megapixels"
            raise InputError(f"{self.name}: the video is {size}, over the limit of {limit}; record it in 4K or less")

    def _in_rgb(self, pixels: np.ndarray) -> np.ndarray:
        self._require_fitting(*pixels.shape[1::-1])
        return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB, pixels)


class VideoFile(Video):
    def __init__(self, path: str | Path, name: str | None = None) -> None:
        with blaming(name := name_of(path, name)):
            super().__init__(name, capture := _open(Path(path)))
        self._require_fitting(capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT))

    def __iter__(self) -> Iterator[Frame]:
        time, frame = -1 / self.rate, self._read()
        if frame is None:
            raise InputError(f"{self.name}: no frame of the video can be decoded; save it again as MP4 (H.264)")
        start = frame.time
        while frame and not self._stopped:
            time = frame.time - start if frame.time - start > time else time + 1 / self.rate
            self.frames_read += 1
            following = meanwhile(self._read)
            try:
                yield Frame(frame.pixels, time)
            finally:
                frame = following()

    def _read(self) -> Frame | None:
        found, pixels = self._capture.read()
        return Frame(self._in_rgb(pixels), self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000) if found else None


def _open(path: Path) -> cv2.VideoCapture:
    try:
        with path.open("rb") as file:
            head = file.read(512)
    except OSError as error:
        raise InputError(f"the file cannot be opened ({error.strerror}); check its path and permissions") from error
    if not head:
        raise InputError("the file is empty; save or copy it again")
    if not _CONTAINERS.match(head):
        raise InputError("this is no video; give an MP4, MOV, WebM, MKV, AVI, MPEG or GIF file")
    capture = cv2.VideoCapture(f"file:{path.resolve()}", cv2.CAP_FFMPEG)
    if not capture.isOpened():
        raise InputError(
            "the video is damaged or incomplete, or has only sound; copy it again, or save it as MP4 (H.264)"
        )
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    return capture
