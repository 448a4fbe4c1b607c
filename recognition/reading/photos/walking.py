"""Dividing undecided pixels between part and ground by random walks (Grady, 2006).

Unlike a watershed, a walk does not pour through one weak spot in an edge.
"""

import numpy as np

from recognition.reading.photos.edges import LEAST_SHARPNESS, Edges, sharpness_of, steepness_of
from recognition.reading.photos.marks import Marks, spread_marks
from recognition.reading.photos.regions import grown

BRUSH_SLACK = 12  # pixels round a brush stroke in which the edges decide afresh


class Divider:
    """Gives each undecided pixel to the side that reaches it without crossing the sharper edge. Marks prevail."""

    def __init__(self, edges: Edges, marks: Marks) -> None:
        self.marks = spread_marks(marks, edges)
        steepness = steepness_of(edges.colours)
        relief = (steepness + sharpness_of(edges.colours, steepness)).clip(0) / 2
        self._resistance = (1 + relief / max(float(np.median(relief)), 0.2 * LEAST_SHARPNESS)) ** 5

    def __call__(self, part: np.ndarray, ground: np.ndarray) -> np.ndarray:
        is_part, is_ground, beyond = self.marks
        part = part & ~grown(is_ground, BRUSH_SLACK) & ~beyond | is_part
        ground = ground & ~grown(is_part, BRUSH_SLACK) | is_ground | beyond
        return _walk_to_part(self._resistance, part, ground)


def _walk_to_part(resistance: np.ndarray, part: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """Which pixels are part, or start a walk that more likely ends on `part` than on `ground`."""
    from scipy.sparse import coo_array, diags_array  # slow to import, and only photos need it
    from scipy.sparse.linalg import splu

    free, is_part = ~(part | ground).ravel(), part.ravel()
    if not free.any() or not part.any():
        return part
    numbers = np.arange(part.size).reshape(part.shape)
    one = np.concatenate([numbers[:, :-1].ravel(), numbers[:-1].ravel()])
    other = np.concatenate([numbers[:, 1:].ravel(), numbers[1:].ravel()])
    one, other = np.r_[one[free[one]], other[free[other]]], np.r_[other[free[one]], one[free[other]]]
    ease = 1 / (resistance.flat[one] + resistance.flat[other]).astype(float)
    row, count, between = free.cumsum() - 1, int(free.sum()), free[other]
    links = coo_array((ease[between], (row[one[between]], row[other[between]])), shape=(count, count))
    balance = diags_array(np.bincount(row[one], ease, count) * (1 + 1e-12)) - links
    solver = splu(balance.tocsc(), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    result = is_part.copy()
    result[free] = solver.solve(np.bincount(row[one], ease * is_part[other], count)) > 0.5
    return result.reshape(part.shape)
