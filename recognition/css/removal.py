"""Section 6: the contours of a scene, and what is left of one when the recognised parts are removed."""

from typing import TYPE_CHECKING

import numpy as np

from recognition.css.scale_space import Contour
from recognition.css.segments import clockwise
from recognition.proposing import Search

if TYPE_CHECKING:
    from recognition.tracing.scenes import TracedScene

SHORTEST_CONTOUR = 60  # points about a pixel apart: half the outline of a part 40 pixels across
SHORTEST_REMOVAL = 12  # fewer explained points in a row are another part's outline crossing this one
MOST_CONTOURS = 150  # on textured ground, those that rank lower are texture
MOST_POINTS = 100_000  # about the outlines of 60 large parts in 12 megapixels


def scene_contours(scene: "TracedScene") -> list[Contour]:
    curves = scene.curves.first(MOST_POINTS)
    numbers = np.flatnonzero(np.diff(curves.starts) >= SHORTEST_CONTOUR)[:MOST_CONTOURS]
    return [clockwise(Contour(curves[number], bool(curves.closed[number]))) for number in numbers]


def remainder(contour: Contour, search: Search) -> list[Contour] | None:
    """The open pieces between the stretches that recognised parts explain, or None if there are no such stretches."""
    points, explained = contour.points, search.explained(contour.points)
    if not explained.any():
        return None
    if contour.closed:
        start = int((explained & ~np.roll(explained, 1)).argmax())
        points, explained = np.roll(points, -start, axis=0), np.roll(explained, -start)
    runs = np.flatnonzero(np.diff(explained, prepend=False, append=False)).reshape(-1, 2)
    runs = runs[runs[:, 1] - runs[:, 0] >= SHORTEST_REMOVAL]
    if not len(runs):
        return None
    pieces = np.split(points, runs.ravel())[::2]
    if contour.closed:
        pieces = [*pieces[1:-1], np.vstack([pieces[-1], pieces[0]])]
    return [Contour(piece, closed=False) for piece in pieces if len(piece) >= SHORTEST_CONTOUR]
