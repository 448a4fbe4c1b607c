"""A ring of edge points to few lines and arcs.

Points are complex numbers about one unit apart, and the photo's blur is about one unit too. Optimal partitioning
(the PELT of Killick et al.) cuts the ring where its curvature changes. Neighbours that one curve fits are merged,
corners that the blur has rounded are made sharp again, and the curves are joined where they meet.
"""

import cmath
import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from recognition.copying.contours import Contour, Segment
from recognition.geometry.rings import blur_ring

TOLERANCE = 0.55  # how far a curve may stray from a clean edge
_LINE_PRICE, _ARC_PRICE = 6.0, 9.0  # in squared tolerances
_MOST_BREAKS = 1500  # places at which a cut is tried, unless they would then lie over _WIDEST_STEP apart
_WIDEST_STEP = 4
_BLURRED = 3  # points at each end of a curve, which the next one has bent
_LONGEST_CORNER = 12  # points
_CORNER_ROUNDING = 1.5  # how far the blur cuts a right angle back
_LEAST_KINK = math.radians(14)  # curves that meet at less are taken to be tangent
_LONGEST_SWEEP, _LONGEST_ARC = 1.9 * math.pi, 1.65 * math.pi  # of a curve, and of a segment


@dataclass(frozen=True, eq=False)
class Curve:
    """A run of points, and the line or circle that fits it."""

    points: np.ndarray
    anchor: complex  # a point of the line, or the circle's centre
    direction: complex = 0  # of the line
    radius: float = 0.0

    @classmethod
    def line(cls, points: np.ndarray) -> "Curve":
        core = _core(points)
        direction = cmath.exp(0.5j * cmath.phase(((core - core.mean()) ** 2).sum()))
        forwards = ((points[-1] - points[0]) / direction).real >= 0
        return cls(points, core.mean(), direction if forwards else -direction)

    @classmethod
    def arc(cls, points: np.ndarray) -> "Curve":
        """Taubin's fit, which stays true on a short arc."""
        core = _core(points)
        offsets = core - core.mean()
        squares = np.abs(offsets) ** 2
        scale = 2 * math.sqrt(squares.mean()) + 1e-12
        terms = np.c_[(squares - squares.mean()) / scale, offsets.real, offsets.imag]
        a, b, c = np.linalg.eigh(terms.T @ terms)[1][:, 0]
        if abs(a) < 1e-6:
            return cls.line(points)
        centre = core.mean() - complex(b, c) * scale / (2 * a)
        return cls(points, centre, radius=float(np.abs(core - centre).mean()))

    @classmethod
    def simplest(cls, points: np.ndarray, tolerance: float) -> "Curve":
        line = cls.line(points)
        if line.error < 0.7 * tolerance or len(points) < 5:
            return line
        arc = cls.arc(points)
        return arc if arc.error < 0.7 * line.error else line

    def nearest(self, points: np.ndarray | complex) -> np.ndarray:
        offsets = np.asarray(points) - self.anchor
        if self.radius:
            return self.anchor + self.radius * np.sign(offsets)
        return self.anchor + (offsets / self.direction).real * self.direction

    def tangent(self, point: complex) -> complex:
        return 1j * np.sign(point - self.anchor) * np.sign(self.sweep) if self.radius else self.direction

    @cached_property
    def sweep(self) -> float:
        spokes = self.points - self.anchor
        return float(np.angle(spokes[1:] * spokes[:-1].conj()).sum()) if self.radius else 0.0

    @cached_property
    def error(self) -> float:
        """The greatest. Its ends are allowed more, for the blur."""
        distances, core = (np.abs(self.nearest(each) - each).max() for each in (self.points, _core(self.points)))
        return float(max(core, distances / 2))


def fit_curves(ring: np.ndarray, wall: float = 0.0) -> list[Curve]:
    """In order round the ring. A circle is one curve. A `wall` of that width hides some of each inner corner."""
    smooth = blur_ring(np.c_[ring.real, ring.imag], 1.0) @ (1, 1j)
    smoother = blur_ring(np.c_[smooth.real, smooth.imag], 3.0) @ (1, 1j)
    tolerance = max(TOLERANCE, 5 * float(np.quantile(np.abs(smoother - smooth), 0.25)) * (len(ring) > 200))
    tolerance = min(tolerance, 3 * TOLERANCE)
    circle = Curve.arc(ring)
    distances = np.abs(blur_ring(np.abs(ring - circle.anchor)[:, None], 1.0) - circle.radius)
    slack = tolerance + min(wall**2 / (8 * circle.radius + 1), tolerance)
    if circle.radius and distances.max() < 2 * slack and np.sqrt(np.mean(distances**2)) < 0.6 * slack:
        return [circle]
    ring = np.roll(ring, -int(np.abs(smoother - smooth).argmax()))
    curves = [Curve.simplest(run, tolerance) for run in np.split(ring, _breaks(ring, tolerance))]
    return _sharpened(_merged(curves, tolerance), wall)


def _core(points: np.ndarray) -> np.ndarray:
    margin = min(_BLURRED, max(len(points) - 6, 0) // 4)
    return points[margin : len(points) - margin]


def _breaks(ring: np.ndarray, tolerance: float) -> list[int]:
    """The cuts that make the least sum of squared distances and prices."""
    step = min(max(2, len(ring) // _MOST_BREAKS), _WIDEST_STEP)
    ends = np.arange(step, len(ring) + 1, step)
    ends[-1] = len(ring)
    price = tolerance**2 / 2
    # For each start that may still pay: its row, the cost up to it, and the moments of the points since.
    starts, costs, moments, begun = np.zeros(1, int), np.zeros(1), np.zeros((1, 4, 4)), 0
    before: dict[int, int] = {}
    for end in ends.tolist():
        offsets = ring[begun:end] - ring[starts, None]
        terms = np.stack([np.ones(offsets.shape), offsets.real, offsets.imag, np.abs(offsets) ** 2], axis=1)
        moments += terms @ terms.transpose(0, 2, 1)
        line, arc = _squared_distances(moments)
        totals = costs + np.minimum(line + _LINE_PRICE * price, arc + _ARC_PRICE * price)
        before[end], best = int(starts[totals.argmin()]), totals.min()
        alive = totals < best + _ARC_PRICE * price
        # Along a long curve no start is ever beaten, so its older starts are thinned out.
        alive &= (end - starts < 64 * step) | (starts % (16 * step) == 0) | (totals < best + 2 * price)
        starts, costs, begun = np.append(starts[alive], end), np.append(costs[alive], best), end
        moments = np.concatenate([moments[alive], np.zeros((1, 4, 4))])
    breaks = [before[len(ring)]]
    while breaks[-1]:
        breaks.append(before[breaks[-1]])
    return breaks[-2::-1]


def _squared_distances(moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Their sums, from the best line and from Kåsa's circle, given the moments of 1, x, y and x² + y²."""
    count, means = moments[:, 0, 0], moments[:, 0, 1:] / moments[:, :1, 0]
    central = moments[:, 1:, 1:] - count[:, None, None] * means[:, :, None] * means[:, None]
    xx, xy, xz, _, yy, yz, _, _, zz = central.reshape(-1, 9).T
    line = (xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)
    determinant = np.maximum(xx * yy - xy * xy, 1e-9)
    a, b = (xz * yy - yz * xy) / determinant, (yz * xx - xz * xy) / determinant
    squared_radius = (a / 2 - means[:, 0]) ** 2 + (b / 2 - means[:, 1]) ** 2 + (xx + yy) / count
    arc = np.abs(zz - a * xz - b * yz) / (4 * squared_radius + 1e-9)
    return line, np.where((count > 5) & (determinant > 1e-6), arc, np.inf)


def _merged(curves: list[Curve], tolerance: float) -> list[Curve]:
    """The pair that one curve fits best, again and again."""

    def union(place: int) -> Curve:
        return Curve.simplest(np.append(curves[place].points, curves[(place + 1) % len(curves)].points), tolerance)

    def cost(curve: Curve) -> float:
        return curve.error if abs(curve.sweep) < _LONGEST_SWEEP else math.inf

    unions = [union(place) for place in range(len(curves))]
    costs = [cost(curve) for curve in unions]
    while len(curves) > 2 and min(costs) < tolerance:
        place = costs.index(min(costs))
        curves[place], gone = unions[place], (place + 1) % len(curves)
        del curves[gone], unions[gone], costs[gone]
        place -= gone < place
        for changed in (place - 1, place):
            unions[changed] = union(changed)
            costs[changed] = cost(unions[changed])
    return curves


def _sharpened(curves: list[Curve], wall: float) -> list[Curve]:
    """Without the short curves that are only what the blur leaves of a corner."""
    longest, rounding = _LONGEST_CORNER + wall, _CORNER_ROUNDING + wall / 2
    for short in sorted((each for each in curves if len(each.points) <= longest), key=lambda each: len(each.points)):
        if len(curves) <= 2:
            break
        place = curves.index(short)
        before, after = curves[place - 1], curves[(place + 1) % len(curves)]
        corner = _crossing(before, after, short.points.mean())
        if corner is None or max(len(before.points), len(after.points)) < len(short.points):
            continue
        kink = abs(cmath.phase(after.tangent(corner) / before.tangent(corner)))
        astray = np.minimum(*(np.abs(each.nearest(short.points) - short.points) for each in (before, after))).max()
        cut_back = np.abs(short.points - corner).min()
        if astray < rounding and cut_back < rounding * min(math.tan(kink / 2), 4) + 0.3:
            curves.remove(short)
    return curves


def _crossing(one: Curve, other: Curve, near: complex) -> complex | None:
    """By Newton's method on their tangents. None unless they cross at an angle."""
    point = near
    for _ in range(6):
        first, second = complex(one.nearest(point)), complex(other.nearest(point))
        along, across = one.tangent(first), other.tangent(second)
        if abs(sine := (across * along.conjugate()).imag) < math.sin(_LEAST_KINK):
            return None
        point = first + along * (across * (second - first).conjugate()).imag / sine
    return point if abs(first - second) < 0.01 else None


def squared(curve: Curve, axis: complex) -> Curve:
    """A line along or across the axis is made exactly so, if the photo cannot tell it from that."""
    if curve.radius:
        return curve
    exact = axis * 1j ** round(cmath.phase(curve.direction / axis) / (math.pi / 2))
    is_same = abs(curve.direction - exact) * len(curve.points) / 2 < TOLERANCE / 2
    return replace(curve, direction=exact) if is_same else curve


def joined(curves: list[Curve]) -> Contour:
    if len(curves) == 1:
        circle = Curve.arc(curves[0].points)
        return Contour.circle(circle.anchor, circle.radius)
    curves = [half for curve in curves for half in _halved(curve)]
    joints = [_joint(curves[place - 1], curve) for place, curve in enumerate(curves)]
    ends = [*joints[1:], joints[0]]
    return Contour(tuple(_between(*each) for each in zip(curves, joints, ends, strict=True) if each[1] != each[2]))


def _halved(curve: Curve) -> list[Curve]:
    """If it is nearly a whole circle, which two joints so close together could not hold in place."""
    pieces = np.array_split(curve.points, 2 if abs(curve.sweep) > _LONGEST_ARC else 1)
    return [replace(curve, points=points) for points in pieces]


def _joint(before: Curve, after: Curve) -> complex:
    last, first = before.points[-1], after.points[0]
    middle, room = (last + first) / 2, min(len(before.points), len(after.points)) / 2
    corner = _crossing(before, after, middle)
    if corner is not None and abs(corner - middle) < min(room, 2 * _BLURRED) + abs(first - last):
        return corner
    if bool(before.radius) == bool(after.radius):
        return complex(before.nearest(middle) + after.nearest(middle)) / 2
    line, arc = (after, before) if before.radius else (before, after)
    touching = complex(line.nearest(arc.anchor))
    is_tangent = abs(abs(touching - arc.anchor) - arc.radius) < TOLERANCE / 2 and abs(touching - middle) < room
    return touching if is_tangent else complex(line.nearest(middle))


def _between(curve: Curve, start: complex, end: complex) -> Segment:
    """An arc goes through its joints, and through the fitted circle halfway between them."""
    if not curve.radius:
        return Segment(start, end)
    sweep = cmath.phase((end - curve.anchor) / (start - curve.anchor))
    sweep += math.tau * round((curve.sweep - sweep) / math.tau)
    halfway = complex(curve.nearest(curve.anchor + (start - curve.anchor) * cmath.exp(0.5j * sweep)))
    sweep = 2 * cmath.phase((end - halfway) / (halfway - start))
    return Segment(start, end, sweep if abs(sweep) > 1e-4 else 0.0)
