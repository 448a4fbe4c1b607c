"""The score: a small network's estimate that a fitted outline is the part. `calibrating` fits its weights."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from recognition.verification.evidence import FEATURES

WEIGHTS_FILE = Path(__file__).with_name("score.json")

# With less of its outline in view, a plain stretch of almost anything would do for a part, and the score is 0.
# A patterned ground swallows some edges of a half-hidden part; an even one swallows none.
LEAST_VISIBLE, LEAST_VISIBLE_ON_EVEN_GROUND, EVEN_GROUND = 0.41, 0.46, -2.2
# Likewise where any line drawn beside the outline would have this share on edges.
MOST_CHANCE = 0.7

FOR = (
    *("supported", "length", "turning", "radius", "longest run", "holes", "distinct", "face like part"),
    *("concave turning", "detail", "share of detail", "sides", "sustained"),
)
AGAINST = (
    *("missing", "excess", "merged", "hidden", "holes unseen", "near misses", "chance", "overruns", "short gaps"),
    *("relative spread", "alignment", "swell", "part roughness", "face roughness"),
    *("freedom", "squash", "perspective", "parts", "off the table", "longest gap"),
)
_COLUMNS = np.array([FEATURES.index(name) for name in FOR + AGAINST])
_SIGNS = np.repeat([1, -1], [len(FOR), len(AGAINST)])


def inputs_of(features: np.ndarray) -> np.ndarray:
    """The evidence (..., FEATURES) as inputs of which more is always better.

    Where colours are even and edges crisp, a fault in the outline cannot be put down to the picture, and counts more.
    """
    of = dict(zip(FEATURES, features.T if features.ndim > 1 else features.tolist(), strict=True))
    even_ground, even_face = (1 / (1 + np.exp(3 * (of[name] + 1.8))) for name in ("ground scatter", "part scatter"))
    crisp, chance, unsupported = 1 / (1 + np.exp(3 * (of["alignment"] + 2.4))), of["chance"] ** 2, 1 - of["supported"]
    # A hole shows the ground in a face that is otherwise all part. In a face of many tones it may be print.
    two_tones = np.minimum(np.maximum((of["face like part"] + of["face like ground"] ** 2 - 0.85) * 10, 0), 1)
    # The order of the inputs is that of the stored weights.
    derived = [
        -of["face like ground"] * two_tones,
        -of["face like ground"] * unsupported,
        np.maximum(of["supported"] + of["corner"] ** 2 - 0.93, 0) * np.maximum(of["radius"] - 4, 0),
        (of["supported"] - chance) / (1.05 - chance),
        of["supported"] + of["corner"] ** 2 + of["covered"] ** 2 + of["outside"] ** 2,
        of["supported"] + of["corner"] ** 2 + of["loose"] ** 2,
        of["detail"] * crisp,
        np.minimum(np.expm1(of["sides"]) - of["freedom"], 7),
        np.minimum(of["sustained"], 0.8),
        -np.minimum(of["on a part"], of["covered"]),  # both over and under one part: it is print on that part
        -of["covered"] * (1 - of["face like part"]),
        -unsupported * crisp * np.maximum(of["relative spread"] + 7, 0),
        -of["missing"] * even_ground,
        -of["missing"] * crisp,
        -of["excess"] * even_face,
        -of["merged"] * (1 - even_ground),
        -of["face like ground"] * even_ground * even_face * two_tones,
        -of["near misses"] * crisp,
        -of["loose"] * crisp,
        -of["short gaps"] * crisp,
        -of["overruns"] * crisp,
        -of["squash"] * (1 - of["table known"]) * unsupported,
        -unsupported * of["parts"],
        -unsupported * of["freedom"],
        -unsupported * (1 - of["share of detail"]),
    ]
    return np.concatenate([features[..., _COLUMNS] * _SIGNS, np.array(derived).T], axis=-1)


@dataclass(frozen=True)
class Network:
    """A linear term and one hidden layer. Inputs are clipped to the range seen in fitting."""

    low: np.ndarray
    high: np.ndarray
    weights: np.ndarray  # (features, 1 + hidden units): the linear term, then each unit
    biases: np.ndarray
    gains: np.ndarray  # of the hidden units

    def log_odds(self, features: np.ndarray) -> np.ndarray:
        sums = np.minimum(np.maximum(inputs_of(features), self.low), self.high) @ self.weights + self.biases
        return sums[..., 0] + np.tanh(sums[..., 1:]) @ self.gains

    def probability(self, features: np.ndarray) -> np.ndarray:
        return 0.5 + 0.5 * np.tanh(0.5 * self.log_odds(features))


def can_be_judged(features: np.ndarray) -> bool:
    of = dict(zip(FEATURES, features.tolist(), strict=True))
    least = LEAST_VISIBLE_ON_EVEN_GROUND if of["ground scatter"] < EVEN_GROUND else LEAST_VISIBLE
    return of["supported"] + of["corner"] ** 2 >= least and of["chance"] ** 2 <= MOST_CHANCE


@cache
def fitted_network() -> Network:
    return Network(**{name: np.array(values) for name, values in json.loads(WEIGHTS_FILE.read_bytes()).items()})
