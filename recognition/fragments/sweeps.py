"""Sweeps: fragments that start and end anywhere, for smooth outlines with too few key points.

A model is swept finely in place and in length, so a scene needs only a few sweeps to meet one of them.
"""

import numpy as np

from recognition.compiling import kernel
from recognition.fragments.cutting import BEGIN, END, SPAN, sum_at

_CHORDS = 10
# A sweep must bend at half of its joints. One that is straight but for a corner says nothing of its scale.
LEAST_BEND, FEWEST_BENDS = 0.05, 5
# Key points serve well enough where a fragment of theirs fills this share of a sweep.
SERVED = 0.6


@kernel
def sweep(sums: np.ndarray, extents: np.ndarray, closed: np.ndarray, lengths: np.ndarray, stride: float) -> np.ndarray:
    """Rows like those of `cut_fragments`, for the bent stretches of each length, a `stride` of that length apart."""
    sweeps, count = (
        np.zeros((int((extents[:, 1].sum() / (stride * lengths)).sum()) + len(extents) * len(lengths), 3)),
        0,
    )
    for curve in range(len(extents)):
        origin, size = extents[curve, 0], extents[curve, 1]
        for length in lengths:
            if length > (0.8 * size if closed[curve] else size):
                break
            for begin in np.arange(origin, origin + size - (0 if closed[curve] else length), stride * length):
                if _bends(sums, begin, length) >= FEWEST_BENDS:
                    sweeps[count, BEGIN], sweeps[count, END] = begin, begin + length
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


@kernel
def unserved(sweeps: np.ndarray, fragments: np.ndarray) -> np.ndarray:
    """Which sweeps hold no fragment between key points that would do their work."""
    needed = np.ones(len(sweeps), np.bool_)
    for row in range(len(sweeps)):
        begin, end = sweeps[row, BEGIN], sweeps[row, END]
        for other in range(len(fragments)):
            inside = begin <= fragments[other, BEGIN] and fragments[other, END] <= end and fragments[other, SPAN] > 1
            if inside and fragments[other, END] - fragments[other, BEGIN] >= SERVED * (end - begin):
                needed[row] = False
                break
    return needed
