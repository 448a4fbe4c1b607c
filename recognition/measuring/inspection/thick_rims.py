"""Missing and excess material in a thick part, whose shadow and walls put other edges beside its own."""

import numpy as np

from recognition.measuring.inspection.rims import SURE_IN_NOISE, Rim
from recognition.measuring.inspection.thick import ThickGauge
from recognition.measuring.probing import colours_at

# By the sign of a deviation: -1 for missing material, and 1 for excess, which a shadow can mimic.
MARGIN = {-1: 0.5, 1: 1.2}  # pixels beyond the tolerance
SURE_RUN, SURE_POINT = {-1: 22, 1: 28}, {-1: 2.0, 1: 2.2}  # log odds over the drawing's place
CRISP = {-1: 0.3, 1: 0.5}  # of the slope of the part's crisp edges
AS_CRISP = (0.7, 1.6)  # of the slope beside the run
RIVAL = 0.5  # of an edge's slope. Another that is as steep casts doubt on it
DEEP = 4  # times the distance at which an edge's colours are read. Shadows reach no further
CLEAR_CONTRAST = 0.25  # of the face's light
MOTTLE = 2.5  # times the spread of the face's colours, that a patch on it may differ
PARALLEL = 0.95  # a cosine
LEAK = 0.15  # of an edge's contrast, that blur may carry inside it
MOSTLY = 0.8


class ThickRim(Rim):
    gauge: ThickGauge

    def is_in_place(self, rows: np.ndarray) -> bool:
        """Whether the part has an edge where it is drawn, and the trace has only strayed to a shadow or a stain."""
        track, offsets, limits = self.track, np.nan_to_num(self.edges.offsets[rows]), self.limits[rows]
        if self.backdrop.covered[rows].any() or track.walls[rows].mean() > self.gauge.edge_sigma:
            return False
        slopes = self.gauge.peaks(track[rows], limits.max() + 1).within(0 * offsets, limits)[1]
        inside = track.points[rows] + np.minimum(offsets / 2, -self.side / 2)[:, None] * track.normals[rows]
        from_face, from_ground = (
            np.median(np.linalg.norm(colours_at(self.gauge.pixels, inside) - each, axis=1))
            for each in (self.backdrop.faces[rows], self.edges.outside[self._flanks(rows)].mean(0))
        )
        return bool(((slopes > 0).mean() > MOSTLY or self._is_shadow(rows)) and from_face < RIVAL * from_ground)

    def _is_shadow(self, rows: np.ndarray) -> bool:
        """Whether the face's colour ends within the tolerance, although the steepest edge lies just beyond that."""
        offsets, track = self.edges.offsets[rows], self.track
        if not ((offsets > 0) & (offsets < self.limits[rows] + self.side / 2)).all():
            return False
        colours = colours_at(self.gauge.pixels, track.points[rows] + offsets[:, None] / 3 * track.normals[rows])
        leak = LEAK * self.gauge.contrast_of(self.edges.slopes[rows])
        return bool(np.median(np.linalg.norm(colours - self.backdrop.faces[rows], axis=1) - leak) > self.gauge.spread)

    def hints_at_a_flaw(self, rows: np.ndarray) -> bool:
        """A nick may be all but filled by its own wall. A burr casts a shadow, which only widens it."""
        offsets = self.edges.offsets[rows]
        return bool(((offsets < 0) & (offsets > -2 * self.side - self.limits[rows]) & ~self.track.sunken[rows]).any())

    def _is_own(self, rows: np.ndarray, proven: np.ndarray, sign: int, depth: float) -> bool:
        backdrop, track, limits = self.backdrop, self.track, self.limits[rows]
        if sign > 0 and len(rows) < depth / 2:
            return False
        if depth > DEEP * self.side + track.walls[rows].max():
            face = backdrop.faces[rows[0]]
            clear = np.linalg.norm(face - backdrop.ground) > CLEAR_CONTRAST * np.linalg.norm(face)
            return bool(clear and super()._is_own(rows, proven, sign, depth))
        offsets, flanks = np.nan_to_num(self.edges.offsets[rows]), self._flanks(rows)
        if min(depth, np.quantile(sign * offsets, 0.85)) < np.median(limits) + SURE_IN_NOISE * self.noise + min(
            MARGIN[sign], np.median(limits) / 2
        ):
            return False
        peaks = self.gauge.peaks(track[rows], depth + 2 * self.side)
        (there, slopes), (in_place, rivals) = peaks.within(offsets, 1 + 0 * limits), peaks.within(0 * offsets, limits)
        odds, slope, beside = there - in_place, np.quantile(slopes, 0.75), np.median(self.edges.slopes[flanks])
        if odds.sum() < SURE_RUN[sign] or np.median(odds) < SURE_POINT[sign]:
            return False
        if slope < max(AS_CRISP[0] * beside, CRISP[sign] * self._crisp_like(rows)):
            return False
        if sign < 0:
            own_foot = np.abs(offsets + track.walls[rows]) < limits + 1
            assert self.gauge.face
            marked = self.gauge.contrast_of(slope) < MOTTLE * self.gauge.face.spread
            marked = marked or self.holes.marks_near(track.points[rows], depth)[1]
            return bool(np.median(rivals * ~own_foot) < RIVAL * beside and not marked)
        ends = slope < AS_CRISP[1] * beside and not self._runs_on(rows, float(np.median(offsets)), float(slope))
        return bool(ends and (backdrop.even or not backdrop.camouflaged(rows)))

    def _flanks(self, rows: np.ndarray) -> np.ndarray:
        """The points beside a run that are in place, or else all that are."""
        flanks = np.setdiff1d(self.backdrop.flanks(rows), rows)
        return flanks[self.good[flanks]] if self.good[flanks].any() else np.flatnonzero(self.good)

    def _crisp_like(self, rows: np.ndarray) -> float:
        """The slope of crisp edges that show as much of a wall, or as little."""
        walled = self.track.walls > self.gauge.edge_sigma
        alike = self.good & (walled == (walled[rows].mean() > 0.5))
        return float(np.quantile(self.edges.slopes[alike], 0.75)) if alike.any() else self.crisp

    def _runs_on(self, rows: np.ndarray, offset: float, slope: float) -> bool:
        """Whether the edge of a bulge goes on past one of its ends, or wherever the part faces that way: a shadow."""
        around, reach = self.backdrop.flanks(rows), round(3 * self.side)
        flank = (len(around) - len(rows)) // 2
        ends = [around[flank - reach : flank - 2], around[2 - flank : reach - flank]]
        if any(self.good[end].mean() < 0.5 for end in ends):
            return True
        facing = self.track.normals[rows].mean(0)
        alike = np.setdiff1d(np.flatnonzero(self.track.normals @ facing > PARALLEL * np.linalg.norm(facing)), around)
        for end in [*ends, *[alike] * (len(alike) > reach)]:
            outer = np.full(len(end), offset + self.side / 2)
            peaks = self.gauge.peaks(self.track[end], offset + 2 * self.side)
            slopes = peaks.within(outer, np.minimum(outer - self.limits[end], self.side))[1]
            if np.median(slopes) > RIVAL * slope:
                return True
        return False
