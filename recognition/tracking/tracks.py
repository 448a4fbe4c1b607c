"""A track: one piece, with where it is thought to lie and the evidence for its name."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from recognition.geometry.poses import measure_pose
from recognition.geometry.scales import Scale
from recognition.geometry.transforms import project
from recognition.indexing.catalogue import Catalogue
from recognition.results import Candidate, Detection, Stretch
from recognition.tracking.records import Piece
from recognition.verification.reporting import placement_of

MOST_CORNERS = 12  # by which the flow follows a piece
BEST_VIEWS = 7  # decide the name, so that no long halt in a bad place outvotes a good view
DECIDING = 1.1  # a view that tells lookalikes apart is worth so much more than one that does not
CLEAR_LEAD = 0.5  # of the best view's weight. A name that is less far behind stays a candidate
WHOLE = 0.97  # of a rim in the frame
CLEAR = 0.8  # a view's weight
# A piece is settled by this much evidence, where a flawless view gives 1, or by less once no more will come.
ENOUGH, ENOUGH_AT_LAST = 1.5, 0.85
MISS = 0.5  # evidence that is lost when it is not found where it should be in full view


class Verdict(NamedTuple):
    names: tuple[str, ...]
    score: float  # of each


@dataclass(frozen=True, eq=False)
class Sighting:
    """A detection in one frame."""

    detection: Detection
    time: float
    view: int
    pose: np.ndarray  # frame_from_unit
    corners: np.ndarray  # of its rim, in unit coordinates
    in_frame: float  # the share of its rim

    @classmethod
    def of(
        cls, detection: Detection, time: float, view: int, catalogue: Catalogue, size: tuple[int, int]
    ) -> "Sighting":
        pose = normalised(detection.transform @ np.linalg.inv(catalogue.shapes.unit_from_model(view)))
        rim = catalogue.shapes.outline(view).rings[0].astype(np.float32)
        corners = cv2.approxPolyDP(rim, 0.03, True)[:, 0].astype(float)
        if len(corners) < MOST_CORNERS // 2:
            corners = np.concatenate([corners, (corners + np.roll(corners, 1, 0)) / 2])
        corners = corners[np.linspace(0, len(corners), min(len(corners), MOST_CORNERS), endpoint=False).astype(int)]
        return cls(detection, time, view, pose, corners, share_in_frame(project(pose, corners), size))

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(each.part for each in self.detection.candidates) or (self.detection.part,)

    @cached_property
    def score(self) -> float:
        """That it is any of its names."""
        return min(self.detection.score * len(self.names), 1.0)

    @cached_property
    def weight(self) -> float:
        """What is not seen of a part may be that of another, or of a stranger."""
        face = self.detection.face
        shown = max(self.detection.visible, face.likeness if face and face.role == "found" else 0)
        return self.score * min(shown / 0.9, 1) ** 2 * self.in_frame**3 * (0.9 + 0.1 * shown)

    def named(self, verdict: Verdict) -> Detection:
        """Its detection, with the names and the score that all views of the piece give together."""
        names = dict.fromkeys((self.detection.part, *verdict.names))
        candidates = tuple(Candidate(name, verdict.score) for name in names) if len(names) > 1 else ()
        return replace(self.detection, score=verdict.score, candidates=candidates)

    def moved(self, pose: np.ndarray, scale: Scale | None, verdict: Verdict) -> Detection:
        """Its detection where the piece has that pose. A check against the drawing stays behind."""
        old, motion = self.named(verdict), pose @ np.linalg.inv(self.pose)
        centre, turn, zoom, _ = placement_of(motion, *old.centre, 1)
        transform, size = motion @ old.transform, old.millimetres

        def carried(stretches: tuple[Stretch, ...]) -> tuple[Stretch, ...]:
            return tuple(Stretch(each.kind, project(motion, each.points)) for each in stretches)

        if size and scale:
            before, after = scale.to_mm(np.array([old.centre, (centre.real, centre.imag)]))
            x, y = (after - before + size.centre).tolist()
            size = replace(size, centre=(x, y), angle=(size.angle + turn) % 360)
        return replace(
            old,
            transform=transform / transform[2, 2],
            centre=(centre.real, centre.imag),
            angle=(old.angle + turn) % 360,
            scale=old.scale * zoom,
            outline=old.outline.transformed(motion),
            stretches=carried(old.stretches),
            face=old.face and replace(old.face, stretches=carried(old.face.stretches), deciding=()),
            millimetres=size,
            inspection=None,
        )


class Track:
    """Its poses are those in the frame of the latest look."""

    def __init__(self, number: int, sighting: Sighting) -> None:
        self.id, self.born, self.seen = number, sighting.time, sighting.time
        self.sighting = sighting  # the latest that bears its name
        self.pose = sighting.pose  # as the flow has carried it
        self.resting = sighting.pose  # if it has lain still on the table since it was seen
        self.followed = False  # by the flow, while it is in view
        self.motion = np.eye(3)  # since the latest look, if it is followed
        self.own_step = np.eye(3)  # its last motion against the ground
        self.doubt = 0.0  # pixels by which the table may have drifted since it was seen
        self.misses = 0  # looks in a row that did not find it, although it should have been in view
        self.evidence, self.pictured = 0.0, 0.0
        self.piece: Piece | None = None  # once it is settled
        self.names: tuple[str, ...] = ()
        self._views: list[tuple[float, tuple[str, ...], float]] = []  # the best: weight, names and score
        self.add(sighting)

    def add(self, sighting: Sighting) -> None:
        self.evidence += sighting.weight
        self.seen, self.misses, self.doubt = sighting.time, 0, 0.0
        self._vote([(sighting.weight * (DECIDING if len(sighting.names) == 1 else 1), sighting.names, sighting.score)])
        if self.sighting.detection.part not in self.names or sighting.detection.part in self.names:
            self.sighting, self.pose = sighting, sighting.pose
        self.resting = self.pose

    def absorb(self, later: "Track") -> None:
        """Go on as a track that has proved to be the same piece."""
        self._vote(later._views)
        self.sighting, self.pose, self.resting, self.motion = later.sighting, later.pose, later.resting, later.motion
        self.followed = later.followed
        self.seen, self.misses, self.doubt, self.own_step = later.seen, later.misses, later.doubt, later.own_step

    def miss(self, in_frame: float) -> None:
        self.misses += 1
        if in_frame >= WHOLE and not self.piece:
            self.evidence -= MISS

    def _vote(self, views: list[tuple[float, tuple[str, ...], float]]) -> None:
        self._views = sorted([*views, *self._views], key=lambda view: -view[0])[:BEST_VIEWS]
        votes: defaultdict[str, float] = defaultdict(float)
        for weight, names, _ in self._views:
            for name in names:
                votes[name] += weight
        least = max(votes.values()) - CLEAR_LEAD * self._views[0][0]
        # The name that it has stays first for as long as it is a candidate.
        ranked = sorted(votes, key=lambda name: (name not in self.names[:1], -votes[name], name))
        self.names = tuple(name for name in ranked if votes[name] >= least)

    @property
    def best_weight(self) -> float:
        return self._views[0][0]

    @property
    def verdict(self) -> Verdict:
        scores = [score for _, names, score in self._views if self.names[0] in names]
        return Verdict(self.names, sum(scores) / len(scores) / len(self.names))

    def is_proven(self, at_last: bool) -> bool:
        return self.evidence >= (ENOUGH_AT_LAST if at_last else ENOUGH)

    def share_in_frame(self, size: tuple[int, int], motion: np.ndarray | None = None) -> float:
        pose = self.pose if motion is None else motion @ self.pose
        return share_in_frame(project(pose, self.sighting.corners), size) if pose[2, 2] > 0 else 0.0


def normalised(pose: np.ndarray) -> np.ndarray:
    return pose / pose[2, 2]


def centre_of(pose: np.ndarray) -> complex:
    return complex(pose[0, 2], pose[1, 2]) / pose[2, 2]


def radius_of(pose: np.ndarray) -> float:
    return measure_pose(pose).radius


def turn_between(one: np.ndarray, other: np.ndarray, symmetry: int) -> float:
    """In degrees, between two poses of one view. It is infinite if only one of them is turned over."""
    (_, first, _, mirrored), (_, second, _, also) = (placement_of(each, 0.0, 0.0, 1) for each in (one, other))
    if not symmetry:
        return 0.0
    return abs(math.remainder(first - second, 360 / symmetry)) if mirrored == also else math.inf


def share_in_frame(points: np.ndarray, size: tuple[int, int]) -> float:
    return sum(0 <= x < size[0] and 0 <= y < size[1] for x, y in points.tolist()) / len(points)
