"""Section 5.3 (Figure 10): groups of adjacent segments, the selective search for the important ones, and the object
recognizers, one network per group size with one output per model.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from recognition.css.classifier import classes_of
from recognition.css.networks import Network, train_network
from recognition.css.settings import Settings

SIZES = (1, 2, 3, 4)
NULL = -1  # the paper's null model: no part
AMBIGUOUS = -2  # more than one output fired
STRANGERS = 0.15  # groups of other banks' models that are added as negative examples, per example of a full bank


def adjacent_groups(steps: np.ndarray, size: int) -> np.ndarray:
    """The numbers (n, size) of every run of segments on one level. Runs go round a closed contour, but only once.

    `steps` is as in `Segments`.
    """
    groups = np.arange(len(steps))[:, None]
    for _ in range(size - 1):
        following = groups[:, -1] + steps[groups[:, -1]]
        groups = np.column_stack([groups, following])[(following != groups[:, -1]) & (following != groups[:, 0])]
    return groups


def selective_search(classes: np.ndarray, parts: np.ndarray, purity: float = 1) -> np.ndarray:
    """The part that each group is important to, or NULL.

    `classes` (n, size) holds the groups of all levels of all hierarchies, and `parts` (n,) where each was found.
    At a purity of 1, a group is important if no other part has the same classes in the same order. One count of
    all the groups answers what the paper asks of each reference hierarchy in turn.
    """
    keys = np.zeros(len(classes), np.int64)
    for column in classes.T:
        _, keys = np.unique(keys * (classes.max(initial=0) + 1) + column, return_inverse=True)
    _, pairs, in_part = np.unique(keys * (parts.max(initial=0) + 1) + parts, return_inverse=True, return_counts=True)
    return np.where(in_part[pairs] >= purity * np.bincount(keys)[keys], parts, NULL)


@dataclass(frozen=True, eq=False)
class Classified:
    """The segments of some models, as the segment classifier sees them."""

    codes: np.ndarray  # (n, bits)
    steps: np.ndarray  # (n,) as in `Segments`
    models: np.ndarray  # (n,)


@dataclass(frozen=True, eq=False)
class Bank:
    """The recognizers for a few models. A catalogue has as many banks as it needs, each trained by itself."""

    models: list[str]  # the fingerprint of each output's model
    networks: list[Network | None]  # by group size; None where no model has a level with so many segments
    facts: list[dict | None]

    def outputs(self, codes: np.ndarray) -> np.ndarray:
        """The answers (n, models) to groups of encoded segment classifications (n, size, bits)."""
        network = self.networks[codes.shape[1] - 1]
        return network(_inputs(codes)) if network else np.zeros((len(codes), len(self.models)), np.float32)

    def to_arrays(self, name: str) -> dict[str, np.ndarray]:
        arrays: dict[str, np.ndarray] = {}
        for size, network in zip(SIZES, self.networks, strict=True):
            arrays |= network.to_arrays(f"{name}/size{size}") if network else {}
        return arrays

    def to_json(self) -> dict:
        return {"models": self.models, "recognizers": self.facts}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], name: str, stored: dict) -> "Bank":
        networks = [
            Network.from_arrays(arrays, f"{name}/size{size}", facts) if facts else None
            for size, facts in zip(SIZES, stored["recognizers"], strict=True)
        ]
        return cls(stored["models"], networks, stored["recognizers"])


def verdicts(outputs: np.ndarray, firing: float) -> np.ndarray:
    """For each row of outputs, the one that fired, or NULL if none did, or AMBIGUOUS."""
    fired = (outputs >= firing).sum(1)
    return np.where(fired == 1, outputs.argmax(1), np.where(fired == 0, NULL, AMBIGUOUS))


def training_set(
    own: Classified, size: int, settings: Settings, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Distinct groups (n, size, bits), each with the model that it is important to or, as a negative example, NULL."""
    groups = rng.permutation(adjacent_groups(own.steps, size))
    models = own.models[groups[:, 0]]
    # An intricate outline has far more groups than a plain one, and would outvote it.
    kept = np.concatenate([np.flatnonzero(models == model)[: settings.examples] for model in np.unique(own.models)])
    codes = own.codes[groups[kept]]
    labels = selective_search(classes_of(codes), models[kept], settings.purity)
    if settings.graded:
        return codes, labels
    codes, firsts = np.unique(codes, axis=0, return_index=True)
    return codes, labels[firsts]


def train_bank(
    models: list[str],
    own: Classified,
    strangers: Classified,
    settings: Settings,
    rng: np.random.Generator,
    tick: Callable[[float], None],
) -> Bank:
    """`own.models` counts through `models`; `strangers` are segments of the rest of the catalogue."""
    bank = Bank(models, [None] * len(SIZES), [None] * len(SIZES))
    for number, (size, learning) in enumerate(zip(SIZES, settings.recognizers, strict=True)):
        codes, labels = training_set(own, size, settings, rng)
        if not len(codes):
            continue
        wanted = round(STRANGERS * len(codes) * settings.bank / len(models))
        foreign = rng.permutation(adjacent_groups(strangers.steps, size))[:wanted]
        codes, labels = np.concatenate([codes, strangers.codes[foreign]]), np.append(labels, [NULL] * len(foreign))

        def tick_within(done: float, before: int = number) -> None:
            tick((before + done) / len(SIZES))

        targets = labels[:, None] == np.arange(len(models))
        bank.networks[number], facts = train_network(_inputs(codes), targets, learning, rng, tick_within)
        bank.facts[number] = facts | {"positive": int(targets.sum()), "negative": int((labels == NULL).sum())}
    return bank


def _inputs(codes: np.ndarray) -> np.ndarray:
    """The codes of a group side by side, from -1 to 1."""
    return 2 * codes.reshape(len(codes), codes.shape[1] * codes.shape[2]) - 1
