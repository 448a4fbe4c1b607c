"""The other readings of a match's place that are worth fitting: other parts, and other turns of its own."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from recognition.compiling import kernel
from recognition.transforms import Freedom
from recognition.verification.evidence import FEATURES
from recognition.verification.examining import Examiner
from recognition.verification.gates import NO_GATES
from recognition.verification.matches import Match
from recognition.verification.pairing import PAIR_COLUMNS, Picture
from recognition.verification.planes import UNKNOWN_PLANE
from recognition.verification.refining import CLOSER, FINEST_SPREAD, closeness, settle
from recognition.verification.screening import Conditions, room_for_clues, screen

MOST_CHALLENGERS = 10
# How far behind the match a relative may be after screening, as a share of its outline, and still be fitted.
OTHER_PART_SLACK, OTHER_TURN_SLACK = 0.12, 0.02
EXACT_FIT = 0.08  # pixels of spread
EARLY_SLACK = 0.55  # of an exact match's share, what exceeds this is added to what each stage of screening asks
_SALIENT = FEATURES.index("salient")


class Challenger(NamedTuple):
    view: int
    pose: np.ndarray
    lead: float  # how much more of its outline than of the match's lies on edges


def challengers_of(match: Match, examiner: Examiner, hands: np.ndarray) -> list[Challenger]:
    """The best first."""
    kin, exact = examiner.catalogue.kin(match.view), match.fit[0] == 4 and match.fit[2] < EXACT_FIT
    # A cast or traced part is only nearly symmetric, so one of its turns fits best.
    turns = kin.turns[:0] if exact or len(kin.turns) == 1 else kin.turns
    some = slice(kin.slight if exact and match.flawless else None)  # a larger difference would have shown
    relatives, placings = kin.views[some], kin.view_from_relative[some]
    if not len(relatives) + len(turns):
        return []
    views = np.append(relatives, np.full(len(turns) + 1, match.view, np.int32))  # the match itself comes last
    poses = np.concatenate([match.pose @ placings, match.pose @ turns, match.pose[None]])
    shares, own = _screened(views, poses, match, exact, examiner, hands), views == match.view
    probes = examiner.catalogue.shapes.probes
    fits = _close_shares(probes, views, poses, own & (shares > 0) & (not exact), examiner.picture)
    in_reach = shares > np.maximum(shares[-1] - np.where(own, OTHER_TURN_SLACK, OTHER_PART_SLACK), 0)
    in_reach[len(relatives) :] = False
    close = np.flatnonzero(in_reach | (fits > CLOSER * fits[-1]))
    order = close[np.argsort(-shares[close] - 2 * fits[close], kind="stable")].tolist()
    view_of, leads, closer = views.tolist(), (shares - shares[-1]).tolist(), (fits > fits[-1]).tolist()
    chosen: list[Challenger] = []
    by_view: defaultdict[int, list[float]] = defaultdict(list)
    for number in order:
        # Turns of one view that differ by a notch can tie on so few probes, so a few of each are fitted.
        earlier = by_view[view_of[number]]
        tied = not earlier or closer[number] or leads[number] > earlier[0] - OTHER_TURN_SLACK
        if tied and len(earlier) < (2 if exact else 3):
            earlier.append(leads[number])
            chosen.append(Challenger(view_of[number], poses[number], leads[number]))
    return chosen[:MOST_CHALLENGERS]


def _screened(
    views: np.ndarray, poses: np.ndarray, match: Match, exact: bool, examiner: Examiner, hands: np.ndarray
) -> np.ndarray:
    """The share of each outline on edges, whoever has claimed those."""
    scene, anchors = examiner.scene, np.tile([*match.centre, 2 * match.radius], (len(views), 1))
    edges = examiner.picture, scene.bearings, np.zeros(len(scene.edges.table), np.int32)
    extra_share = max(match.visible * match.features[_SALIENT] - EARLY_SLACK, 0.0) * exact
    conditions = Conditions(
        examiner.catalogue.shapes.probes, hands, *edges, UNKNOWN_PLANE, 0.0, extra_share, 0.0, NO_GATES
    )
    return screen(views, poses, anchors, int(Freedom.AFFINE), conditions, np.inf, room_for_clues(1))[0]


@kernel
def _close_shares(
    probes: np.ndarray, views: np.ndarray, poses: np.ndarray, wanted: np.ndarray, picture: Picture
) -> np.ndarray:
    """Settle the wanted poses, and say about what share of each outline lies right on its edges."""
    _, table, number_at, _ = picture
    fits, pairs = np.zeros(len(views)), np.empty((probes.shape[1], PAIR_COLUMNS), np.float32)
    for number in np.flatnonzero(wanted):
        swell, _ = settle(probes[views[number]], poses[number], 8, table, number_at, (0.0, np.inf), 6, pairs)
        fits[number] = closeness(pairs, swell, 2 * FINEST_SPREAD) / len(pairs)
    return fits
