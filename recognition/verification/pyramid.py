"""Search a scene at more than one size. A part that fills a large photo has soft edges and a busy face."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

from recognition.compiled.threads import meanwhile
from recognition.proposing import Proposer
from recognition.tracing.scenes import RidgeScene, TracedScene
from recognition.verification.cascade import CLEAR
from recognition.verification.matches import ACCEPTED, SURE, Match
from recognition.verification.selection import Fate, seat_on_walls, select_matches
from recognition.verification.table import lies_in_its_sheet
from recognition.verification.verifier import Verifier

LARGEST_AT_ONE_SCALE = 1400  # pixels along the longer side
TRUSTED_RADIUS = 50  # in a reduced copy, a smaller part needs the full image to confirm it
MOSTLY_VISIBLE = 0.62
LESSER_EFFORT = 0.2  # once a reduced copy has been searched, mostly small parts are left among the texture
MOST_MEGAPIXELS_WORTH = 4  # of the allowances, which bounds the memory that the largest photos take
WORTH_A_CLOSER_LOOK = 0.02  # the score in a reduced copy


def search_pyramid(
    scene: TracedScene, proposers: Mapping[str, Proposer], verifier_for: Callable[[TracedScene], Verifier]
) -> tuple[Verifier, list[Fate]]:
    """The full-size verifier once it has been given everything, and the fate of each match."""
    verifier, distant = _coarse_to_fine(scene, proposers, verifier_for)
    fates = _select(verifier, distant)
    if not verifier.sure or any(map(lies_in_its_sheet, verifier.sure)):
        kerfs = verifier_for(RidgeScene(scene))
        kerfs.effort, kerfs.tested, kerfs.passes = 0.5, verifier.tested, list(verifier.passes)
        _hand_up(fates, 1, kerfs)
        kerfs.run(proposers)
        if any(map(lies_in_its_sheet, kerfs.sure)):
            verifier, fates = kerfs, _select(kerfs, [fate.match for fate in fates if fate.accepted])
    seat_on_walls(verifier, fates)
    return verifier, fates


def _select(verifier: Verifier, distant: Sequence[Match]) -> list[Fate]:
    unconfirmed = (match for match in distant if not any(_confirms(each, match) for each in verifier.matches))
    return select_matches(verifier, [verifier.examiner.adopted(match) for match in unconfirmed])


def _confirms(match: Match, distant: Match) -> bool:
    return match.score >= (ACCEPTED if match.view == distant.view else SURE) and match.overlaps(distant)


def _coarse_to_fine(
    scene: TracedScene, proposers: Mapping[str, Proposer], verifier_for: Callable[[TracedScene], Verifier]
) -> tuple[Verifier, list[Match]]:
    factors = _reductions(scene)
    if not factors:
        full = verifier_for(scene)
        full.run(proposers)
        loose = _loose_matches(full)
        return full, _hand_up(_look_again(verifier_for(scene.reduced(2)), full, loose), 2, full) if loose else []
    # The largest photos are traced at one size after another, to save memory.
    traced = meanwhile(lambda: (scene.curves, scene.orientation_maps)) if len(factors) == 1 else lambda: scene.curves
    verifier, distant = verifier_for(scene.reduced(factors[0])), []
    verifier.run(proposers)
    for coarser, factor in pairwise((*factors, 1)):
        fates, tested, passes = select_matches(verifier), verifier.tested, verifier.passes
        del verifier
        if factor == 1:
            traced()
        verifier = verifier_for(scene.reduced(factor) if factor > 1 else scene)
        verifier.effort, verifier.tested, verifier.passes = _later_effort(verifier), tested, passes
        distant += [match.enlarged(factor) for match in _hand_up(fates, coarser // factor, verifier)]
        verifier.run(proposers)
    return verifier, distant


def _later_effort(verifier: Verifier) -> float:
    return 1 if verifier.clean else min(LESSER_EFFORT, MOST_MEGAPIXELS_WORTH / verifier.examiner.scene.megapixels)


def _reductions(scene: TracedScene) -> list[int]:
    factor = 2 ** math.ceil(math.log2(max(scene.size) / LARGEST_AT_ONE_SCALE))
    return [each for each in (factor, factor // 4) if each > 1 and min(scene.size) >= 32 * each]


def _loose_matches(verifier: Verifier) -> list[Match]:
    """Large, doubtful matches whose edges scatter: thick or soft outlines, which look crisper from further away."""
    doubtful = (match for match in verifier.matches if 0.01 < match.score < SURE and match.visible > MOSTLY_VISIBLE)
    return [match for match in doubtful if match.radius > 2 * TRUSTED_RADIUS and match.fit.sigma > 0.8]


def _look_again(halved: Verifier, full: Verifier, loose: Sequence[Match]) -> list[Fate]:
    for match in full.sure:
        halved.claim(match.enlarged(0.5))
    for match in loose:
        halved.consider(match.view, match.enlarged(0.5).pose, match.origin)
    return select_matches(halved)


def _hand_up(fates: Sequence[Fate], factor: int, larger: Verifier) -> list[Match]:
    """Put a reduced copy's matches to the verifier of a larger one, and return those that can stand without it."""
    distant = []
    for fate in sorted(fates, key=lambda fate: -fate.match.score):
        if fate.lost_to is None and (match := fate.match).score > WORTH_A_CLOSER_LOOK:
            enlarged = match.enlarged(factor)
            larger.consider(match.view, enlarged.pose, match.origin, factor)
            plain_enough = match.visible > CLEAR or match.score >= SURE
            if fate.accepted and match.radius >= TRUSTED_RADIUS and plain_enough:
                distant.append(enlarged)
    return distant
