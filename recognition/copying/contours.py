"""Closed chains of lines and arcs. A point is the complex number x + iy."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

_STEPS_PER_RADIAN = 30


class Segment(NamedTuple):
    start: complex
    end: complex
    sweep: float = 0.0  # radians anticlockwise; 0 for a line

    @property
    def centre(self) -> complex:
        return (self.start + self.end) / 2 + 0.5j * (self.end - self.start) / math.tan(self.sweep / 2)

    @property
    def radius(self) -> float:
        return abs(self.start - self.centre)

    def points(self) -> np.ndarray:
        """Along it, without its end."""
        if not self.sweep:
            return np.array([self.start])
        steps = max(8, math.ceil(abs(self.sweep) * _STEPS_PER_RADIAN))
        return self.centre + (self.start - self.centre) * np.exp(1j * self.sweep * np.arange(steps) / steps)


@dataclass(frozen=True)
class Contour:
    segments: tuple[Segment, ...]

    @classmethod
    def circle(cls, centre: complex, radius: float) -> "Contour":
        right, left = centre + radius, centre - radius
        return cls((Segment(right, left, math.pi), Segment(left, right, math.pi)))

    @classmethod
    def from_json(cls, data: list[dict[str, Any]]) -> "Contour":
        if data[0]["type"] == "circle":
            return cls.circle(complex(*data[0]["centre"]), data[0]["radius"])
        ends = ((complex(*each["start"]), complex(*each["end"]), each.get("sweep", 0)) for each in data)
        return cls(tuple(Segment(start, end, math.radians(sweep)) for start, end, sweep in ends))

    @property
    def is_circle(self) -> bool:
        return [segment.sweep for segment in self.segments] == [math.pi] * 2

    def ring(self) -> np.ndarray:
        """As a polygon (n, 2)."""
        points = np.concatenate([segment.points() for segment in self.segments])
        return np.c_[points.real, points.imag]

    def mapped(self, factor: complex = 1, shift: complex = 0) -> "Contour":
        """Turned and scaled by the factor, then shifted."""
        return Contour(tuple(Segment(a * factor + shift, b * factor + shift, sweep) for a, b, sweep in self.segments))

    def to_json(self) -> list[dict[str, Any]]:
        """An arc's `sweep` is in degrees anticlockwise."""
        if self.is_circle:
            return [{"type": "circle", "centre": _pair(self.segments[0].centre), "radius": self.segments[0].radius}]
        return [_arc(each) if each.sweep else _line(each) for each in self.segments]


def _pair(point: complex) -> list[float]:
    return [float(point.real), float(point.imag)]


def _line(line: Segment) -> dict[str, Any]:
    return {"type": "line", "start": _pair(line.start), "end": _pair(line.end)}


def _arc(arc: Segment) -> dict[str, Any]:
    circle = {"centre": _pair(arc.centre), "radius": arc.radius}
    return _line(arc) | {"type": "arc", "sweep": math.degrees(arc.sweep)} | circle
