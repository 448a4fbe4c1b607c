from collections import defaultdict
from recognition.patterns.aligning import Fits
from recognition.patterns.following import *
from recognition.patterns.sweeping import tiles_of
from recognition.tracing.grey_pyramid import GreyPyramid, reduction_of

def candidates(pyramid, patterns):
    fits = defaultdict(list)
    for level in range(max(p.coarsest_level(pyramid.shape) for p in patterns), -1, -1):
        sought = [p for p in patterns if p.level_at(p.smallest) <= level <= p.coarsest_level(pyramid.shape)]
        if not sought:
            continue
        for tile in tiles_of(pyramid, level, max(p.sweep.reach for p in sought)):
            for p in sought:
                seeds = tile.peaks(p.sweep, reduction_of(level))
                fits[p].append(p.aligner(0).align(pyramid, level, seeds, LEAST_SWEPT, ROUGHLY))
    return {p: follow(pyramid, p, Fits.joined(some)) for p, some in fits.items()}
