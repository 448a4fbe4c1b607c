"""What a tracker returns. Times are in seconds, on the clock of the frames that it was fed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from recognition.results import Detection


@dataclass(frozen=True, slots=True)
class Piece:
    """One physical piece in the tally. It holds no geometry, since a tally may run for days."""

    id: int
    part: str
    candidates: tuple[str, ...]  # empty, or all the parts (this one first) that its views allow
    score: float
    time: float  # when it was first seen

    def to_json(self) -> dict[str, Any]:
        score = round(self.score, 4)
        candidates = [{"model": name, "score": score} for name in self.candidates]
        return {
            "id": self.id,
            "model": self.part,
            "score": score,
            "candidates": candidates,
            "time": round(self.time, 3),
        }


@dataclass(frozen=True, eq=False)
class PieceInView:
    id: int
    settled: bool  # it is in the tally. Until then it may still turn out to be nothing
    hidden: bool  # the last look did not find it, as under a hand
    _place: Callable[[], Detection] = field(repr=False)

    @cached_property
    def detection(self) -> Detection:
        """In this frame's pixels."""
        return self._place()


@dataclass(frozen=True, eq=False)
class Event:
    """A change of the tally. A piece is withdrawn if it proves to be one that had been counted before."""

    kind: Literal["settled", "renamed", "withdrawn"]
    id: int
    time: float  # of the frame in which it lay as `detection` says
    detection: Detection
    same_as: int | None = None  # the piece that a withdrawn one is

    def to_json(self) -> dict[str, Any]:
        head = {"event": self.kind, "id": self.id, "time": round(self.time, 3)}
        if self.kind == "withdrawn":
            return head | {"model": self.detection.part, "same_as": self.same_as}
        drawn = ("outline", "stretches", "face")
        return head | {name: value for name, value in self.detection.to_json().items() if name not in drawn}


@dataclass(frozen=True, eq=False)
class Update:
    time: float
    in_view: tuple[PieceInView, ...] = ()
    events: tuple[Event, ...] = ()
    # By id, a small picture of each piece that has just been settled or seen better. The tracker keeps none of them.
    pictures: Mapping[int, np.ndarray] = field(default_factory=dict)
    best_views: Mapping[int, Detection] = field(default_factory=dict)  # each in its picture's frame, with its check
