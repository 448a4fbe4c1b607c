"""A small residual network of dilated 3 x 3 convolutions. `tests.benchmarks.top_faces` fits its weights.

An image is flattened to (pixels, channels), so that each tap of a convolution is one matrix product on a shifted view.
A row's end therefore borders on the next row's start, which the network learns to ignore.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from scipy.linalg.blas import sgemm

# One set of weights expects a drawing that is laid roughly. The other expects it in place, so that an edge which runs
# beside it for long is sooner taken for a shadow's.
FITTING, CHECKING = (Path(__file__).with_name(f"{name}.npz") for name in ("fitting", "checking"))
DILATIONS = ((1, 1), (1, 1), (1, 2), (2, 3), (4, 1), (2, 4), (3, 2), (1, 1))  # of each layer, down and across


@cache
def weights_in(path: Path) -> dict[str, np.ndarray]:
    with np.load(path) as file:
        return {name: file[name].astype(np.float32) for name in file}


def taps(flat: np.ndarray, layer: int, width: int) -> list[np.ndarray]:
    """The nine shifted views of a flattened image that a layer reads."""
    down, across = DILATIONS[layer]
    margin = down * width + across
    padded = np.zeros((len(flat) + 2 * margin, flat.shape[1]), np.float32)
    padded[margin:-margin] = flat
    return [padded[margin + y * down * width + x * across :][: len(flat)] for y in (-1, 0, 1) for x in (-1, 0, 1)]


def add_products(total: np.ndarray, views: list[np.ndarray], matrices: np.ndarray) -> None:
    for view, matrix in zip(views, matrices, strict=True):
        sgemm(1, matrix.T, view.T, 1, total.T, overwrite_c=True)


def logits(image: np.ndarray, weights: Mapping[str, np.ndarray], tape: list | None = None) -> np.ndarray:
    """(rows, width) from (rows, width, channels). `tape` receives what each layer read, for backpropagation."""
    rows, width, channels = image.shape
    active, state = image.reshape(-1, channels), np.zeros((rows * width, len(weights["head"])), np.float32)
    for layer in range(len(DILATIONS)):
        views = taps(active, layer, width)
        add_products(state, views, weights[f"taps{layer}"])
        state += weights[f"bias{layer}"]
        active = np.maximum(state, 0)
        if tape is not None:
            tape.append((views, active))
    return (active @ weights["head"]).reshape(rows, width)
