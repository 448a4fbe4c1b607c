"""Closed chains of lines and arcs. A point is the complex number x + iy."""

import cmath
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
        """In the terms of DXF: an arc runs anticlockwise between its `angles`, which are in degrees."""
        if self.is_circle:
            return [{"type": "circle", "centre": _pair(self.segments[0].centre), "radius": self.segments[0].radius}]
        return [_arc(each) if each.sweep else _line(each) for each in self.segments]


def _pair(point: complex) -> list[float]:
    return [float(point.real), float(point.imag)]


def _line(line: Segment) -> dict[str, Any]:
    return {"type": "line", "start": _pair(line.start), "end": _pair(line.end)}


def _arc(arc: Segment) -> dict[str, Any]:
    ends = (arc.start, arc.end) if arc.sweep > 0 else (arc.end, arc.start)
    angles = [math.degrees(cmath.phase(end - arc.centre)) % 360 for end in ends]
    return {"type": "arc", "centre": _pair(arc.centre), "radius": arc.radius, "angles": angles}
