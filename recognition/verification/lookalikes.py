"""Lookalikes: fit a match's relatives and its other turns in its place, and compare them only where they differ."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.geometry.rings import nearest_square
from recognition.geometry.transforms import AFFINE, HOMOGRAPHY, PoseKind
from recognition.tracing.edges import Edges, X, Y
from recognition.verification.cascade import NO_CASCADE, Conditions, Guesses, blank_features, screen
from recognition.verification.correspondences import COLUMNS, EITHER, Correspondences
from recognition.verification.evidence.occlusion import CORNER, INLIER, MISSING
from recognition.verification.examining import Examiner
from recognition.verification.icp import CLOSER, EXACT_FIT, FINEST_SIGMA, SIMPLER_SHARE, Fit, closeness, icp
from recognition.verification.matches import Match
from recognition.verification.table import UNKNOWN_PLANE
from recognition.verification.zone_turns import faults, turned_to_its_zones

MOST_CHALLENGERS = 10
# How far behind the match a relative may be after screening, as a share of its outline, and still be fitted.
OTHER_PART_SLACK, OTHER_TURN_SLACK = 0.12, 0.02
EARLY_SLACK = 0.55  # of an exact match's share, what exceeds this is added to what each stage of screening asks
# A win by less than this many pixels of outline could be chance, and leaves the match undecided.
DECISIVE = 5.0
# So far behind a flawless champion, as a share of its outline, a challenger cannot win, or is not even a runner-up.
BEATEN, NOT_CLOSE = 0.018, 0.06
TILT_COST = 5.0  # pixels of outline that are worth as much as one unit of log prior
LEAST_LEVER = 0.15  # radii. An edge whose normal passes nearer the centre than this does not hold a turn


class Challenger(NamedTuple):
    view: int
    pose: np.ndarray
    lead: float  # how much more of its outline than of the match's lies on edges


def challengers_of(match: Match, examiner: Examiner, chiralities: np.ndarray) -> list[Challenger]:
    """The best first."""
    known = examiner.catalogue.relatives_of(match.view)
    exact = match.fit.kind is PoseKind.SIMILARITY and match.fit.sigma < EXACT_FIT
    # A cast or traced part is only nearly symmetric, so one of its turns fits best.
    turns = known.turns[:0] if exact or len(known.turns) == 1 else known.turns
    some = slice(known.slight if exact and match.conclusive else None)  # a larger difference would have shown
    relatives, placings = known.views[some], known.view_from_relative[some]
    if (plain := examiner.catalogue.appearances.plainness)[match.view]:  # faces will choose, and tell the turn
        relatives, placings, turns = relatives[plain[relatives] == 0], placings[plain[relatives] == 0], turns[:0]
    if not len(relatives) + len(turns):
        return []
    views = np.append(relatives, np.full(len(turns) + 1, match.view, np.int32))  # the match itself comes last
    poses = np.concatenate([match.pose @ placings, match.pose @ turns, match.pose[None]])
    shares, own = _screened(views, poses, match, exact, examiner, chiralities), views == match.view
    probes = examiner.catalogue.shapes.probes
    fits = _close_shares(probes, views, poses, own & (shares > 0) & (not exact), examiner.scene.edges)
    contending = shares > np.maximum(shares[-1] - np.where(own, OTHER_TURN_SLACK, OTHER_PART_SLACK), 0)
    contending[len(relatives) :] = False
    close = np.flatnonzero(contending | (fits > CLOSER * fits[-1]))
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
    views: np.ndarray, poses: np.ndarray, match: Match, exact: bool, examiner: Examiner, chiralities: np.ndarray
) -> np.ndarray:
    """The share of each outline on edges, whoever has claimed those."""
    scene, anchors = examiner.scene, np.tile([*match.centre, 2 * match.radius], (len(views), 1))
    edges = examiner.picture, scene.orientation_maps, np.zeros(len(scene.edges.table), np.int32)
    extra_share = max(match.visible * match.evidence["salient"] - EARLY_SLACK, 0.0) * exact
    conditions = Conditions(
        examiner.catalogue.shapes.probes, chiralities, *edges, UNKNOWN_PLANE, 0.0, extra_share, 0.0, NO_CASCADE
    )
    return screen(Guesses(views, poses, anchors, AFFINE), conditions, np.inf, blank_features(1))[0]


@kernel
def _close_shares(
    probes: np.ndarray, views: np.ndarray, poses: np.ndarray, wanted: np.ndarray, edges: Edges
) -> np.ndarray:
    """Refine the wanted poses by ICP, and say about what share of each outline lies right on its edges."""
    fits, pairs = np.zeros(len(views)), np.empty((probes.shape[1], COLUMNS), np.float32)
    for number in np.flatnonzero(wanted):
        fit = icp(probes[views[number]], poses[number], edges, Fit(HOMOGRAPHY, 0.0, np.inf, 0.0, EITHER), 6, pairs)
        fits[number] = closeness(pairs, fit.bias, 2 * FINEST_SIGMA) / len(pairs)
    return fits


def contest(match: Match, examiner: Examiner, chiralities: np.ndarray) -> Match:
    """The best reading of the place, with the others as its rivals."""

    def zones_placed(entrant: Match) -> Match:
        return turned_to_its_zones(entrant, examiner, chiralities, pivot_of(entrant)) if entrant.core else entrant

    match = zones_placed(match)
    owners, champion, champions_share = examiner.catalogue.shapes.owners, match, 0.0
    entrants = [match]
    leads: dict[Match, float] = {}
    for view, pose, share in challengers_of(match, examiner, chiralities):
        has_runner_up = any(owners[entrant.view] != owners[champion.view] for entrant in entrants)
        if champion.conclusive and share < champions_share - (BEATEN if has_runner_up else NOT_CLOSE):
            break
        challenger = examiner.examine(view, pose, match.origin)
        entrants.append(challenger := challenger if view == match.view else zones_placed(challenger))
        lead = advantage(champion, challenger)
        # A slightly closer fit at another turn is no reason to bring a flaw out of a zone.
        exposes = champion.core and view == champion.view and faults(challenger, examiner) > faults(champion, examiner)
        if lead < (-DECISIVE if exposes else 0):
            champion, champions_share, leads = challenger, share, {champion: -lead}
        else:
            leads[challenger] = lead
    others = (entrant for entrant in entrants if owners[entrant.view] != owners[champion.view])
    champion.rivals = [(other, leads[other] if other in leads else advantage(champion, other)) for other in others]
    turned = (entrant for entrant in entrants if entrant.view == champion.view and entrant is not champion)
    champion.turn_tied = not champion.conclusive and any(_ties_at_another_turn(champion, other) for other in turned)
    return champion


def _ties_at_another_turn(match: Match, other: Match) -> bool:
    everywhere, apart = np.full_like(match.states, INLIER), max(2.0, 0.02 * match.radius)
    differing = match.fit.spacing * _balance(match.correspondences, everywhere, other.correspondences, apart)
    return differing > DECISIVE > advantage(match, other)


def pivot_of(match: Match) -> np.ndarray | None:
    """The centre, if the visible edges are arcs about one, so that the part could turn along them unnoticed."""
    (x, y, nx, ny), shifts = match.samples[match.states == INLIER].T, match.samples[match.states == INLIER, 2:]
    turning = ny * x - nx * y
    shift = np.linalg.lstsq(shifts, turning)[0]
    held = np.count_nonzero(np.abs(turning - shifts @ shift) > LEAST_LEVER) * match.fit.spacing
    return np.array([shift[1], -shift[0]], float) if held < DECISIVE else None


def can_slide(match: Match) -> bool:
    return pivot_of(match) is not None


def tied_readings(match: Match) -> list[Match]:
    return [match, *(rival for rival, lead in match.rivals or [] if lead < DECISIVE)]


def advantage(one: Match, other: Match) -> float:
    """By how many pixels of outline one match beats another in the same place. Negative if it loses."""
    apart = max(1.0, 3 * min(one.fit.sigma, other.fit.sigma), 0.6 * max(one.fit.spacing, other.fit.spacing))
    own = one.fit.spacing * _balance(one.correspondences, _states_against(one, other), other.correspondences, apart)
    theirs = other.fit.spacing * _balance(
        other.correspondences, _states_against(other, one), one.correspondences, apart
    )
    # A longer revision is also a tilted original. The one that needs no tilt is the likelier by far.
    flatter = other.evidence["tilt"] - one.evidence["tilt"]
    closer = _closer_fit(one, other) if one.view == other.view else 0.0
    return own - theirs + TILT_COST * flatter + closer + 1e-3 * (one.merit - other.merit)


def _states_against(match: Match, other: Match) -> np.ndarray:
    """Another part may have any edges within its zones, so those say nothing against it."""
    if not other.core or other.view == match.view:
        return match.states
    return np.where((match.states == INLIER) & other.ignores(match.points), np.uint8(CORNER), match.states)


def _closer_fit(one: Match, other: Match) -> float:
    """In pixels of outline, beyond chance. It tells two turns apart that differ everywhere by less than a pixel."""
    sigma = max(2 * min(one.fit.sigma, other.fit.sigma), FINEST_SIGMA)
    own, theirs = (
        each.fit.spacing
        * closeness(each.correspondences, each.fit.bias, sigma)
        * (SIMPLER_SHARE if each.fit.kind is not PoseKind.SIMILARITY else 1)
        for each in (one, other)
    )
    return max(own - CLOSER * theirs, 0) - max(theirs - CLOSER * own, 0)


@kernel
def _balance(pairs: Correspondences, states: np.ndarray, other_pairs: Correspondences, apart: float) -> int:
    """Supported less contradicted points, among those that lie `apart` from the other outline."""
    xs, ys = other_pairs[:, X].copy(), other_pairs[:, Y].copy()
    balance, square = 0, np.float32(apart**2 + 1)
    for row in range(len(pairs)):
        vote = 1 if states[row] == INLIER else -1 if states[row] >= MISSING else 0
        if vote and nearest_square(xs, ys, pairs[row, X], pairs[row, Y]) > square:
            balance += vote
    return balance
