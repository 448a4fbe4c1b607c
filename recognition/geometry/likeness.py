"""Whether two outlines could be pictures or drawings of one part."""

import numpy as np
import shapely

from recognition.geometry.outlines import Outline

MIN_OVERLAP = 0.88  # intersection over union; it leaves room for a photo taken at a slight slant
MAX_SIZE_RATIO = 1.05
_PLAIN = 0.97  # of its convex hull, an outline without holes or notches fills this much
_TURNS = np.exp(1j * np.radians(np.arange(0, 360, 5)))


def alike(one: Outline, other: Outline) -> bool:
    """By their outer rings, however turned or mirrored. Drawings with a unit must also agree in size and holes."""
    if one.mm_per_unit and other.mm_per_unit:
        smaller, larger = sorted([one.diameter * one.mm_per_unit, other.diameter * other.mm_per_unit])
        if larger > MAX_SIZE_RATIO * smaller or len(one.rings) != len(other.rings):
            return False
    ring = _normalised(other)
    poses = _polygons(np.outer(_TURNS, [ring, ring.conj()]).reshape(-1, len(ring)))
    shared = shapely.area(shapely.intersection(_polygons(_normalised(one)), poses)).max()
    return bool(shared / (2 - shared) >= MIN_OVERLAP)


def is_known_by_face(outline: Outline) -> bool:
    """A card, a coin or a pattern: that another outline is like this one says nothing of the part."""
    pictured = outline.face is not None and outline.face.kind != "marks"
    return pictured and len(outline.rings) == 1 and outline.polygon.area > _PLAIN * outline.polygon.convex_hull.area


def _normalised(outline: Outline) -> np.ndarray:
    """The outer ring as complex numbers: about its centroid, round an area of 1, with its principal axis along x."""
    shape = shapely.Polygon(outline.rings[0])
    shape = shape.simplify(0.005 * shape.area**0.5)
    centre = complex(*shape.centroid.coords[0])
    ring = shapely.get_coordinates(shape) @ (1, 1j) - centre
    start, end = ring[:-1], ring[1:]
    areas = (start.conj() * end).imag
    moment = (areas * (start**2 + start * end + end**2)).sum() / areas.sum()  # of z² over the triangles from the centre
    return ring * np.exp(-0.5j * np.angle(moment)) / shape.area**0.5


def _polygons(rings: np.ndarray) -> np.ndarray:
    return shapely.make_valid(shapely.polygons(np.stack([rings.real, rings.imag], axis=-1)))
