"""How likely a fit is to be the pattern. It can be wrong in two ways: by chance, or by being something similar.

The weights against chance are those of a logistic regression, rounded, on crops and marks that were sought in scenes
with and without them. `python -m tests.benchmarks.patterns` measures what they come to.
"""

import math

import numpy as np

from recognition.patterns.templates import Template

FIT_WEIGHT = 10.7  # of the logarithm of Fisher's z
DETAIL_WEIGHT, EDGE_WEIGHT, OFFSET = 2.4, 2.8, -27.0
RESIZED = 2.0  # for each factor of e from its own size
INVERTED, BLURRED, OUT_OF_FRAME = 2.2, 1.2, 3.5  # the blur is in pixels of the template
SLANTED, FORESHORTENED = 1.5, 9.0  # more degrees of freedom fit more things; and for each factor of e between the axes
BEST_CORRELATION = 0.998  # beyond it, only the noise differs
# Half of a line of text, or of a logo, is no chance either. So whatever its detail, most of a pattern must be there.
SIMILAR, SIMILAR_WEIGHT = 0.68, 40.0
ACCEPTED = 0.5


def distinctness(template: Template) -> float:
    """What a template adds to the log odds: few frequencies, or few edges, are soon matched by accident."""
    edges = float((np.abs(template.field) ** 2)[template.usable].sum())
    return DETAIL_WEIGHT * math.log(template.detail) + EDGE_WEIGHT * math.log(edges + 1) + OFFSET


def doubts(scale: float, inverted: bool, blur: float, anisotropy: float | None, in_frame: float) -> float:
    """What the liberties that a fit has taken cost in log odds. Only a slanted pose has an anisotropy."""
    slant = 0 if anisotropy is None else SLANTED + FORESHORTENED * math.log(anisotropy)
    return RESIZED * abs(math.log(scale)) + INVERTED * inverted + BLURRED * blur + slant + OUT_OF_FRAME * (1 - in_frame)


def log_odds(correlation: float, prior: float) -> float:
    """`prior` is that from all but the correlation."""
    against_chance = FIT_WEIGHT * math.log(math.atanh(min(correlation, BEST_CORRELATION))) + prior
    return -math.log(math.exp(-against_chance) + math.exp(SIMILAR_WEIGHT * (SIMILAR - correlation)))


def probability(odds: float) -> float:
    return 1 / (1 + math.exp(-odds))


def needed_correlation(prior: float) -> float:
    """The least with which a fit can be accepted."""
    return max(math.tanh(math.exp(-prior / FIT_WEIGHT)), SIMILAR)
