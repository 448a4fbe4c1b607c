"""The search for patterns from top to bottom: find, select and report."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
import shapely

from recognition.indexing.catalogue import Catalogue
from recognition.patterns.finding import find_patterns
from recognition.patterns.patterns import Pattern
from recognition.patterns.reporting import METHOD, detection_of, rejection_of
from recognition.patterns.selection import select_finds
from recognition.results import Detection, Rejection, Result
from recognition.tracing.grey_pyramid import GreyPyramid

MOSTLY = 0.5  # an unknown object of which patterns cover this share is no stranger


def search_patterns(
    catalogue: Catalogue, patterns: Sequence[Pattern], pixels: np.ndarray
) -> tuple[list[Detection], list[Rejection]]:
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else np.ascontiguousarray(pixels)
    pyramid = GreyPyramid(grey)
    accepted, doubtful = select_finds(find_patterns(pyramid, patterns))
    detections = [detection_of(place, pyramid, catalogue) for place in accepted]
    return detections, [rejection_of(place, catalogue) for place in doubtful]


def with_patterns(result: Result, detections: Sequence[Detection], rejections: Sequence[Rejection]) -> Result:
    """The result of the search for outlines, with that for patterns."""
    unknown = result.unknown
    if unknown:
        boxes = shapely.union_all([each.outline.polygon for each in detections])
        areas = shapely.make_valid([each.outline.polygon for each in unknown])
        left = shapely.area(shapely.intersection(areas, boxes)) <= MOSTLY * shapely.area(areas)
        unknown = tuple(each for each, is_left in zip(unknown, left, strict=True) if is_left)
    both = [*result.detections, *detections]
    order = sorted(range(len(both)), key=lambda row: -both[row].score)
    return replace(
        result,
        detections=tuple(both[row] for row in order),
        unknown=unknown,
        rejected=(*result.rejected, *rejections),
        trace=result.trace and _traced(result.trace, detections, rejections, order),
    )


def blank_trace() -> dict[str, Any]:
    return {"curves": [], "hypotheses": [], "found": [], "passes": []}


def _traced(
    trace: dict[str, Any], detections: Sequence[Detection], rejections: Sequence[Rejection], order: Sequence[int]
) -> dict[str, Any]:
    accepted = [Rejection(each.part, each.score, each.outline, "").to_json() for each in detections]
    hypotheses = [each | {"method": METHOD} for each in (*accepted, *(each.to_json() for each in rejections))]
    place = {"method": METHOD, "hypothesis": -1, "pass": 0}
    found = trace["found"] + [{key: each[key] for key in ("model", "score", "outline")} | place for each in accepted]
    return trace | {"hypotheses": trace["hypotheses"] + hypotheses, "found": [found[row] for row in order]}
