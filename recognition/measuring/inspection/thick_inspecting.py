"""The check of a thick part. Walls and shadows put other edges beside its own, so it goes by the segmented top face."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np

from recognition.measuring.inspection.dimensions import Dimensions
from recognition.measuring.inspection.holes import Flaw, Holes
from recognition.measuring.inspection.inspecting import Inspector
from recognition.measuring.inspection.network import CHECKING
from recognition.measuring.inspection.rims import Rim
from recognition.measuring.inspection.strips import ALONG, HALF, SPOT, TRUSTED, Segmenter, sampled
from recognition.measuring.inspection.thick import ThickGauge
from recognition.measuring.probing import Crossings, colours_at
from recognition.results import Finding

# Log odds of a flaw. A part has a thousand points, under one good part in 100 may fail, and no faulty one may pass.
UNLIKELY = -1.0
SURE_RUN = 6.0  # summed along it
SURE_POINT, SURE_IF_LONG, SURE_IF_RECURRING, SURE_PER_STEP = 1.2, 4.5, 6.0, 0.4  # at its best point
SURE_HOLE, SURE_PER_RADIUS = 2.7, 1.15  # a large hole is plain to see, so a large spot that is in doubt is a stain
USUAL_ASPECT = 6  # a flaw is seldom longer than this many times its depth
SAME_SHADE, OFTEN = 0.1, 0.1  # shares of a colour's contrast with the ground, and of the edges
MARGIN = 0.3  # steps beyond the tolerance, at which a flaw must show
REACH = TRUSTED - 2  # steps. A wider tolerance is judged by edges alone
SHADOW = 1.5  # pixels that a shadow may add to a size
PARALLEL = 0.9  # a cosine
LONGEST = 80  # steps along the outline. More may be another object
LONGEST_BLANK, MOSTLY = 5, 0.6  # times the distance at which an edge's colours are read, and a share of a hole
DEEP = 4  # times the distance at which an edge's colours are read. Shadows reach no further
CLEAR_CONTRAST = 0.25  # of the face's light
SPOTS, MOST_HOLES = 8, 2  # that are looked at. A face with more that look like holes is printed
BOLD, BOLD_SHARE = 35.0, 0.15  # levels, and a share of the face's light. Stains and spangle differ by less
SMALLEST_MARK = 4  # square steps
WIDEST_SPOT = 14  # steps


class ThickInspector(Inspector):
    gauge: ThickGauge

    @cached_property
    def top(self) -> Segmenter:
        return self.gauge.segmenter(self.track, CHECKING)

    def _first_edges(self, reach: float) -> Crossings:
        """Those beyond the strip are traced."""
        edges, offsets = self.gauge.edges(self.track, reach + 4 * self.side), self.top.edges()[0]
        far = np.where(np.abs(edges.offsets) > REACH * self.gauge.step, edges.offsets, np.nan)
        return edges._replace(offsets=np.where(np.isnan(offsets), far, offsets), slopes=np.nan_to_num(edges.slopes))

    def _size_findings(self, size: Dimensions) -> list[Finding]:
        """A narrow shadow of the face's colour may have been taken in."""
        shadow = SHADOW / (2 * self.gauge.radius)
        return super()._size_findings(replace(size, over=size.over + shadow))

    def _add_edges_of_ground(self) -> None:
        """The ground begins at a foot or a shadow."""

    def _flaw_odds(self, sign: int, margin: float, strain: np.ndarray | float) -> np.ndarray:
        """Of missing (-1) or excess (1) material beyond the tolerance, or NaN where the drawing leaves no room."""
        top, track, limits = self.top, self.track, self.limits + margin * self.gauge.step
        offsets = sign * limits - strain
        places = track.points + offsets[:, None] * track.normals - top.origin
        roomy = sign * (sampled(top.distances, places[:, None])[:, 0] + strain) > np.minimum(limits - 1, 0.7 * limits)
        odds = np.where(roomy, sign * top.odds_at(offsets), np.nan)
        return np.where(limits > REACH * self.gauge.step, -np.inf, odds)

    def _in_place(self, offsets: np.ndarray, strain: np.ndarray | float) -> np.ndarray:
        self._doubts = np.fmax(*(self._flaw_odds(sign, 0, strain) for sign in (-1, 1)))
        self._proofs = {sign: np.nan_to_num(self._flaw_odds(sign, MARGIN, strain), nan=-np.inf) for sign in (-1, 1)}
        return super()._in_place(offsets, strain) & ~(self._doubts > UNLIKELY) & ~self._blank

    @cached_property
    def _blank(self) -> np.ndarray:
        """Stretches and whole holes that show no edge. The network would only repeat the drawing there."""
        reach = self.limits + self.gauge.step
        bare = self.gauge.peaks(self.track, reach.max() + 1).within(0 * reach, reach)[0] == 0
        bare, blank = bare & ~self.track.ignored, np.zeros_like(bare)
        for rows in self._runs(bare):
            blank[rows] = len(rows) * self.spacing > LONGEST_BLANK * self.side
        for rows in filter(len, self.track.rings[1:]):
            blank[rows] |= bare[rows].mean() > MOSTLY
        return blank

    def _flaw(self, rows: np.ndarray, rim: Rim) -> np.ndarray | None:
        backdrop, step = self.backdrop, self.gauge.step
        if backdrop.covered[rows].any() or not rim.good.any():
            return None
        sums = {sign: np.maximum(odds[rows], 0).sum() * self.spacing / step for sign, odds in self._proofs.items()}
        sign = max(sums, key=lambda sign: sums[sign])
        odds, offsets = self._proofs[sign][rows], rim.edges.offsets[rows]
        proven = rows[(odds > 0) & (sign * offsets > self.limits[rows])]
        plain = len(rows) * self.spacing < LONGEST * step and (
            sign < 0 or backdrop.even or not backdrop.camouflaged(rows)
        )
        plain = plain and not (sign < 0 and self._is_printed and rim.flaw(rows) is None)
        if plain and len(proven) and sums[sign] > SURE_RUN:
            depths = np.abs(rim.edges.offsets[proven])
            if odds.max() > self._odds_needed(rows, proven, depths, sign):
                return rim.depths(rows, proven, sign)
        return self._deep_flaw(rows, rim)

    @cached_property
    def _is_printed(self) -> bool:
        """Whether the face has more or larger bold marks than a few holes would be. Print and glare pass for nicks."""
        top, step = self.top, self.gauge.step
        inner = (top.distances < -self.side - step) & (self.gauge.heeded_pixels(top.crop.shape, top.origin) > 0)
        if not inner.any():
            return False
        crop = cv2.GaussianBlur(top.crop, (3, 3), 0)
        face = np.median(crop[inner][::7], axis=0)
        bold = inner & (np.linalg.norm(crop - face, axis=2) > BOLD + BOLD_SHARE * np.linalg.norm(face))
        areas = cv2.connectedComponentsWithStats(bold.astype(np.uint8))[2][1:, cv2.CC_STAT_AREA] / step**2
        return bool((areas > SMALLEST_MARK).sum() > MOST_HOLES or areas.max(initial=0) > WIDEST_SPOT**2 * 2)

    def _odds_needed(self, rows: np.ndarray, proven: np.ndarray, depths: np.ndarray, sign: int) -> float:
        """A shadow of the face's colour is longer than a burr, or recurs where the network does not see it."""
        needed = SURE_IF_LONG if len(rows) * self.spacing > USUAL_ASPECT * depths.max() else SURE_POINT
        if sign < 0 or self.track.walls[rows].mean() > self.gauge.step:
            return needed
        if self._recurs(proven, float(np.median(depths))):
            return SURE_IF_RECURRING
        return max(needed, SURE_PER_STEP * min(depths.max() / self.gauge.step, HALF))

    def _recurs(self, rows: np.ndarray, depth: float) -> bool:
        """Whether other edges that face the same way have the colour of this excess beside them."""
        track, pixels = self.track, self.gauge.pixels
        facing, beside = track.normals[rows].mean(0), track.points + 0.6 * depth * track.normals
        alike = (
            (track.normals @ facing > PARALLEL * np.linalg.norm(facing))
            & ~self.backdrop.is_material(beside)
            & ~track.ignored
        )
        distances = np.linalg.norm(track.points - track.points[rows].mean(0), axis=1)
        alike &= distances > len(rows) * self.spacing / 2 + self.side
        colour = np.median(colours_at(pixels, beside[rows]), axis=0)
        apart = np.linalg.norm(colours_at(pixels, beside[alike]) - colour, axis=1)
        return bool((apart < SAME_SHADE * np.linalg.norm(colour - self.backdrop.ground)).sum() > OFTEN * len(apart))

    def _deep_flaw(self, rows: np.ndarray, rim: Rim) -> np.ndarray | None:
        """Beyond the reach of shadows, a plain part is judged as a thin one is."""
        face = self.backdrop.faces[rows[0]]
        if np.linalg.norm(face - self.backdrop.ground) < CLEAR_CONTRAST * np.linalg.norm(face):
            return None
        if (depths := rim.flaw(rows)) is None:
            return None
        depth = np.nanmax(np.abs(depths))
        deep = depth > DEEP * self.side + self.track.walls[rows].max()
        return depths if deep and (np.nanmin(depths) < 0 or len(rows) >= depth / 2) else None

    def _is_slight(self, rows: np.ndarray, rim: Rim) -> bool:
        """A tip or notch that has no edge along its normals, or a few points that are barely in doubt."""
        if self.backdrop.covered[rows].any() or any(np.array_equal(np.sort(rows), ring) for ring in self.track.rings):
            return False
        proofs = np.maximum(*self._proofs.values())[rows]
        return len(rows) * self.spacing <= 2 * self.side and not (proofs > UNLIKELY).any()

    def _hole_flaws(self, holes: Holes, settled: np.ndarray) -> Iterator[Flaw]:
        flaws = [each for each in holes.flaws() if self._confirms(each)]
        yield from flaws
        astray = self.track.points[~settled]
        sure = [
            spot
            for spot, odds in self._spots
            if spot.size > 0 and odds > max(SURE_HOLE, SURE_PER_RADIUS * spot.radius / self.gauge.step)
        ]
        for spot in sure if len(sure) <= MOST_HOLES and not self._is_printed else ():
            known = any(np.linalg.norm(each.place - spot.place) < each.radius + self.side for each in flaws)
            in_a_nick = (np.linalg.norm(astray - spot.place, axis=1) < 2 * spot.radius + self.side).sum() > self.side
            if not (known or in_a_nick or self.backdrop.is_covered(spot.place[None])[0]):
                yield spot

    def _confirms(self, flaw: Flaw) -> bool:
        """Whether the top face bears out what was found by edges and colours."""
        if flaw.kind == "extra-hole":
            return bool(flaw.size * self.gauge.radius > WIDEST_SPOT * self.gauge.step)
        if np.median(self.limits) > REACH * self.gauge.step or (
            flaw.kind == "missing-hole" and self._blank[flaw.rows].all()
        ):
            return True
        offsets = np.broadcast_to(flaw.offsets, flaw.rows.shape)
        halfway = np.clip(0.6 * offsets, -self.side, self.side)
        shifts = np.zeros(len(self.limits))
        shifts[flaw.rows] = halfway
        return bool(np.average(np.tanh(self.top.odds_at(shifts)[flaw.rows]) * np.sign(offsets), weights=offsets**2) > 0)

    @cached_property
    def _spots(self) -> list[tuple[Flaw, float]]:
        """The face's strongest marks, each as the hole that it may be, and the log odds that it is one."""
        top, step, found = self.top, self.gauge.step, []
        strips = [top.across_spot(place) for place in top.spots(SPOTS)[0]]
        for strip, odds in zip(strips, top.segmented(strips) if strips else (), strict=True):
            places = top.places(strip).reshape(*odds.shape[:1], ALONG, -1, 2).mean(1)
            odds = np.where(sampled(top.distances, places - top.origin) < -step, -odds, -np.inf)
            middle = odds[SPOT - 1 : SPOT + 2, HALF - 2 : HALF + 3]
            labels = cv2.connectedComponents((odds > 0).astype(np.uint8))[1]
            label = labels[SPOT - 1 : SPOT + 2, HALF - 2 : HALF + 3].flat[middle.argmax()]
            hole = places[labels == label] if label else places[SPOT, HALF, None]
            diameter = 2 * step * np.sqrt(ALONG * len(hole) / np.pi)
            place, wide = hole.mean(0).astype(float), diameter + step > np.median(self.limits)
            size = wide * diameter / float(np.median(self.track.stretch))
            found.append((Flaw("extra-hole", size, place, diameter / 2 + 1, np.zeros(0, int), 0.0), middle.max()))
        return found

    def _doubt_about_face(self) -> str:
        if any(odds > UNLIKELY and spot.size > 0 for spot, odds in self._spots):
            return "its face has marks or glare that could hide a hole"
        return super()._doubt_about_face()
