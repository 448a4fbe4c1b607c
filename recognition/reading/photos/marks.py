"""The user's box and brush strokes, as masks."""

from typing import NamedTuple

import cv2
import numpy as np

from recognition.reading.options import ImportOptions
from recognition.reading.photos.edges import HUE_WEIGHT, Edges
from recognition.reading.photos.regions import frame_band, grown, opened, reaching


class Marks(NamedTuple):
    is_part: np.ndarray
    is_ground: np.ndarray
    beyond: np.ndarray  # the box


def marks_of(shape: tuple[int, ...], corner: np.ndarray, scale: float, options: ImportOptions) -> Marks:
    """The marks in a scaled window. Later strokes cover earlier."""
    part, ground, beyond = 1, 2, 3
    marks = np.zeros(shape[:2], np.uint8)

    def placed(points: object) -> np.ndarray:
        return np.rint((np.reshape(np.array(points), (-1, 2)) - corner + 0.5) * scale - 0.5).astype(np.int32)

    if options.box is not None:
        marks[:] = beyond
        start, end = placed(options.box).tolist()
        cv2.rectangle(marks, start, end, 0, cv2.FILLED)
    for brush in options.brushes:
        thickness = int(np.clip(2 * brush.radius * scale, 1, max(shape)))
        points = placed([brush.points[0], *brush.points])
        cv2.polylines(marks, [points], False, part if brush.paints == "part" else ground, thickness)
    return Marks(marks == part, marks == ground, marks == beyond)


def spread_marks(marks: Marks, edges: Edges) -> Marks:
    """A dab of the brush stands for the whole patch of its colour, unless that runs out to the frame."""
    is_part, is_ground, beyond = marks
    return Marks(_spread(is_part, edges, is_ground), _spread(is_ground, edges, is_part), beyond)


def _spread(marks: np.ndarray, edges: Edges, others: np.ndarray) -> np.ndarray:
    if not marks.any():
        return marks
    distance = np.linalg.norm((edges.colours - np.median(edges.colours[marks], axis=0)) * HUE_WEIGHT, axis=2)
    alike = distance < np.clip(2 * np.median(distance[marks]), 0.08, 0.2)
    patch = reaching(opened(alike & ~edges.sharp & ~grown(others, 2), 2), marks)
    return marks | patch & ~reaching(patch, frame_band(marks.shape, 1))
