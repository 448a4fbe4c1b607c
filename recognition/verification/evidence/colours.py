"""Whether a spot looks like the part or like its ground, judged by the colours on either side of its visible edge.

Neither is taken to have one colour. Where the part is printed and the ground patterned, the answer is just weak.
"""

from typing import NamedTuple

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.tracing.edges import NX, NY, X, Y
from recognition.tracing.sides import colour_at, colour_distance
from recognition.verification.correspondences import Correspondences

SWATCHES = 32
PART, GROUND = 0, 1
# A colour near none of the swatches is something else, such as another part lying on top.
_ANY_OTHER = 0.015 * SWATCHES


class Colours(NamedTuple):
    channels: np.ndarray
    swatches: np.ndarray  # (side, channel, SWATCHES)
    contrast: float  # the mean distance between the two sides' colours
    offset: float  # from the outline to where they were taken, in pixels


@kernel
def side_colour(channels: np.ndarray, pairs: Correspondences, row: int, offset: float) -> tuple[float, float, float]:
    """The colour outside (positive offset) or inside a projected point."""
    return colour_at(channels, pairs[row, X] + offset * pairs[row, NX], pairs[row, Y] + offset * pairs[row, NY])


@kernel
def take_swatches(channels: np.ndarray, pairs: Correspondences, rows: np.ndarray, offset: float) -> Colours:
    """The colours on either side of some of the given rows."""
    swatches, contrast = np.empty((2, 3, SWATCHES), np.float32), 0.0
    for number in range(SWATCHES):
        row = rows[(2 * number + 1) * len(rows) // (2 * SWATCHES)]
        inside, outside = side_colour(channels, pairs, row, -offset), side_colour(channels, pairs, row, offset)
        contrast += colour_distance(inside, outside) / SWATCHES
        for channel in range(3):
            swatches[PART, channel, number], swatches[GROUND, channel, number] = inside[channel], outside[channel]
    return Colours(channels, swatches, contrast, offset)


@kernel
def likeness(swatches: np.ndarray, contrast: float, colour: tuple[float, float, float]) -> tuple[float, float]:
    """The probabilities that a colour is the part's and that it is the ground's."""
    width = np.float32((3 + 0.2 * contrast) ** 2)
    a, b, c = np.float32(colour[0]), np.float32(colour[1]), np.float32(colour[2])
    part = ground = np.float32(0)
    for number in range(swatches.shape[2]):
        near = width + (swatches[PART, 0, number] - a) ** 2 + (swatches[PART, 1, number] - b) ** 2
        far = width + (swatches[GROUND, 0, number] - a) ** 2 + (swatches[GROUND, 1, number] - b) ** 2
        near = width / (near + (swatches[PART, 2, number] - c) ** 2)
        far = width / (far + (swatches[GROUND, 2, number] - c) ** 2)
        part, ground = part + near * near * near, ground + far * far * far
    total = float(part + ground) + _ANY_OTHER
    return float(part) / total, float(ground) / total


@kernel
def nearest_swatch(swatches: np.ndarray, side: int, colour: tuple[float, float, float]) -> float:
    """The distance to it. Print may be more like the ground than like the part's rim, but a hole is the ground."""
    least = np.inf
    for number in range(SWATCHES):
        swatch = swatches[side, 0, number] + 0.0, swatches[side, 1, number] + 0.0, swatches[side, 2, number] + 0.0
        least = min(least, colour_distance(swatch, colour))
    return least


@kernel
def scatter(swatches: np.ndarray, side: int) -> float:
    """The mean change of colour from one swatch to the next."""
    total = 0.0
    for number in range(1, SWATCHES):
        square = 0.0
        for channel in range(3):
            square += (swatches[side, channel, number] - swatches[side, channel, number - 1]) ** 2
        total += np.sqrt(square)
    return total / (SWATCHES - 1)
