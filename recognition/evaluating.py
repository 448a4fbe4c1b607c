"""Finds against the truth: what each was taken for, and the precision and recall that follow."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

from recognition.geometry.places import Rings, pair_places

# What stands in a cell in place of a part's name.
NOTHING = ""  # as the truth of a false find, and as the find of a missed part
UNDECIDED = "?"  # the find named several parts, the true one among them: that is no hit, but no error either

Cell = tuple[str, str]  # the truth, and what it was taken for


class Placed(NamedTuple):
    part: str
    rings: Rings
    candidates: Sequence[str] = ()
    score: float | None = None


class Case(NamedTuple):
    """A true part, a find, or the two in one place."""

    truth: Placed | None
    find: Placed | None

    @property
    def cell(self) -> Cell:
        truth = self.truth.part if self.truth else NOTHING
        if self.find is None:
            return truth, NOTHING
        return truth, UNDECIDED if truth in self.find.candidates else self.find.part

    @property
    def right(self) -> bool:
        return self.cell[0] == self.cell[1]

    @property
    def rings(self) -> Rings:
        return cast(Placed, self.truth or self.find).rings


def cases_of(truths: Sequence[Placed], finds: Sequence[Placed]) -> list[Case]:
    """Each true part with the find that covers it, and then the other finds. A second find of one part is false."""

    def alike(truth: int, find: int) -> bool:
        return truths[truth].part in (finds[find].part, *finds[find].candidates)

    pairs = pair_places([each.rings for each in truths], [each.rings for each in finds], alike)
    paired = [Case(truth, finds[pairs[number]] if number in pairs else None) for number, truth in enumerate(truths)]
    return paired + [Case(None, finds[number]) for number in sorted(set(range(len(finds))) - set(pairs.values()))]


def faults_only_in(cases: Sequence[Case], others: Sequence[Case]) -> list[Case]:
    """The faults of one run on a scene that another run on it did not make."""
    own, theirs = ([case for case in run if not case.right] for run in (cases, others))
    outlines = [case.rings for case in own], [case.rings for case in theirs]
    shared = pair_places(*outlines, lambda one, other: own[one].cell == theirs[other].cell, only_alike=True)
    return [case for number, case in enumerate(own) if number not in shared]


@dataclass(slots=True)
class Score:
    """Of one part, or of all. One part taken for another is missed as the one, and a false find of the other."""

    right: int = 0
    missed: int = 0
    undecided: int = 0
    false: int = 0

    @property
    def present(self) -> int:
        return self.right + self.missed + self.undecided

    @property
    def faults(self) -> int:
        return self.missed + self.undecided + self.false

    @property
    def recall(self) -> float | None:
        return self.right / self.present if self.present else None

    @property
    def precision(self) -> float | None:
        return self.right / (self.right + self.false) if self.right + self.false else None


def scores_of(confusion: Mapping[Cell, int]) -> dict[str, Score]:
    """By part."""
    scores: defaultdict[str, Score] = defaultdict(Score)
    for (truth, found), count in confusion.items():
        if truth == found:
            scores[truth].right += count
        elif found == UNDECIDED:
            scores[truth].undecided += count
        else:
            scores[truth].missed += count
            scores[found].false += count
    scores.pop(NOTHING, None)
    return dict(scores)


def total_of(scores: Iterable[Score]) -> Score:
    return Score(
        *map(sum, zip(*((each.right, each.missed, each.undecided, each.false) for each in scores), strict=True))
    )


def most_confused(confusion: Mapping[Cell, int], count: int) -> list[str]:
    """The parts for a matrix that has no room for all: those of the commonest faults, pair by pair, then others."""
    chosen: dict[str, None] = {}
    faults = Counter({cell: times for cell, times in confusion.items() if cell[0] != cell[1]})
    for cell in [*(cell for cell, _ in faults.most_common()), *confusion]:
        if len(chosen) == count:
            break
        parts = dict.fromkeys(part for part in cell if part not in (NOTHING, UNDECIDED))
        if len(chosen | parts) <= count:
            chosen |= parts
    return list(chosen)
