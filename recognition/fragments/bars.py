"""Bars: long closed curves, described as a whole by their width from end to end.

Every fragment of a strip, a nail or a pen is nearly straight or doubles back on itself, and so has no frame.
"""

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.fragments.describing import write_frame
from recognition.geometry.rings import resample
from recognition.indexing.kd_tree import BOX_AXES

POINTS = 256
LEAST_ELONGATION, SHORTEST = 3.0, 24  # the length in widths, and in steps
WIDTH_WEIGHT = 0.05  # of the logarithm of each slice's width, as a share of the length


@kernel
def describe_bars(
    points: np.ndarray, starts: np.ndarray, closed: np.ndarray, step: float, forms: int
) -> tuple[np.ndarray, np.ndarray]:
    """Descriptors and frames. With four `forms`, each bar is also given end for end and turned over."""
    descriptors = np.zeros((forms * len(closed), BOX_AXES), np.float32)
    frames, count = np.zeros((len(descriptors), 2, 3), np.float32), 0
    for curve in np.flatnonzero(closed):
        if starts[curve + 1] - starts[curve] < 3:
            continue
        ring = resample(points[starts[curve] : starts[curve + 1]], True, POINTS)
        middle, axis, widths = _slice(ring[:, 0] + 1j * ring[:, 1])
        if 2 * abs(axis) < SHORTEST * step or LEAST_ELONGATION * widths.mean() > 1 or widths.min() <= 0:
            continue
        for form in range(forms):
            along, across = 1 - 2 * (form % 2), 1 - 2 * (form // 2)
            for term in range(BOX_AXES):
                descriptors[count, term] = WIDTH_WEIGHT * np.log(widths[term if along > 0 else -1 - term])
            write_frame(along * axis, across * 1j * axis, middle, 0j, frames[count])
            count += 1
    return descriptors[:count], frames[:count]


@kernel
def _slice(ring: np.ndarray) -> tuple[complex, complex, np.ndarray]:
    """The middle, the vector from there to one end, and the mean widths of equal slices as shares of the length."""
    centre = ring.mean()
    heading = np.sqrt(((ring - centre) ** 2).sum() + 1e-30)
    heading /= abs(heading)
    turned = (ring - centre) * heading.conjugate()
    first, length, areas = turned.real.min(), turned.real.max() - turned.real.min() + 1e-30, np.zeros(BOX_AXES)
    for part in range(BOX_AXES):
        begin, end = first + length * part / BOX_AXES, first + length * (part + 1) / BOX_AXES
        for row in range(len(turned)):
            here, before = turned[row], turned[row - 1]
            run = min(max(here.real, begin), end) - min(max(before.real, begin), end)
            areas[part] += run * (here.imag + before.imag) / 2
    widths = areas * np.sign(areas.sum()) * BOX_AXES / length**2
    return centre + heading * (first + length / 2), heading * length / 2, widths
