"""A face's colours as log chromaticities. Shade leaves those as they are, and the light's tint only shifts them."""

import math

import cv2
import numpy as np

from recognition.appearance.fields import Grid
from recognition.tracing.grey_pyramid import GreyPyramid

DARK = 12.0  # grey levels added to each channel, since the darkest pixels have no colour but noise
DULL = 0.04  # colours that vary by less have no pattern
OTHER_COLOUR, FEWEST_CELLS = 0.45, 12  # beyond any tint
_OPPONENTS = np.array([[1, 1], [-1, 1], [0, -2]], np.float32) / np.sqrt([2, 6], dtype=np.float32)


class Photo(GreyPyramid):
    """A grey pyramid that has kept its colours."""

    def __init__(self, pixels: np.ndarray) -> None:
        pixels = np.ascontiguousarray(pixels)
        super().__init__(pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))
        self.colours = GreyPyramid(pixels)


def chromaticities(colours: GreyPyramid, picture_from_unit: np.ndarray, grid: Grid) -> np.ndarray:
    """(rows, columns, 2), and all 0 for a grey picture."""
    window = cv2.GaussianBlur(colours.window(picture_from_unit @ grid.unit_from_cells, grid.mask.shape), (3, 3), 0)
    return np.log(np.broadcast_to(np.atleast_3d(window), (*grid.mask.shape, 3)) + np.float32(DARK)) @ _OPPONENTS


def pattern_likeness(one: np.ndarray, other: np.ndarray) -> float:
    """The correlation of two lists of chromaticities. It tends to 0 as either grows dull."""
    if not len(one):
        return 0.0
    one, other = one - one.mean(0), other - other.mean(0)
    energies = (np.square(each).sum() + DULL**2 * len(each) for each in (one, other))
    return float((one * other).sum() / math.sqrt(math.prod(energies)))


def colour_lead(seen: np.ndarray, own: np.ndarray, theirs: np.ndarray, shared: np.ndarray) -> tuple[float, np.ndarray]:
    """1 if the scene has the first colours where the two differ plainly, and -1 if the second; and those cells."""
    difference = own - theirs
    differing = shared & (np.linalg.norm(difference, axis=-1) > OTHER_COLOUR)
    if np.count_nonzero(differing) < FEWEST_CELLS or not np.abs(seen).max() > DULL:
        return 0.0, differing
    lead = 2 * ((seen - (own + theirs) / 2) * difference)[differing].sum() / np.square(difference[differing]).sum()
    return float(lead), differing
