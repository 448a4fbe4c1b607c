"""Recognition from top to bottom: trace, propose, verify, explain."""

from bisect import bisect
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from recognition.cores import meanwhile
from recognition.errors import InputError
from recognition.index import Index
from recognition.measuring.markers import shows_a_marker
from recognition.measuring.settings import Measuring
from recognition.measuring.surveying import Survey
from recognition.proposing import Proposer
from recognition.reducing import search_at_each_size
from recognition.results import Result, Unknown, points_json
from recognition.tracing.scenes import TracedScene
from recognition.verification.explanation import Fate, explain_scene
from recognition.verification.matches import Match
from recognition.verification.reporting import detection_of, rejection_of
from recognition.verification.unknowns import find_unknown_outlines, off_the_ground
from recognition.verification.verifier import Verifier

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
    glance = meanwhile(lambda: (shows_a_marker(scene.pixels), off_the_ground(scene)))
    verifier, distant = search_at_each_size(catalogue, scene, proposers, only, explain)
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
    nothing_else = verifier.all_explained and len(found) == verifier.found
    has_markers, rest = (False, None) if nothing_else else glance()
    survey = Survey(verifier, measuring or Measuring(), has_markers)
    named = survey.sort_by_size(found)
    result = Result(
        size=scene.size,
        detections=tuple(sorted((detection_of(match, catalogue) for match in named), key=lambda each: -each.score)),
        unknown=tuple(
            Unknown(outline, tuple(catalogue.most_alike(outline, NEAREST_PARTS)))
            for outline in find_unknown_outlines(scene, rest, found)
        ),
        rejected=tuple(rejection_of(fate, catalogue) for fate in losers[:KEPT_REJECTIONS]),
        hypotheses_tested=verifier.tested,
        cut_short=verifier.cut_short,
        trace=_trace(verifier, fates, named) if explain else None,
    )
    return survey.complete(result)


def _trace(verifier: Verifier, fates: list[Fate], found: list[Match]) -> dict[str, Any]:
    curves = verifier.examiner.scene.curves.first(TRACED_CURVE_POINTS)
    shown = [fate for number, fate in enumerate(fates) if fate.accepted or number < TRACED_HYPOTHESES]
    hypotheses = [
        rejection_of(fate, verifier.examiner.catalogue).to_json() | {"method": fate.match.origin.method}
        for fate in shown
    ]
    detections = [detection_of(match, verifier.examiner.catalogue) for match in found]
    firsts = [each.first for each in verifier.passes]
    accepted = {match.origin.number for match in found}
    return {
        "curves": [
            points_json(np.concatenate([curves[n][:-1:2], curves[n][[0 if closed else -1]]]))
            for n, closed in enumerate(curves.closed)
        ],
        "hypotheses": hypotheses,
        "found": [
            {key: value for key, value in detection.to_json().items() if key in ("model", "score", "outline")}
            | {"hypothesis": match.origin.number, "pass": bisect(firsts, match.origin.number)}
            for match, detection in sorted(zip(found, detections, strict=True), key=lambda pair: -pair[1].score)
        ],
        "passes": [{"reduction": each.reduction, "steps": each.steps(accepted)} for each in verifier.passes],
    }
