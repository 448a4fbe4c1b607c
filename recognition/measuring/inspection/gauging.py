"""A drawing laid on a photo as exactly as the edges allow."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import shapely

from recognition.geometry.adjustment import fit_motion, motion_matrix, motions
from recognition.geometry.cores import Core
from recognition.geometry.lenses import Lens
from recognition.geometry.outlines import Outline
from recognition.geometry.rings import sample_rings
from recognition.geometry.transforms import PoseKind, jacobian, project
from recognition.measuring.probing import LEAST_CONTRAST, OWN_BLUR, SIDE_STEPS, Crossings, colours_at, fill, probe

FIT_POINTS, MOST_POINTS = 360, 6000
SWATCHES, NEAREST_SWATCHES = 32, 5
ASTRAY = 1.0  # pixels
RAGGED, SHADED_BRIGHTNESS = 0.25, 0.2


@dataclass(frozen=True, eq=False)
class Face:
    """The colour of a part, which changes slowly with the light, from places beside its visible edges."""

    places: np.ndarray
    colours: np.ndarray
    spread: float  # of the colours at each place

    @cached_property
    def colour(self) -> np.ndarray:
        return np.median(self.colours, axis=0)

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
    feet: np.ndarray  # of the walls that face the camera, and elsewhere the points themselves
    sunken: np.ndarray  # whether the part hides the ground beside it, as in a narrow hole
    ignored: np.ndarray  # whether it lies in a zone

    @cached_property
    def walls(self) -> np.ndarray:
        """Pixels of the part's side that show beyond its top edge."""
        return ((self.feet - self.points) * self.normals).sum(1)

    def __getitem__(self, rows: np.ndarray) -> "Track":
        """Some of its points, as one ring."""
        others = (self.points, self.normals, self.stretch, self.feet, self.sunken, self.ignored)
        return Track(self.model[rows], np.array([0, len(rows)]), *(each[rows] for each in others))

    @property
    def heeded(self) -> "Track":
        """Without the points in zones."""
        if not self.ignored.any():
            return self
        return replace(self[np.flatnonzero(~self.ignored)], firsts=np.r_[0, np.cumsum(~self.ignored)][self.firsts])

    def shifted(self, shift: np.ndarray) -> "Track":
        return replace(self, points=self.points + shift, feet=self.feet + shift)

    def jacobian(self, unknowns: int) -> np.ndarray:
        return motions(self.model[:, :2], self.model[:, 2:])[:, :unknowns] * self.stretch[:, None]

    @cached_property
    def rings(self) -> list[np.ndarray]:
        return np.split(np.arange(len(self.points)), self.firsts[1:-1])


@dataclass(eq=False)
class Gauge:
    pixels: np.ndarray  # (height, width, channels)
    outline: Outline  # in unit coordinates
    ideal_from_unit: np.ndarray  # for the part's top face
    lens: Lens
    as_drawn: np.ndarray | None = None  # the nearest pose at which it lies flat and has its drawn size
    core: Core | None = None  # of the outline, if that has zones
    # What fitting learns.
    blur: float = 1.0  # sigma in pixels
    contrast: float = 0.0
    bias: float = 0.0  # pixels by which all edges lie outside the drawing
    sigma: float = np.inf  # of the edges about that
    brightness: float = 1.0  # its weight beside hue
    face: Face | None = None

    @property
    def radius(self) -> float:
        return float(np.sqrt(abs(np.linalg.det(jacobian(self.ideal_from_unit, np.zeros(2))))))

    @property
    def step(self) -> float:
        return max(self.blur / 1.2, 1.0)

    @property
    def edge_sigma(self) -> float:
        """Of the gradient across an edge, in pixels."""
        return float(np.hypot(self.blur, OWN_BLUR * self.step))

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

    def heeded_pixels(self, shape: tuple[int, ...], origin: np.ndarray) -> np.ndarray:
        """A mask for a crop of the photo: 0 in the zones, and else 1."""
        mask = np.ones(shape[:2], np.uint8)
        if self.core:
            near = self.core.area.intersection(self.outline.polygon.envelope)
            fill(
                mask,
                [
                    self.place(shapely.get_coordinates(ring)) - origin
                    for ring in shapely.get_rings(shapely.get_parts(near))
                ],
                0,
            )
        return mask

    def track(self, most: int) -> Track:
        """For fitting: up to about `most` points, and none in a zone."""
        return self.closed_track(most).heeded

    def closed_track(self, most: int) -> Track:
        """All the way round each ring. Corners are rounded as the photo's blur rounds them."""
        spacing = max(1 / self.radius, (self.core.length if self.core else self.perimeter) / most)
        model, firsts = sample_rings(*self.outline.packed, spacing, min(self.blur, 2.0) / self.radius)
        model, tiny = model.astype(float), 1e-4
        unit, normal = model[:, :2], model[:, 2:]
        points, out, along = self.place(np.stack([unit, unit + tiny * normal, unit + tiny * normal[:, ::-1] * (-1, 1)]))
        normals = (along - points)[:, ::-1] * (1, -1) / (np.hypot(*(along - points).T)[:, None] + 1e-30)
        stretch = ((out - points) * normals).sum(1) / tiny
        normals *= np.sign(stretch)[:, None]
        nowhere = np.zeros(len(points), bool)
        ignored = self.core.ignores(unit) if self.core else nowhere
        return Track(model, firsts, points, normals, np.abs(stretch) + 1e-9, points, nowhere, ignored)

    def whole_track(self) -> Track:
        """With a point at each pixel."""
        return self.closed_track(MOST_POINTS)

    def edges(self, track: Track, search_radius: float) -> Crossings:
        """Where the face's colour ends, measured from where it should."""
        faces, least = self.face.at(track.points) if self.face else None, self.least_contrast
        return probe(self.pixels, track.points, track.normals, search_radius, self.step, least, faces, self.brightness)

    def align(self, dof: int, search_radius: float) -> None:
        """Fit from a pose that is within `search_radius` pixels."""
        if self.learn(search_radius):
            self._settle(dof, search_radius)

    def _settle(self, dof: int, search_radius: float) -> None:
        self.fit(dof, search_radius)
        if self._fit_by_rim(dof, search_radius):
            return
        if self.sigma > RAGGED and self.pixels.shape[2] > 1:
            # A shadow as dark as the part moves the edge of brightness, but not that of hue.
            by_hue = replace(self, brightness=SHADED_BRIGHTNESS)
            by_hue.fit(dof, search_radius)
            if by_hue.sigma < self.sigma:
                self.brightness, self.ideal_from_unit = by_hue.brightness, by_hue.ideal_from_unit
        self.fit(dof, min(search_radius, 3 * self.step + 3 * self.sigma))

    def _fit_by_rim(self, dof: int, search_radius: float) -> bool:
        """If that is far better. A large hole that is out of place, or of the wrong size, pulls as hard as the rim."""
        if max(self.sigma, abs(self.bias) / 2) <= RAGGED or len(self.outline.rings) == 1:
            return False
        by_rim = replace(self, outline=Outline(self.outline.rings[:1]))
        by_rim.fit(min(dof, PoseKind.AFFINE), 2 * search_radius)
        by_rim.fit(min(dof, PoseKind.AFFINE), search_radius)
        better = by_rim.sigma < self.sigma / 3 or (by_rim.sigma <= RAGGED and abs(by_rim.bias) < abs(self.bias) / 3)
        if better:
            self.ideal_from_unit, self.sigma, self.bias = by_rim.ideal_from_unit, by_rim.sigma, by_rim.bias
        return better

    def fit(self, dof: int, search_radius: float) -> None:
        track = self.track(FIT_POINTS)
        found = self.edges(track, search_radius)
        trust = self._trust(track, np.nan_to_num(found.slopes))
        amounts, self.bias, self.sigma = fit_motion(track.jacobian(dof), found.offsets, trust)
        self.ideal_from_unit = self.ideal_from_unit @ motion_matrix(amounts)

    def refit(self, dof: int, search_radius: float) -> None:
        """As exactly as it can, from a pose that is nearly right."""
        self.fit(dof, search_radius)

    def _trust(self, track: Track, slopes: np.ndarray) -> np.ndarray:
        """An edge that a shadow softens is also moved by it."""
        return np.minimum(slopes / (np.sort(slopes)[-len(slopes) // 4] + 1e-9), 1) ** 4 + 0.01

    def best_turn(self, turns: np.ndarray, dof: int, search_radius: float) -> Self:
        """Of a nearly symmetric part's turns, the one that leaves the fewest points astray."""

        def astray(gauge: Gauge) -> int:
            offsets = gauge.edges(gauge.track(4 * FIT_POINTS), search_radius).offsets
            return int(np.count_nonzero(~(np.abs(offsets - gauge.bias) < ASTRAY)))

        gauges = [replace(self, ideal_from_unit=self.ideal_from_unit @ turn) for turn in turns]
        if len(gauges) < 2:
            return self
        for gauge in gauges:
            gauge.fit(dof, search_radius)
        return min([self, *gauges], key=astray)

    def learn(self, search_radius: float) -> bool:
        """The photo's blur and the face's colour, if it has any edges."""
        track = self.track(FIT_POINTS)
        found = self.edges(track, search_radius)
        if not np.isfinite(found.offsets).any():
            return False
        distances = np.abs(found.offsets)
        rows = np.flatnonzero(distances <= 3 * np.median(distances[np.isfinite(distances)]) + 1)
        edges, normals = track.points[rows] + found.offsets[rows, None] * track.normals[rows], track.normals[rows]
        # The colours of a soft edge lie further out than the probe has looked.
        inside, outside = (colours_at(self.pixels, edges + side * 2 * SIDE_STEPS * normals) for side in (-1, 1))
        rises = np.maximum(np.linalg.norm(outside - inside, axis=1), found.contrast[rows])
        width = np.quantile(rises / found.slopes[rows], 0.3) / np.sqrt(2 * np.pi)
        self.blur, self.contrast = float(np.sqrt(max(width**2 - OWN_BLUR**2, 0.4))), float(np.median(rises))
        self._learn_face(edges - track.walls[rows, None] * normals, normals)
        return True

    def _learn_face(self, edges: np.ndarray, normals: np.ndarray) -> None:
        places, size = edges - (SIDE_STEPS * self.step + 1) * normals, max(len(edges) // SWATCHES, 1)
        colours = colours_at(self.pixels, places)[: len(edges) // size * size].reshape(len(edges) // size, size, -1)
        middles = np.median(colours, axis=1)
        spread = float(np.quantile(np.linalg.norm(colours - middles[:, None], axis=2), 0.85))
        self.face = Face(places[size // 2 :: size][: len(colours)], middles, spread)
