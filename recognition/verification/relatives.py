"""Relatives: views that nearly cover each other in some turn, a view and itself included.

They are found from polar rasters, in which a turn is a shift. A match to one view says where its relatives would lie.
"""

import numpy as np

from recognition.compiling import kernel
from recognition.verification.shapes import POLAR_RINGS, POLAR_SPOKES
from recognition.verification.states import nearest_square

# Shares of a view's area that may differ.
RELATED, IDENTICAL = 0.16, 0.05
COINCIDENT = 0.016  # outlines this close everywhere, in units of their radius, are the same outline
MOST_RELATIVES, MOST_ALIGNMENTS = 16, 96
VIEW, TURN, MIRRORED, DIFFERENCE = range(4)


def ring_areas(polar: np.ndarray) -> np.ndarray:
    """The material in each ring (views, POLAR_RINGS), which no turn changes."""
    return (polar.sum(-1, dtype=np.int32) * np.arange(POLAR_RINGS)).astype(np.float32)


@kernel
def nearest_views(areas: np.ndarray, wanted: np.ndarray, limit: float) -> np.ndarray:
    """The views whose rings hold about as much material, nearest first. No other can be related."""
    differences = np.empty(len(areas), np.float32)
    for other in range(len(areas)):
        total = np.float32(0)
        for ring in range(areas.shape[1]):
            total += abs(areas[other, ring] - wanted[ring])
        differences[other] = total
    near = np.flatnonzero(differences <= limit * wanted.sum())
    return near[np.argsort(differences[near])][:MOST_RELATIVES]


@kernel
def alignments(polar: np.ndarray, raster: np.ndarray, others: np.ndarray, limit: float) -> np.ndarray:
    """The best ways to lay views on a raster: rows of view, turn in radians, mirrored, share that differs."""
    found, count = np.empty((len(others) * POLAR_SPOKES * 2, 4)), 0
    doubled, area = np.empty((POLAR_RINGS, 2 * POLAR_SPOKES), np.uint8), 1.0
    for ring in range(POLAR_RINGS):
        for spoke in range(POLAR_SPOKES):
            doubled[ring, spoke] = doubled[ring, spoke + POLAR_SPOKES] = raster[ring, spoke]
            area += ring * raster[ring, spoke]
    differences, laid = np.empty(POLAR_SPOKES), np.empty((POLAR_RINGS, POLAR_SPOKES), np.uint8)
    for other in others:
        for mirrored in range(2):
            for ring in range(POLAR_RINGS):
                for spoke in range(POLAR_SPOKES):
                    laid[ring, spoke] = polar[other, ring, -spoke if mirrored else spoke]
            for turn in range(POLAR_SPOKES):
                differences[turn] = _difference(doubled, laid, turn, 2 * limit * area) / area
            for turn in range(POLAR_SPOKES):
                before, here, after = differences[turn - 1], differences[turn], differences[(turn + 1) % POLAR_SPOKES]
                if here <= limit and ((here < before and here <= after) or (turn == 0 and before == here == after)):
                    # The difference falls and rises like a V, whose tip lies between the spokes.
                    slope = max(before, after) - here + 1e-12
                    shift = 0.5 * (before - after) / slope
                    found[count, VIEW], found[count, TURN] = other, (turn + shift) * 2 * np.pi / POLAR_SPOKES
                    found[count, MIRRORED], found[count, DIFFERENCE] = mirrored, max(here - 0.5 * abs(shift) * slope, 0)
                    count += 1
    return found[:count]


@kernel
def _difference(doubled: np.ndarray, laid: np.ndarray, turn: int, enough: float) -> float:
    total = 0.0
    for ring in range(POLAR_RINGS - 1, 0, -1):
        part = np.int32(0)
        for spoke in range(laid.shape[1]):
            one, other = doubled[ring, np.uint64(spoke + turn)], laid[ring, spoke]
            part = np.int32(part + np.uint8(max(one, other) - min(one, other)))
        total += ring * part
        if total > enough:
            break
    return total


def aligning_matrices(rows: np.ndarray) -> np.ndarray:
    """`view_from_relative` (n, 3, 3) in unit coordinates, for rows of `alignments`."""
    cos, sin, flip = np.cos(rows[:, TURN]), np.sin(rows[:, TURN]), 1 - 2 * rows[:, MIRRORED]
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
