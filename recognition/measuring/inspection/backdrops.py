"""What lies round a part: the colours of its ground, and anything that could pass for the part or hide it."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import cv2
import numpy as np
import shapely

from recognition.geometry.lenses import Lens
from recognition.geometry.outlines import Outline
from recognition.measuring.inspection.gauging import Gauge, Track
from recognition.measuring.inspection.thick import ThickGauge
from recognition.measuring.probing import SIDE_STEPS, Crossings, colours_at, fill

PALETTE = 96
# Shares of the contrast between face and ground.
OFF_COLOUR, LIKE_FACE, EVEN_GROUND, STEP = 0.22, 0.3, 0.12, 0.25
GRAIN = 6.0  # levels between two pixels of plain paper
SHADES = np.array([[0.45], [0.6], [0.8]])  # of the ground beside a wall
SHARP_TIP = np.cos(np.radians(105))  # between the normals on its two sides
DEEPEST = 0.3  # of the part's radius. Material that goes on further is another object
NEIGHBOURHOOD = 0.2  # of a part's diameter
STRANGERS_GAP = 0.025  # of half the picture's diagonal
HALOES = np.array([0.03, 0.08, 0.16, 0.28])  # radii from the rim at which to look for more of the part's colour


class Neighbours(NamedTuple):
    """What lies near a part, as polygons in the scene."""

    parts: Sequence[shapely.Polygon]  # and markers
    strangers: Sequence[shapely.Polygon]  # of which only what shows beside the parts is known

    @classmethod
    def of(
        cls, outline: Outline, parts: Sequence[shapely.Polygon], strangers: Sequence[shapely.Polygon]
    ) -> "Neighbours":
        """Those of a scene's other objects that are near an outline."""
        radius = NEIGHBOURHOOD * outline.diameter + 6
        near = (compress(some, shapely.dwithin(outline.polygon, some, radius)) for some in (parts, strangers))
        return cls(*map(list, near))

    def strangers_at(self, shape: shapely.Polygon, lens: Lens) -> list[shapely.Polygon]:
        """Those that may touch a part. Their outlines are traced in a small copy, and stop short of it."""
        return [each for each in self.strangers if shape.dwithin(each, 6 + STRANGERS_GAP * lens.half_diagonal)]


def _window(pixels: np.ndarray, points: np.ndarray, margin: int) -> tuple[np.ndarray, np.ndarray]:
    """The top left corner and the pixels of a box round some points."""
    size = np.array(pixels.shape[1::-1])
    low = np.clip(points.min(0).astype(int) - margin, 0, size - 1)
    high = np.clip(points.max(0).astype(int) + margin + 1, low + 1, size)
    return low, pixels[low[1] : high[1], low[0] : high[0]]


class Backdrop:
    """Arrays of the track's length say of each point whether it is `covered` by another object, the frame or a
    zone, and whether it is too `narrow` there for the colours on its sides to be read."""

    def __init__(self, gauge: Gauge, track: Track, edges: Crossings, neighbours: Neighbours) -> None:
        assert gauge.face is not None
        self.gauge, self.track, self.side = gauge, track, SIDE_STEPS * gauge.step
        self.faces = gauge.face.at(track.points[::8]).repeat(8, axis=0)[: len(track.points)]
        self.origin, self.crop = _window(gauge.pixels, track.points, 2)
        self.material = np.zeros(self.crop.shape[:2], np.uint8)
        fill(self.material, [track.points[rows] - self.origin for rows in track.rings if len(rows)], 1)
        self.heeded = gauge.heeded_pixels(self.crop.shape, self.origin)
        self._parts, others = neighbours.parts, [*neighbours.parts, *neighbours.strangers]
        self._others = shapely.union_all([shapely.buffer(other, self.side + 1, quad_segs=2) for other in others])
        shapely.prepare(self._others)
        self.covered = self._is_outside(track.points) | self.is_beside_another(track.points) | track.ignored
        self.narrow = self._narrow_points()
        near = np.flatnonzero(
            (np.abs(edges.offsets - gauge.bias) < self.side) & ~self.narrow & ~self.covered & ~track.sunken
        )
        near = near[:: len(near) // (PALETTE // 2) + 1]
        past_walls = track.feet[near] + 3 * self.side * track.normals[near]
        far = colours_at(gauge.pixels, past_walls)
        distinct = ~self.is_material(past_walls) & ~self._like_face(far, self.faces[near])
        self.palette = np.concatenate([edges.outside[near], far[distinct]])
        self.face = np.median(self.faces, axis=0)
        self.ground = np.median(far[distinct], axis=0) if distinct.any() else self.face
        if isinstance(gauge, ThickGauge):
            self.palette = np.concatenate([self.palette, SHADES * self.ground])
        changes = np.linalg.norm(np.diff(far[distinct], axis=0), axis=1)
        self.even = len(changes) > 0 and bool(
            np.quantile(changes, 0.3 if isinstance(gauge, ThickGauge) else 0.5)
            < max(EVEN_GROUND * gauge.contrast / 2, GRAIN)
        )

    def _narrow_points(self) -> np.ndarray:
        track, steps = self.track, self.track.normals * (self.side + 1)
        narrow = ~self.is_material(track.points - steps) | self.is_material(track.points + steps)
        spacing = self.gauge.perimeter * self.gauge.radius / len(narrow)
        blurred, arm = round(1.5 * self.gauge.blur / spacing), max(round(self.side / spacing), 1)
        for rows in track.rings:
            turns = (np.roll(track.normals[rows], arm, 0) * np.roll(track.normals[rows], -arm, 0)).sum(1)
            own = narrow[rows] | (turns < SHARP_TIP)
            narrow[rows] = np.any([np.roll(own, shift) for shift in range(-blurred, blurred + 1)], axis=0)
        return narrow

    def is_covered(self, points: np.ndarray) -> np.ndarray:
        covered, core = self._is_outside(points) | self.is_beside_another(points), self.gauge.core
        return covered | core.ignores(self.gauge.unplace(points)) if core else covered

    def is_hidden(self, points: np.ndarray) -> np.ndarray:
        """As `is_covered`, but only by what is known to be another thing."""
        return self._is_outside(points) | shapely.contains_xy(shapely.union_all(self._parts), points)

    def _is_outside(self, points: np.ndarray) -> np.ndarray:
        return ((points < self.side) | (points > np.array(self.gauge.pixels.shape[1::-1]) - 2 - self.side)).any(1)

    def is_beside_another(self, points: np.ndarray) -> np.ndarray:
        return shapely.contains_xy(self._others, points)

    def groundness(self, colours: np.ndarray, faces: np.ndarray) -> np.ndarray:
        """For each colour, 1 if it is the ground's, less if it is a blend of that and the face's, and else 0."""
        towards = self.palette[None] - faces[:, None]
        given, squares = np.nan_to_num(colours - faces), (towards**2).sum(2) + 1e-9
        shares = np.einsum("npc,nc->np", towards, given) / squares
        astray = (given**2).sum(1)[:, None] - shares**2 * squares
        fits = (astray < (OFF_COLOUR * shares) ** 2 * squares + 6**2) & (shares < 1.3)
        return np.where(fits, np.minimum(shares, 1), 0).max(1, initial=0)

    def camouflaged(self, rows: np.ndarray) -> bool:
        """Whether material at these points may be something else of the part's colour, joined to it or near it."""
        joined, large = self._joined
        return bool(large or joined[rows].any() or (not self.even and self._has_lookalikes_near(rows)))

    def is_joined(self, rows: np.ndarray) -> bool:
        return bool(self._joined[0][rows].any())

    @cached_property
    def _joined(self) -> tuple[np.ndarray, bool]:
        """The points at which the part's colour runs on far or into another part, and whether much of it does."""
        gauge, track = self.gauge, self.track
        reach = DEEPEST * gauge.radius + 2 * self.side
        origin, crop = _window(gauge.pixels, track.points, int(reach) + 4)
        thinning = max(int(self.side / 3), 1)
        crop = crop[::thinning, ::thinning]
        face, slack = self.face, LIKE_FACE * gauge.contrast / np.sqrt(crop.shape[2]) + 4
        alike = cv2.inRange(np.ascontiguousarray(crop), face - slack, face + slack)
        outside, others = np.ones_like(alike), np.zeros_like(alike)
        body = track.points + track.walls[:, None] * track.normals
        fill(outside, [(body[rows] - origin) / thinning for rows in track.rings if len(rows)], 0)
        distances = cv2.distanceTransform(outside, cv2.DIST_L2, 3) * thinning
        for part in self._parts:
            fill(others, [(shapely.get_coordinates(ring) - origin) / thinning for ring in shapely.get_rings(part)], 1)
        others = cv2.dilate(others, np.ones((5, 5), np.uint8))
        _, labels, facts, _ = cv2.connectedComponentsWithStats(
            ((alike > 0) & (distances > self.side / 2) & (others == 0)).view(np.uint8)
        )
        foreign = np.zeros(len(facts), bool)
        foreign[labels[(distances > reach) | (cv2.dilate(others, np.ones((3, 3), np.uint8)) > 0)].astype(int)] = True
        foreign[0] = False
        beside = colours_at(labels, (body + self.side * track.normals - origin) / thinning).astype(int)
        beside[track.ignored] = 0  # a tail may lead anywhere
        areas = facts[beside[foreign[beside]], cv2.CC_STAT_AREA] * thinning**2
        return foreign[beside], bool(areas.max(initial=0) > (5 * self.side) ** 2)

    def _has_lookalikes_near(self, rows: np.ndarray) -> bool:
        track, radius, outer = self.track, self.gauge.radius, self.track.rings[0][::2]
        distances = HALOES[:, None, None] * radius + self.side + track.walls[outer, None]
        points = (track.points[outer] + distances * track.normals[outer]).reshape(-1, 2)
        alike = self._like_face(colours_at(self.gauge.pixels, points), np.tile(self.faces[outer], (len(HALOES), 1)))
        alike[alike] = ~self.is_material(points[alike]) & ~self.is_covered(points[alike])
        middle = self.track.points[rows].mean(0)
        extent = min(np.linalg.norm(self.track.points[rows] - middle, axis=1).max(), 0.15 * radius)
        apart = np.linalg.norm(points - middle, axis=1) > 2 * extent + self.side
        return bool((alike & apart).sum() > 0.01 * len(points))

    def flanks(self, rows: np.ndarray) -> np.ndarray:
        """The points of a run, with some more of its ring at each end."""
        ring, flank = next(ring for ring in self.track.rings if rows[0] in ring), int(6 * self.side)
        return ring[(rows[0] - ring[0] + np.arange(-flank, len(rows) + flank)) % len(ring)]

    def ground_beside(self, rows: np.ndarray, bulge: float = 0) -> np.ndarray:
        """The colours along a line just outside a run and its flanks, where that is clear of the part and its bulge."""
        around = self.flanks(rows)
        points = self.track.points[around] + 2 * self.side * self.track.normals[around]
        clear = ~self.is_covered(points)
        for shift in ((1, 0), (-1, 0), (0, 1), (0, -1)):
            clear &= ~self.is_material(points + np.multiply(shift, 1.3 * self.side))
        if bulge:
            clear &= (
                shapely.distance(shapely.points(points), shapely.multipoints(self.track.points[rows]))
                > bulge + self.side
            )
        return colours_at(self.gauge.pixels, points[clear])

    def has_steps(self, colours: np.ndarray) -> bool:
        gap = int(self.side) + 1
        steps = np.linalg.norm(colours[gap:] - colours[:-gap], axis=1)
        return bool(steps.max(initial=0) > STEP * self.gauge.contrast + 10)

    def _like_face(self, colours: np.ndarray, faces: np.ndarray) -> np.ndarray:
        return np.linalg.norm(colours - faces, axis=1) < LIKE_FACE * self.gauge.contrast

    def is_material(self, points: np.ndarray) -> np.ndarray:
        return colours_at(self.material, points - self.origin) > 0
