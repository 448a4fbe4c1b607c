"""A scale that the parts contradict. A printer that shrinks the markers makes every part too large by one factor."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recognition.geometry.scales import Scale

LEAST_ERROR = 0.01  # less is more likely a thickness that nobody stated
AGREEMENT, EDGE_DOUBT = 0.004, 0.3  # between parts under one scale: a share, and pixels of their radius
FIT_TO_PAGE = 0.1  # printers shrink by less. One part that is further off says nothing about the print


class Witness(NamedTuple):
    """An object that has the shape of some drawings, at any size."""

    factors: np.ndarray  # its size over that of each of them
    radius: float  # pixels
    slack: float  # the share by which it may be off before that matters


def common_factor(witnesses: Sequence[Witness], scale: Scale) -> float | None:
    """The one by which all of them are off, if that matters for any."""
    off = [each for each in witnesses if np.abs(each.factors - 1).min() > max(each.slack, LEAST_ERROR)]
    if not off:
        return None
    largest = max(off, key=lambda each: each.radius)
    for factor in sorted(largest.factors.tolist(), key=lambda factor: abs(factor - 1)):
        agreed = all(
            np.abs(each.factors / factor - 1).min() < AGREEMENT + EDGE_DOUBT / each.radius for each in witnesses
        )
        if agreed and (len(witnesses) > 1 or (scale.source == "markers" and abs(factor - 1) < FIT_TO_PAGE)):
            return factor
    return None


def warning_of(factor: float, scale: Scale, bar: float) -> str:
    fact = f"every part is {100 * abs(factor - 1):.1f} % {'larger' if factor > 1 else 'smaller'} than drawn"
    if scale.source != "markers":
        return f"{fact}, so the scale may be wrong"
    return f"{fact}, so the print may be scaled; see whether the markers' 100 mm line measures {bar / factor:.1f} mm"
