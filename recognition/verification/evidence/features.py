"""Sum up a fitted outline as the numbers from which its score is computed."""

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.geometry.poses import PoseShape, compose, invert, measure_pose
from recognition.geometry.rings import row_of, runs_of
from recognition.geometry.transforms import HOMOGRAPHY
from recognition.tracing.edges import NX, NY, STRENGTH, Edges, X, Y
from recognition.verification.correspondences import (
    AMPLE_STRENGTH,
    COLUMNS,
    EDGE,
    EITHER,
    NO_EDGE,
    RESIDUAL,
    SEARCH_RADIUS,
    Correspondences,
    Picture,
    find_correspondences,
    polarity_at,
    project_and_correspond,
)
from recognition.verification.evidence.colours import take_swatches
from recognition.verification.evidence.details import (
    count_constraints,
    count_overruns,
    count_sides,
    depth_of_bays,
    note_detail,
)
from recognition.verification.evidence.faces import (
    likeness_to_a_shadow,
    note_backdrop,
    note_face,
    note_rim_colours,
    sustained,
)
from recognition.verification.evidence.ground import note_ground
from recognition.verification.evidence.leverage import note_leverage
from recognition.verification.evidence.names import EVIDENCE, FEATURES
from recognition.verification.evidence.occlusion import (
    CORNER,
    COVERED,
    EXCESS,
    INLIER,
    LOOSE,
    MERGED,
    MISSING,
    OCCLUDED,
    OUTSIDE,
    Placed,
    explain_gaps,
    find_inliers,
    is_covered,
    note_junctions,
)
from recognition.verification.icp import LEAST_COSINE, Fit, closeness, widest_tolerance

# With less of its outline in view, a plain stretch of almost anything would do for a part.
LEAST_VISIBLE = 0.36
TEXTURE_TOLERANCE = 1.3  # pixels, for edges that are not salient
USUAL_ANISOTROPY, USUAL_PERSPECTIVE = 0.01, 0.01  # against the table, from the lens and from how parts are made
STRAIGHT_DOWN = 1.0  # less the log odds that a part faces the camera, although the others show a slanted table
USUAL_TILT = 2.3  # that of a camera held by hand, at 25°
AMPLE_RADIUS = 150.0  # pixels. Beyond it, the edges that lie near any outline by chance grow with the outline
UNEVEN_FACE = -1.5  # the "part scatter" from which a face may well have the ground's colour here and there
MISFIT_BLOCK = 6  # samples, over which the edges' noise averages out


@kernel
def weigh(
    samples: np.ndarray,
    ring_starts: np.ndarray,
    pose: np.ndarray,
    fit: Fit,
    plane: np.ndarray,
    beneath: np.ndarray,
    in_a_sheet: float,
    least_width: float,
    picture: Picture,
    taken: np.ndarray,
    cover: np.ndarray,
    face_sides: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The correspondences, their states, the FEATURES, the face's points where ground shows, and the holes' colour.

    `plane` and the next three begin a `Table`. `taken` and `cover` are an `Occupancy`'s owners and cover.
    `face_sides` bound the face of a view with zones, which its samples do not. Any other has none.
    """
    channels, edges, salient = picture
    dof, bias, sigma, spacing, polarity = fit
    radius = measure_pose(pose).radius
    tolerance = min(max(3.5 * sigma, 0.8), widest_tolerance(radius))
    pairs = np.empty((len(samples), COLUMNS), np.float32)
    project_and_correspond(samples, pose, edges, tolerance + abs(bias) + 0.5, LEAST_COSINE, polarity, pairs)
    _drop_loose_texture(pairs, salient, bias)
    abutting = _drop_taken(pairs, edges.table, taken) if len(taken) else 0
    states = find_inliers(pairs, ring_starts, spacing, bias, tolerance)
    inliers, features = np.flatnonzero(states == INLIER), np.zeros(len(FEATURES))
    if len(inliers) < 8 or np.count_nonzero(states <= CORNER) < LEAST_VISIBLE * len(pairs):
        return pairs, states, features, np.empty((0, 2)), np.empty((0, 3))
    placed = Placed(pairs, states, ring_starts, spacing, radius)
    colours = take_swatches(channels, pairs, inliers, 2.2 + abs(bias) + min(1.5 * sigma, 3.0))
    explain_gaps(placed, colours, cover)
    of, misfit, width = features.view(EVIDENCE)[0], _misfit(pairs, inliers, bias), mean_width(pairs, spacing)
    _note_states(of, states)
    of["abutting"], of["in a sheet"] = np.sqrt(abutting / len(pairs)), in_a_sheet

    # The pose, and how closely it fits
    _note_pose(of, pose, dof, plane)
    _note_size(of, radius, len(inliers) * spacing, width, least_width)
    of["relative sigma"], of["edge bias"] = (
        np.log(sigma / min(radius, AMPLE_RADIUS) + 3e-4),
        abs(bias) / widest_tolerance(radius),
    )
    of["misfit"], of["salient"] = (
        np.log(misfit / min(radius, AMPLE_RADIUS) + 2e-4),
        _salient_share(pairs, inliers, salient),
    )
    of["misfit in width"] = np.log((misfit + 0.3 * abs(bias)) / width + 1e-3)
    of["tight"] = closeness(pairs, bias, 0.4 + 0.015 * width) / len(pairs)
    strength = _note_edges(of, placed, edges.table)
    _note_surroundings(of, placed, edges, tolerance, strength)
    _note_continuity(of, pairs, inliers, edges.table, strength)

    # How much of what is particular about the outline is seen
    note_detail(of, placed)
    leverage = note_leverage(of, samples, states)
    sides, directions = count_sides(placed)
    of["sides"], of["directions"] = np.log(1 + sides), min(directions, 8)
    constraints = count_constraints(placed, samples, (0.25 + 3 * misfit) / radius)
    of["constraints"] = np.log(1 + constraints)
    # A homography takes any four sides to any other four, so they are no evidence of the slant that they need.
    of["unproven tilt"] = max(of["tilt"] - USUAL_TILT, 0.0) * (directions > 1 and constraints <= HOMOGRAPHY + 1)
    of["bays"] = np.sqrt(depth_of_bays(pairs, states, ring_starts[1]) / radius)

    # Whether occlusion accounts for the gaps
    _note_gaps(of, placed)
    note_junctions(of, placed, picture)
    of["overruns"] = np.sqrt(count_overruns(placed, edges, tolerance, strength))
    of["on a part"] = np.sqrt(_count_covered(pairs, inliers, cover) / len(pairs))

    # Whether the face is one thing, and other than the ground
    note_rim_colours(of, pairs, inliers, colours)
    of["plainly missing"] = of["missing"] / (1 + np.exp(3 * (of["part scatter"] - UNEVEN_FACE)))
    note_backdrop(of, pairs, colours)
    of["like a shadow"] = likeness_to_a_shadow(pairs[: ring_starts[1]], channels, colours.offset + 0.3 * width)
    of["sustained"] = sustained(pairs, inliers, channels, colours.offset)
    beneath_it = note_ground(of, placed, width, leverage, channels, edges, colours.offset, strength, cover, beneath)
    return pairs, states, features, note_face(of, placed, colours, cover, face_sides), beneath_it


@kernel
def _note_states(of: np.void, states: np.ndarray) -> None:
    shares = np.zeros(EXCESS + 1)
    for state in states:
        shares[state] += 1 / len(states)
    of["supported"], of["seen"] = shares[INLIER], -np.log(1.02 - shares[INLIER] - shares[CORNER])
    of["accounted for"] = -np.log(1.02 - shares[: COVERED + 1].sum())
    roots = np.sqrt(shares)  # the first few per cent matter most
    of["corner"], of["loose"], of["outside"], of["covered"] = (
        roots[CORNER],
        roots[LOOSE],
        roots[OUTSIDE],
        roots[COVERED],
    )
    of["merged"], of["hidden"], of["missing"], of["excess"] = (
        roots[MERGED],
        roots[OCCLUDED],
        roots[MISSING],
        roots[EXCESS],
    )


@kernel
def _note_pose(of: np.void, pose: np.ndarray, dof: int, plane: np.ndarray) -> None:
    """The prior on poses: parts lie on the table, and until that is known the camera looks straight down on it.

    `tilt` is about the negative log density, with Cauchy's tails, since a part may lean and a camera may slant.
    """
    known = plane[2, 2] != 0
    shape = measure_pose(compose(invert(plane), pose) if known else pose)
    of["extra dof"] = 0.0 if known and shape.anisotropy < 1.004 else dof / 2 - 2  # beyond a similarity
    of["tilt"], of["table known"] = min(_tilt(shape), _tilt(measure_pose(pose)) + STRAIGHT_DOWN), known


@kernel
def _tilt(shape: PoseShape) -> float:
    squashed, receding = np.log(shape.anisotropy) / USUAL_ANISOTROPY, shape.perspective / USUAL_PERSPECTIVE
    return 0.5 * np.log1p(squashed**2 + receding**2)


@kernel
def _note_size(of: np.void, radius: float, length: float, width: float, least_width: float) -> None:
    """A large part counts as it would in a reduced picture. What is far slighter than any part may be one's wall."""
    reduction = max(radius / AMPLE_RADIUS, 1.0)
    of["radius"], of["length"] = np.log(radius / reduction), np.log(length / reduction)
    of["width"], of["slighter"] = np.log(width / reduction), np.log(max(least_width / width, 1.0))


@kernel
def mean_width(pairs: Correspondences, spacing: float) -> float:
    """Twice the area over the perimeter, in pixels: a bar's width, and a disc's radius."""
    total = 0.0
    for row in range(len(pairs)):
        total += (pairs[row, X] - pairs[0, X]) * pairs[row, NX] + (pairs[row, Y] - pairs[0, Y]) * pairs[row, NY]
    return max(total / len(pairs), spacing)


@kernel
def _drop_taken(pairs: Correspondences, table: np.ndarray, taken: np.ndarray) -> int:
    """An edge bounds one part on each side at most. Returns how many have another part on their far side."""
    abutting = 0
    for row in range(len(pairs)):
        side = taken[int(pairs[row, EDGE])] * polarity_at(pairs, row, table) if pairs[row, EDGE] >= 0 else 0
        abutting += side < 0
        if side > 0:
            pairs[row, EDGE] = NO_EDGE
    return abutting


@kernel
def _note_continuity(
    of: np.void, pairs: Correspondences, inliers: np.ndarray, table: np.ndarray, typical: float
) -> None:
    """Whether the inliers lie on one edge, or hop between whatever edges are near."""
    steps = same = faint = 0.0
    neighbours = 1e-9
    for place in range(1, len(inliers)):
        row, before = inliers[place], inliers[place - 1]
        faint += pairs[row, STRENGTH] < 0.3 * typical
        if row - before <= 2:
            neighbours, steps = neighbours + 1, steps + abs(pairs[row, RESIDUAL] - pairs[before, RESIDUAL])
            same += polarity_at(pairs, row, table) == polarity_at(pairs, before, table)
    of["steps"], of["same polarity"] = np.log(steps / neighbours + 0.05), -np.log(1.01 - same / neighbours)
    of["faint"], of["strength"] = np.sqrt(faint / len(inliers)), np.log(min(typical, AMPLE_STRENGTH))


@kernel
def _misfit(pairs: Correspondences, inliers: np.ndarray, bias: float) -> float:
    """How far the edges lie from the outline, in pixels, apart from their noise."""
    total, blocks = 0.0, len(inliers) // MISFIT_BLOCK
    for block in range(blocks):
        offset = 0.0
        for place in range(block * MISFIT_BLOCK, (block + 1) * MISFIT_BLOCK):
            offset += pairs[inliers[place], RESIDUAL] - bias
        total += abs(offset)
    return total / (blocks * MISFIT_BLOCK)


@kernel
def _drop_loose_texture(pairs: Correspondences, salient: np.ndarray, bias: float) -> None:
    """A texture has some edge within a few pixels of any line."""
    for row in range(len(pairs)):
        far = pairs[row, EDGE] >= 0 and abs(pairs[row, RESIDUAL] - bias) > TEXTURE_TOLERANCE
        if far and not salient[int(pairs[row, EDGE])]:
            pairs[row, EDGE] = NO_EDGE


@kernel
def _salient_share(pairs: Correspondences, inliers: np.ndarray, salient: np.ndarray) -> float:
    count = 0
    for row in inliers:
        count += salient[int(pairs[row, EDGE])]
    return count / len(inliers)


@kernel
def _count_covered(pairs: Correspondences, inliers: np.ndarray, cover: np.ndarray) -> int:
    count = 0
    for row in inliers:
        count += is_covered(cover, pairs[row, X], pairs[row, Y])
    return count


@kernel
def _note_edges(of: np.void, placed: Placed, edges: np.ndarray) -> float:
    """How much the inliers turn and how well their edges are aligned. Returns the typical strength of those."""
    pairs, states, ring_starts, spacing, radius = placed
    runs, stride = runs_of(states <= CORNER, ring_starts), max(round(max(4.0, 0.05 * radius) / spacing), 1)
    turning = misalignment = strength = count = 0.0
    for run in runs:
        for step in range(stride, run.length, stride):
            row, before = row_of(run, step), row_of(run, step - stride)
            turning += np.sqrt((pairs[row, NX] - pairs[before, NX]) ** 2 + (pairs[row, NY] - pairs[before, NY]) ** 2)
    for row in range(len(pairs)):
        if states[row] == INLIER:
            edge = int(pairs[row, EDGE])
            misalignment += abs(pairs[row, NX] * edges[edge, NY] - pairs[row, NY] * edges[edge, NX])
            strength, count = strength + np.sqrt(pairs[row, STRENGTH]), count + 1
    of["turning"], of["alignment"] = np.log(1 + turning), np.log(misalignment / count + 0.01)
    return (strength / count) ** 2


@kernel
def _note_gaps(of: np.void, placed: Placed) -> None:
    """A part lies under a few large things; a wrong part differs in many small places, and lacks its holes."""
    _, states, ring_starts, spacing, radius = placed
    gaps, runs = runs_of(states > CORNER, ring_starts), runs_of(states <= CORNER, ring_starts)
    short = longest = widest = holes_seen = holes_unseen = 0
    for gap in gaps:
        short, widest = short + (gap.length * spacing < 0.5 * radius), max(widest, gap.length)
    for run in runs:
        longest = max(longest, run.length)
    for row in range(ring_starts[1], len(states)):
        holes_seen += states[row] == INLIER
        holes_unseen += states[row] > CORNER and states[row] != OUTSIDE and states[row] != COVERED
    of["short gaps"] = np.log(1 + short)
    of["longest run"], of["longest gap"] = longest / len(states), widest / len(states)
    of["holes"], of["holes unseen"] = np.sqrt(holes_seen / len(states)), np.sqrt(holes_unseen / len(states))
    of["share of holes unseen"] = holes_unseen / (holes_seen + holes_unseen + 2)


@kernel
def _note_surroundings(of: np.void, placed: Placed, edges: Edges, tolerance: float, strength: float) -> None:
    """The share of the outline that a strong edge runs beside but not on, and the share that chance would support."""
    pairs, states, _, _, radius = placed
    gaps = pairs[(states > CORNER) & (states != OUTSIDE) & (states != COVERED)]
    gaps[:, SEARCH_RADIUS] = 2 * tolerance + 0.04 * radius
    find_correspondences(edges, 0.95, EITHER, gaps)
    near_misses = 0
    for row in range(len(gaps)):
        near_misses += gaps[row, STRENGTH] > 0.4 * strength and abs(gaps[row, RESIDUAL]) > tolerance
    beside, chance = pairs[states == INLIER][::2].copy(), 0
    for row in range(len(beside)):
        shift = (tolerance + 5) * (1 if row % 2 else -1)
        beside[row, X] += shift * beside[row, NX]
        beside[row, Y] += shift * beside[row, NY]
        beside[row, SEARCH_RADIUS] = tolerance + 0.3
    find_correspondences(edges, LEAST_COSINE, EITHER, beside)
    for row in range(len(beside)):
        chance += beside[row, STRENGTH] > 0.25 * strength
    of["near misses"], of["chance"] = np.sqrt(near_misses / len(pairs)), np.sqrt(chance / len(beside))
