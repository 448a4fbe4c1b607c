"""Pairs of landmarks, which need not lie on one curve: for parts of which only scattered corners and holes show.

Two landmarks fix a pose. The descriptor is what each looks like from the line between them: the directions of a
corner's arms, or the size and long axis of a hole or an arc.
"""

import numpy as np

from recognition.compiled.kernels import inner_kernel, kernel
from recognition.fragments.cutting import key_points, sum_at
from recognition.fragments.describing import write_frame
from recognition.tracing.sides import colour_at, colour_distance

# A corner has the directions of two arms, a position on the curves, and a length for which the arms run straight.
# A spot has a radius and a skew.
_CORNER = [("arms", complex, 2), ("position", float), ("straight", float)]
LANDMARK = np.dtype([("place", complex), *_CORNER, ("radius", float), ("skew", complex)])
SHARPEST_ARM = 0.25  # radians that an arm may bend and still have a direction
PROBE_OFFSET = 5.0  # pixels
ARM_WEIGHT = 0.3  # makes a degree of error count about as much as in a fragment
SIZE_WEIGHT, SKEW_WEIGHT = 0.6, 0.3
LIKE_COLOURS = 22.0  # grey levels that shading puts between two ends of a part
UNLIKE_ODDS, RAREST = 0.3, 0.02
_GRID = 20  # the picture's colours are sampled at this many places each way


@kernel
def find_corners(sums: np.ndarray, extents: np.ndarray, closed: np.ndarray, window: float) -> np.ndarray:
    """The LANDMARKs of the corners that have straight arms."""
    capacity = int(extents["count"].sum() * 2 / window) + len(extents)
    corners, count = np.zeros(capacity, LANDMARK), 0
    for curve in range(len(extents)):
        origin, size = extents[curve].first, extents[curve].count
        if size < 8 * window:
            continue
        first, last = (origin - size, origin + 2 * size) if closed[curve] else (origin, origin + size)
        for position in key_points(sums, origin, size, closed[curve], window)[:, 0]:
            one, one_length = _arm(sums, position, -window, position - first)
            other, other_length = _arm(sums, position, window, last - position)
            turn = one.conjugate() * other
            if min(one_length, other_length) > 0 and turn.real > -0.9:
                corners[count].place = sum_at(sums, position + 0.5) - sum_at(sums, position - 0.5)
                corners[count].arms[0], corners[count].arms[1] = (one, other) if turn.imag > 0 else (other, one)
                corners[count].position, corners[count].straight = position, np.sqrt(one_length * other_length)
                count += 1
    return corners[:count]


@inner_kernel
def _arm(sums: np.ndarray, position: float, stride: float, available: float) -> tuple[complex, int]:
    """The direction away from a corner, and for how many strides it holds."""
    root = before = direction = 0j
    for strides in range(9):
        middle = position + (strides + 1) * stride
        if (strides + 1.5) * abs(stride) >= available:
            break
        here = (sum_at(sums, middle + abs(stride) / 2) - sum_at(sums, middle - abs(stride) / 2)) * (1 / abs(stride))
        if strides == 0:
            root = here
        else:
            turn = (here - before) * direction.conjugate()
            if strides > 1 and abs(turn.imag) > SHARPEST_ARM * turn.real:
                break
            direction = here - root
        before = here
    held = strides - 1
    return direction * (1 / (abs(direction) + 1e-12)), max(held, 0)


def spots_as_landmarks(spots: np.ndarray) -> np.ndarray:
    landmarks = np.zeros(len(spots), LANDMARK)
    landmarks["place"], landmarks["radius"], landmarks["skew"] = spots["centre"], spots["radius"], spots["skew"]
    return landmarks


@kernel
def side_probes(landmarks: np.ndarray) -> np.ndarray:
    """Points (n, 2, 2) just inside and just outside each corner or spot."""
    probes = np.empty((len(landmarks), 2, 2))
    for row in range(len(landmarks)):
        place, radius, oblong = landmarks[row].place, landmarks[row].radius, abs(landmarks[row].skew)
        if radius:
            sides = place, place + radius * np.sqrt((1 + oblong) / (1 - oblong)) + PROBE_OFFSET
        else:
            between = landmarks[row].arms[0] + landmarks[row].arms[1]
            inward = between * (PROBE_OFFSET / (abs(between) + 1e-9))
            sides = place + 1.5 * inward, place - inward
        for side in range(2):
            probes[row, side, 0], probes[row, side, 1] = sides[side].real, sides[side].imag
    return probes


@kernel
def describe_landmark_pairs(
    landmarks: np.ndarray, ones: np.ndarray, others: np.ndarray, every_way: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Descriptors (n, 8) and frames for pairs of rows. `every_way` gives four each: both orders, and mirrored too."""
    ways = 4 if every_way else 1
    descriptors, frames = np.zeros((ways * len(ones), 8), np.float32), np.zeros((ways * len(ones), 2, 3), np.float32)
    for row in range(len(descriptors)):
        pair, flip = row // ways, -1.0 if row % ways > 1 else 1.0
        one, other = (others[pair], ones[pair]) if row % ways % 2 else (ones[pair], others[pair])
        line = landmarks[other].place - landmarks[one].place
        _describe_end(landmarks, one, line, abs(line), flip, descriptors[row, :4])
        _describe_end(landmarks, other, line, abs(line), flip, descriptors[row, 4:])
        write_frame(line / 2, flip * 0.5j * line, landmarks[one].place + line / 2, 0j, frames[row])
    return descriptors, frames


@inner_kernel
def _describe_end(
    landmarks: np.ndarray, row: int, line: complex, length: float, flip: float, terms: np.ndarray
) -> None:
    if landmarks[row].radius:
        skew = landmarks[row].skew * (line.conjugate() / length) ** 2 * SKEW_WEIGHT
        terms[0], terms[1] = 1, SIZE_WEIGHT * np.sqrt(min(landmarks[row].radius / length, 2))
        terms[2], terms[3] = skew.real, flip * skew.imag
        return
    for number in range(2):
        arm = landmarks[row].arms[number if flip > 0 else 1 - number] * line.conjugate() * (ARM_WEIGHT / length)
        terms[2 * number], terms[2 * number + 1] = arm.real, flip * arm.imag


@kernel
def pair_odds(channels: np.ndarray, probes: np.ndarray, odds: np.ndarray, nearest: float) -> np.ndarray:
    """Roughly the log odds (n, n) above the diagonal, from each one's own and a point on either side (n, 2, 2).

    Landmarks of one part are near each other and share a colour that is rare. This only orders the pairs: a printed
    part's landmarks share no colour, and still get their turn.
    """
    colours, rarity = np.empty((len(probes), 2, 3)), np.empty((len(probes), 2))
    picture = [
        colour_at(channels, (column + 0.5) * channels.shape[2] / _GRID, (row + 0.5) * channels.shape[1] / _GRID)
        for row in range(_GRID)
        for column in range(_GRID)
    ]
    for one in range(len(probes)):
        for side in range(2):
            colour, common = colour_at(channels, probes[one, side, 0], probes[one, side, 1]), 0.0
            for other in picture:
                common += _likeness(colour, other)
            colours[one, side, 0], colours[one, side, 1], colours[one, side, 2] = colour
            rarity[one, side] = 1 / (common / len(picture) + RAREST)
    result = np.full((len(probes), len(probes)), -np.inf)
    for one in range(len(probes)):
        for two in range(one + 1, len(probes)):
            apart = np.hypot(probes[one, 0, 0] - probes[two, 0, 0], probes[one, 0, 1] - probes[two, 0, 1])
            if not nearest < apart < max(channels.shape) / 2:
                continue
            shared = UNLIKE_ODDS
            for sides in range(4):
                a, b = colours[one, sides // 2], colours[two, sides % 2]
                shared = max(shared, rarity[one, sides // 2] * _likeness((a[0], a[1], a[2]), (b[0], b[1], b[2])))
            result[one, two] = odds[one] + odds[two] + np.log(shared / (1 + (5 * apart / max(channels.shape)) ** 2))
    return result


@kernel
def _likeness(one: tuple[float, float, float], other: tuple[float, float, float]) -> float:
    return 1 / (1 + (colour_distance(one, other) / LIKE_COLOURS) ** 2) ** 2
