"""The image encoder: the Hiera backbone (Ryali et al., 2023) in its tiny size, and a feature pyramid."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from recognition.reading.photos.sam.layers import Layer, attention, gelu

SIDE_STEP = 32  # an image's sides are multiples of this
_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32) * 255
# For each block of each stage, the side of its attention windows; 0 is the whole image.
_WINDOWS = ((8,), (8, 4), (4, 14, 0, 14, 0, 14, 0), (14, 7))
_HEAD_CHANNELS = 96


class Embedding(NamedTuple):
    """Feature maps (H, W, C) at a quarter, an eighth and a sixteenth of the image's size."""

    fine: np.ndarray
    middle: np.ndarray
    coarse: np.ndarray


def encode(weights: Layer, pixels: np.ndarray) -> Embedding:
    """For RGB pixels (H, W, 3)."""
    backbone, neck = weights / "vision_encoder.backbone", weights / "vision_encoder.neck.convs"
    grid, stages, number = _patches(backbone, pixels), [], 0
    for stage, windows in enumerate(_WINDOWS):
        for place, window in enumerate(windows):
            grid = _block(backbone / "blocks" / number, grid, window, pools=stage > 0 and place == 0)
            number += 1
        stages.append(grid)
    fine, middle, coarse, top = ((neck / (3 - level)).linear(each) for level, each in enumerate(stages))
    return Embedding(
        (weights / "mask_decoder.conv_s0").linear(fine),
        (weights / "mask_decoder.conv_s1").linear(middle),
        coarse + top.repeat(2, 0).repeat(2, 1) + weights["no_memory_embedding"],
    )


def _patches(backbone: Layer, pixels: np.ndarray) -> np.ndarray:
    padded = np.pad((pixels - _MEAN) / _DEVIATION, ((3, 3), (3, 3), (0, 0)))
    patches = sliding_window_view(padded, (7, 7), axis=(0, 1))[::4, ::4]
    height, width = patches.shape[:2]
    grid = (backbone / "patch_embed.projection").linear(patches.reshape(height, width, -1))
    overall = [cv2.resize(each, (width, height), interpolation=cv2.INTER_CUBIC) for each in backbone["pos_embed"][0]]
    grid += (overall + np.tile(backbone["pos_embed_window"][0], (1, height // 8, width // 8))).transpose(1, 2, 0)
    return grid


def _block(block: Layer, grid: np.ndarray, window: int, pools: bool) -> np.ndarray:
    """The first block of a stage `pools`: it halves the grid and doubles the channels."""
    normalised = (block / "layer_norm1").normalised(grid)
    if pools:
        grid = _pooled((block / "proj").linear(normalised))
    grid = grid + _window_attention(block / "attn", normalised, window, pools)
    for rows in np.array_split(grid, max(1, grid.size // 2**17)):
        hidden = (block / "mlp.proj_in").linear((block / "layer_norm2").normalised(rows))
        rows += (block / "mlp.proj_out").linear(gelu(hidden))
    return grid


def _window_attention(layer: Layer, grid: np.ndarray, window: int, pools: bool) -> np.ndarray:
    height, width = grid.shape[:2]
    tall, wide = window or height, window or width
    grid = np.pad(grid, ((0, -height % tall), (0, -width % wide), (0, 0)))
    rows, columns = grid.shape[0] // tall, grid.shape[1] // wide
    windows = grid.reshape(rows, tall, columns, wide, -1).swapaxes(1, 2).reshape(rows * columns, tall, wide, -1)
    queries, keys, values = np.split((layer / "qkv").linear(windows), 3, axis=-1)
    if pools:
        queries, height, width, tall, wide = _pooled(queries), height // 2, width // 2, tall // 2, wide // 2
    channels = queries.shape[-1]
    queries, keys, values = (each.reshape(len(windows), -1, channels) for each in (queries, keys, values))
    windows = attention(queries, keys, values, channels // _HEAD_CHANNELS)
    grid = windows.reshape(rows, columns, tall, wide, -1).swapaxes(1, 2).reshape(rows * tall, columns * wide, -1)
    return (layer / "proj").linear(grid[:height, :width])


def _pooled(grid: np.ndarray) -> np.ndarray:
    rows = np.maximum(grid[..., ::2, :, :], grid[..., 1::2, :, :])
    return np.maximum(rows[..., ::2, :], rows[..., 1::2, :])
