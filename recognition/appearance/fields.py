"""Gradient fields: a picture's edges in a form that light, colour and the sign of the contrast leave much as it is.

A field is (rows, columns, CHANNELS), with a cell for each 2x2 pixels. Its first channels are the structure tensor: the
gradient at twice its angle, and its strength. The last two are the gradient itself.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from recognition.compiled.kernels import kernel
from recognition.geometry.transforms import project
from recognition.tracing.grey_pyramid import GreyPyramid

CHANNELS, STRENGTH = 5, 2
UNSIGNED, SIGNED = np.s_[..., :3], np.s_[..., 3:]
CELLS_FROM_PIXELS = np.array([[0.5, 0, -0.25], [0, 0.5, -0.25], [0, 0, 1]])
NEIGHBOURHOOD = 13  # cells across, over which contrast is evened out
# An edge is divided by these shares of its own strength, its neighbourhood's and the whole face's.
OWN, LOCAL, OVERALL = 0.5, 1.0, 0.15
PATCH = 2.0  # cells: the sigma over which likeness is gathered
NOISE = 0.3  # grey levels a pixel


class Grid(NamedTuple):
    """Cells laid over a view."""

    unit_from_cells: np.ndarray
    mask: np.ndarray  # 1 where a cell counts


def lay_grid(
    rings: Sequence[np.ndarray],
    zones: Sequence[np.ndarray],
    unit_from_cells: np.ndarray,
    shape: tuple[int, int],
    margin: float,
) -> Grid:
    """Its mask is the material, but for its zones and a margin of so many cells along all edges."""
    cells_from_unit = np.linalg.inv(unit_from_cells)

    def placed(ring: np.ndarray) -> np.ndarray:
        return np.rint(16 * project(cells_from_unit, ring[:: 1 + len(ring) // 400])).astype(np.int32)

    material = cv2.fillPoly(np.zeros(shape, np.uint8), list(map(placed, rings)), 1, shift=4)
    for zone in zones:
        cv2.fillPoly(material, [placed(zone)], 0, shift=4)
    return Grid(unit_from_cells, (cv2.distanceTransform(material, cv2.DIST_L2, 3) > margin + 0.5).astype(np.float32))


def field_of(picture: GreyPyramid, picture_from_unit: np.ndarray, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The field, which is 0 outside the mask, and each cell's gradient in grey levels a pixel."""
    unit_from_cells, mask = grid
    shape = 2 * mask.shape[0], 2 * mask.shape[1]
    window = picture.window(picture_from_unit @ unit_from_cells @ CELLS_FROM_PIXELS, shape)
    pooled = cv2.GaussianBlur(_pool(cv2.GaussianBlur(window, (3, 3), 0.6)), (3, 3), 0.7)
    strength = pooled[..., STRENGTH] * mask
    local = cv2.blur(np.dstack([strength, mask]), (NEIGHBOURHOOD, NEIGHBOURHOOD))
    _normalise(pooled, local, mask, NOISE + OVERALL * cv2.norm(strength) / max(cv2.norm(mask), 1))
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


def local_likeness(seen: np.ndarray, field: np.ndarray, reach: int) -> tuple[np.ndarray, np.ndarray]:
    """Round each cell, the Dice coefficient of two fields at the best shift within reach, and their joint energy."""

    def gathered(one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(products(one, other), (9, 9), PATCH)

    padded, (rows, columns) = np.pad(seen, ((reach, reach), (reach, reach), (0, 0))), field.shape[:2]
    own, theirs, best = gathered(field, field), gathered(padded, padded), np.full((rows, columns), -1, np.float32)
    for y, x in product(range(2 * reach + 1), repeat=2):
        if (y + x) % 2 == 0:  # neighbouring cells are much alike
            box = np.s_[y : y + rows, x : x + columns]
            np.maximum(best, 2 * gathered(padded[box].copy(), field) / (own + theirs[box] + 1e-6), out=best)
    return best, own + theirs[reach : reach + rows, reach : reach + columns]


def correlation(one: np.ndarray, other: np.ndarray) -> float:
    one, other = one.ravel(), other.ravel()
    return float(one @ other / (np.sqrt((one @ one) * (other @ other)) + 1e-9))
