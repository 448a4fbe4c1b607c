"""Find patterns in a scene: sweep each level, follow the peaks into finer levels, and choose among what lasts."""

from collections.abc import Sequence

from recognition.patterns.following import Find, Follower
from recognition.patterns.patterns import Pattern
from recognition.patterns.scoring import ACCEPTED
from recognition.patterns.sweeping import tiles_of
from recognition.tracing.grey_pyramid import GreyPyramid, reduction_of

# Each halving of the size costs three times all that went before. So a pattern that has been found is sought only
# down to this share of its own size or of its smallest find, though always in the levels of so few pixels.
LESSER_SHARE, ALWAYS_SWEPT = 0.5, 20_000
SWEPT_SHARE = 0.75  # of its correlation once it is aligned, a pose scores at least this in the sweep


def find_patterns(pyramid: GreyPyramid, patterns: Sequence[Pattern]) -> list[Find]:
    """All fits that lasted, whatever their scores. The largest sizes are searched first."""
    followers = [Follower(pyramid, pattern) for pattern in patterns if not pattern.is_blank]
    coarsest = {each: each.pattern.coarsest_level(pyramid.shape) for each in followers}
    for level in range(max(coarsest.values(), default=-1), -1, -1):
        is_small = pyramid.shape[0] * pyramid.shape[1] <= ALWAYS_SWEPT * reduction_of(level) ** 2
        if sought := [
            each
            for each in followers
            if level <= coarsest[each] and each.pattern.is_sought(level, 0 if is_small else _least_size(each))
        ]:
            _search_level(pyramid, level, sought)
    return [find for each in followers for find in each.finds]


def _least_size(follower: Follower) -> float:
    sizes = [find.size for find in follower.finds if find.score >= ACCEPTED]
    return LESSER_SHARE * min(follower.pattern.size, *sizes) if sizes else 0


def _search_level(pyramid: GreyPyramid, level: int, followers: Sequence[Follower]) -> None:
    """A tile's lower peaks are passed over once a batch of them has led to nothing."""
    for tile in tiles_of(pyramid, level, max(each.pattern.sweep.reach for each in followers)):
        for follower in followers:
            least = SWEPT_SHARE * follower.least_swept(level)
            for poses in tile.peaks(follower.pattern.sweep, reduction_of(level), least):
                if not follower.follow(level, poses):
                    break
