"""Lookalikes: fit a match's relatives in its place, and compare them only where they differ."""

import numpy as np

from recognition.compiling import kernel
from recognition.tracing.bearings import NO_BEARINGS
from recognition.tracing.edges import X, Y
from recognition.transforms import Freedom
from recognition.verification.examining import Examiner
from recognition.verification.matches import Match
from recognition.verification.screening import screen
from recognition.verification.states import HIDDEN, MISSING, SUPPORTED

# A win by less than this many pixels of outline could be chance, and leaves the match undecided.
DECISIVE = 5.0
MOST_RIVALS = 5
# How far behind the match a relative may be after screening, as a share of its outline, and still be fitted.
OTHER_PART_SLACK, OTHER_TURN_SLACK = 0.12, 0.02
BEATEN = 0.018  # likewise behind a champion that the scene bears out everywhere


def contest(match: Match, examiner: Examiner, hands: np.ndarray) -> Match:
    """The best reading of the place, with the others as its rivals."""
    owners, champion, champions_share = examiner.catalogue.shapes.owners, match, 0.0
    entrants = [match]
    leads: dict[Match, float] = {}
    for view, pose, share in _relatives(match, examiner, hands):
        has_runner_up = any(owners[entrant.view] != owners[champion.view] for entrant in entrants)
        if share < champions_share - BEATEN and has_runner_up and _is_flawless(champion):
            break
        entrants.append(challenger := examiner.examine(view, pose, match.method))
        if (lead := advantage(champion, challenger)) < 0:
            champion, champions_share, leads = challenger, share, {champion: -lead}
        else:
            leads[challenger] = lead
    others = (entrant for entrant in entrants if owners[entrant.view] != owners[champion.view])
    champion.rivals = [(other, leads[other] if other in leads else advantage(champion, other)) for other in others]
    return champion


def _is_flawless(match: Match) -> bool:
    return match.visible == 1 and not len(match.openings)


def _relatives(match: Match, examiner: Examiner, hands: np.ndarray) -> list[tuple[int, np.ndarray, float]]:
    """Views and poses, best first, each with how much more of its outline than the match's lies on edges."""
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
    return [(int(views[each]), poses[each], shares[each] - shares[-1]) for each in chosen[: 2 * MOST_RIVALS]]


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
    balance, near, square = 0, 0, np.float32(apart**2 + 1)
    for row in range(len(pairs)):
        vote = 1 if states[row] == SUPPORTED else -1 if states[row] >= MISSING else 0
        # The outlines run side by side, so the search spreads from where it last ended.
        for step in range(len(other_pairs) if vote else 0):
            other = near + (step + 1) // 2 * (1 if step % 2 else -1)
            other -= len(other_pairs) * (other >= len(other_pairs))
            if (other_pairs[other, X] - pairs[row, X]) ** 2 + (other_pairs[other, Y] - pairs[row, Y]) ** 2 <= square:
                near, vote = other + len(other_pairs) * (other < 0), 0
                break
        balance += vote
    return balance
