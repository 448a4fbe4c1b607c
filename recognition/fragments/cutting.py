"""Fragments: runs of a curve from one key point to one of the six after it, at every scale.

Curves are held as running sums of their evenly spaced points, which gives the mean of any stretch in constant time.
A position on them is a fractional row of those sums.
"""

import numpy as np

from recognition.compiling import kernel
from recognition.tracing.resampling import polyline_length, resample

BEGIN, END, SPAN = range(3)
MOST_SPANS = 6
LEAST_TURN = 0.35  # radians; the noise of a straight edge stays below it
# The turning must fall to this share on both sides of a key point. On a circular arc it does not.
PROMINENCE = 0.7
STEPS_PER_WINDOW = 3


@kernel
def sum_at(sums: np.ndarray, position: float) -> complex:
    row = int(position)
    return sums[row] + (position - row) * (sums[row + 1] - sums[row])


@kernel
def cut_fragments(
    points: np.ndarray, starts: np.ndarray, closed: np.ndarray, step: float, windows: np.ndarray, shortest: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The running sums (complex), each curve's first position and size, and each fragment's begin, end and spans.

    `windows` (rising) and `shortest` count steps. A closed curve is laid out three times, so that nothing wraps.
    """
    extents = np.empty((len(closed), 2), np.int64)
    counts = extents[:, 1]
    for curve in range(len(closed)):
        counts[curve] = max(round(polyline_length(points[starts[curve] : starts[curve + 1]], closed[curve]) / step), 1)
    sums = np.zeros(3 * counts.sum() + 2, np.complex128)
    most_key_points = int((STEPS_PER_WINDOW / 2 / windows).sum() * counts.sum()) + len(closed) * len(windows)
    fragments = np.empty((most_key_points * MOST_SPANS, 3))
    offset = filled = 0
    for curve in range(len(closed)):
        count, loop = counts[curve], closed[curve]
        samples = resample(points[starts[curve] : starts[curve + 1]], loop, count)
        for _ in range(3 if loop else 1):
            for index in range(count):
                sums[offset + 1] = sums[offset] + complex(samples[index, 0], samples[index, 1])
                offset += 1
        origin, finer = offset - (2 * count if loop else count), np.empty((0, 2))
        extents[curve, 0] = origin
        for window in windows:
            if window * (4.5 if loop else 6) > count:
                break
            keys = key_points(sums, origin, count, loop, window)
            filled = _add_runs(keys, _twins(keys, finer, window), len(finer), count * loop, shortest, fragments, filled)
            finer = keys
    return sums[: offset + 2], extents, fragments[:filled]


@kernel
def key_points(sums: np.ndarray, origin: int, count: int, closed: bool, window: float) -> np.ndarray:
    """Position and signed turn of each peak of the angle between the curve a window before and a window after."""
    reach = 4 * window / 3
    first, extent = (float(origin), float(count)) if closed else (origin + reach, count - 2 * reach)
    samples = max(round(extent * STEPS_PER_WINDOW / window), 1)
    stride, turns = extent / samples, np.empty(samples)
    for sample in range(samples):
        here = first + sample * stride
        middle = sum_at(sums, here + window / 3) - sum_at(sums, here - window / 3)
        behind = sum_at(sums, here - reach / 2) - sum_at(sums, here - reach)
        ahead = sum_at(sums, here + reach) - sum_at(sums, here + reach / 2)
        turn = (ahead - middle) * (middle - behind).conjugate()
        turns[sample] = np.arctan2(turn.imag, turn.real)
    keys, found = np.empty((samples // 2 + 1, 2)), 0
    for sample in range(0 if closed else 1, samples if closed else samples - 1):
        peak = turns[sample]
        if abs(peak) < LEAST_TURN or found == len(keys):
            continue
        if _falls_away(turns, sample, -1, closed) and _falls_away(turns, sample, 1, closed):
            before, after = turns[sample - 1] / peak, turns[(sample + 1) % samples] / peak
            shift = 0.5 * (after - before) / max(2 - before - after, 1e-9)
            keys[found, 0], keys[found, 1] = first + (sample + shift) * stride, peak
            found += 1
    return keys[:found]


@kernel
def _falls_away(turns: np.ndarray, sample: int, direction: int, closed: bool) -> bool:
    for distance in range(1, 2 * STEPS_PER_WINDOW + 1):
        other = sample + direction * distance
        if not closed and not 0 <= other < len(turns):
            return True
        share = turns[other % len(turns)] / turns[sample]
        if share > 1 or (share == 1 and direction > 0):
            return False
        if share < PROMINENCE:
            return True
    return False


@kernel
def _twins(keys: np.ndarray, finer: np.ndarray, window: float) -> np.ndarray:
    """For each key point, the one of the finer scale that lies in the same place, or -1."""
    twins, candidate = np.full(len(keys), -1), 0
    for key in range(len(keys)):
        while candidate < len(finer) and finer[candidate, 0] < keys[key, 0] - 0.15 * window:
            candidate += 1
        if candidate < len(finer) and finer[candidate, 0] < keys[key, 0] + 0.15 * window:
            twins[key] = candidate
    return twins


@kernel
def _add_runs(
    keys: np.ndarray, twins: np.ndarray, finer: int, lap: int, shortest: float, fragments: np.ndarray, filled: int
) -> int:
    """Append the runs that the finer scale has not given already. `lap` is a closed curve's length, else 0."""
    for first in range(len(keys)):
        for span in range(1, min(MOST_SPANS, len(keys) if lap else len(keys) - 1 - first) + 1):
            last = (first + span) % len(keys)
            begin, end = keys[first, 0], keys[last, 0] + (lap if first + span >= len(keys) else 0)
            repeated = min(twins[first], twins[last]) >= 0
            repeated = repeated and (twins[last] - twins[first] - 1) % finer + 1 <= MOST_SPANS
            if not repeated and end - begin >= shortest:
                fragments[filled, BEGIN], fragments[filled, END] = begin, end
                fragments[filled, SPAN] = span
                filled += 1
    return filled
