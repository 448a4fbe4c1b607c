"""Recognition from top to bottom: trace, propose, verify, explain."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from recognition.errors import InputError
from recognition.index import Index
from recognition.proposing import Proposer
from recognition.results import Result, points_json
from recognition.tracing.scenes import TracedScene
from recognition.verification.explanation import Explanation, explain_scene
from recognition.verification.matches import Examiner
from recognition.verification.reporting import detection_of, rejection_of
from recognition.verification.verifier import Verifier

KEPT_REJECTIONS = 8
TRACED_CURVE_POINTS, TRACED_HYPOTHESES = 60_000, 300


def recognize(
    index: Index, pixels: np.ndarray, method: str = "auto", explain: bool = False, only: Collection[str] | None = None
) -> Result:
    """Find the index's parts, or `only` some of them, in an image. The same input always gives the same result."""
    if pixels.dtype != np.uint8 or not pixels.size or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,)):
        raise InputError("a scene is a uint8 array, (height, width) or (height, width, 3) RGB, as read_image gives")
    return search_scene(index, TracedScene(pixels), index.proposers(method), explain, only)


def search_scene(
    index: Index,
    scene: TracedScene,
    proposers: Mapping[str, Proposer],
    explain: bool = False,
    only: Collection[str] | None = None,
) -> Result:
    verifier = Verifier(Examiner(index.catalogue, scene), only, explain)
    run_proposers(verifier, proposers)
    explanation = explain_scene(verifier)
    losers = [fate for fate in explanation.fates if fate[0] not in explanation.accepted]
    losers = [(match, winner) for match, winner in losers if winner is None or winner.view != match.view]
    losers.sort(key=lambda fate: -fate[0].score)
    return Result(
        size=scene.size,
        detections=tuple(
            sorted((detection_of(match, index.catalogue) for match in explanation.accepted), key=lambda d: -d.score)
        ),
        rejected=tuple(rejection_of(*fate, index.catalogue) for fate in losers[:KEPT_REJECTIONS]),
        hypotheses_tested=verifier.tested,
        cut_short=verifier.cut_short,
        trace=None if verifier.trace is None else verifier.trace | _trace(verifier, explanation),
    )


def run_proposers(verifier: Verifier, proposers: Mapping[str, Proposer]) -> None:
    for name, proposer in proposers.items():
        for batch in proposer.propose(verifier.examiner.scene, verifier):
            verifier.verify(batch, name)
            if verifier.cut_short:
                return


def _trace(verifier: Verifier, explanation: Explanation) -> dict[str, Any]:
    curves, hypotheses = verifier.examiner.scene.curves.first(TRACED_CURVE_POINTS), []
    for match, winner in explanation.fates[:TRACED_HYPOTHESES]:
        entry = rejection_of(match, winner, verifier.examiner.catalogue)
        entry = replace(entry, reason="") if match in explanation.accepted else entry
        hypotheses.append(entry.to_json() | {"method": match.method})
    return {
        "curves": [
            points_json(np.concatenate([curves[n][:-1:2], curves[n][[0 if closed else -1]]]))
            for n, closed in enumerate(curves.closed)
        ],
        "hypotheses": hypotheses,
    }
