"""Section 5.2 (Figure 9): the segment classifier, a network from four moments to the Gray code of a class."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from recognition.css.clusters import gray_codes, nearest_centres, order_by_similarity, threshold_clusters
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
