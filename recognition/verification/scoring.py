"""The score: a small network's estimate that a fitted outline is the part. `calibrating` fits its weights."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from recognition.verification.evidence import FEATURES

WEIGHTS_FILE = Path(__file__).with_name("score.json")

# Below this share of the outline on edges, chance does as well as any part, and the score is 0.
LEAST_SUPPORT = 0.36
# Likewise where any line drawn beside the outline would have this share on edges.
MOST_CHANCE = 0.55

FOR: tuple[str, ...] = (
    "supported",
    "length",
    "turning",
    "radius",
    "longest run",
    "holes",
    "distinct",
    "face like part",
)
FOR += ("concave turning", "detail", "share of detail", "covered", "outside", "table known")
AGAINST: tuple[str, ...] = (
    "missing",
    "excess",
    "merged",
    "hidden",
    "holes unseen",
    "near misses",
    "chance",
    "overruns",
    "short gaps",
)
AGAINST += ("relative spread", "alignment", "swell", "face like ground", "part roughness", "face roughness")
AGAINST += ("freedom", "squash", "perspective", "parts", "off the table")
_COLUMNS, _SIGNS = (
    np.array([FEATURES.index(name) for name in FOR + AGAINST]),
    np.repeat([1, -1], [len(FOR), len(AGAINST)]),
)
_SUPPORTED, _CHANCE = FEATURES.index("supported"), FEATURES.index("chance")


def inputs_of(features: np.ndarray) -> np.ndarray:
    """The evidence (..., FEATURES) as inputs of which more is always better.

    Where colours are even and edges crisp, a fault in the outline cannot be put down to the picture, and counts more.
    """
    of = dict(zip(FEATURES, features.T if features.ndim > 1 else features.tolist(), strict=True))
    even_ground, even_face = (1 / (1 + np.exp(3 * (of[name] + 1.8))) for name in ("ground scatter", "part scatter"))
    crisp, chance, unsupported = 1 / (1 + np.exp(3 * (of["alignment"] + 2.4))), of["chance"] ** 2, 1 - of["supported"]
    derived = [
        (of["supported"] - chance) / (1.05 - chance),
        of["supported"] + of["corner"] ** 2 + of["covered"] ** 2 + of["outside"] ** 2,
        of["supported"] + of["corner"] ** 2 + of["loose"] ** 2,
        of["detail"] * crisp,
        -of["missing"] * even_ground,
        -of["missing"] * crisp,
        -of["excess"] * even_face,
        -of["merged"] * (1 - even_ground),
        -of["face like ground"] * even_ground * even_face,
        -of["near misses"] * crisp,
        -of["loose"] * crisp,
        -of["short gaps"] * crisp,
        -of["overruns"] * crisp,
        -of["squash"] * (1 - of["table known"]),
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
    return bool(features[_SUPPORTED] >= LEAST_SUPPORT and features[_CHANCE] ** 2 <= MOST_CHANCE)


@cache
def fitted_network() -> Network:
    return Network(**{name: np.array(values) for name, values in json.loads(WEIGHTS_FILE.read_bytes()).items()})
