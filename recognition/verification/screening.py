"""The cascade that drops wrong hypotheses in microseconds and pulls the others onto their edges."""

import numpy as np

from recognition.compiling import kernel
from recognition.tracing.edges import X, Y
from recognition.verification.fitting import improve, is_plausible, measure_pose
from recognition.verification.pairing import EDGE, PAIR_COLUMNS, REACH, pair_up, pair_within, project_samples
from recognition.verification.shapes import PROBES

# Each stage: probes, reach in pixels, further reach per pixel from the anchor, least cosine, least share paired.
# Half an outline may be hidden, and the rest is never found whole.
STAGES = (
    (32, 2.0, 0.050, 0.88, 0.34),
    (64, 2.0, 0.030, 0.90, 0.36),
    (64, 1.5, 0.012, 0.92, 0.34),
    (128, 1.2, 0.004, 0.92, 0.33),
)
LEAST_FRESH = 0.1  # of the probes must lie on edges that no sure match explains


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
) -> np.ndarray:
    """Refine `poses` in place. Return the share of each outline that lies on edges, or 0 for those dropped.

    `hands` holds for each view the one hand that it may show, 0 for either, or 2 for none.
    """
    shares, pairs, normal = np.zeros(len(views)), np.empty((PROBES, PAIR_COLUMNS), np.float32), np.empty((9, 10))
    largest = float(max(number_at.shape))
    for guess in range(len(views)):
        pose, hand = poses[guess], hands[views[guess]]
        if not is_plausible(pose, largest) or (hand != 0 and hand != measure_pose(pose)[3]):
            continue
        for stage in range(len(STAGES)):
            count, reach, growth, least_cosine, least_share = STAGES[stage]
            some = pairs[:count]
            project_samples(probes[views[guess]], pose, some)
            for row in range(count):
                away = np.sqrt((some[row, X] - anchors[guess, 0]) ** 2 + (some[row, Y] - anchors[guess, 1]) ** 2)
                some[row, REACH] = min(reach + growth * max(away, 0.5 * anchors[guess, 2]), 24)
            share = pair_up(table, number_at, least_cosine, some) / count
            if share < least_share or _fresh_share(some, claimed) < LEAST_FRESH:
                break
            improve(pose, some, min(freedom + 2 * min(stage, 2), 8), 0.0, 0.0, 0.02 if freedom == 4 else 0.004, normal)
            if not is_plausible(pose, largest):
                break
        else:
            shares[guess] = share
    return shares


@kernel
def is_fresh(
    probes: np.ndarray, pose: np.ndarray, table: np.ndarray, number_at: np.ndarray, claimed: np.ndarray
) -> bool:
    """Whether a screened pose still explains anything new, now that more edges are claimed."""
    pairs = np.empty((PROBES // 2, PAIR_COLUMNS), np.float32)
    pair_within(probes, pose, table, number_at, STAGES[-2][1], STAGES[-1][3], pairs)
    return _fresh_share(pairs, claimed) >= LEAST_FRESH


@kernel
def _fresh_share(pairs: np.ndarray, claimed: np.ndarray) -> float:
    fresh = 0
    for row in range(len(pairs)):
        fresh += pairs[row, EDGE] >= 0 and not claimed[int(pairs[row, EDGE])]
    return fresh / len(pairs)
