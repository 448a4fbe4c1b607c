"""The colours on either side of a curve, which say how likely a stretch of it is to bound an object."""

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.tracing.edges import CHROMA_WEIGHT

STRIDE = 4  # points of the curve to a measurement
OFFSET = 3.5  # pixels
# A larger change is a junction, however large.
LARGEST_CHANGE = 30.0
# As in Startchik's significance, what is common is pattern: stripes have the same colours beside every curve.
RARE, _BINS = 0.025, 10 * 24 * 24
_SUMS = np.dtype(
    [(name, float) for name in ("contrast", "left_change", "right_change", "cosine", "sine", "commonness")]
)


@kernel
def colour_at(channels: np.ndarray, x: float, y: float) -> tuple[float, float, float]:
    """The nearest pixel, scaled so that distances between colours are comparable with grey levels."""
    row, column = min(max(int(y + 0.5), 0), channels.shape[1] - 1), min(max(int(x + 0.5), 0), channels.shape[2] - 1)
    last = len(channels) - 1
    weight = CHROMA_WEIGHT if last else 0.0
    return (
        float(channels[0, row, column]),
        weight * channels[last // 2, row, column],
        weight * channels[last, row, column],
    )


@kernel
def colour_distance(one: tuple[float, float, float], other: tuple[float, float, float]) -> float:
    return np.sqrt((one[0] - other[0]) ** 2 + (one[1] - other[1]) ** 2 + (one[2] - other[2]) ** 2)


@kernel
def sum_sides(channels: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Running sums along points laid end to end, from which `clarity` rates any stretch."""
    sums = np.zeros(len(points) // STRIDE + 2, _SUMS)
    bins, counts = np.empty((len(sums) - 1, 2), np.int32), np.zeros(_BINS, np.int32)
    former_left = former_right = (0.0, 0.0, 0.0)
    for step in range(len(sums) - 1):
        first, last = min(step * STRIDE, len(points) - 1), min(step * STRIDE + STRIDE - 1, len(points) - 1)
        x, y = (points[first, 0] + points[last, 0]) / 2, (points[first, 1] + points[last, 1]) / 2
        dx, dy = points[last, 0] - points[first, 0], points[last, 1] - points[first, 1]
        unit = 1 / np.sqrt(dx * dx + dy * dy + 1e-9)
        dx, dy = dx * unit, dy * unit
        left = colour_at(channels, x + OFFSET * dy, y - OFFSET * dx)
        right = colour_at(channels, x - OFFSET * dy, y + OFFSET * dx)
        before, after = sums[step], sums[step + 1]
        after.contrast = before.contrast + np.sqrt(colour_distance(left, right))
        after.left_change = before.left_change + min(colour_distance(left, former_left), LARGEST_CHANGE)
        after.right_change = before.right_change + min(colour_distance(right, former_right), LARGEST_CHANGE)
        after.cosine, after.sine = before.cosine + (dx * dx - dy * dy), before.sine + 2 * dx * dy
        former_left, former_right = left, right
        for side, (luma, red, blue) in enumerate((left, right)):
            bins[step, side] = (int(luma / 26) * 24 + int(red / 16 + 0.5) % 24) * 24 + int(blue / 16 + 0.5) % 24
            counts[bins[step, side]] += 1
    for step in range(len(bins)):
        rarer = min(counts[bins[step, 0]], counts[bins[step, 1]]) / bins.size
        sums[step + 1].commonness = sums[step].commonness + min(max(rarer / RARE, 1), 5)
    return sums


@kernel
def clarity(sums: np.ndarray, begin: int, end: int) -> float:
    """Roughly the log odds for a stretch: its sides differ, one is even, one is rare, and it is not straight."""
    last = min(max(end // STRIDE, 1), len(sums) - 1)
    first = min(begin // STRIDE + 2, last - 1)
    share = 1 / (last - first)
    contrast = (sums[last].contrast - sums[first].contrast) * share
    left = (sums[last].left_change - sums[first].left_change) * share
    right = (sums[last].right_change - sums[first].right_change) * share
    cos, sin = sums[last].cosine - sums[first].cosine, sums[last].sine - sums[first].sine
    bent = min(1.02 - np.sqrt(cos * cos + sin * sin) * share, 0.4)
    common = (sums[last].commonness - sums[first].commonness) * share
    return np.log((contrast + 0.5) ** 2 * bent / ((2 + min(left, right)) ** 3 * (common**2 + 1e-9)))


@kernel
def rate_curves(channels: np.ndarray, points: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Roughly the log odds that each whole curve bounds an object."""
    sums, odds = sum_sides(channels, points), np.empty(len(starts) - 1)
    for curve in range(len(odds)):
        odds[curve] = clarity(sums, starts[curve], starts[curve + 1]) + 1.5 * np.log(starts[curve + 1] - starts[curve])
    return odds
