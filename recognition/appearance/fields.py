"""Gradient fields: a picture's edges in a form that light, colour and the sign of the contrast leave much as it is.

A field is (rows, columns, CHANNELS), with a cell for each 2x2 pixels. Its first channels are the structure tensor: the
gradient at twice its angle, and its strength. The last two are the gradient itself.
"""

from typing import NamedTuple

import cv2
import numpy as np

from recognition.compiled.kernels import kernel
from recognition.tracing.grey_pyramid import GreyPyramid

CHANNELS, STRENGTH = 5, 2
UNSIGNED, SIGNED = np.s_[..., :3], np.s_[..., 3:]
CELLS_FROM_PIXELS = np.array([[0.5, 0, -0.25], [0, 0.5, -0.25], [0, 0, 1]])
NEIGHBOURHOOD = 13  # cells across, over which contrast is evened out
# An edge is divided by these shares of its own strength, its neighbourhood's and the whole face's.
OWN, LOCAL, OVERALL = 0.5, 1.0, 0.15
NOISE = 0.3  # grey levels a pixel


class Grid(NamedTuple):
    """Cells laid over a view."""

    unit_from_cells: np.ndarray
    mask: np.ndarray  # 1 where a cell counts


def field_of(picture: GreyPyramid, picture_from_unit: np.ndarray, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The field, which is 0 outside the mask, and each cell's gradient in grey levels a pixel."""
    unit_from_cells, mask = grid
    shape = 2 * mask.shape[0], 2 * mask.shape[1]
    window = picture.window(picture_from_unit @ unit_from_cells @ CELLS_FROM_PIXELS, shape)
    pooled = cv2.GaussianBlur(_pool(cv2.GaussianBlur(window, (3, 3), 0.6)), (3, 3), 0.7)
    strength = pooled[..., STRENGTH] * mask
    local = cv2.blur(np.dstack([strength, mask]), (NEIGHBOURHOOD, NEIGHBOURHOOD))
    _normalise(pooled, local, mask, NOISE + OVERALL * float(strength.sum()) / max(float(mask.sum()), 1))
    return pooled, strength


@kernel
def _pool(window: np.ndarray) -> np.ndarray:
    """Sobel gradients, summed over each cell."""
    height, width = window.shape
    cells = np.zeros((height // 2, width // 2, CHANNELS), np.float32)
    sums, steps = np.empty(width, np.float32), np.empty(width, np.float32)
    for y in range(1, height - 1):
        for x in range(width):
            above, below = np.float32(window[y - 1, x]), np.float32(window[y + 1, x])
            sums[x], steps[x] = above + np.float32(2) * np.float32(window[y, x]) + below, below - above
        row = cells[y // 2]
        for x in range(1, width - 1):
            gx = (sums[x + 1] - sums[x - 1]) * np.float32(1 / 32)
            gy = (steps[x - 1] + np.float32(2) * steps[x] + steps[x + 1]) * np.float32(1 / 32)
            size, at = np.sqrt(gx * gx + gy * gy) + np.float32(1e-6), np.uint64(x // 2)
            row[at, 0] += (gx * gx - gy * gy) / size
            row[at, 1] += np.float32(2) * gx * gy / size
            row[at, 2] += size
            row[at, 3] += gx
            row[at, 4] += gy
    return cells


@kernel
def _normalise(cells: np.ndarray, local: np.ndarray, mask: np.ndarray, floor: float) -> None:
    cos = sin = total = 1e-9
    for y in range(cells.shape[0]):
        for x in range(cells.shape[1]):
            around = local[y, x, 0] / (local[y, x, 1] + 1e-6)
            gain = mask[y, x] / (OWN * cells[y, x, STRENGTH] + LOCAL * around + floor)
            for channel in range(CHANNELS):
                cells[y, x, channel] *= gain
            cos, sin, total = cos + cells[y, x, 0], sin + cells[y, x, 1], total + cells[y, x, STRENGTH]
            local[y, x, 0] = around * gain
    # Light from one side shows the relief that runs across it, so a face's commonest direction says little.
    for y in range(cells.shape[0]):
        for x in range(cells.shape[1]):
            cells[y, x, 0] -= cells[y, x, STRENGTH] * cos / total
            cells[y, x, 1] -= cells[y, x, STRENGTH] * sin / total
            cells[y, x, STRENGTH] = 0.7 * (cells[y, x, STRENGTH] - local[y, x, 0])


@kernel
def products(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Of two fields' unsigned channels, cell by cell."""
    out = np.empty(one.shape[:2], np.float32)
    for y in range(one.shape[0]):
        for x in range(one.shape[1]):
            out[y, x] = one[y, x, 0] * other[y, x, 0] + one[y, x, 1] * other[y, x, 1] + one[y, x, 2] * other[y, x, 2]
    return out


def correlation(one: np.ndarray, other: np.ndarray) -> float:
    one, other = one.ravel(), other.ravel()
    return float(one @ other / (np.sqrt((one @ one) * (other @ other)) + 1e-9))
