"""Which landmarks are likely to lie on one part: those that are near each other and share a colour that is rare.

This only orders the pairs. A printed part's landmarks share no colour, and still get their turn.
"""

import numpy as np

from recognition.compiling import kernel
from recognition.tracing.sides import colour_at, colour_distance

LIKE_COLOURS = 22.0  # grey levels that shading puts between two ends of a part
UNLIKE_ODDS, RAREST = 0.3, 0.02
_GRID = 20  # the picture's colours are sampled at this many places each way


@kernel
def pair_odds(planes: np.ndarray, probes: np.ndarray, odds: np.ndarray, nearest: float) -> np.ndarray:
    """Roughly the log odds (n, n) above the diagonal, from each one's own and a point on either side (n, 2, 2)."""
    colours, rarity = np.empty((len(probes), 2, 3)), np.empty((len(probes), 2))
    picture = [
        colour_at(planes, (column + 0.5) * planes.shape[2] / _GRID, (row + 0.5) * planes.shape[1] / _GRID)
        for row in range(_GRID)
        for column in range(_GRID)
    ]
    for one in range(len(probes)):
        for side in range(2):
            colour, common = colour_at(planes, probes[one, side, 0], probes[one, side, 1]), 0.0
            for other in picture:
                common += _likeness(colour, other)
            colours[one, side, 0], colours[one, side, 1], colours[one, side, 2] = colour
            rarity[one, side] = 1 / (common / len(picture) + RAREST)
    result = np.full((len(probes), len(probes)), -np.inf)
    for one in range(len(probes)):
        for two in range(one + 1, len(probes)):
            apart = np.hypot(probes[one, 0, 0] - probes[two, 0, 0], probes[one, 0, 1] - probes[two, 0, 1])
            if not nearest < apart < max(planes.shape) / 2:
                continue
            shared = UNLIKE_ODDS
            for sides in range(4):
                a, b = colours[one, sides // 2], colours[two, sides % 2]
                shared = max(shared, rarity[one, sides // 2] * _likeness((a[0], a[1], a[2]), (b[0], b[1], b[2])))
            result[one, two] = odds[one] + odds[two] + np.log(shared / (1 + (5 * apart / max(planes.shape)) ** 2))
    return result


@kernel
def _likeness(one: tuple[float, float, float], other: tuple[float, float, float]) -> float:
    return 1 / (1 + (colour_distance(one, other) / LIKE_COLOURS) ** 2) ** 2
