"""Measuring from top to bottom: find the scale, let sizes decide, then measure and check each part."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import shapely

from recognition.geometry.adjustment import INDEPENDENT_POINTS, level
from recognition.geometry.lenses import Lens
from recognition.geometry.outlines import Outline
from recognition.geometry.scales import Doubt, Scale
from recognition.geometry.transforms import similarity
from recognition.measuring import sizing
from recognition.measuring.calibration.markers import read_markers
from recognition.measuring.calibration.misprints import Witness, common_factor, warning_of
from recognition.measuring.calibration.printing import Print
from recognition.measuring.choosing import ruled, scale_in
from recognition.measuring.inspection.backdrops import Neighbours
from recognition.measuring.inspection.workpieces import FIRST_REACH, Workpiece, rigid_shape
from recognition.measuring.limits import SIZE_SLACK, WHOLE
from recognition.measuring.probing import with_channels
from recognition.measuring.rescuing import Rescue
from recognition.measuring.settings import Measuring, Ruler, Spec
from recognition.measuring.sizing import Size
from recognition.results import Candidate, Rejection, Result, Unknown
from recognition.scoping.scopes import EVERYTHING, Scope
from recognition.scoping.turning import turned_part
from recognition.scoping.windows import Window
from recognition.verification.lookalikes import tied_readings
from recognition.verification.matches import Match
from recognition.verification.reporting import detection_of
from recognition.verification.verifier import Verifier

MOST_LEVELLERS = 6  # parts that are used to find the table's tilt
CLICK_ERROR = 1.5  # pixels, for both points together
AGREEING_WITNESSES = 2 / 3
NEAREST_PARTS = 3


class Survey:
    """One scene. `sort_by_size` takes the verifier's matches, and `complete` the result that was made of them."""

    def __init__(
        self, verifier: Verifier, measuring: Measuring, has_markers: bool, window: Window, scope: Scope = EVERYTHING
    ) -> None:
        """The verifier has searched the `window`, and all stays in its pixels."""
        self._window, self._scope = window, scope
        self.verifier, self.measuring, self._has_markers = verifier, measuring, has_markers
        self.catalogue, self.pixels = verifier.examiner.catalogue, verifier.examiner.scene.pixels
        self.size = (self.pixels.shape[1], self.pixels.shape[0])
        self.scale: Scale | None = None
        self.misfits: list[tuple[Match, float]] = []  # each with the share by which it is too large
        self._factor: float | None = None  # by which all parts are too large, if they are
        self._found: Sequence[Match] = ()
        self._objects: list[Match] = []  # those of them that are not print, of any size
        self._print = Print(None, measuring.bar)
        self._specs: dict[str, Spec] = {}

    def sort_by_size(self, found: Sequence[Match]) -> list[Match]:
        self._found = found
        by_ruler = partial(self._scale_from_ruler, found=found)
        self.scale = scale = scale_in(self._window, self.measuring, by_ruler, self._has_markers)
        if scale:
            self._print = Print(scale, self.measuring.bar)
            self._objects = [match for match in found if not self._print.explains(match.outline)]
            self._factor = common_factor(list(self._witnesses(scale)), scale)
            sized = (self._by_size(match, scale) or self._misfit(match, scale) for match in self._objects)
            return list(filter(None, sized))
        radii = self.catalogue.shapes.radii_mm
        twins = [match for match in found if sizing.differ_in_size(tied_readings(match), radii)]
        # A scale that comes from other parts is too weak to refuse one.
        if twins and (scale := self._scale_from_parts(found, twins)):
            return [(match in twins and self._by_size(match, scale)) or match for match in found]
        return list(found)

    def complete(self, result: Result) -> Result:
        result = replace(result, warnings=tuple(self._warnings()))
        if self.scale:
            result = self._with_misfits(self._with_strangers(replace(result, scale=self.scale), self.scale))
        turned = (turned_part(each, self._scope, self.catalogue) for each in result.detections)
        result = replace(result, detections=tuple(turned))
        specs = self._specs_of([detection.part for detection in result.detections])
        if not self.scale and not any(spec.tolerance for spec in specs):
            return result
        pixels, detections, limbs = with_channels(self.pixels), [], []
        shapes = [*(rigid_shape(each, self.catalogue) for each in result.detections), *self._print.areas]
        strangers = [each.outline.polygon for each in result.unknown]
        for own, (detection, spec) in enumerate(zip(result.detections, specs, strict=True)):
            neighbours = Neighbours.of(detection.outline, shapes[:own] + shapes[own + 1 :], strangers)
            piece = Workpiece(detection, self.catalogue, spec, self.scale, neighbours)
            detections.append(piece.measured(pixels))
            limbs += piece.limbs
        unknown = tuple(each for each in result.unknown if each.outline.polygon not in limbs)
        rejected = tuple(each for each in result.rejected if not (each.wrong_size and each.outline.polygon in limbs))
        return replace(result, detections=tuple(detections), unknown=unknown, rejected=rejected)

    def _warnings(self) -> Iterator[str]:
        if self.scale is None:
            if self._has_markers and len(read_markers(self._window.photo)) > 1:
                yield "too few markers can be read to give a scale, or they are bent; show them all, lying flat"
            return
        if self.scale.is_mirrored:
            yield "the photo is mirrored, so left and right hands are swapped; turn off the camera's mirroring"
        if self._factor:
            yield warning_of(self._factor, self.scale, self.measuring.bar)

    def _witnesses(self, scale: Scale) -> Iterator[Witness]:
        """The objects that lie flat and have the shape of a drawing with a size."""
        for match in self._objects:
            radii = self.catalogue.shapes.radii_mm[[reading.view for reading in tied_readings(match)]]
            size = Size.of(match, scale, spec := self._spec_of(match))
            if radii.all() and size.anisotropy < 1 + SIZE_SLACK and match.visible > WHOLE:
                slack = min(size.slack, spec.tolerance / (2 * size.most)) if spec.tolerance else size.slack
                yield Witness(size.most / math.sqrt(size.anisotropy) / radii, match.radius, slack)

    def _with_strangers(self, result: Result, scale: Scale) -> Result:
        """Print is no unknown object, what lies on the sheet may be one, and some are faulty parts after all."""
        strangers = [each for each in result.unknown if not self._print.explains(each.outline)]
        for outline in self._print.strangers_on_the_sheet(self.pixels, self._objects):
            if not any(each.outline.polygon.intersects(outline.polygon) for each in strangers):
                strangers.append(Unknown(outline, tuple(self.catalogue.most_alike(outline, NEAREST_PARTS))))
        rescued = Rescue(self.verifier, scale, self._spec_of, with_channels(self.pixels)).matches(
            self._found, strangers
        )
        objects = [*self._objects, *rescued] if strangers else []
        rims = [shapely.Polygon(match.outline.rings[0]).buffer(FIRST_REACH) for match in objects]
        unknown = tuple(each for each in strangers if not shapely.contains(rims, each.outline.polygon.exterior).any())
        detections = (*result.detections, *(detection_of(match, self.catalogue) for match in rescued))
        return replace(result, detections=tuple(sorted(detections, key=lambda each: -each.score)), unknown=unknown)

    def _with_misfits(self, result: Result) -> Result:
        unknown, rejected = [], []
        for match, error in self.misfits:
            name, outline = self.catalogue.name_of(match.view), self._outline(match)
            reason = f"it is {100 * abs(error):.0f} % {'larger' if error > 0 else 'smaller'} than this part"
            rejected.append(Rejection(name, 0.0, outline, reason, wrong_size=True))
            unknown.append(Unknown(outline, (Candidate(name, min(1 + error, 1 / (1 + error)) ** 2),)))
        return replace(result, unknown=(*result.unknown, *unknown), rejected=(*rejected, *result.rejected))

    def _specs_of(self, names: Sequence[str]) -> list[Spec]:
        for name, spec in self.measuring.specs_of({name for name in names if name not in self._specs}).items():
            self._specs[name] = spec.over(Spec(self.catalogue.thicknesses.get(name)))
        return [self._specs[name] for name in names]

    def _spec_of(self, match: Match) -> Spec:
        return self._specs_of([self.catalogue.name_of(match.view)])[0]

    def _outline(self, match: Match) -> Outline:
        return self.catalogue.shapes.outline(match.view).transformed(match.pose)

    def _by_size(self, match: Match, scale: Scale) -> Match | None:
        """The reading of the right size. If the scale is in doubt, all that are right with it or without it."""
        radii, readings = self.catalogue.shapes.radii_mm, tied_readings(match)
        size = Size.of(match, scale, self._spec_of(match))
        if len(readings) == 1 and abs(size.error(radii[match.view])) <= size.slack:
            return match
        readings += sizing.relatives_of_its_size(match, size, self.verifier)
        sizes = [Size.of(reading, scale, self._spec_of(reading)) for reading in readings]
        errors = np.array([size.error(radii[reading.view]) for reading, size in zip(readings, sizes, strict=True)])
        slacks = np.array([size.slack for size in sizes])
        if self._factor and (np.abs(errors) <= slacks).any():
            errors = np.minimum(np.abs(errors), np.abs((1 + errors) / self._factor - 1))
        return sizing.choose(match, readings[1:], errors.tolist(), slacks.tolist())

    def _misfit(self, match: Match, scale: Scale) -> Match | None:
        """A whole object of the wrong size is a part that will fail its check or, with no tolerance, unknown."""
        size, radii = Size.of(match, scale, self._spec_of(match)), self.catalogue.shapes.radii_mm
        nearest = min(tied_readings(match), key=lambda reading: abs(float(size.error(radii[reading.view]))))
        others = [each.outline.polygon for each in self._objects if each is not match]
        whole = match.visible > WHOLE or not shapely.intersects(match.outline.polygon, others).any()
        if whole and self._spec_of(nearest).tolerance and not sizing.may_be_unsought(match, size, self.verifier):
            return replace(nearest, score=match.score, rivals=[], face=match.face and match.face._replace(twins=()))
        self.misfits.append((nearest, float(size.error(radii[nearest.view]))))
        return None

    def _levelled(self, found: Sequence[Match]) -> tuple[np.ndarray, np.ndarray]:
        """The table's plane but for its scale, from the shapes of the largest parts, and the growth of its doubt."""
        outlined = (match for match in found if not match.found_by_its_face)
        largest = sorted(outlined, key=lambda match: -match.radius * match.visible**2)[:MOST_LEVELLERS]
        sightings = [sizing.sighting_of(match) for match in largest]
        return level(sightings) if sightings else (np.eye(3), np.zeros((2, 2)))

    def _scale_from_ruler(self, ruler: Ruler, found: Sequence[Match]) -> Scale:
        ends = np.array([ruler.start, ruler.end], float)
        found = [match for match in found if match.flawless] or found  # a bent part looks like perspective
        plane, growth = self._levelled(found)
        scale = ruled(ruler, plane, self.size)
        # A stretched part bends the plane towards itself, so that is only as sure as most parts agree with it.
        strains = sorted(Size.of(match, scale, Spec()).anisotropy - 1 for match in found) or [0.0]
        strain = strains[math.ceil(AGREEING_WITNESSES * len(strains)) - 1]
        if len(found) == 2:  # if one is bent, its points all err together, and nothing outvotes it
            growth = growth * INDEPENDENT_POINTS
        return replace(scale, doubt=Doubt(CLICK_ERROR / math.dist(*ends) + strain, ends.mean(0), growth))

    def _scale_from_parts(self, found: Sequence[Match], twins: Sequence[Match]) -> Scale | None:
        radii = self.catalogue.shapes.radii_mm
        witnesses = [m for m in found if m not in twins and all(radii[r.view] for r in tied_readings(m))]
        if not witnesses:
            return None
        plane, growth = self._levelled(found)
        unscaled = Scale("parts", plane, Lens.perfect(self.size))
        sizes = [Size.of(match, unscaled, Spec()) for match in witnesses]
        factors = radii[[match.view for match in witnesses]] / [math.sqrt(size.least * size.most) for size in sizes]
        agree = np.abs(factors / np.median(factors) - 1) < SIZE_SLACK
        if agree.mean() < AGREEING_WITNESSES:
            return None
        weights = agree * np.array([match.radius for match in witnesses]) ** 2
        anchor = np.average([match.centre for match in witnesses], 0, weights)
        plane = similarity(float(np.average(factors, weights=weights))) @ plane
        return Scale("parts", plane, unscaled.lens, Doubt(sizing.EDGE_SLACK / weights.sum() ** 0.5, anchor, growth))
