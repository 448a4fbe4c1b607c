"""A fitted drawing against the photo, point by point.

Each point of the outline is seen to be within tolerance, belongs to a finding, or is unseen. A finding needs proof
that it is no trick of the picture, and a pass needs every point seen. All else is not checkable.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely

from recognition.geometry.outlines import Outline
from recognition.geometry.rings import runs_of
from recognition.geometry.transforms import project
from recognition.measuring.inspection.backdrops import DEEPEST, Backdrop, Neighbours
from recognition.measuring.inspection.dimensions import Dimensions
from recognition.measuring.inspection.gauging import Gauge
from recognition.measuring.inspection.holes import SHADOW, SUSPECT, Flaw, Holes
from recognition.measuring.inspection.rims import Rim
from recognition.measuring.inspection.spots import doubt_about_face
from recognition.measuring.probing import SIDE_STEPS, Crossings, probe
from recognition.results import Dimension, Finding, Inspection, Kind, Outcome

# The least deviation that a photo can show: in pixels, in sigmas of its blur, and in sigmas of its edges' noise.
FINEST, FINEST_IN_BLURS, FINEST_IN_NOISE = 1.0, 0.7, 4.0
LAG = 9  # points. Further apart than a block of JPEG, edges have their own noise
MAP_POINTS = 400
SURE_OVAL = 0.6  # pixels beyond the tolerance, from which a hole fails for its width
LARGEST_LIMB = 2  # times the area that is missing


class Comparison(NamedTuple):
    findings: list[Finding]
    settled: np.ndarray  # whether each point of the track is in place, or belongs to a finding
    deviations: np.ndarray  # in pixels, or NaN
    out_of_round: bool  # whether a hole may be


class Inspector:
    def __init__(
        self,
        gauge: Gauge,
        radius_mm: float,
        tolerance: float,
        neighbours: Neighbours,
        model_from_unit: np.ndarray,
        blind: float,
    ) -> None:
        """`blind` is how many pixels of wall may show although the gauge cannot foresee them."""
        self.gauge, self.radius_mm, self.tolerance, self.model_from_unit = gauge, radius_mm, tolerance, model_from_unit
        self.track = track = gauge.whole_track()
        self.spacing = gauge.perimeter * gauge.radius / len(track.points)
        self.side = SIDE_STEPS * gauge.step
        self.px_per_mm = track.stretch / radius_mm
        self.edges = self._first_edges(min(tolerance * self.px_per_mm.max(), DEEPEST * gauge.radius))
        offsets = self.edges.offsets
        offsets[track.ignored] = np.nan
        jumps = np.abs(offsets[LAG:] - offsets[:-LAG])
        self.noise = float(np.quantile(jumps[np.isfinite(jumps)], 0.8)) / 1.8 if np.isfinite(jumps).any() else 0.0
        self.finest = max(FINEST, FINEST_IN_BLURS * gauge.blur, FINEST_IN_NOISE * self.noise)
        self.limits = np.maximum(tolerance * self.px_per_mm, max(self.finest, blind))
        # A size lies between two edges, so the photo shows only twice as large an error in it.
        self.widest = max(tolerance * float(np.median(self.px_per_mm)), 2 * max(self.finest, blind))
        self.backdrop, self.neighbours = Backdrop(gauge, track, self.edges, neighbours), neighbours
        rings = (gauge.core.outline if gauge.core else gauge.outline).rings
        self.body = shapely.make_valid(Outline(tuple(map(gauge.place, rings))).polygon)
        self.limbs: list[shapely.Polygon] = []  # the strangers that turn out to be the part's own, bent away

    def inspect(self, size: Dimensions | None, reasons: list[str], to_scale: bool) -> Inspection:
        findings, settled, shown, out_of_round = self.compare(size)
        if any(each.kind == "missing-material" for each in findings):
            self.limbs = self._strangers_attached(-LARGEST_LIMB * self.spacing * shown[shown < 0].sum())
        reasons, seen = [*reasons, *self._reasons(settled)], float(settled[~self.track.ignored].mean())
        if out_of_round and not findings and not reasons:
            reasons.append("a hole may be out of round")
        if size and not findings and not reasons and (doubt := size.doubt(self.tolerance)):
            reasons.append(doubt)
        if not findings and not reasons:
            reasons += filter(None, [self._doubt_about_face()])
        result: Outcome = "fail" if findings else "not-checkable" if reasons else "pass"
        deviations = self._map(shown / self.px_per_mm)
        return Inspection(result, self.tolerance, to_scale, seen, tuple(reasons), tuple(findings), deviations)

    def compare(self, size: Dimensions | None) -> Comparison:
        """The gauge has stretched the drawing to fit. With a `size` that counts, as a finding or along the outline."""
        track, backdrop, edges = self.track, self.backdrop, self._all_edges()
        findings = self._size_findings(size) if size else []
        strain = size.strain(track) if size else 0
        shown = edges.offsets + strain
        offsets = edges.offsets if findings else shown.copy()
        settled = self._in_place(offsets, 0 if findings else strain) | track.ignored
        widths = list(self._hole_widths(offsets))
        for rows, mean, _ in widths:
            # A diameter may be out of tolerance although the edge at each of its ends is within.
            settled[rows] &= abs(mean) <= self.limits[rows].mean() or not settled[rows].all()
        holes = Holes(self.gauge, track, backdrop, settled, float(np.median(self.limits)), self.widest)
        for flaw in list(self._hole_flaws(holes, settled)):
            findings.append(self._finding(flaw.kind, flaw.size * self.radius_mm, flaw.place, flaw.radius))
            settled[flaw.rows], shown[flaw.rows] = True, flaw.offsets
        ovals = [] if findings else [(rows, worst) for rows, _, worst in widths if abs(worst) > self.widest]
        for rows, error in ovals:
            shaded = 2 * SHADOW if holes.shade and error < 0 else 0
            if backdrop.even and abs(error) > self.widest + SURE_OVAL + shaded:
                size_mm, points = error / self.px_per_mm[rows].mean(), track.points[rows]
                findings.append(self._finding("wrong-hole-size", size_mm, points.mean(0), np.ptp(points, 0).max() / 2))
        rim = Rim(backdrop, holes, edges._replace(offsets=offsets), self.limits, self.noise)
        for rows in self._runs(~settled):
            if (depths := self._flaw(rows, rim)) is not None:
                settled[rows], shown[rows] = True, depths
                findings.append(self._material_finding(rows, depths))
            elif self._is_slight(rows, rim):
                settled[rows], shown[rows] = True, np.nan
        for rows, depths in rim.gaps(~settled):
            settled[rows], shown[rows] = True, depths
            findings.append(self._material_finding(rows, depths))
        shown[~settled | track.ignored] = np.nan
        return Comparison(findings, settled, shown, bool(ovals))

    def _first_edges(self, reach: float) -> Crossings:
        return self.gauge.edges(self.track, reach + 2 * self.side)

    def _in_place(self, offsets: np.ndarray, strain: np.ndarray | float) -> np.ndarray:
        """The offsets include the strain."""
        return np.abs(offsets) <= self.limits

    def _hole_flaws(self, holes: Holes, settled: np.ndarray) -> Iterator[Flaw]:
        return holes.flaws()

    def _flaw(self, rows: np.ndarray, rim: Rim) -> np.ndarray | None:
        return rim.flaw(rows)

    def _doubt_about_face(self) -> str:
        smallest = 2 * min(float(np.median(self.limits)), 2 * self.side)
        return doubt_about_face(self.backdrop, self.edges.offsets, smallest)

    def _finding(
        self, kind: Kind, size_mm: float, place: np.ndarray, radius: float, dimension: Dimension | None = None
    ) -> Finding:
        x, y = project(self.model_from_unit, self.gauge.unplace(place)).tolist()
        return Finding(kind, float(size_mm), (float(place[0]), float(place[1])), float(radius), (x, y), dimension)

    def _size_findings(self, size: Dimensions) -> list[Finding]:
        gauge, limit = self.gauge, self.widest / float(np.median(self.px_per_mm))
        seen = np.abs(self.edges.offsets - gauge.bias) <= self.finest
        centre = gauge.place(shapely.get_coordinates(gauge.outline.polygon.centroid)[0])
        faults = size.faults(limit, self.track.heeded, seen[~self.track.ignored], gauge.sigma)
        return [self._finding("wrong-size", error, centre, gauge.radius, dimension) for dimension, error in faults]

    def _hole_widths(self, offsets: np.ndarray) -> Iterator[tuple[np.ndarray, float, float]]:
        """The rows of each hole whose edge is in place, and the mean and worst error of its width in pixels.

        Over the normal's direction, the offsets' first harmonic is a shift, and the even ones change the width.
        """
        for rows in filter(len, self.track.rings[1:]):
            if (
                len(seen := rows[np.abs(offsets[rows]) <= self.limits[rows]]) < (1 - SUSPECT) * len(rows)
                or self.track.ignored[rows].any()
            ):
                continue
            x, y = self.track.normals[seen].T
            harmonics = np.c_[x, y, np.ones_like(x), x * x - y * y, 2 * x * y]
            weights = np.linalg.lstsq(harmonics, offsets[seen], rcond=0.1)[0]
            errors = -2 * harmonics[:, 2:] @ weights[2:]
            yield rows, float(errors.mean()), float(errors[np.abs(errors).argmax()])

    def _strangers_attached(self, largest: float) -> list[shapely.Polygon]:
        attached = self.neighbours.strangers_at(self.body, self.gauge.lens)
        return [each for each in attached if shapely.make_valid(each).difference(self.body).area < largest]

    def _all_edges(self) -> Crossings:
        gauge, track, backdrop, offsets = self.gauge, self.track, self.backdrop, self.edges.offsets
        self._add_edges_of_ground()
        if len(rows := np.flatnonzero(np.isnan(offsets) & ~backdrop.narrow & ~backdrop.covered)):
            offsets[rows], self.edges.slopes[rows] = gauge.edges(track[rows], DEEPEST * gauge.radius)[:2]
        return self.edges

    def _add_edges_of_ground(self) -> None:
        """Under print and stains the face's colour does not end at the edge, but an even ground begins there."""
        gauge, track, backdrop, offsets = self.gauge, self.track, self.backdrop, self.edges.offsets
        rows = np.flatnonzero(~(np.abs(offsets) <= self.limits) & ~track.ignored)
        if backdrop.even and len(rows):
            points, faces = track.points[rows], backdrop.faces[rows]
            near = probe(gauge.pixels, points, track.normals[rows], self.limits.max(), gauge.step, gauge.least_contrast)
            ends = (backdrop.groundness(near.outside, faces) > 0.8) & (backdrop.groundness(near.inside, faces) < 0.4)
            ends &= np.abs(near.offsets) <= self.limits[rows]
            offsets[rows[ends]], self.edges.slopes[rows[ends]] = near.offsets[ends], near.slopes[ends]

    def _runs(self, flags: np.ndarray) -> list[np.ndarray]:
        runs = runs_of(flags, self.track.firsts)
        return [first + np.arange(start, start + length) % size for first, size, start, length in runs]

    def _is_slight(self, rows: np.ndarray, rim: Rim) -> bool:
        """Whether a run is only the blur of a sharp tip or notch, or a gap too short to hold anything visible."""
        if self.backdrop.covered[rows].any() or any(
            len(rows) == len(ring) for ring in self.track.rings if rows[0] in ring
        ):
            return False
        if self.backdrop.narrow[rows].mean() > 0.5:
            return len(rows) * self.spacing <= 4 * self.side and rim.looks_as_drawn(rows)
        return len(rows) * self.spacing <= self.side and not rim.hints_at_a_flaw(rows)

    def _material_finding(self, rows: np.ndarray, depths: np.ndarray) -> Finding:
        deepest = int(np.nanargmax(np.abs(depths)))
        depth, row = depths[deepest], rows[deepest]
        # The middle of a flaw of even depth is a better place for it than wherever noise puts its deepest point.
        deep = rows[np.abs(depths) > 0.8 * abs(depth)]
        middle = deep[len(deep) // 2]
        place = self.track.points[middle] + depth / 2 * self.track.normals[middle]
        radius = np.linalg.norm(self.track.points[rows] - place, axis=1).max()
        kind: Kind = "excess-material" if depth > 0 else "missing-material"
        return self._finding(kind, float(abs(depth) / self.px_per_mm[row]), place, max(radius, abs(depth)))

    def _reasons(self, settled: np.ndarray) -> list[str]:
        reasons, finest_mm = [], self.finest / self.px_per_mm.min()
        if finest_mm > self.tolerance:
            reasons.append(f"the photo is too coarse: it shows deviations from {finest_mm:.2g} mm")
        if (~settled & self.backdrop.narrow).sum() > 0.5 * (~settled).sum():
            reasons.append("some of its features are too fine for the photo")
        elif not settled.all():
            reasons.append(
                f"{max(100 * (~settled[~self.track.ignored]).mean(), 1):.0f} % of its outline is hidden or unclear"
            )
        others = [*self.neighbours.parts, *(each for each in self.neighbours.strangers if each not in self.limbs)]
        if shapely.dwithin(self.body, others, self.side + 1).any():
            reasons.append("it touches another object or a marker")
        return reasons

    def _map(self, deviations: np.ndarray) -> tuple[np.ndarray, ...]:
        """Fewer points, each with the worst of those that it stands for."""
        rings, stride = [], -(-len(deviations) // MAP_POINTS)
        for rows in filter(len, self.track.rings):
            size = min(stride, -(-len(rows) // 12))
            groups = np.pad(rows, (0, -len(rows) % size), mode="edge").reshape(-1, size)
            worst = groups[np.arange(len(groups)), np.nan_to_num(np.abs(deviations[groups]), nan=-1).argmax(1)]
            rings.append(np.c_[self.track.points[groups[:, size // 2]], deviations[worst]])
        return tuple(rings)
