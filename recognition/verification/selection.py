"""Selection: the matches that stand together as one explanation of the scene, and why each of the others lost.

Each match is scored among those taken before it, and in the end among all the others, by the same score as before.
"""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from recognition.verification.evidence.features import USUAL_TILT
from recognition.verification.lookalikes import advantage, contest
from recognition.verification.matches import ACCEPTED, HOPELESS, Match
from recognition.verification.occupancy import NOBODY, Occupancy
from recognition.verification.table import MOST_WITNESSES, plane_of, table_of
from recognition.verification.verifier import Verifier

# Two parts in a heap share a few edges by chance. Sharing more than this, they are two readings of one thing.
MOST_SHARED = 0.35
SAME_FACE, SAME_RIM = 0.25, 0.55  # so they are with such shares of a face on others, and of its inliers along one
SAME_DRAWING = 0.8  # of a match's inliers, on what another ignores or owns
PLAUSIBLE = 0.2  # the score of a right match that has only a steep slant against it
ON_TOP = 0.3  # with so much more of its outline in view than another, a match lies on it and is not its foot
FLAT = 0.1  # a tilt below this is none


@dataclass
class Fate:
    match: Match  # as last weighed
    accepted: bool = False
    lost_to: Match | None = None
    refusal: str = ""  # why it was not accepted, if that is no weakness of its outline


def select_matches(verifier: Verifier, distant: Sequence[Match] = ()) -> list[Fate]:
    """The fate of each match, in the order in which they were examined, and then of those from reduced copies."""
    selection = _Selection(verifier, [Fate(match) for match in (*verifier.matches, *distant)])
    selection.take_the_worthiest()
    selection.review()
    return selection.fates


def seat_on_walls(verifier: Verifier, fates: Sequence[Fate]) -> None:
    """Move each accepted match to the top face of its part."""
    accepted = [fate for fate in fates if fate.accepted]
    found = [fate.match for fate in accepted]
    plane = plane_of(found[:MOST_WITNESSES])
    for number, fate in enumerate(accepted):
        fate.match = found[number] = verifier.examiner.with_wall(fate.match, plane, found)


class _Selection:
    def __init__(self, verifier: Verifier, fates: list[Fate]) -> None:
        self.fates, self._verifier = fates, verifier
        self._occupancy, self._witnesses = Occupancy(verifier.examiner.scene), _witnesses(verifier)
        self._examined, self._table_of = [fate.match for fate in fates], cache(table_of)

    def take_the_worthiest(self) -> None:
        """Lazy greedy: a match that is worth less among the others than alone waits its turn once more."""
        fates = enumerate(self.fates)
        queue = [(-_worth(fate.match), number, False) for number, fate in fates if fate.match.score > HOPELESS]
        heapq.heapify(queue)
        while queue:
            _, number, has_waited = heapq.heappop(queue)
            if self._loses_its_edges(fate := self.fates[number]):
                continue
            fate.match = self._among_the_others(number, self._examined[number])
            if fate.match.score < ACCEPTED or self._repeats_another(fate):
                continue
            if queue and not has_waited and -_worth(fate.match) > queue[0][0]:
                heapq.heappush(queue, (-_worth(fate.match), number, True))
                continue
            if fate.match.rivals is None:
                winner = contest(self._examined[number], self._verifier.examiner, self._verifier.chiralities)
                fate.match = self._among_the_others(number, winner)
            self._take(number)

    def review(self) -> None:
        """Only now is it known what lies on those that were taken first. The weakest go before they can mislead."""
        for key in list(self._occupancy.matches)[-2::-1]:
            fate = self.fates[number := key - NOBODY - 1]
            if not self._stands_alone(fate.match):
                self._occupancy.remove(key)
                fate.match = self._among_the_others(number, fate.match)
                self._take(number)

    def _take(self, number: int) -> None:
        fate = self.fates[number]
        fate.accepted = fate.match.score >= ACCEPTED
        if fate.accepted:
            self._occupancy.add(number + NOBODY + 1, fate.match)

    def _among_the_others(self, number: int, match: Match) -> Match:
        if match.reduction > 1 or self._stands_alone(match):
            return match
        witnesses = tuple(each for each in self._witnesses if not each.overlaps(self._examined[number]))
        return self._verifier.examiner.among(match, self._occupancy, self._table_of(witnesses))

    def _stands_alone(self, match: Match) -> bool:
        """Whether the other matches have nothing to add to what is known of it."""
        plain = match.flawless and match.score >= ACCEPTED and match.evidence["tilt"] < FLAT
        return plain and not self._verifier.examiner.table.in_a_sheet and not self._occupancy.reaches(match)

    def _repeats_another(self, fate: Fate) -> bool:
        """A thick part's foot, rim or shadow is its outline again, or a piece of that, on edges of its own."""
        if self._occupancy.reaches(match := fate.match) and self._occupancy.share_covered(match) > SAME_FACE:
            near = filter(match.may_touch, self._occupancy.matches.values())
            others = (each for each in near if match.visible < each.visible + ON_TOP)
            fate.lost_to = next((each for each in others if match.share_along(each) > SAME_RIM), None)
        if fate.lost_to is None and len(self._verifier.examiner.catalogue.shapes.zoned):
            # No match takes the edges in its zones, so they could pass for a second part.
            zoned = (each for each in self._occupancy.matches.values() if each.core)
            fate.lost_to = next((each for each in zoned if match.share_on_drawing(each) > SAME_DRAWING), None)
        return fate.lost_to is not None

    def _loses_its_edges(self, fate: Fate) -> bool:
        owners = self._occupancy.rivals_for(fate.match)
        if len(owners) <= MOST_SHARED * len(fate.match.edges):
            return False
        fate.lost_to = winner = self._occupancy.matches[int(np.bincount(owners).argmax())]
        if fate.match.score >= ACCEPTED and winner.rivals is not None:
            winner.rivals.append((fate.match, advantage(winner, fate.match)))
        return True


def _witnesses(verifier: Verifier) -> list[Match]:
    """The sure matches. Without any, those that are in doubt for their slant may bear each other out."""
    if verifier.sure or verifier.earlier:
        earlier = (each for each in verifier.earlier if not any(map(each.overlaps, verifier.sure)))
        return [*verifier.sure, *earlier][:MOST_WITNESSES]
    chosen: list[Match] = []
    for match in sorted(verifier.matches, key=lambda match: -match.score):
        if match.score > PLAUSIBLE and match.evidence["tilt"] > USUAL_TILT:
            chosen += [] if any(map(match.overlaps, chosen)) else [match]
    # Alike strangers are misread alike, so one part is no witness to itself.
    return chosen[:MOST_WITNESSES] if len({match.view for match in chosen}) > 1 else []


def _worth(match: Match) -> float:
    return match.merit * match.score
