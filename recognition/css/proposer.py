"""Section 6: the recognition phase."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from recognition.css.answers import Answers, ask_networks
from recognition.css.database import Database
from recognition.css.explaining import Attempt, Batch, describe
from recognition.css.recognizers import SIZES
from recognition.css.removal import SHORTEST_CONTOUR, remainder, scene_contours
from recognition.css.scale_space import Contour
from recognition.css.segments import encode, scene_levels
from recognition.css.settings import DEFAULT, Settings
from recognition.css.training import train
from recognition.geometry.outlines import Part
from recognition.indexing.artefacts import Artefact, Training
from recognition.proposing import Hypotheses, Search

if TYPE_CHECKING:
    from recognition.tracing.scenes import TracedScene

FIRST_BATCH = 2  # answers; each later batch is twice as large
LARGEST_BATCH = 512
MOST_ANSWERS = 2000  # per contour and bank; only a regular pattern draws more, all of them alike


class CssProposer:
    def __init__(self, artefact: Artefact) -> None:
        self.database = Database.from_artefact(artefact)

    @staticmethod
    def train(parts: Sequence[Part], training: Training, settings: Settings = DEFAULT) -> Artefact:
        return train(parts, training, settings)

    def propose(self, scene: "TracedScene", search: Search) -> Iterator[Hypotheses]:
        contours = scene_contours(scene)
        yield from self.propose_on(contours, search)
        # On texture the contours left out are more texture; where most contours gave a part, they are more parts.
        left_out = np.count_nonzero(np.diff(scene.curves.starts) >= SHORTEST_CONTOUR) > len(contours)
        search.cut_short |= bool(left_out and search.found > len(contours) / 8)

    def propose_on(self, contours: list[Contour], search: Search) -> Iterator[Hypotheses]:
        """Search each contour until a part is recognised on it; then remove that part, and search what is left."""
        if self.database is None:
            return
        attempts: list[Attempt] = []
        search.record(partial(describe, self.database, attempts))
        waiting = contours[::-1]
        while waiting:
            contour = waiting.pop()
            left = remainder(contour, search)
            if left is None and (levels := scene_levels(contour, self.database.settings)):
                attempt = Attempt(contour, levels, ask_networks(self.database, encode(levels, contour.closed)))
                attempts.append(attempt)
                for hypotheses, groups in _batches(self.database, attempt.answers):
                    attempt.batches.append(Batch(search.tested, hypotheses, groups))
                    yield hypotheses
                    if (left := remainder(contour, search)) is not None:
                        break
                else:
                    attempt.tried_all = True
            waiting += sorted(left or [], key=lambda piece: piece.length)


def _batches(database: Database, answers: Answers) -> Iterator[tuple[Hypotheses, np.ndarray]]:
    """Look the answers up in the table of groups, a few at a time. Yields hypotheses and the group of each."""
    start, count = 0, FIRST_BATCH
    while start < min(len(answers.named_groups), MOST_ANSWERS * len(database.banks)):
        batch = slice(start, start + count)
        hypotheses, groups = _looked_up(database, answers, answers.named_groups[batch], answers.named_views[batch])
        if len(groups):
            yield hypotheses, groups
        start, count = start + count, min(2 * count, LARGEST_BATCH)


def _looked_up(
    database: Database, answers: Answers, groups: np.ndarray, views: np.ndarray
) -> tuple[Hypotheses, np.ndarray]:
    settings, found = database.settings, []
    landmarks, sizes = answers.segments.landmarks(settings.landmarks), (answers.groups[groups] >= 0).sum(1)
    for size in SIZES:
        if len(these := np.flatnonzero(sizes == size)):
            members = answers.groups[groups[these], :size]
            points = landmarks[members]
            if settings.both_ways:
                backwards = groups[these] % 2 == 1
                points[backwards] = points[backwards, :, ::-1]
            hypotheses, asked = database.table.hypotheses(views[these], answers.codes[members], points, settings)
            found.append((hypotheses.views, hypotheses.scene_from_model, hypotheses.anchors, groups[these[asked]]))
    views, poses, anchors, origins = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(origins, kind="stable")
    return Hypotheses(views[order], poses[order], anchors[order]), origins[order]
