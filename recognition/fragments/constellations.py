"""Constellations: pairs of closed curves or circular arcs, for parts whose outlines have no key points.

Two spots fix a pose. Their sizes, their distance and their shapes are the descriptor. A spot is also paired with
itself, which finds a plain disc.
"""

import numpy as np

from recognition.compiled.kernels import inner_kernel, kernel
from recognition.fragments.describing import skew_of, unskew, write_frame
from recognition.geometry.rings import resample
from recognition.indexing.kd_tree import BOX_AXES

SPOT = np.dtype([("centre", complex), ("radius", float), ("skew", complex)])  # as `skew_of` gives it; 0 for a circle
SMALLEST_RADIUS = 1.5  # steps
PARTNERS = 8  # each spot is paired with this many of its nearest
ARC_STEPS, LEAST_ARC = 24, 1.4  # the shortest arc, in steps and in radians, that fixes a circle well enough


@kernel
def find_spots(points: np.ndarray, starts: np.ndarray, closed: np.ndarray, step: float) -> np.ndarray:
    """A SPOT for each closed curve that is fairly compact."""
    spots, count = np.zeros(len(closed), SPOT), 0
    for curve in np.flatnonzero(closed):
        ring = resample(points[starts[curve] : starts[curve + 1]], True, 96)
        origin = complex(ring[0, 0], ring[0, 1])
        area, centre, square, variance = 1e-30, 0j, 0j, 0.0
        for index in range(len(ring)):
            a = complex(ring[index - 1, 0], ring[index - 1, 1]) - origin
            b = complex(ring[index, 0], ring[index, 1]) - origin
            part = (a.conjugate() * b).imag / 2
            area, centre, square = area + part, centre + part * (a + b) / 3, square + part * (a * a + a * b + b * b) / 6
            variance += part * (a * a.conjugate() + a * b.conjugate() + b * b.conjugate()).real / 6
        centre, radius = centre * (1 / area), np.sqrt(abs(area) / np.pi)
        variance = variance / area - centre.real**2 - centre.imag**2
        skew = skew_of(square * (1 / area) - centre * centre, variance)
        if radius > SMALLEST_RADIUS * step and 0 < variance < 1.5 * radius**2 and abs(skew) < 0.8:
            spots[count].centre, spots[count].radius, spots[count].skew = origin + centre, radius, skew
            count += 1
    return spots[:count]


@kernel
def find_arcs(points: np.ndarray, extents: np.ndarray, laps: np.ndarray, step: float) -> np.ndarray:
    """Spots for the circles that long stretches of the curves follow: rounded ends, and what is left of discs.

    A curve with `laps` goes on past the end of its extent, as `cut_fragments` lays it.
    """
    spots, count = np.zeros(len(points) // ARC_STEPS + 1, SPOT), 0
    for curve in range(len(extents)):
        begin, last = extents[curve].first, extents[curve].first + extents[curve].count
        limit = last + laps[curve] * extents[curve].count // 2
        while begin < last and begin + ARC_STEPS <= limit:
            length, growth, best = 0, ARC_STEPS, (0j, 0.0)
            while growth >= 4:
                centre, radius = _circle_through(points, begin, min(begin + length + growth, limit), step)
                if radius > 0 and begin + length + growth <= limit:
                    length, growth, best = length + growth, growth * 3 // 2, (centre, radius)
                else:
                    growth = growth // 3 if length else 0
            if length * step > LEAST_ARC * best[1] > 0:
                spots[count].centre, spots[count].radius = best
                count += 1
            begin += max(length, ARC_STEPS // 2)
    return spots[:count]


@inner_kernel
def _circle_through(points: np.ndarray, begin: int, end: int, step: float) -> tuple[complex, float]:
    """The least-squares circle of a stretch, with radius 0 if the stretch strays from it."""
    rows, mean = range(begin, end, 1 + (end - begin) // 24), 0j
    for row in rows:
        mean += complex(points[row, 0], points[row, 1]) * (1 / len(rows))
    square, variance, cubic = 0j, 0.0, 0j
    for row in rows:
        z = complex(points[row, 0], points[row, 1]) - mean
        size = z.real**2 + z.imag**2
        square, variance, cubic = square + z * z, variance + size, cubic + size * z
    determinant = variance**2 - square.real**2 - square.imag**2 + 1e-9 * step**4
    centre = (variance * cubic - square * cubic.conjugate()) * (1 / determinant)
    radius = np.sqrt(centre.real**2 + centre.imag**2 + variance / len(rows))
    for row in rows:
        z = complex(points[row, 0], points[row, 1]) - mean - centre
        if abs(np.sqrt(z.real**2 + z.imag**2) - radius) > step * (0.45 + 0.002 * (end - begin)):
            return 0j, 0.0
    return mean + centre, radius


@kernel
def describe_pairs(spots: np.ndarray, affine: bool, singles: int) -> tuple[np.ndarray, np.ndarray]:
    """Descriptors (four terms, padded) and frames. With `affine`, in the view that makes the larger spot round.

    Only the first `singles` spots are paired with themselves.
    """
    capacity = len(spots) * (PARTNERS + 1)
    descriptors, frames, count = np.zeros((capacity, BOX_AXES), np.float32), np.zeros((capacity, 2, 3), np.float32), 0
    nearest = np.empty((PARTNERS + 1, 2))
    from_left = spots["centre"].copy().real.argsort()
    for place, large in enumerate(from_left):
        centre, radius = spots[large].centre, spots[large].radius
        skew = spots[large].skew * affine
        shrink = np.sqrt(1 - skew.real**2 - skew.imag**2)
        for rank in range(_find_partners(spots, from_left, place, nearest)):
            small = int(nearest[rank, 1])
            if small == large >= singles:
                continue
            offset = unskew(spots[small].centre - centre, skew)
            size = abs(offset) + shrink * (radius + spots[small].radius)
            own = spots[small].skew
            descriptors[count, 0], descriptors[count, 1] = abs(offset) / size, shrink * spots[small].radius / size
            descriptors[count, 2] = 0.5 * abs(spots[large].skew) * (not affine)
            descriptors[count, 3] = 0.3 * abs((own - skew) / (1 - own * skew.conjugate()))
            # Concentric spots leave the turn open, unless the larger has a long axis.
            long_axis = np.sqrt(spots[large].skew + 1e-9)
            heading = offset if abs(offset) > 0.03 * size else long_axis
            axis = heading * (size / abs(heading))
            origin = unskew(centre, skew) + 0.5 * offset * (spots[small].radius / radius)
            write_frame(axis, 1j * axis, origin, skew, frames[count])
            count += 1
    return descriptors[:count], frames[:count]


@kernel
def spot_queries(spots: np.ndarray, affine: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Descriptors, frames and roughly the log odds of a scene's pairs. A pair looks the same turned over."""
    descriptors, frames = describe_pairs(spots, affine, len(spots))
    mirrored, odds = frames.copy(), np.empty(len(frames))
    for row in range(len(frames)):
        mirrored[row, 0, 1], mirrored[row, 1, 1] = -frames[row, 0, 1], -frames[row, 1, 1]
        single = descriptors[row, 0] == 0 and descriptors[row, 1] > 0.499  # fits any round part, so it waits
        nested = 2 * descriptors[row, 0] + descriptors[row, 1] < 1  # a rim and its hole, where two holes may be apart
        odds[row] = np.log(frames[row, 0, 0] ** 2 + frames[row, 1, 0] ** 2 + 1e-9) + 4 * nested - 7 * single
    return np.concatenate((descriptors, descriptors)), np.concatenate((frames, mirrored)), np.concatenate((odds, odds))


@kernel
def _find_partners(spots: np.ndarray, from_left: np.ndarray, place: int, nearest: np.ndarray) -> int:
    """Fill `nearest` with the squared distances and rows of the nearest spots that are no larger, and count them."""
    count, large, left, right = 0, from_left[place], place, place + 1
    while left >= 0 or right < len(spots):
        behind = spots[large].centre.real - spots[from_left[left]].centre.real if left >= 0 else np.inf
        ahead = spots[from_left[right]].centre.real - spots[large].centre.real if right < len(spots) else np.inf
        if count == len(nearest) and min(behind, ahead) ** 2 >= nearest[-1, 0]:
            break
        other = from_left[left if behind <= ahead else right]
        left, right = left - (behind <= ahead), right + (behind > ahead)
        offset = spots[other].centre - spots[large].centre
        square = offset.real**2 + offset.imag**2
        if spots[other].radius > 1.1 * spots[large].radius or (count == len(nearest) and square >= nearest[-1, 0]):
            continue
        rank, count = min(count, len(nearest) - 1), min(count + 1, len(nearest))
        while rank and nearest[rank - 1, 0] > square:
            nearest[rank, 0], nearest[rank, 1] = nearest[rank - 1, 0], nearest[rank - 1, 1]
            rank -= 1
        nearest[rank, 0], nearest[rank, 1] = square, other
    return count
