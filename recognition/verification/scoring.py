"""The score: a small network's estimate that a fitted outline is the part. `calibrating` fits its weights."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

WEIGHTS_FILE = Path(__file__).with_name("score.json")


@dataclass(frozen=True)
class Network:
    """One hidden layer of rectified units beside a linear term. Inputs are clipped to the range seen in fitting."""

    low: np.ndarray
    high: np.ndarray
    hidden_weights: np.ndarray
    hidden_biases: np.ndarray
    output_weights: np.ndarray
    output_bias: np.ndarray

    def log_odds(self, features: np.ndarray) -> np.ndarray:
        hidden = np.minimum(np.maximum(features, self.low), self.high) @ self.hidden_weights + self.hidden_biases
        return np.maximum(hidden, 0) @ self.output_weights + self.output_bias

    def probability(self, features: np.ndarray) -> np.ndarray:
        return 0.5 + 0.5 * np.tanh(0.5 * self.log_odds(features))


@cache
def fitted_network() -> Network:
    return Network(**{name: np.array(values) for name, values in json.loads(WEIGHTS_FILE.read_bytes()).items()})
