"""How likely a token (a line segment, a curve) is to belong to an object and not to the ground's texture.

Startchik, Rauber and Pun, section 3. Each argument holds one value per token, so any kind of token can be ranked:

    order = np.argsort(-relevance([lengths, contrasts], [octave_bins(lengths), octave_bins(turning)]))
"""

from collections.abc import Sequence

import numpy as np

# An attribute counts in full at this quantile, so that one table edge does not flatten all the other values.
_FULL_QUANTILE = 0.99


def relevance(strengths: Sequence[np.ndarray], traits: Sequence[np.ndarray]) -> np.ndarray:
    """Equation 2: reliability times significance, from 0 to 1."""
    return reliability(strengths) * significance(traits)


def reliability(strengths: Sequence[np.ndarray]) -> np.ndarray:
    """The mean of non-negative attributes of which more is better, each as a share of the image's highest values."""
    values = np.array(strengths, dtype=float)
    if not values.size:
        return np.zeros(0)
    full = np.quantile(values, _FULL_QUANTILE, axis=1, keepdims=True)
    return np.minimum(values / np.maximum(full, 1e-12), 1).mean(0)


def significance(traits: Sequence[np.ndarray]) -> np.ndarray:
    """1 for a token whose traits (whole bin numbers) no other shares, falling towards 0 as more tokens share them."""
    bins = np.array(traits, dtype=np.int64)
    count = bins.shape[1]
    if not count:
        return np.zeros(0)
    bins -= bins.min(1, keepdims=True)
    _, kind, alike = np.unique(
        np.ravel_multi_index(tuple(bins), tuple(bins.max(1) + 1)), return_inverse=True, return_counts=True
    )
    return 1 - np.log(alike[kind]) / np.log(count + 1)


def octave_bins(values: np.ndarray, per_octave: float = 1) -> np.ndarray:
    """Bin numbers for a size, such as a length. Values below 1 share the first bin."""
    return (np.log2(np.maximum(values, 1)) * per_octave).astype(np.int64)


def orientation_bins(radians: np.ndarray, count: int = 12) -> np.ndarray:
    """Bin numbers for undirected angles. Level and upright, the commonest, lie in the middle of a bin."""
    return np.round(radians / np.pi * count).astype(np.int64) % count
