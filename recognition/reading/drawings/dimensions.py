"""Exploded dimensions: nothing but lines, arrowheads and a number, as all of them are in a PDF."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations, pairwise

import numpy as np
import shapely

from recognition.reading.drawings.strokes import LETTER_WIDTH, Dimension, Drawing
from recognition.reading.drawings.surroundings import Surroundings
from recognition.reading.drawings.wording import stated_length

_LONGEST_ARROW = 0.06  # of the drawing's extent
_SHARPNESS = (0.1, 0.8)  # an arrowhead's width over its length
_MOST_ARROWS = 4000  # more are a pattern
_MOST_NEAR = 40  # lines that are tried beside one number


@dataclass
class Exploded:
    dimensions: list[Dimension] = field(default_factory=list)
    strokes: set[int] = field(default_factory=set)  # which of the drawing's belong to dimensions and leaders
    fills: set[int] = field(default_factory=set)
    has_unread: bool = False  # some have no number


def find_dimensions(drawing: Drawing, around: Surroundings, extent: float) -> Exploded:
    """A dimension is known by two arrowheads on one line, or by a number on a line between two extension lines."""
    finder = _Finder(drawing, around, extent)
    if finder.arrows or finder.numbers:
        finder.by_arrows()
        finder.by_numbers()
        finder.by_symbols()
        finder.by_pen()
    return finder.found


def _point(place: complex) -> shapely.Point:
    return shapely.Point(place.real, place.imag)


def _arrow(points: np.ndarray, longest: float) -> tuple[complex, complex] | None:
    """The tip and the middle of the base, if three points make a slender isosceles triangle."""
    corners = list(dict.fromkeys((points @ (1, 1j)).tolist()))
    for tip in range(3) if len(corners) == 3 else ():
        left, right = corners[tip - 1] - corners[tip], corners[tip - 2] - corners[tip]
        length = abs(left + right) / 2
        is_even = 0 < length < longest and abs(abs(left) - abs(right)) < 0.05 * length
        if is_even and _SHARPNESS[0] < abs(left - right) / length < _SHARPNESS[1]:
            return corners[tip], corners[tip] + (left + right) / 2
    return None


def _between(places: np.ndarray, end: float, slack: float) -> np.ndarray:
    """Which lie well between 0 and the end."""
    return np.abs(places - end / 2) < abs(end) / 2 - slack


def _circle(points: np.ndarray) -> tuple[complex, float] | None:
    """The centre and radius, if the points lie on a circle."""
    if len(points) < 8:
        return None
    near = points - (middle := points.mean(0))
    centre = np.linalg.lstsq(np.c_[2 * near, np.ones(len(near))], (near**2).sum(1))[0][:2]
    radii = np.hypot(*(near - centre).T)
    return (complex(*(middle + centre)), float(radii.mean())) if np.ptp(radii) < 0.02 * radii.mean() else None


class _Finder:
    """Places are complex numbers."""

    def __init__(self, drawing: Drawing, around: Surroundings, extent: float) -> None:
        self.drawing, self.around, self.slack, self.found = drawing, around, around.tolerance, Exploded()
        self.numbers = {
            at: stated for at, each in enumerate(drawing.labels) if each.height and (stated := stated_length(each.text))
        }
        heads = [
            (self.found.strokes, at, each.points) for at, each in enumerate(drawing.strokes) if 2 < len(each.points) < 6
        ]
        for at, fill in enumerate(drawing.fills):
            if shapely.get_num_coordinates(fill.area) < 10:
                heads += [
                    (self.found.fills, at, shapely.get_coordinates(each)) for each in shapely.get_parts(fill.area)
                ]
        longest = _LONGEST_ARROW * extent
        self.arrows = [(*arrow, among, at) for among, at, points in heads if (arrow := _arrow(points, longest))]
        self.arrows *= len(self.arrows) <= _MOST_ARROWS
        self.widths: list[float] = []

    def sides_near(self, place: complex, reach: float) -> Iterator[tuple[int, complex, complex]]:
        """The straight sides of the short open strokes there, each with its stroke's number."""
        for at in self.around.lines.query(_point(place), "dwithin", reach)[:_MOST_NEAR].tolist():
            points = (self.drawing.strokes[at].points[:6] @ (1, 1j)).tolist()
            if len(points) < 5 and points[0] != points[-1]:
                yield from ((at, a, b) for a, b in pairwise(points) if a != b)

    def shafts(self, place: complex, way: complex) -> set[int]:
        """The strokes that run through a place in that direction."""
        return {
            at
            for at, start, end in self.sides_near(place, self.slack)
            if max(abs(((each - place) / way).imag) for each in (start, end)) < self.slack + 0.02 * abs(end - start)
        }

    def extension(self, tip: complex, way: complex, reach: float) -> tuple[int, complex, complex] | None:
        """A lone line across the way there, with a free end: its number, where it crosses, and its foot."""
        found = []
        for at, start, end in self.sides_near(tip, reach):
            first, last = (start - tip) / way, (end - tip) / way
            is_across = abs(first.real - last.real) < 0.01 * abs(end - start) and abs(first.real) <= reach
            if (
                is_across
                and len(self.drawing.strokes[at].points) == 2
                and min(first.imag, last.imag) < self.slack > -max(first.imag, last.imag)
            ):
                ends = shapely.points([(start.real, start.imag), (end.real, end.imag)])
                met = (set(self.around.lines.query(each, "dwithin", self.slack).tolist()) for each in ends)
                if any(strokes - {at} <= self.found.strokes for strokes in met):
                    found.append((abs(first.real), at, first.real, start if abs(first) > abs(last) else end))
        _, at, along, foot = min(found, key=lambda each: each[0], default=(0, -1, 0.0, 0j))
        return (at, tip + along * way, foot) if found else None

    def add(self, start: complex, end: complex, label: int | None, shafts: set[int]) -> None:
        feet = []
        for tip in (start, end):
            at, _, foot = self.extension(tip, np.sign(end - start), self.slack) or (None, tip, tip)
            self.found.strokes |= shafts if at is None else shafts | {at}
            self.take_dot(tip, 0.1 * abs(end - start))
            feet.append((foot.real, foot.imag))
        self.found.has_unread |= label is None
        if label is not None:
            self.found.dimensions.append(Dimension(feet[0], feet[1], abs(end - start), *self.numbers.pop(label)))
            self.widths += [self.drawing.strokes[at].width for at in shafts]

    def take_dot(self, tip: complex, widest: float) -> None:
        """Some styles have one in place of an arrowhead."""
        for at in self.around.lines.query(_point(tip).buffer(min(widest, 10 * self.slack)), "contains").tolist():
            line = self.around.lines.geometries[at]
            if line.is_closed and line.centroid.dwithin(_point(tip), self.slack):
                self.found.strokes.add(at)

    def by_arrows(self) -> None:
        arrows = []
        for tip, base, among, at in self.arrows:
            way = np.sign(tip - base)
            if shafts := (self.shafts(base, way) | self.shafts((tip + base) / 2, way)) - {
                at if among is self.found.strokes else -1
            }:
                among.add(at)
                self.found.strokes |= shafts
                arrows.append((tip, way, shafts))
        tips, ways = np.array([each[:2] for each in arrows], complex).reshape(-1, 2).T
        spans = {}
        for number, (tip, way, shafts) in enumerate(arrows):
            places = (tips - tip) / way
            opposed = (np.abs(ways + way) < 0.05) & (np.abs(places.imag) < self.slack + 0.01 * np.abs(places))
            for side in (-1, 1):  # behind it, unless the arrows stand outside a short length
                if len(there := np.flatnonzero(opposed & (side * places.real > self.slack))):
                    other = there[np.abs(places[there]).argmin()]
                    is_next = not (
                        (np.abs(places.imag) < self.slack) & _between(places.real, places[other].real, self.slack)
                    ).any()
                    if side > 0 or (is_next and self.are_joined(tip, tips[other])):
                        spans[min(number, other), max(number, other)] = shafts | arrows[other][2]
                        break
        offers = sorted(
            (distance, pair, label) for pair in spans for distance, label in self.numbers_by(*tips[list(pair)])
        )
        for _, pair, label in [*offers, *((0, pair, None) for pair in list(spans))]:
            if pair in spans and (label is None or label in self.numbers):
                start, end = tips[list(pair)]
                self.add(start, end, label, spans.pop(pair) | self.shafts((start + end) / 2, np.sign(end - start)))
        for arrow in arrows if self.numbers else ():
            self.by_leader(*arrow)

    def by_leader(self, tip: complex, way: complex, shafts: set[int]) -> None:
        """An arrow that points squarely at a circle leads to its diameter, or its radius."""
        strokes = self.drawing.strokes
        circles = (_circle(strokes[at].points) for at in self.around.lines.query(_point(tip), "dwithin", self.slack))
        radial = [each for each in circles if each and abs(((each[0] - tip) / way).imag) < 0.03 * each[1]]
        if not radial:
            return
        ends = [complex(*strokes[at].points[end]) for at in shafts for end in (0, -1)]
        tail = max(ends, key=lambda end: abs(end - tip) * (abs(end - radial[0][0]) > 1.05 * radial[0][1]))
        shoulders = list(self.sides_near(tail, self.slack))
        offers = [(*offer, at) for at, start, end in shoulders for offer in self.numbers_by(start, end)]
        if offers and (best := min(offers))[0] < 3:
            (centre, radius), is_radius = radial[0], bool(re.search(r"R ?\d", self.drawing.labels[best[1]].text))
            far = centre if is_radius else 2 * centre - tip
            feet = (tip.real, tip.imag), (far.real, far.imag)
            self.found.dimensions.append(Dimension(*feet, radius * (2 - is_radius), *self.numbers.pop(best[1])))
            self.found.strokes.add(best[2])

    def by_symbols(self) -> None:
        """On paper, the signs for a diameter or a square are often lines in front of the number."""
        for label in self.drawing.labels if self.drawing.pages and self.found.dimensions else ():
            if label.text[:1].isdigit():
                corners = np.array([-1.3 - 0.3j, 0.1 - 0.3j, 0.1 + 1.2j, -1.3 + 1.2j])
                box = complex(label.x, label.y) + corners * label.height * np.exp(1j * label.angle)
                inside = self.around.lines.query(shapely.polygons(np.c_[box.real, box.imag]), "contains").tolist()
                widths = {at: self.drawing.strokes[at].width for at in inside}
                self.found.strokes |= {at for at in inside if widths[at] <= 1.05 * max(self.widths, default=np.inf)}

    def are_joined(self, start: complex, end: complex) -> bool:
        """Whether a line runs from one to the other, with no gap but for a text."""
        for place in np.linspace(start, end, 12)[1:-1]:
            if not self.shafts(place, np.sign(end - start)):
                label = self.drawing.labels[self.around.places.nearest(_point(place))] if self.drawing.labels else None
                if not label or abs(complex(*label.middle) - place) > label.height * (len(label.text) / 3 + 1.2):
                    return False
        return True

    def numbers_by(self, start: complex, end: complex) -> Iterator[tuple[float, int]]:
        """The numbers on a dimension's line or beyond its ends, each with how badly it is placed, in text heights."""
        line = shapely.LineString([(start.real, start.imag), (end.real, end.imag)])
        tallest = 15 * max((self.drawing.labels[at].height for at in list(self.numbers)[:50]), default=0)
        for at in self.around.places.query(line, "dwithin", tallest).tolist():
            if at in self.numbers:
                label = self.drawing.labels[at]
                place = (complex(*label.middle) - (start + end) / 2) / np.sign(end - start) / label.height
                beyond = max(0, abs(place.real) - line.length / 2 / label.height)
                if abs(place.imag) < 2.5 + 0.2 * beyond and beyond < 12:
                    yield abs(place.imag) + beyond + abs(place.real) * label.height / line.length, at

    def by_numbers(self) -> None:
        for at in list(self.numbers):
            label = self.drawing.labels[at]
            middle, height = complex(*label.middle), label.height
            reach = (label.width or LETTER_WIDTH * height * len(label.text)) / 2 + 2 * height
            sides = [each for each in self.sides_near(middle, reach) if each[0] not in self.found.strokes]
            lines = [({number}, start, end) for number, start, end in sides]
            for (one, *these), (other, *those) in combinations(sides[:12], 2):  # the number may stand in a gap
                start, end = (max(ends, key=lambda each: abs(each - middle)) for ends in (these, those))
                if start != end and all(
                    abs(((each - start) / np.sign(end - start)).imag) < self.slack for each in these + those
                ):
                    lines.append(({one, other}, start, end))
            for shafts, start, end in sorted(lines, key=lambda line: abs((line[1] + line[2]) / 2 - middle)):
                place = (middle - start) / (way := np.sign(end - start))
                if 0 < place.real < abs(end - start) and abs(place.imag) < 2.5 * height:
                    first, last = (self.extension(tip, way, height) for tip in (start, end))
                    if first and last and abs(last[1] - first[1]) > 0.5 * abs(end - start):
                        self.add(first[1], last[1], at, shafts)
                        break

    def by_pen(self) -> None:
        """Where dimensions are drawn thinner than what they measure, all open lines that thin are annotation."""
        if not (thin := max(self.widths, default=0)):
            return
        strokes, lines = self.drawing.strokes, self.around.lines.geometries
        thick = shapely.STRtree(lines[[stroke.width > 1.3 * thin for stroke in strokes]])
        feet = shapely.points([each.start for each in self.found.dimensions])
        reaches = [0.1 * each.drawn + 10 * thin for each in self.found.dimensions]
        if len(set(thick.query(feet, "dwithin", reaches)[0])) > len(feet) / 2:
            is_thin = np.array([0 < stroke.width < 1.05 * thin for stroke in strokes])
            self.found.strokes |= set(np.flatnonzero(is_thin & ~shapely.is_closed(lines)).tolist())
