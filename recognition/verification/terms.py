"""The inputs of the score's network: products of factors, which are features and numbers derived from them.

A term multiplies merits alone or faults alone, by any conditions, and no weight is negative. So the score is monotonic.
"""

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.verification.evidence.features import FEATURES

# More of these never lowers a score.
SUPPORT = (
    *("supported", "corner", "outside", "length", "turning", "radius", "longest run", "holes", "distinct"),
    *("face like part", "concave turning", "detail", "share of detail", "sides", "sustained", "constraints"),
    *("salient", "crossed", "accounted", "ground like backdrop", "bays"),
)
# More of these never raises one.
CONTRADICTION = (
    *("missing", "excess", "merged", "hidden", "holes unseen", "near misses", "chance", "overruns", "short gaps"),
    *(
        "relative sigma",
        "misfit",
        "alignment",
        "edge bias",
        "part roughness",
        "face roughness",
        "turns in",
        "turns out",
    ),
    *("extra dof", "anisotropy", "perspective", "parts", "longest gap", "face like ground", "face like backdrop"),
    *("on a part", "extra holes"),
)
# These are neither. They say how much the rest counts: where colours are even, a fault cannot be put down to print.
CONTEXT = ("covered", "loose", "part scatter", "ground scatter", "blots", "table known")

# Derived factors. Merits rise with support and fall with contradiction, faults do the opposite, and conditions come
# from the context alone. A factor that is multiplied by another must never be negative.
_MERITS = (
    *("nearly whole", "mostly seen", "largely seen", "half seen", "seen or covered", "seen or loose", "large"),
    *("beyond chance", "not by chance", "spare sides", "spare constraints", "close fit", "deep bays", "steady step"),
    "crisp",
)
_FAULTS = (
    *("unsupported", "unaccounted", "partial", "not whole", "free", "small", "smallish", "loose fit", "noisy edges"),
    *("backdrop face", "indistinct", "not salient", "holed", "print on a part", "face unlike part", "detail unseen"),
)
_CONDITIONS = ("even ground", "uneven ground", "even face", "plain face", "blotted", "unblotted", "table unknown")
FACTORS = (*FEATURES, *_MERITS, *_FAULTS, *_CONDITIONS)
_NAMED = np.dtype([(name, float) for name in FACTORS])

TERMS = (
    *("supported", "length", "turning", "radius", "longest run", "holes", "face like part"),
    *("concave turning", "detail", "share of detail", "sustained", "constraints", "salient", "crossed", "accounted"),
    *("missing", "excess", "merged", "hidden", "holes unseen", "near misses", "chance", "overruns", "short gaps"),
    *(
        "relative sigma",
        "misfit",
        "alignment",
        "edge bias",
        "part roughness",
        "face roughness",
        "turns in",
        "turns out",
    ),
    *("extra dof", "anisotropy", "perspective", "parts", "longest gap", "face like ground"),
    *("face like ground * unsupported", "nearly whole * large", "beyond chance"),
    *("seen or covered", "seen or loose", "half seen", "detail * crisp", "spare sides", "spare constraints"),
    *("spare constraints * close fit", "spare constraints * salient * not by chance"),
    *("backdrop face * not whole", "face like backdrop * unsupported", "indistinct", "chance * indistinct"),
    *("short gaps * not salient", "merged * unaccounted * smallish", "mostly seen * distinct"),
    *("largely seen * deep bays", "largely seen * deep bays * distinct * salient"),
    # A free pose bends to fit much that is not there.
    *("free * partial * small", "free * partial * loose fit * even ground", "free * partial * edge bias * even ground"),
    # Ground that shows in a plain face is a hole. In any other it may be print.
    *("face like ground * plain face", "face like ground * plain face * unblotted"),
    "face like ground * even ground * even face",
    *("holed", "holed * even face", "holed * partial", "holed * extra dof", "blotted * even face * partial"),
    *("steady step", "print on a part", "covered * face unlike part", "unsupported * noisy edges * even ground"),
    *("missing * even ground", "missing * unaccounted", "face like ground * unaccounted"),
    *("holes unseen * unaccounted", "unsupported * unaccounted", "excess * even face", "excess * unaccounted"),
    *("merged * uneven ground", "merged * uneven ground * unaccounted", "turns out * uneven ground"),
    *("near misses * even ground * even face", "short gaps * even ground * even face"),
    *("overruns * even ground * even face", "turns in * even ground * even face"),
    *("anisotropy * table known", "extra dof * table known", "anisotropy * unsupported", "unsupported * table unknown"),
    *("unsupported * parts", "unsupported * extra dof", "unsupported * detail unseen"),
)


def sign_of(term: str) -> int:
    """1 if the term speaks for a match, and -1 if against."""
    factors = set(term.split(" * "))
    merits, faults = factors & {*SUPPORT, *_MERITS}, factors & {*CONTRADICTION, *_FAULTS}
    if bool(merits) == bool(faults):
        raise ValueError(f"The term {term!r} must hold either merits or faults, or evidence could count the wrong way")
    return 1 if merits else -1


_SIGNS = np.array([sign_of(term) for term in TERMS], float)
_PLACES = np.array([FACTORS.index(name) for term in TERMS for name in term.split(" * ")])
_ENDS = np.cumsum([len(term.split(" * ")) for term in TERMS])  # of each term's run of places


@kernel
def terms_of(features: np.ndarray) -> np.ndarray:
    """One match's TERMS, signed so that more is always better."""
    factors, terms, start = factors_of(features), _SIGNS.copy(), 0
    for term, end in enumerate(_ENDS):
        for place in range(start, end):
            terms[term] *= factors[_PLACES[place]]
        start = end
    return terms


@kernel
def factors_of(features: np.ndarray) -> np.ndarray:
    factors = np.zeros(len(FACTORS))
    factors[: len(features)] = features
    of = factors.view(_NAMED)[0]
    seen, chance = of["supported"] + of["corner"] ** 2, of["chance"] ** 2
    spare_constraints = max(np.expm1(of["constraints"]) - 4 - 2 * of["extra dof"], 0.0)

    of["even ground"], of["even face"] = _below(of["ground scatter"], -1.8), _below(of["part scatter"], -1.8)
    of["uneven ground"], of["table unknown"] = 1 - of["even ground"], 1 - of["table known"]
    of["plain face"] = _below(of["part scatter"], -1.2)  # it may be stained or shaded, but not printed
    of["blotted"], of["unblotted"] = min(of["blots"], 1.1), 1 / (1 + of["blots"] ** 2)

    of["nearly whole"], of["mostly seen"] = max(seen - 0.93, 0.0), max(seen - 0.9, 0.0)
    of["largely seen"], of["large"] = max(seen - 0.85, 0.0), max(of["radius"] - 4, 0.0)
    of["half seen"] = min(seen, 0.5) * of["even ground"] + min(seen + 0.08, 0.5) * of["uneven ground"]
    of["seen or covered"] = seen + of["covered"] ** 2 + of["outside"] ** 2
    of["seen or loose"] = seen + of["loose"] ** 2
    of["beyond chance"], of["not by chance"] = (of["supported"] - chance) / (1.05 - chance), 1 - chance
    of["spare sides"] = min(np.expm1(of["sides"]) - of["extra dof"], 7.0)
    of["spare constraints"], of["close fit"] = np.log1p(spare_constraints), max(-4.5 - of["misfit"], 0.0)
    of["deep bays"] = min(max(of["bays"], 0.12), 0.3)  # the hull has few sides, so a convex outline can reach the lower
    of["steady step"], of["crisp"] = min(of["sustained"], 0.8), _below(of["alignment"], -2.4)

    of["unsupported"], of["unaccounted"] = 1 - of["supported"], 1 - of["accounted"]
    of["partial"], of["not whole"], of["free"] = min(1 - seen, 0.2), max(0.97 - seen, 0.0), min(of["extra dof"], 1.0)
    of["small"], of["smallish"] = max(4.8 - of["radius"], 0.0), max(5 - of["radius"], 0.0)
    of["loose fit"], of["noisy edges"] = max(of["misfit"] + 6.5, 0.0), max(of["relative sigma"] + 7, 0.0)
    of["backdrop face"], of["face unlike part"] = max(of["face like backdrop"] - 0.3, 0.0), 1 - of["face like part"]
    of["not salient"], of["detail unseen"] = 1 - of["salient"], 1 - of["share of detail"]
    # Print can have any colour, so colours must not outweigh an intricate outline.
    of["indistinct"] = (1 - of["distinct"]) / (1 + (spare_constraints / 20) ** 2)
    of["holed"] = min(of["extra holes"], 1.4) * of["unblotted"]
    of["print on a part"] = min(of["on a part"], of["covered"])  # it lies both over and under that part
    return factors


@kernel
def _below(value: float, middle: float) -> float:
    return 1 / (1 + np.exp(3 * (value - middle)))
