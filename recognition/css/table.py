"""Section 6 (Figure 13): the table of groups, which turns a recognizer's answer into poses.

A group is stored as its first segment; the others follow by `steps`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.css.settings import Settings
from recognition.geometry.transforms import fit_similarities
from recognition.proposing import Hypotheses

MOST_ALIKE = 32  # rows with the very same classes; only a part with many equal teeth has more
POSES_PER_ANSWER = 2


@dataclass(frozen=True, eq=False)
class GroupTable:
    starts: np.ndarray  # (views + 1,) the first segment of each view
    landmarks: np.ndarray  # (n, k, 2) in the view's coordinates
    codes: np.ndarray  # (n, bits)
    steps: np.ndarray  # (n,) as in `Segments`
    contours: np.ndarray  # (views, samples, 2) for back-projection
    handedness: np.ndarray  # (views, 2) whether a pose may keep the view's chirality, and whether it may reflect

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {f"table/{field.name}": getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "GroupTable":
        return cls(*(arrays[f"table/{field.name}"] for field in fields(cls)))

    def hypotheses(
        self, views: np.ndarray, codes: np.ndarray, landmarks: np.ndarray, settings: Settings
    ) -> tuple[Hypotheses, np.ndarray]:
        """Poses for scene groups, and the group that each came from.

        Each group has the view that it was recognised as, its codes (n, size, bits) and landmarks (n, size, k, 2).
        """
        limit, count = (np.inf, settings.nearest) if settings.nearest else (0.5, MOST_ALIKE)
        found = _nearest_groups(self.starts, self.codes, self.steps, views, codes, limit, count)
        asked, rank, mirrored = np.nonzero((found[:, :, :1] >= 0) & self.handedness[views, None])
        shape = (len(asked), landmarks.shape[1] * landmarks.shape[2], 2)
        source = self.landmarks[found[asked, rank]].astype(float).reshape(shape)
        target = landmarks[asked].reshape(shape)
        poses, anchors, misfits = aligned(source, target, mirrored.astype(bool))
        kept = np.lexsort((misfits, asked))
        if settings.nearest:
            kept = kept[np.arange(len(kept)) - np.searchsorted(asked, asked) < POSES_PER_ANSWER]
        kept = kept[misfits[kept] < settings.misfit]
        return Hypotheses(views[asked[kept]], poses[kept], anchors[kept]), asked[kept]


def aligned(source: np.ndarray, target: np.ndarray, mirrored: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Similarities between point sets (n, k, 2), their anchors, and their errors as a share of the targets' extent."""
    poses = fit_similarities(source, target, mirrored)
    centres = target.mean(1)
    radii = ((target - centres[:, None]) ** 2).sum(2)
    errors = ((source @ poses[:, :2, :2].transpose(0, 2, 1) + poses[:, None, :2, 2] - target) ** 2).sum((1, 2))
    return poses, np.column_stack([centres, np.sqrt(radii.max(1))]), np.sqrt(errors / np.maximum(radii.sum(1), 1e-30))


@kernel
def _nearest_groups(
    starts: np.ndarray,
    codes: np.ndarray,
    steps: np.ndarray,
    views: np.ndarray,
    wanted: np.ndarray,
    limit: float,
    count: int,
) -> np.ndarray:
    """The segments (n, count, size) of each view's groups whose codes are nearest to those wanted; -1 for too few."""
    size = wanted.shape[1]
    found = np.full((len(views), count, size), -1)
    distances = np.empty(count)
    for query in range(len(views)):
        distances[:] = limit
        worst = 0
        for first in range(starts[views[query]], starts[views[query] + 1]):
            distance, segment = 0.0, first
            for member in range(size):
                if member and segment == first:  # the level has fewer segments than the group
                    distance = np.inf
                if distance >= distances[worst]:
                    break
                for bit in range(codes.shape[1]):
                    distance += (codes[segment, bit] - wanted[query, member, bit]) ** 2
                segment += steps[segment]
            if distance < distances[worst]:
                distances[worst], segment = distance, first
                for member in range(size):
                    found[query, worst, member] = segment
                    segment += steps[segment]
                worst = int(distances.argmax())
    return found
