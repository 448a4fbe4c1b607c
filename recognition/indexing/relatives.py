"""Relatives: views that nearly cover each other in some turn, a view and itself included.

They are found from polar rasters, in which a turn is a shift. A match to one view says where its relatives would lie.
"""

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.geometry.rings import nearest_square
from recognition.indexing.shapes import POLAR_RINGS, POLAR_SPOKES

# Shares of a view's area that may differ.
RELATED, IDENTICAL = 0.16, 0.05
COINCIDENT = 0.016  # outlines this close everywhere, in units of their radius, are the same outline
MOST_RELATIVES, MOST_ALIGNMENTS = 16, 96
# A way to lay a view on a raster: its turn in radians, and the share of the area that then differs.
ALIGNMENT = np.dtype([("view", np.int32), ("turn", float), ("mirrored", bool), ("difference", float)], align=True)
LONGEST_LEAP = 16  # spokes
HARMONICS = 6
_ANGLES = 2 * np.pi / POLAR_SPOKES * np.outer(np.arange(POLAR_SPOKES), np.arange(HARMONICS))
_WAVES = np.exp(1j * _ANGLES).astype(np.complex64).view(np.float32)


def signatures(polar: np.ndarray) -> np.ndarray:
    """What no turn or mirror changes: the sizes of each ring's first harmonics (..., HARMONICS, POLAR_RINGS).

    Harmonic 0 is the ring's material. Where two rings differ by so much in any harmonic, at least so much material
    differs however they are turned.
    """
    flat = polar.reshape(-1, POLAR_SPOKES)
    pieces = [flat[start : start + 10_000] @ _WAVES for start in range(0, len(flat) + 1, 10_000)]
    sizes = np.abs(np.concatenate(pieces).view(np.complex64)).reshape(*polar.shape[:-1], HARMONICS)
    return np.ascontiguousarray(sizes.swapaxes(-1, -2) * np.arange(POLAR_RINGS, dtype=np.float32))


@kernel
def nearest_views(
    areas: np.ndarray, signatures: np.ndarray, begin: int, end: int, wanted: np.ndarray, limit: float
) -> np.ndarray:
    """The views in a range whose signatures allow a difference within `limit`, nearest first. No other is related.

    `areas` (POLAR_RINGS, views) is harmonic 0 by itself, laid out to rule out most views in vector registers.
    """
    totals = np.zeros(end - begin, np.float32)
    for ring in range(POLAR_RINGS):
        some, area = areas[ring, begin:end], wanted[0, ring]
        for number in range(len(totals)):
            totals[number] += abs(some[number] - area)
    views, distances, count = np.empty(MOST_RELATIVES, np.int64), np.empty(MOST_RELATIVES), 0
    allowed = limit * wanted[0].sum()
    for other in range(begin, end):
        if totals[other - begin] > allowed:
            continue
        distance, row = np.float32(0), np.uint64(other)
        for ring in range(wanted.shape[1]):
            least = np.float32(0)
            for harmonic in range(HARMONICS):
                least = max(least, abs(signatures[row, harmonic, ring] - wanted[harmonic, ring]))
            distance += least
        if distance < allowed:
            rank, count = min(count, MOST_RELATIVES - 1), min(count + 1, MOST_RELATIVES)
            while rank and distances[rank - 1] > distance:
                views[rank], distances[rank] = views[rank - 1], distances[rank - 1]
                rank -= 1
            views[rank], distances[rank] = other, distance
            if count == MOST_RELATIVES:
                allowed = distances[-1]
    return views[:count]


@kernel
def alignments(polar: np.ndarray, raster: np.ndarray, others: np.ndarray, limit: float) -> np.ndarray:
    """The best ways to lay views on a raster, as ALIGNMENTs. `polar` holds the rasters of the `others`."""
    found, count = np.empty(len(others) * POLAR_SPOKES * 2, ALIGNMENT), 0
    doubled, area = np.empty((POLAR_RINGS, 2 * POLAR_SPOKES), np.uint8), 1.0
    for ring in range(POLAR_RINGS):
        for spoke in range(POLAR_SPOKES):
            doubled[ring, spoke] = doubled[ring, spoke + POLAR_SPOKES] = raster[ring, spoke]
            area += ring * raster[ring, spoke]
    # A turn by n spokes changes any difference by at most drift[n], so turns near a bad one need no trial.
    drift, differences = np.zeros(LONGEST_LEAP + 1), np.empty(POLAR_SPOKES)
    for turn in range(1, len(drift)):
        drift[turn] = max(_difference(doubled, raster, turn) / area, drift[turn - 1])
    loose = limit + drift[1] / 2  # the best turn may lie between two spokes, which matters with thin spikes
    mirror = np.empty((POLAR_RINGS, POLAR_SPOKES), np.uint8)
    for number, other in enumerate(others):
        for ring in range(POLAR_RINGS):
            mirror[ring, 0] = polar[number, ring, 0]
            for spoke in range(1, POLAR_SPOKES):
                mirror[ring, spoke] = polar[number, ring, np.uint64(POLAR_SPOKES - spoke)]
        for mirrored, laid in enumerate((polar[number], mirror)):
            differences[:], turn = np.inf, 0
            while turn < POLAR_SPOKES:
                differences[turn], leap = _difference(doubled, laid, turn) / area, 1
                while leap < len(drift) and differences[turn] - drift[leap] > loose:
                    leap += 1
                turn += leap
            for turn in range(POLAR_SPOKES):
                if not differences[turn] <= loose:
                    continue
                for side in ((turn - 1) % POLAR_SPOKES, (turn + 1) % POLAR_SPOKES):
                    if differences[side] == np.inf:
                        differences[side] = _difference(doubled, laid, side) / area
                before, here, after = differences[turn - 1], differences[turn], differences[(turn + 1) % POLAR_SPOKES]
                if (here < before and here <= after) or (turn == 0 and before == here == after):
                    # The difference falls and rises like a V, whose tip lies between the spokes.
                    slope = max(before, after) - here + 1e-12
                    shift = 0.5 * (before - after) / slope
                    found[count].view, found[count].turn = other, (turn + shift) * 2 * np.pi / POLAR_SPOKES
                    found[count].mirrored, found[count].difference = mirrored, max(here - 0.5 * abs(shift) * slope, 0)
                    count += found[count].difference <= limit
    return found[:count]


@kernel
def _difference(doubled: np.ndarray, laid: np.ndarray, turn: int) -> float:
    total = 0.0
    for ring in range(POLAR_RINGS - 1, 0, -1):
        part = np.int32(0)
        for spoke in range(laid.shape[1]):
            one, other = doubled[ring, np.uint64(spoke + turn)], laid[ring, spoke]
            part = np.int32(part + np.uint8(max(one, other) - min(one, other)))
        total += ring * part
    return total


def aligning_matrices(rows: np.ndarray) -> np.ndarray:
    """`view_from_relative` (n, 3, 3) in unit coordinates, for ALIGNMENTs."""
    cos, sin, flip = np.cos(rows["turn"]), np.sin(rows["turn"]), 1 - 2 * rows["mirrored"]
    matrices = np.zeros((len(rows), 3, 3))
    matrices[:, 0, 0], matrices[:, 0, 1], matrices[:, 1, 0], matrices[:, 1, 1] = cos, -sin * flip, sin, cos * flip
    matrices[:, 2, 2] = 1
    return matrices


@kernel
def coincide(samples: np.ndarray, others: np.ndarray, samples_from_others: np.ndarray) -> np.ndarray:
    """For each linear map, whether it lays the other samples on the samples and leaves none of those uncovered."""
    same = np.ones(len(samples_from_others), np.bool_)
    xs, ys = samples[:, 0] * np.float32(1 / COINCIDENT), samples[:, 1] * np.float32(1 / COINCIDENT)
    laid_xs, laid_ys = np.empty(len(others), np.float32), np.empty(len(others), np.float32)
    for number, matrix in enumerate(samples_from_others):
        for row in range(len(others)):
            laid_xs[row] = (matrix[0, 0] * others[row, 0] + matrix[0, 1] * others[row, 1]) / COINCIDENT
            laid_ys[row] = (matrix[1, 0] * others[row, 0] + matrix[1, 1] * others[row, 1]) / COINCIDENT
        for from_xs, from_ys, to_xs, to_ys in ((xs, ys, laid_xs, laid_ys), (laid_xs, laid_ys, xs, ys)):
            for row in range(0, len(from_xs), 3):
                if not same[number] or nearest_square(to_xs, to_ys, from_xs[row], from_ys[row]) > 1:
                    same[number] = False
                    break
    return same
