"""Fit a pose to all the edges along an outline, and keep the simplest kind of pose that explains them."""

import numpy as np

from recognition.compiling import kernel
from recognition.verification.fitting import improve, is_plausible, make_room, measure_pose, simplified
from recognition.verification.pairing import DISTANCE, EDGE, PAIR_COLUMNS, pair_within

LEAST_COSINE = 0.88
FINEST_SPREAD = 0.1  # pixels: even a perfect edge is placed no better
# A simpler pose is kept unless the freer one fits this much more of the outline closely.
SIMPLER_SHARE = 0.96
CLOSER = 1.02  # a fit that is closer than another by less than this factor could be so by chance
CHOOSING_SAMPLES = 240


@kernel
def widest_tolerance(radius: float) -> float:
    """How far a real part's edge may lie from its drawing, in pixels: thickness, burrs and the lens grow with size."""
    return min(max(0.02 * radius, 1.8), 6.0)


@kernel
def typical_distance(pairs: np.ndarray, swell: float) -> float:
    """A standard deviation of the paired edges about the outline, from their median distance."""
    counts, total = np.zeros(65, np.int32), 0
    for row in range(len(pairs)):
        if pairs[row, EDGE] >= 0:
            counts[min(int(32 * np.sqrt(abs(pairs[row, DISTANCE] - swell))), 64)] += 1
            total += 1
    below = 0
    for level in range(65):
        if 2 * (below + counts[level]) > total:
            return 1.48 * ((level + (total / 2 - below) / counts[level]) / 32) ** 2
        below += counts[level]
    return 6.0


@kernel
def settle(
    samples: np.ndarray,
    pose: np.ndarray,
    freedom: int,
    table: np.ndarray,
    number_at: np.ndarray,
    scatter: tuple[float, float],
    rounds: int,
    pairs: np.ndarray,
) -> tuple[float, float]:
    """Refine `pose` in place until it rests, and return the edges' `scatter` about it: their swell and spread."""
    room, widest, (swell, spread) = make_room(len(pairs)), widest_tolerance(measure_pose(pose)[0]), scatter
    for attempt in range(rounds):
        reach = abs(swell) + min(1.5 + 4 * spread, widest + 0.5 * (attempt == 0))
        pair_within(samples, pose, table, number_at, reach, LEAST_COSINE, pairs)
        before, spread = spread, typical_distance(pairs, swell)
        if attempt >= 2 and spread > 0.95 * before:
            break
        former = pose.copy()
        swell = improve(pose, samples, pairs, freedom, max(1.5 * spread, FINEST_SPREAD), swell, 2e-4, room)
        swell = min(max(swell, -widest), widest)
        if not is_plausible(pose, max(number_at.shape)):
            for row in range(3):
                pose[row, 0], pose[row, 1], pose[row, 2] = former[row, 0], former[row, 1], former[row, 2]
            return 0.0, spread
    return swell, spread


@kernel
def closeness(pairs: np.ndarray, swell: float, spread: float) -> float:
    total = 0.0
    for row in range(len(pairs)):
        if pairs[row, EDGE] >= 0:
            total += spread**2 / (spread**2 + (pairs[row, DISTANCE] - swell) ** 2)
    return total


@kernel
def refine(
    samples: np.ndarray, start: np.ndarray, plane: np.ndarray, table: np.ndarray, number_at: np.ndarray
) -> tuple[np.ndarray, int, float, float]:
    """The pose, its freedom, and the swell and spread of the edges about it.

    Its kind is chosen on a few of the samples: a similarity, a similarity on the table's `plane`, affine, or free.
    """
    some = samples[:: 1 + len(samples) // CHOOSING_SAMPLES].copy()
    free, free_pairs = start.copy(), np.empty((len(some), PAIR_COLUMNS), np.float32)
    swell, spread = settle(some, free, 8, table, number_at, (0.0, np.inf), 8, free_pairs)
    scale, pairs, chosen = max(2 * spread, 0.3), np.empty_like(free_pairs), (free, 8, 8, swell, spread)
    enough, frontal = SIMPLER_SHARE * closeness(free_pairs, swell, scale), np.eye(3)
    slanted = plane[2, 2] != 0 and (plane[2, 0] != 0 or plane[0, 0] != 1)
    for unknowns, freedom in ((4, 4), (4, 8), (6, 6)):
        if freedom == 8 and not slanted:
            continue
        pose, distance = simplified(free, some, free_pairs, unknowns, plane if freedom == 8 else frontal)
        if distance < 1 + 3 * scale + 0.01 * measure_pose(free)[0]:
            swell, spread = settle(some, pose, unknowns, table, number_at, (0.0, np.inf), 5, pairs)
            if closeness(pairs, swell, scale) >= enough:
                chosen = pose, unknowns, freedom, swell, spread
                break
    pose, unknowns, freedom, swell, spread = chosen
    if len(some) < len(samples):
        pairs = np.empty((len(samples), PAIR_COLUMNS), np.float32)
        swell, spread = settle(samples, pose, unknowns, table, number_at, (swell, spread), 1, pairs)
    return pose, freedom, swell, spread
