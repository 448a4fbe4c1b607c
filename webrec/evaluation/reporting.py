"""An evaluation's figures, laid out for the pages and the API."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import django_filters
from django.db.models import Prefetch, Q, QuerySet

from recognition import evaluating
from recognition.evaluating import NOTHING, UNDECIDED, Score
from webrec.catalogue.models import Part
from webrec.evaluation.models import Case, Evaluation, Run

MATRIX_PARTS = 16
SHADES = 4  # as static/css/evaluation.css has


def with_runs(evaluations: QuerySet[Evaluation], cells: bool = False) -> QuerySet[Evaluation]:
    runs = Run.objects.select_related("index")
    with_parts = runs if cells else runs.defer("cells")
    return evaluations.select_related("job", "batch", "created_by").prefetch_related(Prefetch("runs", with_parts))


@dataclass
class PartRow:
    part: Part
    score: Score
    baseline: Score | None
    taken_for: list[tuple[Part, int]] = field(default_factory=list)


def hardest_first(evaluation: Evaluation) -> list[str]:
    """The keys of all parts that were present or found. In a comparison, those that changed lead."""
    scores, baseline, none = evaluation.run.scores, evaluation.baseline, Score()
    before = baseline.scores if baseline else {}

    def rank(key: str) -> tuple[bool, float, int]:
        score = scores.get(key, none)
        unchanged = not baseline or score == before.get(key, none)
        return unchanged, score.right / (score.right + score.faults or 1), -score.faults

    return sorted(before | scores, key=rank)


def part_rows(evaluation: Evaluation, keys: Sequence[str]) -> list[PartRow]:
    run, baseline, wanted = evaluation.run, evaluation.baseline, set(keys)
    mistakes = [
        (truth, found, count)
        for (truth, found), count in run.confusion.items()
        if truth in wanted and found not in (truth, NOTHING, UNDECIDED)
    ]
    parts = _parts([*keys, *(found for _, found, _ in mistakes)])
    rows = {
        key: PartRow(parts[key], run.scores.get(key, Score()), baseline.scores.get(key, Score()) if baseline else None)
        for key in keys
    }
    for truth, found, count in sorted(mistakes, key=lambda mistake: -mistake[2]):
        rows[truth].taken_for.append((parts[found], count))
    return list(rows.values())


@dataclass(frozen=True)
class MatrixCell:
    count: int
    right: bool
    shade: int
    query: str  # for the cases behind it


def matrix_of(run: Run) -> tuple[list[Part], list[tuple[Part | None, list[MatrixCell]]]]:
    """The parts along each side, and the rows. The last columns are undecided and missed, the last row false finds."""
    parts = sorted(_parts(evaluating.most_confused(run.confusion, MATRIX_PARTS)).values(), key=lambda part: part.name)

    def cell(truth: str, found: str) -> MatrixCell:
        count = run.confusion[truth, found]
        whole = run.scores[truth].present if truth else run.total.false
        taken_for = {UNDECIDED: "outcome=undecided", NOTHING: "outcome=missed"}.get(found, f"found={found}")
        query = f"truth={truth}&{taken_for}" if truth else f"outcome=false&{taken_for}"
        return MatrixCell(count, truth == found, -(-SHADES * count // whole) if count else 0, query)

    columns = [*(part.key for part in parts), UNDECIDED, NOTHING]
    return parts, [(part, [cell(part.key if part else NOTHING, found) for found in columns]) for part in [*parts, None]]


def _parts(keys: Iterable[str]) -> dict[str, Part]:
    return {part.key: part for part in Part.objects.with_covers().filter(pk__in=set(keys))}


OUTCOMES = {
    "right": Q(right=True),
    "fault": Q(right=False),
    "missed": Q(right=False, found=None, undecided=False),
    "mistaken": Q(right=False, truth__isnull=False, found__isnull=False),
    "undecided": Q(right=False, undecided=True),
    "false": Q(right=False, truth=None),
    "new": Q(new_fault=True),
    "mended": Q(new_fault=True),  # of the baseline
}


class CaseFilter(django_filters.FilterSet):
    truth = django_filters.NumberFilter(help_text="The part that is there.")
    found = django_filters.NumberFilter(help_text="The part that it was taken for.")
    part = django_filters.NumberFilter(method="either", help_text="As the truth or as the find.")
    scene = django_filters.NumberFilter()
    outcome = django_filters.ChoiceFilter(
        method="narrow",
        choices=[(name, name) for name in OUTCOMES],
        help_text="In a comparison, `new` faults are those that the baseline did not make, and `mended` only it made.",
    )

    def either(self, cases: QuerySet[Case], name: str, part: Any) -> QuerySet[Case]:
        return cases.filter(Q(truth=part) | Q(found=part))

    def narrow(self, cases: QuerySet[Case], name: str, outcome: str) -> QuerySet[Case]:
        return cases.filter(OUTCOMES[outcome])


def cases_of(evaluation: Evaluation, query: Any) -> CaseFilter:
    """Faults come first."""
    run = evaluation.baseline if query.get("outcome") == "mended" else evaluation.run
    cases = run.cases.all() if run else Case.objects.none()
    return CaseFilter(query, cases.select_related("truth", "found", "scene").order_by("right", "id"))
