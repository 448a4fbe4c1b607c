"""The score: the mean of a few small networks' estimates that a fitted outline is the part. `make fit` fits them.

They are monotonic. Support enters with no negative weight and contradiction with no positive one, no later weight is
negative, and every unit rises with its input: half are convex, max(x, 0), and half are concave, min(x, 0).
"""

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.verification.evidence.names import FEATURES, SIGNS
from recognition.verification.weights import WeightsError, read_weights

WEIGHTS_FILE = Path(__file__).with_name("score.json")
NETWORKS, FIRST_UNITS = 4, 48
RARE_TILT = 3.3  # that of 40°, at which a quadrilateral is as likely to be another one
MOST_CONSTRAINTS = 12.5  # four lines take eight, and noise may split one or two
_OF_A_QUADRILATERAL = np.array([FEATURES.index(name) for name in ("holes", "sides", "constraints", "tilt")])


class Network(NamedTuple):
    """Two hidden layers. From `weights` on, each array has a row for each network."""

    low: np.ndarray  # the features are clipped to the range seen in fitting
    high: np.ndarray
    weights: np.ndarray  # (networks, features, FIRST_UNITS)
    biases: np.ndarray
    second_weights: np.ndarray
    second_biases: np.ndarray
    gains: np.ndarray  # of the second layer's units
    offsets: np.ndarray


def score(features: np.ndarray) -> float:
    """However well a bare quadrilateral fits, it is that part only if the camera slants as it needs."""
    holes, sides, constraints, tilt = features[_OF_A_QUADRILATERAL].tolist()
    is_bare = not holes and 2.5 < math.expm1(sides) < 4.5 and math.expm1(constraints) < MOST_CONSTRAINTS
    return probability(fitted_network(), features) / (1 + is_bare * math.exp(6 * (tilt - RARE_TILT)))


@kernel
def probability(network: Network, features: np.ndarray) -> float:
    inputs, log_odds = np.minimum(np.maximum(features, network.low), network.high), 0.0
    for number in range(NETWORKS):
        first = _layer(inputs, network.weights[number], network.biases[number])
        second = _layer(first, network.second_weights[number], network.second_biases[number])
        log_odds += ((second * network.gains[number]).sum() + network.offsets[number]) / NETWORKS
    return 1 / (1 + np.exp(-log_odds))


@kernel
def _layer(inputs: np.ndarray, weights: np.ndarray, biases: np.ndarray) -> np.ndarray:
    sums = biases.copy()
    for place in range(len(inputs)):
        for unit in range(len(sums)):
            sums[unit] += inputs[place] * weights[place, unit]
    for unit in range(len(sums)):
        sums[unit] = min(sums[unit], 0.0) if unit % 2 else max(sums[unit], 0.0)
    return sums


@cache
def fitted_network(file: Path = WEIGHTS_FILE) -> Network:
    network = Network(**read_weights(file, FEATURES, _shapes))
    if min((network.weights * SIGNS[:, None]).min(), network.second_weights.min(), network.gains.min()) < 0:
        raise WeightsError(file, "a weight has the wrong sign, so evidence would count the wrong way")
    return network


def _shapes(units: int) -> dict[str, tuple[int, ...]]:
    return {
        "low": (len(FEATURES),),
        "high": (len(FEATURES),),
        "weights": (NETWORKS, len(FEATURES), FIRST_UNITS),
        "biases": (NETWORKS, FIRST_UNITS),
        "second_weights": (NETWORKS, FIRST_UNITS, units),
        "second_biases": (NETWORKS, units),
        "gains": (NETWORKS, units),
        "offsets": (NETWORKS,),
    }
