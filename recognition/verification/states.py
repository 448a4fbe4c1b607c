"""What the scene says at each point of a fitted outline.

A stretch without an edge is neutral if something may hide it. It counts against the part where the ground shows
in place of material, or where material goes on although nothing could be lying there.
"""

import numpy as np

from recognition.compiling import kernel
from recognition.tracing.edges import NX, NY, X, Y
from recognition.tracing.sides import colour_at
from recognition.verification.colours import likeness, side_colour
from recognition.verification.pairing import DISTANCE, EDGE, OUT_OF_FRAME

SUPPORTED = 0
CORNER = 1  # a gap of a few pixels, as blur leaves at corners
LOOSE = 2  # part inside and ground outside, but no edge that fits
OUTSIDE = 3  # of the frame
COVERED = 4  # by another part that was found
MERGED = 5  # the part's colour on both sides
HIDDEN = 6  # any other colours
MISSING = 7  # ground where material should be
EXCESS = 8  # a little material where there should be none
STATES = 9
SHORTEST_RUN, WIDEST_CORNER = 5.0, 6.0  # pixels
COVER_CELL = 4  # pixels to a cell of the map of found parts
SURE_COLOUR = 0.7


@kernel
def runs_of(flags: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """Each run of set flags as (ring's first row, ring's size, start in the ring, length). Runs wrap round a ring."""
    runs, count = np.empty((len(flags) // 2 + len(firsts), 4), np.int64), 0
    for ring in range(len(firsts) - 1):
        first, size = firsts[ring], firsts[ring + 1] - firsts[ring]
        origin = 0
        while origin < size and flags[first + origin]:
            origin += 1
        length = 0
        for step in range(1, size + 2):
            place = origin + step - (size if origin + step >= size else 0)
            if step <= size and flags[first + (place if place < size else place - size)]:
                length += 1
            elif length:
                runs[count, 0], runs[count, 1], runs[count, 3] = first, size, length
                runs[count, 2] = (origin + step - length) % size
                count, length = count + 1, 0
    return runs[:count]


@kernel
def row_of(runs: np.ndarray, run: int, step: int) -> int:
    place = runs[run, 2] + step
    return runs[run, 0] + (place if place < runs[run, 1] else place - runs[run, 1])


@kernel
def _relabel_short(states: np.ndarray, flags: np.ndarray, firsts: np.ndarray, longest: float, state: int) -> None:
    runs = runs_of(flags, firsts)
    for run in range(len(runs)):
        if runs[run, 3] <= longest and runs[run, 3] < runs[run, 1]:
            for step in range(runs[run, 3]):
                states[row_of(runs, run, step)] = state


@kernel
def find_support(
    pairs: np.ndarray, firsts: np.ndarray, spacing: float, swell: float, tolerance: float, taken: np.ndarray
) -> np.ndarray:
    """Each point as SUPPORTED, CORNER, OUTSIDE or HIDDEN. Edges that are `taken` by other parts give no support."""
    states = np.empty(len(pairs), np.uint8)
    for row in range(len(pairs)):
        edge = int(pairs[row, EDGE])
        close = (
            edge >= 0 and abs(pairs[row, DISTANCE] - swell) <= tolerance and not (len(taken) > 0 and taken[edge] != 0)
        )
        states[row] = SUPPORTED if close else OUTSIDE if edge == OUT_OF_FRAME else HIDDEN
    _relabel_short(states, states == HIDDEN, firsts, 1, CORNER)
    _relabel_short(states, states <= CORNER, firsts, max(SHORTEST_RUN / spacing, 2), HIDDEN)
    _relabel_short(states, states == HIDDEN, firsts, WIDEST_CORNER / spacing, CORNER)
    return states


@kernel
def is_covered(cover: np.ndarray, x: float, y: float) -> bool:
    row, column = int(y / COVER_CELL), int(x / COVER_CELL)
    return 0 <= row < cover.shape[0] and 0 <= column < cover.shape[1] and cover[row, column] > 0


@kernel
def nearest_square(xs: np.ndarray, ys: np.ndarray, x: float, y: float) -> float:
    """The squared distance to the nearest of some points, to a sixteenth. Whole numbers let the minimum vectorise."""
    least, x32, y32 = np.int32(2**30), np.float32(x), np.float32(y)
    for row in range(len(xs)):
        square = min((xs[row] - x32) ** 2 + (ys[row] - y32) ** 2, np.float32(2**25))
        least = min(least, np.int32(square * np.float32(16)))
    return least / 16


@kernel
def explain_gaps(
    states: np.ndarray,
    pairs: np.ndarray,
    firsts: np.ndarray,
    planes: np.ndarray,
    swatches: np.ndarray,
    contrast: float,
    cover: np.ndarray,
    lengths: tuple[float, float, float],
) -> None:
    """Tell the HIDDEN points apart by the colours beside them. `lengths`: spacing, offset of the probes, radius."""
    spacing, offset, radius = lengths
    xs, ys = pairs[:, X].copy(), pairs[:, Y].copy()
    for row in range(len(states)):
        if states[row] != HIDDEN:
            continue
        part_inside, ground_inside = likeness(swatches, contrast, side_colour(planes, pairs, row, -offset))
        part_outside, ground_outside = likeness(swatches, contrast, side_colour(planes, pairs, row, offset))
        if ground_inside > SURE_COLOUR and not is_covered(cover, xs[row], ys[row]):
            # On a thin limb the probe comes out on the other side.
            clearance = nearest_square(xs, ys, xs[row] - offset * pairs[row, NX], ys[row] - offset * pairs[row, NY])
            states[row] = MISSING if clearance > (0.8 * offset) ** 2 else LOOSE
        elif part_inside > 0.5 and ground_outside > 0.5:
            states[row] = LOOSE
        elif is_covered(cover, xs[row], ys[row]):
            states[row] = COVERED
        elif part_inside > 0.5 and part_outside > SURE_COLOUR:
            states[row] = MERGED
    _relabel_short(states, states == MISSING, firsts, 3 / spacing, HIDDEN)
    _find_excess(states, pairs, firsts, planes, swatches, contrast, radius, spacing)
    # Where texture upsets the edge for a moment, but the colours still say that the part ends here.
    gaps = runs_of(states > CORNER, firsts)
    for gap in range(len(gaps)):
        loose = 0
        for step in range(gaps[gap, 3]):
            loose += states[row_of(gaps, gap, step)] == LOOSE
        for step in range(
            gaps[gap, 3] if gaps[gap, 3] * spacing <= 2.5 * WIDEST_CORNER and 2 * loose >= gaps[gap, 3] else 0
        ):
            states[row_of(gaps, gap, step)] = CORNER


@kernel
def _find_excess(
    states: np.ndarray,
    pairs: np.ndarray,
    firsts: np.ndarray,
    planes: np.ndarray,
    swatches: np.ndarray,
    contrast: float,
    radius: float,
    spacing: float,
) -> None:
    """Something of the part's colour may lie across its rim, but only if it reaches away, and then across holes too."""
    gaps, anything_on_top = runs_of(states > CORNER, firsts), False
    for gap in range(len(gaps)):
        merged = ends_in_ground = others = 0
        for step in range(gaps[gap, 3]):
            row = row_of(gaps, gap, step)
            others += states[row] == OUTSIDE or states[row] == COVERED
            if states[row] == MERGED:
                merged += 1
                x, y = pairs[row, X] + 0.25 * radius * pairs[row, NX], pairs[row, Y] + 0.25 * radius * pairs[row, NY]
                ends_in_ground += likeness(swatches, contrast, colour_at(planes, x, y))[1] > 0.5
        if gaps[gap, 0] == 0:
            small = ends_in_ground > 0.3 * merged and gaps[gap, 3] * spacing < radius and not others
            anything_on_top |= others > 0 or (merged * spacing > WIDEST_CORNER and not small)
        else:
            small = not anything_on_top
        for step in range(gaps[gap, 3] if small and 2 * merged > gaps[gap, 3] else 0):
            states[row_of(gaps, gap, step)] = EXCESS
