"""Whether the scene bears out what is particular about an outline.

Straight sides and round ends fit many things. A stranger that has them lacks the notches and tabs between them, and
its edge runs on where the part's should turn.
"""

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.geometry.rings import Run, nearest_square, row_of, runs_of
from recognition.tracing.edges import NX, NY, STRENGTH, Edges, X, Y
from recognition.verification.correspondences import (
    COLUMNS,
    EITHER,
    SEARCH_RADIUS,
    Correspondences,
    find_correspondences,
)
from recognition.verification.evidence.occlusion import CORNER, COVERED, INLIER, OUTSIDE, Placed

WAVER = 0.06  # radians. A traced outline wavers this much from step to step, and no edge bears that out
SIDE_TURN = 0.25  # radians in a step that end a side
PARALLEL = 0.17  # radians
SHORTEST_PIECE = 10.0  # pixels. Blur rounds every corner into a shorter arc
HULL_SIDES = 32
OVERRUN_PROBES, OVERRUN_STEP = 8, 2.5  # pixels apart


@kernel
def _turn(pairs: Correspondences, before: int, after: int) -> float:
    return pairs[before, NX] * pairs[after, NY] - pairs[before, NY] * pairs[after, NX]


@kernel
def note_detail(of: np.void, placed: Placed) -> None:
    """The supported outline's concave turning and change of curvature, and its share of such change that is in view."""
    pairs, states, ring_starts, spacing, radius = placed
    stride, concave, supported, in_view = max(round(max(4.0, 0.05 * radius) / spacing), 1), 0.0, 0.0, 0.0
    for ring in range(len(ring_starts) - 1):
        first, size = ring_starts[ring], ring_starts[ring + 1] - ring_starts[ring]
        for place in range(0, size, stride):
            before, here, after = first + (place - stride) % size, first + place, first + (place + stride) % size
            change = max(abs(_turn(pairs, here, after) - _turn(pairs, before, here)) - WAVER, 0)
            if max(states[before], states[here], states[after]) <= CORNER:
                dx, dy = pairs[after, X] - pairs[here, X], pairs[after, Y] - pairs[here, Y]
                opening = dx * (pairs[after, NX] - pairs[here, NX]) + dy * (pairs[after, NY] - pairs[here, NY])
                concave += max(abs(_turn(pairs, here, after)) - WAVER / 2, 0) * (opening < 0)
                supported += change
            in_view += change * (states[here] != OUTSIDE and states[here] != COVERED)
    of["concave turning"], of["detail"] = np.log(1 + concave), np.log(1 + supported)
    of["share of detail"] = (supported + 0.3) / (in_view + 0.3)


@kernel
def depth_of_bays(pairs: Correspondences, states: np.ndarray, rim: int) -> float:
    """How far the supported points of the first `rim` lie inside its convex hull, in pixels on average.

    Tiles, holes and bubbles are convex, and blur hides a small notch. A deep bay is seldom there by chance.
    """
    xs, ys, depths = pairs[:rim, X].copy(), pairs[:rim, Y].copy(), np.full(rim, np.float32(1e9))
    for side in range(HULL_SIDES):
        turn, furthest = 2 * np.pi * side / HULL_SIDES, np.float32(-1e9)
        cos, sin = np.float32(np.cos(turn)), np.float32(np.sin(turn))
        for row in range(0, rim, 2):
            furthest = max(furthest, cos * xs[row] + sin * ys[row])
        for row in range(rim):
            depths[row] = min(depths[row], furthest - cos * xs[row] - sin * ys[row])
    return max(float((depths * (states[:rim] == INLIER)).sum()) / rim, 0.0)


@kernel
def count_sides(placed: Placed) -> tuple[int, int]:
    """How many stretches between corners lie on edges, and in how many directions they run.

    Any four sides fit any other four at some slant, and sides in two directions fit much that is rectangular.
    """
    pairs, states, ring_starts, spacing, radius = placed
    stride, smooth = max(round(max(2.0, 0.02 * radius) / spacing), 1), np.empty(len(pairs), np.bool_)
    for ring in range(len(ring_starts) - 1):
        first, size = ring_starts[ring], ring_starts[ring + 1] - ring_starts[ring]
        for place in range(size):
            before, after = first + (place - stride) % size, first + (place + stride) % size
            smooth[first + place] = abs(_turn(pairs, before, after)) < SIDE_TURN
    sides, count, former = runs_of(smooth, ring_starts), 0, 0j
    headings, directions = np.empty(len(sides), np.complex128), 0
    for side in sides:
        supported, facing = 0, 0j
        for step in range(side.length):
            row = row_of(side, step)
            supported, facing = supported + (states[row] == INLIER), facing + complex(pairs[row, NX], pairs[row, NY])
        # A nick in a traced outline does not make one side into two.
        turn = facing * former.conjugate()
        if supported * spacing >= 4 and supported >= 0.3 * side.length and turn.real <= 0.97 * abs(turn):
            count, former, heading = count + 1, facing, np.exp(2j * np.angle(facing))
            if side.length * spacing > 0.15 * radius and (np.abs(headings[:directions] - heading) > 2 * PARALLEL).all():
                headings[directions], directions = heading, directions + 1
    return count, directions


@kernel
def count_overruns(placed: Placed, edges: Edges, tolerance: float, strength: float) -> int:
    """At how many ends of supported stretches the scene's edge goes on unbroken while the outline leaves it.

    Where something lies on the part, its edge stops instead.
    """
    pairs, states, ring_starts, spacing, _ = placed
    runs, back = runs_of(states <= CORNER, ring_starts), max(round(8 / spacing), 2)
    xs, ys = pairs[:, X].copy(), pairs[:, Y].copy()
    probes, overruns = np.empty((OVERRUN_PROBES, COLUMNS), np.float32), 0
    for run in runs:
        length = run.length
        if length < 3 * back or length == run.ring_size:
            continue
        for near, far in ((back + 0, 3 * back - 1), (length - 1 - back, length - 3 * back)):
            tip, behind = row_of(run, near), row_of(run, far)
            dx, dy = xs[tip] - xs[behind], ys[tip] - ys[behind]
            bend = _turn(pairs, behind, tip) / (np.sqrt(dx * dx + dy * dy) + 1e-6)
            if abs(bend) > 0.04:
                continue
            sense = 1.0 if dy * pairs[tip, NX] - dx * pairs[tip, NY] > 0 else -1.0
            for probe in range(OVERRUN_PROBES):
                ahead = back * spacing + (probe + 1) * OVERRUN_STEP
                # Along the circle that the stretch has been following.
                chord, normal = np.exp(0.5j * bend * ahead), complex(pairs[tip, NX], pairs[tip, NY])
                point = complex(xs[tip], ys[tip]) + 1j * sense * ahead * normal * chord
                probes[probe, X], probes[probe, Y] = point.real, point.imag
                probes[probe, SEARCH_RADIUS] = 0.8 + 0.04 * ahead
                probes[probe, NX], probes[probe, NY] = (normal * chord * chord).real, (normal * chord * chord).imag
            find_correspondences(edges, 0.96, EITHER, probes)
            on_edge = astray = 0
            for probe in range(OVERRUN_PROBES):
                if probes[probe, STRENGTH] > 0.3 * strength:
                    on_edge += 1
                    astray += nearest_square(xs, ys, probes[probe, X], probes[probe, Y]) > (tolerance + 1.5) ** 2
            overruns += on_edge >= OVERRUN_PROBES - 3 and astray >= 2 and probes[0, STRENGTH] + probes[1, STRENGTH] > 0
    return overruns


@kernel
def count_constraints(placed: Placed, samples: np.ndarray, tolerance: float) -> int:
    """How many numbers it takes to draw the supported outline in lines and arcs, to within `tolerance` of its radius.

    A line takes two however long it is, and an arc three. Only those beyond the pose's own are evidence.
    """
    count = 0
    for run in runs_of(placed.states <= CORNER, placed.ring_starts):
        begin = 0
        while begin + 2 < run.length:
            length, growth, bent = 1, 4, False
            while growth:
                sag = -1.0
                if begin + length + growth < run.length:
                    sag = _sag_of_arc(samples, run, begin, length + growth, tolerance)
                if sag >= 0:
                    length, growth, bent = length + growth, 2 * growth, sag > 4 * tolerance
                else:
                    growth //= 4
            count += (2 + bent) * (length * placed.spacing >= SHORTEST_PIECE)
            begin += length
    return count


@kernel
def _sag_of_arc(samples: np.ndarray, run: Run, begin: int, length: int, tolerance: float) -> float:
    """How far the arc through a stretch's ends and middle leaves its chord, or -1 if the stretch strays from it."""
    first, last = row_of(run, begin), row_of(run, begin + length)
    middle, origin = row_of(run, begin + length // 2), complex(samples[first, X], samples[first, Y])
    chord = complex(samples[last, X], samples[last, Y]) - origin
    span = np.sqrt(chord.real**2 + chord.imag**2) + 1e-9
    turn = chord.conjugate() * (1 / span)
    top = (complex(samples[middle, X], samples[middle, Y]) - origin) * turn
    power = top.real * (top.real - span) + top.imag**2
    allowed = tolerance * np.sqrt(power**2 + (top.imag * span) ** 2)
    for step in range(1, length, 1 + length // 24):
        row = row_of(run, begin + step)
        point = (complex(samples[row, X], samples[row, Y]) - origin) * turn
        if abs(power * point.imag - top.imag * (point.real * (point.real - span) + point.imag**2)) > allowed:
            return -1.0
    return abs(top.imag)
