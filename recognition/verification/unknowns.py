"""Objects that no detection accounts for."""

from collections.abc import Sequence

import cv2
import numpy as np

from recognition.geometry.outlines import Outline
from recognition.geometry.rings import sample_rings
from recognition.geometry.transforms import project
from recognition.indexing.shapes import oriented
from recognition.tracing.edges import NX, NY, STRENGTH, X, Y
from recognition.tracing.regions import grow_regions, reduced_colours
from recognition.tracing.scenes import TracedScene
from recognition.verification.correspondences import COLUMNS, EITHER, RESIDUAL, project_and_correspond
from recognition.verification.icp import SMALLEST_RADIUS
from recognition.verification.matches import Match

WORKING_SIDE = 250  # pixels along the longer side
GROUND_TOLERANCE = 14.0  # grey levels
# The ground is plain if one even region takes this share of the frame's rim.
PLAIN_RIM = 0.6
# A shadow or a stain fades out; an object has a crisp edge along at least this share of its outline.
CRISP_SHARE, CRISP_STRENGTH = 0.55, 5.0
WHOLE = 0.9  # of an outline
IN_A_ZONE = 0.9  # of an object. One that only reaches into a zone is reported
ROOT = 7  # the width of a line that reaches past what is cleared round a part
_SQUARE = np.ones((3, 3), np.uint8)


def find_unknown_outlines(scene: TracedScene, rest: np.ndarray | None, found: Sequence[Match]) -> list[Outline]:
    """What is left of `rest`, the mask from `off_the_ground`, beside the found parts. Objects that touch are one."""
    if rest is None:
        return []
    reduction = _reduction(scene)
    beside = np.zeros_like(rest)
    for match in found:
        rim = ((match.outline.rings[0][:: 1 + len(match.outline.rings[0]) // 100] + 0.5) / reduction).astype(np.int32)
        cv2.fillPoly(rest, [rim], 0)
        cv2.polylines(rest, [rim], True, 0, 3 + 2 * round(match.fit.sigma))  # with its wall
        cv2.polylines(beside, [rim], True, 1, 13 + 2 * round(match.fit.sigma))
    _erase_tails(rest, [match for match in found if match.core], reduction)
    rest = cv2.morphologyEx(rest, cv2.MORPH_OPEN, _SQUARE)
    contours, hierarchy = cv2.findContours(rest, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    outlines = []
    for number, contour in enumerate(contours):
        if hierarchy[0, number, 3] < 0 and _is_an_object(contour, beside, reduction):
            rings = [contour, *(contours[hole] for hole in np.flatnonzero(hierarchy[0, :, 3] == number).tolist())]
            points = [(ring.reshape(-1, 2) + 0.5) * reduction - 0.5 for ring in rings if len(ring) >= 4]
            outlines.append(_snapped(Outline(tuple(points)), scene, reduction))
    return [outline for outline in outlines if outline is not None]


def with_refused(outlines: list[Outline], refused: Sequence[Match], found: Sequence[Match]) -> list[Outline]:
    """A whole outline that bears another face is an object too, on any ground."""
    taken = [each.polygon.convex_hull for each in (*outlines, *(match.outline for match in found))] if refused else []
    for match in sorted(refused, key=lambda match: -match.radius):
        polygon = match.outline.polygon.convex_hull
        if match.visible > WHOLE and all(polygon.intersection(each).area < polygon.area / 2 for each in taken):
            outlines = [*outlines, match.outline]
            taken.append(polygon)
    return outlines


def _erase_tails(rest: np.ndarray, zoned: Sequence[Match], reduction: int) -> None:
    """Whatever grows from a part where its rim is ignored, wherever it leads, and whatever lies within a zone."""
    if not zoned:
        return
    count, components = cv2.connectedComponents(rest)
    labels = np.asarray(components, np.int32)
    rows, columns = np.nonzero(rest)
    owners, points = labels[rows, columns], (np.c_[columns, rows] + 0.5) * reduction - 0.5
    roots, ignored = np.zeros_like(rest), np.zeros(len(points), bool)
    for match in zoned:
        assert match.core
        bridges = ((project(match.pose, match.core.bridges) + 0.5) / reduction).astype(np.int32)
        cv2.polylines(roots, list(bridges), False, 1, ROOT + 2 * round(match.fit.sigma))
        ignored |= match.ignores(points)
    tails = np.bincount(owners, ignored - IN_A_ZONE, count) > 0
    tails[labels[roots > 0]] = True
    rest[tails[labels]] = 0


def _reduction(scene: TracedScene) -> int:
    factor = max(round(max(scene.size) / WORKING_SIDE), 1)
    return factor + (factor > 2 and factor % 2)


def _is_an_object(contour: np.ndarray, beside: np.ndarray, reduction: int) -> bool:
    """Not a speck, not the shadow that hugs a found part, and not the table's edge running across the frame."""
    if cv2.contourArea(contour) < max(2 * (SMALLEST_RADIUS / reduction) ** 2, 40):
        return False
    _, _, width, height = cv2.boundingRect(contour)
    spans_frame = width > 0.95 * beside.shape[1] or height > 0.95 * beside.shape[0]
    return not spans_frame and bool(beside[contour[:, 0, 1], contour[:, 0, 0]].mean() < 0.8)


def off_the_ground(scene: TracedScene) -> np.ndarray | None:
    """A reduced mask of what is not ground, or None if the ground is not plain."""
    if min(scene.size) < 8 * (reduction := _reduction(scene)):
        return None
    # Half the reduction by skipping pixels averages away enough noise, at a quarter of the cost.
    skip = max(reduction // 2, 1)
    colours = reduced_colours(scene.channels[:, skip // 2 :: skip, skip // 2 :: skip], reduction // skip)
    labels = grow_regions(colours, GROUND_TOLERANCE)[0]
    inset = max(min(labels.shape) // 16, 1)  # cameras and scanners leave bands at the very edge
    inner = labels[inset:-inset, inset:-inset]
    rim = np.concatenate([inner[0], inner[-1], inner[:, 0], inner[:, -1]])
    counts = np.bincount(rim, minlength=2)[1:]
    if counts.max() < PLAIN_RIM * len(rim):
        return None
    ground = labels == counts.argmax() + 1
    # Ground seen through holes is not joined to the rest, but has its colour.
    mean = np.array(cv2.mean(colours, ground.view(np.uint8))[:3])
    slack = GROUND_TOLERANCE * np.array([2, 0.4, 0.4])  # lighting changes brightness far more than hue
    alike = cv2.inRange(colours, mean - slack, mean + slack)
    return (~ground & (alike == 0) & (labels >= 0)).view(np.uint8)


def _snapped(rough: Outline, scene: TracedScene, reduction: int) -> Outline | None:
    """The outline moved onto the scene's edges, or None if they are not crisp."""
    samples, ring_starts = sample_rings(*oriented(rough).packed, max(float(reduction), 2.0), float(reduction))
    pairs = np.empty((len(samples), COLUMNS), np.float32)
    project_and_correspond(samples, np.eye(3), scene.edges, 2.0 * reduction + 1, 0.85, EITHER, pairs)
    crisp = pairs[:, STRENGTH] > CRISP_STRENGTH
    if crisp[: ring_starts[1]].mean() < CRISP_SHARE:
        return None
    points = pairs[:, X : Y + 1] + pairs[:, NX : NY + 1] * (pairs[:, RESIDUAL] * crisp)[:, None]
    return Outline(tuple(ring.astype(float) for ring in np.split(points, ring_starts[1:-1]) if len(ring)))
