"""Of the poses of a symmetric part that look the same, the one nearest to the middle of a range of angles."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from recognition.geometry.points import placed_points
from recognition.geometry.transforms import project, similarity
from recognition.indexing.catalogue import Catalogue
from recognition.patterns.patterns import Pattern
from recognition.results import Detection
from recognition.scoping.scopes import Scope
from recognition.verification.reporting import placement_of

ROUND_STEPS = 1440  # turns that are tried of a round part


def turned_part(detection: Detection, scope: Scope, catalogue: Catalogue) -> Detection:
    """Call before it is measured. A part with zones keeps its turn, which puts those where they belong."""
    if not scope.angles or detection.symmetry == 1:
        return detection
    shapes, view = catalogue.shapes, catalogue.view_of(detection)
    if shapes.zones(view):
        return detection
    order = math.gcd(detection.symmetry, catalogue.relatives_of(view).symmetry)  # the turns of face and outline alike
    return _turned(detection, scope, order, shapes.placing[view, :2], int(shapes.upright[view]))


def turned_patterns(
    detections: Sequence[Detection], scope: Scope, catalogue: Catalogue, patterns: Sequence[Pattern]
) -> list[Detection]:
    by_view = {pattern.view: pattern for pattern in patterns}

    def turned(detection: Detection) -> Detection:
        pattern = by_view[catalogue.view_of(detection)]
        pivot = project(np.linalg.inv(pattern.unit_from_model), pattern.symmetry.centre)
        found = _turned(detection, scope, detection.symmetry, pivot, 1)
        return replace(found, stretches=(replace(found.stretches[0], points=found.outline.rings[0][[0, 1, 2, 3, 0]]),))

    return [turned(each) if scope.angles and each.symmetry != 1 else each for each in detections]


def _turned(detection: Detection, scope: Scope, order: int, pivot: np.ndarray, upright: int) -> Detection:
    """`pivot` is in the view's coordinates."""
    model_from_scene, steps = np.linalg.inv(detection.transform), order or ROUND_STEPS
    (x, y), (u, v) = pivot.tolist(), project(model_from_scene, np.array(detection.centre)).tolist()
    wanted = -scope.off_middle(detection.angle) * np.sign(np.linalg.det(detection.transform)) * steps / 360

    def at(step: int) -> np.ndarray:
        return detection.transform @ similarity(1, 360 * step / steps, (x, y)) @ similarity(shift=(-x, -y))

    # In a tilted view a turn of the part is not quite that turn on screen, so the neighbours are tried too.
    reach = 1 + steps // 36
    tried = (at(step) for step in range(round(wanted) - reach, round(wanted) + reach + 1))
    transform = min(tried, key=lambda each: abs(scope.off_middle(placement_of(each, u, v, upright)[1])))
    (centre, angle, *_), motion = placement_of(transform, u, v, upright), transform @ model_from_scene
    return replace(
        detection,
        transform=transform / transform[2, 2],
        centre=(centre.real, centre.imag),
        angle=angle,
        outline=detection.outline.transformed(motion),
        points=placed_points(motion, detection.points),
    )
