"""Asks the engine for the pose of a part that a reviewer has pointed at."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from recognition import InputError
from recognition.geometry import can_place, circle_around
from webrec.catalogue.models import Part, Revision
from webrec.review import pictures
from webrec.review.standing import Finding
from webrec.scenes.models import Scene

if TYPE_CHECKING:
    from recognition.snapping import Hint

MOST_VIEWS = 8  # each takes a sweep of its own


@dataclass(frozen=True)
class Pose:
    revision: Revision
    transform: list[list[float]]


def at_point(
    scene: Scene, part: Part, point: tuple[float, float], diameter: float | None, others: Sequence[Finding]
) -> Pose:
    if not all(-0.5 <= value <= (side or 0) for value, side in zip(point, (scene.width, scene.height), strict=True)):
        raise InputError("That point is outside the scene.")
    if pose := _snapped(scene, part, _hint(point, diameter, others)):
        return pose
    remedy = "check the part and the size" if diameter else "drag from one end of it to the other to give its size"
    raise InputError(f"No edges there fit {part}; {remedy}.")


def in_place_of(finding: Finding, part: Part, findings: Sequence[Finding]) -> Pose:
    point, diameter = circle_around(finding.outline)
    others = [each for each in findings if each is not finding]
    if pose := _snapped(finding.scene, part, _hint(point, diameter, others, finding)):
        return pose
    raise InputError(f"No edges there fit {part}. Reject this find, and mark that part as missed.")


def exactly(part: Part, transform: list[list[float]]) -> Pose:
    """For a transform that starts from the part's first view."""
    if not can_place(part.cover.faceless_outline, np.array(transform, float)):
        raise InputError("That transform gives the part no area, or puts it beyond the horizon.")
    return Pose(part.cover, transform)


def _hint(
    point: tuple[float, float], diameter: float | None, others: Sequence[Finding], former: Finding | None = None
) -> "Hint":
    from recognition.snapping import Hint  # it brings the compiled kernels, which most requests never need

    named = [each for each in others if each.stands and each.part]
    nearest = former if former and former.part else min(named, key=lambda f: math.dist(f.centre, point), default=None)
    taken = [[np.array(ring) for ring in each.outline] for each in named]
    return Hint(point, diameter, taken, np.array(nearest.transform) if nearest else None)


def _snapped(scene: Scene, part: Part, hint: "Hint") -> Pose | None:
    from recognition.snapping import snap

    views = part.views.filter(removed=False).select_related("revision")[:MOST_VIEWS]
    revisions = [view.revision for view in views]
    found = snap(part.for_engine(revisions), pictures.pixels_of(scene), hint, (scene.width or 0, scene.height or 0))
    return Pose(revisions[found.view], found.transform.tolist()) if found else None
