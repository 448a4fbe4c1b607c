"""Missing and excess material. Print, glare, shadows and a table's pattern also move edges, so each needs proof."""

from collections.abc import Iterator

import cv2
import numpy as np
import shapely

from recognition.measuring.inspection.backdrops import EVEN_GROUND, LIKE_FACE, Backdrop
from recognition.measuring.inspection.holes import Holes
from recognition.measuring.probing import Crossings, colours_at, fill, probe

SURE_IN_NOISE = 1.5  # a finding lies this much beyond the tolerance
LONGEST = 1.6  # radii of outline, for a flaw of which not all the edge was found
# An edge's slope as a share of that of the part's crisp edges.
SHADED, SOFTEST, SOFTEST_IN_DOUBT = 0.85, 0.3, 0.6
FAINTEST = {1: 0.06, -1: 0.2}  # of an edge in the drawing's place. A nick has its own shadow in it
VERY_FACE = 0.2  # of the contrast at the edge
CLEAR_GROUND = 0.6  # a pattern does no harm while its nearest colour is this share as far from the face as its furthest
SHORTEST_GAP = 6  # times the distance at which an edge's colours are read
SUPERSAMPLING = 4
# The share of a pixel by which a tip's picture changes for each pixel that it is short, and that a shadow may add.
COVERAGE_PER_PIXEL, SHADOW_COVERAGE = 0.25, 0.35
PLAIN_FACE = 0.95  # share of it that has one colour


class Rim:
    def __init__(self, backdrop: Backdrop, holes: Holes, edges: Crossings, limits: np.ndarray, noise: float) -> None:
        """`edges` are those of the whole track, and `limits` the offsets that they may have."""
        self.backdrop, self.holes, self.edges, self.limits, self.noise = backdrop, holes, edges, limits, noise
        self.gauge, self.track, self.side = backdrop.gauge, backdrop.track, backdrop.side
        self.good = np.abs(edges.offsets) <= limits
        self.crisp = float(np.quantile(edges.slopes[self.good], 0.75)) if self.good.any() else 0.0

    def flaw(self, rows: np.ndarray) -> np.ndarray | None:
        """The deviation in pixels along a run that is out of tolerance, if it is sure to be the part's own."""
        backdrop, offsets, wide = self.backdrop, self.edges.offsets[rows], ~self.backdrop.narrow[rows]
        if backdrop.covered[rows].any() or wide.sum() < 2 or not self.good.any():
            return None
        sign, proof = self._proof(rows)
        found = np.isfinite(offsets)
        whole = found.mean() > 0.8 and (np.abs(np.diff(offsets[found])) < self.side).all()
        length = len(rows) / len(self.track.points) * self.gauge.perimeter
        if proof.sum() < max(2, 0.4 * wide.sum()) or (length > LONGEST and not whole):
            return None
        depths = self.depths(rows, rows[proof & found], sign)
        depth = float(np.nanmax(np.abs(depths)))
        return depths if self._is_own(rows, rows[proof], sign, depth) else None

    def hints_at_a_flaw(self, rows: np.ndarray) -> bool:
        """Whether a run of a few points could be the tip of one."""
        return bool(np.isfinite(self.edges.offsets[rows]).sum() > 1)

    def _is_own(self, rows: np.ndarray, proven: np.ndarray, sign: int, depth: float) -> bool:
        backdrop = self.backdrop
        if not self._stands_out(rows, proven, sign, depth):
            return False
        if sign > 0:
            return not backdrop.camouflaged(rows)
        # Something that lies across the edge shows its own edges on the ground beside it.
        crossed = backdrop.even and backdrop.has_steps(backdrop.ground_beside(rows))
        return not (crossed or backdrop.is_joined(rows))

    def gaps(self, unseen: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The rows and deviations where plain ground runs on into a plain part, as when a limb is bent or broken off.

        Nothing that lies on or beside a part uncovers the ground, so this holds whatever else is there.
        """
        backdrop, track, contrast = self.backdrop, self.track, self.gauge.contrast
        shortest = SHORTEST_GAP * self.side * len(unseen) / (self.gauge.perimeter * self.gauge.radius)
        if not backdrop.even or unseen.sum() < shortest:
            return
        ground, clear = backdrop.ground, unseen & ~backdrop.is_hidden(track.points)
        for distance in np.linspace(-self.side, self.side, 5):
            colours = colours_at(self.gauge.pixels, track.points + distance * track.normals)
            clear &= np.linalg.norm(colours - ground, axis=1) < EVEN_GROUND * contrast
        if clear.sum() < shortest:
            return
        smooth = cv2.GaussianBlur(backdrop.crop, (3, 3), 0).reshape(backdrop.crop.shape).astype(np.float32)
        from_ground, from_face = (np.linalg.norm(smooth - each, axis=2) for each in (ground, backdrop.face))
        bare = (from_ground < from_face).view(np.uint8)
        inner = (
            cv2.erode(backdrop.material & backdrop.heeded & ~bare, np.ones((2 * round(self.side) + 1,) * 2, np.uint8))
            > 0
        )
        plain = from_face < LIKE_FACE * contrast
        labels = cv2.connectedComponents(bare & backdrop.material, connectivity=4)[1]
        inside = colours_at(labels, track.points - 2 * track.normals - backdrop.origin).astype(int)
        remaining = cv2.distanceTransform(bare | (1 - backdrop.material), cv2.DIST_L2, 5)
        depths = colours_at(remaining, track.points - backdrop.origin)
        for label in np.flatnonzero(np.bincount(inside[clear]) >= shortest):
            rows = np.flatnonzero(unseen & (inside == label))
            # Glare also has the ground's colour, but fades into the face.
            beside = cv2.distanceTransform((labels != label).view(np.uint8), cv2.DIST_L2, 3) < 4 * self.side
            crisp = all(plain[some].sum() > PLAIN_FACE * some.sum() for some in (inner, inner & beside))
            if label and crisp and (depths[rows] > self.limits[rows] + self.side + track.walls.max()).any():
                yield rows, -depths[rows]

    def looks_as_drawn(self, rows: np.ndarray) -> bool:
        """Whether a tip or notch, too narrow to have edges of its own, looks as the blurred drawing does."""
        backdrop, track, zoom, margin = self.backdrop, self.track, SUPERSAMPLING, int(2 * self.side) + 2
        low = track.points[rows].min(0).astype(int) - margin
        width, height = track.points[rows].max(0).astype(int) + margin + 1 - low
        body = (track.points + track.walls[:, None] * track.normals - low + 0.5) * zoom - 0.5
        drawn = np.zeros((height * zoom, width * zoom), np.float32)
        fill(drawn, [body[ring] for ring in track.rings if len(ring)], 1)
        drawn = cv2.resize(
            cv2.GaussianBlur(drawn, (0, 0), zoom * self.gauge.blur), (width, height), interpolation=cv2.INTER_AREA
        )
        pixels = np.mgrid[:height, :width].reshape(2, -1).T[:, ::-1] + low
        near = np.abs(pixels[:, None] - track.points[rows]).max(2).min(1) <= self.side
        ground = np.median(backdrop.palette, axis=0) if len(backdrop.palette) else backdrop.ground
        towards = backdrop.faces[rows[0]] - ground
        seen = (colours_at(self.gauge.pixels, pixels[near]) - ground) @ towards / (towards @ towards + 1e-9)
        lacking, allowed = (
            drawn.ravel()[near] - np.clip(seen, 0, 1),
            COVERAGE_PER_PIXEL * max(self.limits[rows].max(), 1.5),
        )
        return bool(lacking.max() < allowed and -lacking.min() < allowed + SHADOW_COVERAGE)

    def _proof(self, rows: np.ndarray) -> tuple[int, np.ndarray]:
        """Whether material is missing (-1) or in excess (1), and the points at which the ground shows accordingly."""
        backdrop, offsets, walls = self.backdrop, self.edges.offsets[rows], self.track.walls[rows]

        def groundness(distances: np.ndarray) -> np.ndarray:
            points = self.track.points[rows] + distances[:, None] * self.track.normals[rows]
            return backdrop.groundness(colours_at(self.gauge.pixels, points), backdrop.faces[rows])

        clear = ~backdrop.narrow[rows] & (groundness(np.nan_to_num(offsets) + self.side + walls) > 0.6)
        missing = offsets < -self.limits[rows]
        missing |= np.isnan(offsets) & (groundness(np.full(len(rows), -self.side)) > 0.8)
        excess = offsets > self.limits[rows]
        return (-1, clear & missing) if (clear & missing).sum() >= (clear & excess).sum() else (1, clear & excess)

    def depths(self, rows: np.ndarray, proven: np.ndarray, sign: int) -> np.ndarray:
        """A ray may run far along a flaw's side, so the depth is the distance between the two outlines."""
        rim, real = self.track.points, np.r_[proven, np.flatnonzero(self.good)]
        edges = rim[real] + self.edges.offsets[real, None] * self.track.normals[real]
        if sign < 0:
            return -shapely.distance(shapely.points(rim[rows]), shapely.multipoints(edges))
        depths = np.full(len(rows), np.nan)
        depths[np.isin(rows, proven)] = shapely.distance(shapely.points(edges[: len(proven)]), shapely.multipoints(rim))
        return depths

    def _stands_out(self, rows: np.ndarray, proven: np.ndarray, sign: int, depth: float) -> bool:
        backdrop, edges = self.backdrop, self.edges
        least = float(np.median(self.limits[rows])) + SURE_IN_NOISE * self.noise
        found = proven[np.isfinite(edges.offsets[proven])]
        crispness = np.quantile(edges.slopes[found], 0.75) / self.crisp if len(found) else np.nan
        if sign > 0 and crispness < SHADED:  # a shadow moves the edge outwards beside the run too
            beside = edges.offsets[np.setdiff1d(backdrop.flanks(rows), rows)]
            least += max(float(np.median(beside[np.isfinite(beside)])), 0) if np.isfinite(beside).any() else self.side
        if depth < least or crispness < SOFTEST or self._has_edge_in_place(proven, sign):
            return False
        ground = backdrop.ground_beside(rows, depth if sign > 0 else 0)
        apart = np.linalg.norm(ground - backdrop.faces[rows[0]], axis=1)
        patterned = not backdrop.even or backdrop.has_steps(ground)
        misleading = patterned and apart.min(initial=np.inf) < CLEAR_GROUND * apart.max(initial=0)
        marked, like_ground = self.holes.marks_near(self.track.points[rows], depth)
        if sign > 0 and (misleading or not self._is_face(found)):
            return False
        if sign < 0 and (like_ground or self.holes.patchy or (marked and misleading)):
            return False
        if misleading or marked or (sign > 0 and not backdrop.even):
            return bool(depth > least + self.side and crispness > SOFTEST_IN_DOUBT)
        return sign < 0 or not self._is_shaded(rows) or bool(crispness > SOFTEST_IN_DOUBT and depth > least + 0.7)

    def _is_face(self, rows: np.ndarray) -> bool:
        """Whether what lies beyond the drawing has the very colour of the face."""
        backdrop, offsets, normals = self.backdrop, self.edges.offsets[rows, None], self.track.normals[rows]
        walls = self.track.walls[rows, None]
        inner, outer = (
            np.linalg.norm(
                colours_at(self.gauge.pixels, self.track.points[rows] + at * normals) - backdrop.faces[rows], axis=1
            )
            for at in (np.maximum(offsets - self.side, 0), offsets + self.side + walls)
        )
        return bool(np.quantile(inner / (outer + 1), 0.25) < VERY_FACE)

    def _is_shaded(self, rows: np.ndarray) -> bool:
        """Whether a shadow beside the run brings the ground close to the face's colour."""
        backdrop = self.backdrop
        beside = np.setdiff1d(backdrop.flanks(rows), rows)
        points = self.track.points[beside] + self.side * self.track.normals[beside]
        apart = np.linalg.norm(colours_at(self.gauge.pixels, points) - backdrop.faces[beside], axis=1)
        return not len(apart) or bool(np.median(apart) < CLEAR_GROUND * self.gauge.contrast)

    def _has_edge_in_place(self, rows: np.ndarray, sign: int) -> bool:
        """If the scene also has an edge where the drawing does, the other edge is only on or under the part."""
        rows = rows[~(np.abs(self.edges.offsets[rows]) < self.side + self.limits[rows] + self.track.walls[rows])]
        points, normals = self.track.points[rows], self.track.normals[rows]
        near = probe(self.gauge.pixels, points, normals, self.side, self.gauge.step, 12 + 0.03 * self.gauge.contrast)
        in_place = (np.abs(near.offsets) < self.side / 2) & (near.slopes > FAINTEST[sign] * self.crisp + 1.5)
        return bool(len(rows) > 2 and in_place.mean() > 0.6)
