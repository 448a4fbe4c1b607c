"""Parts that the verifier gave up on because so much of their outline is astray, as in a ring with its bore off centre.

With a scale there is more to go on: the size is right, and the check accounts for every point of the outline.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from recognition.measuring import sizing
from recognition.measuring.backdrops import Neighbours
from recognition.measuring.scales import Scale
from recognition.measuring.settings import TOLERANCES, Spec
from recognition.measuring.workpieces import Workpiece
from recognition.verification import relatives
from recognition.verification.matches import ACCEPTED, Match
from recognition.verification.reporting import detection_of
from recognition.verification.verifier import Verifier

LEAST_VISIBLE = 0.35
ROUGH_SIZE = 0.06  # the pose is a compromise. The check refuses a wrong size
MOST_PLACES = 6
TOLERANCE_PX = 1.5


def rescued(verifier: Verifier, found: Sequence[Match], scale: Scale, spec: Spec, pixels: np.ndarray) -> list[Match]:
    catalogue, tried, kept = verifier.examiner.catalogue, list(found), []
    spec = Spec(spec.thickness, float(np.clip(TOLERANCE_PX / scale.px_per_mm, *TOLERANCES)))
    weak = (match for match in verifier.matches if match.score < ACCEPTED)
    hopeful = (match for match in weak if match.visible > LEAST_VISIBLE and len(match.firsts) > 2)
    for match in sorted(hopeful, key=lambda match: -match.visible * match.radius):
        if len(tried) == len(found) + MOST_PLACES:
            break
        if any(match.overlaps(other) for other in tried):
            continue
        tried.append(match)
        size = replace(sizing.Size.of(match, scale, spec), slack=ROUGH_SIZE)
        for reading in [match, *sizing.relatives_of_its_size(match, size, verifier, relatives.RELATED)]:
            radius = catalogue.shapes.radii_mm[reading.view]
            if not radius or abs(size.error(radius)) > size.slack or not len(reading.edges):
                continue
            reading = replace(reading, score=ACCEPTED, rivals=[])
            piece = Workpiece(detection_of(reading, catalogue), catalogue, spec, scale, Neighbours([], []))
            check = piece.measured(pixels).inspection
            if check and check.seen > 0.98 and [each.kind for each in check.findings] == ["misplaced-hole"]:
                kept.append(reading)
                break
    return kept
