"""Lookalikes: fit a match's relatives in its place, and compare them only where they differ."""

import numpy as np

from recognition.compiling import kernel
from recognition.tracing.edges import X, Y
from recognition.verification.challengers import challengers_of
from recognition.verification.examining import Examiner
from recognition.verification.matches import Match
from recognition.verification.refining import CLOSER, FINEST_SPREAD, SIMPLER_SHARE, closeness
from recognition.verification.states import HIDDEN, MISSING, SUPPORTED, nearest_square

# A win by less than this many pixels of outline could be chance, and leaves the match undecided.
DECISIVE = 5.0
# So far behind a flawless champion, as a share of its outline, a challenger cannot win, or is not even a runner-up.
BEATEN, NOT_CLOSE = 0.018, 0.06


def contest(match: Match, examiner: Examiner, hands: np.ndarray) -> Match:
    """The best reading of the place, with the others as its rivals."""
    owners, champion, champions_share = examiner.catalogue.shapes.owners, match, 0.0
    entrants = [match]
    leads: dict[Match, float] = {}
    for view, pose, share in challengers_of(match, examiner, hands):
        has_runner_up = any(owners[entrant.view] != owners[champion.view] for entrant in entrants)
        if champion.flawless and share < champions_share - (BEATEN if has_runner_up else NOT_CLOSE):
            break
        entrants.append(challenger := examiner.examine(view, pose, match.origin))
        if (lead := advantage(champion, challenger)) < 0:
            champion, champions_share, leads = challenger, share, {champion: -lead}
        else:
            leads[challenger] = lead
    others = (entrant for entrant in entrants if owners[entrant.view] != owners[champion.view])
    champion.rivals = [(other, leads[other] if other in leads else advantage(champion, other)) for other in others]
    return champion


def advantage(one: Match, other: Match) -> float:
    """By how many pixels of outline one match beats another in the same place. Negative if it loses."""
    apart = max(1.0, 3 * min(one.fit[2], other.fit[2]), 0.6 * max(one.fit[3], other.fit[3]))
    own = one.fit[3] * _balance(one.pairs, one.states, other.pairs, apart)
    theirs = other.fit[3] * _balance(other.pairs, other.states, one.pairs, apart)
    # A longer revision is also a tilted original. The one that needs no tilt is the likelier by far.
    simpler = int(one.squash < 1.01 and other.squash > 1.025) - int(other.squash < 1.01 and one.squash > 1.025)
    closer = _closer_fit(one, other) if one.view == other.view else 0.0
    return own - theirs + 2 * DECISIVE * simpler + closer + 1e-3 * (one.merit - other.merit)


def _closer_fit(one: Match, other: Match) -> float:
    """In pixels of outline, beyond chance. It tells two turns apart that differ everywhere by less than a pixel."""
    spread = max(2 * min(one.fit[2], other.fit[2]), FINEST_SPREAD)
    own, theirs = (
        each.fit[3] * closeness(each.pairs, each.fit[1], spread) * (SIMPLER_SHARE if each.fit[0] > 4 else 1)
        for each in (one, other)
    )
    return max(own - CLOSER * theirs, 0) - max(theirs - CLOSER * own, 0)


def share_beside(match: Match, other: Match, distance: float) -> float:
    """The share of a match's supported outline that lies within a distance of another's outline."""
    supported = np.where(match.states == SUPPORTED, SUPPORTED, HIDDEN).astype(np.uint8)
    return 1 - _balance(match.pairs, supported, other.pairs, distance) / max(len(match.edges), 1)


@kernel
def _balance(pairs: np.ndarray, states: np.ndarray, other_pairs: np.ndarray, apart: float) -> int:
    """Supported less contradicted points, among those that lie `apart` from the other outline."""
    xs, ys = other_pairs[:, X].copy(), other_pairs[:, Y].copy()
    balance, square = 0, np.float32(apart**2 + 1)
    for row in range(len(pairs)):
        vote = 1 if states[row] == SUPPORTED else -1 if states[row] >= MISSING else 0
        if vote and nearest_square(xs, ys, pairs[row, X], pairs[row, Y]) > square:
            balance += vote
    return balance
