"""Choose among the finds that claim one place."""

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
    """A find, and those that it displaced."""

    find: Find
    box: np.ndarray
    rivals: list[Find] = field(default_factory=list)

    def is_tied_with(self, rival: Find) -> bool:
        return rival.misfit < TIED * self.find.misfit + TIED_MISFIT

    @property
    def angle_known(self) -> bool:
        own, symmetry = self.find.pose, self.find.pattern.symmetry
        return not any(
            abs(symmetry.folded(degrees_of(rival.pose) - degrees_of(own))) > OTHER_TURN
            for rival in self.rivals
            if rival.pattern is self.find.pattern and self.is_tied_with(rival)
        )


def select_finds(finds: Sequence[Find]) -> tuple[list[Place], list[Place]]:
    """The accepted places, and the likeliest of the others."""
    ranked = sorted((find for find in finds if find.score > WORTH_A_MENTION), key=lambda find: -find.odds)
    count = sum(find.score >= ACCEPTED for find in ranked)
    places = [Place(find, project(find.pose, find.pattern.corners)) for find in ranked[: count + 2 * MOST_MENTIONED]]
    # The odds choose among a pattern's own poses. Between patterns they would favour the one with more detail.
    winners = _winners(places, own=True)
    if len({place.find.pattern for place in winners}) > 1:
        winners.sort(key=lambda place: place.find.misfit if place.find.score >= ACCEPTED else 1)
        winners = _winners(winners, own=False)
    count = sum(place.find.score >= ACCEPTED for place in winners)
    return winners[:count], winners[count : count + MOST_MENTIONED]


def _winners(places: Sequence[Place], own: bool) -> list[Place]:
    """Each that no earlier one excludes. With `own`, only finds of one pattern exclude each other."""
    winners: list[Place] = []
    centres, reaches = np.empty(len(places), complex), np.empty(len(places))
    for place in places:
        first, _, third, _ = place.box.view(complex).ravel().tolist()
        centre, reach, count = (first + third) / 2, abs(first - third) / 2, len(winners)
        near = (winners[row] for row in (abs(centres[:count] - centre) < reaches[:count] + reach).nonzero()[0])
        if winner := next((each for each in near if _excludes(each, place, own)), None):
            winner.rivals.append(place.find)
        else:
            centres[count], reaches[count] = centre, reach
            winners.append(place)
    return winners


def _excludes(one: Place, other: Place, own: bool) -> bool:
    shared = cv2.intersectConvexConvex(one.box.astype(np.float32), other.box.astype(np.float32))[0]
    lesser, greater = sorted((one.find.size**2, other.find.size**2))
    if one.find.pattern is other.find.pattern:
        return shared > OWN_OVERLAP * lesser
    return not own and shared > OTHER_OVERLAP * greater
