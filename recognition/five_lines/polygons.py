"""A view's polygon: the straight sides of its outer ring. Arcs, rounded corners and holes are passed over."""

import math

import cv2
import numpy as np
import shapely

from recognition.geometry.cores import Core, without_zones
from recognition.geometry.lines import fitted_line, line_along, offset_from, place_along, span_along
from recognition.geometry.outlines import Outline
from recognition.geometry.rings import polyline_length, resample
from recognition.geometry.transforms import project
from recognition.tracing.segments import WIDE_GAP

# Lengths are shares of the part's diameter.
_STEP = 0.002
_TOLERANCE = 0.005  # how far the outline may stray from a side
_SHORTEST_SIDE = 0.035  # 7 px on a part 200 px across, which the detector barely finds
_MOST_BEND = math.radians(7)  # a circle falls into chords that each turn by more
_LEAST_REAL = 0.4  # of a side that runs through a zone
_CORNER_SHARE = 0.15  # of a chord at either end, left out of the fit since a rounded corner may begin there


def unit_from_model(outline: Outline) -> np.ndarray:
    """The similarity that centres a view, gives it a diameter of 1, and turns a drawing's y axis down."""
    ring = without_zones(outline).rings[0]
    middle = ring.mean(0)  # taken off first, since a drawing may lie too far from its origin for float32
    centre, radius = cv2.minEnclosingCircle((ring - middle).astype(np.float32))
    x, y = middle + centre
    down = -1 if outline.y_up else 1
    return np.array([[1, 0, -x], [0, down, -down * y], [0, 0, 2 * radius]]) / (2 * radius)


def sides_of(outline: Outline, frame: np.ndarray) -> np.ndarray:
    """The straight sides of a view in its unit `frame`, less those that only bridge a zone."""
    if not (core := Core.of(outline)):
        return straight_sides(project(frame, outline.rings[0]))
    sides = straight_sides(project(frame, core.outline.rings[0]))
    rim = shapely.MultiLineString([project(frame, run) for run in core.runs[0]])
    along = shapely.points(np.linspace(sides[:, 0], sides[:, 1], 12)[1:-1])
    return sides[shapely.dwithin(rim, along, _TOLERANCE).mean(0) > _LEAST_REAL]


def straight_sides(ring: np.ndarray) -> np.ndarray:
    """The sides (n, 2, 2), in order and each running forwards, of a ring whose diameter is 1."""
    points = resample(ring, True, round(polyline_length(ring, True) / _STEP))
    twice = np.concatenate([points, points])
    breaks = _breaks(points)
    chords = [
        twice[start : stop + 1] for start, stop in zip(breaks, [*breaks[1:], breaks[0] + len(points)], strict=True)
    ]
    sides = [side for chord in chords if (side := _side_along(chord)) is not None]
    return np.array(_joined(sides)).reshape(-1, 2, 2)


def _joined(sides: list[np.ndarray]) -> list[np.ndarray]:
    """Make one side of neighbours that lie on one line, such as either side of a round notch, as a scene will."""
    for place in reversed(range(len(sides))):
        before, after = sides[place - 1], sides[place]
        whole = np.array([before[0], after[1]])
        line = line_along(whole)
        lengths = np.linalg.norm([before[1] - before[0], after[1] - after[0]], axis=1)
        gap = np.linalg.norm(whole[1] - whole[0]) - lengths.sum()
        strays = max(abs(offset_from(line, *before[1])), abs(offset_from(line, *after[0])))
        if len(sides) > 1 and strays < _TOLERANCE and -_TOLERANCE < gap < WIDE_GAP * lengths.min():
            sides[place - 1] = whole
            del sides[place]
    return sides


def _breaks(points: np.ndarray) -> list[int]:
    """Where Douglas and Peucker's rule cuts the ring."""
    rounded = points.astype(np.float32)
    corners = cv2.approxPolyDP(rounded, _TOLERANCE, closed=True).reshape(-1, 2)
    return np.flatnonzero(np.isin(rounded.view(np.int64), corners.view(np.int64))).tolist()


def _side_along(chord: np.ndarray) -> np.ndarray | None:
    length = len(chord) * _STEP
    if length < _SHORTEST_SIDE:
        return None
    trim = round(_CORNER_SHARE * len(chord))
    x, y = chord[trim:-trim].T
    line = fitted_line(np.array([len(x), x.sum(), y.sum(), x @ x, x @ y, y @ y]))
    offsets = (chord - line[:2]) @ [-line[3], line[2]]
    bow = np.linspace(-0.5, 0.5, len(chord))[trim:-trim] ** 2
    bow -= bow.mean()
    if abs(2 * (offsets[trim:-trim] @ bow) / (bow @ bow) / length) > _MOST_BEND:
        return None
    on_line = chord[np.abs(offsets) < _TOLERANCE / 2]
    if len(on_line) * _STEP < _SHORTEST_SIDE:
        return None
    side = on_line[[0, -1]]
    low, high = span_along(line, side)
    place_along(line, *((low, high) if (side[1] - side[0]) @ line[2:] > 0 else (high, low)), side)
    return side
