"""The strokes and texts of a drawing, to be looked up by place."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import shapely

from recognition.reading.drawings.neighbours import near_pairs
from recognition.reading.drawings.strokes import Label, Stroke

Pen = tuple[str, str, float]  # layer, colour and width


def as_lines(strokes: Sequence[Stroke]) -> np.ndarray:
    if not strokes:
        return np.empty(0, object)
    numbers = np.repeat(np.arange(len(strokes)), [len(stroke.points) for stroke in strokes])
    return shapely.linestrings(np.concatenate([stroke.points for stroke in strokes]), indices=numbers)


def middles(lines: np.ndarray) -> np.ndarray:
    """A point well inside each line. It is not quite halfway, where other lines tend to meet it."""
    return shapely.line_interpolate_point(lines, 0.437, normalized=True)


class Surroundings:
    def __init__(self, strokes: Sequence[Stroke], labels: Sequence[Label], tolerance: float) -> None:
        self.strokes, self.labels, self.tolerance = strokes, labels, tolerance

    @cached_property
    def lines(self) -> shapely.STRtree:
        return shapely.STRtree(as_lines(self.strokes))

    @cached_property
    def places(self) -> shapely.STRtree:
        return shapely.STRtree(shapely.points(np.array([label.middle for label in self.labels], float).reshape(-1, 2)))

    def texts_in(self, area: shapely.Geometry) -> list[str]:
        return [self.labels[number].text for number in self.places.query(area, "covers")]

    def strokes_through(self, points: np.ndarray) -> np.ndarray:
        """How many pass through each point."""
        return np.bincount(near_pairs(points, self.lines.geometries, self.tolerance)[0], minlength=len(points))

    def pens(self, lines: Sequence[shapely.Geometry] | np.ndarray) -> list[Pen]:
        """What each line or ring was drawn with."""
        if not (self.strokes and len(lines)):
            return [("", "", 0.0)] * len(lines)
        nearest = self.lines.nearest(middles(np.array(lines, object)))
        return [(stroke.layer, stroke.colour, stroke.width) for number in nearest for stroke in [self.strokes[number]]]
