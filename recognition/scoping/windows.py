"""A window: the piece of a photo that is searched for a region, and the way back to the photo's pixels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from recognition.errors import InputError
from recognition.geometry.points import placed_points
from recognition.geometry.transforms import similarity
from recognition.results import Detection, Inspection, Result, Stretch, points_json
from recognition.scoping.scopes import Scope

MARGIN, LEAST_MARGIN = 0.1, 16  # round a region: a share of its shorter side, and pixels
LEAST_SIDE = 0.4  # of the photo's shorter one, since a small region may only mark where a large part's centre is
CLEARANCE = 8  # pixels of ground that an edge needs beside it


@dataclass(frozen=True, eq=False)
class Window:
    photo: np.ndarray
    origin: tuple[int, int]
    end: tuple[int, int]

    @classmethod
    def of(cls, photo: np.ndarray, region: Sequence[float] | None = None) -> "Window":
        height, width = photo.shape[:2]
        if region is None:
            return cls(photo, (0, 0), (width, height))
        corners = np.reshape(region, (2, 2))
        low, high = corners.clip(0, (width, height))
        if (high <= low).any():
            raise InputError(f"the region lies outside the picture, which is {width} x {height} pixels; move it")
        margin = max(MARGIN * (high - low).min(), LEAST_MARGIN)
        return cls._around(photo, corners, np.maximum(margin, (LEAST_SIDE * min(width, height) - (high - low)) / 2))

    @classmethod
    def _around(cls, photo: np.ndarray, points: np.ndarray, margin: float | np.ndarray) -> "Window":
        box = np.clip([points.min(0) - margin, points.max(0) + margin], 0, photo.shape[1::-1])
        origin, end = box.round().astype(int).tolist()
        return cls(photo, tuple(origin), tuple(end))

    @property
    def photo_size(self) -> tuple[int, int]:
        return self.photo.shape[1], self.photo.shape[0]

    @property
    def is_whole(self) -> bool:
        return self.origin == (0, 0) and self.end == self.photo_size

    @cached_property
    def pixels(self) -> np.ndarray:
        (left, top), (right, bottom) = self.origin, self.end
        return self.photo if self.is_whole else self.photo[top:bottom, left:right].copy()

    def widened_for(self, result: Result, scope: Scope) -> "Window | None":
        """One that holds whole the objects of the region which this one cuts, if there are any."""
        corners = [np.array([self.origin, self.end])]
        outlines = [each.outline for each in result.detections] + [each.outline for each in result.unknown]
        for outline in () if self.is_whole else outlines:
            near = self._around(self.photo, outline.rings[0], CLEARANCE)
            is_cut = np.less(near.origin, self.origin).any() or np.greater(near.end, self.end).any()
            if is_cut and scope.holds(outline.centre):  # it may go on further than it seemed to
                wide = self._around(self.photo, outline.rings[0], outline.diameter / 2)
                corners.append(np.array([wide.origin, wide.end]))
        return self._around(self.photo, np.concatenate(corners), 0) if corners[1:] else None

    def in_photo(self, result: Result) -> Result:
        if self.is_whole:
            return result
        shift = similarity(shift=self.origin)
        return replace(
            result,
            size=self.photo_size,
            detections=tuple(shifted(each, self.origin) for each in result.detections),
            unknown=tuple(replace(each, outline=each.outline.transformed(shift)) for each in result.unknown),
            rejected=tuple(replace(each, outline=each.outline.transformed(shift)) for each in result.rejected),
            scale=result.scale and result.scale.shifted(self.origin),
            trace=result.trace and self._trace_in_photo(result.trace),
        )

    def _trace_in_photo(self, trace: dict[str, Any]) -> dict[str, Any]:
        def lines(some: Sequence[Any]) -> list[Any]:
            return [points_json(np.add(line, self.origin)) for line in some]

        outlined = {
            name: [each | {"outline": lines(each["outline"])} for each in trace[name]]
            for name in ("hypotheses", "found")
        }
        passes = [each | {"origin": list(self.origin)} for each in trace["passes"]]
        return trace | outlined | {"curves": lines(trace["curves"]), "passes": passes}


def shifted(detection: Detection, by: tuple[int, int]) -> Detection:
    if by == (0, 0):
        return detection
    shift, face = similarity(shift=by), detection.face
    transform = shift @ detection.transform

    def moved(stretches: Sequence[Stretch]) -> tuple[Stretch, ...]:
        return tuple(Stretch(each.kind, each.points + by) for each in stretches)

    return replace(
        detection,
        transform=transform / transform[2, 2],
        centre=(detection.centre[0] + by[0], detection.centre[1] + by[1]),
        outline=detection.outline.transformed(shift),
        stretches=moved(detection.stretches),
        face=face
        and replace(face, stretches=moved(face.stretches), deciding=tuple(np.add(ring, by) for ring in face.deciding)),
        inspection=detection.inspection and _shifted_check(detection.inspection, by),
        points=placed_points(shift, detection.points),
    )


def _shifted_check(check: Inspection, by: tuple[int, int]) -> Inspection:
    findings = (replace(each, place=(each.place[0] + by[0], each.place[1] + by[1])) for each in check.findings)
    deviations = (np.add(ring, (*by, 0)) for ring in check.deviations)
    return replace(check, findings=tuple(findings), deviations=tuple(deviations))
