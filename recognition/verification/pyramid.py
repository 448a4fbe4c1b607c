"""Search a scene at more than one size, and by its kerfs. Seen from afar, a weave or a shiny face is one colour."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

import cv2
import numpy as np

from recognition.compiled.threads import meanwhile
from recognition.proposing import Proposer
from recognition.tracing.scenes import RidgeScene, TracedScene
from recognition.verification.cascade import CLEAR
from recognition.verification.icp import SMALLEST_RADIUS
from recognition.verification.matches import ACCEPTED, ON_A_KERF, SURE, Match
from recognition.verification.selection import Fate, seat_on_walls, select_matches
from recognition.verification.verifier import Verifier

LARGEST_AT_ONE_SCALE = 1400  # pixels along the longer side
SMALLEST_COPY, NARROWEST_COPY = 240, 32  # pixels along the longer side and the shorter
TRUSTED_RADIUS = 50  # in a reduced copy, a smaller part needs the full image to confirm it
LESSER_EFFORT = 0.2  # for a further copy: once one has been searched, little is left among the texture
HALF_EFFORT = 0.5  # where nothing is sure, and for the kerfs
MOST_MEGAPIXELS_WORTH = 4  # of the allowances, which bounds the memory that the largest photos take
FOCUS_CELL = 6  # pixels of the reduced copy
FOCUS_WORTH = 2.5  # megapixels of the allowances. More pixels show the same few open objects
WORTH_A_CLOSER_LOOK = 0.02  # the score in a reduced copy


def search_pyramid(
    scene: TracedScene, proposers: Mapping[str, Proposer], verifier_for: Callable[[TracedScene], Verifier]
) -> tuple[Verifier, list[Fate]]:
    """The full-size verifier once it has been given everything, and the fate of each match."""
    factors = _reductions(scene)
    verifier, distant = _coarse_to_fine(scene, factors, proposers, verifier_for)
    if not verifier.all_explained:
        further = further_reductions(scene, max(factors, default=1))
        for factor in further[:1] if verifier.sure else further:
            distant += _look_from_afar(verifier_for(scene.reduced(factor)), verifier, proposers)
    fates = _select(verifier, distant)
    if may_show_kerfs(verifier):
        kerfs = _continuing(verifier, verifier_for(RidgeScene(scene)), HALF_EFFORT)
        _hand_up(fates, 1, kerfs)
        kerfs.run(proposers)
        if any(match.in_its_sheet and match.evidence["on ridges"] > ON_A_KERF for match in kerfs.sure):
            found = [fate.match for fate in fates if fate.accepted]
            if kerfs.examiner.table.in_a_sheet:  # then the others are its openings
                found = [match for match in found if match.in_its_sheet]
            verifier, fates = kerfs, _select(kerfs, found)
    seat_on_walls(verifier, fates)
    return verifier, fates


def may_show_kerfs(verifier: Verifier) -> bool:
    in_a_sheet = any(match.in_its_sheet for match in verifier.sure or verifier.matches)
    return in_a_sheet or (verifier.clean and not verifier.sure)


def _select(verifier: Verifier, distant: Sequence[Match]) -> list[Fate]:
    unconfirmed = (match for match in distant if not any(_confirms(each, match) for each in verifier.matches))
    return select_matches(verifier, [verifier.examiner.adopted(match) for match in unconfirmed])


def _confirms(match: Match, distant: Match) -> bool:
    return match.score >= (ACCEPTED if match.view == distant.view else SURE) and match.overlaps(distant)


def _coarse_to_fine(
    scene: TracedScene,
    factors: Sequence[int],
    proposers: Mapping[str, Proposer],
    verifier_for: Callable[[TracedScene], Verifier],
) -> tuple[Verifier, list[Match]]:
    # The largest photos are traced at one size after another, to save memory.
    traced = meanwhile(lambda: scene.orientation_maps) if len(factors) == 1 else lambda: scene.orientation_maps
    verifier, distant = verifier_for(scene.reduced(factors[0]) if factors else scene), []
    verifier.run(proposers)
    for coarser, factor in pairwise((*factors, 1)):
        fates, tested, passes = select_matches(verifier), verifier.tested, verifier.passes
        focus = _still_open(verifier)
        del verifier
        if factor == 1:
            traced()
        verifier = verifier_for(scene.reduced(factor) if factor > 1 else scene)
        verifier.tested, verifier.passes = tested, passes
        distant += [match.enlarged(factor) for match in _hand_up(fates, coarser // factor, verifier)]
        _look_closer(verifier, proposers, fates, coarser // factor, focus)
    return verifier, distant


def _still_open(verifier: Verifier) -> np.ndarray:
    """A coarse mask over the curves that no part explains. Where edges were passed over as texture, all is open."""
    scene = verifier.examiner.scene
    mask = np.full([side // FOCUS_CELL + 1 for side in scene.size[::-1]], not scene.salient.flags.all(), np.uint8)
    points = scene.curves.without(verifier.explained(scene.curves.points, flawlessly=True)).points
    mask[tuple((points[:, ::-1] / FOCUS_CELL).astype(int).T)] = True
    return cv2.dilate(mask, np.ones((3, 3), np.uint8)).view(bool)


def _look_closer(
    verifier: Verifier, proposers: Mapping[str, Proposer], coarser: Sequence[Fate], ratio: int, focus: np.ndarray
) -> None:
    """Search what the reduced copy left open. Where parts are barely large enough for it, search everything."""
    scene, small = verifier.examiner.scene, 2 * SMALLEST_RADIUS
    most_effort = 1 if verifier.clean else min(MOST_MEGAPIXELS_WORTH / scene.megapixels, 1)
    if not any(fate.accepted and fate.match.radius < small for fate in coarser):
        share = 1 if focus.all() else min(FOCUS_WORTH / scene.megapixels, 1)
        verifier.effort = share * (1 if verifier.clean else min(LESSER_EFFORT, most_effort))
        verifier.take_proposals(proposers, scene if focus.all() else scene.focused(focus))
        if not any(match.score >= ACCEPTED and match.radius < small * ratio for match in verifier.matches):
            return
    verifier.effort = most_effort
    verifier.run(proposers)


def _reductions(scene: TracedScene) -> list[int]:
    factor = 2 ** math.ceil(math.log2(max(scene.size) / LARGEST_AT_ONE_SCALE))
    return [each for each in (factor, factor // 4) if each > 1 and min(scene.size) >= NARROWEST_COPY * each]


def further_reductions(scene: TracedScene, factor: int) -> list[int]:
    most = min(max(scene.size) / SMALLEST_COPY, min(scene.size) / NARROWEST_COPY)
    return [each for each in (4 * factor, 2 * factor) if each <= most]


def _look_from_afar(reduced: Verifier, full: Verifier, proposers: Mapping[str, Proposer]) -> list[Match]:
    factor = reduced.examiner.scene.reduction
    for match in full.sure:
        reduced.claim(match.enlarged(1 / factor))
    _continuing(full, reduced, LESSER_EFFORT if full.sure else HALF_EFFORT).run(proposers)
    full.tested, full.passes = reduced.tested, reduced.passes
    return _hand_up(select_matches(reduced), factor, full)


def _continuing(former: Verifier, verifier: Verifier, effort: float) -> Verifier:
    verifier.effort, verifier.tested, verifier.passes = effort, former.tested, list(former.passes)
    return verifier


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
