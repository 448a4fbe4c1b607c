"""The catalogue as the verifier needs it.

Each view is kept in unit coordinates: its outer ring's area is centred on the origin, and its diameter is 2.
If it has zones, that holds for its core, from which its probes, perimeter and polar raster are also taken.
Rings run so that the normal (dy, -dx) points out of the material.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np

from recognition.compiled.kernels import kernel
from recognition.geometry.cores import Core
from recognition.geometry.faces import Face, FaceKind
from recognition.geometry.outlines import UNIT_LIMITS, Outline, Part, Points, numbered_views
from recognition.geometry.points import all_points
from recognition.geometry.rings import polyline_length, sample_rings
from recognition.geometry.transforms import project
from recognition.indexing.artefacts import Artefact
from recognition.indexing.compression import compressed, decode_points, encode_points, expanded
from recognition.indexing.deltas import by_view, locate
from recognition.indexing.faces import stored_face, stored_zones, tabulate_faces, views_with, views_with_zones
from recognition.progress import Progress

PROBES = 128
# In bit-reversed order, the first 32 or 64 probes are spread as evenly as all of them.
PROBE_ORDER = np.array([int(f"{number:07b}"[::-1], 2) for number in range(PROBES)])
POLAR_RINGS, POLAR_SPOKES = 24, 128
_POLAR_REACH = 1.2  # the area's centre is not that of the smallest circle
_POINT_UNIT, _NORMAL_UNIT = 16_000, 127  # probes are stored in steps of one over these
_PROBE_BLUR = 0.012  # a pixel and a half on a part of 250
_RASTER = 192
_KEPT_RINGS = 256


class Shapes:
    """Arrays with a row for each view. Those of a delta are gathered when first used; the largest never are."""

    def __init__(self, artefact: Artefact) -> None:
        self._artefact = artefact
        self.owners = artefact.arrays["owners"]  # the number of each view's part
        self.upright = artefact.arrays["upright"]  # the sign of a pose's determinant when the part is not turned over
        self.reversible = artefact.arrays["reversible"]
        self.placing = by_view(artefact, "placing")  # (views, 3): the origin and unit length, in its own coordinates
        self.centres = by_view(artefact, "centres")  # (views, 2): of the material, in unit coordinates
        self.perimeters = by_view(artefact, "perimeters")  # holes included
        units = artefact.arrays["mm_per_unit"]  # 0.1.0 could store absurd ones
        self.mm_per_unit = np.where(units == units.clip(*UNIT_LIMITS), units, 0.0)  # of the model; 0 if unknown
        self.radii_mm = self.mm_per_unit * self.placing[:, 2]  # the unit length
        # Photos of parts are often taken from one distance, so their pixels compare too.
        self.radii = np.where(self.radii_mm > 0, self.radii_mm, self.placing[:, 2])
        self._cores: dict[int, Core | None] = {}
        self._points: dict[int, Points] = {}
        self._rings: dict[int, np.ndarray] = {}

    @cached_property
    def probes(self) -> np.ndarray:
        """(views, PROBES, 4): points and normals."""
        return _widened(by_view(self._artefact, "probe_points"), by_view(self._artefact, "probe_normals"))

    def polar(self, view: int) -> np.ndarray:
        """(POLAR_RINGS, POLAR_SPOKES): how much of each cell is material, 0 to 255."""
        arrays, row = locate(self._artefact, view)
        return expanded(arrays, "polar", row).reshape(POLAR_RINGS, POLAR_SPOKES)

    def packed(self, view: int) -> tuple[np.ndarray, np.ndarray]:
        """As `Outline.packed`."""
        arrays, row = locate(self._artefact, view)
        first, end = arrays["first_rings"][row : row + 2].tolist()
        starts = arrays["ring_starts"][first : end + 1]
        if "ring_points" in arrays:  # as 0.1.0 stored them
            return arrays["ring_points"][starts[0] : starts[-1]].astype(float), starts - starts[0]
        if (points := self._rings.get(view)) is None:
            if len(self._rings) >= _KEPT_RINGS:
                self._rings = {}
            points = self._rings[view] = decode_points(expanded(arrays, "rings", row))
        return points.copy(), starts - starts[0]

    def face(self, view: int) -> Face | None:
        return stored_face(self._artefact, view)

    def views_with(self, *kinds: FaceKind) -> np.ndarray:
        return views_with(self._artefact, *kinds)

    def zones(self, view: int) -> tuple[np.ndarray, ...]:
        """In the view's own coordinates, as its face is."""
        return stored_zones(self._artefact, view)

    @cached_property
    def zoned(self) -> np.ndarray:
        """The numbers of the views that have zones."""
        return views_with_zones(self._artefact)

    def core(self, view: int) -> Core | None:
        """In unit coordinates, if the view has zones."""
        if view not in self._cores:
            zones = tuple(project(self.unit_from_model(view), zone) for zone in self.zones(view))
            zoned = zones and replace(self.outline(view), face=self.face(view), zones=zones)
            self._cores[view] = Core.of(zoned) if zoned else None
        return self._cores[view]

    def named_points(self, view: int) -> Points:
        """Those that the user gave, in the view's own coordinates. They are facts, so moving one retrains nothing."""
        return {name: (x, y) for name, (x, y) in self._artefact.facts.get("points", {}).get(str(view), {}).items()}

    def points(self, view: int) -> Points:
        """With the default pick point, which is worked out when the view is first found."""
        if view not in self._points:
            outline = self.outline(view).transformed(np.linalg.inv(self.unit_from_model(view)))
            self._points[view] = all_points(replace(outline, zones=self.zones(view), points=self.named_points(view)))
        return self._points[view]

    def unit_from_model(self, view: int) -> np.ndarray:
        x, y, length = self.placing[view]
        return np.array([[1, 0, -x], [0, 1, -y], [0, 0, length]]) / length

    def outline(self, view: int) -> Outline:
        points, starts = self.packed(view)
        return Outline(tuple(points[start:end] for start, end in pairwise(starts.tolist())))


@kernel
def _widened(points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    probes = np.empty((len(points), PROBES, 4), np.float32)
    for view in range(len(probes)):
        for probe in range(PROBES):
            for axis in range(2):
                probes[view, probe, axis] = points[view, probe, axis] / _POINT_UNIT
                probes[view, probe, 2 + axis] = normals[view, probe, axis] / _NORMAL_UNIT
    return probes


def tabulate(outlines: Sequence[Outline], progress: Progress) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The arrays that depend on the outlines alone, and the polar rasters before their compression."""
    shapes = {"placing": (3,), "centres": (2,), "perimeters": ()}
    arrays = {name: np.empty((len(outlines), *shape)) for name, shape in shapes.items()}
    arrays["probes"] = np.empty((len(outlines), PROBES, 4), np.float32)
    arrays["polar"] = np.empty((len(outlines), POLAR_RINGS, POLAR_SPOKES), np.uint8)
    points = []
    for number, outline in enumerate(outlines):
        if number % 100 == 0:
            progress("outlines", 0.8 * number / len(outlines))
        *row, own_points = _unit_view(outline)
        for array, value in zip(arrays.values(), row, strict=True):
            array[number] = value
        points.append(own_points)
    probes, polar = arrays.pop("probes"), arrays.pop("polar")
    arrays["probe_points"] = np.rint(probes[..., :2].clip(-2, 2) * _POINT_UNIT).astype(np.int16)
    arrays["probe_normals"] = np.rint(probes[..., 2:] * _NORMAL_UNIT).astype(np.int8)
    arrays["first_rings"] = np.cumsum([0, *(len(outline.rings) for outline in outlines)])
    arrays["ring_starts"] = np.cumsum([0, *(len(ring) for outline in outlines for ring in outline.rings)])
    arrays |= compressed("rings", map(encode_points, points)) | compressed("polar", polar)
    return arrays | tabulate_faces(outlines), polar


def tabulate_owners(parts: Sequence[Part]) -> dict[str, np.ndarray]:
    """The arrays that tie the views to their parts. A delta holds these for all views."""
    views = numbered_views(parts)
    return {
        "owners": np.repeat(np.arange(len(parts)), [len(part.views) for part in parts]),
        "upright": np.array([-1 if outline.y_up else 1 for _, outline in views]),
        "reversible": np.array([part.reversible for part, _ in views]),
        "mm_per_unit": np.array([outline.mm_per_unit or 0.0 for _, outline in views], float),
    }


def stored_parts(artefact: Artefact) -> list[Part]:
    """The parts that were trained on, but for rounding and the direction of their rings."""
    shapes = Shapes(artefact)
    views: dict[int, list[Outline]] = {owner: [] for owner in shapes.owners.tolist()}
    for view, (owner, upright) in enumerate(zip(shapes.owners.tolist(), shapes.upright.tolist(), strict=True)):
        (points, starts), (arrays, row) = shapes.packed(view), locate(artefact, view)
        x, y, length = shapes.placing[view].tolist()
        points = (points.view(complex) * length + complex(x, y)).view(float)
        rings = tuple(points[start:end] for start, end in pairwise(starts.tolist()))
        unit = float(shapes.mm_per_unit[view]) or None
        outline = Outline(rings, upright < 0, unit, shapes.face(view), shapes.zones(view), shapes.named_points(view))
        vars(outline)["fingerprint"] = int(arrays["fingerprints"][row])  # which the rounding would change
        views[owner].append(outline)
    reversible = dict(zip(shapes.owners.tolist(), shapes.reversible.tolist(), strict=True))
    names, thicknesses = artefact.facts["parts"], artefact.facts.get("thicknesses", {})
    return [Part(name, tuple(views[n]), reversible[n], thicknesses.get(name)) for n, name in enumerate(names)]


def oriented(outline: Outline) -> Outline:
    rings = (np.array(ring, float) for ring in outline.rings)
    return Outline(
        tuple(
            ring if (_area_and_centre(ring)[0] > 0) == (n == 0) else ring[::-1].copy() for n, ring in enumerate(rings)
        )
    )


def _unit_view(outline: Outline) -> tuple:
    rings = oriented(outline).rings
    areas, centres = map(np.array, zip(*map(_area_and_centre, rings), strict=True))
    core = Core.of(outline)
    origin, length = (core.centre, core.diameter / 2) if core else (centres[0], outline.diameter / 2)
    unit = heeded = Outline(tuple((ring - origin) / length for ring in rings))
    if core:
        core = Core(replace(unit, zones=tuple((zone - origin) / length for zone in outline.zones)))
        perimeter, heeded = core.length, core.outline
        samples = core.samples(perimeter / (3 * PROBES), _PROBE_BLUR)[0]
    else:
        perimeter = sum(polyline_length(ring, True) for ring in unit.rings)
        samples = sample_rings(*unit.packed, perimeter / (3 * PROBES), _PROBE_BLUR)[0]
    probes = samples[PROBE_ORDER * len(samples) // PROBES]
    centre = areas @ (centres - origin) / (areas.sum() * length)
    return (*origin, length), centre, perimeter, probes, _polar(heeded.rings), unit.packed[0]


def polar_raster(outline: Outline) -> np.ndarray:
    origin = _area_and_centre(np.array(outline.rings[0], float))[1]
    radius = cv2.minEnclosingCircle(outline.rings[0].astype(np.float32))[1]
    return _polar([(ring - origin) / radius for ring in outline.rings])


@kernel
def _area_and_centre(ring: np.ndarray) -> tuple[float, tuple[float, float]]:
    area = x = y = 0.0
    for index in range(2, len(ring)):
        ax, ay = ring[index - 1, 0] - ring[0, 0], ring[index - 1, 1] - ring[0, 1]
        bx, by = ring[index, 0] - ring[0, 0], ring[index, 1] - ring[0, 1]
        part = (ax * by - ay * bx) / 2
        area, x, y = area + part, x + part * (ax + bx) / 3, y + part * (ay + by) / 3
    return area, (ring[0, 0] + x / (area + 1e-300), ring[0, 1] + y / (area + 1e-300))


def _polar(rings: Sequence[np.ndarray]) -> np.ndarray:
    half = _RASTER / 2
    corners = [np.round(16 * half * (1 + ring / _POLAR_REACH)).astype(np.int32) for ring in rings]
    raster = cv2.fillPoly(np.zeros((_RASTER + 1, _RASTER + 1), np.uint8), corners, 255, shift=4)
    flags = cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS
    spokes = cv2.warpPolar(cv2.blur(raster, (3, 3)), (POLAR_RINGS, POLAR_SPOKES), (half, half), half, flags)
    return spokes.T.copy()
