"""The standard layers of a transformer, over float32 arrays whose last axis holds the channels."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

_MOST_SCORES = 2**19  # attention scores held at a time, so that they stay in the processor's cache


@dataclass(frozen=True)
class Layer:
    """A named place in the tree of weights. `layer / "child"` descends."""

    tensors: Mapping[str, np.ndarray]
    path: str = ""

    def __truediv__(self, child: str | int) -> "Layer":
        return Layer(self.tensors, f"{self.path}{child}.")

    def __getitem__(self, name: str) -> np.ndarray:
        return self.tensors[self.path + name]

    def linear(self, values: np.ndarray) -> np.ndarray:
        """A dense layer, or a convolution of 1 x 1 or over unfolded patches."""
        weight = self["weight"]
        result = values.reshape(-1, values.shape[-1]) @ weight.reshape(len(weight), -1).T
        result += self["bias"]
        return result.reshape(*values.shape[:-1], -1)

    def normalised(self, values: np.ndarray, epsilon: float = 1e-6) -> np.ndarray:
        centred = values - values.mean(-1, keepdims=True)
        centred /= np.sqrt(np.vecdot(centred, centred) / values.shape[-1] + epsilon)[..., None]
        centred *= self["weight"]
        centred += self["bias"]
        return centred

    def upscaled(self, grid: np.ndarray) -> np.ndarray:
        """A transposed convolution of 2 x 2 with a stride of 2."""
        height, width, channels = grid.shape
        blocks = grid.reshape(-1, channels) @ self["weight"].transpose(0, 2, 3, 1).reshape(channels, -1)
        return blocks.reshape(height, width, 2, -1).swapaxes(1, 2).reshape(2 * height, 2 * width, -1) + self["bias"]


def gelu(values: np.ndarray) -> np.ndarray:
    """By the usual approximation with tanh, since numpy has no erf."""
    result = values * values
    result *= 0.0356774
    result += 0.7978846
    result *= values
    np.tanh(result, out=result)
    result += 1
    result *= values
    result *= 0.5
    return result


def attention(queries: np.ndarray, keys: np.ndarray, values: np.ndarray, heads: int) -> np.ndarray:
    """Scaled dot-product attention, for arrays (batch, tokens, channels)."""
    shape = queries.shape
    queries, keys, values = (
        each.reshape(*each.shape[:2], heads, -1).swapaxes(1, 2) for each in (queries, keys, values)
    )
    queries, keys = queries * queries.shape[-1] ** -0.5, keys.swapaxes(2, 3)
    result = np.empty_like(queries)
    rows = max(1, _MOST_SCORES // (heads * keys.shape[-1]))
    batches = max(1, rows // shape[1])
    for first in range(0, shape[0], batches):
        for row in range(0, shape[1], rows):
            batch, tokens = slice(first, first + batches), slice(row, row + rows)
            scores = queries[batch, :, tokens] @ keys[batch]
            scores -= scores.max(-1, keepdims=True)
            np.exp(scores, out=scores)
            result[batch, :, tokens] = scores @ values[batch] / scores.sum(-1, keepdims=True)
    return result.swapaxes(1, 2).reshape(shape)
