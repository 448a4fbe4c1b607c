"""Sum up a fitted outline as the numbers from which its score is computed."""

import numpy as np

from recognition.compiling import kernel
from recognition.tracing.edges import NX, NY, STRENGTH, X, Y
from recognition.verification import states as state
from recognition.verification.colours import (
    GROUND,
    PART,
    scatter,
    take_swatches,
)
from recognition.verification.details import (
    count_constraints,
    count_overruns,
    count_sides,
    depth_of_bays,
    detail_measures,
)
from recognition.verification.faces import colour_measures, face_measures, likeness_to_backdrop, sustained
from recognition.verification.fitting import measure_pose
from recognition.verification.junctions import junction_measures
from recognition.verification.matrices import compose, invert
from recognition.verification.pairing import DISTANCE, EDGE, NO_EDGE, PAIR_COLUMNS, REACH, Picture, pair_up, pair_within
from recognition.verification.refining import LEAST_COSINE, widest_tolerance

FEATURES = (
    *("supported", "corner", "loose", "outside", "covered", "merged", "hidden", "missing", "excess"),
    *("length", "turning", "radius", "relative spread", "swell", "alignment"),
    *("short gaps", "longest run", "longest gap", "holes", "holes unseen", "near misses", "chance"),
    *("distinct", "part scatter", "ground scatter", "part roughness", "face like part", "face like ground"),
    *("concave turning", "detail", "share of detail", "overruns", "sides", "sustained", "on a part"),
    *("face roughness", "constraints", "misfit", "salient", "crossed", "turns in", "turns out", "accounted"),
    *("face like backdrop", "ground like backdrop", "bays", "extra holes", "blots"),
    *("freedom", "squash", "perspective", "table known"),  # against the table, where that is known
    "parts",  # the examiner fills it in
)
EVIDENCE = np.dtype([(name, float) for name in FEATURES])  # the same numbers by name
# With less of its outline in view, a plain stretch of almost anything would do for a part.
LEAST_VISIBLE = 0.36
TEXTURE_TOLERANCE = 1.3  # pixels, for edges that are not salient
MISFIT_BLOCK = 6  # samples, over which the edges' noise averages out


@kernel
def weigh(
    samples: np.ndarray,
    firsts: np.ndarray,
    pose: np.ndarray,
    fit: tuple[int, float, float, float],
    plane: np.ndarray,
    picture: Picture,
    taken: np.ndarray,
    cover: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The pairs, their states, the FEATURES, and the points of the face where ground shows through.

    `fit` is the pose's freedom, swell and spread, and the samples' spacing in pixels.
    """
    planes, table, number_at, salient = picture
    freedom, swell, spread, spacing = fit
    radius = measure_pose(pose)[0]
    tolerance = min(max(3.5 * spread, 0.8), widest_tolerance(radius))
    pairs = np.empty((len(samples), PAIR_COLUMNS), np.float32)
    pair_within(samples, pose, table, number_at, tolerance + abs(swell) + 0.5, LEAST_COSINE, pairs)
    _drop_loose_texture(pairs, salient, swell)
    states = state.find_support(pairs, firsts, spacing, swell, tolerance, taken)
    rows, features = np.flatnonzero(states == state.SUPPORTED), np.zeros(len(FEATURES))
    if len(rows) < max(8, 0.7 * LEAST_VISIBLE * len(pairs)):
        return pairs, states, features, np.empty((0, 2))
    offset = 2.2 + abs(swell) + min(1.5 * spread, 3.0)
    swatches, contrast = take_swatches(planes, pairs, rows, offset)
    state.explain_gaps(states, pairs, firsts, planes, swatches, contrast, cover, (spacing, offset, radius))
    for value in states:
        features[value] += 1 / len(states)
    features[1:9] = np.sqrt(features[1:9])  # the first few per cent matter most
    turning, alignment, strength = _edge_measures(pairs, states, firsts, table, spacing, radius)
    face_part, face_ground, face_roughness, openings, islands = face_measures(
        pairs, states, firsts, planes, swatches, contrast, cover, offset, radius
    )
    distinct, roughness = colour_measures(pairs, rows, planes, swatches, contrast, offset)
    misfit = _misfit(pairs, rows, swell)
    values = (
        *(np.log(len(rows) * spacing), np.log(1 + turning), np.log(radius)),
        *(np.log(spread / radius + 3e-4), abs(swell) / widest_tolerance(radius), alignment),
        *_run_measures(states, firsts, spacing, radius),
        *_surroundings(pairs, states, table, number_at, tolerance, strength, radius),
        *(distinct, _relative(scatter(swatches, PART), contrast), _relative(scatter(swatches, GROUND), contrast)),
        *(_relative(roughness, contrast), face_part, np.sqrt(face_ground)),
        *detail_measures(pairs, states, firsts, spacing, radius),
        np.sqrt(count_overruns(pairs, states, firsts, table, number_at, spacing, tolerance, strength)),
        *(np.log(1 + count_sides(pairs, states, firsts, spacing, radius)), sustained(pairs, rows, planes, offset)),
        np.sqrt(_count_covered(pairs, rows, cover) / len(pairs)),
        _relative(face_roughness, contrast),
        np.log(1 + count_constraints(samples, states, firsts, spacing, (0.25 + 3 * misfit) / radius)),
        *(np.log(misfit / radius + 2e-4), _salient_share(pairs, rows, salient)),
        *junction_measures(pairs, states, firsts, picture, spacing),
        *likeness_to_backdrop(planes, pairs, swatches, contrast),
        np.sqrt(depth_of_bays(pairs, states, firsts[1]) / radius),
        *(np.log1p(islands[0]), np.log1p(islands[1])),
        *_pose_measures(pose, freedom, plane),
    )
    for number, value in enumerate(values):
        features[state.STATES + number] = value
    return pairs, states, features, openings


@kernel
def _pose_measures(pose: np.ndarray, freedom: int, plane: np.ndarray) -> tuple[float, float, float, float]:
    known = plane[2, 2] != 0
    _, squash, perspective, _ = measure_pose(compose(invert(plane), pose) if known else pose)
    beyond_a_similarity = 0.0 if known and squash < 1.004 else freedom / 2 - 2
    return beyond_a_similarity, np.sqrt(abs(np.log(squash))), np.sqrt(perspective), 1.0 * known


@kernel
def _misfit(pairs: np.ndarray, rows: np.ndarray, swell: float) -> float:
    """How far the edges lie from the outline, in pixels, apart from their noise."""
    total, blocks = 0.0, len(rows) // MISFIT_BLOCK
    for block in range(blocks):
        offset = 0.0
        for place in range(block * MISFIT_BLOCK, (block + 1) * MISFIT_BLOCK):
            offset += pairs[rows[place], DISTANCE] - swell
        total += abs(offset)
    return total / (blocks * MISFIT_BLOCK)


@kernel
def _drop_loose_texture(pairs: np.ndarray, salient: np.ndarray, swell: float) -> None:
    """A texture has some edge within a few pixels of any line."""
    for row in range(len(pairs)):
        far = pairs[row, EDGE] >= 0 and abs(pairs[row, DISTANCE] - swell) > TEXTURE_TOLERANCE
        if far and not salient[int(pairs[row, EDGE])]:
            pairs[row, EDGE] = NO_EDGE


@kernel
def _salient_share(pairs: np.ndarray, rows: np.ndarray, salient: np.ndarray) -> float:
    count = 0
    for row in rows:
        count += salient[int(pairs[row, EDGE])]
    return count / len(rows)


@kernel
def _count_covered(pairs: np.ndarray, rows: np.ndarray, cover: np.ndarray) -> int:
    count = 0
    for row in rows:
        count += state.is_covered(cover, pairs[row, X], pairs[row, Y])
    return count


@kernel
def _relative(change: float, contrast: float) -> float:
    return np.log(change / (contrast + 1) + 0.03)


@kernel
def _edge_measures(
    pairs: np.ndarray, states: np.ndarray, firsts: np.ndarray, table: np.ndarray, spacing: float, radius: float
) -> tuple[float, float, float]:
    """How much the supported outline turns, and how well aligned and how strong its edges are."""
    runs, stride = state.runs_of(states <= state.CORNER, firsts), max(round(max(4.0, 0.05 * radius) / spacing), 1)
    turning = misalignment = strength = count = 0.0
    for run in range(len(runs)):
        for step in range(stride, runs[run, 3], stride):
            row, before = state.row_of(runs, run, step), state.row_of(runs, run, step - stride)
            turning += np.sqrt((pairs[row, NX] - pairs[before, NX]) ** 2 + (pairs[row, NY] - pairs[before, NY]) ** 2)
    for row in range(len(pairs)):
        if states[row] == state.SUPPORTED:
            edge = int(pairs[row, EDGE])
            misalignment += abs(pairs[row, NX] * table[edge, NY] - pairs[row, NY] * table[edge, NX])
            strength, count = strength + np.sqrt(pairs[row, STRENGTH]), count + 1
    return turning, np.log(misalignment / count + 0.01), (strength / count) ** 2


@kernel
def _run_measures(
    states: np.ndarray, firsts: np.ndarray, spacing: float, radius: float
) -> tuple[float, float, float, float, float]:
    """A part lies under a few large things; a wrong part differs in many small places, and lacks its holes."""
    gaps, runs = state.runs_of(states > state.CORNER, firsts), state.runs_of(states <= state.CORNER, firsts)
    short = longest = widest = holes_seen = holes_unseen = 0
    for gap in range(len(gaps)):
        short, widest = short + (gaps[gap, 3] * spacing < 0.5 * radius), max(widest, gaps[gap, 3])
    for run in range(len(runs)):
        longest = max(longest, runs[run, 3])
    for row in range(firsts[1], len(states)):
        holes_seen += states[row] == state.SUPPORTED
        holes_unseen += states[row] > state.CORNER and states[row] != state.OUTSIDE and states[row] != state.COVERED
    count = len(states)
    return (
        np.log(1 + short),
        longest / count,
        widest / count,
        np.sqrt(holes_seen / count),
        np.sqrt(holes_unseen / count),
    )


@kernel
def _surroundings(
    pairs: np.ndarray,
    states: np.ndarray,
    table: np.ndarray,
    number_at: np.ndarray,
    tolerance: float,
    strength: float,
    radius: float,
) -> tuple[float, float]:
    """The share of the outline that a strong edge runs beside but not on, and the share that chance would support."""
    gaps = pairs[(states > state.CORNER) & (states != state.OUTSIDE) & (states != state.COVERED)]
    gaps[:, REACH] = 2 * tolerance + 0.04 * radius
    pair_up(table, number_at, 0.95, gaps)
    near_misses = 0
    for row in range(len(gaps)):
        near_misses += gaps[row, STRENGTH] > 0.4 * strength and abs(gaps[row, DISTANCE]) > tolerance
    beside, chance = pairs[states == state.SUPPORTED][::2].copy(), 0
    for row in range(len(beside)):
        shift = (tolerance + 5) * (1 if row % 2 else -1)
        beside[row, X], beside[row, Y] = (
            beside[row, X] + shift * beside[row, NX],
            beside[row, Y] + shift * beside[row, NY],
        )
        beside[row, REACH] = tolerance + 0.3
    pair_up(table, number_at, LEAST_COSINE, beside)
    for row in range(len(beside)):
        chance += beside[row, STRENGTH] > 0.25 * strength
    return np.sqrt(near_misses / len(pairs)), np.sqrt(chance / len(beside))
