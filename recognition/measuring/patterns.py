"""Where a pattern lies on the table. It has no drawing to be checked against, and its box is no edge to measure."""

from dataclasses import replace

import numpy as np

from recognition.geometry.scales import Scale
from recognition.results import Detection, Millimetres


def on_the_table(detection: Detection, scale: Scale | None, thickness: float | None) -> Detection:
    """With the centre, the turn and the sides of its box in millimetres, if there is a scale."""
    if scale is None:
        return detection
    points = scale.to_mm(np.vstack([detection.centre, detection.outline.rings[0]]), thickness)
    centre, first, second, third, fourth = (points @ (1, 1j)).tolist()
    across, down = (second - first + third - fourth) / 2, (fourth - first + third - second) / 2
    width, length = sorted((abs(across), abs(down)))
    angle = float(np.angle(across, deg=True) % 360)
    return replace(detection, millimetres=Millimetres((centre.real, centre.imag), angle, length, width))
