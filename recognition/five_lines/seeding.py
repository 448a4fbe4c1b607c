"""Section 4's loop: take the next seeds, form their groups, index each group, and search for the other sides."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from recognition.five_lines.groups import connections, directed, groups_around, turn_patterns
from recognition.five_lines.guided_search import blank_findings, search_all
from recognition.five_lines.indexing import Classes, nearest_classes
from recognition.five_lines.invariants import group_invariants
from recognition.five_lines.supports import Scene
from recognition.geometry.lines import segment_grid
from recognition.tracing.segments import Segments

# Rounds double in size, so that the best seeds are verified before the many weak ones are grouped at all.
_FIRST_SEEDS, _MOST_SEEDS = 8, 1024
_LEAST_SHARE = 0.4  # of the sides' length; the verifier wants about half of the outline


@dataclass(frozen=True, eq=False)
class Round:
    """What a run of seeds led to: the searches that found enough, best first."""

    tried: int  # groups, in this round and the earlier ones
    numbers: np.ndarray  # (n,) how many groups had been tried up to each search's own
    groups: np.ndarray  # (n, 5)
    known: np.ndarray  # (n,) classes
    shares: np.ndarray  # (n,) of the sides' length that was found
    scene_from_unit: np.ndarray  # (n, 3, 3)


class Seeding:
    def __init__(self, classes: Classes, segments: Segments) -> None:
        self.classes, self.segments = classes, segments
        self.scene = Scene(segments.ends, segment_grid(segments.ends), segments.grain, segments.flanks)
        # Segments that have been seeds, or that the caller has retired between rounds. They join no further group.
        self.spent = np.zeros(len(segments), bool)
        self.done: list[Round] = []

    def rounds(self, order: np.ndarray | None = None) -> Iterator[Round]:
        """Every segment has its turn as a seed, by default in order of relevance."""
        if order is None:
            order = np.argsort(-self.segments.relevance, kind="stable")
        links, sides = connections(*self.scene), directed(self.scene.ends)
        findings = blank_findings(np.diff(self.classes.circuit_starts).max(initial=0), len(order))
        start = tried = 0
        while start < len(order):
            seeds = order[start : start + min(max(start, _FIRST_SEEDS), _MOST_SEEDS)]
            groups = groups_around(seeds, links, self.spent)
            nearest = nearest_classes(self.classes, group_invariants(sides, groups), turn_patterns(sides, groups))
            numbers, known = np.nonzero(nearest >= 0)[0], nearest[nearest >= 0]
            shares, poses = search_all(self.classes, self.scene, groups[numbers], known, findings)
            best = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares >= _LEAST_SHARE)]
            numbers = numbers[best]
            outcome = Round(
                tried + len(groups), tried + numbers + 1, groups[numbers], known[best], shares[best], poses[best]
            )
            self.done.append(outcome)
            yield outcome
            start, tried = start + len(seeds), tried + len(groups)
