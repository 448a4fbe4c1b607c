"""How likely a fit is to be the pattern. It can be wrong in two ways: by chance, or by being something similar.

The weights against chance are those of a logistic regression, rounded, on crops and marks that were sought in scenes
with and without them. `tests/benchmarks/patterns` measures what they come to.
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


def probabilities(correlations: np.ndarray, in_frame: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """`prior` is the log odds from all but the fit itself."""
    strengths = np.abs(correlations).clip(0.01, BEST_CORRELATION)
    doubts = INVERTED * (correlations < 0) + OUT_OF_FRAME * (1 - in_frame)
    odds = FIT_WEIGHT * np.log(np.arctanh(strengths)) + prior - doubts
    return 1 / ((1 + np.exp(-odds)) * (1 + np.exp(SIMILAR_WEIGHT * (SIMILAR - strengths))))


def needed_correlation(prior: float) -> float:
    """The least with which a fit can be accepted."""
    return max(math.tanh(math.exp(-prior / FIT_WEIGHT)), SIMILAR)
