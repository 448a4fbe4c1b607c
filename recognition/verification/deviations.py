"""Where a found part plainly differs from its model.

The score takes every hint of contradiction into account. A person is shown only what stands up to a second look.
"""

import math

import numpy as np

from recognition.compiling import kernel
from recognition.tracing.edges import X, Y
from recognition.verification.evidence import FEATURES
from recognition.verification.matches import Match
from recognition.verification.states import CORNER, COVERED, EXCESS, MISSING, OUTSIDE, nearest_square, row_of, runs_of

SHORTEST = 7.0  # pixels of outline
# The colours' scatter, as a share of the contrast at the edge, up to which a face or a ground counts as even.
EVEN_FACE, EVEN_GROUND = math.log(0.13), math.log(0.22)
PRINTED_FACE = math.log(0.3)
_FACE, _GROUND = FEATURES.index("part scatter"), FEATURES.index("ground scatter")
_LIKE_PART = FEATURES.index("face like part")


def contradicted_points(match: Match) -> np.ndarray:
    if match.features[_FACE] > PRINTED_FACE:  # print may have the ground's colour anywhere
        return np.zeros(len(match.states), bool)
    # On a patterned ground a long stretch in its colours is as likely to be another object lying on top.
    even = bool(match.features[_GROUND] < EVEN_GROUND)
    return _contradicted(match.states, match.firsts, match.fit[3], match.radius * (2.0 if even else 0.5), even)


def has_extra_opening(match: Match) -> bool:
    """Whether the ground shows through an even face, away from anything that lies on the part."""
    if len(match.openings) < 2 or match.features[_FACE] > EVEN_FACE or match.features[_LIKE_PART] < 0.8:
        return False
    hidden = match.pairs[(match.states > CORNER) & (match.states != OUTSIDE)]
    xs, ys = hidden[:, X].copy(), hidden[:, Y].copy()
    return sum(nearest_square(xs, ys, x, y) > (0.15 * match.radius) ** 2 for x, y in match.openings.tolist()) >= 2 and (
        len(hidden) < 0.1 * len(match.states) or match.features[_GROUND] < EVEN_GROUND
    )


@kernel
def _contradicted(states: np.ndarray, firsts: np.ndarray, spacing: float, longest: float, even: bool) -> np.ndarray:
    """The gaps in the support that are contradicted nearly throughout."""
    flags, gaps = np.zeros(len(states), np.bool_), runs_of(states > CORNER, firsts)
    for gap in range(len(gaps)):
        # In a heap, material beyond the rim may be the tip of something underneath; on a pattern, the pattern.
        bulge_counts = gaps[gap, 0] > 0 or (even and len(gaps) == 1)
        length, against, excused = gaps[gap, 3], 0, False
        for step in range(length):
            state = states[row_of(gaps, gap, step)]
            against += state == MISSING or (state == EXCESS and bulge_counts)
            excused = excused or state in (OUTSIDE, COVERED)
        if not excused and against >= (0.6 if even else 0.85) * length and SHORTEST <= against * spacing <= longest:
            for step in range(length):
                flags[row_of(gaps, gap, step)] = True
    return flags
