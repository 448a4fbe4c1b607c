"""What the catalogue holds: parts, each with one outline per view."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from recognition.geometry.faces import Face
from recognition.geometry.transforms import project

UNIT_LIMITS = (1e-7, 1e5)  # in mm: from under a chip's nanometres to over a site plan's metres
Points = Mapping[str, tuple[float, float]]  # by name
_HULL_TOLERANCE = 1e-7  # of its length, which leaves a hull at most a few thousand corners


def bounding_radius(geometry: shapely.Geometry) -> float:
    """Of the smallest circle around it. GEOS alone takes time by the square of the hull's corners."""
    hull = geometry.convex_hull
    thinned = hull.boundary.simplify(_HULL_TOLERANCE * hull.length, preserve_topology=False)
    return float(shapely.minimum_bounding_radius(thinned))


@dataclass(frozen=True, eq=False)
class Outline:
    """A flat shape as closed rings of points (n, 2): the outer ring, then the holes. No ring repeats its start."""

    rings: tuple[np.ndarray, ...]
    # A drawing's y axis points up, so its transform to an image reflects although the part is not turned over.
    y_up: bool = False
    mm_per_unit: float | None = None
    face: Face | None = None
    zones: tuple[np.ndarray, ...] = ()  # closed rings. What lies within any counts for nothing
    points: Points = field(default_factory=dict)  # to report. Recognition does not depend on them

    @classmethod
    def from_polygon(cls, polygon: shapely.Polygon, y_up: bool = False, mm_per_unit: float | None = None) -> "Outline":
        rings = tuple(shapely.get_coordinates(ring)[:-1] for ring in shapely.get_rings(polygon))
        return cls(rings, y_up, mm_per_unit)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Outline":
        rings = tuple(np.array(ring, dtype=float) for ring in data["rings"])
        face = Face.from_json(data["face"]) if "face" in data else None
        zones = tuple(np.array(zone, dtype=float) for zone in data.get("zones", ()))
        points = {name: (x, y) for name, (x, y) in dict(data.get("points", {})).items()}
        return cls(rings, data["y_up"], data["mm_per_unit"], face, zones, points)

    def to_json(self) -> dict[str, Any]:
        data = {"rings": [ring.tolist() for ring in self.rings], "y_up": self.y_up, "mm_per_unit": self.mm_per_unit}
        extras: dict[str, Any]
        extras = {"face": self.face and self.face.to_json(), "zones": [zone.tolist() for zone in self.zones]}
        extras["points"] = {name: list(place) for name, place in self.points.items()}
        return data | {name: value for name, value in extras.items() if value}

    @property
    def is_pattern(self) -> bool:
        return self.face is not None and self.face.kind == "pattern"

    @cached_property
    def polygon(self) -> shapely.Polygon:
        return shapely.Polygon(self.rings[0], self.rings[1:])

    @cached_property
    def packed(self) -> tuple[np.ndarray, np.ndarray]:
        """For kernels: the points of all rings (n, 2), and the row at which each ring starts, then n."""
        return np.concatenate(self.rings, dtype=float), np.cumsum([0, *map(len, self.rings)])

    @cached_property
    def fingerprint(self) -> int:
        """64 bits by which an index knows the view again."""
        digest = hashlib.sha256(str([len(ring) for ring in self.rings]).encode())
        for ring in (*self.rings, *self.zones):
            digest.update(np.ascontiguousarray(ring, "<f8").data)
        if self.face:
            digest.update(self.face.kind.encode() + np.array(self.face.box, "<f8").tobytes() + self.face.image)
        return int.from_bytes(digest.digest()[:8], "little")

    @cached_property
    def diameter(self) -> float:
        """Of the smallest circle around the part."""
        return 2 * bounding_radius(self.polygon)

    @property
    def centre(self) -> tuple[float, float]:
        """Of its area."""
        return self.polygon.centroid.coords[0]

    def transformed(self, image_from_model: np.ndarray) -> "Outline":
        """The outline as it lies in an image."""
        return Outline(tuple(project(image_from_model, ring) for ring in self.rings))


@dataclass(frozen=True, eq=False)
class Part:
    """A catalogue entry. Results refer to it by its name, which is unique in an index."""

    name: str
    views: tuple[Outline, ...]
    reversible: bool = True  # whether it may lie turned over
    thickness: float | None = None  # in mm, if its model states one


def numbered_views(parts: Sequence[Part]) -> list[tuple[Part, Outline]]:
    """Every view of every part. A view's place in this list is its number in hypotheses and artefacts."""
    return [(part, view) for part in parts for view in part.views]
