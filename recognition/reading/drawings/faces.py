"""A part's marks as the picture of its face."""

from collections.abc import Sequence

import cv2
import numpy as np
import shapely

from recognition.geometry.faces import LONGEST_SIDE, SHORTEST_SIDE, Face
from recognition.geometry.outlines import Outline
from recognition.reading.drawings.lettering import write
from recognition.reading.drawings.marks import Mark

_FINER = 3  # times, so that reducing the picture smooths its edges
_LINE_WIDTH = 5  # as OpenCV counts it, which comes to 2 px in the face
_SHIFT = 4  # bits of a coordinate's fraction


def face_of(outline: Outline, marks: Sequence[Mark]) -> Face | None:
    """White on black. None if nothing shows on the material."""
    if not marks:
        return None
    low, high = outline.rings[0].min(0), outline.rings[0].max(0)
    size = _FINER * np.maximum(np.rint((high - low) * LONGEST_SIDE / (high - low).max()), SHORTEST_SIDE).astype(int)
    scale = size / (high - low)
    pixels_from_model = np.column_stack([np.diag(scale), -low * scale - 0.5])

    def placed(lines: Sequence[shapely.Geometry] | np.ndarray) -> list[np.ndarray]:
        runs = (shapely.get_coordinates(line) * scale + pixels_from_model[:, 2] for line in lines)
        return [np.rint(run * 2**_SHIFT).clip(-(2**30), 2**30).astype(np.int32) for run in runs]

    picture = np.zeros(size[::-1], np.uint8)
    cv2.fillPoly(picture, placed([mark.place for mark in marks if mark.filled]), 255, shift=_SHIFT)
    for mark in marks:
        if mark.drawing_from_text is not None:
            write(picture, mark.text, pixels_from_model @ np.vstack([mark.drawing_from_text, (0, 0, 1)]))
        elif isinstance(mark.place, shapely.LineString):
            cv2.polylines(picture, placed([mark.place]), False, 255, _LINE_WIDTH, shift=_SHIFT)
        else:
            rings = placed(shapely.get_rings(shapely.get_parts(mark.place)))
            cv2.fillPoly(picture, rings, 0 if mark.rubs_out else 255, shift=_SHIFT)
    edges = placed(shapely.get_rings(outline.polygon))
    material = cv2.fillPoly(np.zeros_like(picture), edges, 255, shift=_SHIFT)
    shown = picture[material > 0]
    if not shown.size or shown.min() == shown.max():  # paint all over is only the part's colour
        return None
    picture = cv2.resize(picture & material, (size // _FINER).tolist(), interpolation=cv2.INTER_AREA)
    return Face.of("marks", picture, (*low.tolist(), *high.tolist()))
