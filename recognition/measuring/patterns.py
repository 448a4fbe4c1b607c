"""Where a pattern lies on the table. It has no drawing to be checked against, and its box is no edge to measure."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from recognition.geometry.scales import Scale
from recognition.measuring.settings import Measuring
from recognition.results import Detection, Millimetres


def measured_patterns(detections: Sequence[Detection], scale: Scale | None, measuring: Measuring) -> list[Detection]:
    if scale is None:
        return list(detections)
    specs = measuring.specs_of({each.part for each in detections})
    return [on_the_table(each, scale, specs[each.part].thickness) for each in detections]


def on_the_table(detection: Detection, scale: Scale | None, thickness: float | None) -> Detection:
    """With the centre, the turn and the sides of its box in millimetres, if there is a scale."""
    if scale is None:
        return detection
    points = scale.to_mm(np.vstack([detection.centre, detection.outline.rings[0]]), thickness)
    centre, first, second, third, fourth = (points @ (1, 1j)).tolist()
    across, down = (second - first + third - fourth) / 2, (fourth - first + third - second) / 2
    width, length = sorted((abs(across), abs(down)))
    angle = float(np.angle(across, deg=True) % 360)
    named = scale.points_to_mm(detection.points, thickness)
    return replace(detection, millimetres=Millimetres((centre.real, centre.imag), angle, length, width, points=named))
