"""A fitted drawing against the photo, point by point.

Each point of the outline is seen to be within tolerance, belongs to a finding, or is unseen. A finding needs proof
that it is no trick of the picture, and a pass needs every point seen. All else is not checkable.
"""

import numpy as np

from recognition.measuring.backdrops import DEEPEST, Backdrop, Neighbours
from recognition.measuring.gauging import MOST_POINTS, Gauge
from recognition.measuring.holes import Holes
from recognition.measuring.probing import SIDE_STEPS, Crossings, probe
from recognition.measuring.records import Finding, Inspection, Kind, Outcome
from recognition.measuring.rims import Rim
from recognition.transforms import project
from recognition.verification.states import runs_of

# The least deviation that a photo can show: in pixels, in sigmas of its blur, and in sigmas of its edges' noise.
FINEST, FINEST_IN_BLURS, FINEST_IN_NOISE = 1.0, 0.7, 4.0
LAG = 9  # points. Further apart than a block of JPEG, edges have their own noise
MAP_POINTS = 400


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
        self.track = track = gauge.track(MOST_POINTS)
        self.spacing = gauge.perimeter * gauge.radius / len(track.points)
        self.side = SIDE_STEPS * gauge.step
        self.px_per_mm = track.stretch / radius_mm
        reach = min(tolerance * self.px_per_mm.max(), DEEPEST * gauge.radius) + 2 * self.side
        self.edges = gauge.edges(track, reach)
        jumps = np.abs(self.edges.offsets[LAG:] - self.edges.offsets[:-LAG])
        self.noise = float(np.quantile(jumps[np.isfinite(jumps)], 0.8)) / 1.8 if np.isfinite(jumps).any() else 0.0
        self.finest = max(FINEST, FINEST_IN_BLURS * gauge.blur, FINEST_IN_NOISE * self.noise)
        self.limits = np.maximum(tolerance * self.px_per_mm, max(self.finest, blind))
        self.limit_mm = max(tolerance, max(self.finest, blind) * radius_mm / gauge.radius)
        self.backdrop = Backdrop(gauge, track, self.edges, neighbours)
        self.touches_others = bool(self.backdrop.is_beside_another(track.points).any())

    def finding(self, kind: Kind, size_mm: float, place: np.ndarray, radius: float) -> Finding:
        x, y = project(self.model_from_unit, self.gauge.unplace(place)).tolist()
        return Finding(kind, float(size_mm), (float(place[0]), float(place[1])), float(radius), (x, y))

    def inspect(self, oversize: float, findings: list[Finding], reasons: list[str], to_scale: bool) -> Inspection:
        """`oversize` is the share by which the gauge has grown the drawing. It counts here unless it is a finding."""
        track, backdrop = self.track, self.backdrop
        growth = oversize * track.effects(3)[:, 2]
        edges = self._all_edges()
        offsets = edges.offsets + (0 if findings else growth)
        shown = offsets + (growth if findings else 0)
        settled = np.abs(offsets) <= self.limits
        holes = Holes(self.gauge, track, backdrop, settled, float(np.median(self.limits)))
        for flaw in holes.flaws():
            findings.append(self.finding(flaw.kind, flaw.size * self.radius_mm, flaw.place, flaw.radius))
            settled[flaw.rows], shown[flaw.rows] = True, flaw.offsets
        rim = Rim(backdrop, holes, edges._replace(offsets=offsets), self.limits, self.noise)
        for rows in self._runs(~settled):
            if (depths := rim.flaw(rows)) is not None:
                settled[rows], shown[rows] = True, depths
                findings.append(self._material_finding(rows, depths))
            elif self._is_slight(rows, offsets):
                settled[rows], shown[rows] = True, np.nan
        shown[~settled] = np.nan
        reasons = [*reasons, *self._reasons(settled, holes)]
        result: Outcome = "fail" if findings else "not-checkable" if reasons else "pass"
        deviations = self._map(shown / self.px_per_mm)
        return Inspection(
            result, self.tolerance, to_scale, float(settled.mean()), tuple(reasons), tuple(findings), deviations
        )

    def _all_edges(self) -> Crossings:
        """Where the face's colour ends or, under print and stains, where an even ground begins."""
        gauge, track, backdrop, offsets = self.gauge, self.track, self.backdrop, self.edges.offsets
        rows = np.flatnonzero(~(np.abs(offsets) <= self.limits))
        if backdrop.even and len(rows):
            points, faces = backdrop.rim[rows], backdrop.faces[rows]
            near = probe(gauge.pixels, points, track.normals[rows], self.limits.max(), gauge.step, gauge.least_contrast)
            ends = (backdrop.groundness(near.outside, faces) > 0.8) & (backdrop.groundness(near.inside, faces) < 0.4)
            ends &= np.abs(near.offsets) <= self.limits[rows]
            offsets[rows[ends]], self.edges.slopes[rows[ends]] = near.offsets[ends], near.slopes[ends]
        if len(rows := np.flatnonzero(np.isnan(offsets) & ~backdrop.narrow & ~backdrop.covered)):
            offsets[rows], self.edges.slopes[rows] = gauge.edges(track, DEEPEST * gauge.radius, rows)[:2]
        return self.edges

    def _runs(self, flags: np.ndarray) -> list[np.ndarray]:
        runs = runs_of(flags, self.track.firsts).tolist()
        return [first + np.arange(start, start + length) % size for first, size, start, length in runs]

    def _is_slight(self, rows: np.ndarray, offsets: np.ndarray) -> bool:
        """Whether a run is only the blur of a sharp tip or notch, or a gap too short to hold anything visible."""
        if self.backdrop.covered[rows].any():
            return False
        if self.backdrop.narrow[rows].mean() > 0.5:
            return len(rows) * self.spacing <= 4 * self.side
        return len(rows) * self.spacing <= self.side and np.isfinite(offsets[rows]).sum() < 2

    def _material_finding(self, rows: np.ndarray, depths: np.ndarray) -> Finding:
        deepest = int(np.nanargmax(np.abs(depths)))
        depth, row = depths[deepest], rows[deepest]
        # The middle of a flaw of even depth is a better place for it than wherever noise puts its deepest point.
        deep = rows[np.abs(depths) > 0.8 * abs(depth)]
        middle = deep[len(deep) // 2]
        place = self.backdrop.rim[middle] + depth / 2 * self.track.normals[middle]
        radius = np.linalg.norm(self.backdrop.rim[rows] - place, axis=1).max()
        kind: Kind = "excess-material" if depth > 0 else "missing-material"
        return self.finding(kind, float(abs(depth) / self.px_per_mm[row]), place, max(radius, abs(depth)))

    def _reasons(self, settled: np.ndarray, holes: Holes) -> list[str]:
        reasons, finest_mm = [], self.finest / self.px_per_mm.min()
        if finest_mm > self.tolerance:
            reasons.append(f"the photo is too coarse: it shows deviations from {finest_mm:.2g} mm")
        if (~settled & self.backdrop.narrow).sum() > 0.5 * (~settled).sum():
            reasons.append("some of its features are too fine for the photo")
        elif not settled.all():
            reasons.append(f"{max(100 * (~settled).mean(), 1):.0f} % of its outline is hidden or unclear")
        if self.touches_others:
            reasons.append("it touches another object or a marker")
        elif holes.unclear:
            reasons.append("marks on its face could be holes")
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
