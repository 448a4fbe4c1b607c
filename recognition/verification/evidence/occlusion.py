"""Occlusion reasoning: what the scene says at each sample of a fitted outline.

A stretch without an edge is neutral if something may hide it. It counts against the part where the ground shows
in place of material, or where material goes on although nothing could be lying there.
"""

from typing import NamedTuple

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.geometry.rings import Run, nearest_square, row_of, runs_of
from recognition.tracing.edges import NX, NY, STRENGTH, X, Y
from recognition.tracing.sides import colour_at
from recognition.verification.correspondences import EDGE, OUT_OF_FRAME, RESIDUAL, Correspondences, Picture
from recognition.verification.evidence.colours import Colours, likeness, side_colour

INLIER = 0  # it has an edge within the tolerance
CORNER = 1  # a gap of a few pixels, as blur leaves at corners
LOOSE = 2  # part inside and ground outside, but no edge that fits
OUTSIDE = 3  # of the frame
COVERED = 4  # by another part that was found
MERGED = 5  # the part's colour on both sides
OCCLUDED = 6  # any other colours, as of something unknown that lies on top
MISSING = 7  # ground where material should be
EXCESS = 8  # a little material where there should be none
SHORTEST_RUN, WIDEST_CORNER = 5.0, 6.0  # pixels
COVER_CELL = 4  # pixels to a cell of the map of found parts
SURE_COLOUR = 0.7
SHORTEST_GAP = 9.0  # pixels
WINDOW = 15  # pixels to each side of the end
NEAREST = 3.0  # pixels from the outline. Nearer, all edges are bent by the junction
BEHIND, AHEAD = 5.0, 10.0  # pixels along the outline, between which another edge must meet it
LEAST_VOTES = 6
_SLOPES = 8
FADES, TURNS_IN, TURNS_OUT, CROSSED = range(4)


class Placed(NamedTuple):
    """An outline as it lies in the scene. Lengths are in pixels."""

    pairs: Correspondences
    states: np.ndarray  # of each sample
    ring_starts: np.ndarray
    spacing: float
    radius: float


@kernel
def _relabel(states: np.ndarray, run: Run, state: int) -> None:
    for step in range(run.length):
        states[row_of(run, step)] = state


@kernel
def _relabel_short(states: np.ndarray, flags: np.ndarray, ring_starts: np.ndarray, longest: float, state: int) -> None:
    for run in runs_of(flags, ring_starts):
        if run.length <= longest and run.length < run.ring_size:
            _relabel(states, run, state)


@kernel
def find_inliers(
    pairs: Correspondences, ring_starts: np.ndarray, spacing: float, bias: float, tolerance: float
) -> np.ndarray:
    """Each point as INLIER, CORNER, OUTSIDE or OCCLUDED."""
    states = np.empty(len(pairs), np.uint8)
    for row in range(len(pairs)):
        close = pairs[row, EDGE] >= 0 and abs(pairs[row, RESIDUAL] - bias) <= tolerance
        states[row] = INLIER if close else OUTSIDE if pairs[row, EDGE] == OUT_OF_FRAME else OCCLUDED
    _relabel_short(states, states == OCCLUDED, ring_starts, 1, CORNER)
    _relabel_short(states, states <= CORNER, ring_starts, max(SHORTEST_RUN / spacing, 2), OCCLUDED)
    _relabel_short(states, states == OCCLUDED, ring_starts, WIDEST_CORNER / spacing, CORNER)
    return states


@kernel
def is_covered(cover: np.ndarray, x: float, y: float) -> bool:
    row, column = int(y / COVER_CELL), int(x / COVER_CELL)
    return 0 <= row < cover.shape[0] and 0 <= column < cover.shape[1] and cover[row, column] > 0


@kernel
def explain_gaps(placed: Placed, colours: Colours, cover: np.ndarray) -> None:
    """Tell the OCCLUDED points apart by the colours beside them."""
    (pairs, states, ring_starts, spacing, _), (channels, swatches, contrast, offset) = placed, colours
    xs, ys = pairs[:, X].copy(), pairs[:, Y].copy()
    for row in range(len(states)):
        if states[row] != OCCLUDED:
            continue
        part_inside, ground_inside = likeness(swatches, contrast, side_colour(channels, pairs, row, -offset))
        part_outside, ground_outside = likeness(swatches, contrast, side_colour(channels, pairs, row, offset))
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
    _relabel_short(states, states == MISSING, ring_starts, 3 / spacing, OCCLUDED)
    _find_excess(placed, colours)
    # Where texture upsets the edge for a moment, but the colours still say that the part ends here.
    for gap in runs_of(states > CORNER, ring_starts):
        loose = 0
        for step in range(gap.length):
            loose += states[row_of(gap, step)] == LOOSE
        if gap.length * spacing <= 2.5 * WIDEST_CORNER and 2 * loose >= gap.length:
            _relabel(states, gap, CORNER)


@kernel
def _find_excess(placed: Placed, colours: Colours) -> None:
    """Something of the part's colour may lie across its rim, but only if it reaches away, and then across holes too."""
    (pairs, states, ring_starts, spacing, radius), (channels, swatches, contrast, _) = placed, colours
    gaps, anything_on_top = runs_of(states > CORNER, ring_starts), False
    for gap in gaps:
        merged = ends_in_ground = others = 0
        for step in range(gap.length):
            row = row_of(gap, step)
            others += states[row] == OUTSIDE or states[row] == COVERED
            if states[row] == MERGED:
                merged += 1
                x, y = pairs[row, X] + 0.25 * radius * pairs[row, NX], pairs[row, Y] + 0.25 * radius * pairs[row, NY]
                ends_in_ground += likeness(swatches, contrast, colour_at(channels, x, y))[1] > 0.5
        if gap.ring_start == 0:
            small = ends_in_ground > 0.3 * merged and gap.length * spacing < radius and not others
            anything_on_top |= others > 0 or (merged * spacing > WIDEST_CORNER and not small)
        else:
            small = not anything_on_top
        if small and 2 * merged > gap.length:
            _relabel(states, gap, EXCESS)


@kernel
def note_junctions(of: np.void, placed: Placed, picture: Picture) -> None:
    """Of the gaps' ends, the share that are T-junctions and how many turn in and out; and the gap they account for.

    Something that lies on the part has an edge of its own, which crosses the outline there. Where a stranger's material
    simply ends, its edge only turns inward. This tells the two apart whatever their colours.
    An end at the frame or at a found part counts as crossed. A gap between two crossed ends is accounted for.
    """
    pairs, states, ring_starts, spacing, _ = placed
    gaps, votes = runs_of(states > CORNER, ring_starts), np.empty((2, _SLOPES + 1), np.int32)
    kinds, accounted, total = np.zeros(4), 1.0, 1.0
    for gap in gaps:
        size, length = gap.ring_size, gap.length
        if length * spacing < SHORTEST_GAP or length == size:
            continue
        crossed = 0
        for end, onward in ((0, 1), (length - 1, -1)):
            kind, step = -1, 0
            while kind < 0 and step < min(length, AHEAD / spacing):
                kind = CROSSED if OUTSIDE <= states[row_of(gap, end + onward * step)] <= COVERED else -1
                step += 1
            if kind < 0:
                tip = row_of(gap, (end - 2 * onward) % size)
                kind = _kind_of_end(pairs, tip, row_of(gap, end), picture, votes)
            kinds[kind] += 1
            crossed += kind == CROSSED
        accounted, total = accounted + length * crossed**2 / 4, total + length
    of["crossed"], of["accounted"] = (kinds[CROSSED] + 0.5) / (kinds.sum() + 0.5), accounted / total
    of["turns in"], of["turns out"] = np.sqrt(kinds[TURNS_IN]), np.sqrt(kinds[TURNS_OUT])


@kernel
def _kind_of_end(pairs: Correspondences, tip: int, beyond: int, picture: Picture, votes: np.ndarray) -> int:
    """Each salient edge nearby that points at the end votes for its side and its slope."""
    _, (edges, edge_at), salient = picture
    x, y, nx, ny = pairs[tip, X], pairs[tip, Y], pairs[tip, NX], pairs[tip, NY]
    sense = 1 if (pairs[beyond, Y] - y) * nx - (pairs[beyond, X] - x) * ny > 0 else -1
    (height, width), faintest = edge_at.shape, 0.1 * pairs[tip, STRENGTH]
    votes[:] = 0
    for line in range(max(int(y) - WINDOW, 0), min(int(y) + WINDOW + 1, height)):
        for column in range(max(int(x) - WINDOW, 0), min(int(x) + WINDOW + 1, width)):
            edge = edge_at[np.uint32(line), np.uint32(column)]
            if edge < 0 or not salient[edge] or edges[edge, STRENGTH] < faintest:
                continue
            dx, dy = edges[edge, X] - x, edges[edge, Y] - y
            along, out = sense * (dy * nx - dx * ny), dx * nx + dy * ny
            forward = sense * (edges[edge, NX] * nx + edges[edge, NY] * ny)
            outward = edges[edge, NX] * ny - edges[edge, NY] * nx
            if abs(out) > NEAREST and abs(outward) > 0.3 and -BEHIND <= along - out * forward / outward <= AHEAD:
                votes[int(out > 0), int((1 + (forward if outward > 0 else -forward)) * _SLOPES / 2)] += 1
    within = without = 0
    for slope in range(_SLOPES):
        within = max(within, votes[0, slope] + votes[0, slope + 1])
        without = max(without, votes[1, slope] + votes[1, slope + 1])
    return TURNS_IN * (within >= LEAST_VOTES) + TURNS_OUT * (without >= LEAST_VOTES)
