"""What the colours of a fitted outline's face say: whether it is one thing, and other than the ground."""

import numpy as np

from recognition.compiling import kernel
from recognition.tracing.edges import X, Y
from recognition.tracing.sides import colour_at, colour_distance
from recognition.verification import states as state
from recognition.verification.colours import (
    GROUND,
    likeness,
    nearest_swatch,
    side_colour,
)

BACKDROP_GRID = 8
FACE_CELLS = 44  # across the part: a few fall in the smallest hole that tells two revisions apart
UNLIKE_PART = 0.25
_OFF_FACE, _OWN, _GROUND, _OTHER = range(4)  # the tones of a face's cells


@kernel
def likeness_to_backdrop(
    planes: np.ndarray, pairs: np.ndarray, swatches: np.ndarray, contrast: float
) -> tuple[float, float]:
    """How much of the rest of the picture has the colours of the face, and of what surrounds it.

    A hole, or a gap in a heap, shows the ground and is surrounded by something else.
    """
    left, right, top, bottom = pairs[:, X].min(), pairs[:, X].max(), pairs[:, Y].min(), pairs[:, Y].max()
    like_face, like_surround, count = 0.0, 0.0, 4.0
    for place in range(BACKDROP_GRID**2):
        x = (place % BACKDROP_GRID + 0.5) * planes.shape[2] / BACKDROP_GRID
        y = (place // BACKDROP_GRID + 0.5) * planes.shape[1] / BACKDROP_GRID
        if not (left < x < right and top < y < bottom):
            face, surround = likeness(swatches, contrast, colour_at(planes, x, y))
            like_face, like_surround, count = like_face + face, like_surround + surround, count + 1
    return like_face / count, like_surround / count


@kernel
def colour_measures(
    pairs: np.ndarray, rows: np.ndarray, planes: np.ndarray, swatches: np.ndarray, contrast: float, offset: float
) -> tuple[float, float]:
    """How surely the colours inside the edge are told from those outside, and how fast they change along it."""
    distinct = roughness = 0.0
    chosen = range(1, len(rows), 1 + len(rows) // 64)
    for place in chosen:
        inside = side_colour(planes, pairs, rows[place], -offset)
        distinct += likeness(swatches, contrast, inside)[0]
        roughness += colour_distance(inside, side_colour(planes, pairs, rows[max(place - 3, 0)], -offset))
    return distinct / len(chosen), roughness / len(chosen)


@kernel
def sustained(pairs: np.ndarray, rows: np.ndarray, planes: np.ndarray, offset: float) -> float:
    """How much of the step in colour across the outline keeps its sign for a while. In fine texture it cancels."""
    kept = total = 1e-9
    for start in range(0, len(rows) - 6, max(7, len(rows) // 24)):
        a = b = c = 0.0
        for place in range(start, start + 7):
            inside, outside = (
                side_colour(planes, pairs, rows[place], -offset),
                side_colour(planes, pairs, rows[place], offset),
            )
            a, b, c = a + inside[0] - outside[0], b + inside[1] - outside[1], c + inside[2] - outside[2]
            total += colour_distance(inside, outside)
        kept += np.sqrt(a * a + b * b + c * c)
    return kept / total


@kernel
def face_measures(
    pairs: np.ndarray,
    states: np.ndarray,
    firsts: np.ndarray,
    planes: np.ndarray,
    swatches: np.ndarray,
    contrast: float,
    cover: np.ndarray,
    offset: float,
    radius: float,
) -> tuple[float, float, float, np.ndarray, tuple[int, int]]:
    """The shares of the face that look like part and like ground, its roughness, where ground shows, its islands."""
    cell = max(2 * radius / FACE_CELLS, 1.5)
    left, top = max(pairs[:, X].min(), 0.0), max(pairs[:, Y].min(), 0.0)
    columns = int((min(pairs[:, X].max(), planes.shape[2] - 1.0) - left) / cell) + 1
    lines = int((min(pairs[:, Y].max(), planes.shape[1] - 1.0) - top) / cell) + 1
    crossings = np.zeros((lines, columns), np.bool_)
    for ring in range(len(firsts) - 1):
        for row in range(firsts[ring], firsts[ring + 1]):
            before = row - 1 if row > firsts[ring] else firsts[ring + 1] - 1
            one, other = (pairs[before, Y] - top) / cell, (pairs[row, Y] - top) / cell
            column = max(int(np.ceil((pairs[row, X] - left) / cell)), 0)
            for line in range(max(int(np.ceil(min(one, other))), 0), min(int(np.ceil(max(one, other))), lines)):
                if column < columns:
                    crossings[line, column] ^= True
    xs, ys, openings = pairs[:, X].copy(), pairs[:, Y].copy(), np.empty((lines * columns, 2))
    count, like_part, roughness, opened = 1e-9, 0.0, 0.0, 0
    tones = np.full((lines + 2, columns + 2), _OFF_FACE, np.uint8)
    for line in range(lines):
        inside = False
        for column in range(columns):
            inside ^= crossings[line, column]
            x, y = left + column * cell, top + line * cell
            if not inside or state.is_covered(cover, x, y):
                continue
            colour = colour_at(planes, x, y)
            part, ground = likeness(swatches, contrast, colour)
            if part < 0.5 and state.nearest_square(xs, ys, x, y) < offset**2:
                continue
            count, like_part = count + 1, like_part + part
            tones[line + 1, column + 1] = _OWN if part > UNLIKE_PART else _GROUND if ground > 0.5 else _OTHER
            roughness += min(colour_distance(colour, colour_at(planes, x + 2, y + 2)), contrast)
            if ground > state.SURE_COLOUR and nearest_swatch(swatches, GROUND, colour) < 3 + 0.12 * contrast:
                openings[opened, 0], openings[opened, 1] = x, y
                opened += 1
    return like_part / count, opened / count, roughness / count, openings[:opened], _count_islands(tones)


@kernel
def _count_islands(tones: np.ndarray) -> tuple[int, int]:
    """The patches that the part's own colour surrounds: those like the ground, as holes are, and those like neither.

    A patch that reaches the outline is rather something that lies on the part. `tones` is used up.
    """
    cells, width, queue = tones.ravel(), tones.shape[1], np.empty(tones.size, np.int64)
    holes = blots = 0
    for first in range(len(cells)):
        if cells[first] < _GROUND:
            continue
        queue[0], done, size, ground, surrounded = first, 0, 1, int(cells[first] == _GROUND), True
        cells[first] = _OWN
        while done < size:
            for step in (-1, 1, -width, width):
                near = queue[done] + step
                surrounded &= cells[near] != _OFF_FACE
                if cells[near] >= _GROUND:
                    queue[size], size, ground = near, size + 1, ground + int(cells[near] == _GROUND)
                    cells[near] = _OWN
            done += 1
        if surrounded and size > 1:
            holes, blots = holes + int(3 * ground >= size), blots + int(3 * ground < size)
    return holes, blots
