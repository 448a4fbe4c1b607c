"""Parts that the verifier gave up on because so much of their outline is astray, as in a ring with its bore off centre.

With a scale there is more to go on: the size is right, and the check accounts for every point of the outline.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import shapely

from recognition.geometry.outlines import Outline
from recognition.geometry.scales import Scale
from recognition.geometry.transforms import similarity
from recognition.indexing import relatives
from recognition.indexing.shapes import polar_raster
from recognition.measuring import sizing
from recognition.measuring.inspection.backdrops import Neighbours
from recognition.measuring.inspection.workpieces import Workpiece
from recognition.measuring.limits import TOLERANCES
from recognition.measuring.settings import Spec
from recognition.results import Hole, Unknown
from recognition.verification.matches import ACCEPTED, Match, Origin
from recognition.verification.reporting import detection_of
from recognition.verification.verifier import Verifier

LEAST_VISIBLE = 0.35
ROUGH_SIZE = 0.06  # the pose is a compromise. The check refuses a wrong size
MOST_PLACES = 6  # that are tried in vain
TOLERANCE_PX = 1.5


class Rescue:
    def __init__(self, verifier: Verifier, scale: Scale, spec_of: Callable[[Match], Spec], pixels: np.ndarray) -> None:
        self.verifier, self.scale, self.spec_of, self.pixels = verifier, scale, spec_of, pixels
        self.catalogue = verifier.examiner.catalogue

    def matches(self, found: Sequence[Match], unknown: Sequence[Unknown]) -> list[Match]:
        """Among the unknown objects that have holes, and the verifier's weak matches."""
        tried, kept = list(found), []
        weak = (match for match in self.verifier.matches if match.score < ACCEPTED)
        hopeful = (match for match in weak if match.visible > LEAST_VISIBLE and len(match.ring_starts) > 2)
        holed = (self._nearest_of_its_size(each.outline) for each in unknown if len(each.outline.rings) > 1)
        for source in (filter(None, holed), sorted(hopeful, key=lambda match: -match.visible * match.radius)):
            failures = 0
            for match in (match for match in source if not any(match.overlaps(other) for other in tried)):
                tried.append(match)
                if reading := next(filter(None, map(self._but_for_one_hole, self._readings(match))), None):
                    kept.append(reading)
                elif (failures := failures + 1) == MOST_PLACES:
                    break
        return kept

    def _nearest_of_its_size(self, outline: Outline) -> Match | None:
        rim, radii = shapely.Polygon(outline.rings[0]), self.catalogue.shapes.radii_mm
        radius_mm = Outline((self.scale.to_mm(outline.rings[0]),)).diameter / 2
        views = np.flatnonzero((np.abs(radii / radius_mm - 1) < ROUGH_SIZE) & (self.verifier.chiralities == 0))
        rows = self.catalogue.alignments(polar_raster(outline), views, np.inf)
        if not len(rows):
            return None
        best = rows[[rows["difference"].argmin()]]
        pose = similarity(outline.diameter / 2, 0, rim.centroid.coords[0]) @ relatives.aligning_matrices(best)[0]
        return self.verifier.examiner.examine(int(best["view"][0]), pose, Origin("size"))

    def _readings(self, match: Match) -> Iterator[Match]:
        size = replace(sizing.Size.of(match, self.scale, self.spec_of(match)), slack=ROUGH_SIZE)
        if sizing.may_be_unsought(match, size, self.verifier):
            return
        for reading in [match, *sizing.relatives_of_its_size(match, size, self.verifier, relatives.RELATED)]:
            radius = self.catalogue.shapes.radii_mm[reading.view]
            if radius and abs(size.error(radius)) <= size.slack and len(reading.edges):
                yield reading

    def _but_for_one_hole(self, match: Match) -> Match | None:
        """With the score that it would have if that hole were drawn as it was cut."""
        own, detection = self.spec_of(match), detection_of(match, self.catalogue)
        spec = Spec(own.thickness, float(np.clip(TOLERANCE_PX / self.scale.px_per_mm, *TOLERANCES)))
        measured = Workpiece(detection, self.catalogue, spec, self.scale, Neighbours([], [])).measured(self.pixels)
        # With no tolerance to fail it by, a ring with another bore is better called unknown.
        excused = [["misplaced-hole"], *[["wrong-hole-size"]] * bool(own.tolerance)]
        check, sizes = measured.inspection, measured.millimetres
        if not (check and sizes and check.seen > 0.98 and [each.kind for each in check.findings] in excused):
            return None
        score = self.verifier.examiner.reshaped(match, self._as_cut(match, sizes.holes)).score
        return replace(match, score=score, rivals=[]) if score >= ACCEPTED else None

    def _as_cut(self, match: Match, holes: Sequence[Hole]) -> np.ndarray:
        samples, radius_mm = match.samples.copy(), self.catalogue.shapes.radii_mm[match.view]
        for hole, (begin, end) in zip(holes, pairwise(match.ring_starts[1:]), strict=True):
            if hole.drawn and hole.measured and end > begin:
                points, shift = samples[begin:end, :2], np.subtract(hole.measured.centre, hole.drawn.centre) / radius_mm
                points += shift + (points - points.mean(0)) * (hole.measured.length / hole.drawn.length - 1)
        return samples
