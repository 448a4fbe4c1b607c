"""Fit the cascade: for each stage a small network, and a threshold that loses hardly any object."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from recognition.verification.cascade import Cascade

NETWORKS, HIDDEN_UNITS, DECAY, EPOCHS = 4, 8, 0.01, 12
OBJECT_WEIGHT = 30  # an object's right hypotheses together count as so many wrong ones
LOST = (0.002, 0.001, 0.001, 0.003)  # the share of the objects that each stage may lose
LENIENCE = 0.8  # log odds below that, since real photos differ from generated ones


def fit_cascade(hypotheses: np.ndarray, objects: np.ndarray) -> Cascade:
    """The arrays are those of `Examples`."""
    stages, total = [], len(np.unique(objects[objects > 0]))
    for stage, lost in enumerate(LOST):
        features = hypotheses[:, stage]
        judged = features.any(axis=1)
        weights, biases, gains = _fit_stage(features[judged], objects[judged])
        sums = np.where(judged, np.maximum(features @ weights + biases, 0) @ gains, np.inf)
        best = np.full(objects.max() + 1, -np.inf)
        np.maximum.at(best, objects[objects > 0], sums[objects > 0])
        threshold = np.sort(best[best > -np.inf])[int(lost * total)] - LENIENCE
        stages.append((weights, biases, gains, threshold))
    return Cascade(*(np.array(column, np.float32) for column in zip(*stages, strict=True)))


def _fit_stage(features: np.ndarray, objects: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean of a few networks, as one. Each object counts the same, however many hypotheses lead to it."""
    mean, deviation = features.mean(0), features.std(0) + 1e-3
    counts = np.where(objects > 0, OBJECT_WEIGHT / np.bincount(objects)[objects], 1)
    options = {"alpha": DECAY, "max_iter": EPOCHS, "batch_size": min(500, len(features)), "learning_rate_init": 0.005}
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # stopping early keeps them smooth
        fits = [
            MLPClassifier((HIDDEN_UNITS,), random_state=seed, **options).fit(
                (features - mean) / deviation, objects > 0, counts
            )
            for seed in range(NETWORKS)
        ]
    weights = np.hstack([fit.coefs_[0] for fit in fits]) / deviation[:, None]
    biases = np.concatenate([fit.intercepts_[0] for fit in fits]) - mean @ weights
    return weights, biases, np.concatenate([fit.coefs_[1][:, 0] for fit in fits]) / NETWORKS
