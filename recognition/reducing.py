"""Search a scene at more than one size. A part that fills a large photo has soft edges and a busy face."""

import math
from collections.abc import Collection, Mapping, Sequence

from recognition.cores import meanwhile
from recognition.proposing import Proposer
from recognition.tracing.scenes import TracedScene
from recognition.verification.catalogue import Catalogue
from recognition.verification.examining import Examiner
from recognition.verification.explanation import Fate, explain_scene
from recognition.verification.matches import SURE, Match
from recognition.verification.verifier import Verifier

LARGEST_AT_ONE_SCALE = 1400  # pixels along the longer side
TRUSTED_RADIUS = 50  # in a reduced copy, a smaller part needs the full image to confirm it
MOSTLY_VISIBLE = 0.62
LESSER_EFFORT = 0.1  # once a reduced copy has been searched, mostly small parts are left to find
WORTH_A_CLOSER_LOOK = 0.02  # the score in a reduced copy


def search_at_each_size(
    catalogue: Catalogue,
    scene: TracedScene,
    proposers: Mapping[str, Proposer],
    only: Collection[str] | None,
    explain: bool,
) -> tuple[Verifier, list[Match]]:
    """The full-size verifier once it has been given everything, and the matches that a reduced copy vouches for."""

    def verifier_of(picture: TracedScene) -> Verifier:
        return Verifier(Examiner(catalogue, picture), only, explain and picture is scene)

    factors = _reductions(scene)
    if not factors:
        full = verifier_of(scene)
        full.run(proposers)
        if not (loose := _loose_matches(full)):
            return full, []
        return full, _hand_up(_search_again(verifier_of(scene.reduced(2)), 2, full, {}, loose), 2, full)
    traced = meanwhile(lambda: scene.curves)
    smallest = verifier_of(scene.reduced(factors[0]))
    smallest.run(proposers)
    fates = explain_scene(smallest)
    traced()
    full = verifier_of(scene)
    full.effort, full.tested = LESSER_EFFORT, smallest.tested
    distant = _hand_up(fates, factors[0], full)
    for factor in factors[1:]:
        fates = _search_again(verifier_of(scene.reduced(factor)), factor, full, proposers, _loose_matches(full))
        distant += _hand_up(fates, factor, full)
    full.run(proposers)
    return full, distant


def _reductions(scene: TracedScene) -> list[int]:
    factor = 2 ** math.ceil(math.log2(max(scene.size) / LARGEST_AT_ONE_SCALE))
    return [each for each in (factor, factor // 4) if each > 1 and min(scene.size) >= 32 * each]


def _loose_matches(verifier: Verifier) -> list[Match]:
    """Large, doubtful matches whose edges scatter: thick or soft outlines, which look crisper from further away."""
    doubtful = (match for match in verifier.matches if 0.01 < match.score < SURE and match.visible > MOSTLY_VISIBLE)
    return [match for match in doubtful if match.radius > 2 * TRUSTED_RADIUS and match.fit[2] > 0.8]


def _search_again(
    reduced: Verifier, factor: int, full: Verifier, proposers: Mapping[str, Proposer], loose: Sequence[Match]
) -> list[Fate]:
    """What a reduced copy shows besides the sure matches."""
    reduced.effort = full.effort
    for match in full.sure:
        reduced.claim(match.enlarged(1 / factor))
    for match in loose:
        reduced.consider(match.view, match.enlarged(1 / factor).pose, match.method)
    reduced.run(proposers)
    full.tested += reduced.tested
    return explain_scene(reduced)


def _hand_up(fates: Sequence[Fate], factor: int, full: Verifier) -> list[Match]:
    """Put a reduced copy's matches to the full-size verifier, and return those that can stand without it."""
    distant = []
    for fate in sorted(fates, key=lambda fate: -fate.match.score):
        if fate.lost_to is None and (match := fate.match).score > WORTH_A_CLOSER_LOOK:
            enlarged = match.enlarged(factor)
            full.consider(match.view, enlarged.pose, match.method)
            if fate.accepted and match.radius >= TRUSTED_RADIUS and match.visible > MOSTLY_VISIBLE:
                distant.append(enlarged)
    return distant
