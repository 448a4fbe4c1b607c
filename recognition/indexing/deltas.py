"""Deltas: an artefact that holds only the views which its base lacks, so that a small change trains in a moment.

Views are recognised by their fingerprints. A view's row counts through the base's views and on through the delta's.
A base is never itself a delta, so a search meets at most two layers.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from recognition.geometry.outlines import Outline
from recognition.indexing.artefacts import Artefact

# Each delta learns all of its views again, at about a millisecond each. Past this many a new base is trained.
MOST_FRESH = 400
# Views that have left the catalogue still fill their base, and take up the time of a search.
MOST_CHANGED = 0.25


@dataclass(frozen=True)
class Plan:
    base: Artefact | None
    fresh: Sequence[Outline]  # the views that have to be learnt
    rows: np.ndarray  # for every view

    @property
    def first_row(self) -> int:
        """That of the first fresh view."""
        return len(self.base.arrays["fingerprints"]) if self.base else 0

    def artefact(self, arrays: dict[str, np.ndarray], facts: dict[str, Any]) -> Artefact:
        fingerprints = np.array([outline.fingerprint for outline in self.fresh], np.uint64)
        return Artefact(arrays | {"fingerprints": fingerprints, "rows": self.rows}, facts, self.base)


def plan_training(views: Sequence[Outline], previous: Artefact | None) -> Plan:
    if previous is not None:
        base, rows_by_fingerprint = previous.layers[0], defaultdict(list)
        known = base.arrays["fingerprints"].tolist()
        for row in reversed(range(len(known))):
            rows_by_fingerprint[known[row]].append(row)
        # Parts of one shape take a row each.
        rows = np.array([some.pop() if (some := rows_by_fingerprint[view.fingerprint]) else -1 for view in views])
        fresh = np.flatnonzero(rows < 0)
        gone = len(known) - (len(views) - len(fresh))
        if len(fresh) <= MOST_FRESH and len(fresh) + gone <= MOST_CHANGED * len(known):
            rows[fresh] = len(known) + np.arange(len(fresh))
            return Plan(base, [views[number] for number in fresh.tolist()], rows)
    return Plan(None, views, np.arange(len(views)))


def by_row(artefact: Artefact, name: str) -> np.ndarray:
    """An array of both layers as one. A whole artefact's stays mapped."""
    if artefact.base is None:
        return artefact.arrays[name]
    return np.concatenate([layer.arrays[name] for layer in artefact.layers])


def by_view(artefact: Artefact, name: str) -> np.ndarray:
    return artefact.arrays[name] if artefact.base is None else by_row(artefact, name)[artefact.arrays["rows"]]


def locate(artefact: Artefact, view: int) -> tuple[dict[str, np.ndarray], int]:
    """The arrays of the layer that holds a view, and its row in them."""
    if artefact.base is None:
        return artefact.arrays, view
    row, first = int(artefact.arrays["rows"][view]), len(artefact.base.arrays["fingerprints"])
    return (artefact.base.arrays, row) if row < first else (artefact.arrays, row - first)


def views_by_layer(artefact: Artefact, views: np.ndarray) -> Iterator[tuple[dict[str, np.ndarray], np.ndarray]]:
    """Each layer's arrays, and for each of its rows which of these views it is, or -1."""
    counts = [len(layer.arrays["fingerprints"]) for layer in artefact.layers]
    by_row = np.full(sum(counts), -1)
    by_row[artefact.arrays["rows"][views]] = views
    return zip((layer.arrays for layer in artefact.layers), np.split(by_row, np.cumsum(counts)), strict=False)
