"""Recognition from top to bottom: trace, propose, verify, explain."""

import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from recognition.errors import InputError
from recognition.index import Index
from recognition.measuring.settings import Measuring
from recognition.measuring.surveying import Survey
from recognition.proposing import Proposer
from recognition.results import Result, Unknown, points_json
from recognition.tracing.scenes import TracedScene
from recognition.verification.examining import Examiner
from recognition.verification.explanation import Fate, explain_scene
from recognition.verification.matches import SURE, Match
from recognition.verification.reporting import detection_of, rejection_of
from recognition.verification.unknowns import find_unknown_outlines
from recognition.verification.verifier import Verifier

LARGEST_AT_ONE_SCALE = 1400  # pixels along the longer side
TRUSTED_RADIUS = 50  # in a reduced copy, a smaller part needs the full image to confirm it
MOSTLY_VISIBLE = 0.62
LESSER_EFFORT = 0.2  # once a reduced copy has been searched, only small parts are left to find
WORTH_A_CLOSER_LOOK = 0.02  # the score in a reduced copy
KEPT_REJECTIONS, NEAREST_PARTS = 8, 3
TRACED_CURVE_POINTS, TRACED_HYPOTHESES = 60_000, 300


def recognize(
    index: Index,
    pixels: np.ndarray,
    method: str = "auto",
    explain: bool = False,
    only: Collection[str] | None = None,
    measuring: Measuring | None = None,
) -> Result:
    """Find the index's parts, or `only` some of them, in an image. The same input always gives the same result."""
    if pixels.dtype != np.uint8 or not pixels.size or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,)):
        raise InputError("a scene is a uint8 array, (height, width) or (height, width, 3) RGB, as read_image gives")
    return search_scene(index, TracedScene(pixels), index.proposers(method), explain, only, measuring)


def search_scene(
    index: Index,
    scene: TracedScene,
    proposers: Mapping[str, Proposer],
    explain: bool = False,
    only: Collection[str] | None = None,
    measuring: Measuring | None = None,
) -> Result:
    catalogue = index.catalogue
    verifier = Verifier(Examiner(catalogue, scene), only, explain)
    distant: list[Match] = []
    for factor in _reductions(scene):
        distant += _search_reduced(verifier, factor, proposers, only)
        verifier.effort = LESSER_EFFORT
    run_proposers(verifier, proposers)
    if not _reductions(scene) and _loose_matches(verifier):
        distant = _search_reduced(verifier, 2, {}, only)
    fates = explain_scene(verifier)
    found = [fate.match for fate in fates if fate.accepted]
    for match in distant:
        if not any(match.overlaps(other) for other in found):
            found.append(match)
            fates.append(Fate(match, accepted=True))
    losers = [
        fate for fate in fates if not fate.accepted and (fate.lost_to is None or fate.lost_to.view != fate.match.view)
    ]
    losers.sort(key=lambda fate: -fate.match.score)
    survey = Survey(verifier, measuring or Measuring())
    named = survey.sort_by_size(found)
    result = Result(
        size=scene.size,
        detections=tuple(sorted((detection_of(match, catalogue) for match in named), key=lambda each: -each.score)),
        unknown=tuple(
            Unknown(outline, tuple(catalogue.most_alike(outline, NEAREST_PARTS)))
            for outline in find_unknown_outlines(scene, found)
        ),
        rejected=tuple(rejection_of(fate, catalogue) for fate in losers[:KEPT_REJECTIONS]),
        hypotheses_tested=verifier.tested,
        cut_short=verifier.cut_short,
        trace=None if verifier.trace is None else verifier.trace | _trace(verifier, fates),
    )
    return survey.complete(result)


def _reductions(scene: TracedScene) -> list[int]:
    """A part that fills a large photo has soft edges and a busy face, so such a photo is first searched small."""
    factor = 2 ** math.ceil(math.log2(max(scene.size) / LARGEST_AT_ONE_SCALE))
    return [each for each in (factor, factor // 4) if each > 1 and min(scene.size) >= 32 * each]


def _loose_matches(verifier: Verifier) -> list[Match]:
    """Large, doubtful matches whose edges scatter: thick or soft outlines, which look crisper from further away."""
    doubtful = (match for match in verifier.matches if 0.01 < match.score < SURE and match.visible > MOSTLY_VISIBLE)
    return [match for match in doubtful if match.radius > 2 * TRUSTED_RADIUS and match.fit[2] > 0.8]


def _search_reduced(
    full: Verifier, factor: int, proposers: Mapping[str, Proposer], only: Collection[str] | None
) -> list[Match]:
    """What a reduced copy shows besides the sure matches. Each is also put to the full-size verifier."""
    verifier = Verifier(Examiner(full.examiner.catalogue, full.examiner.scene.reduced(factor)), only, False)
    verifier.effort = full.effort
    for match in full.sure:
        verifier.claim(match.enlarged(1 / factor))
    for match in _loose_matches(full):
        verifier.consider(match.view, match.enlarged(1 / factor).pose, match.method)
    run_proposers(verifier, proposers)
    full.tested += verifier.tested
    fates = sorted(explain_scene(verifier), key=lambda fate: -fate.match.score)
    for fate in fates:
        if fate.lost_to is None and fate.match.score > WORTH_A_CLOSER_LOOK:
            full.consider(fate.match.view, fate.match.enlarged(factor).pose, fate.match.method)
    found = [fate.match for fate in fates if fate.accepted]
    return [
        match.enlarged(factor) for match in found if match.radius >= TRUSTED_RADIUS and match.visible > MOSTLY_VISIBLE
    ]


def run_proposers(verifier: Verifier, proposers: Mapping[str, Proposer]) -> None:
    for name, proposer in proposers.items():
        for batch in proposer.propose(verifier.examiner.scene, verifier):
            verifier.verify(batch, name)
            if verifier.exhausted:
                return


def _trace(verifier: Verifier, fates: list[Fate]) -> dict[str, Any]:
    curves = verifier.examiner.scene.curves.first(TRACED_CURVE_POINTS)
    shown = [fate for number, fate in enumerate(fates) if fate.accepted or number < TRACED_HYPOTHESES]
    hypotheses = [
        rejection_of(fate, verifier.examiner.catalogue).to_json() | {"method": fate.match.method} for fate in shown
    ]
    return {
        "curves": [
            points_json(np.concatenate([curves[n][:-1:2], curves[n][[0 if closed else -1]]]))
            for n, closed in enumerate(curves.closed)
        ],
        "hypotheses": hypotheses,
    }
