"""The gauge for a part whose walls can be foreseen, since its thickness and the camera's place are known."""

from dataclasses import dataclass, field, replace
from operator import itemgetter
from pathlib import Path

import numpy as np
import shapely

from recognition.geometry.adjustment import fit_motion, motion_matrix
from recognition.geometry.transforms import project, similarity
from recognition.measuring.inspection.gauging import FIT_POINTS, MOST_POINTS, Gauge, Track
from recognition.measuring.inspection.network import FITTING
from recognition.measuring.inspection.strips import Segmenter
from recognition.measuring.inspection.walls import Peaks, Tops, Walls, direction_of
from recognition.measuring.probing import SIDE_STEPS, Crossings, colours_at

USUAL_SHADE = 0.25  # of the face's light, that a wall lacks
# The weight of that guess grows as the face gets darker beside its contrast, for a wall cannot be darker than black.
MISMATCH, BLACK = 0.8, 20.0
LEAST_WEIGHT, LEARNT_WEIGHT = 0.03, 0.6
FACE_SLACK, FACE_NOISE = 0.03, 3.0  # a share of the contrast, and levels
ROUNDS, AT_REST = 6, 0.15  # of fitting to the top face, and the pixels of motion at which that ends
NO_BIAS = 0.08  # the weight of that prior, beside all edges
AS_DRAWN = 1.1  # times as much support, that a fit of another size needs


@dataclass(eq=False)
class ThickGauge(Gauge):
    foot_from_top: np.ndarray = field(default_factory=lambda: np.eye(3))  # in ideal pixels
    thickness: float = 0.0  # in the units of the drawing
    # What fitting learns.
    tops: np.ndarray | None = None  # the gradient at the top of a wall, by its direction
    least_slope: float = 0.0

    @property
    def sinking(self) -> float:
        """How many pixels its foot lies from its top, at most."""
        tops = project(self.ideal_from_unit, self.outline.rings[0])
        return float(np.linalg.norm(project(self.foot_from_top, tops) - tops, axis=1).max())

    @property
    def wall(self) -> np.ndarray:
        """The colour of its walls."""
        assert self.face is not None and self.tops is not None
        return self.face.colour + self.contrast_of(np.median(self.tops, axis=0))

    @property
    def spread(self) -> float:
        """By how much a colour may differ from the face's, and be taken for it."""
        assert self.face is not None
        return self.face.spread + FACE_SLACK * self.contrast + FACE_NOISE

    def contrast_of(self, slope: np.ndarray | float) -> np.ndarray:
        return np.sqrt(2 * np.pi) * self.edge_sigma * slope

    def closed_track(self, most: int) -> Track:
        track = super().closed_track(most)
        unit, normal = track.model[:, :2], track.model[:, 2:]
        feet = self.lens.real(project(self.foot_from_top @ self.ideal_from_unit, unit))
        facing, sinking = ((feet - track.points) * track.normals).sum(1, keepdims=True) > 0, self.unplace(feet) - unit
        beside = unit + normal * 2 * self.step / self.radius + facing * sinking
        sunken = np.asarray(self._under_body(beside, 4).any(0))
        return replace(track, feet=np.where(facing, feet, track.points), sunken=sunken)

    def segmenter(self, track: Track, weights: Path = FITTING) -> Segmenter:
        feet = self.lens.real(project(self.foot_from_top @ self.ideal_from_unit, track.model[:, :2]))
        return Segmenter(self, track, feet - track.points, self.thickness * self.radius, weights)

    def whole_track(self) -> Track:
        """Where a foot is hidden, that of another wall may show further along the normal."""
        track = super().whole_track()
        beyond = self.unplace(track.points + (track.walls[:, None] + 0.7) * track.normals)
        sunken = track.sunken | self._under_body(beyond, 7).any(0)
        rows, distances = np.flatnonzero(sunken), np.arange(0.25, self.sinking + 4 * self.step, 0.5)
        points = track.points[rows, None] + distances[:, None] * track.normals[rows, None]
        body = self._under_body(self.unplace(points), 7)
        ground = ~body.any(0) & ~np.logical_or.accumulate(body[0] & (distances > 1), axis=1)
        shows = ground.sum(1) > SIDE_STEPS * self.step
        feet = track.feet.copy()
        feet[rows[shows]], sunken[rows[shows]] = points[shows, ground[shows].argmax(1)], False
        return replace(track, feet=feet, sunken=sunken)

    def _under_body(self, unit: np.ndarray, slices: int) -> np.ndarray:
        """For each slice of the part from its top down, whether it covers these points of the picture."""
        top_from_foot = np.linalg.solve(self.foot_from_top @ self.ideal_from_unit, self.ideal_from_unit)
        points = unit + np.multiply.outer(np.linspace(0, 1, slices), project(top_from_foot, unit) - unit)
        return shapely.contains_xy(self.outline.polygon, points[..., 0], points[..., 1])

    def edges(self, track: Track, search_radius: float) -> Crossings:
        if self.face is None:
            return super().edges(track, search_radius + track.walls.max())
        offsets, slopes = self.peaks(track, search_radius).traced()
        inside, outside = (
            colours_at(self.pixels, start + (np.nan_to_num(offsets) + side * self.step)[:, None] * track.normals)
            for start, side in ((track.points, -SIDE_STEPS), (track.feet, SIDE_STEPS))
        )
        return Crossings(offsets, slopes, inside, outside)

    def peaks(self, track: Track, search_radius: float) -> Peaks:
        assert self.face is not None
        walls, faces = self._walls(track, search_radius), self.face.at(track.points)
        return walls.peaks(self._expected_tops(track), self.least_slope, faces, self.spread)

    def best_shift(self, track: Track, reach: float) -> np.ndarray:
        """The one that puts most of a track on edges, by a Hough transform."""
        side = np.linspace(-reach, reach, 2 * round(reach / self.step) + 1)
        shifts = np.stack(np.meshgrid(side, side), -1).reshape(-1, 2)
        return shifts[self.peaks(track, reach).support(shifts @ track.normals.T).argmax()]

    def shifted_onto_edges(self, pose: np.ndarray, reach: float) -> "ThickGauge":
        gauge = replace(self, ideal_from_unit=pose)
        shift = gauge.best_shift(gauge.track(FIT_POINTS // 2), reach + self.sinking)
        return replace(self, ideal_from_unit=similarity(shift=tuple(shift)) @ pose)

    def support(self) -> float:
        """Of its edges in place. A bias is more often a shadow than a kerf, so half of it is granted."""
        track = self.track(FIT_POINTS)
        return float(self.supports(track, np.full((1, len(track.points)), self.bias / 2))[0])

    def supports(self, track: Track, offsets: np.ndarray) -> np.ndarray:
        """For each row of offsets from the track, the mean odds of the edges that lie there."""
        reach = max(SIDE_STEPS * self.step + self.sinking, np.abs(offsets).max() + 1)
        return self.peaks(track, reach).support(offsets) / len(track.points)

    def learn(self, search_radius: float) -> bool:
        learnt = super().learn(search_radius)
        self.least_slope = self._walls(self.track(FIT_POINTS), 2 * search_radius).least_slope()
        return learnt

    def _settle(self, dof: int, search_radius: float) -> None:
        """The pose may lie on the foot, or be stretched over a shadow, so start from the drawn size as well."""
        starts = [(self.ideal_from_unit, search_radius, 1.0), (self.as_drawn, 1.5 * self.step, AS_DRAWN)]
        fitted = []
        for pose, radius, prior in starts:
            if pose is not None:
                gauge = self.shifted_onto_edges(pose, search_radius)
                gauge._learn_tops()
                gauge.fit(dof, radius)
                gauge.fit(dof, radius)
                fitted.append((prior * gauge.support(), gauge))
        best = max(fitted, key=itemgetter(0))[1]
        self.ideal_from_unit, self.bias = best.ideal_from_unit, best.bias
        track = self.track(FIT_POINTS)
        self._learn_face(track.points + self.bias * track.normals, track.normals)
        self._learn_tops()
        self.fit(dof, 2 * self.step)
        self._fit_by_rim(dof, search_radius)
        self.refit(dof, search_radius)
        self._learn_tops()

    def refit(self, dof: int, search_radius: float) -> None:
        """To the segmented top face. Where that is unclear it keeps near the drawing, hence several rounds."""
        for _ in range(ROUNDS):
            closed = Gauge.closed_track(self, MOST_POINTS // 2)
            track = closed.heeded
            self._learn_face(track.points, track.normals)
            offsets, falls = (each[~closed.ignored] for each in self.segmenter(closed).edges())
            trust, jacobian = np.minimum(falls / np.quantile(falls, 0.75), 1) ** 2 + 0.01, track.jacobian(dof)
            # Points that only say that there is no bias. A triangle's growth would pass for one, and move its tips.
            prior = round(NO_BIAS * len(offsets))
            amounts, self.bias, self.sigma = fit_motion(
                np.r_[jacobian, np.zeros((prior, dof))], np.r_[offsets, np.zeros(prior)], np.r_[trust, np.ones(prior)]
            )
            self.ideal_from_unit = self.ideal_from_unit @ motion_matrix(amounts)
            if np.abs(jacobian @ amounts).max() < AT_REST:
                break

    def _learn_tops(self) -> None:
        """A wall may be far darker than is usual, as burnt plywood is, and its top would then pass for its foot."""
        track, self.tops = self.track(FIT_POINTS), None
        walls = self._walls(track.shifted(self.bias * track.normals), 0)
        self.tops = walls.tops_by_direction(track.normals, self._expected_tops(track))

    def _trust(self, track: Track, slopes: np.ndarray) -> np.ndarray:
        """Its own edge is often fainter than its shadow's."""
        return super()._trust(track, slopes) ** 0.6 * np.where(track.sunken, 0.01, 1)

    def _walls(self, track: Track, search_radius: float) -> Walls:
        feet = np.where(track.sunken[:, None], np.nan, track.feet)
        return Walls.read(self.pixels, track.points, feet, track.normals, search_radius, self.step, self.edge_sigma)

    def _expected_tops(self, track: Track) -> Tops:
        assert self.face is not None
        weight = (MISMATCH * self.contrast / (float(np.linalg.norm(self.face.colour)) + BLACK)) ** 2
        if self.tops is not None:
            return Tops(self.tops[direction_of(track.normals)], weight + LEARNT_WEIGHT)
        return Tops(-USUAL_SHADE * self.face.colour[None] / self.contrast_of(1), weight + LEAST_WEIGHT)
