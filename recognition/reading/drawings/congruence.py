"""Finding the identical parts on a sheet, however they are turned or turned over."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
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
        self.radius, self.length = float(np.abs(self.rings[0]).max()), float(shape.length)
        self.slack = _TOLERANCE * 2 * self.radius

    def _centred(self, geometry: shapely.Geometry) -> np.ndarray:
        return shapely.get_coordinates(geometry) @ (1, 1j) - self.centre

    @cached_property
    def hole_centres(self) -> np.ndarray:
        return self._centred(shapely.centroid(shapely.polygons(shapely.get_rings(self.shape)[1:])))

    @cached_property
    def offset(self) -> float:
        return float(np.abs(self.hole_centres).max(initial=0))

    def _landmarks(self, other: "_Centred") -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Points of which the farthest must map onto one of the other's: the holes' centres, or else the corners.

        This shape alone chooses them, since rounding can tip the choice in a copy the other way.
        """
        if self.offset > self.slack:
            yield self.hole_centres, other.hole_centres
        if self.offset <= 300 * self.slack:  # so near the middle, they fix the turn too roughly to be relied on
            yield max(self.rings, key=lambda ring: np.ptp(np.abs(ring))), np.concatenate(other.rings)

    @cached_property
    def edge(self) -> shapely.Geometry:
        edge = self.shape.boundary
        shapely.prepare(edge)
        return edge

    def lies_on(self, other: "_Centred", reversible: bool) -> bool:
        points = np.concatenate(self.rings)
        for own, theirs in self._landmarks(other):
            anchor = own[np.abs(own).argmax()]
            misfits = np.abs(np.abs(theirs) - abs(anchor))
            for target in theirs[np.argsort(misfits)[: min(_MOST_TURNS, (misfits < self.slack).sum())]]:
                turn = np.sign(target / anchor)
                for moved in [points * turn, (points / np.sign(anchor)).conj() * np.sign(target)][: 1 + reversible]:
                    if other.has_on_edge(moved[:: max(1, len(moved) // 12)]) and other.has_on_edge(moved):
                        return True
        return False

    def matches(self, other: "_Centred", reversible: bool = True) -> bool:
        alike = len(self.rings) == len(other.rings) and abs(other.length / self.length - 1) < 4 * _TOLERANCE
        alike = alike and max(abs(self.radius - other.radius), abs(self.offset - other.offset)) < 3 * self.slack
        return alike and self.lies_on(other, reversible) and other.lies_on(self, reversible)

    def has_on_edge(self, points: np.ndarray) -> bool:
        points = points + self.centre
        return bool(shapely.dwithin(self.edge, shapely.points(points.real, points.imag), self.slack).all())


def identical(one: shapely.Polygon, other: shapely.Polygon, reversible: bool) -> bool:
    return _Centred(one).matches(_Centred(other), reversible)


def group_identical(shapes: Sequence[shapely.Polygon], reversible: bool = True) -> list[list[int]]:
    """The shapes' numbers, in groups of identical ones."""
    groups: list[list[int]] = []
    known: list[tuple[float, _Centred, list[int]]] = []  # by area
    for number, shape in enumerate(shapes):
        new = _Centred(shape)
        margin = new.slack * shape.length / 2
        low = bisect_left(known, shape.area - margin, key=lambda entry: entry[0])
        high = bisect_right(known, shape.area + margin, key=lambda entry: entry[0])
        for _, old, group in known[low:high]:
            if new.matches(old, reversible):
                group.append(number)
                break
        else:
            groups.append([number])
            known.insert(bisect_left(known, shape.area, key=lambda entry: entry[0]), (shape.area, new, groups[-1]))
    return groups
