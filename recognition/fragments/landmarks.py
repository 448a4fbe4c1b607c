"""Pairs of landmarks, which need not lie on one curve: for parts of which only scattered corners and holes show.

Two landmarks fix a pose. The descriptor is what each looks like from the line between them: the directions of a
corner's arms, or the size and long axis of a hole or an arc.
"""

import numpy as np

from recognition.compiling import inner_kernel, kernel
from recognition.fragments.cutting import key_points, sum_at
from recognition.fragments.describing import write_frame

# A landmark is a row of complex numbers: its place, and a corner's two arms or a spot's radius and skew.
PLACE, FIRST, SECOND, KIND = range(4)
CORNER, SPOT = 0, 1
SHARPEST_ARM = 0.25  # radians that an arm may bend and still have a direction
PROBE_OFFSET = 5.0  # pixels
ARM_WEIGHT = 0.3  # makes a degree of error count about as much as in a fragment
SIZE_WEIGHT, SKEW_WEIGHT = 0.6, 0.3


@kernel
def find_corners(
    sums: np.ndarray, extents: np.ndarray, closed: np.ndarray, window: float
) -> tuple[np.ndarray, np.ndarray]:
    """Corners with straight arms, and for each its position on the curves and how far the shorter arm runs straight."""
    room = int(extents[:, 1].sum() * 2 / window) + len(extents)
    corners, measures, count = np.zeros((room, 4), np.complex128), np.empty((room, 2)), 0
    for curve in range(len(extents)):
        origin, size = extents[curve, 0], extents[curve, 1]
        if size < 8 * window:
            continue
        first, last = (origin - size, origin + 2 * size) if closed[curve] else (origin, origin + size)
        for position in key_points(sums, origin, size, closed[curve], window)[:, 0]:
            one, one_length = _arm(sums, position, -window, position - first)
            other, other_length = _arm(sums, position, window, last - position)
            turn = one.conjugate() * other
            if min(one_length, other_length) > 0 and turn.real > -0.9:
                corners[count, PLACE] = sum_at(sums, position + 0.5) - sum_at(sums, position - 0.5)
                corners[count, FIRST], corners[count, SECOND] = (one, other) if turn.imag > 0 else (other, one)
                measures[count, 0], measures[count, 1] = position, np.sqrt(one_length * other_length)
                count += 1
    return corners[:count], measures[:count]


@inner_kernel
def _arm(sums: np.ndarray, position: float, stride: float, room: float) -> tuple[complex, int]:
    """The direction away from a corner, and for how many strides it holds."""
    root = before = direction = 0j
    for strides in range(9):
        middle = position + (strides + 1) * stride
        if (strides + 1.5) * abs(stride) >= room:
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


@kernel
def spots_as_landmarks(spots: np.ndarray) -> np.ndarray:
    landmarks = np.empty((len(spots), 4), np.complex128)
    for row in range(len(spots)):
        landmarks[row, PLACE], landmarks[row, KIND] = complex(spots[row, 0], spots[row, 1]), SPOT
        landmarks[row, FIRST], landmarks[row, SECOND] = spots[row, 2], complex(spots[row, 3], spots[row, 4])
    return landmarks


@kernel
def side_probes(landmarks: np.ndarray) -> np.ndarray:
    """Points (n, 2, 2) just inside and just outside each corner or spot."""
    probes = np.empty((len(landmarks), 2, 2))
    for row in range(len(landmarks)):
        place, first, second = landmarks[row, PLACE], landmarks[row, FIRST], landmarks[row, SECOND]
        if landmarks[row, KIND].real == SPOT:
            sides = place, place + first * np.sqrt((1 + abs(second)) / (1 - abs(second))) + PROBE_OFFSET
        else:
            inward = (first + second) * (PROBE_OFFSET / (abs(first + second) + 1e-9))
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
        line = landmarks[other, PLACE] - landmarks[one, PLACE]
        _describe_end(landmarks, one, line, abs(line), flip, descriptors[row, :4])
        _describe_end(landmarks, other, line, abs(line), flip, descriptors[row, 4:])
        write_frame(line / 2, flip * 0.5j * line, landmarks[one, PLACE] + line / 2, 0j, frames[row])
    return descriptors, frames


@inner_kernel
def _describe_end(
    landmarks: np.ndarray, row: int, line: complex, length: float, flip: float, terms: np.ndarray
) -> None:
    if landmarks[row, KIND].real == SPOT:
        skew = landmarks[row, SECOND] * (line.conjugate() / length) ** 2 * SKEW_WEIGHT
        terms[0], terms[1] = 1, SIZE_WEIGHT * np.sqrt(min(landmarks[row, FIRST].real / length, 2))
        terms[2], terms[3] = skew.real, flip * skew.imag
        return
    for number in range(2):
        arm = landmarks[row, FIRST + (number if flip > 0 else 1 - number)] * line.conjugate() * (ARM_WEIGHT / length)
        terms[2 * number], terms[2 * number + 1] = arm.real, flip * arm.imag
