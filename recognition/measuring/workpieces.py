"""One detection under the gauge: its place and size in millimetres, and its check."""

import math
from dataclasses import replace

import numpy as np

from recognition.measuring.backdrops import Neighbours
from recognition.measuring.gauging import Gauge
from recognition.measuring.inspecting import Inspector
from recognition.measuring.lenses import Lens
from recognition.measuring.records import Finding, Inspection, Millimetres
from recognition.measuring.scales import Scale
from recognition.measuring.settings import Spec
from recognition.outlines import Outline
from recognition.reading.sizes import box_sides
from recognition.results import Detection
from recognition.transforms import Freedom, fit_similarities, jacobian, project
from recognition.verification.catalogue import Catalogue

FIRST_REACH = 6.0  # pixels. The verifier's pose is at least this good
MOST_SQUASH = 1.08  # on the table. A part that looks flatter does not lie on it, or the camera is not square on
WIDEST_VIEW = 0.85  # the tangent of half the diagonal angle of view of a phone's main camera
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
        self.in_a_heap = any(other.intersects(detection.outline.polygon) for other in neighbours.parts)
        self.detection, self.spec, self.scale, self.neighbours = detection, spec, scale, neighbours
        shapes = catalogue.shapes
        view = int(np.searchsorted(shapes.owners, catalogue.names.index(detection.part))) + detection.view
        self.outline: Outline = shapes.outline(view)
        self.model_from_unit = np.linalg.inv(shapes.unit_from_model(view))
        self.centre, self.upright, self.radius_mm = shapes.centres[view], shapes.upright[view], shapes.radii_mm[view]

    def measured(self, pixels: np.ndarray) -> Detection:
        if not (self.scale or self.spec.tolerance):
            return self.detection
        gauge, lies_flat = self._gauge(pixels)
        gauge.settle(Freedom.AFFINE if lies_flat else Freedom.HOMOGRAPHY, FIRST_REACH)
        millimetres = self._millimetres(gauge, self.scale) if self.scale else None
        if lies_flat and self.spec.tolerance and self.scale:
            self._make_similar(gauge, self.scale.plane(self.spec.thickness))
        inspection = self._inspection(gauge, self.spec.tolerance, lies_flat) if self.spec.tolerance else None
        return replace(self.detection, millimetres=millimetres, inspection=inspection)

    def _gauge(self, pixels: np.ndarray) -> tuple[Gauge, bool]:
        """The verifier's pose, and whether the part lies in a plane that is known. If so, the pose is put into it."""
        scale, pose = self.scale, self.detection.transform @ self.model_from_unit
        if scale is None:
            return Gauge(pixels, self.outline, pose, Lens()), False
        plane = scale.plane(self.spec.thickness)
        rim = np.concatenate([_SPOKES, self.outline.rings[0][:: len(self.outline.rings[0]) // 24 + 1]])
        on_table = scale.to_mm(project(pose, rim), self.spec.thickness)
        affine = np.vstack([np.linalg.lstsq(np.c_[rim, np.ones(len(rim))], on_table)[0].T, [0, 0, 1]])
        feet = None if plane is scale.mm_from_ideal else np.linalg.solve(scale.mm_from_ideal, plane)
        # In a heap a part may lean, and two clicked points fix no plane.
        lies_flat = scale.source != "points" and not self.in_a_heap and np.linalg.cond(affine[:2, :2]) < MOST_SQUASH
        if lies_flat or scale.lens.k1:
            pose = np.linalg.solve(plane, affine)
        return Gauge(pixels, self.outline, pose, scale.lens, feet), bool(lies_flat)

    def _millimetres(self, gauge: Gauge, scale: Scale) -> Millimetres:
        mm_from_unit = scale.plane(self.spec.thickness) @ gauge.ideal_from_unit
        linear, sides = jacobian(mm_from_unit, _ORIGIN), box_sides(self.outline)
        swell = gauge.swell / gauge.radius * np.sqrt(abs(np.linalg.det(linear)))
        lengths = np.linalg.norm(sides @ linear.T, axis=1) + 2 * swell
        if self.detection.symmetry == 0:  # a round part has no sides, but a largest and a smallest diameter
            lengths = np.linalg.svd(linear, compute_uv=False) * np.linalg.norm(sides, axis=1) + 2 * swell
        (a, b), (c, d) = linear * [-1 if self.detection.mirrored else 1, self.upright]
        x, y = project(mm_from_unit, self.centre).tolist()
        return Millimetres((x, y), float(np.degrees(np.arctan2(c - b, a + d)) % 360), *lengths.tolist())

    @staticmethod
    def _make_similar(gauge: Gauge, plane: np.ndarray) -> None:
        """So that a stretched part is not taken for a tilted one."""
        mm_from_unit = plane @ gauge.ideal_from_unit
        mirrored = bool(np.linalg.det(jacobian(mm_from_unit, _ORIGIN)) < 0)
        before = gauge.place(_SPOKES)
        similar = fit_similarities(_SPOKES[None], project(mm_from_unit, _SPOKES)[None], mirrored)[0]
        gauge.ideal_from_unit = np.linalg.solve(plane, similar)
        gauge.fit(Freedom.SIMILARITY, 3 * gauge.step + 2 * np.abs(gauge.place(_SPOKES) - before).max())

    def _inspection(self, gauge: Gauge, tolerance: float, lies_flat: bool) -> Inspection:
        scale, to_scale, thickness = self.scale, bool(self.scale and self.radius_mm), self.spec.thickness
        radius_mm, doubt, centre = float(self.radius_mm), 0.0, np.array(self.detection.centre)
        if scale:
            radius_mm = abs(np.linalg.det(jacobian(scale.plane(thickness) @ gauge.ideal_from_unit, _ORIGIN))) ** 0.5
            doubt = scale.doubt_at(centre, thickness)
        if not radius_mm or gauge.face is None:
            reason = "its edges are too faint" if radius_mm else "neither the part nor the scene has a real size"
            return Inspection("not-checkable", tolerance, to_scale, 0.0, (reason,))
        wall_mm = self._unforeseen_wall(gauge)
        reasons = ["it may be another part"] * bool(self.detection.candidates)
        oversize = radius_mm / self.radius_mm - 1 if to_scale else 0.0
        if wall_mm > tolerance:
            reasons.append("its thickness cannot be allowed for without a scale and the camera's distance")
        elif to_scale and doubt * radius_mm > tolerance:
            reasons.append("the scale is too rough for the tolerance")
        if to_scale and scale and scale.source != "points" and not lies_flat:
            oversize = 0.0
            reasons += ["it does not lie square to the scale, so its size is unsure"] * (not self.in_a_heap)
        blind = wall_mm * gauge.radius / radius_mm
        inspector = Inspector(gauge, radius_mm, tolerance, self.neighbours, self.model_from_unit, blind)
        proven = float(np.sign(oversize) * max(abs(oversize) - doubt, 0))
        findings: list[Finding] = []
        if abs(proven) * radius_mm > inspector.limit_mm:
            error = oversize * self.radius_mm * np.linalg.norm(box_sides(self.outline)[0])
            findings.append(inspector.finding("wrong-size", float(error), centre, gauge.radius))
        return inspector.inspect(proven, findings, reasons, to_scale)

    def _unforeseen_wall(self, gauge: Gauge) -> float:
        """How many mm of its side a wide lens could show, if the camera's place is unknown."""
        if not self.spec.thickness or gauge.foot_from_top is not None:
            return 0.0
        lens = Lens.perfect((gauge.pixels.shape[1], gauge.pixels.shape[0]))
        off_centre = (math.dist(self.detection.centre, lens.centre) + gauge.radius) / lens.half_diagonal
        tilt = np.sqrt(np.linalg.cond(jacobian(gauge.ideal_from_unit, _ORIGIN)) ** 2 - 1 + 1e-12)
        return float(self.spec.thickness * (WIDEST_VIEW * off_centre + tilt))
