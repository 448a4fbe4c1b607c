"""Detections against the truth."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import shapely

from recognition.geometry.outlines import Outline
from recognition.synthetic.layout import Placement, points_along

TOLERANCE = 0.02  # of the part's diameter


class Located(Protocol):
    """A detection, or anything else that puts a named part somewhere in a scene."""

    @property
    def part(self) -> str: ...

    @property
    def outline(self) -> Outline: ...


@dataclass(frozen=True)
class Tally:
    """Tallies add up: `sum(tallies, Tally())`."""

    right: tuple[bool, ...] = ()  # for each detection
    found: tuple[bool, ...] = ()  # for each placement
    errors: tuple[float, ...] = ()  # the outline distance of each right detection, in pixels

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.right + other.right, self.found + other.found, self.errors + other.errors)

    @property
    def recall(self) -> float:
        return float(np.mean(self.found)) if self.found else 1.0

    @property
    def precision(self) -> float:
        return float(np.mean(self.right)) if self.right else 1.0

    @property
    def false(self) -> int:
        return self.right.count(False)

    @property
    def median_error(self) -> float:
        return float(np.median(self.errors)) if self.errors else float("nan")


def outline_distance(one: Outline, other: Outline) -> float:
    """The mean distance from each outline to the other. All poses of a symmetric part come out alike."""
    pairs = ((one, other), (other, one))
    return float(
        np.mean([shapely.distance(shapely.points(points_along(a, 100)), b.polygon.boundary) for a, b in pairs])
    )


def score(detections: Sequence[Located], placements: Sequence[Placement]) -> Tally:
    """Match detections, best first, to placements. A second detection of one placement is false."""
    right, errors, found = [], [], [False] * len(placements)
    for detection in detections:
        matches = [
            (distance, number)
            for number, truth in enumerate(placements)
            if truth.part == detection.part and not found[number]
            if (distance := outline_distance(detection.outline, truth.outline)) <= TOLERANCE * truth.diameter
        ]
        right.append(bool(matches))
        if matches:
            distance, number = min(matches)
            found[number] = True
            errors.append(distance)
    return Tally(tuple(right), tuple(found), tuple(errors))
