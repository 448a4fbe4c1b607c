"""Section 5.3.1: groups of adjacent segments, and the selective search for the important ones."""

import numpy as np

SIZES = (1, 2, 3, 4)
NULL = -1  # the paper's null model: no part


def adjacent_groups(steps: np.ndarray, size: int) -> np.ndarray:
    """The numbers (n, size) of every run of segments on one level. Runs go round a closed contour, but only once.

    `steps` is as in `Segments`.
    """
    groups = np.arange(len(steps))[:, None]
    for _ in range(size - 1):
        following = groups[:, -1] + steps[groups[:, -1]]
        groups = np.column_stack([groups, following])[(following != groups[:, -1]) & (following != groups[:, 0])]
    return groups


def selective_search(classes: np.ndarray, parts: np.ndarray, purity: float = 1) -> np.ndarray:
    """The part that each group is important to, or NULL.

    `classes` (n, size) holds the groups of all levels of all hierarchies, and `parts` (n,) where each was found.
    At a purity of 1, a group is important if no other part has the same classes in the same order. One count of
    all the groups answers what the paper asks of each reference hierarchy in turn.
    """
    keys = np.zeros(len(classes), np.int64)
    for column in classes.T:
        _, keys = np.unique(keys * (classes.max(initial=0) + 1) + column, return_inverse=True)
    _, pairs, in_part = np.unique(keys * (parts.max(initial=0) + 1) + parts, return_inverse=True, return_counts=True)
    return np.where(in_part[pairs] >= purity * np.bincount(keys)[keys], parts, NULL)
