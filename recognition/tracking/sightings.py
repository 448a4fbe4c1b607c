"""A sighting: a detection in one frame, with its pose as the verifier takes it, and what it is worth."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from recognition.geometry.points import placed_points
from recognition.geometry.poses import measure_pose
from recognition.geometry.scales import Scale
from recognition.geometry.transforms import project, similarity
from recognition.indexing.shapes import Shapes
from recognition.results import Candidate, Detection, Stretch
from recognition.scoping.windows import shifted
from recognition.verification.reporting import placement_of

MOST_CORNERS = 10  # by which the flow follows a piece
CORNER_DEPTH = 0.03  # radii
WHOLE = 0.9  # of an outline on edges. Glare or texture takes the rest
PICTURE_SIDE, PICTURE_MARGIN = 320, 0.1  # pixels at most, and a share of the piece

Guess = tuple[int, np.ndarray]  # a view and its pose, `frame_from_unit`


class Verdict(NamedTuple):
    names: tuple[str, ...]
    score: float  # of each


@dataclass(frozen=True, eq=False)
class Sighting:
    detection: Detection
    time: float
    view: int
    pose: np.ndarray  # frame_from_unit
    corners: np.ndarray  # of its rim, in unit coordinates
    in_frame: float  # the share of those
    accepted: bool  # a photo would report it. Any other only tells where to look again

    @classmethod
    def of(
        cls, detection: Detection, time: float, view: int, shapes: Shapes, size: tuple[int, int], accepted: bool
    ) -> "Sighting":
        pose = detection.transform @ np.linalg.inv(shapes.unit_from_model(view))
        corners = cv2.approxPolyDP(shapes.outline(view).rings[0].astype(np.float32), CORNER_DEPTH, True)[:, 0]
        if len(corners) <= MOST_CORNERS // 2:
            corners = np.concatenate([corners, (corners + np.roll(corners, 1, 0)) / 2])
        corners = corners[np.linspace(0, len(corners), min(len(corners), MOST_CORNERS), endpoint=False).astype(int)]
        in_frame = share_in_frame(project(pose, corners), size)
        return cls(detection, time, view, pose / pose[2, 2], corners.astype(float), in_frame, accepted)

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
        return (
            self.accepted * self.score * min(shown / WHOLE, 1) ** 2 * self.in_frame**2 * (WHOLE + (1 - WHOLE) * shown)
        )

    def picture_in(self, pixels: np.ndarray) -> np.ndarray:
        rim = self.detection.outline.rings[0]
        margin = PICTURE_MARGIN * np.ptp(rim, axis=0).max()
        box = np.clip([rim.min(0) - margin, rim.max(0) + margin], 0, np.array(pixels.shape[1::-1]) - 1)
        (left, top), (right, bottom) = box.astype(int)
        crop = pixels[top : bottom + 1, left : right + 1]
        size = np.ceil(min(PICTURE_SIDE / max(crop.shape), 1) * np.array(crop.shape[1::-1]) - 0.5).clip(1)
        return cv2.resize(crop, size.astype(int).tolist(), interpolation=cv2.INTER_AREA)

    def named(self, verdict: Verdict) -> Detection:
        """Its detection, with the names and the score that all views of the piece give together."""
        names = dict.fromkeys((self.detection.part, *verdict.names))
        candidates = tuple(Candidate(name, verdict.score) for name in names) if len(names) > 1 else ()
        return replace(self.detection, score=verdict.score, candidates=candidates)

    def moved(self, pose: np.ndarray, scale: Scale | None, verdict: Verdict, origin: tuple[int, int]) -> Detection:
        """Its detection where the piece has that pose, in a window that begins at `origin`. A check stays behind."""
        old, motion = self.named(verdict), pose @ np.linalg.inv(self.pose)
        centre, turn, zoom, _ = placement_of(motion, *old.centre, 1)
        transform, size = motion @ old.transform, old.millimetres

        def carried(stretches: tuple[Stretch, ...]) -> tuple[Stretch, ...]:
            return tuple(Stretch(each.kind, project(motion, each.points)) for each in stretches)

        if size and scale:
            before, after = scale.to_mm(np.array([old.centre, (centre.real, centre.imag)]))
            x, y = (after - before + size.centre).tolist()
            points = placed_points(
                similarity(1, turn, (x, y)) @ similarity(shift=(-size.centre[0], -size.centre[1])), size.points
            )
            size = replace(size, centre=(x, y), angle=(size.angle + turn) % 360, points=points)
        moved = replace(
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
            points=placed_points(motion, old.points),
        )
        return shifted(moved, origin)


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
