"""Lookalikes: fit a match's relatives in its place, and compare them only where they differ."""

import numpy as np

from recognition.compiling import kernel
from recognition.tracing.bearings import NO_BEARINGS
from recognition.tracing.edges import X, Y
from recognition.transforms import Freedom
from recognition.verification.examining import Examiner
from recognition.verification.matches import Match
from recognition.verification.screening import screen
from recognition.verification.states import HIDDEN, MISSING, SUPPORTED, nearest_square

# A win by less than this many pixels of outline could be chance, and leaves the match undecided.
DECISIVE = 5.0
MOST_RIVALS = 5
# How far behind the match a relative may be after screening, as a share of its outline, and still be fitted.
OTHER_PART_SLACK, OTHER_TURN_SLACK = 0.12, 0.02


def contest(match: Match, examiner: Examiner, hands: np.ndarray) -> Match:
    """The best reading of the place, with the others as its rivals."""
    entrants = [match, *_relatives(match, examiner, hands)]
    champion = match
    for challenger in entrants[1:]:
        if advantage(challenger, champion) > 0:
            champion = challenger
    owners = examiner.catalogue.shapes.owners
    others = (entrant for entrant in entrants if owners[entrant.view] != owners[champion.view])
    champion.rivals = [(other, advantage(champion, other)) for other in others]
    return champion


def _relatives(match: Match, examiner: Examiner, hands: np.ndarray) -> list[Match]:
    kin = examiner.catalogue.kin(match.view)
    if not len(kin.views):
        return []
    views = np.append(kin.views, np.int32(match.view))
    poses = np.concatenate([match.pose @ kin.view_from_relative, match.pose[None]])
    anchors = np.tile([*match.centre, 2 * match.radius], (len(views), 1))
    scene, probes = examiner.scene, examiner.catalogue.shapes.probes
    unclaimed = np.zeros(len(scene.edges.table), np.int32)
    shares = screen(
        probes,
        views,
        poses,
        anchors,
        int(Freedom.AFFINE),
        hands,
        examiner.edge_maps,
        NO_BEARINGS,
        unclaimed,
        0.0,
        np.inf,
    )
    slack = np.where(kin.views == match.view, OTHER_TURN_SLACK, OTHER_PART_SLACK)
    close = np.flatnonzero(shares[:-1] > np.maximum(shares[-1] - slack, 0))
    chosen: list[int] = []
    for number in close[np.argsort(-shares[close], kind="stable")]:
        # Turns of one view that differ by a notch can tie on so few probes, so two of each are fitted.
        same_view = [other for other in chosen if views[other] == views[number]]
        if not same_view or (len(same_view) < 2 and shares[number] > shares[same_view[0]] - OTHER_TURN_SLACK):
            chosen.append(number)
    return [examiner.examine(int(views[number]), poses[number], match.method) for number in chosen[: 2 * MOST_RIVALS]]


def advantage(one: Match, other: Match) -> float:
    """By how many pixels of outline one match beats another in the same place. Negative if it loses."""
    apart = max(1.0, 3 * min(one.fit[2], other.fit[2]), 0.6 * max(one.fit[3], other.fit[3]))
    own = one.fit[3] * _balance(one.pairs, one.states, other.pairs, apart)
    theirs = other.fit[3] * _balance(other.pairs, other.states, one.pairs, apart)
    # A longer revision is also a tilted original. The one that needs no tilt is the likelier by far.
    simpler = int(one.squash < 1.01 and other.squash > 1.025) - int(other.squash < 1.01 and one.squash > 1.025)
    return own - theirs + 2 * DECISIVE * simpler + 1e-3 * (one.merit - other.merit)


def share_beside(match: Match, other: Match, distance: float) -> float:
    """The share of a match's supported outline that lies within a distance of another's outline."""
    supported = np.where(match.states == SUPPORTED, SUPPORTED, HIDDEN).astype(np.uint8)
    return 1 - _balance(match.pairs, supported, other.pairs, distance) / max(len(match.edges), 1)


@kernel
def _balance(pairs: np.ndarray, states: np.ndarray, other_pairs: np.ndarray, apart: float) -> int:
    """Supported less contradicted points, among those that lie `apart` from the other outline."""
    xs, ys, balance = other_pairs[:, X].copy(), other_pairs[:, Y].copy(), 0
    for row in range(len(pairs)):
        vote = 1 if states[row] == SUPPORTED else -1 if states[row] >= MISSING else 0
        if vote and nearest_square(xs, ys, pairs[row, X], pairs[row, Y]) > apart**2 + 1:
            balance += vote
    return balance
