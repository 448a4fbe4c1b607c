"""Measuring from top to bottom: find the scale, let sizes decide, then measure and check each part."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from recognition.errors import InputError
from recognition.measuring import sizing
from recognition.measuring.adjusting import level
from recognition.measuring.backdrops import Neighbours
from recognition.measuring.lenses import FILM_DIAGONAL, Lens
from recognition.measuring.markers import scale_from_markers
from recognition.measuring.printing import Print
from recognition.measuring.probing import with_channels
from recognition.measuring.rescuing import rescued
from recognition.measuring.scales import Doubt, Scale
from recognition.measuring.settings import Measuring, Ruler, Spec
from recognition.measuring.sizing import Size
from recognition.measuring.workpieces import FIRST_REACH, Workpiece
from recognition.outlines import Outline
from recognition.results import Candidate, Rejection, Result, Unknown
from recognition.transforms import project, similarity
from recognition.verification.matches import Match
from recognition.verification.verifier import Verifier

MOST_LEVELLERS = 6  # parts that are used to find the table's tilt
NEIGHBOURHOOD = 0.2  # of a part's diameter
CLICK_ERROR = 1.5  # pixels, for both points together
AGREEING_WITNESSES = 2 / 3
NEAREST_PARTS = 3


class Survey:
    """One scene. `sort_by_size` takes the verifier's matches, and `complete` the result that was made of them."""

    def __init__(self, verifier: Verifier, measuring: Measuring, has_markers: bool) -> None:
        self.verifier, self.measuring, self._has_markers = verifier, measuring, has_markers
        self.catalogue, self.pixels = verifier.examiner.catalogue, verifier.examiner.scene.pixels
        self.size = (self.pixels.shape[1], self.pixels.shape[0])
        self.scale: Scale | None = None
        self.misfits: list[tuple[Match, float]] = []  # each with the share by which it is too large
        self._objects: list[Match] = []  # of any size
        self._print = Print(None, measuring.bar)
        self._specs: dict[str, Spec] = {}

    def sort_by_size(self, found: Sequence[Match]) -> list[Match]:
        self.scale = scale = self._find_scale(found)
        if scale and scale.camera is None and (focal := self.measuring.focal_length):
            self.scale = scale = scale.seen_from(2 * scale.lens.half_diagonal * focal / FILM_DIAGONAL, None)
        if scale:
            self._print = Print(scale, self.measuring.bar)
            self._objects = [match for match in found if not self._print.explains(match.outline)]
            kept = [kept for match in self._objects if (kept := self._by_size(match, scale))]
            more = rescued(self.verifier, found, scale, self.measuring.spec, with_channels(self.pixels))
            self._objects += more
            return kept + more
        radii = self.catalogue.shapes.radii_mm
        twins = [match for match in found if sizing.differ_in_size(sizing.tied_readings(match), radii)]
        # A scale that comes from other parts is too weak to refuse one.
        if twins and (scale := self._scale_from_parts(found, twins)):
            return [(match in twins and self._by_size(match, scale, refuse=False)) or match for match in found]
        return list(found)

    def complete(self, result: Result) -> Result:
        specs = self._specs_of([detection.part for detection in result.detections])
        if self.scale:
            result = self._with_misfits(replace(result, scale=self.scale, unknown=self._strangers(result.unknown)))
        elif not any(spec.tolerance for spec in specs):
            return result
        pixels, detections = with_channels(self.pixels), []
        shapes = [*(each.outline.polygon for each in result.detections), *self._print.areas]
        tree = shapely.STRtree([*shapes, *(each.outline.polygon for each in result.unknown)])
        for own, (detection, spec) in enumerate(zip(result.detections, specs, strict=True)):
            near = tree.query(shapes[own], "dwithin", NEIGHBOURHOOD * detection.outline.diameter + FIRST_REACH)
            known, strange = near[(near != own) & (near < len(shapes))], near[near >= len(shapes)]
            neighbours = Neighbours(list(tree.geometries[known]), list(tree.geometries[strange]))
            detections.append(Workpiece(detection, self.catalogue, spec, self.scale, neighbours).measured(pixels))
        return replace(result, detections=tuple(detections))

    def _strangers(self, unknown: Sequence[Unknown]) -> tuple[Unknown, ...]:
        """Those that are neither print nor a part after all, and those that lie on the sheet."""
        strangers = [each for each in unknown if not self._print.explains(each.outline)]
        for outline in self._print.strangers_on_the_sheet(self.pixels, self._objects):
            if not any(each.outline.polygon.intersects(outline.polygon) for each in strangers):
                strangers.append(Unknown(outline, tuple(self.catalogue.most_alike(outline, NEAREST_PARTS))))
        rims = [shapely.Polygon(match.outline.rings[0]).buffer(FIRST_REACH) for match in self._objects if strangers]
        return tuple(each for each in strangers if not shapely.contains(rims, each.outline.polygon.exterior).any())

    def _with_misfits(self, result: Result) -> Result:
        unknown, rejected = [], []
        for match, error in self.misfits:
            name, outline = self.catalogue.name_of(match.view), self._outline(match)
            reason = f"it is {100 * abs(error):.0f} % {'larger' if error > 0 else 'smaller'} than this part"
            rejected.append(Rejection(name, 0.0, outline, reason, wrong_size=True))
            unknown.append(Unknown(outline, (Candidate(name, min(1 + error, 1 / (1 + error)) ** 2),)))
        return replace(result, unknown=(*result.unknown, *unknown), rejected=(*rejected, *result.rejected))

    def _specs_of(self, names: Sequence[str]) -> list[Spec]:
        self._specs |= self.measuring.specs_of({name for name in names if name not in self._specs})
        return [self._specs[name] for name in names]

    def _outline(self, match: Match) -> Outline:
        return self.catalogue.shapes.outline(match.view).transformed(match.pose)

    def _find_scale(self, found: Sequence[Match]) -> Scale | None:
        given = self.measuring
        if given.station:
            return given.station.scale_for(self.size, given.distance)
        if given.ruler:
            return self._scale_from_ruler(given.ruler, found).seen_from(None, given.distance)
        if given.px_per_mm:
            scale = Scale("px-per-mm", similarity(1 / given.px_per_mm), Lens.perfect(self.size))
            return scale.seen_from(None, given.distance)
        return scale_from_markers(self.pixels, given.distance, given.bar) if self._has_markers else None

    def _by_size(self, match: Match, scale: Scale, refuse: bool = True) -> Match | None:
        radii, others = self.catalogue.shapes.radii_mm, sizing.tied_readings(match)[1:]
        size = Size.of(match, scale, *self._specs_of([self.catalogue.name_of(match.view)]))
        error = float(size.error(radii[match.view]))
        if not others and abs(error) <= size.slack:
            return match
        readings = [match, *others, *sizing.relatives_of_its_size(match, size, self.verifier)]
        specs = self._specs_of([self.catalogue.name_of(reading.view) for reading in readings])
        sizes = [Size.of(reading, scale, spec) for reading, spec in zip(readings, specs, strict=True)]
        errors = [float(size.error(radii[reading.view])) for reading, size in zip(readings, sizes, strict=True)]
        chosen = sizing.choose(match, readings[1:], errors, [size.slack for size in sizes])
        if chosen is None and refuse:
            self.misfits.append(min(zip(readings[: 1 + len(others)], errors, strict=False), key=lambda e: abs(e[1])))
        return chosen

    def _levelled(self, found: Sequence[Match]) -> tuple[np.ndarray, np.ndarray]:
        """The table's plane but for its scale, from the shapes of the largest parts, and the growth of its doubt."""
        largest = sorted(found, key=lambda match: -match.radius * match.visible**2)[:MOST_LEVELLERS]
        sightings = [sizing.sighting_of(match) for match in largest]
        return level(sightings) if sightings else (np.eye(3), np.zeros((2, 2)))

    def _scale_from_ruler(self, ruler: Ruler, found: Sequence[Match]) -> Scale:
        ends = np.array([ruler.start, ruler.end], float)
        if (ends < -0.5).any() or (ends > self.size).any():
            raise InputError(f"the two points must lie in the photo, which is {self.size[0]} by {self.size[1]} pixels")
        plane, growth = self._levelled(found)
        plane = similarity(ruler.mm / math.dist(*project(plane, ends))) @ plane
        plane = similarity(shift=tuple(-project(plane, ends[0]))) @ plane
        doubt = Doubt(CLICK_ERROR / math.dist(*ends), ends.mean(0), growth)
        return Scale("points", plane, Lens.perfect(self.size), doubt)

    def _scale_from_parts(self, found: Sequence[Match], twins: Sequence[Match]) -> Scale | None:
        radii = self.catalogue.shapes.radii_mm
        witnesses = [m for m in found if m not in twins and all(radii[r.view] for r in sizing.tied_readings(m))]
        if not witnesses:
            return None
        plane, growth = self._levelled(found)
        unscaled = Scale("parts", plane, Lens.perfect(self.size))
        sizes = [Size.of(match, unscaled, Spec()) for match in witnesses]
        factors = radii[[match.view for match in witnesses]] / [math.sqrt(size.least * size.most) for size in sizes]
        agree = np.abs(factors / np.median(factors) - 1) < sizing.SIZE_SLACK
        if agree.mean() < AGREEING_WITNESSES:
            return None
        weights = agree * np.array([match.radius for match in witnesses]) ** 2
        anchor = np.average([match.centre for match in witnesses], 0, weights)
        plane = similarity(float(np.average(factors, weights=weights))) @ plane
        return Scale("parts", plane, unscaled.lens, Doubt(sizing.EDGE_SLACK / weights.sum() ** 0.5, anchor, growth))
