"""The indexing space: one class for each group of five sides, and the look-up of the nearest classes (section 4)."""

import math
from typing import NamedTuple

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.five_lines.groups import keep_best
from recognition.five_lines.invariants import wrapped

PATTERNS = 8  # of turns; see `turn_patterns`
GATE = 4.0  # standard deviations; wide, because the noise of a ratio has long tails
_CELLS = 32  # along each axis of the hash table
_NEAREST = 24  # classes tried for one group, which bounds its cost in a large catalogue


class Classes(NamedTuple):
    """A circuit is a polygon's sides in one of its two directions. Class k is the group that begins with side k."""

    sides: np.ndarray  # (k, 2, 2) of all circuits end to end, on parts of diameter 1
    circuit_starts: np.ndarray  # (c + 1,); circuit 2 p runs forwards round polygon p, and 2 p + 1 backwards
    circuits: np.ndarray  # (k,) the circuit of each side
    means: np.ndarray  # (k, 2) invariants
    scatters: np.ndarray  # (k, 2, 2) lower Cholesky factors of their covariances
    patterns: np.ndarray  # (k,) of turns, or -1 where the five sides are not connected and so are never looked up
    cell_starts: np.ndarray  # the hash table: (patterns * cells * cells + 1,) into `cell_classes`
    cell_classes: np.ndarray


def hash_table(means: np.ndarray, scatters: np.ndarray, patterns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Enter each class in every cell that its gate may reach."""
    centres = (np.arange(_CELLS) + 0.5) * np.pi / _CELLS
    cells, classes = [np.zeros(0, int)], [np.zeros(0, int)]
    indexed = np.flatnonzero(patterns >= 0)
    for some in np.array_split(indexed, len(indexed) // 4096 + 1):
        extent = GATE * np.linalg.norm(scatters[some], axis=2) + np.pi / _CELLS / 2
        within = np.abs(wrapped(centres - means[some, :, None])) <= extent[..., None]
        which, first, second = np.nonzero(within[:, 0, :, None] & within[:, 1, None, :])
        cells.append((patterns[some[which]] * _CELLS + first) * _CELLS + second)
        classes.append(some[which])
    keys = np.concatenate(cells).astype(np.uint16)
    starts = np.r_[0, np.cumsum(np.bincount(keys, minlength=PATTERNS * _CELLS**2))]
    return starts, np.concatenate(classes)[np.argsort(keys, kind="stable")].astype(np.int32)


@kernel
def nearest_classes(classes: Classes, points: np.ndarray, patterns: np.ndarray) -> np.ndarray:
    """For each point (n, 2), the classes within whose gate it lies, likeliest first and padded with -1."""
    nearest, costs = np.full((len(points), _NEAREST), -1), np.empty(_NEAREST)
    for place in range(len(points)):
        first, second = points[place, 0], points[place, 1]
        cell = (patterns[place] * _CELLS + int(first / math.pi * _CELLS) % _CELLS) * _CELLS
        cell += int(second / math.pi * _CELLS) % _CELLS
        costs[:] = np.inf
        for known in classes.cell_classes[classes.cell_starts[cell] : classes.cell_starts[cell + 1]]:
            across, down = first - classes.means[known, 0], second - classes.means[known, 1]
            across = (across - math.pi * np.rint(across / math.pi)) / classes.scatters[known, 0, 0]
            down -= math.pi * np.rint(down / math.pi)
            down = (down - classes.scatters[known, 1, 0] * across) / classes.scatters[known, 1, 1]
            squares = across * across + down * down
            if squares < GATE * GATE:
                area = classes.scatters[known, 0, 0] * classes.scatters[known, 1, 1]
                keep_best(nearest[place], costs, int(known), squares + 2 * math.log(area))
    return nearest
