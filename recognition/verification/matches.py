"""A match: one view at one refined pose, with its evidence."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recognition.compiling import kernel
from recognition.outlines import Outline
from recognition.tracing.edges import X, Y
from recognition.transforms import project, similarity
from recognition.verification.fitting import measure_pose
from recognition.verification.pairing import DISTANCE, EDGE
from recognition.verification.states import CORNER, MISSING, SUPPORTED

# A false find costs a workshop more than a miss, so a match needs better than even odds.
ACCEPTED = 0.7
SURE = 0.9  # from here on its edges are taken out of the search


class Origin(NamedTuple):
    """The hypothesis that a match was refined from."""

    method: str
    number: int = -1  # among all the hypotheses of a recognition


@dataclass(eq=False)
class Match:
    view: int
    origin: Origin
    samples: np.ndarray
    firsts: np.ndarray  # the row at which each ring starts
    pose: np.ndarray  # scene_from_unit
    fit: tuple[int, float, float, float]  # freedom, swell, spread, spacing
    pairs: np.ndarray
    states: np.ndarray
    features: np.ndarray
    openings: np.ndarray
    score: float = 0.0
    # The other parts that were tried in this place, each with the pixels of outline by which it lost.
    rivals: list[tuple["Match", float]] | None = field(default=None, repr=False)

    @cached_property
    def radius(self) -> float:
        return measure_pose(self.pose)[0]

    @cached_property
    def squash(self) -> float:
        return measure_pose(self.pose)[1]

    @cached_property
    def centre(self) -> list[float]:
        return (self.pose[:2, 2] / self.pose[2, 2]).tolist()

    @cached_property
    def visible(self) -> float:
        """The share of its outline that lies on edges."""
        return int(np.count_nonzero(self.states <= CORNER)) / len(self.states)

    @property
    def flawless(self) -> bool:
        """Whether the scene bears it out everywhere."""
        return self.visible == 1 and not len(self.openings)

    @cached_property
    def edges(self) -> np.ndarray:
        """The numbers of the edges that support it."""
        return self.pairs[self.states == SUPPORTED, EDGE].astype(np.int64)

    @cached_property
    def merit(self) -> float:
        """The pixels of edge that it fits closely, less those of outline that the scene contradicts."""
        return self.fit[3] * _net_support(self.pairs, self.states, self.fit[1], 0.5 + 0.004 * self.radius)

    @cached_property
    def outline(self) -> Outline:
        """At the spacing of the samples."""
        rings = (self.pairs[begin:end, X : Y + 1] for begin, end in zip(self.firsts, self.firsts[1:], strict=False))
        return Outline(tuple(ring for ring in rings if len(ring)))

    def overlaps(self, other: "Match") -> bool:
        """Whether the two are readings of one object, by their place and size."""
        larger, smaller = max(self.radius, other.radius), min(self.radius, other.radius)
        return math.dist(self.centre, other.centre) < 0.25 * larger and smaller > 0.75 * larger

    def enlarged(self, factor: float) -> "Match":
        """The match in the pixels of an image `factor` times as large. Its edges' numbers lose their meaning."""
        matrix, pairs = similarity(factor, 0, ((factor - 1) / 2, (factor - 1) / 2)), self.pairs.copy()
        pairs[:, X : Y + 1], pairs[:, DISTANCE] = project(matrix, pairs[:, X : Y + 1]), factor * pairs[:, DISTANCE]
        freedom, swell, spread, spacing = self.fit
        fit = (freedom, factor * swell, factor * spread, factor * spacing)
        return replace(self, pose=matrix @ self.pose, fit=fit, pairs=pairs, openings=project(matrix, self.openings))


@kernel
def _net_support(pairs: np.ndarray, states: np.ndarray, swell: float, half_distance: float) -> float:
    total = 0.0
    for row in range(len(pairs)):
        closeness = 1 / (1 + ((pairs[row, DISTANCE] - swell) / half_distance) ** 2)
        total += closeness * (states[row] == SUPPORTED) - (states[row] >= MISSING)
    return total
