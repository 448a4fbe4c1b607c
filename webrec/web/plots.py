"""The axes of an SVG plot, which templates/pieces/axes.html draws."""

import math
from dataclasses import dataclass

import numpy as np

WIDTH, HEIGHT = 480, 320
LEFT, RIGHT, TOP, BOTTOM = 54, 466, 10, 276  # the frame; the margins hold the ticks and labels


@dataclass(frozen=True)
class Axes:
    x_label: str
    y_label: str
    x_range: tuple[float, float]  # the two must differ
    y_range: tuple[float, float]
    log_x: bool = False
    log_y: bool = False

    view_box = f"0 0 {WIDTH} {HEIGHT}"
    left, right, top, bottom = LEFT, RIGHT, TOP, BOTTOM
    centre, middle = (LEFT + RIGHT) // 2, (TOP + BOTTOM) // 2

    def place(self, points: np.ndarray) -> np.ndarray:
        """Data points (..., 2) in the SVG's coordinates."""
        x, y = np.moveaxis(np.asarray(points, dtype=float), -1, 0)
        return np.stack([self._across(x), self._down(y)], axis=-1)

    def x_ticks(self) -> list[tuple[float, str]]:
        return [(float(self._across(tick)), f"{tick:g}") for tick in _ticks(*self.x_range, self.log_x)]

    def y_ticks(self) -> list[tuple[float, str]]:
        return [(float(self._down(tick)), f"{tick:g}") for tick in _ticks(*self.y_range, self.log_y)]

    def _across(self, x: np.ndarray) -> np.ndarray:
        return np.round(LEFT + (RIGHT - LEFT) * _share(x, self.x_range, self.log_x), 1)

    def _down(self, y: np.ndarray) -> np.ndarray:
        return np.round(BOTTOM + (TOP - BOTTOM) * _share(y, self.y_range, self.log_y), 1)


def _share(values: np.ndarray, ends: tuple[float, float], log: bool) -> np.ndarray:
    low, high = np.log(ends) if log else ends
    return ((np.log(values) if log else values) - low) / (high - low)


def _ticks(low: float, high: float, log: bool) -> np.ndarray:
    """At most about eight round numbers in the range."""
    if log:
        decades = np.arange(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        ticks = np.outer(10.0 ** decades[:: len(decades) // 9 + 1], [1, 2, 5] if high / low < 500 else [1]).ravel()
    else:
        steps = 10.0 ** math.floor(math.log10((high - low) / 7)) * np.array([1, 2, 5, 10])
        step = steps[steps >= (high - low) / 7][0]
        ticks = np.arange(math.floor(low / step), math.ceil(high / step) + 1) * step
    return ticks[(ticks >= low) & (ticks <= high)]
