"""A piece's name, by the votes of its views."""

import math
from collections import defaultdict
from collections.abc import Sequence

from recognition.tracking.sightings import Verdict

COMPARABLE = 0.85  # of the usual weight so far. A worse view has no vote, so a long halt in a bad place decides nothing
LEAST_LEAD = 0.5  # views. A name that is less far behind stays a candidate
FEW = 0.4  # of a view: what all before count for, once a far better one has come


class Ballot:
    def __init__(self) -> None:
        self.names: tuple[str, ...] = ()  # the candidates. The first stays so for as long as it is one
        self.best_weight = 0.0
        self._votes: defaultdict[str, float] = defaultdict(float)  # in views
        self._views = self._weights = self._scores = 0.0  # sums over those that voted

    @property
    def verdict(self) -> Verdict:
        return Verdict(self.names, self._scores / self._views / len(self.names))

    def add(self, names: Sequence[str], weight: float, score: float) -> None:
        """A view votes for each name that it allows."""
        self.best_weight = max(self.best_weight, weight)
        if weight * self._views < COMPARABLE * self._weights:
            return
        if COMPARABLE * weight * self._views > self._weights:
            self._discount(FEW / self._views)
        for name in names:
            self._votes[name] += 1
        self._views, self._weights, self._scores = self._views + 1, self._weights + weight, self._scores + score
        self._count(self.names[:1] or names[:1])

    def _discount(self, factor: float) -> None:
        self._votes = defaultdict(float, {name: factor * votes for name, votes in self._votes.items()})
        self._views, self._weights, self._scores = factor * self._views, factor * self._weights, factor * self._scores

    def _count(self, first: Sequence[str]) -> None:
        """The more views have spoken against the leader, the further a lead may come by chance."""
        most = max(self._votes.values())
        doubt = math.sqrt(max(self._views - most - FEW, 0))
        ranked = sorted(self._votes, key=lambda name: (name not in first, -self._votes[name], name))
        # A name that has been ruled out must draw level to come back, so that the list does not flicker.
        self.names = tuple(
            name for name in ranked if most - self._votes[name] < LEAST_LEAD + doubt * (name in self.names)
        )
