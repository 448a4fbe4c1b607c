"""A drawing laid on a photo as exactly as the edges allow."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from recognition.geometry.adjustment import fit_motion, motion_matrix, motions
from recognition.geometry.lenses import Lens
from recognition.geometry.outlines import Outline
from recognition.geometry.rings import sample_rings
from recognition.geometry.transforms import PoseKind, jacobian, project
from recognition.measuring.probing import LEAST_CONTRAST, OWN_BLUR, SIDE_STEPS, Crossings, colours_at, probe

FIT_POINTS, MOST_POINTS = 360, 6000
SWATCHES, NEAREST_SWATCHES = 32, 5
ASTRAY = 1.0  # pixels
RAGGED, SHADED_BRIGHTNESS = 0.25, 0.2


@dataclass(frozen=True, eq=False)
class Face:
    """The colour of a part, which changes slowly with the light, from places beside its visible edges."""

    places: np.ndarray
    colours: np.ndarray

    def at(self, points: np.ndarray) -> np.ndarray:
        squares = (self.places**2).sum(1) - 2 * points @ self.places.T
        nearest = np.sort(self.colours[np.argsort(squares, axis=1)[:, :NEAREST_SWATCHES]], axis=1)
        return nearest[:, nearest.shape[1] // 2]


@dataclass(frozen=True, eq=False)
class Track:
    """Points round the drawing's rings, in its units and in the scene."""

    model: np.ndarray  # (n, 4): points and outward normals
    firsts: np.ndarray  # the row at which each ring starts, then n
    points: np.ndarray
    normals: np.ndarray
    stretch: np.ndarray  # pixels to a unit, along the normal
    walls: np.ndarray  # pixels of the part's side that show beyond its top edge

    def jacobian(self, unknowns: int) -> np.ndarray:
        return motions(self.model[:, :2], self.model[:, 2:])[:, :unknowns] * self.stretch[:, None]

    @cached_property
    def rings(self) -> list[np.ndarray]:
        return np.split(np.arange(len(self.points)), self.firsts[1:-1])


def _walls(points: np.ndarray, normals: np.ndarray, feet: np.ndarray) -> np.ndarray:
    """How far out along each normal of a ring the foot lies. It is the foot of a point further along the ring."""
    steps, sinking = np.roll(points, -1, axis=0) - points, feet - points
    ahead = np.rint((sinking * steps).sum(1) / ((steps**2).sum(1) + 1e-12)).astype(int)
    beside = feet[(np.arange(len(points)) - ahead) % max(len(points), 1)]
    return np.clip(((beside - points) * normals).sum(1), 0, np.linalg.norm(sinking, axis=1))


@dataclass(eq=False)
class Gauge:
    pixels: np.ndarray  # (height, width, channels)
    outline: Outline  # in unit coordinates
    ideal_from_unit: np.ndarray  # for the part's top face
    lens: Lens
    foot_from_top: np.ndarray | None = None  # in ideal pixels, if the part's walls can be foreseen
    # What fitting learns.
    blur: float = 1.0  # sigma in pixels
    contrast: float = 0.0
    bias: float = 0.0  # pixels by which all edges lie outside the drawing
    sigma: float = np.inf  # of the edges about that
    wall_share: float = 0.0  # 0 if a wall's top is measured, and 1 if its foot is
    brightness: float = 1.0  # its weight beside hue
    face: Face | None = None

    @property
    def radius(self) -> float:
        return float(np.sqrt(abs(np.linalg.det(jacobian(self.ideal_from_unit, np.zeros(2))))))

    @property
    def step(self) -> float:
        return max(self.blur / 1.2, 1.0)

    @property
    def least_contrast(self) -> float:
        return max(0.2 * self.contrast, LEAST_CONTRAST)

    @cached_property
    def perimeter(self) -> float:
        return self.outline.polygon.length

    def place(self, points: np.ndarray) -> np.ndarray:
        return self.lens.real(project(self.ideal_from_unit, points))

    def unplace(self, points: np.ndarray) -> np.ndarray:
        return project(np.linalg.inv(self.ideal_from_unit), self.lens.ideal(points))

    def track(self, most: int) -> Track:
        """Corners are rounded as the photo's blur rounds them."""
        spacing = max(1 / self.radius, self.perimeter / most)
        model, firsts = sample_rings(*self.outline.packed, spacing, min(self.blur, 2.0) / self.radius)
        model, tiny = model.astype(float), 1e-4
        unit, normal = model[:, :2], model[:, 2:]
        points, out, along = self.place(np.stack([unit, unit + tiny * normal, unit + tiny * normal[:, ::-1] * (-1, 1)]))
        normals = (along - points)[:, ::-1] * (1, -1) / (np.hypot(*(along - points).T)[:, None] + 1e-30)
        stretch = ((out - points) * normals).sum(1) / tiny
        normals *= np.sign(stretch)[:, None]
        walls = np.zeros(len(points))
        if self.foot_from_top is not None:
            feet = self.lens.real(project(self.foot_from_top @ self.ideal_from_unit, unit))
            for rows in np.split(np.arange(len(points)), firsts[1:-1]):
                walls[rows] = _walls(points[rows], normals[rows], feet[rows])
        return Track(model, firsts, points, normals, np.abs(stretch) + 1e-9, walls)

    def edges(self, track: Track, search_radius: float, rows: np.ndarray | slice = slice(None)) -> Crossings:
        """Where the face's colour ends, measured from where it should."""
        points = (track.points + self.wall_share * track.walls[:, None] * track.normals)[rows]
        faces = self.face.at(points) if self.face else None
        if faces is not None and self.wall_share:
            faces[track.walls[rows] > 1] = np.nan  # a wall has a colour of its own
        return probe(
            self.pixels,
            points,
            track.normals[rows],
            search_radius,
            self.step,
            self.least_contrast,
            faces,
            self.brightness,
        )

    def align(self, dof: int, search_radius: float) -> None:
        """Fit from a pose that is within `search_radius` pixels, and learn the photo's blur and the face's colour."""
        track = self.track(FIT_POINTS)
        search_radius += track.walls.max()
        found = self.edges(track, search_radius)
        if not np.isfinite(found.offsets).any():
            return
        self._learn(track, found)
        if track.walls.any():
            self._choose_wall_edge(dof, search_radius)
            search_radius -= track.walls.max()
        self.fit(dof, search_radius)
        if max(self.sigma, abs(self.bias) / 2) > RAGGED and len(self.outline.rings) > 1:
            # A large hole that is out of place, or of the wrong size, pulls as hard as the rim does.
            by_rim = replace(self, outline=Outline(self.outline.rings[:1]))
            by_rim.fit(min(dof, PoseKind.AFFINE), 2 * search_radius)
            by_rim.fit(min(dof, PoseKind.AFFINE), search_radius)
            if by_rim.sigma < self.sigma / 3 or (by_rim.sigma <= RAGGED and abs(by_rim.bias) < abs(self.bias) / 3):
                self.ideal_from_unit, self.sigma, self.bias = by_rim.ideal_from_unit, by_rim.sigma, by_rim.bias
                return
        if self.sigma > RAGGED and self.pixels.shape[2] > 1:
            # A shadow as dark as the part moves the edge of brightness, but not that of hue.
            by_hue = replace(self, brightness=SHADED_BRIGHTNESS)
            by_hue.fit(dof, search_radius)
            if by_hue.sigma < self.sigma:
                self.brightness, self.ideal_from_unit = by_hue.brightness, by_hue.ideal_from_unit
        self.fit(dof, min(search_radius, 3 * self.step + 3 * self.sigma))

    def fit(self, dof: int, search_radius: float) -> None:
        track = self.track(FIT_POINTS)
        found = self.edges(track, search_radius)
        # An edge that a shadow softens is also moved by it.
        slopes = np.nan_to_num(found.slopes)
        trust = np.minimum(slopes / (np.sort(slopes)[-len(slopes) // 4] + 1e-9), 1) ** 4 + 0.01
        amounts, self.bias, self.sigma = fit_motion(track.jacobian(dof), found.offsets, trust)
        self.ideal_from_unit = self.ideal_from_unit @ motion_matrix(amounts)

    def best_turn(self, turns: np.ndarray, dof: int, search_radius: float) -> "Gauge":
        """Of a nearly symmetric part's turns, the one that leaves the fewest points astray."""

        def astray(gauge: Gauge) -> int:
            offsets = gauge.edges(gauge.track(4 * FIT_POINTS), search_radius).offsets
            return int(np.count_nonzero(~(np.abs(offsets - gauge.bias) < ASTRAY)))

        def turned(turn: np.ndarray) -> Gauge:
            gauge = replace(self, ideal_from_unit=self.ideal_from_unit @ turn)
            gauge.fit(dof, search_radius)
            return gauge

        return min([self, *map(turned, turns)], key=astray) if len(turns) > 1 else self

    def _learn(self, track: Track, found: Crossings) -> None:
        distances = np.abs(found.offsets)
        rows = np.flatnonzero(distances <= 3 * np.median(distances[np.isfinite(distances)]) + 1)
        edges, normals = track.points[rows] + found.offsets[rows, None] * track.normals[rows], track.normals[rows]
        # The colours of a soft edge lie further out than the probe has looked.
        inside, outside = (colours_at(self.pixels, edges + side * 2 * SIDE_STEPS * normals) for side in (-1, 1))
        rises = np.maximum(np.linalg.norm(outside - inside, axis=1), found.contrast[rows])
        width = np.quantile(rises / found.slopes[rows], 0.3) / np.sqrt(2 * np.pi)
        self.blur, self.contrast = float(np.sqrt(max(width**2 - OWN_BLUR**2, 0.4))), float(np.median(rises))
        places = edges - (SIDE_STEPS * self.step + 1 + track.walls[rows, None]) * normals
        size = max(len(rows) // SWATCHES, 1)
        colours = colours_at(self.pixels, places)[: len(rows) // size * size].reshape(len(rows) // size, size, -1)
        self.face = Face(places[size // 2 :: size][: len(colours)], np.median(colours, axis=1))

    def _choose_wall_edge(self, dof: int, search_radius: float) -> None:
        """Where a wall shows, go by its top or by its foot, whichever lies closer to the drawing."""

        def closeness(gauge: Gauge) -> float:
            gauge.fit(dof, search_radius)
            gauge.fit(dof, search_radius / 2)
            return float(
                np.nansum(1 / (1 + (gauge.edges(gauge.track(FIT_POINTS), search_radius / 2).offsets / 0.5) ** 2))
            )

        best = max((replace(self, wall_share=share) for share in (0.0, 1.0)), key=closeness)
        self.wall_share, self.ideal_from_unit = best.wall_share, best.ideal_from_unit
