"""Fragments: runs of a curve from one key point to one of the six after it, at every scale.

Curves are held as running sums of their evenly spaced points, which gives the mean of any stretch in constant time.
A position on them is a fractional row of those sums.
"""

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.geometry.rings import polyline_length, resample

FRAGMENT = np.dtype([("begin", float), ("end", float), ("spans", np.int64)])  # two positions, so many key points apart
EXTENT = np.dtype([("first", np.int64), ("count", np.int64)])  # of a curve's positions
MOST_SPANS = 6
LEAST_TURN = 0.35  # radians; the noise of a straight edge stays below it
# The turning must fall to this share on both sides of a key point. On a circular arc it does not.
PROMINENCE = 0.7
STEPS_PER_WINDOW = 3
_CHORDS = 10
# A sweep must bend at half of its joints. One that is straight but for a corner says nothing of its scale.
LEAST_BEND, FEWEST_BENDS = 0.05, 5
# Key points serve well enough where a fragment of theirs fills this share of a sweep.
SERVED = 0.6


@kernel
def sum_at(sums: np.ndarray, position: float) -> complex:
    row = int(position)
    return sums[row] + (position - row) * (sums[row + 1] - sums[row])


def samples_of(sums: np.ndarray) -> np.ndarray:
    """The evenly spaced points (n, 2) of which these are the running sums."""
    return (sums[1:] - sums[:-1]).view(float).reshape(-1, 2)


@kernel
def cut_fragments(
    points: np.ndarray, starts: np.ndarray, closed: np.ndarray, step: float, windows: np.ndarray, shortest: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The running sums (complex), each curve's EXTENT, and the FRAGMENTs.

    `windows` (rising) and `shortest` count steps. A closed curve is laid out three times, so that nothing wraps.
    """
    extents = np.empty(len(closed), EXTENT)
    counts = extents["count"]
    for curve in range(len(closed)):
        counts[curve] = max(round(polyline_length(points[starts[curve] : starts[curve + 1]], closed[curve]) / step), 1)
    sums = np.empty(3 * counts.sum() + 2, np.complex128)
    sums[0] = sums[1] = 0
    most_key_points = int((STEPS_PER_WINDOW / 2 / windows).sum() * counts.sum()) + len(closed) * len(windows)
    fragments = np.empty(most_key_points * MOST_SPANS, FRAGMENT)
    offset = filled = 0
    for curve in range(len(closed)):
        count, loop = counts[curve], closed[curve]
        samples = resample(points[starts[curve] : starts[curve + 1]], loop, count)
        for _ in range(3 if loop else 1):
            for index in range(count):
                sums[offset + 1] = sums[offset] + complex(samples[index, 0], samples[index, 1])
                offset += 1
        sums[offset + 1] = sums[offset]  # `sum_at` reads one row past a curve's very end
        origin, finer = offset - (2 * count if loop else count), np.empty((0, 2))
        extents[curve].first = origin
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
    margin = 4 * window / 3
    first, extent = (float(origin), float(count)) if closed else (origin + margin, count - 2 * margin)
    samples = max(round(extent * STEPS_PER_WINDOW / window), 1)
    stride = extent / samples if closed else window / STEPS_PER_WINDOW
    samples = samples if closed else int(extent / stride) + 1
    turns = _turns(sums, first, stride, samples)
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
def _turns(sums: np.ndarray, first: float, stride: float, samples: int) -> np.ndarray:
    """The angles between the means of three stretches, each two strides long and three from the next."""
    xs, ys, turns = np.empty(samples + 7, np.float32), np.empty(samples + 7, np.float32), np.empty(samples, np.float32)
    before, origin = sum_at(sums, first - 4 * stride), sum_at(sums, first + stride) - sum_at(sums, first)
    for index in range(samples + 7):
        after = sum_at(sums, first + (index - 3) * stride)
        xs[index], ys[index], before = (after - before - origin).real, (after - before - origin).imag, after
    for index in range(samples):
        x, y = xs[index + 3] + xs[index + 4], ys[index + 3] + ys[index + 4]
        ax, ay = x - xs[index] - xs[index + 1], y - ys[index] - ys[index + 1]
        bx, by = xs[index + 6] + xs[index + 7] - x, ys[index + 6] + ys[index + 7] - y
        turns[index] = _angle(ax * bx + ay * by, ax * by - ay * bx)
    return turns


@kernel
def _angle(x: np.float32, y: np.float32) -> np.float32:
    """arctan2 to 0.005 radians, in a form that runs in vector registers."""
    ratio = min(abs(x), abs(y)) / (max(abs(x), abs(y)) + np.float32(1e-30))
    angle = ratio * (np.float32(np.pi / 4) + np.float32(0.273) * (np.float32(1) - ratio))
    angle = np.float32(np.pi / 2) - angle if abs(y) > abs(x) else angle
    angle = np.float32(np.pi) - angle if x < 0 else angle
    return -angle if y < 0 else angle


@kernel
def _falls_away(turns: np.ndarray, sample: int, direction: int, closed: bool) -> bool:
    for distance in range(1, 2 * STEPS_PER_WINDOW + 1):
        other = sample + direction * distance
        if not closed and not 0 <= other < len(turns):
            return True
        share = turns[other - len(turns) * (other >= len(turns))] / turns[sample]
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
                fragments[filled].begin, fragments[filled].end = begin, end
                fragments[filled].spans = span
                filled += 1
    return filled


@kernel
def sweep(sums: np.ndarray, extents: np.ndarray, closed: np.ndarray, lengths: np.ndarray, stride: float) -> np.ndarray:
    """Fragments that start and end anywhere, for smooth outlines with too few key points.

    They are the bent stretches of each length, a `stride` of that length apart. A model is swept finely in place and in
    length, so a scene needs only a few sweeps to meet one of them.
    """
    capacity = int((extents["count"].sum() / (stride * lengths)).sum()) + len(extents) * len(lengths)
    sweeps, count = np.zeros(capacity, FRAGMENT), 0
    for curve in range(len(extents)):
        origin, size = extents[curve].first, extents[curve].count
        for length in lengths:
            if length > (0.8 * size if closed[curve] else size):
                break
            for begin in np.arange(origin, origin + size - (0 if closed[curve] else length), stride * length):
                if _bends(sums, begin, length) >= FEWEST_BENDS:
                    sweeps[count].begin, sweeps[count].end = begin, begin + length
                    count += 1
    return sweeps[:count]


@kernel
def _bends(sums: np.ndarray, begin: float, length: float) -> int:
    bends, width, former_sum, former_mean, former_chord = 0, length / (_CHORDS + 1), sum_at(sums, begin), 0j, 0j
    for step in range(_CHORDS + 1):
        total = sum_at(sums, begin + (step + 1) * width)
        chord = total - former_sum - former_mean
        turn = chord * former_chord.conjugate()
        bends += step >= 2 and abs(turn.imag) > LEAST_BEND * turn.real
        former_sum, former_mean, former_chord = total, total - former_sum, chord
    return bends


def unserved(sweeps: np.ndarray, fragments: np.ndarray) -> np.ndarray:
    """Which sweeps hold no fragment between key points that would do their work."""
    serving = fragments[fragments["spans"] > 1]
    return _unserved(sweeps, serving[serving["begin"].argsort()])


@kernel
def _unserved(sweeps: np.ndarray, fragments: np.ndarray) -> np.ndarray:
    needed, begins = np.ones(len(sweeps), np.bool_), fragments["begin"].copy()
    for row in range(len(sweeps)):
        begin, end = sweeps[row].begin, sweeps[row].end
        for other in range(np.searchsorted(begins, begin), np.searchsorted(begins, end)):
            if fragments[other].end <= end and fragments[other].end - begins[other] >= SERVED * (end - begin):
                needed[row] = False
                break
    return needed
