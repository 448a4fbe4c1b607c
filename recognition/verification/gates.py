"""The gates of the screening: for each stage, a small network's guess from the clues. `make fit` fits them."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from recognition.compiling import kernel
from recognition.verification.clues import CLUES
from recognition.verification.weights import read_weights

GATES_FILE = Path(__file__).with_name("gates.json")
_CLUES = len(CLUES)


class Gates(NamedTuple):
    """Each array has a row for each stage."""

    weights: np.ndarray  # (stages, clues, hidden units)
    biases: np.ndarray
    gains: np.ndarray
    least: np.ndarray  # the sum below which a hypothesis is dropped


NO_GATES = Gates(*(np.zeros((0,) * axes, np.float32) for axes in (3, 2, 2, 1)))


@kernel
def margin(gates: Gates, stage: int, clues: np.ndarray) -> float:
    """Roughly by how much the log odds that a hypothesis is right exceed those that the stage asks for."""
    weights, biases, gains, least = gates
    total, at = -least[stage], np.uint64(stage)
    for unit in range(weights.shape[2]):
        level = biases[at, unit]
        for clue in range(_CLUES):
            level += weights[at, clue, unit] * clues[clue]
        total += gains[at, unit] * max(level, np.float32(0))
    return float(total)


@cache
def fitted_gates(stages: int, file: Path = GATES_FILE) -> Gates:
    def shapes(units: int) -> dict[str, tuple[int, ...]]:
        by_unit = stages, units
        return {"weights": (stages, len(CLUES), units), "biases": by_unit, "gains": by_unit, "least": (stages,)}

    return Gates(**{name: array.astype(np.float32) for name, array in read_weights(file, CLUES, shapes).items()})
