"""One detection under the gauge: its place and size in millimetres, and its check."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import shapely

from recognition.geometry.lenses import Lens
from recognition.geometry.outlines import Outline
from recognition.geometry.scales import Scale
from recognition.geometry.transforms import PoseKind, jacobian, project
from recognition.indexing.catalogue import Catalogue
from recognition.measuring.inspection.backdrops import Neighbours
from recognition.measuring.inspection.dimensions import Dimensions
from recognition.measuring.inspection.gauging import Gauge
from recognition.measuring.inspection.inspecting import Inspector
from recognition.measuring.limits import SIZE_SLACK
from recognition.measuring.settings import Spec
from recognition.reading.sizes import box_sides
from recognition.results import Detection, Inspection, Millimetres

FIRST_REACH = 6.0  # pixels. The verifier's pose is at least this good
WIDEST_VIEW = 0.85  # the tangent of half the diagonal angle of view of a phone's main camera
PLAIN_FINDINGS = ("missing-hole", "extra-hole", "misplaced-hole", "missing-material")
UNSTATED_WALL = 1.5  # mm of its side that a part may show, if nobody gave its thickness
MOSTLY_VISIBLE = 0.85  # of the outline. Less does not fix both length and width
_ORIGIN = np.zeros(2)
_SPOKES = 0.7 * np.array([[1.0, 0], [0, 1], [-1, 0], [0, -1]])


class Workpiece:
    def __init__(
        self,
        detection: Detection,
        catalogue: Catalogue,
        spec: Spec,
        scale: Scale | None,
        neighbours: Neighbours,
    ) -> None:
        self.detection, self.spec, self.scale, self.neighbours = detection, spec, scale, neighbours
        # Only what touches something can lean. A part that lies alone and looks stretched is stretched.
        shape = detection.outline.polygon
        self.may_lean = bool(
            scale and (shapely.intersects(shape, neighbours.parts).any() or neighbours.strangers_at(shape, scale.lens))
        )
        shapes = catalogue.shapes
        view = int(np.searchsorted(shapes.owners, catalogue.names.index(detection.part))) + detection.view
        self.outline: Outline = shapes.outline(view)
        self.model_from_unit = np.linalg.inv(shapes.unit_from_model(view))
        self.centre, self.upright, self.radius_mm = shapes.centres[view], shapes.upright[view], shapes.radii_mm[view]
        self.reversible = bool(shapes.reversible[view])
        relatives = catalogue.relatives_of(view)
        turns = np.concatenate([relatives.turns, relatives.view_from_relative[relatives.views == view]])
        self.turns = turns[(np.linalg.det(turns) > 0) | self.reversible]
        self.limbs: list[shapely.Polygon] = []  # once measured, the strangers that are its own material

    def measured(self, pixels: np.ndarray, caveats: Sequence[str] = ()) -> Detection:
        """`caveats` are reasons of the caller's why it cannot pass."""
        detection, scale, tolerance = self.detection, self.scale, self.spec.tolerance
        if not (scale or tolerance):
            return detection
        gauge = self._gauge(pixels)
        dof = PoseKind.AFFINE if scale and not self.may_lean else PoseKind.HOMOGRAPHY
        gauge.align(dof, FIRST_REACH)
        size = self._dimensions(gauge, scale) if scale else None
        if scale and size:
            millimetres, deviating = self._millimetres(gauge, scale, size), self._is_stretched(size)
            deviating = detection.deviating or deviating or (not tolerance and self._is_miscut(gauge, size))
            detection = replace(detection, millimetres=millimetres, deviating=deviating)
        inspection = self._inspection(gauge, size, tolerance, caveats) if tolerance else None
        # Turns that the verifier takes for the same, as of a gear with bolt holes, may differ by more than a tolerance.
        doubted = inspection and (inspection.findings or inspection.seen < 1) and not self.may_lean
        if tolerance and doubted and (turned := gauge.best_turn(self.turns, dof, FIRST_REACH)) is not gauge:
            turned.fit(dof, FIRST_REACH)
            size = self._dimensions(turned, scale) if scale else None
            inspection = self._inspection(turned, size, tolerance, caveats)
        return replace(detection, inspection=inspection)

    def _gauge(self, pixels: np.ndarray) -> Gauge:
        """At the verifier's pose, which is put into the table's plane if the part must lie in it."""
        scale, pose = self.scale, self.detection.transform @ self.model_from_unit
        if scale is None:
            return Gauge(pixels, self.outline, pose, Lens.perfect((pixels.shape[1], pixels.shape[0])))
        plane = scale.plane(self.spec.thickness)
        if not self.may_lean or scale.lens.k1:
            rim = np.concatenate([_SPOKES, self.outline.rings[0][:: len(self.outline.rings[0]) // 24 + 1]])
            on_table = scale.to_mm(project(pose, rim), self.spec.thickness)
            affine = np.vstack([np.linalg.lstsq(np.c_[rim, np.ones(len(rim))], on_table)[0].T, [0, 0, 1]])
            pose = np.linalg.solve(plane, affine)
        feet = None if plane is scale.mm_from_ideal else np.linalg.solve(scale.mm_from_ideal, plane)
        return Gauge(pixels, self.outline, pose, scale.lens, feet)

    def _dimensions(self, gauge: Gauge, scale: Scale) -> Dimensions:
        linear = jacobian(scale.plane(self.spec.thickness) @ gauge.ideal_from_unit, _ORIGIN)
        sides, (_, (most, least), axes) = box_sides(self.outline), np.linalg.svd(linear)
        if self.detection.symmetry == 0:  # a round part has no sides, but a largest and a smallest diameter
            sides = axes * np.linalg.norm(sides, axis=1, keepdims=True)
        centre = np.array(self.detection.centre)
        under, over = scale.doubt.at(centre), scale.doubt_at(centre, self.spec.thickness)
        bias = gauge.bias / gauge.radius * math.sqrt(most * least)
        return Dimensions(sides, linear, bias, float(self.radius_mm), over, under, self.may_lean)

    def _millimetres(self, gauge: Gauge, scale: Scale, size: Dimensions) -> Millimetres:
        linear = size.mm_from_unit * [1, self.upright]
        (a, b), (c, d) = linear * [np.sign(np.linalg.det(linear)), 1]
        x, y = project(scale.plane(self.spec.thickness) @ gauge.ideal_from_unit, self.centre).tolist()
        return Millimetres((x, y), float(np.degrees(np.arctan2(c - b, a + d)) % 360), *size.measured[:2].tolist())

    def _is_stretched(self, size: Dimensions) -> bool:
        """Plainly, with no need of a tolerance."""
        slack = SIZE_SLACK * size.measured + UNSTATED_WALL
        return bool(size.drawn and self.detection.visible > MOSTLY_VISIBLE and (size.least_errors > slack).any())

    def _is_miscut(self, gauge: Gauge, size: Dimensions) -> bool:
        """Plainly, with no need of a tolerance. Walls that nobody stated could cause the other kinds of finding."""
        if not size.drawn or gauge.face is None or self.detection.candidates:
            return False
        slack = SIZE_SLACK * float(size.measured[0])
        inspector = Inspector(gauge, float(self.radius_mm), slack, self.neighbours, self.model_from_unit, 0.0)
        return any(each.kind in PLAIN_FINDINGS for each in inspector.inspect(None, [], True).findings)

    def _inspection(
        self, gauge: Gauge, size: Dimensions | None, tolerance: float, caveats: Sequence[str]
    ) -> Inspection:
        radius_mm = abs(np.linalg.det(size.mm_from_unit)) ** 0.5 if size else float(self.radius_mm)
        to_scale = bool(size and size.drawn)
        if not radius_mm or gauge.face is None:
            reason = "its edges are too faint" if radius_mm else "neither the part nor the scene has a real size"
            return Inspection("not-checkable", tolerance, to_scale, 0.0, (reason,))
        wall_mm = self._unforeseen_wall(gauge)
        reasons = [*self._reasons(wall_mm > tolerance), *caveats]
        blind = wall_mm * gauge.radius / radius_mm
        inspector = Inspector(gauge, radius_mm, tolerance, self.neighbours, self.model_from_unit, blind)
        inspection = inspector.inspect(size if to_scale else None, reasons, to_scale)
        self.limbs = inspector.limbs
        return inspection

    def _reasons(self, walls_unforeseen: bool) -> Iterator[str]:
        """Why it cannot pass, however good it looks."""
        if self.detection.candidates:
            yield "it may be another part"
        if self.scale is None:
            yield "its size cannot be checked without a scale"
        elif not self.radius_mm:
            yield "its size cannot be checked, since its model has none"
        elif self.scale.source == "points":
            yield "two points cannot tell a stretched part from a tilted camera; use markers or a station"
        if not self.reversible and self.detection.mirrored != bool(self.scale and self.scale.is_mirrored):
            yield "it is the mirror image of this part"
        if walls_unforeseen:
            yield "its thickness cannot be allowed for without a scale and the camera's distance"

    def _unforeseen_wall(self, gauge: Gauge) -> float:
        """How many mm of its side a wide lens could show, if the camera's place is unknown."""
        if not self.spec.thickness or gauge.foot_from_top is not None:
            return 0.0
        off_centre = (math.dist(self.detection.centre, gauge.lens.centre) + gauge.radius) / gauge.lens.half_diagonal
        tilt = np.sqrt(np.linalg.cond(jacobian(gauge.ideal_from_unit, _ORIGIN)) ** 2 - 1 + 1e-12)
        return float(self.spec.thickness * (WIDEST_VIEW * off_centre + tilt))
