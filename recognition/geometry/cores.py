"""A view's core: what its zones leave of its outline.

The engine takes the core for the whole part. Its samples skip the zones, so each ring runs on across a straight bridge.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np
import shapely

from recognition.compiled.kernels import kernel
from recognition.geometry.outlines import Outline, bounding_radius
from recognition.geometry.rings import polyline_length, sample_rings
from recognition.geometry.transforms import project
from recognition.geometry.zones import zone_area

FEWEST_SAMPLES = 4  # of a ring, as in `sample_rings`
NO_SIDES = np.empty((0, 4))
_FINEST = 1e-3  # of the core's diameter


class Core:
    def __init__(self, whole: Outline) -> None:
        self.whole, self.area = whole, zone_area(whole.zones)
        cut = [list(_pieces(ring, self.area)) for ring in whole.rings]
        # For each ring, the polylines outside the zones. One that no zone touches ends where it starts.
        self.runs = [[line for line, ignored in pieces if not ignored] for pieces in cut]
        self.ignored = [line for pieces in cut for line, ignored in pieces if ignored]
        self.intact = [not any(ignored for _, ignored in pieces) for pieces in cut]  # for each ring
        # (n, 2, 2): from where the rim enters a zone to where it leaves. A tail is rooted there.
        self.bridges = np.array([line[[0, -1]] for line, ignored in cut[0] if ignored]).reshape(-1, 2, 2)
        self._sides = _sides_of(self.area)

    @classmethod
    def of(cls, outline: Outline) -> "Core | None":
        """None without zones. A pattern has no core either, since its zones mask its picture."""
        return cls(outline) if outline.zones and not outline.is_pattern else None

    @cached_property
    def curves(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The runs, packed as `Outline.packed`, and whether each is closed."""
        closed = np.repeat(self.intact, list(map(len, self.runs)))
        lines = [line for runs in self.runs for line in runs]
        return *Outline(
            tuple(line[: len(line) - loop] for line, loop in zip(lines, closed, strict=True))
        ).packed, closed

    @cached_property
    def outline(self) -> Outline:
        """The rings, closed by their bridges. It does not depend on what the zones hold, and may cross itself."""
        rings = (
            runs[0][:-1] if intact else np.concatenate(runs)
            for runs, intact in zip(self.runs, self.intact, strict=True)
            if runs
        )
        return Outline(tuple(ring for ring in rings if len(ring) > 2), self.whole.y_up, self.whole.mm_per_unit)

    @cached_property
    def length(self) -> float:
        return sum(polyline_length(line, False) for runs in self.runs for line in runs)

    @cached_property
    def diameter(self) -> float:
        return 2 * bounding_radius(shapely.linestrings(self.curves[0]))

    @cached_property
    def centre(self) -> np.ndarray:
        """Of the area within its rim."""
        return shapely.get_coordinates(shapely.make_valid(shapely.Polygon(self.outline.rings[0])).centroid)[0]

    def ignores(self, points: np.ndarray) -> np.ndarray:
        return _enclosed(self._sides, np.ascontiguousarray(points, float))

    def samples(self, spacing: float, blur: float) -> tuple[np.ndarray, np.ndarray]:
        """As `sample_rings`, less those in the zones."""
        samples, starts = sample_rings(*self.whole.packed, spacing, blur)
        kept = ~self.ignores(samples[:, :2])
        counts = np.diff(np.r_[0, kept.cumsum()][starts])
        kept &= np.repeat(counts >= FEWEST_SAMPLES, np.diff(starts))
        kept[: starts[1]] |= counts[0] < FEWEST_SAMPLES  # no kernel can do without a rim
        return samples[kept], np.r_[0, kept.cumsum()][starts]

    def face_sides(self, pose: np.ndarray) -> np.ndarray:
        """Those of its material outside the zones, in the scene, for `encloses`."""
        return project(pose, self._face_sides.reshape(-1, 2)).reshape(-1, 4)

    @cached_property
    def _face_sides(self) -> np.ndarray:
        face = shapely.make_valid(self.whole.polygon, method="structure").difference(self.area)
        return _sides_of(
            face.intersection(shapely.multipoints(self.curves[0]).convex_hull).simplify(_FINEST * self.diameter)
        )


def without_zones(outline: Outline) -> Outline:
    """The outline of its core, or the outline itself if it has none."""
    return core.outline if (core := Core.of(outline)) else outline


def _pieces(ring: np.ndarray, area: shapely.Geometry) -> Iterator[tuple[np.ndarray, bool]]:
    """The ring's polylines between its crossings with the area's edge, in order, and whether each lies within."""
    path = np.vstack([ring, ring[:1]]).astype(float)
    line, places = shapely.LineString(path), np.r_[0, np.hypot(*np.diff(path, axis=0).T).cumsum()]
    crossings = shapely.points(shapely.get_coordinates(line.intersection(area.boundary)))
    stops = np.union1d(places, shapely.line_locate_point(line, crossings))
    stops = stops[np.r_[True, np.diff(stops) > 1e-9 * places[-1]]]
    points = np.stack([np.interp(stops, places, axis) for axis in path.T], axis=1)
    within = shapely.intersects_xy(area, (points[:-1] + points[1:]) / 2)
    changes = np.flatnonzero(within != np.roll(within, 1)).tolist() or [0]
    for begin, end in pairwise([*changes, changes[0] + len(within)]):
        yield points[np.arange(begin, end + 1) % len(within)], bool(within[begin])


def _sides_of(area: shapely.Geometry) -> np.ndarray:
    rings = map(shapely.get_coordinates, shapely.get_rings(shapely.get_parts(area)))
    return np.concatenate([np.empty((0, 4)), *(np.c_[ring[:-1], ring[1:]] for ring in rings)])


@kernel
def encloses(sides: np.ndarray, x: float, y: float) -> bool:
    """Whether a point lies within rings that are given as their sides (n, 4), by the even-odd rule."""
    crossed = 0
    for row in range(len(sides)):
        x0, y0, x1, y1 = sides[row, 0] - x, sides[row, 1] - y, sides[row, 2] - x, sides[row, 3] - y
        crossed += ((y0 > 0) != (y1 > 0)) & ((x0 * y1 > x1 * y0) == (y1 > y0))
    return crossed % 2 == 1


@kernel
def _enclosed(sides: np.ndarray, points: np.ndarray) -> np.ndarray:
    flags = np.empty(len(points), np.bool_)
    for row in range(len(points)):
        flags[row] = encloses(sides, points[row, 0], points[row, 1])
    return flags
