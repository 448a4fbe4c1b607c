"""One detection under the gauge: its place and size in millimetres, and its check."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely

from recognition.geometry.lenses import Lens
from recognition.geometry.points import placed_points
from recognition.geometry.scales import Scale
from recognition.geometry.transforms import PoseKind, jacobian, project
from recognition.indexing.catalogue import Catalogue
from recognition.measuring.inspection.backdrops import Neighbours
from recognition.measuring.inspection.dimensions import Dimensions
from recognition.measuring.inspection.gauging import ASTRAY, FIT_POINTS, Gauge
from recognition.measuring.inspection.heights import height_of_walls
from recognition.measuring.inspection.hole_sizes import measure_holes
from recognition.measuring.inspection.inspecting import Inspector
from recognition.measuring.inspection.thick import ThickGauge
from recognition.measuring.inspection.thick_inspecting import ThickInspector
from recognition.measuring.limits import SIZE_SLACK, WHOLE
from recognition.measuring.settings import Spec
from recognition.reading.sizes import box_sides
from recognition.results import Detection, Inspection, Millimetres
from recognition.verification.reporting import placement_of
from recognition.verification.zone_turns import MOST_TRIED

FIRST_REACH = 6.0  # pixels. The verifier's pose is at least this good
WIDEST_VIEW = 0.85  # the tangent of half the diagonal angle of view of a phone's main camera
USUAL_FOCAL = 1.5  # half diagonals. It matters only to where a tilted camera stands
PLAIN_FINDINGS = ("missing-hole", "extra-hole", "misplaced-hole", "missing-material")
PLAIN_STRETCH, PLAIN_STRETCH_PX = 0.015, 2.0
WALL_DOUBT = 0.15  # of a height that was measured by its walls
GUESSES, THICKEST_GUESS = 11, 0.03  # heights that are tried, and the greatest as a share of the camera's
AS_WELL = 0.9  # of the support of a thin part of any size, that a thick one of the drawn size must have
_ORIGIN = np.zeros(2)
_SPOKES = 0.7 * np.array([[1.0, 0], [0, 1], [-1, 0], [0, -1]])


@dataclass(frozen=True, eq=False)
class Reading:
    """A fitted gauge, and the height of the part's top that it was fitted for."""

    gauge: Gauge
    scale: Scale | None
    height: float | None
    guessed: bool = False  # the height only makes the part as large as drawn

    @property
    def mm_from_unit(self) -> np.ndarray:
        assert self.scale
        return self.scale.plane(self.height) @ self.gauge.ideal_from_unit


def _inspector_for(gauge: Gauge) -> type[Inspector]:
    return ThickInspector if isinstance(gauge, ThickGauge) else Inspector


def rigid_shape(detection: Detection, catalogue: Catalogue) -> shapely.Polygon:
    """Where a found part is known to lie. What its zones hold may be elsewhere."""
    view = catalogue.view_of(detection)
    if not (core := catalogue.shapes.core(view)):
        return detection.outline.polygon
    return core.outline.transformed(detection.transform @ np.linalg.inv(catalogue.shapes.unit_from_model(view))).polygon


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
        shape = rigid_shape(detection, catalogue)
        self.may_lean = bool(
            scale and (shapely.intersects(shape, neighbours.parts).any() or neighbours.strangers_at(shape, scale.lens))
        )
        self.dof = PoseKind.AFFINE if scale and not self.may_lean else PoseKind.HOMOGRAPHY
        self.catalogue, shapes = catalogue, catalogue.shapes
        self.view = view = catalogue.view_of(detection)
        self.outline, self.core = shapes.outline(view), shapes.core(view)
        self._rigid = self.core.outline if self.core else self.outline
        self.model_from_unit = np.linalg.inv(shapes.unit_from_model(view))
        self.centre, self.upright, self.radius_mm = shapes.centres[view], shapes.upright[view], shapes.radii_mm[view]
        self.reversible = bool(shapes.reversible[view])
        self.limbs: list[shapely.Polygon] = []  # once measured, the strangers that are its own material

    def measured(self, pixels: np.ndarray, caveats: Sequence[str] = ()) -> Detection:
        """`caveats` are reasons of the caller's why it cannot pass."""
        if not (self.scale or self.spec.tolerance):
            return self.detection
        reading = self._aligned(self._reading(pixels, self.scale, self.spec.thickness))
        if (camera := self._camera_for_walls) and reading.gauge.face:
            if height := height_of_walls(reading.gauge, camera, FIRST_REACH):
                scale = replace(camera, doubt=replace(camera.doubt, height=WALL_DOUBT))
                reading = self._aligned(self._reading(pixels, scale, height))
            else:
                detection = self._judged(reading, caveats)
                suspect = detection.failed or detection.deviating or self.spec.thickness
                thick = suspect and self._as_thick_as_fits(reading, camera)
                return self._judged(thick, caveats) if thick else detection
        return self._judged(reading, caveats)

    @cached_property
    def _camera_for_walls(self) -> Scale | None:
        """The scale with a camera, if only the picture can tell how much nearer to it the part's top is."""
        scale, thickness = self.scale, self.spec.thickness
        if scale is None or thickness == 0 or (thickness and scale.camera):
            return None
        return scale if scale.camera else scale.seen_from(USUAL_FOCAL * scale.lens.half_diagonal, None)

    def _as_thick_as_fits(self, thin: Reading, camera: Scale) -> Reading | None:
        """A dark wall looks like more face, so a part that seems too large may be only thick."""
        assert camera.camera
        if not self.radius_mm or self.may_lean:
            return None

        def support(height: float) -> float:
            gauge = self._reading(thin.gauge.pixels, camera, height).gauge
            assert isinstance(gauge, ThickGauge) and gauge.as_drawn is not None
            gauge = replace(flat, foot_from_top=gauge.foot_from_top).shifted_onto_edges(gauge.as_drawn, FIRST_REACH / 2)
            return gauge.support()

        flat = ThickGauge(thin.gauge.pixels, self.outline, thin.gauge.ideal_from_unit, camera.lens, core=self.core)
        flat.learn(FIRST_REACH)
        stated = self.spec.thickness
        most = USUAL_FOCAL * stated if stated else THICKEST_GUESS * camera.camera[2]
        heights = np.linspace(1e-6, most, GUESSES).tolist()
        supports = [support(height) for height in heights]
        best = int(np.argmax(supports))
        if not best or not (stated or supports[best] > AS_WELL * replace(flat, bias=2 * thin.gauge.bias).support()):
            return None
        doubt = max(most / heights[best] - 1, 1) if stated else 1
        scale = replace(camera, doubt=replace(camera.doubt, height=doubt))
        return replace(self._aligned(self._reading(thin.gauge.pixels, scale, heights[best])), guessed=True)

    def _judged(self, reading: Reading, caveats: Sequence[str]) -> Detection:
        detection, gauge, tolerance = self.detection, reading.gauge, self.spec.tolerance
        if size := self._dimensions(reading):
            deviating = detection.deviating or self._is_stretched(gauge, size)
            deviating = deviating or (not tolerance and self._is_miscut(gauge, size))
            detection = replace(detection, millimetres=self._millimetres(reading, size), deviating=deviating)
        if not tolerance:
            return detection
        inspection = self._inspection(reading, size, tolerance, caveats)
        # Turns that the verifier takes for the same, as of a gear with bolt holes, may differ by more than a tolerance.
        doubted = (inspection.findings or inspection.seen < 1) and not self.may_lean
        if doubted and (turned := gauge.best_turn(self._turns(), self.dof, FIRST_REACH)) is not gauge:
            turned.refit(self.dof, FIRST_REACH)
            reading = replace(reading, gauge=turned)
            inspection = self._inspection(reading, self._dimensions(reading), tolerance, caveats)
        if self.core and inspection.result != "pass":
            others = (
                self._inspection(each, self._dimensions(each), tolerance, caveats)
                for each in self._turned(reading, inspection)
            )
            inspection = min([inspection, *others], key=lambda each: (len(each.findings), len(each.reasons)))
        return replace(detection, inspection=inspection)

    def _turned(self, reading: Reading, inspection: Inspection) -> Iterator[Reading]:
        """At the turns of a symmetric core that would bring all that was found into a zone."""
        assert self.core
        gauge, turns = reading.gauge, self.catalogue.relatives_of(self.view).turns
        places = gauge.unplace(np.array([each.place for each in inspection.findings]).reshape(-1, 2))
        allowed = turns[(np.linalg.det(turns) > 0) | self.reversible] if len(turns) > 1 else ()
        hiding = [turn for turn in allowed if self.core.ignores(project(np.linalg.inv(turn), places)).all()]
        for turn in hiding[:MOST_TRIED]:
            turned = replace(gauge, ideal_from_unit=gauge.ideal_from_unit @ turn)
            turned.refit(self.dof, FIRST_REACH)
            yield replace(reading, gauge=turned)

    def _turns(self) -> np.ndarray:
        relatives = self.catalogue.relatives_of(self.view)
        turns = np.concatenate([relatives.turns, relatives.view_from_relative[relatives.views == self.view]])
        return turns[(np.linalg.det(turns) > 0) | self.reversible]

    def _aligned(self, reading: Reading) -> Reading:
        reading.gauge.align(self.dof, FIRST_REACH)
        return reading

    def _reading(self, pixels: np.ndarray, scale: Scale | None, height: float | None) -> Reading:
        """At the verifier's pose, which is put into the table's plane if the part must lie in it."""
        pose = self.detection.transform @ self.model_from_unit
        if scale is None:
            lens = Lens.perfect(pixels.shape[1::-1])
            return Reading(Gauge(pixels, self.outline, pose, lens, core=self.core), None, height)
        plane = scale.plane(height)
        if not self.may_lean or scale.lens.k1:
            rim = np.concatenate([_SPOKES, self._rigid.rings[0][:: len(self._rigid.rings[0]) // 24 + 1]])
            on_table = scale.to_mm(project(pose, rim), height)
            affine = np.vstack([np.linalg.lstsq(np.c_[rim, np.ones(len(rim))], on_table)[0].T, [0, 0, 1]])
            pose = np.linalg.solve(plane, affine)
        if not (height and scale.camera):
            return Reading(Gauge(pixels, self.outline, pose, scale.lens, core=self.core), scale, height)
        left, stretches, right = np.linalg.svd(jacobian(plane @ pose, _ORIGIN))
        drawn = np.r_[np.c_[self.radius_mm * left @ right, project(plane @ pose, _ORIGIN)], [[0, 0, 1]]]
        gauge = ThickGauge(
            pixels,
            self.outline,
            pose,
            scale.lens,
            as_drawn=np.linalg.solve(plane, drawn) if self.radius_mm else None,
            core=self.core,
            foot_from_top=np.linalg.solve(scale.mm_from_ideal, plane),
            thickness=height / float(stretches.mean()),
        )
        return Reading(gauge, scale, height)

    def _dimensions(self, reading: Reading) -> Dimensions | None:
        if (scale := reading.scale) is None:
            return None
        linear = jacobian(reading.mm_from_unit, _ORIGIN)
        sides, (_, (most, least), axes) = box_sides(self._rigid), np.linalg.svd(linear)
        if self.detection.symmetry == 0:  # a round part has no sides, but a largest and a smallest diameter
            sides = axes * np.linalg.norm(sides, axis=1, keepdims=True)
        centre = np.array(self.detection.centre)
        over = scale.doubt_at(centre, reading.height)
        under = over if scale.camera else scale.doubt.at(centre)
        bias = reading.gauge.bias / reading.gauge.radius * math.sqrt(most * least)
        return Dimensions(sides, linear, bias, float(self.radius_mm), over, under, self.may_lean)

    def _millimetres(self, reading: Reading, size: Dimensions) -> Millimetres:
        u, v = self.centre.tolist()
        centre, angle, *_ = placement_of(reading.mm_from_unit, u, v, int(self.upright))
        length, width = size.measured[:2].tolist()
        covers, radius_mm = self.neighbours.parts, float(self.radius_mm)
        holes = measure_holes(reading.gauge, reading.mm_from_unit, self.model_from_unit, radius_mm, covers)
        shapes = self.catalogue.shapes
        points = placed_points(reading.mm_from_unit @ shapes.unit_from_model(self.view), shapes.points(self.view))
        return Millimetres((centre.real, centre.imag), angle, length, width, tuple(holes), points)

    def _is_stretched(self, gauge: Gauge, size: Dimensions) -> bool:
        """Plainly, with no need of a tolerance: one side is further off than the other."""
        if not size.drawn:
            return False
        slack = PLAIN_STRETCH * size.measured + PLAIN_STRETCH_PX * size.drawn / gauge.radius
        if not ((size.least_errors > slack).any() and size.anisotropy > 1 + PLAIN_STRETCH):
            return False
        # The verifier's pose may lack the stretch, and so miss edges that the gauge lies on.
        offsets = gauge.edges(gauge.track(FIT_POINTS), 2 * gauge.step).offsets
        return bool(max(self.detection.visible, (np.abs(offsets - gauge.bias) < ASTRAY).mean()) > WHOLE)

    def _is_miscut(self, gauge: Gauge, size: Dimensions) -> bool:
        """Plainly, with no need of a tolerance. Walls that nobody stated could cause the other kinds of finding."""
        if not size.drawn or gauge.face is None or self.detection.candidates:
            return False
        slack = SIZE_SLACK * float(size.measured[0])
        inspector = _inspector_for(gauge)(
            gauge, float(self.radius_mm), slack, self.neighbours, self.model_from_unit, 0.0
        )
        return any(each.kind in PLAIN_FINDINGS for each in inspector.compare(None).findings)

    def _inspection(
        self, reading: Reading, size: Dimensions | None, tolerance: float, caveats: Sequence[str]
    ) -> Inspection:
        gauge = reading.gauge
        radius_mm = abs(np.linalg.det(size.mm_from_unit)) ** 0.5 if size else float(self.radius_mm)
        to_scale = bool(size and size.drawn)
        if not radius_mm or gauge.face is None:
            reason = "its edges are too faint" if radius_mm else "neither the part nor the scene has a real size"
            return Inspection("not-checkable", tolerance, to_scale, 0.0, (reason,))
        wall_mm = self._unforeseen_wall(gauge)
        reasons = [*self._reasons(reading.guessed or wall_mm > tolerance), *caveats]
        blind = wall_mm * gauge.radius / radius_mm
        inspector = _inspector_for(gauge)(gauge, radius_mm, tolerance, self.neighbours, self.model_from_unit, blind)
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
        if walls_unforeseen and self.spec.thickness:
            yield "its thickness cannot be allowed for without a scale and the camera's distance"
        elif walls_unforeseen:
            yield "it is either too large or thick; state its thickness"

    def _unforeseen_wall(self, gauge: Gauge) -> float:
        """How many mm of its side a wide lens could show, if the camera's place is unknown."""
        if not self.spec.thickness or isinstance(gauge, ThickGauge):
            return 0.0
        off_centre = (math.dist(self.detection.centre, gauge.lens.centre) + gauge.radius) / gauge.lens.half_diagonal
        tilt = np.sqrt(np.linalg.cond(jacobian(gauge.ideal_from_unit, _ORIGIN)) ** 2 - 1 + 1e-12)
        return float(self.spec.thickness * (WIDEST_VIEW * off_centre + tilt))
