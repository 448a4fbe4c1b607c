"""The cascade that drops wrong hypotheses in microseconds and pulls the others onto their edges."""

import numpy as np

from recognition.compiling import kernel
from recognition.tracing.edges import X, Y
from recognition.verification.fitting import improve, is_plausible, make_room, measure_pose
from recognition.verification.pairing import EDGE, PAIR_COLUMNS, REACH, pair_up, pair_within, project_samples
from recognition.verification.shapes import PROBES

# Each stage: probes, reach in pixels, further reach per pixel from the anchor, least cosine, least share paired.
# Half an outline may be hidden, and the rest is never found whole.
STAGES = (
    (32, 1.8, 0.045, 0.90, 0.32),
    (64, 1.6, 0.025, 0.92, 0.34),
    (64, 1.2, 0.010, 0.94, 0.33),
    (128, 0.8, 0.005, 0.95, 0.32),
)
FARTHEST_REACH = 24.0
SMALL_ANCHOR = 12.0  # pixels. The smaller the patch that a pose was fitted to, the further off it is elsewhere
SMALL_PART = 4.0  # pixels. Texture fits a small outline easily, so the least share grows by this over the radius
LEAST_FRESH = 0.1  # of the probes must lie on edges that no sure match explains
# Stripes and planks fit the long sides of anything. Edges across the main direction must do about half as well.
LEAST_CROSSWISE = 0.45


@kernel
def screen(
    probes: np.ndarray,
    views: np.ndarray,
    poses: np.ndarray,
    anchors: np.ndarray,
    freedom: int,
    hands: np.ndarray,
    table: np.ndarray,
    number_at: np.ndarray,
    claimed: np.ndarray,
    enough: float,
) -> np.ndarray:
    """Refine `poses` in place. Return the share of each outline that lies on edges, or 0 for those dropped.

    It stops after the first share that reaches `enough`, so the answer may be shorter than the batch.
    `hands` holds for each view the one hand that it may show, 0 for either, or 2 for none.
    """
    shares, pairs, room = np.zeros(len(views)), np.empty((PROBES, PAIR_COLUMNS), np.float32), make_room(PROBES)
    longest_side = max(number_at.shape)
    for guess in range(len(views)):
        pose, hand = poses[guess], hands[views[guess]]
        if not is_plausible(pose, longest_side) or (hand != 0 and hand != measure_pose(pose)[3]):
            continue
        x, y, near = np.float32(anchors[guess, 0]), np.float32(anchors[guess, 1]), np.float32(anchors[guess, 2] / 2)
        radius, doubt = measure_pose(pose)[0], min(0.7 + SMALL_ANCHOR / (anchors[guess, 2] + 1), 1.7)
        for stage in range(len(STAGES)):
            count, reach, growth, least_cosine, least_share = STAGES[stage]
            some = pairs[:count]
            project_samples(probes[views[guess]], pose, some)
            for row in range(count):
                away = max(np.sqrt((some[row, X] - x) ** 2 + (some[row, Y] - y) ** 2), near)
                some[row, REACH] = min(reach + doubt * growth * away, FARTHEST_REACH)
            pair_up(table, number_at, least_cosine, some)
            share, fresh, crosswise = _tally(probes[views[guess]], some, claimed)
            if share < least_share + SMALL_PART / radius or fresh < LEAST_FRESH or crosswise < LEAST_CROSSWISE * share:
                break
            improve(pose, some, min(freedom + 2 * stage, 8), 0.0, 0.0, 0.02 if freedom == 4 else 0.004, room)
            if not is_plausible(pose, longest_side):
                break
        else:
            shares[guess] = share
            if share >= enough:
                return shares[: guess + 1]
    return shares


@kernel
def is_fresh(
    probes: np.ndarray, pose: np.ndarray, table: np.ndarray, number_at: np.ndarray, claimed: np.ndarray
) -> bool:
    """Whether a screened pose still explains anything new, now that more edges are claimed."""
    pairs = np.empty((PROBES // 2, PAIR_COLUMNS), np.float32)
    pair_within(probes, pose, table, number_at, STAGES[-2][1], STAGES[-1][3], pairs)
    return _tally(probes, pairs, claimed)[1] >= LEAST_FRESH


@kernel
def _tally(probes: np.ndarray, pairs: np.ndarray, claimed: np.ndarray) -> tuple[float, float, float]:
    """The shares of the probes that are paired and freshly paired, and of the outline across their main direction."""
    paired = fresh = 0
    all_cos = all_sin = cos = sin = 0.0
    for row in range(len(pairs)):
        found = pairs[row, EDGE] >= 0
        doubled_cos, doubled_sin = probes[row, 2] ** 2 - probes[row, 3] ** 2, 2 * probes[row, 2] * probes[row, 3]
        all_cos, all_sin = all_cos + doubled_cos, all_sin + doubled_sin
        cos, sin = cos + found * doubled_cos, sin + found * doubled_sin
        paired, fresh = paired + found, fresh + (found & (claimed[int(max(pairs[row, EDGE], 0))] == 0))
    crosswise = (paired - np.sqrt(cos**2 + sin**2)) / (len(pairs) - np.sqrt(all_cos**2 + all_sin**2) + 1e-9)
    return paired / len(pairs), fresh / len(pairs), crosswise
