"""The user's box and brush strokes, as masks."""

from typing import NamedTuple

import cv2
import numpy as np

from recognition.reading.options import ImportOptions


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
