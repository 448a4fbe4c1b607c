"""A video with each piece's outline, number and name drawn on it."""

from pathlib import Path

import cv2
import numpy as np

from recognition.errors import InputError
from recognition.geometry.outlines import Points
from recognition.overlay import draw_outlines
from recognition.tracking.records import PieceInView, Update

SUFFIXES = (".mp4", ".mov", ".mkv", ".avi")
LONGEST_GAP = 2.0  # seconds for which a frame is repeated while no other comes


def draw_update(pixels: np.ndarray, update: Update) -> np.ndarray:
    """An RGB copy. A piece is grey while it is hidden or not yet settled."""
    return draw_outlines(pixels, list(map(_mark, update.in_view)), pixels.shape[1])


def _mark(piece: PieceInView) -> tuple[tuple[np.ndarray, ...], str, str, str, Points]:
    found = piece.detection
    names = " or ".join(each.part for each in found.candidates) or found.part
    caption = f"#{piece.id} {names}" if piece.settled else f"{names}?"
    return found.outline.rings, found.part if piece.settled and not piece.hidden else "", "", caption, found.points


class Recorder:
    """It writes at one rate and size, and repeats or skips frames so that the video keeps their times."""

    def __init__(self, path: str | Path, rate: float) -> None:
        self._path, self._rate = Path(path), rate
        if self._path.suffix.lower() not in SUFFIXES:
            raise InputError(f"{self._path.name}: a video's name must end in one of {', '.join(SUFFIXES)}")
        self._writer, self._size = cv2.VideoWriter(), (0, 0)
        self._written = 0
        self._picture: np.ndarray = np.empty(0)

    def write(self, pixels: np.ndarray, update: Update) -> None:
        due = round(update.time * self._rate) + 1
        if not self._writer.isOpened():
            self._size, self._written = pixels.shape[1::-1], due - 1
            codec = cv2.VideoWriter.fourcc(*"mp4v")
            if not self._writer.open(f"file:{self._path}", cv2.CAP_FFMPEG, codec, round(self._rate, 2), self._size):
                raise InputError(f"{self._path.name}: the video cannot be written; check its folder's permissions")
        if due > self._written:
            for _ in range(min(due - self._written - 1, round(LONGEST_GAP * self._rate))):
                self._writer.write(self._picture)
            self._picture = cv2.cvtColor(cv2.resize(draw_update(pixels, update), self._size), cv2.COLOR_RGB2BGR)
            self._writer.write(self._picture)
            self._written = due

    def close(self) -> None:
        self._writer.release()
