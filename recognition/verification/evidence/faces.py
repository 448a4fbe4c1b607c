"""What the colours of a fitted outline's face say: whether it is one thing, and other than the ground."""

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.geometry.cores import encloses
from recognition.geometry.rings import nearest_square
from recognition.tracing.edges import NX, NY, X, Y
from recognition.tracing.sides import colour_at, colour_distance
from recognition.verification.correspondences import Correspondences
from recognition.verification.evidence.colours import (
    GROUND,
    PART,
    Colours,
    likeness,
    nearest_swatch,
    scatter,
    side_colour,
)
from recognition.verification.evidence.occlusion import SURE_COLOUR, Placed, is_covered

BACKDROP_GRID = 8
FACE_CELLS = 44  # across the part: a few fall in the smallest hole that tells two revisions apart
UNLIKE_PART = 0.25
_OFF_FACE, _OWN, _GROUND, _OTHER = range(4)  # the tones of a face's cells


@kernel
def note_backdrop(of: np.void, pairs: Correspondences, colours: Colours) -> None:
    """How much of the rest of the picture has the colours of the face, and of what surrounds it.

    A hole, or a gap in a heap, shows the ground and is surrounded by something else.
    """
    channels, swatches, contrast, _ = colours
    left, right, top, bottom = pairs[:, X].min(), pairs[:, X].max(), pairs[:, Y].min(), pairs[:, Y].max()
    like_face, like_surround, count = 0.0, 0.0, 4.0
    for place in range(BACKDROP_GRID**2):
        x = (place % BACKDROP_GRID + 0.5) * channels.shape[2] / BACKDROP_GRID
        y = (place // BACKDROP_GRID + 0.5) * channels.shape[1] / BACKDROP_GRID
        if not (left < x < right and top < y < bottom):
            face, surround = likeness(swatches, contrast, colour_at(channels, x, y))
            like_face, like_surround, count = like_face + face, like_surround + surround, count + 1
    of["face like backdrop"], of["ground like backdrop"] = like_face / count, like_surround / count


@kernel
def note_rim_colours(of: np.void, pairs: Correspondences, inliers: np.ndarray, colours: Colours) -> None:
    """How surely the colours inside the edge are told from those outside, and how fast they change along it."""
    channels, swatches, contrast, offset = colours
    distinct = roughness = 0.0
    chosen = range(1, len(inliers), 1 + len(inliers) // 64)
    for place in chosen:
        inside = side_colour(channels, pairs, inliers[place], -offset)
        distinct += likeness(swatches, contrast, inside)[0]
        roughness += colour_distance(inside, side_colour(channels, pairs, inliers[max(place - 3, 0)], -offset))
    of["distinct"], of["part roughness"] = distinct / len(chosen), _relative(roughness / len(chosen), contrast)
    of["part scatter"] = _relative(scatter(swatches, PART), contrast)
    of["ground scatter"] = _relative(scatter(swatches, GROUND), contrast)


@kernel
def _relative(change: float, contrast: float) -> float:
    return np.log(change / (contrast + 1) + 0.03)


@kernel
def sustained(pairs: Correspondences, inliers: np.ndarray, channels: np.ndarray, offset: float) -> float:
    """How much of the step in colour across the outline keeps its sign for a while. In fine texture it cancels."""
    kept = total = 1e-9
    for start in range(0, len(inliers) - 6, max(7, len(inliers) // 24)):
        a = b = c = 0.0
        for place in range(start, start + 7):
            inside = side_colour(channels, pairs, inliers[place], -offset)
            outside = side_colour(channels, pairs, inliers[place], offset)
            a, b, c = a + inside[0] - outside[0], b + inside[1] - outside[1], c + inside[2] - outside[2]
            total += colour_distance(inside, outside)
        kept += np.sqrt(a * a + b * b + c * c)
    return kept / total


@kernel
def likeness_to_a_shadow(rim: Correspondences, channels: np.ndarray, offset: float) -> float:
    """A shadow or a wall is darker than all round it, and has its object on one side and the table on the other."""
    moments, total, facing = np.zeros(3, np.complex128), np.zeros(3), 0j
    count = darker = contrast = 1e-9
    for row in range(0, len(rim), 1 + len(rim) // 48):
        normal, x, y = complex(rim[row, NX], rim[row, NY]), rim[row, X], rim[row, Y]
        inside = colour_at(channels, x - 0.5 * offset * normal.real, y - 0.5 * offset * normal.imag)
        outside = colour_at(channels, x + offset * normal.real, y + offset * normal.imag)
        count, darker, facing = count + 1, darker + (inside[0] < outside[0]), facing + normal
        contrast += colour_distance(inside, outside) + 2
        for channel, value in enumerate(outside):
            moments[channel] += value * normal
            total[channel] += value
    lopsided = np.sqrt((np.abs(moments - total * (facing / count)) ** 2).sum()) / contrast
    return min(lopsided, 0.5) * (darker / count) ** 4


@kernel
def note_face(of: np.void, placed: Placed, colours: Colours, cover: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """The shares of the face like part and like ground, its roughness and its islands. Returns where ground shows."""
    (pairs, _, ring_starts, _, radius), (channels, swatches, contrast, offset) = placed, colours
    cell = max(2 * radius / FACE_CELLS, 1.5)
    left, top = max(pairs[:, X].min(), 0.0), max(pairs[:, Y].min(), 0.0)
    columns = int((min(pairs[:, X].max(), channels.shape[2] - 1.0) - left) / cell) + 1
    lines = int((min(pairs[:, Y].max(), channels.shape[1] - 1.0) - top) / cell) + 1
    crossings = np.zeros((lines, columns), np.bool_)
    for ring in range(len(ring_starts) - 1):
        for row in range(ring_starts[ring], ring_starts[ring + 1]):
            before = row - 1 if row > ring_starts[ring] else ring_starts[ring + 1] - 1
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
            if not (encloses(sides, x, y) if len(sides) else inside) or is_covered(cover, x, y):
                continue
            colour = colour_at(channels, x, y)
            part, ground = likeness(swatches, contrast, colour)
            if part < 0.5 and nearest_square(xs, ys, x, y) < offset**2:
                continue
            count, like_part = count + 1, like_part + part
            tones[line + 1, column + 1] = _OWN if part > UNLIKE_PART else _GROUND if ground > 0.5 else _OTHER
            roughness += min(colour_distance(colour, colour_at(channels, x + 2, y + 2)), contrast)
            if ground > SURE_COLOUR and nearest_swatch(swatches, GROUND, colour) < 3 + 0.12 * contrast:
                openings[opened, 0], openings[opened, 1] = x, y
                opened += 1
    holes, blots = _count_islands(tones)
    of["face like part"], of["face like ground"] = like_part / count, np.sqrt(opened / count)
    of["face roughness"] = _relative(roughness / count, contrast)
    of["extra holes"], of["blots"] = np.log1p(holes), np.log1p(blots)
    return openings[:opened]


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
