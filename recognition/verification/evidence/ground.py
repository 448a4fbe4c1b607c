"""Figure and ground: whether a fitted outline encloses a whole object that stands clear of the table.

The colours right beside an edge are often those of a wall, a shadow or a drawn line. So the table's are learnt further
out, and a spot is ground if its colour is common there.
"""

from typing import NamedTuple

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.tracing.edges import CHROMA_WEIGHT, NX, NY, STRENGTH, Edges, X, Y
from recognition.tracing.sides import colour_at, colour_distance
from recognition.verification.correspondences import Correspondences
from recognition.verification.evidence.occlusion import CORNER, COVERED, OUTSIDE, Placed, is_covered

SWATCHES, PROBES, BACKDROP_GRID = 64, 96, 6
RARE = 0.3  # a colour that is so much less common than the usual one has even odds of being ground
DEEPEST_SHADE = 0.3  # of the ground's brightness
SAME_TONE = 15.0  # grey levels
Colour = tuple[float, float, float]


class Ground(NamedTuple):
    """A kernel density of the table's colours."""

    swatches: np.ndarray  # (channel, SWATCHES), in bandwidths
    luma_width: float
    chroma_width: float
    brightness: float  # the median
    usual: float  # the median density at the swatches


@kernel
def _patch(channels: np.ndarray, x: float, y: float, spread: float) -> Colour:
    """The mean of four pixels round a point, which evens out a weave."""
    a = b = c = 0.0
    for dx, dy in ((1.0, 0.4), (-0.4, 1.0), (-1.0, -0.4), (0.4, -1.0)):
        colour = colour_at(channels, x + spread * dx, y + spread * dy)
        a, b, c = a + colour[0], b + colour[1], c + colour[2]
    return a / 4, b / 4, c / 4


@kernel
def _beside(channels: np.ndarray, pairs: Correspondences, row: int, offset: float, spread: float) -> Colour:
    return _patch(channels, pairs[row, X] + offset * pairs[row, NX], pairs[row, Y] + offset * pairs[row, NY], spread)


@kernel
def _median(values: np.ndarray) -> float:
    median = np.float32(-np.inf)
    for value in values:
        below = 0
        for row in range(len(values)):
            below += values[row] < value
        median = max(median, value) if 2 * below <= len(values) else median
    return float(median)


@kernel
def _density(swatches: np.ndarray, a: float, b: float, c: float) -> float:
    total, luma, red, blue = np.float32(0), np.float32(a), np.float32(b), np.float32(c)
    for number in range(swatches.shape[1]):
        square = (swatches[0, number] - luma) ** 2 + (swatches[1, number] - red) ** 2
        near = np.float32(1) / (np.float32(1) + square + (swatches[2, number] - blue) ** 2)
        total += near * near
    return float(total) / SWATCHES


@kernel
def _spots_around(placed: Placed) -> np.ndarray:
    """Half of them follow the rim at a distance, and half lie on a circle round it."""
    pairs, rim, half = placed.pairs, placed.ring_starts[1], SWATCHES // 2
    spots, x, y = np.empty((SWATCHES, 2)), pairs[:rim, X].mean(), pairs[:rim, Y].mean()
    for number in range(half):
        row, distance, turn = number * rim // half, 0.3 * placed.radius + 8, 2 * np.pi * number / half
        spots[number, X] = pairs[row, X] + distance * pairs[row, NX]
        spots[number, Y] = pairs[row, Y] + distance * pairs[row, NY]
        spots[half + number, X] = x + (1.6 * placed.radius + 8) * np.cos(turn)
        spots[half + number, Y] = y + (1.6 * placed.radius + 8) * np.sin(turn)
    return spots


@kernel
def _off_the_parts(spots: np.ndarray, cover: np.ndarray) -> np.ndarray:
    """As many again, from among those that no found part covers, if there are some."""
    free = np.flatnonzero(np.array([not is_covered(cover, x, y) for x, y in spots]))
    return spots[free[np.arange(SWATCHES) * len(free) // SWATCHES]] if len(free) > SWATCHES // 8 else spots


@kernel
def _learn_ground(channels: np.ndarray, spots: np.ndarray, spread: float) -> Ground:
    swatches, changes = np.empty((3, SWATCHES), np.float32), np.empty((2, SWATCHES), np.float32)
    for number in range(SWATCHES):
        colour = _patch(channels, spots[number, X], spots[number, Y], spread)
        swatches[0, number], swatches[1, number], swatches[2, number] = colour
    for number in range(SWATCHES):
        red, blue = swatches[1, number] - swatches[1, number - 1], swatches[2, number] - swatches[2, number - 1]
        changes[0, number] = abs(swatches[0, number] - swatches[0, number - 1])
        changes[1, number] = np.sqrt(red * red + blue * blue)
    brightness = _median(swatches[0])
    luma_width, chroma_width = 3 + 0.04 * brightness + 2 * _median(changes[0]), 3 + 1.5 * _median(changes[1])
    for number in range(SWATCHES):
        for channel in range(3):
            swatches[channel, number] /= chroma_width if channel else luma_width
    for number in range(SWATCHES):
        changes[0, number] = _density(swatches, swatches[0, number], swatches[1, number], swatches[2, number])
    return Ground(swatches, luma_width, chroma_width, brightness, _median(changes[0]))


@kernel
def _is_ground(ground: Ground, colour: Colour) -> float:
    """From 0 to 1."""
    a, b, c = colour[0] / ground.luma_width, colour[1] / ground.chroma_width, colour[2] / ground.chroma_width
    square = (_density(ground.swatches, a, b, c) / ground.usual) ** 2
    return min(square * (1 + RARE**2) / (square + RARE**2), 1.0)


@kernel
def _is_shaded_ground(ground: Ground, colour: Colour) -> float:
    """Whether it would be ground in more light."""
    gain = min(max(ground.brightness / (colour[0] + 1e-3), 1.0), 1 / DEEPEST_SHADE)
    grey = 128 * CHROMA_WEIGHT if colour[1] else 0.0
    return _is_ground(ground, (gain * colour[0], grey + gain * (colour[1] - grey), grey + gain * (colour[2] - grey)))


@kernel
def note_ground(
    of: np.void,
    placed: Placed,
    width: float,
    leverage: np.ndarray,
    channels: np.ndarray,
    edges: Edges,
    offset: float,
    strength: float,
    cover: np.ndarray,
    beneath: np.ndarray,
) -> np.ndarray:
    """Where the table shows, inside the outline and round it. Returns the colour in its holes, if any are seen.

    `width` is its mean one, `offset` clears the edges' blur, `strength` is their typical one, and
    `beneath` is as in a `Table`.
    """
    spots, spread = _off_the_parts(_spots_around(placed), cover), min(0.12 * width, 2.5)
    ground = _learn_ground(channels, spots, spread)
    of["ground spread"], of["ground share"] = np.log(ground.luma_width * ground.chroma_width), ground.usual
    of["clutter"] = _share_near_edges(spots, edges, 0.3 * strength)
    face = _note_rim(of, placed, width, leverage, channels, ground, offset, spread, cover, beneath)
    of["ground is table"], of["face is table"] = _shares_of_picture(ground, face, channels, spread)
    return _note_holes(of, placed, channels, ground, spread)


@kernel
def _share_near_edges(spots: np.ndarray, edges: Edges, least: float) -> float:
    (height, width), count, tried = edges.edge_at.shape, 0, 1.0
    for x, y in spots:
        if 3 <= x < width - 3 and 3 <= y < height - 3:
            strongest = np.float32(0)
            for step in range(-3, 4):
                for edge in (edges.edge_at[int(y), int(x) + step], edges.edge_at[int(y) + step, int(x)]):
                    strongest = max(strongest, edges.table[edge, STRENGTH]) if edge >= 0 else strongest
            count, tried = count + int(strongest > least), tried + 1
    return count / tried


@kernel
def _shares_of_picture(ground: Ground, face: float, channels: np.ndarray, spread: float) -> tuple[float, float]:
    """That which is ground, and that which is also about as bright as the `face`.

    What lies round a piece of a larger object is that object, and is rare elsewhere.
    """
    total = alike = 0.0
    for place in range(BACKDROP_GRID**2):
        x = (place % BACKDROP_GRID + 0.5) * channels.shape[2] / BACKDROP_GRID
        y = (place // BACKDROP_GRID + 0.5) * channels.shape[1] / BACKDROP_GRID
        colour = _patch(channels, x, y, spread)
        is_ground, unlike = _is_ground(ground, colour), (colour[0] - face) / (SAME_TONE + 0.15 * face)
        total, alike = total + is_ground, alike + is_ground / (1 + unlike**4)
    return total / BACKDROP_GRID**2, alike / BACKDROP_GRID**2


@kernel
def _note_rim(
    of: np.void,
    placed: Placed,
    width: float,
    leverage: np.ndarray,
    channels: np.ndarray,
    ground: Ground,
    offset: float,
    spread: float,
    cover: np.ndarray,
    beneath: np.ndarray,
) -> float:
    """Returns the face's mean brightness."""
    pairs, states, ring_starts, _, radius = placed
    depth, stride = max(0.3 * width, 1.5), 1 + ring_starts[1] // PROBES
    near, far = offset + spread + 0.03 * radius, offset + spread + 0.12 * radius + 3
    count = weights = brightness = 1e-9
    face = within = hollow = bare = bare_pins = clear = wide = shaded = attached = attached_pins = joined = 0.0
    for row in range(0, ring_starts[1], stride):
        if states[row] == OUTSIDE:
            continue
        count, weights, gap = count + 1, weights + leverage[row], states[row] > CORNER
        inside = _beside(channels, pairs, row, -depth, spread)
        outside, further = _beside(channels, pairs, row, near, spread), _beside(channels, pairs, row, far, spread)
        empty, open_near, open_far = (
            _is_ground(ground, inside),
            _is_ground(ground, outside),
            _is_ground(ground, further),
        )
        x, y, nx, ny = pairs[row, X], pairs[row, Y], pairs[row, NX], pairs[row, NY]
        covered, neighbour = (
            is_covered(cover, x - depth * nx, y - depth * ny),
            is_covered(cover, x + far * nx, y + far * ny),
        )
        brightness += inside[0]
        face, within, hollow = face + empty, within + covered, hollow + _is_any_of(beneath, inside)
        clear, wide = clear + max(open_near, neighbour), wide + max(open_far, neighbour)
        shaded += max(open_near, _is_shaded_ground(ground, outside), neighbour)
        if gap and states[row] != COVERED:
            bare, bare_pins = bare + empty * open_near, bare_pins + leverage[row] * empty * open_near
        if not neighbour:
            alike = 1 / (1 + (colour_distance(inside, outside) / SAME_TONE) ** 2)
            goes_on = alike * (1 - open_near) * (1 - empty)
            attached, joined = attached + goes_on * gap, joined + goes_on * (not gap)
            attached_pins += leverage[row] * (1 - open_near) * (1 - open_far)
    of["face is ground"], of["within"], of["face like holes"] = face / count, within / count, hollow / count
    of["clear"], of["widely clear"], of["clear or shaded"] = clear / count, wide / count, shaded / count
    of["bare"], of["bare pins"] = np.sqrt(bare / count), np.sqrt(bare_pins / weights)
    of["goes on"], of["joined"] = np.sqrt(attached / count), np.sqrt(joined / count)
    of["crowded pins"] = np.sqrt(attached_pins / weights)
    return brightness / count


@kernel
def _is_any_of(tones: np.ndarray, colour: Colour) -> float:
    nearest = 1e9
    for a, b, c in tones:
        nearest = min(nearest, colour_distance((a, b, c), colour))
    return 1 / (1 + (nearest / SAME_TONE) ** 4)


@kernel
def _note_holes(of: np.void, placed: Placed, channels: np.ndarray, ground: Ground, spread: float) -> np.ndarray:
    """A hole shows the table, perhaps in shade. The ring on a coin shows more coin."""
    pairs, states, ring_starts, spacing, _ = placed
    tone, stride = np.zeros((1, 3)), 1 + len(pairs) // PROBES
    seen = open_ = blocked = 0.0
    for ring in range(1, len(ring_starts) - 1):
        depth = min(0.1 * spacing * (ring_starts[ring + 1] - ring_starts[ring]), 0.25 * placed.radius)
        for row in range(ring_starts[ring], ring_starts[ring + 1], stride):
            if states[row] == OUTSIDE or states[row] == COVERED:
                continue
            colour = _beside(channels, pairs, row, depth, min(spread, 0.3 * depth))
            shows = _is_ground(ground, colour)
            blocked += 1 - max(shows, _is_shaded_ground(ground, colour))
            if states[row] <= CORNER:
                seen, open_ = seen + 1, open_ + shows
                for channel in range(3):
                    tone[0, channel] += (colour[channel] - tone[0, channel]) / seen
    of["holes open"], of["holes blocked"] = np.sqrt(open_ * stride / len(pairs)), np.sqrt(blocked * stride / len(pairs))
    return tone[: int(seen >= 3)]
