"""Holes: those that the face shows, matched with those of the drawing."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from recognition.geometry.adjustment import SHIFT, fit_motion
from recognition.measuring.inspection.backdrops import Backdrop
from recognition.measuring.inspection.gauging import Gauge, Track
from recognition.measuring.inspection.thick import ThickGauge
from recognition.measuring.probing import colours_at, fill
from recognition.results import Kind

ODD = 0.1  # of the contrast at the part's edge: a pixel that differs more from the face is looked at
SMALLEST_PATCH, MOST_PATCHES = 3, 40  # pixels, and patches
MOST_MARKS = 2  # a face with more patches that are not holes is printed, and a spot on it proves nothing
MOST_HOLES = 6  # likewise
STAINED = 0.04  # share of the whole face
MARKED = 0.03  # share of the face near a flaw that has other colours
SUSPECT = 0.12  # share of a hole's edge that is out of place
FURTHEST = 0.4  # of the part's radius. A hole that is further off is one missing and one extra
HOLE_SHADE = 0.3  # of the face's light
SHADOW = 0.8  # pixels by which it may narrow a hole in a thick part, on each side
LIT_HOLE = 0.4  # of the contrast at the part's edge
OUTSTANDING = 1.5  # times the contrast of any other mark
BETTER, FAR_BETTER = 1.3, 2.5  # times the support of its drawn place, that a hole needs on a plain and a marked face
FIELD = 10  # the face's colour is looked up on a grid of this many points each way


@dataclass(frozen=True, eq=False)
class Patch:
    """A spot on the face that has another colour."""

    centre: np.ndarray
    diameter: float  # of a disc of its area
    radius: float  # of a circle round it
    contrast: float
    shows_ground: bool  # or the dark of a deep hole
    like_a_hole: bool  # compact and crisp, whatever its colour


@dataclass(frozen=True, eq=False)
class Flaw:
    kind: Kind
    size: float  # in the units of the drawing
    place: np.ndarray
    radius: float
    rows: np.ndarray  # of the track, which it accounts for
    offsets: np.ndarray | float


class Holes:
    def __init__(
        self, gauge: Gauge, track: Track, backdrop: Backdrop, settled: np.ndarray, limit: float, widest: float
    ) -> None:
        """`settled` marks the points that are in place to within `limit` pixels. A diameter may be off by `widest`."""
        self.gauge, self.track, self.backdrop, self.limit, self.widest = gauge, track, backdrop, limit, widest
        self.settled = settled
        self.margin = min(limit, 2 * backdrop.side) + backdrop.side
        self.suspects = [rows for rows in track.rings[1:] if len(rows) and (~settled[rows]).mean() > SUSPECT]
        self.astray = track.points[~settled]
        for rows in self.suspects:
            self.astray = self.astray[np.isin(self.astray[:, 0], track.points[rows, 0], invert=True)]
        assert gauge.face is not None
        self.face = gauge.face
        # A hole in a thick part has a wall and a shadow in it, however like the ground the face may be.
        self.shade = HOLE_SHADE * float(np.linalg.norm(backdrop.face)) * isinstance(gauge, ThickGauge)
        self.odd, self.mottled = self._odd_pixels()
        self.patches, overflowing = self._patches()
        marks = [patch for patch in self.patches if not (patch.like_a_hole and patch.shows_ground)]
        stained = not self.suspects and cv2.mean(self.odd, backdrop.material)[0] > STAINED
        self.patchy = (
            overflowing or stained or self.mottled or len(marks) > MOST_MARKS or len(self.patches) > MOST_HOLES
        )

    def flaws(self) -> Iterator[Flaw]:
        spare = list(self.patches)
        for rows in self.suspects:
            if flaw := self._moved(rows, spare) or self._filled(rows):
                yield flaw
            reach = np.ptp(self.track.points[rows], axis=0).max() / 2 + self.margin
            place = flaw.place if flaw else self.track.points[rows].mean(0)
            spare = [patch for patch in spare if np.linalg.norm(patch.centre - place) > reach]
        for patch in spare:
            sure = patch.like_a_hole and patch.shows_ground
            outstanding = all(patch.contrast > OUTSTANDING * each.contrast for each in spare if each is not patch)
            outstanding = outstanding and 0 < OUTSTANDING * self.shade < patch.contrast and not self.mottled
            sure = sure and (outstanding or not self.marks_near(patch.centre[None], patch.radius)[0])
            if sure and not self.backdrop.is_covered(patch.centre[None])[0]:
                yield Flaw(
                    "extra-hole",
                    self._in_units(patch.diameter, patch.centre),
                    patch.centre,
                    patch.radius,
                    np.zeros(0, int),
                    0.0,
                )

    def marks_near(self, points: np.ndarray, depth: float) -> tuple[bool, bool]:
        """Whether the face is printed, stained or glaring round these points, and whether in the ground's colour."""
        backdrop, origin = self.backdrop, self.backdrop.origin
        reach = int(depth + 9 * backdrop.side)
        low = np.maximum(points.min(0).astype(int) - origin - reach, 0)
        high = np.maximum(points.max(0).astype(int) - origin + reach, low + 1)
        window = np.s_[low[1] : high[1], low[0] : high[0]]
        near = backdrop.material[window].copy()
        self._clear_edges(near, self.suspects, origin + low)
        line = np.rint(points - origin - low).astype(np.int32)
        cv2.polylines(near, [line, line[[-1, -1]]], False, (0,), 2 * min(int(depth + backdrop.side), 1000))
        odd = np.argwhere(self.odd[window] & near)[:, ::-1] + origin + low
        if not self.patchy and len(odd) <= MARKED * np.count_nonzero(near):
            return False, False
        some = odd[:: len(odd) // 200 + 1]
        ground = backdrop.groundness(colours_at(self.gauge.pixels, some), self.face.at(some))
        return True, bool(self.mottled or np.count_nonzero(ground > 0.55) > 2)

    def _clear_edges(self, mask: np.ndarray, rings: list[np.ndarray], origin: np.ndarray) -> None:
        lines = [np.rint(self.track.points[rows] - origin).astype(np.int32) for rows in rings]
        cv2.polylines(mask, lines, True, (0,), 2 * round(self.margin) + 1)

    def _odd_pixels(self) -> tuple[np.ndarray, bool]:
        """A mask of the crop, in which the suspect holes count as face, and whether the face has no one colour."""
        backdrop, track = self.backdrop, self.track
        height, width, channels = backdrop.crop.shape
        face = backdrop.material.copy()
        for rows in self.suspects:
            fill(face, [track.points[rows] - backdrop.origin], 1)
        edges = [rows for rows in track.rings if len(rows) and not any(rows is suspect for suspect in self.suspects)]
        self._clear_edges(face, edges, backdrop.origin)
        face &= backdrop.heeded
        grid = (np.mgrid[:FIELD, :FIELD].reshape(2, -1).T[:, ::-1] + 0.5) / FIELD * (width, height) + backdrop.origin
        field = cv2.resize(self.face.at(grid).reshape(FIELD, FIELD, -1).astype(np.uint8), (width, height))
        change = cv2.absdiff(cv2.GaussianBlur(backdrop.crop, (3, 3), 0), field)
        if channels > 1:  # three equal changes of a level each are √3 levels apart
            change = cv2.transform(change, np.full((1, channels), 0.62, np.float32))
        usual = change[::4, ::4][face[::4, ::4] & backdrop.material[::4, ::4] > 0]
        floor, contrast = 5 * float(np.quantile(usual, 0.3)) + 5 if len(usual) else 0, self.gauge.contrast
        least = max(min(max(ODD * contrast, floor), 0.5 * contrast), 0.7 * self.shade)
        return (change > int(least)).view(np.uint8) & face, floor > max(0.3 * contrast + 8, self.shade)

    def _patches(self) -> tuple[list[Patch], bool]:
        """Those that are not the inner end of a flaw in an edge, and whether there are too many to look at."""
        patches = []
        contours = list(cv2.findContours(self.odd, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0])
        contours = sorted((each for each in contours if len(each) >= SMALLEST_PATCH), key=len, reverse=True)
        for contour in contours[:MOST_PATCHES]:
            rim = contour[:: len(contour) // 60 + 1, 0] + self.backdrop.origin
            nearest = np.abs(rim[:, None] - self.astray[:: len(self.astray) // 400 + 1]).max(2).min(initial=np.inf)
            if nearest > self.margin + 4 and (patch := self._patch(contour)):
                patches.append(patch)
        return patches, len(contours) > MOST_PATCHES

    def _patch(self, contour: np.ndarray) -> Patch | None:
        backdrop, blur = self.backdrop, self.gauge.blur
        left, top, width, height = cv2.boundingRect(contour)
        pad = int(blur) + 1
        mask = np.zeros((height + 2 * pad, width + 2 * pad), np.uint8)
        cv2.drawContours(mask, [contour], 0, (1,), -1, offset=(pad - left, pad - top))
        inner = np.argwhere(cv2.dilate(mask, np.ones((2 * pad + 1,) * 2, np.uint8)))[:, ::-1]
        thinning = len(inner) // 3000 + 1
        points = inner[::thinning] + backdrop.origin + (left - pad, top - pad)
        face = self.face.at(points.mean(0, keepdims=True))
        colours = colours_at(self.gauge.pixels, points)
        changes = np.linalg.norm(colours - face, axis=1)
        peak = float(np.sort(changes)[-1 - len(changes) // 100])
        contrast = max(peak, self.shade) if self.shade else self.gauge.contrast
        core = points[changes > min(peak, contrast) / 2]
        deepest = colours[changes >= 0.8 * peak]
        area: float = len(core) * thinning
        if self.shade:
            area = cv2.contourArea(cv2.convexHull(core.astype(np.int32))) + len(contour) / 2
        elif area < 20 * blur**2:  # blur takes the depth out of a small hole and widens it, but keeps the sum
            tint = (deepest - face).mean(0)
            area = thinning * ((colours - face) @ tint).sum() / (np.linalg.norm(tint) * self.gauge.contrast + 1e-9)
        diameter, expected = 2 * np.sqrt(max(area, 0) / np.pi), 1 - np.exp(-max(area, 0) / (2 * np.pi * blur**2))
        if diameter < min(self.limit, 2 * backdrop.side) or peak < 0.25 * expected * contrast:
            return None
        ground = float(np.median(backdrop.groundness(deepest[:: len(deepest) // 50 + 1], face)))
        soft = thinning * np.count_nonzero((changes > 0.3 * peak) & (changes < 0.7 * peak)) / len(contour)
        solid = len(core) * thinning > 0.75 * cv2.contourArea(cv2.convexHull(core.astype(np.int32)))
        sides = cv2.minAreaRect(core.astype(np.float32))[1]
        crisp = soft < 2 * blur + 1.5 or not backdrop.even
        like_a_hole = bool(solid and max(sides) < 6 * (min(sides) + 1) and crisp)
        shows_ground = bool(ground > 0.55 * expected)
        if isinstance(self.gauge, ThickGauge):
            deep = bool(diameter < 2 * self.gauge.thickness * self.gauge.radius and deepest.mean() < face.mean())
            lit = bool(deepest.mean() > face.mean())  # as a scratch or a spangle is, but more faintly
            shows_ground = bool((shows_ground or deep) and peak > max(self.shade, 15))
            shows_ground = shows_ground and not (lit and peak < max(LIT_HOLE * self.gauge.contrast, 1.3 * self.shade))
            like_a_hole = bool(max(sides) < 3 * (min(sides) + 1) and (crisp or deep))
        return Patch(core.mean(0), float(diameter), math.hypot(*sides) / 2 + 1, peak, shows_ground, like_a_hole)

    def _moved(self, rows: np.ndarray, patches: list[Patch]) -> Flaw | None:
        """Look for the hole's edge round its own place, and round each patch of about its size."""
        gauge, points, normals = self.gauge, self.track.points[rows], self.track.normals[rows]
        centre, diameter = self._disc(rows)
        shifts = [patch.centre - centre for patch in patches if 0.5 < patch.diameter / diameter < 2]
        # A hole that is where another is drawn is that other.
        others = np.array([self._disc(ring)[0] - centre for ring in self.suspects if ring is not rows]).reshape(-1, 2)
        shifts = [each for each in shifts if (np.linalg.norm(others - each, axis=1) > diameter / 2).all()]
        reach = max(2 * self.backdrop.side, 0.25 * diameter)
        near = (
            gauge.best_shift(self.track[rows], 4 * self.backdrop.side) if isinstance(gauge, ThickGauge) else np.zeros(2)
        )
        for shift in [*sorted(shifts, key=np.linalg.norm)[:3], near][:: -1 if isinstance(gauge, ThickGauge) else 1]:
            if np.linalg.norm(shift) > FURTHEST * gauge.radius or self.backdrop.is_covered(points + shift).any():
                continue
            for _ in range(2):
                offsets = gauge.edges(self.track[rows].shifted(shift), reach).offsets
                step, bias, _ = fit_motion(normals[:, :SHIFT], offsets)
                shift = shift + step
            if (np.abs(offsets - normals @ step - bias) < self.limit).mean() < 0.85:
                continue
            distance, place, radius = float(np.linalg.norm(shift)), centre + shift, np.ptp(points, axis=0).max() / 2
            beyond = max(distance - self.limit, abs(bias) - self.widest / 2)
            if self.shade:  # a shadow along one side seems both to move a hole and to narrow it
                narrowed = bias - distance - SHADOW if bias > 0 else -bias
                beyond = max(distance - 1.5 * max(bias, 0) - SHADOW / 3 - self.limit, narrowed - self.widest / 2)
            if beyond <= (0.3 if self.backdrop.even else 1):
                return None
            marked = self.marks_near(points + shift, min(distance, radius) + abs(bias))[1]
            if isinstance(gauge, ThickGauge):
                there, in_place = gauge.supports(
                    self.track[rows], np.array([normals @ shift + bias, np.zeros(len(rows))])
                )
                if there < BETTER * in_place:
                    return None
                marked = marked and there < FAR_BETTER * in_place + 0.5
            if marked:
                return None
            if distance > abs(bias):
                off = math.dist(*gauge.unplace(np.array([centre, place])))
                return Flaw("misplaced-hole", off, place, radius + distance, rows, normals @ shift + bias)
            return Flaw(
                "wrong-hole-size",
                self._in_units(-2 * bias, place),
                place,
                radius + abs(bias),
                rows,
                normals @ shift + bias,
            )
        return None

    def _filled(self, rows: np.ndarray) -> Flaw | None:
        backdrop, points = self.backdrop, self.track.points[rows]
        centre, diameter = self._disc(rows)
        if backdrop.covered[rows].any() or diameter < 2 * self.gauge.blur + 1:
            return None
        hole = np.zeros_like(self.odd)
        fill(hole, [points - backdrop.origin], 1)
        unseen = (~self.settled[rows]).mean()
        if cv2.mean(self.odd, hole)[0] > MARKED or (unseen < 0.5 if self.shade else backdrop.camouflaged(rows)):
            return None
        if self.marks_near(points, 0)[1] or (
            not self.shade and (backdrop.groundness(backdrop.faces[rows[:1]], backdrop.face[None]) > 0.5).any()
        ):
            return None
        return Flaw(
            "missing-hole",
            self._in_units(diameter, centre),
            centre,
            np.ptp(points, axis=0).max() / 2,
            rows,
            diameter / 2,
        )

    def _in_units(self, pixels: float, place: np.ndarray) -> float:
        here, right, down = self.gauge.unplace(place + np.array([[0.0, 0], [1, 0], [0, 1]]))
        return pixels * float(np.sqrt(abs(np.linalg.det([right - here, down - here]))))

    def _disc(self, rows: np.ndarray) -> tuple[np.ndarray, float]:
        """The centre of a hole, and the diameter of a disc of its area."""
        points = self.track.points[rows]
        moments = cv2.moments((points - points[0]).astype(np.float32))
        area = moments["m00"] + 1e-9
        return points[0] + np.array([moments["m10"], moments["m01"]]) / area, float(2 * np.sqrt(area / np.pi))
