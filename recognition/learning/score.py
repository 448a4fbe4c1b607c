"""Fit the score: monotonic networks, by maximum likelihood with Adam, each weight held to its sign."""

import numpy as np
from scipy.special import expit

from recognition.verification.evidence.names import SIGNS
from recognition.verification.scoring import FIRST_UNITS, NETWORKS, Network

SECOND_UNITS = 16
EPOCHS, FEWEST_STEPS, BATCH = 30, 300, 512
RATE, DECAY = 0.01, 0.15  # the rate falls to nothing along a cosine. The decay is AdamW's
JITTER = 0.15  # standard deviations of noise on each feature, since real photos differ from generated ones
Layers = list[np.ndarray]  # weights and biases, layer after layer


def fit_score(matches: np.ndarray, right: np.ndarray, importance: np.ndarray) -> Network:
    """The signs are bounded, so that on real photos no evidence can count the wrong way."""
    low, high = np.quantile(matches, [0.0005, 0.9995], axis=0)
    mean, deviation = matches.mean(0), matches.std(0) + 1e-3
    standard = ((matches.clip(low, high) - mean) / deviation).astype(np.float32)
    fits = [_fit(standard, right, importance, np.random.default_rng(seed)) for seed in range(NETWORKS)]
    weights, biases, *second, gains, offsets = (np.array(arrays, float) for arrays in zip(*fits, strict=True))
    weights /= deviation[:, None]
    return Network(low, high, weights, biases - mean @ weights, second[0], second[1], gains[..., 0], offsets[:, 0])


def _fit(inputs: np.ndarray, right: np.ndarray, importance: np.ndarray, rng: np.random.Generator) -> Layers:
    layers = _first_guess(rng)
    means, squares = ([np.zeros_like(array) for array in layers] for _ in range(2))
    steps = max(EPOCHS * len(inputs) // BATCH, FEWEST_STEPS)
    noise = rng.normal(0, JITTER, (64 * BATCH, inputs.shape[1])).astype(np.float32)
    for step, rows in enumerate(rng.choice(len(inputs), (steps, BATCH), p=importance / importance.sum()), 1):
        start = rng.integers(len(noise) - BATCH)
        rate = RATE * min(step / 100, 1) * np.cos(np.pi / 2 * step / steps).item() ** 2
        gradients = _gradients(layers, inputs[rows] + noise[start : start + BATCH], right[rows])
        for array, gradient, mean, square in zip(layers, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            array -= rate * (mean / (np.sqrt(square) + 1e-6) + DECAY * (array.ndim == 2) * array)
        layers[0] *= layers[0] * SIGNS[:, None] >= 0
        for weights in layers[2::2]:
            np.maximum(weights, 0, out=weights)
    return layers


def _first_guess(rng: np.random.Generator) -> Layers:
    first = rng.normal(0, 0.08, (len(SIGNS), FIRST_UNITS))
    layers = [
        np.where(SIGNS[:, None], SIGNS[:, None] * np.abs(first) * (rng.random(first.shape) < 0.3), first),
        rng.normal(0, 0.5, FIRST_UNITS),
        rng.exponential(2 / FIRST_UNITS, (FIRST_UNITS, SECOND_UNITS)),
        rng.normal(0, 0.5, SECOND_UNITS),
        rng.exponential(2 / SECOND_UNITS, (SECOND_UNITS, 1)),
        np.zeros(1),
    ]
    return [array.astype(np.float32) for array in layers]


def _gradients(layers: Layers, inputs: np.ndarray, right: np.ndarray) -> Layers:
    """Of the mean cross-entropy, by backpropagation."""
    outputs = [inputs]
    for weights, biases in (layers[:2], layers[2:4]):
        sums = outputs[-1] @ weights + biases
        outputs.append(sums * ((sums > 0) == (np.arange(len(biases)) % 2 == 0)))
    slopes = (expit(outputs[-1] @ layers[4] + layers[5]) - right[:, None]) / len(right)
    gradients: Layers = []
    for weights, below in zip(layers[-2::-2], outputs[::-1], strict=True):
        gradients = [below.T @ slopes, slopes.sum(0), *gradients]
        slopes = (slopes @ weights.T) * (below != 0)
    return gradients
