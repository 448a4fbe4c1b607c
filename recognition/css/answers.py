"""Section 6 (Figure 12): what the networks say about the segments of a scene contour, in the order of the search."""

from dataclasses import dataclass

import numpy as np

from recognition.css.database import Database
from recognition.css.recognizers import SIZES, adjacent_groups, verdicts
from recognition.css.segments import Segments


@dataclass(frozen=True, eq=False)
class Answers:
    """Every group of a contour, from coarse to fine and from single segments to fours, and the views named for it."""

    segments: Segments
    codes: np.ndarray  # (segments, bits)
    groups: np.ndarray  # (groups, 4) segment numbers, padded with -1
    named_groups: np.ndarray  # (named,) rising; one entry for each unambiguous answer with enough witnesses
    named_views: np.ndarray  # (named,)

    def members(self, group: int) -> np.ndarray:
        return self.groups[group][self.groups[group] >= 0]


def ask_networks(database: Database, segments: Segments) -> Answers:
    settings = database.settings
    codes = database.classifier.codes(segments.moments, settings.graded)
    tables, named_groups, named_views, before = [], [], [], 0
    for size in SIZES:
        groups = adjacent_groups(segments.steps, size)
        if settings.both_ways:
            groups = np.stack([groups, groups[:, ::-1]], axis=1).reshape(-1, size)
        group_codes = codes[groups]
        for bank, output_views in zip(database.banks, database.output_views, strict=True):
            outputs = verdicts(bank.outputs(group_codes), settings.firing)
            sure = np.flatnonzero(outputs >= 0)
            views = output_views[outputs[sure]]
            named_groups.append(before + sure[np.nonzero(views >= 0)[0]])
            named_views.append(views[views >= 0])
        tables.append(np.column_stack([groups, np.full((len(groups), SIZES[-1] - size), -1)]))
        before += len(groups)
    groups = np.concatenate(tables)
    # Both sorts are stable, so sizes stay in order, and each group read forwards is followed by itself read backwards.
    order = np.argsort(segments.levels[groups[:, 0]], kind="stable")
    named, views = np.concatenate(named_groups), np.concatenate(named_views)
    beginnings = 2 * groups[named, 0] + (named % 2 if settings.both_ways else 0)
    seconded = _occurrences(beginnings * len(database.view_models) + views) >= settings.witnesses
    ranks = np.argsort(order)[named[seconded]]
    by_rank = np.argsort(ranks, kind="stable")
    return Answers(segments, codes, groups[order], ranks[by_rank], views[seconded][by_rank])


def _occurrences(keys: np.ndarray) -> np.ndarray:
    _, kinds, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return counts[kinds]
