"""Gradient fields: what a pattern and a window of a scene are compared by.

A field holds the gradients of a picture, first all their x and then all their y. Their lengths are levelled to below
1, so that neither contrast nor the slope of the light matters, and no glint outweighs the rest.
"""

from typing import NamedTuple

import numpy as np

from recognition.compiled.kernels import inner_kernel, kernel

KNEE = 0.6  # of the mean gradient on the pattern's edges. Steeper ones all count about the same
FAINTEST = 0.5  # grey levels across two pixels: what rounding alone can make
GREY, ACROSS, DOWN, IN_FRAME = range(4)  # the rows of a scratch buffer


class Grid(NamedTuple):
    """The pixels at which a scene is read."""

    width: int
    places: np.ndarray  # (2, n) float32: their unit coordinates, row by row
    emphasis: np.ndarray  # (n,) float32: how much each lies on an edge of the pattern. They sum to 1


@kernel
def field_at(grey: np.ndarray, width: int, places: np.ndarray, emphasis: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """The field (2 n,) of a picture, at the places to which a pose takes a grid."""
    grid, count = Grid(width, places, emphasis), len(emphasis)
    field = np.zeros(2 * count, np.float32)
    read_field(grey, grid, pose, np.empty((4, count), np.float32), np.empty(count, np.uint32), field)
    return field


@inner_kernel
def read_field(
    grey: np.ndarray, grid: Grid, pose: np.ndarray, scratch: np.ndarray, quads: np.ndarray, field: np.ndarray
) -> bool:
    """Returns whether all of the grid lies in the frame. Where it does not, the field is 0."""
    whole = _resample(grey, grid.places, pose, scratch, quads)
    values, in_frame, width, count = scratch[GREY], scratch[IN_FRAME], grid.width, len(quads)
    across, down, emphasis = field[width : count - width], field[count + width : -width], grid.emphasis[width:]
    left, right, above, below, shown = (
        values[width - 1 :],
        values[width + 1 :],
        values,
        values[2 * width :],
        in_frame[width:],
    )
    typical = np.float32(0)
    for at in range(len(across)):
        x, y = (right[at] - left[at]) * shown[at], (below[at] - above[at]) * shown[at]
        across[at], down[at] = x, y
        typical += emphasis[at] * np.sqrt(x * x + y * y)
    knee = np.float32((KNEE * typical) ** 2 + FAINTEST**2)
    for at in range(len(across)):
        factor = np.float32(1) / np.sqrt(across[at] * across[at] + down[at] * down[at] + knee)
        across[at] *= factor
        down[at] *= factor
    return whole


@inner_kernel
def _resample(grey: np.ndarray, places: np.ndarray, pose: np.ndarray, scratch: np.ndarray, quads: np.ndarray) -> bool:
    """Bilinear, in three loops, since only the look-up of each place's four pixels cannot run in vector registers."""
    a, b, c = np.float32(pose[0, 0]), np.float32(pose[0, 1]), np.float32(pose[0, 2])
    d, e, f = np.float32(pose[1, 0]), np.float32(pose[1, 1]), np.float32(pose[1, 2])
    g, h, i = np.float32(pose[2, 0]), np.float32(pose[2, 1]), np.float32(pose[2, 2])
    right, bottom, zero = np.float32(grey.shape[1] - 1.01), np.float32(grey.shape[0] - 1.01), np.float32(0)
    us, vs, stride, inside = places[0], places[1], np.int32(grey.shape[1]), np.float32(0)
    values, across, down, in_frame = scratch[GREY], scratch[ACROSS], scratch[DOWN], scratch[IN_FRAME]
    for at in range(len(quads)):
        depth = np.float32(1) / (g * us[at] + h * vs[at] + i)
        x, y = (a * us[at] + b * vs[at] + c) * depth, (d * us[at] + e * vs[at] + f) * depth
        held_x, held_y = x if x > zero else zero, y if y > zero else zero  # which also catches NaN
        held_x, held_y = held_x if held_x < right else right, held_y if held_y < bottom else bottom
        column, line = np.int32(held_x), np.int32(held_y)
        across[at], down[at] = held_x - np.float32(column), held_y - np.float32(line)
        quads[at] = np.uint32(np.int32(line * stride) + column)
        in_frame[at] = np.float32((x == held_x) & (y == held_y))
    for at in range(len(quads)):
        inside += in_frame[at]
    upper = grey.reshape(-1)
    lower, one = upper[stride:], np.uint64(1)
    for at in range(len(quads)):
        first = np.uint64(quads[at])
        top = np.uint16(upper[first] | np.uint16(upper[first + one]) << np.uint8(8))
        quads[at] = top | np.uint32(np.uint16(lower[first] | np.uint16(lower[first + one]) << np.uint8(8))) << np.uint8(
            16
        )
    for at in range(len(quads)):
        quad = quads[at]
        p, q = np.float32(np.int32(quad & 255)), np.float32(np.int32(quad >> 8 & 255))
        r, s = np.float32(np.int32(quad >> 16 & 255)), np.float32(np.int32(quad >> 24))
        top_value = p + (q - p) * across[at]
        values[at] = top_value + (r + (s - r) * across[at] - top_value) * down[at]
    return bool(inside == len(quads))
