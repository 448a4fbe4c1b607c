"""Section 7.4: the method that the paper compares itself with. Segments at one scale are kept in a hash table."""

from collections.abc import Iterator, Sequence

import numpy as np

from recognition.css.hierarchy import Level
from recognition.css.scale_space import Contour, scale_space
from recognition.css.segments import Segments, encode, model_contour
from recognition.css.settings import PAPER
from recognition.css.table import aligned
from recognition.geometry.outlines import Part, numbered_views
from recognition.proposing import Hypotheses, Search

# The paper does not give the size of a bin. This is its threshold for classes, a share of each moment's range.
BIN = PAPER.threshold
BATCH = 16  # scene segments


class HashingBaseline:
    def __init__(self, parts: Sequence[Part]) -> None:
        outlines = [outline for _, outline in numbered_views(parts)]
        models = [_segments_at_sigma_one(model_contour(outline)) for outline in outlines]
        moments = np.concatenate([model.moments for model in models])
        self.bin_sizes = BIN * np.maximum(np.ptp(moments, axis=0), 1e-9)
        self.views = np.repeat(np.arange(len(models)), [len(model) for model in models])
        self.ends = np.concatenate([model.landmarks(2) for model in models])
        self.mirrored = np.array([outline.y_up for outline in outlines])[self.views]
        self.table: dict[tuple[int, ...], list[int]] = {}
        for row, key in enumerate(self._keys(moments)):
            self.table.setdefault(key, []).append(row)

    def propose_on(self, contours: list[Contour], search: Search) -> Iterator[Hypotheses]:
        """For each scene segment in turn, a hypothesis for every model segment in its bin."""
        for contour in contours:
            segments = _segments_at_sigma_one(contour)
            bins = [self.table.get(key, []) for key in self._keys(segments.moments)]
            for first in range(0, len(bins), BATCH):
                removed = search.explained(segments.landmarks(3)[first : first + BATCH, 1])
                pairs = [(number, row) for number in first + np.flatnonzero(~removed) for row in bins[number]]
                if pairs:
                    numbers, rows = np.array(pairs).T
                    poses, anchors, _ = aligned(self.ends[rows], segments.landmarks(2)[numbers], self.mirrored[rows])
                    yield Hypotheses(self.views[rows], poses, anchors)

    def _keys(self, moments: np.ndarray) -> list[tuple[int, ...]]:
        return list(map(tuple, np.floor(moments / self.bin_sizes).astype(int).tolist()))


def _segments_at_sigma_one(contour: Contour) -> Segments:
    stage = scale_space(contour, contour.length / PAPER.model_samples).stages[0]
    return encode([Level(stage.sigma, stage.crossings, stage)] if len(stage.crossings) > 1 else [], contour.closed)
