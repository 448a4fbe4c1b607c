"""Choose among the finds that claim one place."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from recognition.geometry.transforms import project
from recognition.patterns.following import Find
from recognition.patterns.scoring import ACCEPTED
from recognition.patterns.symmetry import degrees_of

# Finds of one pattern exclude each other if they share this much of the smaller. Two patterns must share this much of
# the larger, since a logo may well lie within a label.
OWN_OVERLAP, OTHER_OVERLAP = 0.4, 0.6
TIED, TIED_MISFIT = 1.12, 0.002  # a misfit is no worse than another within this factor and this much
OTHER_TURN = 10.0  # degrees
WORTH_A_MENTION, MOST_MENTIONED = 0.02, 8


@dataclass(eq=False)
class Place:
    """A find, and those that it displaced, the best first."""

    find: Find
    box: np.ndarray
    rivals: list[Find] = field(default_factory=list)

    def is_tied_with(self, rival: Find) -> bool:
        return rival.misfit < TIED * self.find.misfit + TIED_MISFIT

    @property
    def angle_known(self) -> bool:
        own, symmetry = degrees_of(self.find.pose), self.find.pattern.symmetry
        return not any(
            abs(symmetry.folded(degrees_of(rival.pose) - own)) > OTHER_TURN
            for rival in self.rivals
            if rival.pattern is self.find.pattern and self.is_tied_with(rival)
        )


def select_finds(finds: Sequence[Find]) -> tuple[list[Place], list[Place]]:
    """The accepted places, and the likeliest of the others."""
    accepted = sorted((find for find in finds if find.score >= ACCEPTED), key=lambda find: find.misfit)
    doubtful = sorted((find for find in finds if WORTH_A_MENTION < find.score < ACCEPTED), key=lambda find: -find.score)
    places: list[Place] = []
    centres, reaches, won = np.empty(len(finds), complex), np.empty(len(finds)), 0
    for find in [*accepted, *doubtful[: 4 * MOST_MENTIONED]]:
        box, count = project(find.pose, find.pattern.corners).astype(np.float32), len(places)
        centre, reach = complex(*find.pose[:2, 2] / find.pose[2, 2]), math.dist(box[0], box[2]) / 2
        near = np.flatnonzero(np.abs(centres[:count] - centre) < reaches[:count] + reach).tolist()
        if winner := next((places[row] for row in near if _excludes(places[row], find, box)), None):
            winner.rivals.append(find)
        else:
            places.append(Place(find, box))
            centres[count], reaches[count], won = centre, reach, won + (find.score >= ACCEPTED)
    return places[:won], places[won : won + MOST_MENTIONED]


def _excludes(place: Place, find: Find, box: np.ndarray) -> bool:
    shared, areas = cv2.intersectConvexConvex(place.box, box)[0], (place.find.size**2, find.size**2)
    return shared > (OWN_OVERLAP * min(areas) if find.pattern is place.find.pattern else OTHER_OVERLAP * max(areas))
