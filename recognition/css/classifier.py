"""Section 5.2 (Figure 9): segment classes by threshold clustering, ordered by similarity and Gray-coded, and the
segment classifier, a network from four moments to the code of a class.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from recognition.css.networks import Network, train_network
from recognition.css.settings import Settings

LEAST_VARIANCE = 1e-4  # keeps whitening finite when the segments are few or alike


@dataclass(frozen=True, eq=False)
class SegmentClassifier:
    whitening: np.ndarray  # (5, 4): a matrix, then the mean to take off first
    network: Network
    facts: dict

    def codes(self, moments: np.ndarray, graded: bool) -> np.ndarray:
        """The encoded segment classifications (n, bits): the outputs as they are if `graded`, or else 0 and 1."""
        outputs = self.network(_whitened(moments, self.whitening))
        return outputs if graded else (outputs >= 0.5).astype(np.float32)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {"classifier/whitening": self.whitening} | self.network.to_arrays("classifier")

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], facts: dict) -> "SegmentClassifier":
        return cls(arrays["classifier/whitening"], Network.from_arrays(arrays, "classifier", facts), facts)


def segment_classes(moments: np.ndarray, settings: Settings, rng: np.random.Generator) -> np.ndarray:
    """Cluster the segments, and number the classes so that neighbouring numbers are alike."""
    if settings.scaling == "range":
        patterns = moments / np.maximum(np.ptp(moments, axis=0), 1e-9)
    else:
        patterns = _whitened(moments, _whitening(moments))
    centres = patterns[threshold_clusters(patterns, settings.threshold)]
    return nearest_centres(patterns, centres[order_by_similarity(centres, int(rng.integers(len(centres))))])


def train_classifier(
    moments: np.ndarray,
    classes: np.ndarray,
    settings: Settings,
    rng: np.random.Generator,
    tick: Callable[[float], None],
) -> SegmentClassifier:
    whitening, count = _whitening(moments), int(classes.max()) + 1
    codes = gray_codes(classes, max((count - 1).bit_length(), 1))
    network, facts = train_network(_whitened(moments, whitening), codes, settings.classifier, rng, tick)
    return SegmentClassifier(whitening, network, facts | {"classes": count, "positive": len(moments), "negative": 0})


def _whitening(moments: np.ndarray) -> np.ndarray:
    """Skewness and the fifth moment nearly repeat each other; whitening brings out the little in which they differ."""
    variances, axes = np.linalg.eigh(np.cov(moments.T, bias=True))
    return np.vstack([axes / np.sqrt(np.maximum(variances, LEAST_VARIANCE)), moments.mean(0)])


def _whitened(moments: np.ndarray, whitening: np.ndarray) -> np.ndarray:
    # Tails are drawn in, so that a few odd segments do not found most of the classes.
    return np.arcsinh((moments - whitening[-1]) @ whitening[:-1])


def threshold_clusters(patterns: np.ndarray, threshold: float) -> np.ndarray:
    """The numbers of the patterns that found a class: in turn, each that is beyond the threshold from all before."""
    founders, waiting = [], np.arange(len(patterns))
    while len(waiting):
        founders.append(waiting[0])
        waiting = waiting[((patterns[waiting] - patterns[waiting[0]]) ** 2).sum(1) > threshold**2]
    return np.array(founders)


def nearest_centres(patterns: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return ((centres**2).sum(1) - 2 * patterns @ centres.T).argmin(1)


def order_by_similarity(centres: np.ndarray, first: int) -> np.ndarray:
    """A chain through all the centres, in which each is followed by the nearest of those left."""
    order, left = [first], np.delete(np.arange(len(centres)), first)
    while len(left):
        nearest = ((centres[left] - centres[order[-1]]) ** 2).sum(1).argmin()
        order.append(left[nearest])
        left = np.delete(left, nearest)
    return np.array(order)


def gray_codes(classes: np.ndarray, bits: int) -> np.ndarray:
    """Boolean codes (n, bits), highest bit first. Those of successive classes differ in one bit."""
    return ((classes ^ (classes >> 1))[:, None] >> np.arange(bits)[::-1] & 1).astype(bool)


def classes_of(codes: np.ndarray) -> np.ndarray:
    """The classes that Gray codes (..., bits) stand for. A bit is set from a half upwards."""
    return np.logical_xor.accumulate(codes >= 0.5, axis=-1) @ (1 << np.arange(codes.shape[-1])[::-1])
