"""Small kernels on straight lines. A piece is an array (2, 2) of two end points."""

import math

import numpy as np

from recognition.compiling import kernel

Line = tuple[float, float, float, float]  # a point, then a unit direction


@kernel
def add_point(moments: np.ndarray, x: float, y: float, weight: float) -> None:
    for place, value in enumerate((1.0, x, y, x * x, x * y, y * y)):
        moments[place] += weight * value


@kernel
def add_moments(moments: np.ndarray, piece: np.ndarray) -> None:
    """Add a piece (2, 2), as a uniform rod, to the six sums from which `fitted_line` fits."""
    across, down = piece[1, 0] - piece[0, 0], piece[1, 1] - piece[0, 1]
    for share in (0.2113, 0.7887):  # Gauss's two points have the second moments of the whole rod
        add_point(moments, piece[0, 0] + share * across, piece[0, 1] + share * down, math.hypot(across, down) / 2)


@kernel
def fitted_line(moments: np.ndarray) -> Line:
    """The line of least squared distances."""
    x, y = moments[1] / moments[0], moments[2] / moments[0]
    xx, xy, yy = moments[3] / moments[0] - x * x, moments[4] / moments[0] - x * y, moments[5] / moments[0] - y * y
    longest = (xx + yy) / 2 + math.sqrt((xx - yy) ** 2 / 4 + xy * xy)  # the greater eigenvalue
    across, down = (longest - yy, xy) if xx > yy else (xy, longest - xx)
    length = math.sqrt(across * across + down * down)
    return x, y, across / length, down / length


@kernel
def line_along(piece: np.ndarray) -> Line:
    """The line from a piece's first end through its second."""
    across, down = piece[1, 0] - piece[0, 0], piece[1, 1] - piece[0, 1]
    length = math.sqrt(across * across + down * down)
    return piece[0, 0], piece[0, 1], across / length, down / length


@kernel
def offset_from(line: Line, x: float, y: float) -> float:
    """The signed distance of a point, positive to the line's right on screen."""
    return (y - line[1]) * line[2] - (x - line[0]) * line[3]


@kernel
def position_along(line: Line, x: float, y: float) -> float:
    return (x - line[0]) * line[2] + (y - line[1]) * line[3]


@kernel
def span_along(line: Line, piece: np.ndarray) -> tuple[float, float]:
    """The least and the greatest position of a piece along a line."""
    first, second = position_along(line, piece[0, 0], piece[0, 1]), position_along(line, piece[1, 0], piece[1, 1])
    return min(first, second), max(first, second)


@kernel
def crossing_along(line: Line, other: Line) -> float:
    """The position at which another line crosses this one; not finite if they are parallel."""
    return offset_from(other, line[0], line[1]) / (line[2] * other[3] - line[3] * other[2])


@kernel
def place_along(line: Line, start: float, stop: float, piece: np.ndarray) -> None:
    """Write to `piece` the stretch of a line between two positions."""
    piece[0, 0], piece[0, 1] = line[0] + start * line[2], line[1] + start * line[3]
    piece[1, 0], piece[1, 1] = line[0] + stop * line[2], line[1] + stop * line[3]
