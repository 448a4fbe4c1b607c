"""Sub-pixel edges, as Canny finds them but in colour: smoothing, the gradient and non-maximum suppression.

One threshold, which follows the image's noise, stands in for hysteresis. One pass keeps only a few rows in memory.
"""

from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from recognition.compiled.kernels import kernel
from recognition.compiled.threads import has_second_core, meanwhile

X, Y, NX, NY, STRENGTH = range(5)  # the columns of a table of edges. Samples of an outline have the first four
# Cr and Cb span a smaller range than brightness and JPEG blurs them, so their gradients count for more.
CHROMA_WEIGHT = 1.5
# Noise passes four standard deviations in 3 pixels of 10,000.
NOISE_FACTOR = 4.0
# In grey levels per pixel. Rounding to 8 bits reaches the lower; above the upper, the "noise" is really texture.
WEAKEST_THRESHOLD, STRONGEST_THRESHOLD = 0.8, 2.8
WORTH_SHARING = 2_000_000  # bytes of picture
_SIZE, _ACROSS, _SHEAR, _LIGHTER_X, _LIGHTER_Y = range(5)


class Edges(NamedTuple):
    table: np.ndarray  # (n, 5) float32: position, unit normal from dark to light, and grey levels per pixel
    edge_at: np.ndarray  # (height, width) int32: the edge in each pixel, or -1

    @property
    def points(self) -> np.ndarray:
        return self.table[:, X : Y + 1]

    @property
    def normals(self) -> np.ndarray:
        return self.table[:, NX : NY + 1]

    @property
    def strength(self) -> np.ndarray:
        return self.table[:, STRENGTH]


def colour_channels(pixels: np.ndarray) -> np.ndarray:
    """Brightness and, for a colour image, two channels of chroma: (1 or 3, height, width) uint8."""
    if pixels.ndim == 2:
        return np.require(pixels[None], requirements=["C", "W"])
    channels = np.empty((3, *pixels.shape[:2]), np.uint8)
    cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb), list(channels))
    return channels


def find_edges(channels: np.ndarray) -> Edges:
    """Every edge that stands out from the image's own noise."""
    # The lowest quarter of gradient sizes is noise even in a busy picture; for Gaussian noise it ends at 0.76 sigma.
    sizes = _sample_gradient_sizes(channels)
    noise = np.partition(sizes, len(sizes) // 4)[len(sizes) // 4] / 0.76
    threshold = min(max(NOISE_FACTOR * noise, WEAKEST_THRESHOLD), STRONGEST_THRESHOLD)
    height, width = channels.shape[1:]
    buffer, edge_at = np.empty((height, width // 2 + 1, 5), np.float32), np.empty((height, width), np.int32)
    in_rows = partial(_find_in_rows, channels, np.float32(threshold), buffer, edge_at)
    middle = height // 2 if has_second_core() and channels.size > WORTH_SHARING else height
    lower = meanwhile(partial(in_rows, middle, height)) if middle < height else lambda: 0
    count = _close_up(buffer, edge_at, in_rows(0, middle), middle, lower())
    return Edges(buffer.reshape(-1, 5)[:count], edge_at)


@kernel
def _smooth_row(image: np.ndarray, y: int, column_sums: np.ndarray, smoothed: np.ndarray) -> None:
    """One row under a 5x5 binomial filter (sigma 1), written with one pixel of margin on each side."""
    height, width = image.shape
    middle = min(max(y, 0), height - 1)
    a, b, c = image[max(middle - 2, 0)], image[max(middle - 1, 0)], image[middle]
    d, e = image[min(middle + 1, height - 1)], image[min(middle + 2, height - 1)]
    for x in range(width):
        column_sums[x + 3] = a[x] + e[x] + 4 * (b[x] + d[x]) + 6 * c[x]
    for x in range(3):
        column_sums[x], column_sums[width + 3 + x] = column_sums[3], column_sums[width + 2]
    for x in range(width + 2):
        outer, inner = column_sums[x] + column_sums[x + 4], column_sums[x + 1] + column_sums[x + 3]
        smoothed[x] = np.float32(np.uint16(outer + 4 * inner + 6 * column_sums[x + 2]))


@kernel
def _gradient_row(smoothed: np.ndarray, y: int, out: np.ndarray) -> None:
    """The colour structure tensor of row y (Di Zenzo), from the ring of three smoothed rows around it."""
    size, across, shear = out[_SIZE], out[_ACROSS], out[_SHEAR]
    lighter_x, lighter_y = out[_LIGHTER_X], out[_LIGHTER_Y]
    for channel in range(len(smoothed)):
        above, here, below = smoothed[channel, (y + 2) % 3], smoothed[channel, y % 3], smoothed[channel, (y + 1) % 3]
        unit = np.float32((CHROMA_WEIGHT if channel else 1.0) / 512)
        if channel == 0:
            for x in range(len(size)):
                lighter_x[x], lighter_y[x] = (here[x + 2] - here[x]) * unit, (below[x + 1] - above[x + 1]) * unit
            for x in range(len(size)):
                gx, gy = lighter_x[x], lighter_y[x]
                size[x], across[x], shear[x] = gx * gx + gy * gy, gx * gx - gy * gy, (gx + gx) * gy
        else:
            for x in range(len(size)):
                gx, gy = (here[x + 2] - here[x]) * unit, (below[x + 1] - above[x + 1]) * unit
                size[x] += gx * gx + gy * gy
                across[x] += gx * gx - gy * gy
                shear[x] += (gx + gx) * gy
    if len(smoothed) > 1:
        for x in range(len(size)):
            size[x] = np.float32(0.5) * (size[x] + np.sqrt(across[x] * across[x] + shear[x] * shear[x]))


@kernel
def _sample_gradient_sizes(channels: np.ndarray) -> np.ndarray:
    depth, height, width = channels.shape
    column_sums, smoothed = np.empty(width + 6, np.uint16), np.empty((depth, 3, width + 2), np.float32)
    gradient, rows = np.empty((5, width), np.float32), 16
    sizes = np.empty((rows, (width + 7) // 8), np.float32)
    for row in range(rows):
        y = (2 * row + 1) * height // (2 * rows)
        for channel in range(depth):
            for near in range(y - 1, y + 2):
                _smooth_row(channels[channel], near, column_sums, smoothed[channel, near % 3])
        _gradient_row(smoothed, y, gradient)
        for x in range(sizes.shape[1]):
            sizes[row, x] = np.sqrt(gradient[_SIZE, 8 * x])
    return sizes.ravel()


@kernel
def _suppress_non_maxima(
    above: np.ndarray, here: np.ndarray, below: np.ndarray, least: np.float32, marks: np.ndarray
) -> None:
    """Compare along the nearer axis only, so that an edge has one maximum in each row or column that it crosses."""
    size, across, upper, lower = here[_SIZE], here[_ACROSS], above[_SIZE], below[_SIZE]
    for x in range(len(size) - 2):
        value, sideways = size[x + 1], across[x + 1] > 0
        in_row = (value > size[x]) & (value >= size[x + 2])
        in_column = (value > upper[x + 1]) & (value >= lower[x + 1])
        marks[x + 1] = (value > least) & ((sideways & in_row) | (~sideways & in_column))


@kernel
def _find_in_rows(
    channels: np.ndarray, threshold: np.float32, buffer: np.ndarray, edge_at: np.ndarray, top: int, bottom: int
) -> int:
    """Fill some rows of `edge_at`, and count their edges, which are listed in `buffer` from its row `top` on."""
    depth, height, width = channels.shape
    column_sums, smoothed = np.empty(width + 6, np.uint16), np.empty((depth, 3, width + 2), np.float32)
    ring, marks = np.empty((3, 5, width), np.float32), np.zeros(8 * (width // 8 + 1), np.uint8)
    words = marks.view(np.uint64)
    table, count = buffer[top:bottom].reshape(-1, 5), 0
    for newest in range(top - 2, bottom + 2):
        for channel in range(depth):
            _smooth_row(channels[channel], newest, column_sums, smoothed[channel, newest % 3])
        if newest >= top:
            _gradient_row(smoothed, newest - 1, ring[(newest - 1) % 3])
        y = newest - 2
        if y < top:
            continue
        edge_at[y] = -1
        if not 0 < y < height - 1 or count + width > len(table):
            continue
        above, here, below = ring[(y - 1) % 3], ring[y % 3], ring[(y + 1) % 3]
        _suppress_non_maxima(above, here, below, threshold * threshold, marks)
        for word in range(len(words)):
            for x in range(8 * word, 8 * word + 8 if words[word] else 0):
                if not marks[x]:
                    continue
                across, shear = here[_ACROSS, x], here[_SHEAR, x]
                sideways, peak = across > 0, np.sqrt(here[_SIZE, x])
                before = np.sqrt(here[_SIZE, x - 1] if sideways else above[_SIZE, x])
                after = np.sqrt(here[_SIZE, x + 1] if sideways else below[_SIZE, x])
                # Just under a half, so that an edge's position always rounds to its own pixel.
                shift = np.float32(0.499) * (after - before) / max(peak + peak - before - after, np.float32(1e-6))
                major = abs(across) + np.sqrt(across * across + shear * shear) + np.float32(1e-6)
                nx, ny = (major, shear) if sideways else (shear, major)
                length = np.sqrt(nx * nx + ny * ny)
                if nx * here[_LIGHTER_X, x] + ny * here[_LIGHTER_Y, x] < 0:
                    length = -length
                table[count, X], table[count, Y] = x + shift * sideways, y + shift * (not sideways)
                table[count, NX], table[count, NY], table[count, STRENGTH] = nx / length, ny / length, peak
                edge_at[y, x] = count
                count += 1
    return count


@kernel
def _close_up(buffer: np.ndarray, edge_at: np.ndarray, upper: int, middle: int, lower: int) -> int:
    """Move the edges below the middle row up against those above it, and count them all."""
    table, first = buffer.reshape(-1, 5), middle * buffer.shape[1]
    for edge in range(lower):
        for column in range(5):
            table[upper + edge, column] = table[first + edge, column]
    for y in range(middle, len(edge_at)):
        for x in range(edge_at.shape[1]):
            edge_at[y, x] += np.int32(upper if edge_at[y, x] >= 0 else 0)
    return upper + lower
