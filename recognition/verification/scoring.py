"""The score: a small network's estimate that a fitted outline is the part. `calibrating` fits its weights."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from recognition.compiling import kernel
from recognition.verification.evidence import EVIDENCE, FEATURES, LEAST_VISIBLE

WEIGHTS_FILE = Path(__file__).with_name("score.json")

# A match scores 0 where any line drawn beside its outline would have this share on edges.
MOST_CHANCE = 0.7
# Likewise where the step in colour across the outline keeps changing its sign, as in noise.
LEAST_SUSTAINED = 0.7
# Likewise a small convex shape that lies wholly on something other than the table, since a hole looks just the same.
LARGEST_HOLE, CONVEX, RARE_GROUND = 30, 1.1, 0.3  # its radius in pixels, and two of the FEATURES

FOR = (
    *("supported", "length", "turning", "radius", "longest run", "holes", "face like part"),
    *("concave turning", "detail", "share of detail", "sustained", "constraints", "salient", "crossed", "accounted"),
)
AGAINST = (
    *("missing", "excess", "merged", "hidden", "holes unseen", "near misses", "chance", "overruns", "short gaps"),
    *("relative spread", "misfit", "alignment", "swell", "part roughness", "face roughness", "turns in", "turns out"),
    *("freedom", "squash", "perspective", "parts", "longest gap"),
)
_COLUMNS = np.array([FEATURES.index(name) for name in FOR + AGAINST])
_FOR = len(FOR)


@kernel
def _below(value: float, middle: float) -> float:
    return 1 / (1 + np.exp(3 * (value - middle)))


@kernel
def inputs_of(features: np.ndarray) -> np.ndarray:
    """One match's FEATURES as inputs of which more is always better, in the order of the stored weights.

    Where colours are even and edges crisp, a fault in the outline cannot be put down to the picture, and counts more.
    """
    of = features.view(EVIDENCE)[0]
    even_ground, even_face = _below(of["ground scatter"], -1.8), _below(of["part scatter"], -1.8)
    crisp, chance, unsupported = _below(of["alignment"], -2.4), of["chance"] ** 2, 1 - of["supported"]
    seen, unaccounted, known = of["supported"] + of["corner"] ** 2, 1 - of["accounted"], of["table known"]
    # A hole shows the ground in a face that is otherwise all part. In a face of many tones it may be print.
    two_tones = min(max((of["face like part"] + of["face like ground"] ** 2 - 0.85) * 10, 0.0), 1.0)
    spare_constraints = max(np.expm1(of["constraints"]) - 4 - 2 * of["freedom"], 0.0)
    bays = min(max(of["bays"], 0.12), 0.3)  # the hull has few sides, so a convex outline can reach the lower
    holes = min(of["extra holes"], 1.4) / (1 + of["blots"] ** 2) * min(of["face like part"] * 1.3, 1.0)
    # Print can have any colour, so colours must not outweigh an intricate outline.
    indistinct = (1 - of["distinct"]) / (1 + (spare_constraints / 20) ** 2)
    free_and_partial = min(of["freedom"], 1.0) * min(1 - seen, 0.2)  # such a pose bends to fit much that is not there
    derived = (
        -of["face like ground"] * two_tones,
        -of["face like ground"] * unsupported,
        max(seen - 0.93, 0.0) * max(of["radius"] - 4, 0.0),
        (of["supported"] - chance) / (1.05 - chance),
        seen + of["covered"] ** 2 + of["outside"] ** 2,
        seen + of["loose"] ** 2,
        min(seen, 0.5) * even_ground + min(seen + 0.08, 0.5) * (1 - even_ground),
        of["detail"] * crisp,
        min(np.expm1(of["sides"]) - of["freedom"], 7.0),
        np.log1p(spare_constraints),
        np.log1p(spare_constraints) * max(-4.5 - of["misfit"], 0.0),
        np.log1p(spare_constraints) * of["salient"] * (1 - chance),
        -max(of["face like backdrop"] - 0.3, 0.0) * max(0.97 - seen, 0.0),
        -of["face like backdrop"] * unsupported,
        -indistinct,
        -of["chance"] * indistinct,
        -of["short gaps"] * (1 - of["salient"]),
        -of["merged"] * unaccounted * max(5 - of["radius"], 0.0),
        max(seen - 0.9, 0.0) * of["distinct"],
        max(seen - 0.85, 0.0) * bays,
        max(seen - 0.85, 0.0) * bays * of["distinct"] * of["salient"],
        -free_and_partial * max(4.8 - of["radius"], 0.0),
        -free_and_partial * max(of["misfit"] + 6.5, 0.0) * even_ground,
        -free_and_partial * of["swell"] * even_ground,
        -holes,
        -holes * even_face,
        -holes * min(1 - seen, 0.2),
        -holes * of["freedom"],
        -min(of["blots"], 1.1) * even_face * min(1 - seen, 0.2),
        min(of["sustained"], 0.8),
        -min(of["on a part"], of["covered"]),  # both over and under one part: it is print on that part
        -of["covered"] * (1 - of["face like part"]),
        -unsupported * crisp * max(of["relative spread"] + 7, 0.0),
        -of["missing"] * even_ground,
        -of["missing"] * crisp,
        -of["missing"] * unaccounted,
        -of["face like ground"] * unaccounted,
        -of["holes unseen"] * unaccounted,
        -unsupported * unaccounted,
        -of["excess"] * even_face,
        -of["excess"] * unaccounted,
        -of["merged"] * (1 - even_ground),
        -of["merged"] * (1 - even_ground) * unaccounted,
        -of["turns out"] * (1 - even_ground),
        -of["face like ground"] * even_ground * even_face * two_tones,
        -of["near misses"] * crisp,
        -of["loose"] * crisp,
        -of["short gaps"] * crisp,
        -of["overruns"] * crisp,
        -of["turns in"] * crisp,
        -of["squash"] * known,
        -of["freedom"] * known,
        -of["squash"] * unsupported,
        -unsupported * (1 - known),
        -unsupported * of["parts"],
        -unsupported * of["freedom"],
        -unsupported * (1 - of["share of detail"]),
    )
    inputs = np.empty(len(_COLUMNS) + len(derived))
    for place, column in enumerate(_COLUMNS):
        inputs[place] = features[column] if place < _FOR else -features[column]
    for place, value in enumerate(derived):
        inputs[len(_COLUMNS) + place] = value
    return inputs


class Network(NamedTuple):
    """A linear term and one hidden layer. Inputs are clipped to the range seen in fitting."""

    low: np.ndarray
    high: np.ndarray
    weights: np.ndarray  # (inputs, 1 + hidden units): the linear term, then each unit
    biases: np.ndarray
    gains: np.ndarray  # of the hidden units


@kernel
def probability(network: Network, features: np.ndarray) -> float:
    inputs, sums = inputs_of(features), network.biases.copy()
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
def fitted_network() -> Network:
    return Network(**{name: np.array(values) for name, values in json.loads(WEIGHTS_FILE.read_bytes()).items()})
