"""Pairs of landmarks, which need not lie on one curve: for parts of which only scattered corners and holes show.

Two landmarks fix a pose. The descriptor is what each looks like from the line between them: the directions of a
corner's arms, or the size of a hole.
"""

import numpy as np

from recognition.compiling import kernel
from recognition.fragments.cutting import key_points, sum_at
from recognition.fragments.describing import write_frame

# A landmark is a row of complex numbers: its place, and a corner's two arms or a spot's radius and oblongness.
PLACE, FIRST, SECOND, KIND = range(4)
CORNER, SPOT = 0, 1
SHARPEST_ARM = 0.25  # radians that an arm may bend and still have a direction
ARM_WEIGHT = 0.3  # makes a degree of error count about as much as in a fragment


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


@kernel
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


def spots_as_landmarks(spots: np.ndarray) -> np.ndarray:
    return np.column_stack([spots[:, 0] + 1j * spots[:, 1], spots[:, 2], spots[:, 5], np.full(len(spots), SPOT)])


@kernel
def describe_landmark_pairs(
    landmarks: np.ndarray, nearest: float, furthest: float, every_way: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Descriptors (n, 8), frames and the two rows of each pair; `every_way`, in both orders and mirrored too."""
    room = 2 * len(landmarks) ** 2
    descriptors, frames = np.zeros((room, 8), np.float32), np.zeros((room, 2, 3), np.float32)
    rows, count = np.empty((room, 2), np.int64), 0
    for one in range(len(landmarks)):
        for other in range(0 if every_way else one + 1, len(landmarks)):
            line = landmarks[other, PLACE] - landmarks[one, PLACE]
            length = abs(line)
            if not nearest < length < furthest or (landmarks[one, KIND] * landmarks[other, KIND]).real == SPOT:
                continue
            for flip in (1.0, -1.0):
                for offset, row in ((0, one + 0), (4, other + 0)):
                    _describe_end(landmarks, row, line, length, flip, descriptors[count, offset : offset + 4])
                write_frame(line / 2, flip * 0.5j * line, landmarks[one, PLACE] + line / 2, 0j, frames[count])
                rows[count, 0], rows[count, 1] = one, other
                count += 1
                if not every_way:
                    break
    return descriptors[:count], frames[:count], rows[:count]


@kernel
def _describe_end(
    landmarks: np.ndarray, row: int, line: complex, length: float, flip: float, terms: np.ndarray
) -> None:
    if landmarks[row, KIND].real == SPOT:
        terms[0], terms[1], terms[2] = 1, min(landmarks[row, FIRST].real / length, 1), 0.3 * landmarks[row, SECOND].real
        return
    for number in range(2):
        arm = landmarks[row, FIRST + (number if flip > 0 else 1 - number)] * line.conjugate() * (ARM_WEIGHT / length)
        terms[2 * number], terms[2 * number + 1] = arm.real, flip * arm.imag
