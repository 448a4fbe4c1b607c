"""The features of a match, by the way in which each may count."""

import numpy as np

# More of these never lowers a score.
SUPPORT = (
    *("supported", "corner", "outside", "seen", "accounted for", "length", "turning", "radius", "longest run"),
    *("holes", "distinct", "face like part", "concave turning", "detail", "share of detail", "sides", "sustained"),
    *("constraints", "salient", "crossed", "accounted", "ground like backdrop", "bays", "pinned", "tight"),
    *("same polarity", "strength", "clear", "widely clear", "clear or shaded", "holes open", "ground is table"),
    *("width", "size agrees", "directions"),
)
# More of these never raises one.
CONTRADICTION = (
    *("missing", "excess", "merged", "hidden", "holes unseen", "near misses", "chance", "overruns", "short gaps"),
    *("relative sigma", "misfit", "misfit in width", "alignment", "edge bias", "part roughness", "face roughness"),
    *("turns in", "turns out", "extra dof", "tilt", "parts", "longest gap", "face like ground", "face like backdrop"),
    *("on a part", "extra holes", "unpinned", "steps", "faint", "face is ground", "within", "face like holes"),
    *("bare", "bare pins", "goes on", "joined", "crowded pins", "holes blocked", "share of holes unseen"),
    *("plainly missing", "slighter", "face is table", "part scatter", "ground scatter", "blots", "ground spread"),
    *("clutter", "busy", "unproven tilt", "like a shadow"),
)
# These say how much the rest counts: in a sheet, a face may well have the ground's colour.
CONTEXT = ("covered", "loose", "abutting", "on ridges", "ground share", "table known", "in a sheet")
FEATURES = (*SUPPORT, *CONTRADICTION, *CONTEXT)
SIGNS = np.repeat([1, -1, 0], [len(SUPPORT), len(CONTRADICTION), len(CONTEXT)])
EVIDENCE = np.dtype([(name, float) for name in FEATURES])  # the same numbers as a record
