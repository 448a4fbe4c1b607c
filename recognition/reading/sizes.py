"""A part's real size, and whether to believe it."""

from dataclasses import replace

import numpy as np
import shapely

from recognition.geometry.outlines import UNIT_LIMITS, Outline
from recognition.reading.options import MM_PER_UNIT

# Inches read as millimetres give parts under the first; millimetres read as inches, parts over the second.
PLAUSIBLE_MM = (5.0, 2000.0)
NO_UNIT = "the file states no unit, so the real size is unknown; choose the unit"


def believed_unit(mm_per_unit: float | None) -> float | None:
    """None for a unit that no drawing has, which includes those that are not finite."""
    return mm_per_unit if mm_per_unit and UNIT_LIMITS[0] <= mm_per_unit <= UNIT_LIMITS[1] else None


def length_text(length: float, decimals: int = 2) -> str:
    """Without trailing zeros, and with three significant digits at least."""
    return f"{length:.3g}" if length < 10 ** (2 - decimals) else f"{round(length, decimals):,.12g}"


def scale_text(scale: float, digits: int = 4) -> str:
    """Real lengths over drawn ones, as a title block has it."""
    return f"1:{scale:.{digits}g}" if scale >= 1 else f"{1 / scale:.{digits}g}:1"


def size_of(outline: Outline) -> tuple[float, float]:
    """Length and width in the outline's coordinates."""
    length, width = np.hypot(*box_sides(outline).T).tolist()
    return length, width


def box_sides(outline: Outline) -> np.ndarray:
    """Two vectors, the longer first: as drawn, unless the part plainly lies at a slant."""
    points = outline.rings[0] @ (1, 1j)
    along = _direction(outline.rings[0])
    spans = np.ptp((points / along).real), np.ptp((points / along).imag)
    sides = np.array([[along.real, along.imag], [-along.imag, along.real]]) * np.array(spans)[:, None]
    return sides[np.argsort(-np.array(spans))]


def _direction(ring: np.ndarray) -> complex:
    """That of the straight edges, or else of the drawing if the part is balanced in it, or else of its tightest box."""
    size = np.ptp(ring, axis=0)
    corners = shapely.get_coordinates(shapely.simplify(shapely.linestrings([*ring, ring[0]]), 1e-3 * size.max()))
    edges = np.diff(corners @ (1, 1j))
    longest = edges[np.argsort(-np.abs(edges))[:16]]
    ways = np.r_[1, np.sign(longest)]
    straight = np.abs(edges) * (np.abs(edges) > 0.05 * size.max())
    as_drawn, *others = (np.abs(np.angle((edges / ways[:, None]) ** 4)) < 0.02) @ straight / np.abs(edges).sum()
    if as_drawn > max(0.2, 0.4 * max(others)):
        return 1
    centred = (corners[1:] + corners[:-1]) / 2 - np.average((corners[1:] + corners[:-1]) / 2, 0, np.abs(edges))
    (across, skew), (_, up) = (centred.T * np.abs(edges)) @ centred
    is_balanced = abs(skew) <= 0.02 * (across + up)
    if max(others) > (0.75 if is_balanced else 0.45):  # a rhombus has half of its edges each way
        return complex(ways[1 + np.argmax(np.round(others, 2))])
    tightest = np.diff(shapely.get_coordinates(shapely.oriented_envelope(shapely.multipoints(corners)))[:3] @ (1, 1j))
    is_slanted = not is_balanced and np.abs(tightest).prod() < 0.85 * size.prod()
    return complex(np.sign(tightest[0])) if is_slanted else 1


def size_warning(outline: Outline) -> str:
    """Empty, unless the part is too large or small to be true."""
    if outline.mm_per_unit is None:
        return ""
    length, (least, most) = size_of(outline)[0], PLAUSIBLE_MM
    stated = length * outline.mm_per_unit
    if least <= stated <= most:
        return ""
    claim = f"{stated / 1000:,.1f} m" if stated > most else f"only {stated:.2g} mm"
    for unit in ("mm", "in", "cm", "m"):
        if least <= (likelier := length * MM_PER_UNIT[unit]) <= most:
            return f"it would be {claim} long; check the unit (drawn in {unit}, it is {length_text(likelier)} mm)"
    return f"it would be {claim} long; check the unit"


def in_unit(outline: Outline, unit: str) -> Outline:
    """The same coordinates, taken to be in another unit."""
    return replace(outline, mm_per_unit=MM_PER_UNIT[unit])
