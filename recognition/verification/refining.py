"""Fit a pose to all the edges along an outline, and keep the simplest kind of pose that explains them."""

import numpy as np

from recognition.compiling import kernel
from recognition.verification.fitting import improve, is_plausible, make_room, measure_pose, simplified
from recognition.verification.pairing import DISTANCE, EDGE, PAIR_COLUMNS, pair_within

LEAST_COSINE = 0.88
FINEST_SPREAD = 0.1  # pixels: even a perfect edge is placed no better
# A simpler pose is kept unless the freer one fits this much more of the outline closely.
SIMPLER_SHARE = 0.96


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
    rounds: int,
    pairs: np.ndarray,
) -> tuple[float, float]:
    """Refine `pose` in place until it rests, leave its pairs, and return their swell and spread."""
    room, widest, swell = make_room(len(pairs)), widest_tolerance(measure_pose(pose)[0]), 0.0
    reach, spread = widest + 0.5, np.inf
    for attempt in range(rounds + 1):
        pair_within(samples, pose, table, number_at, reach, LEAST_COSINE, pairs)
        before, spread = spread, typical_distance(pairs, swell)
        if attempt == rounds or (attempt >= 2 and spread > 0.95 * before):
            break
        former = pose.copy()
        swell = improve(pose, pairs, freedom, max(1.5 * spread, FINEST_SPREAD), swell, 2e-4, room)
        swell = min(max(swell, -widest), widest)
        if not is_plausible(pose, max(number_at.shape)):
            for row in range(3):
                pose[row, 0], pose[row, 1], pose[row, 2] = former[row, 0], former[row, 1], former[row, 2]
            return 0.0, spread
        reach = abs(swell) + min(1.5 + 4 * spread, widest)
    return swell, spread


@kernel
def _closeness(pairs: np.ndarray, swell: float, spread: float) -> float:
    total = 0.0
    for row in range(len(pairs)):
        if pairs[row, EDGE] >= 0:
            total += spread**2 / (spread**2 + (pairs[row, DISTANCE] - swell) ** 2)
    return total


@kernel
def refine(
    samples: np.ndarray, start: np.ndarray, table: np.ndarray, number_at: np.ndarray
) -> tuple[np.ndarray, int, float, float]:
    """The pose, its freedom, and the swell and spread of the edges about it."""
    free, free_pairs = start.copy(), np.empty((len(samples), PAIR_COLUMNS), np.float32)
    free_swell, free_spread = settle(samples, free, 8, table, number_at, 8, free_pairs)
    scale, pairs = max(2 * free_spread, 0.3), np.empty_like(free_pairs)
    enough = SIMPLER_SHARE * _closeness(free_pairs, free_swell, scale)
    for freedom in (4, 6):
        pose, distance = simplified(free, samples, free_pairs, freedom)
        if distance < 1 + 3 * scale + 0.01 * measure_pose(free)[0]:
            swell, spread = settle(samples, pose, freedom, table, number_at, 5, pairs)
            if _closeness(pairs, swell, scale) >= enough:
                return pose, freedom, swell, spread
    return free, 8, free_swell, free_spread
