"""Kin: views that are alike but for what a zone holds.

Their areas may differ by any amount, so polar rasters do not show them. A view's own fragments are looked up instead.
"""

from collections.abc import Iterator

import numpy as np

from recognition.fragments.descriptor_index import look_up
from recognition.fragments.enrolling import FRAGMENTS, LANDMARKS, SWEEPS, entries_of, open_indexes
from recognition.geometry.transforms import project
from recognition.indexing.artefacts import Artefact
from recognition.indexing.relatives import MOST_RELATIVES
from recognition.indexing.shapes import PROBES, Shapes

FORMS = {FRAGMENTS: 4, SWEEPS: 4, LANDMARKS: 1}  # the indexes that are asked, and in how many forms
RADIUS = 0.04  # of descriptors. Two models are more alike than a model and a scene
MOST_POSES = 6  # that are tried for each view, the largest fragments first
NEAR, LEAST_SHARE = 0.04, 0.8  # in radii. Both are generous, since the scene decides


class Kin:
    def __init__(self, artefact: Artefact, shapes: Shapes) -> None:
        self._indexes, self._shapes = open_indexes(artefact), shapes

    def __call__(self, view: int, known: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Other views than the `known`, each with `view_from_relative` in unit coordinates."""
        shapes = self._shapes
        views, poses = self._hits(view)
        wanted = ~np.isin(views, known) & (shapes.core(view) is not None or np.isin(views, shapes.zoned))
        others, votes = np.unique(views[wanted], return_counts=True)
        for other in others[np.argsort(-votes, kind="stable")[:MOST_RELATIVES]].tolist():
            tried = poses[views == other][:MOST_POSES] @ np.linalg.inv(shapes.unit_from_model(other))
            shares = [
                min(self._share_on(view, other, each), self._share_on(other, view, np.linalg.inv(each)))
                for each in tried
            ]
            if max(shares) >= LEAST_SHARE:
                yield other, tried[np.argmax(shares)]

    def _hits(self, view: int) -> tuple[np.ndarray, np.ndarray]:
        """Views, and the poses that lay their models on this one in its unit coordinates."""
        core, hits = self._shapes.core(view), []
        (x, y, diameter), entries = entries_of(core.whole if core else self._shapes.outline(view))
        for name, forms in FORMS.items():
            descriptors, frames = entries[name]
            views, poses, rows, _ = look_up(self._indexes[name], descriptors, frames, forms, RADIUS, MOST_RELATIVES)
            hits.append((views, poses, np.linalg.norm(frames[rows, :, 0], axis=1)))
        views, poses, sizes = map(np.concatenate, zip(*hits, strict=True))
        order = np.argsort(-sizes, kind="stable")
        return views[order], np.array([[diameter, 0, x], [0, diameter, y], [0, 0, 1]]) @ poses[order]

    def _share_on(self, view: int, other: int, view_from_other: np.ndarray) -> float:
        """Of the other's probes outside this view's zones, those that lie on its outline."""
        points, core = project(view_from_other, self._shapes.probes[other, :, :2]), self._shapes.core(view)
        heeded = points[~core.ignores(points)] if core else points
        own = self._shapes.probes[view]
        offsets = heeded[:, None] - own[:, :2]
        across, along = (offsets * own[:, 2:]).sum(2), (offsets * own[:, :1:-1] * (-1, 1)).sum(2)
        near = (np.abs(across) < NEAR) & (np.abs(along) < NEAR + self._shapes.perimeters[view] / PROBES / 2)
        return np.count_nonzero(near.any(1)) / max(len(heeded), 1)
