"""The score: a small network's estimate that a fitted outline is the part. `make fit` fits its weights."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.verification.evidence.features import EVIDENCE, LEAST_VISIBLE
from recognition.verification.terms import TERMS, terms_of
from recognition.verification.weights import WeightsError, read_weights

WEIGHTS_FILE = Path(__file__).with_name("score.json")

# A match scores 0 where any line drawn beside its outline would have this share on edges.
MOST_CHANCE = 0.7
# Likewise where the step in colour across the outline keeps changing its sign, as in noise.
LEAST_SUSTAINED = 0.7
# Likewise a small convex shape that lies wholly on something other than the table, since a hole looks just the same.
LARGEST_HOLE, CONVEX, RARE_GROUND = 30, 1.1, 0.3  # its radius in pixels, and two of the FEATURES


class Network(NamedTuple):
    """A linear term and one hidden layer. Its inputs, the TERMS, are clipped to the range seen in fitting."""

    low: np.ndarray
    high: np.ndarray
    weights: np.ndarray  # (inputs, 1 + hidden units): the linear term, then each unit
    biases: np.ndarray
    gains: np.ndarray  # of the hidden units


@kernel
def probability(network: Network, features: np.ndarray) -> float:
    inputs, sums = terms_of(features), network.biases.copy()
    for place in range(len(inputs)):
        value = min(max(inputs[place], network.low[place]), network.high[place])
        for unit in range(len(sums)):
            sums[unit] += value * network.weights[place, unit]
    for unit in range(len(network.gains)):
        sums[0] += network.gains[unit] * np.tanh(sums[unit + 1])
    return 1 / (1 + np.exp(-sums[0]))


@kernel
def can_be_judged(features: np.ndarray) -> bool:
    of = features.view(EVIDENCE)[0]
    stands_out = of["chance"] ** 2 <= MOST_CHANCE and of["sustained"] >= LEAST_SUSTAINED
    bare = of["radius"] < np.log(LARGEST_HOLE) and of["holes"] == 0 and of["concave turning"] < CONVEX
    may_be_a_hole = bare and of["ground like backdrop"] < RARE_GROUND
    return of["supported"] + of["corner"] ** 2 >= LEAST_VISIBLE and stands_out and not may_be_a_hole


@cache
def fitted_network(file: Path = WEIGHTS_FILE) -> Network:
    network = Network(**read_weights(file, TERMS, _shapes))
    if network.weights.min() < 0 or network.gains.min(initial=0) < 0:
        raise WeightsError(file, "a weight is negative, so evidence would count the wrong way")
    return network


def _shapes(units: int) -> dict[str, tuple[int, ...]]:
    terms, sums = len(TERMS), 1 + units
    return {"low": (terms,), "high": (terms,), "weights": (terms, sums), "biases": (sums,), "gains": (units,)}
