"""Fit the score: logistic regression with one hidden layer, of which no weight is negative."""

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit

from recognition.verification.evidence.features import FEATURES
from recognition.verification.scoring import Network
from recognition.verification.terms import terms_of

NETWORKS, HIDDEN_UNITS, DECAY = 4, 12, 1.0  # the mean of several is steadier than any one
SMALLEST_DOUBLE = 70  # pixels of radius. Smaller ones are holes and specks, so common that the doubt is due
DOUBLE_SHARE = 0.96  # of its outline on edges
PLAINLY_WRONG = -8  # log odds


def fit_score(matches: np.ndarray, right: np.ndarray) -> Network:
    """Maximum likelihood with bounded signs, so that on real photos no evidence can count the wrong way."""
    kept = right | ~_are_doubles(matches)
    inputs, right = np.array([terms_of(features) for features in matches[kept]]), right[kept]
    low, high = np.quantile(inputs, [0.0002, 0.9998], axis=0)
    mean, deviation = inputs.mean(0), inputs.std(0) + 1e-6
    standard = np.column_stack([(inputs.clip(low, high) - mean) / deviation, np.ones(len(inputs))])
    # Most wrong matches are so plainly wrong that a linear fit can set them aside.
    weights, _ = _fit(standard, right, hidden_units=0)
    close = (standard @ weights[:, 0] > PLAINLY_WRONG) | right | (np.arange(len(right)) % 10 == 0)
    fits = [_fit(standard[close], right[close], HIDDEN_UNITS, seed) for seed in range(NETWORKS)]
    weights = np.hstack([np.mean([each[:, :1] for each, _ in fits], axis=0), *(each[:, 1:] for each, _ in fits)])
    gains = np.concatenate([each for _, each in fits]) / NETWORKS
    scaled = weights[:-1] / deviation[:, None]
    return Network(low, high, scaled, weights[-1] - mean @ scaled, gains)


def _are_doubles(matches: np.ndarray) -> np.ndarray:
    """A bubble, tile or hole can have a part's very outline. As wrong matches, these would teach doubt of all."""
    of = dict(zip(FEATURES, matches.T, strict=True))
    return (of["supported"] + of["corner"] ** 2 > DOUBLE_SHARE) & (of["radius"] > np.log(SMALLEST_DOUBLE))


def _fit(inputs: np.ndarray, right: np.ndarray, hidden_units: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Weights, with the biases as their last row, and gains. None but the biases may be negative."""
    shape = inputs.shape[1], 1 + hidden_units
    split = shape[0] * shape[1]
    is_bias = np.arange(split + hidden_units) // shape[1] == shape[0] - 1

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        sums, gains, decayed = inputs @ parameters[:split].reshape(shape), parameters[split:], parameters * ~is_bias
        hidden = np.tanh(sums[:, 1:])
        log_odds = sums[:, 0] + hidden @ gains
        errors = expit(log_odds) - right
        slopes = np.column_stack([errors, errors[:, None] * gains * (1 - hidden**2)])
        gradient = np.concatenate([(inputs.T @ slopes).ravel(), errors @ hidden]) + 2 * DECAY * decayed
        return np.logaddexp(0, log_odds).sum() - log_odds @ right + DECAY * decayed @ decayed, gradient

    rng = np.random.default_rng(seed)
    start = np.where(is_bias, rng.normal(-1, 1, len(is_bias)), rng.exponential(0.05, len(is_bias)))
    bounds = Bounds(np.where(is_bias, -np.inf, 0), np.inf)
    fitted = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 500}).x
    return fitted[:split].reshape(shape), fitted[split:]
