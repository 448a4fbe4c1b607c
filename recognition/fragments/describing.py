"""A fragment's descriptor, and the frame that puts it in standard position.

The fragment is centred, scaled to unit variance and turned so that its first cosine coefficient points along x. The
next six coefficients are the descriptor, so that distance between descriptors is root mean square distance between
fragments. Mirroring a fragment or reversing it only changes signs, so one of its four forms is stored.
"""

import numpy as np

from recognition.compiled.kernels import inner_kernel, kernel
from recognition.fragments.cutting import sum_at

POINTS, SIZE = 16, 12
_COSINES = np.sqrt(2) / POINTS * np.cos(np.pi * np.outer(np.arange(1, 8), np.arange(POINTS) + 0.5) / POINTS)
# The four forms, as the signs of the standard position's axes: as it is, mirrored, reversed, and both.
AXIS_SIGNS = np.array([[1.0, 1.0], [1.0, -1.0], [-1.0, -1.0], [-1.0, 1.0]])
FORM_SIGNS = np.tile(np.array([[1, 1, 1, 1], [1, -1, 1, -1], [-1, -1, 1, 1], [-1, 1, 1, -1]], np.float32), 3)
BULGE, SWERVE = 1, 3  # the two largest terms, which are never negative in the stored form
# Whitening a fragment thinner than this would magnify its noise more than its shape.
THINNEST = 0.09
# Shares of the variance in the first coefficient: with less there is no clear direction, and with more no shape.
# A straight line has 0.986.
TANGLED, STRAIGHT = 0.06, 0.984


@kernel
def describe(sums: np.ndarray, fragments: np.ndarray, affine: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Descriptors (n, 12), frames `curve_from_standard` (n, 2, 3), and which fragments have any.

    With `affine`, each fragment is first whitened, which undoes a slanted view.
    """
    descriptors, frames = np.zeros((len(fragments), SIZE), np.float32), np.zeros((len(fragments), 2, 3), np.float32)
    usable, lengths = np.zeros(len(fragments), np.bool_), np.empty(3 * POINTS - 1)
    points, dense = np.empty(POINTS, np.complex128), np.empty(3 * POINTS, np.complex128)
    for row in range(len(fragments)):
        skew = 0j
        if affine:
            _stretch_means(sums, fragments[row].begin, fragments[row].end, dense)
            skew = _whiten(dense, lengths, points)
            if abs(skew) > (1 - THINNEST) / (1 + THINNEST):
                continue
        else:
            _stretch_means(sums, fragments[row].begin, fragments[row].end, points)
        usable[row] = _standardise(points, skew, descriptors[row], frames[row])
    return descriptors, frames, usable


@kernel
def fragment_queries(
    sums: np.ndarray, fragments: np.ndarray, odds: np.ndarray, explained: np.ndarray, fewest_spans: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Descriptors, frames and log odds of the usable fragments; whitened if they must have `fewest_spans`.

    `explained` holds a few flags for each fragment. One with two of them set is passed over.
    """
    flags, rows, count = len(explained) // len(fragments), np.empty(len(fragments), np.int64), 0
    for row in range(len(fragments)):
        if fragments[row].spans >= fewest_spans and explained[row * flags : (row + 1) * flags].sum() < 2:
            rows[count] = row
            count += 1
    descriptors, frames, usable = describe(sums, fragments[rows[:count]], fewest_spans > 0)
    odds = odds[rows[:count]]
    for row in range(count):
        # A fragment with fine features seldom finds a neighbour by chance.
        fine = 1e-3
        for term in range(4, SIZE):
            fine += descriptors[row, term] ** 2
        odds[row] += 1.5 * np.log(fine)
    return descriptors[usable], frames[usable], odds[usable]


@kernel
def _stretch_means(sums: np.ndarray, begin: float, end: float, means: np.ndarray) -> None:
    width, before = (end - begin) / len(means), sum_at(sums, begin)
    for index in range(len(means)):
        after = sum_at(sums, begin + (index + 1) * width)
        means[index], before = (after - before) * (1 / width), after


@kernel
def unskew(point: complex, skew: complex) -> complex:
    """Any affine map is a similarity after z - skew * conj(z), for some |skew| < 1."""
    return point - skew * point.conjugate()


@kernel
def skew_of(square: complex, variance: float) -> complex:
    """The skew whose removal makes a cloud round, from the means of z * z and |z|^2 about its centre."""
    return square * (1 / (variance + np.sqrt(max(variance**2 - square.real**2 - square.imag**2, 0)) + 1e-30))


@inner_kernel
def _whiten(dense: np.ndarray, lengths: np.ndarray, points: np.ndarray) -> complex:
    """Find the skew that makes the fragment round, and fill `points` at even steps of the unskewed curve.

    Lengths depend on the skew and the skew on the lengths, but three rounds settle both. `lengths` is scratch.
    """
    skew, origin, total = 0j, dense[0], 0.0
    for attempt in range(4):
        total, centre, square, variance = 1e-30, 0j, 0j, 0.0
        for index in range(len(lengths)):
            side = unskew(dense[index + 1] - dense[index], skew)
            length, middle = np.sqrt(side.real**2 + side.imag**2), 0.5 * (dense[index + 1] + dense[index]) - origin
            lengths[index], total, centre = length, total + length, centre + length * middle
            square, variance = square + length * middle * middle, variance + length * (middle.real**2 + middle.imag**2)
        if attempt < 3:
            centre *= 1 / total
            skew = skew_of(square * (1 / total) - centre * centre, variance / total - centre.real**2 - centre.imag**2)
    index, passed = 0, 0.0
    for point in range(len(points)):
        goal = (point + 0.5) * total / len(points)
        while index < len(lengths) - 1 and passed + lengths[index] < goal:
            passed, index = passed + lengths[index], index + 1
        share = (goal - passed) / (lengths[index] + 1e-30)
        points[point] = unskew(dense[index] + share * (dense[index + 1] - dense[index]), skew)
    return skew


@inner_kernel
def _standardise(points: np.ndarray, skew: complex, descriptor: np.ndarray, frame: np.ndarray) -> bool:
    centre, variance, chord = 0j, 0.0, 0j
    for index in range(POINTS):
        centre += points[index] * (1 / POINTS)
    for index in range(POINTS):
        points[index] -= centre
        variance += (points[index].real ** 2 + points[index].imag ** 2) / POINTS
        chord += _COSINES[0, index] * points[index]
    chord_square = chord.real**2 + chord.imag**2
    if not TANGLED * variance < chord_square < STRAIGHT * variance:
        return False
    axis = chord * np.sqrt(variance / chord_square)
    for term in range(SIZE // 2):
        coefficient = 0j
        for index in range(POINTS):
            coefficient += _COSINES[term + 1, index] * points[index]
        coefficient *= axis.conjugate() * (1 / variance)
        descriptor[2 * term], descriptor[2 * term + 1] = coefficient.real, coefficient.imag
    for form in range(4):
        if descriptor[BULGE] * FORM_SIGNS[form, BULGE] >= 0 and descriptor[SWERVE] * FORM_SIGNS[form, SWERVE] >= 0:
            for term in range(SIZE):
                descriptor[term] *= FORM_SIGNS[form, term]
            write_frame(AXIS_SIGNS[form, 0] * axis, AXIS_SIGNS[form, 1] * 1j * axis, centre, skew, frame)
            break
    return True


@kernel
def write_frame(x_axis: complex, y_axis: complex, origin: complex, skew: complex, frame: np.ndarray) -> None:
    """A 2x3 matrix from its columns as they lie in the unskewed plane."""
    for column, value in enumerate((x_axis, y_axis, origin)):
        skewed = unskew(value, -skew) * (1 / (1 - skew.real**2 - skew.imag**2))
        frame[0, column], frame[1, column] = skewed.real, skewed.imag
