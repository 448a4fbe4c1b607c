"""Fitted weights on disk: JSON that names the features to which they were fitted."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np


class WeightsError(RuntimeError):
    def __init__(self, file: Path, cause: str) -> None:
        super().__init__(file, cause)

    def __str__(self) -> str:
        return "{}: {}; restore the file, or run `make fit` if the features have changed".format(*self.args)


def read_weights(
    file: Path, features: Sequence[str], shapes: Callable[[int], dict[str, tuple[int, ...]]]
) -> dict[str, np.ndarray]:
    """A network's arrays, checked, since kernels index them blindly. `shapes` takes the number of hidden units."""
    try:
        stored = dict(json.loads(file.read_bytes()))
        fitted_to = list(stored.pop("features", ()))
        arrays = {name: np.array(values, float, ndmin=1) for name, values in stored.items()}
    except (OSError, TypeError, ValueError) as error:
        raise WeightsError(file, f"the weights cannot be read ({error})") from error
    if fitted_to != list(features):
        raise WeightsError(file, _difference(fitted_to, features))
    wanted = shapes(arrays["gains"].shape[-1] if "gains" in arrays else 0)
    if arrays.keys() != wanted.keys():
        raise WeightsError(file, f"it holds {sorted(arrays)} in place of {sorted(wanted)}")
    for name, array in arrays.items():
        if array.shape != wanted[name]:
            raise WeightsError(file, f"{name!r} has the shape {array.shape} in place of {wanted[name]}")
        if not np.isfinite(array).all():
            raise WeightsError(file, f"{name!r} holds a value that is not a number")
    return arrays


def _difference(fitted_to: Sequence[str], features: Sequence[str]) -> str:
    if missing := [name for name in features if name not in fitted_to]:
        return f"it has no weights for the features {missing}"
    if unknown := [name for name in fitted_to if name not in features]:
        return f"it has weights for the unknown features {unknown}"
    return "its features are repeated or in another order"
