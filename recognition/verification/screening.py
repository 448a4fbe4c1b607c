"""The cascade that drops wrong hypotheses in microseconds and pulls the others onto their edges."""

import numpy as np

from recognition.compiling import kernel
from recognition.tracing.bearings import FINEST_CELL, bearing_of
from recognition.tracing.edges import NX, NY, X, Y
from recognition.verification.fitting import improve, is_plausible, make_room, measure_pose
from recognition.verification.pairing import EDGE, PAIR_COLUMNS, REACH, pair_up, pair_within, project_samples
from recognition.verification.shapes import PROBES

# Each stage: probes, reach in pixels, further reach per pixel from the anchor, least cosine, least share paired.
# Half an outline may be hidden, and the rest is never found whole.
STAGES = (
    (32, 1.8, 0.045, 0.90, 0.24),
    (64, 1.6, 0.025, 0.92, 0.24),
    (64, 1.2, 0.010, 0.93, 0.31),
    (128, 0.8, 0.005, 0.93, 0.29),
)
SALIENT_STAGES = 2  # with their long reach, the first stages would find some edge of any texture
LEAST_IN_REACH = 0.36  # of the probes, by the map of bearings
FARTHEST_REACH = 24.0
SMALL_ANCHOR = 12.0  # pixels. The smaller the patch that a pose was fitted to, the further off it is elsewhere
SMALL_PART = 4.0  # pixels. Texture fits a small outline easily, so the least share grows by this over the radius
CLEAR = 0.75  # share of an outline on edges
# Shares that must lie on edges that no sure match explains. A clear match may be the better reading of those edges.
LEAST_FRESH, LEAST_FRESH_IF_CLEAR = 0.23, 0.1
# Stripes and planks fit the long sides of anything. Edges across the main direction must do a third as well.
LEAST_CROSSWISE = 0.3


@kernel
def screen(
    probes: np.ndarray,
    views: np.ndarray,
    poses: np.ndarray,
    anchors: np.ndarray,
    freedom: int,
    hands: np.ndarray,
    scene: tuple[np.ndarray, np.ndarray, np.ndarray],
    bearings: np.ndarray,
    claimed: np.ndarray,
    extra_share: float,
    enough: float,
) -> np.ndarray:
    """Refine `poses` in place. Return the share of each outline that lies on open edges, or 0 for those dropped.

    It stops after the first share that reaches `enough`, so the answer may be shorter than the batch.
    `hands` holds for each view the one hand that it may show, 0 for either, or 2 for none.
    `scene` is the table of edges, the map of those and the map of the salient ones. `bearings` may be empty.
    `extra_share` is asked of every outline beyond the least share of each stage.
    """
    table, number_at, salient_at = scene
    shares, pairs, room = np.zeros(len(views)), np.empty((PROBES, PAIR_COLUMNS), np.float32), make_room(PROBES)
    longest_side = max(number_at.shape)
    for guess in range(len(views)):
        pose, hand, points = poses[guess], hands[views[guess]], probes[views[guess]]
        radius, _, _, own_hand = measure_pose(pose)
        if (hand != 0 and hand != own_hand) or not is_plausible(pose, longest_side):
            continue
        x, y, near = np.float32(anchors[guess, 0]), np.float32(anchors[guess, 1]), np.float32(anchors[guess, 2] / 2)
        doubt = min(0.7 + SMALL_ANCHOR / (anchors[guess, 2] + 1), 1.7)
        extra = extra_share + SMALL_PART / radius
        least_in_reach = (LEAST_IN_REACH + extra) * STAGES[0][0]
        for stage in range(len(STAGES)):
            count, reach, growth, least_cosine, least_share = STAGES[stage]
            some, least_share = pairs[:count], least_share + extra
            project_samples(points, pose, some)
            _set_reaches(some, x, y, near, np.float32(reach), np.float32(doubt * growth))
            if stage == 0 and len(bearings) and _count_in_reach(some, bearings, *number_at.shape) < least_in_reach:
                break
            if (
                pair_up(table, salient_at if stage < SALIENT_STAGES else number_at, least_cosine, some)
                < least_share * count
            ):
                break
            share, fresh, crosswise = _tally(points, some, claimed)
            if not _is_enough(share, fresh) or crosswise < LEAST_CROSSWISE * share:
                break
            improve(pose, points, some, min(freedom + 2 * stage, 8), 0.0, 0.0, 0.02 if freedom == 4 else 0.004, room)
            if not is_plausible(pose, longest_side):
                break
        else:
            shares[guess] = share if share >= CLEAR else fresh
            if share >= enough:
                return shares[: guess + 1]
    return shares


@kernel
def _set_reaches(
    pairs: np.ndarray, x: np.float32, y: np.float32, near: np.float32, reach: np.float32, growth: np.float32
) -> None:
    for row in range(len(pairs)):
        dx, dy = pairs[row, X] - x, pairs[row, Y] - y
        pairs[row, REACH] = min(reach + growth * max(np.sqrt(dx * dx + dy * dy), near), np.float32(FARTHEST_REACH))


@kernel
def _count_in_reach(pairs: np.ndarray, bearings: np.ndarray, height: int, width: int) -> int:
    """Roughly what `pair_up` would count, at a tenth of its cost."""
    count = 0
    for row in range(len(pairs)):
        x, y, cells = pairs[row, X], pairs[row, Y], pairs[row, REACH] * np.float32(1 / FINEST_CELL)
        level = int(cells > 1.2) + int(cells > 2.4)
        inside = (x >= 0) & (y >= 0) & (x < width) & (y < height)
        column, line = (int(x) // FINEST_CELL >> level) * inside, (int(y) // FINEST_CELL >> level) * inside
        count += (
            bearings[level, np.uint32(line), np.uint32(column)] >> bearing_of(pairs[row, NX], pairs[row, NY]) & inside
        )
    return count


@kernel
def is_fresh(
    probes: np.ndarray, pose: np.ndarray, table: np.ndarray, number_at: np.ndarray, claimed: np.ndarray
) -> bool:
    """Whether a screened pose still explains anything new, now that more edges are claimed."""
    pairs = np.empty((PROBES // 2, PAIR_COLUMNS), np.float32)
    pair_within(probes, pose, table, number_at, STAGES[-2][1], STAGES[-1][3], pairs)
    share, fresh, _ = _tally(probes, pairs, claimed)
    return _is_enough(share, fresh)


@kernel
def _is_enough(share: float, fresh: float) -> bool:
    return fresh >= (LEAST_FRESH_IF_CLEAR if share >= CLEAR else LEAST_FRESH)


@kernel
def _tally(probes: np.ndarray, pairs: np.ndarray, claimed: np.ndarray) -> tuple[float, float, float]:
    """The shares of the probes that are paired and freshly paired, and of the outline across their main direction."""
    paired = fresh = 0
    all_cos = all_sin = cos = sin = np.float32(0)
    for row in range(len(pairs)):
        found = pairs[row, EDGE] >= 0
        nx, ny, weight = probes[row, 2], probes[row, 3], np.float32(found)
        doubled_cos, doubled_sin = nx * nx - ny * ny, (nx + nx) * ny
        all_cos, all_sin = all_cos + doubled_cos, all_sin + doubled_sin
        cos, sin = cos + weight * doubled_cos, sin + weight * doubled_sin
        paired, fresh = paired + found, fresh + (found & (claimed[np.uint32(max(pairs[row, EDGE], 0))] == 0))
    crosswise = (paired - np.sqrt(cos**2 + sin**2)) / (len(pairs) - np.sqrt(all_cos**2 + all_sin**2) + 1e-9)
    return paired / len(pairs), fresh / len(pairs), crosswise
