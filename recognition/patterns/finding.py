"""Find patterns in a scene: sweep each level, follow the peaks into finer levels, and choose among what lasts."""

from collections.abc import Iterator, Sequence

from recognition.patterns.following import ROUGHLY, Find, follow, least_swept
from recognition.patterns.patterns import Pattern
from recognition.patterns.scoring import ACCEPTED
from recognition.patterns.sweeping import tiles_of
from recognition.tracing.grey_pyramid import GreyPyramid, reduction_of

# Each halving of the size costs three times all that went before. So a pattern that has been found is sought only
# down to this share of its own size or of its smallest find, though always down to this many pixels.
LESSER_SHARE, ALWAYS_SOUGHT = 0.5, 48.0
SWEPT_SHARE = 0.75  # of its correlation once it is aligned, a pose scores at least this in the sweep
PATIENCE, PIXELS_FOR_A_FAILURE = 10, 2000  # a tile's lower peaks are passed over after so many failures in a row


def find_patterns(pyramid: GreyPyramid, patterns: Sequence[Pattern]) -> list[Find]:
    """All fits that lasted, whatever their scores. The largest sizes are searched first."""
    finds: list[Find] = []
    coarsest = {pattern: pattern.coarsest_level(pyramid.shape) for pattern in patterns if not pattern.is_blank}
    smallest = dict.fromkeys(coarsest, 0.0)
    for level in range(max(coarsest.values(), default=-1), -1, -1):
        sought = [each for each in coarsest if level <= coarsest[each] and each.is_sought(level, smallest[each])]
        finds += (fresh := list(_search_level(pyramid, level, sought)))
        for find in fresh:
            if find.score >= ACCEPTED:
                lesser = min(LESSER_SHARE * min(find.size, find.pattern.size), ALWAYS_SOUGHT)
                smallest[find.pattern] = min(smallest[find.pattern] or lesser, lesser)
    return finds


def _search_level(pyramid: GreyPyramid, level: int, patterns: Sequence[Pattern]) -> Iterator[Find]:
    if not patterns:
        return
    for tile in tiles_of(pyramid, level, max(pattern.sweep.reach for pattern in patterns)):
        patience = PATIENCE + tile.pixels // PIXELS_FOR_A_FAILURE
        for pattern in patterns:
            least = least_swept(pattern, level)
            if len(poses := tile.peaks(pattern.sweep, reduction_of(level), SWEPT_SHARE * least)):
                poses = pattern.aligner(0).align(pyramid, level, poses, least, ROUGHLY, patience).poses
            if len(poses):
                yield from follow(pyramid, pattern, level, poses)
