"""The prompt encoder and the mask decoder: from an image's embedding and a few points to masks."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from recognition.reading.photos.sam.encoder import Embedding
from recognition.reading.photos.sam.layers import Layer, attention, gelu

_HEADS = 8
_EPSILON = 1e-5


class Label(IntEnum):
    """What a point of a prompt says."""

    OUTSIDE = 0
    INSIDE = 1
    TOP_LEFT = 2
    BOTTOM_RIGHT = 3


class Decoder:
    """Answers prompts about one image."""

    def __init__(self, weights: Layer, embedding: Embedding) -> None:
        self._prompts, self._decoder, self._embedding = weights / "prompt_encoder", weights / "mask_decoder", embedding
        height, width, channels = embedding.coarse.shape
        centres = (np.indices((height, width))[::-1].reshape(2, -1).T + 0.5) / (width, height)
        self._places = self._positions(centres)[None]
        self._image = embedding.coarse.reshape(1, -1, channels) + self._prompts["no_mask_embed.weight"]

    def masks(self, points: np.ndarray, labels: Sequence[Label]) -> tuple[np.ndarray, np.ndarray]:
        """Four masks as logits (4, H / 4, W / 4), and the IoU that the network expects of each.

        Points (n, 2) run from 0 to 1 across the image. The first mask is for a prompt with one meaning, such as a box.
        The others are the readings of an ambiguous one, such as a whole object and a piece of it.
        """
        decoder = self._decoder
        prompt = self._positions(points) + self._prompts["point_embed.weight"][list(labels)]
        outputs = [decoder[f"{name}.weight"] for name in ("obj_score_token", "iou_token", "mask_tokens")]
        tokens, image = self._transformed(np.vstack([*outputs, prompt, self._prompts["not_a_point_embed.weight"]]))
        grid = (decoder / "upscale_conv1").upscaled(image.reshape(self._embedding.coarse.shape))
        grid = gelu((decoder / "upscale_layer_norm").normalised(grid + self._embedding.middle))
        grid = gelu((decoder / "upscale_conv2").upscaled(grid) + self._embedding.fine)
        filters = [_perceptron(decoder / "output_hypernetworks_mlps" / each, tokens[2 + each]) for each in range(4)]
        logits = (np.array(filters) @ grid.reshape(-1, grid.shape[2]).T).reshape(4, *grid.shape[:2])
        return logits, 1 / (1 + np.exp(-_perceptron(decoder / "iou_prediction_head", tokens[1])))

    def _positions(self, points: np.ndarray) -> np.ndarray:
        angles = 2 * np.pi * (2 * points - 1) @ self._prompts["shared_embedding.positional_embedding"]
        return np.hstack([np.sin(angles), np.cos(angles)]).astype(np.float32)

    def _transformed(self, prompt: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The two-way transformer, in which tokens and image attend to each other in turn."""
        transformer, image = self._decoder / "transformer", self._image
        tokens = prompt = prompt[None]
        for number in range(2):
            layer, placed = transformer / "layers" / number, image + self._places
            if number == 0:
                tokens = _attend(layer / "self_attn", tokens, tokens, tokens)
            else:
                tokens = tokens + _attend(layer / "self_attn", tokens + prompt, tokens + prompt, tokens)
            tokens = (layer / "layer_norm1").normalised(tokens, _EPSILON)
            tokens += _attend(layer / "cross_attn_token_to_image", tokens + prompt, placed, image)
            tokens = (layer / "layer_norm2").normalised(tokens, _EPSILON)
            tokens += (layer / "mlp.proj_out").linear((layer / "mlp.proj_in").linear(tokens).clip(0))
            tokens = (layer / "layer_norm3").normalised(tokens, _EPSILON)
            image = image + _attend(layer / "cross_attn_image_to_token", placed, tokens + prompt, tokens)
            image = (layer / "layer_norm4").normalised(image, _EPSILON)
        tokens += _attend(transformer / "final_attn_token_to_image", tokens + prompt, image + self._places, image)
        return (transformer / "layer_norm_final_attn").normalised(tokens[0], _EPSILON), image


def _attend(layer: Layer, queries: np.ndarray, keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    queries, keys = (layer / "q_proj").linear(queries), (layer / "k_proj").linear(keys)
    return (layer / "o_proj").linear(attention(queries, keys, (layer / "v_proj").linear(values), _HEADS))


def _perceptron(layer: Layer, token: np.ndarray) -> np.ndarray:
    hidden = (layer / "layers.0").linear((layer / "proj_in").linear(token).clip(0)).clip(0)
    return (layer / "proj_out").linear(hidden)
