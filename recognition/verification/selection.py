"""Selection: the matches that stand together as one explanation of the scene, and why each of the others lost."""

from dataclasses import dataclass

import numpy as np

from recognition.geometry.transforms import PoseKind
from recognition.verification.evidence.occlusion import CORNER
from recognition.verification.lookalikes import advantage, contest, share_beside
from recognition.verification.matches import ACCEPTED, SURE, Match
from recognition.verification.occupancy import NOBODY, MatchGrid, Occupancy
from recognition.verification.table_plane import MOST_WITNESSES, plane_of
from recognition.verification.verifier import Verifier

HOPELESS = 1e-4  # no knowledge of its neighbours lifts a match from below this score
# Two parts in a heap share a few edges by chance. Sharing more than this, they are two readings of one thing.
MOST_SHARED = 0.35


@dataclass
class Fate:
    match: Match  # as last weighed
    accepted: bool = False
    lost_to: Match | None = None


def select_matches(verifier: Verifier) -> list[Fate]:
    """The fate of each match, in the order in which they were examined. The worthiest take their edges first."""
    examiner, fates = verifier.examiner, [Fate(match) for match in verifier.matches]
    hopeful = sorted((fate for fate in fates if fate.match.score > HOPELESS), key=lambda fate: -_worth(fate.match))
    occupancy, grid = Occupancy(examiner.scene), MatchGrid()
    witnesses: list[Match] = []  # of the table's plane
    for key, fate in enumerate(hopeful, NOBODY + 1):
        if _loses_its_edges(fate, occupancy, grid):
            continue
        if fate.match.score < SURE:
            _weigh_again(fate, verifier, occupancy, witnesses)
        elif len(witnesses) < MOST_WITNESSES:
            witnesses.append(fate.match)
        if fate.match.score >= ACCEPTED:
            occupancy.add(key, fate.match)
            grid.add(fate.match)
    # Only now is it known what lies on the matches that were taken first. The weakest go before they can mislead.
    for key, match in reversed(list(occupancy.matches.items())):
        fate = hopeful[key - NOBODY - 1]
        if match.states.max() > CORNER or match.fit.kind is not PoseKind.SIMILARITY:
            occupancy.remove(key)
            fate.match = examiner.among(match, occupancy, plane_of([each for each in witnesses if each is not match]))
            if fate.match.score >= ACCEPTED:
                occupancy.add(key, fate.match)
        fate.accepted = fate.match.score >= ACCEPTED
    return fates


def _weigh_again(fate: Fate, verifier: Verifier, occupancy: Occupancy, witnesses: list[Match]) -> None:
    examiner, alone = verifier.examiner, fate.match
    plane = examiner.plane = plane_of(witnesses)
    if witnesses and alone.evidence["extra dof"] > 0 and not alone.evidence["table known"] and alone.rivals is None:
        alone = examiner.examine(alone.view, alone.pose, alone.origin)  # it may lie on the table, now that is known
    fate.match = examiner.among(alone, occupancy, plane)
    if fate.match.score >= ACCEPTED and alone.rivals is None:
        fate.match = examiner.among(contest(alone, examiner, verifier.chiralities), occupancy, plane)


def _worth(match: Match) -> float:
    """A freer pose fits a little more of any outline."""
    return match.merit * min(match.score, SURE) * (1 - 0.04 * match.evidence["extra dof"])


def _shadows(match: Match, other: Match) -> bool:
    """The wall of a thick part, or its shadow, gives a second outline close beside the first."""
    return share_beside(match, other, max(3.0, 0.05 * other.radius)) > 0.7


def _loses_its_edges(fate: Fate, occupancy: Occupancy, grid: MatchGrid) -> bool:
    owners = occupancy.owners[fate.match.edges]
    winner: Match | None
    if np.count_nonzero(owners) > MOST_SHARED * len(owners):
        winner = occupancy.matches[int(np.bincount(owners[owners != NOBODY]).argmax())]
    elif not (winner := next((each for each in grid.overlapping(fate.match) if _shadows(fate.match, each)), None)):
        return False
    fate.lost_to = winner
    if fate.match.score >= ACCEPTED and winner.rivals is not None:
        winner.rivals.append((fate.match, advantage(winner, fate.match)))
    return True
