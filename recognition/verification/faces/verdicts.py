"""Among the faces sighted in one place: the winner, those that it could not rule out, and what to tell of it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from recognition.geometry.rings import runs_of
from recognition.indexing.catalogue import Catalogue
from recognition.results import Candidate, FaceEvidence, FaceRole
from recognition.verification.evidence.occlusion import CORNER
from recognition.verification.faces.agreement import Agreement
from recognition.verification.faces.duels import Arena, Duel
from recognition.verification.faces.sightings import Sighting
from recognition.verification.matches import FaceVerdict, Match

LOST_RIM = 0.6  # where so much of a rim is missing in one run, it is faint rather than covered
SHORTEST_COVER = 0.03  # of the rim
SHOWN_RIVALS = 3
CLOSE = 0.25  # in likeness: a face of its family


def covers_of(match: Match, others: Sequence[Match]) -> list[np.ndarray]:
    """Where something may lie on a match: behind each gap in its rim, and under other matches."""
    rim = match.points[: match.ring_starts[1]]
    gaps = runs_of(match.states[: len(rim)] > CORNER, match.ring_starts[:2])
    spans = (rim[(gap.start + np.arange(gap.length)) % len(rim)] for gap in gaps)
    hulls = [cv2.convexHull(span)[:, 0] for span in spans if SHORTEST_COVER < len(span) / len(rim) < LOST_RIM]
    near = (each for each in others if math.dist(each.centre, match.centre) < each.radius + match.radius)
    return hulls + [each.outline.rings[0] for each in near if each.radius < 0.6 * match.radius or _on_top(each, match)]


def _on_top(other: Match, match: Match) -> bool:
    return other.visible > match.visible and not other.overlaps(match)


@dataclass
class Contest:
    agreement: Agreement  # the winner's
    duels: list[tuple[Sighting, Duel]] = field(default_factory=list)

    @classmethod
    def among(cls, sightings: Sequence[Sighting], weigh: Callable[[Sighting], Agreement]) -> "Contest":
        """The likest comes first, but only their differences decide."""
        champions = [sightings[0]]
        while True:
            contest = cls(weigh(champions[-1]))
            contest.duels = [(each, contest.arena.duel(each)) for each in sightings if each is not champions[-1]]
            better = [(duel.lead, each) for each, duel in contest.duels if duel.is_lost and each not in champions]
            if not better:
                return contest
            champions.append(min(better, key=lambda entry: entry[0])[1])

    @cached_property
    def arena(self) -> Arena:
        return Arena(self.agreement)

    @property
    def winner(self) -> Sighting:
        return self.agreement.sighting

    @property
    def is_a_stranger(self) -> bool:
        """Whether it is another of their family: like them all, but for where they differ."""
        duels = [
            duel
            for each, duel in self.duels
            if each.view != self.winner.view and each.likeness > self.winner.likeness - CLOSE
        ]
        return bool(duels) and self.agreement.is_flat_print and self.arena.is_wrong_only_at(duels)

    def verdict(self, role: FaceRole, catalogue: Catalogue) -> FaceVerdict:
        winner, name = self.winner, catalogue.name_of(self.winner.view)
        others = [(each, duel) for each, duel in self.duels if catalogue.name_of(each.view) != name]
        rivals: dict[str, float] = {}
        for each, _ in others:
            rivals.setdefault(catalogue.name_of(each.view), min(each.likeness, self.agreement.likeness))
        turns = 1 + sum(each.view == winner.view and not duel.is_won for each, duel in self.duels)
        symmetry = catalogue.relatives_of(winner.view).symmetry
        if role == "confirmed" and turns != symmetry and symmetry != 1:
            role = "turned"
        evidence = FaceEvidence(
            role,
            self.agreement.likeness,
            self.agreement.stretches(made_out=True),
            tuple(Candidate(*entry) for entry in rivals.items())[:SHOWN_RIVALS],
            self.arena.places_of(others[0][1]) if others else (),
        )
        return FaceVerdict(evidence, min(turns, symmetry or turns))
