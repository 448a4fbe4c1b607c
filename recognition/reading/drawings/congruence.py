"""Finding the identical parts on a sheet, however they are turned or turned over."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import shapely

_TOLERANCE = 5e-4  # of a part's radius: several times the error of flattening, and 0.05 mm on a part 200 mm across
_MOST_TURNS = 400


class _Centred:
    """A shape's points as complex numbers about its centroid."""

    def __init__(self, shape: shapely.Polygon) -> None:
        self.shape = shape
        self.centre = complex(*shape.centroid.coords[0])
        self.rings = [self._centred(ring) for ring in shapely.get_rings(shape)]
        self.slack = _TOLERANCE * 2 * np.abs(self.rings[0]).max()

    def _centred(self, geometry: shapely.Geometry) -> np.ndarray:
        return shapely.get_coordinates(geometry) @ (1, 1j) - self.centre

    @cached_property
    def landmarks(self) -> np.ndarray:
        """Points of which the farthest must map onto one as far: the holes' centres, or else the corners."""
        centres = self._centred(shapely.centroid(shapely.polygons(shapely.get_rings(self.shape)[1:])))
        if np.abs(centres).max(initial=0) > 300 * self.slack:
            return centres
        return max(self.rings, key=lambda ring: np.ptp(np.abs(ring)))

    @cached_property
    def edge(self) -> shapely.Geometry:
        edge = self.shape.boundary
        shapely.prepare(edge)
        return edge

    def lies_on(self, other: "_Centred", reversible: bool) -> bool:
        points = np.concatenate(self.rings)
        anchor = self.landmarks[np.abs(self.landmarks).argmax()]
        misfits = np.abs(np.abs(other.landmarks) - abs(anchor))
        targets = other.landmarks[np.argsort(misfits)[: min(_MOST_TURNS, (misfits < self.slack).sum())]]
        for target in targets:
            for moved in [points * target / anchor, points.conj() * target / anchor.conjugate()][: 1 + reversible]:
                if other.has_on_edge(moved[:: max(1, len(moved) // 12)]) and other.has_on_edge(moved):
                    return True
        return False

    def matches(self, other: "_Centred", reversible: bool = True) -> bool:
        alike = len(self.rings) == len(other.rings) and abs(other.shape.length / self.shape.length - 1) < 4 * _TOLERANCE
        return alike and self.lies_on(other, reversible) and other.lies_on(self, reversible)

    def has_on_edge(self, points: np.ndarray) -> bool:
        points = points + self.centre
        return bool(shapely.dwithin(self.edge, shapely.points(points.real, points.imag), self.slack).all())


def identical(one: shapely.Polygon, other: shapely.Polygon, reversible: bool) -> bool:
    return _Centred(one).matches(_Centred(other), reversible)


def group_identical(shapes: Sequence[shapely.Polygon]) -> list[list[int]]:
    """The shapes' numbers, in groups of identical ones."""
    groups: list[list[int]] = []
    known: list[tuple[float, _Centred, list[int]]] = []  # by area
    for number, shape in enumerate(shapes):
        new = _Centred(shape)
        margin = new.slack * shape.length / 2
        low = bisect_left(known, shape.area - margin, key=lambda entry: entry[0])
        high = bisect_right(known, shape.area + margin, key=lambda entry: entry[0])
        for _, old, group in known[low:high]:
            if new.matches(old):
                group.append(number)
                break
        else:
            groups.append([number])
            known.insert(bisect_left(known, shape.area, key=lambda entry: entry[0]), (shape.area, new, groups[-1]))
    return groups
