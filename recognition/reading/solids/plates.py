"""Whether a solid was cut from a plate, and if so its outline and thickness. Lengths are in millimetres.

A flat part keeps both faces of its plate: seen along their normal, much of its silhouette has the full thickness.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import shapely

from recognition.reading.solids.limits import CHORD_ERROR

Form = Literal["flat", "bent", "turned", "not flat", "not a closed solid"]

_PARALLEL = math.cos(math.radians(0.5))
_UPRIGHT = math.sin(math.radians(3))  # a mesh of a curved wall leans a little
_LEVEL = 0.005  # between heights that are the same
_SLIVER = 0.12  # the meshes of an upright wall and of its edges differ by less
_GRID = 1e-5
_MOST_NORMALS = 4
_THICKEST = 200  # that a part can be stated to have
_LEAST_FACES = 0.1  # the share of a plate's surface that its two faces have
_LEAST_FULL = 0.2  # the share of the silhouette that has the full thickness
_BLOCK_FULL = 0.75  # likewise, for a part that is half as thick as it is wide
_MOST_SLENDER = 2.5  # the thickness over the widest web. Beyond it the "outline" is the section of a tube or profile
_LONGEST_DISC = 0.75  # the thickness over the diameter
_LEAST_SHOULDER = 0.05  # of a round part's area
_THIN_WALL = 0.45  # of a bent part's depth
_EVEN_WALL = 0.65  # the share of a bent part's surface that has the sheet's thickness under it
_RAYS = 48


@dataclass(frozen=True, eq=False)
class Solid:
    product: str
    count: int
    form: Form
    silhouette: shapely.Polygon
    thickness: float = 0.0
    # The edges of what the silhouette does not show, by what it is.
    features: tuple[tuple[str, shapely.Geometry], ...] = ()


class _View:
    """A mesh with z along one normal."""

    def __init__(self, triangles: np.ndarray, normals: np.ndarray, areas: np.ndarray, normal: np.ndarray) -> None:
        nearest = np.abs(normal).round(6).argmax()
        normal = normal * np.sign(normal[nearest])
        across = np.eye(3)[1 if nearest == 0 else 0]
        across = across - normal * (across @ normal)
        across /= np.linalg.norm(across)
        self.triangles = triangles @ np.array([across, np.cross(normal, across), normal]).T
        self.areas, self.facing, heights = areas, normals @ normal, self.triangles[..., 2]
        self.thickness = float(np.ptp(heights))
        self.is_top, self.is_bottom = heights.min(1) > heights.max() - _LEVEL, heights.max(1) < heights.min() + _LEVEL
        self.is_level = np.ptp(heights, axis=1) < _LEVEL
        self.is_inner = ~(self.is_top | self.is_bottom) & (np.abs(self.facing) > _UPRIGHT)
        self.hull = shapely.linestrings(self.triangles[..., :2].reshape(-1, 2)).convex_hull

    @cached_property
    def _faces(self) -> list[shapely.Geometry]:
        return [self.covered(self.is_top), self.covered(self.is_bottom)]

    @cached_property
    def full(self) -> shapely.Geometry:
        """Where it has both faces."""
        return _polygons(shapely.intersection(*self._faces, grid_size=_GRID))

    @cached_property
    def _pieces(self) -> np.ndarray:
        rising = self.covered(~(self.is_top | self.is_bottom) & (self.facing > 1e-3))
        return shapely.get_parts(_polygons(shapely.union_all([*self._faces, rising], grid_size=_GRID)))

    @cached_property
    def silhouette(self) -> shapely.Polygon:
        return _without_slivers(max(self._pieces, key=lambda piece: piece.area, default=shapely.Polygon()))

    def covered(self, chosen: np.ndarray) -> shapely.Geometry:
        """The union of some triangles' projections. Edges that two of them share cancel first, which is quicker."""
        flat = self.triangles[chosen][..., :2]
        first, second = (flat[:, 1:] - flat[:, :1]).transpose(1, 2, 0)
        flat = np.where((first[0] * second[1] < first[1] * second[0])[:, None, None], flat[:, ::-1], flat)
        points, corners = np.unique(flat @ (1, 1j), return_inverse=True)
        starts, ends = corners.ravel(), np.roll(corners.reshape(-1, 3), -1, axis=1).ravel()
        edges, which = np.unique(np.minimum(starts, ends) * len(points) + np.maximum(starts, ends), return_inverse=True)
        rim = points[np.stack(np.divmod(edges[np.bincount(which, np.sign(ends - starts)) != 0], len(points)), axis=1)]
        if not len(rim):
            return shapely.Polygon()
        lines = shapely.multilinestrings(np.stack([rim.real, rim.imag], axis=2))
        cells = shapely.get_parts(shapely.polygonize([shapely.union_all([lines], grid_size=_GRID)]))
        tree = shapely.STRtree(shapely.polygons(flat))
        inside = np.unique(tree.query(shapely.point_on_surface(cells), "dwithin", _GRID / 10)[0])
        return shapely.union_all(cells[inside], grid_size=_GRID)

    @property
    def is_round(self) -> bool:
        return bool(self.hull.area > 0.96 * math.pi * shapely.minimum_bounding_radius(self.hull) ** 2)

    @property
    def is_plate(self) -> bool:
        """The cheap tests come first: the silhouette of a thread along its axis takes minutes."""
        if not (self.hull.area and _LEVEL < self.thickness <= _THICKEST):
            return False
        sides = np.diff(shapely.get_coordinates(shapely.oriented_envelope(self.hull))[:3], axis=0)
        depth = (self.thickness - _SLIVER) / np.hypot(*sides.T).min()
        if depth > (_LONGEST_DISC if self.is_round else 1) or self.full.is_empty:
            return False
        web = self.thickness / _MOST_SLENDER
        if 2 * self.full.area / self.full.length < web and self.full.buffer(-web / 2, 2).is_empty:
            return False
        share = self.full.area / max(self.silhouette.area, _GRID)
        is_in_pieces = sum(piece.area > 0.01 * self.silhouette.area for piece in self._pieces) > 1
        return share > max(_LEAST_FULL, min(1.5 * depth, _BLOCK_FULL)) and not (is_in_pieces or self._has_shoulder())

    def _has_shoulder(self) -> bool:
        """Whether it is round, and its rim steps or tapers in by more than a chamfer would."""
        if not self.is_round:
            return False
        whole, body = shapely.Polygon(self.silhouette.exterior), self.full.convex_hull
        steps = self.covered(self.is_inner & self.is_level).difference(body)
        return steps.area > _LEAST_SHOULDER * whole.area or body.area < 0.6 * whole.area

    def features(self) -> tuple[tuple[str, shapely.Geometry], ...]:
        if not self.is_inner.any():
            return ()
        floors, slopes = (self.covered(self.is_inner & each) for each in (self.is_level, ~self.is_level))
        found = {
            "pockets, steps, blind holes or counterbores": floors,
            "chamfers, countersinks or rounded edges": slopes.difference(self.full),
            "holes or slots in its edge": slopes.intersection(self.full),
        }
        broad = {name: _polygons(area).buffer(-_SLIVER / 2, 2).buffer(_SLIVER / 2, 2) for name, area in found.items()}
        return tuple((name, area) for name, area in broad.items() if not area.is_empty)


def _normals_and_areas(triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    areas = np.linalg.norm(normals, axis=1) / 2
    return normals / np.maximum(2 * areas, 1e-30)[:, None], areas


def may_be_flat(triangles: np.ndarray) -> bool:
    """From a coarse mesh: whether enough of it faces one way."""
    normals, areas = _normals_and_areas(triangles)
    faces = (areas @ (np.abs(normals @ normal) > _PARALLEL) for normal in _plane_normals(normals, areas))
    return bool(max(faces, default=0) > _LEAST_FACES * areas.sum())


def solid_of(product: str, count: int, triangles: np.ndarray, is_whole: bool) -> Solid:
    normals, areas = _normals_and_areas(triangles)
    if not (areas.any() and np.abs(triangles).max() < 1e9):
        return Solid(product, count, "not a closed solid", shapely.Polygon())
    views = []
    for normal in _plane_normals(normals, areas):
        views.append(view := _View(triangles, normals, areas, normal))
        if not is_whole:
            return Solid(product, count, "not a closed solid", view.silhouette)
        # A strip that is bent or curved is no plate on edge.
        if view.thickness <= 2 * views[0].thickness and view.is_plate:
            turn = _upright_turn(view.silhouette)
            features = tuple((name, _turned(area, turn)) for name, area in view.features())
            return Solid(product, count, "flat", _turned(view.silhouette, turn), view.thickness, features)
    lying = min(views, key=lambda view: view.thickness)
    return Solid(product, count, _form(views, triangles, normals, areas), lying.silhouette)


def _plane_normals(normals: np.ndarray, areas: np.ndarray) -> list[np.ndarray]:
    """The directions that most of the surface faces, the largest area first."""
    signs = np.sign(normals @ (0.31, 0.53, 0.79))[:, None]
    _, groups = np.unique(np.rint(normals * signs * 500) @ (1, 1e4, 1e8), return_inverse=True)
    found: list[tuple[float, np.ndarray]] = []
    for group in np.argsort(-np.bincount(groups, areas))[: 3 * _MOST_NORMALS]:
        normal = normals[np.where(groups == group, areas, -1).argmax()]
        if normal.any() and all(abs(normal @ other) < _PARALLEL for _, other in found):
            facing = normals @ normal
            mean = (areas * np.sign(facing) * (np.abs(facing) > 1 - 1e-8)) @ normals
            found.append((float(np.linalg.norm(mean)), mean / np.linalg.norm(mean)))
    return [normal for _, normal in sorted(found, key=lambda each: -each[0])[:_MOST_NORMALS]]


def _form(views: list[_View], triangles: np.ndarray, normals: np.ndarray, areas: np.ndarray) -> Form:
    """Of a solid that is no plate."""
    # The ends of a long bar are too small to be among the views. Its axis is its longest extent.
    axis = np.linalg.eigh(np.cov(triangles.mean(1).T, aweights=areas, bias=True))[1][:, -1]
    if any(view.is_round for view in [*views, _View(triangles, normals, areas, axis)]):
        return "turned"
    walls = _walls(triangles, normals, areas)
    wall = np.median(walls)
    is_sheet = np.mean(np.isclose(walls, wall, rtol=0.06)) > _EVEN_WALL
    return "bent" if is_sheet and wall < _THIN_WALL * min(view.thickness for view in views) else "not flat"


def _walls(triangles: np.ndarray, normals: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """The depth of the material under places that are spread evenly over the surface, by casting rays."""
    chosen = np.searchsorted(np.cumsum(areas), (np.arange(_RAYS) + 0.5) / _RAYS * areas.sum())
    walls = []
    for start, outwards in zip(triangles[chosen].mean(1), normals[chosen], strict=True):
        facing = normals @ outwards
        opposite = facing < -0.1
        corners = triangles[opposite] - start
        depths = -(corners[:, 0] * normals[opposite]).sum(1) / facing[opposite]
        sides = np.cross(corners, np.roll(corners, 1, axis=1)) @ outwards
        walls.append(depths[(sides >= 0).all(1) & (depths > _LEVEL)].min(initial=np.inf))
    return np.array(walls)


def _upright_turn(shape: shapely.Polygon) -> complex:
    """The turn that lays the most straight edge along the axes. The file's own axes are kept if they do as well."""
    sides = np.diff(shapely.get_coordinates(shape.exterior.simplify(_GRID * 10)) @ (1, 1j))
    # A longer side than this would stray too far from any curve of the part's size.
    sides = sides[np.abs(sides) > 4 * math.sqrt(CHORD_ERROR * shape.exterior.length / math.pi)]
    if not len(sides):
        return 1
    quadrupled = np.append(1, np.sign(sides[np.argsort(-np.abs(sides))[:200]]) ** 4)
    along = (np.abs(np.sign(sides) ** 4 - quadrupled[:, None]) < 1e-3) @ np.abs(sides)
    return 1 if along[0] > 0.5 * along.max() else complex(quadrupled[along.argmax()] ** -0.25)


def _turned(shape: shapely.Geometry, turn: complex) -> shapely.Geometry:
    return shapely.transform(shape, lambda points: points @ [[turn.real, turn.imag], [-turn.imag, turn.real]])


def _polygons(shape: shapely.Geometry) -> shapely.Geometry:
    """Without the lines and points that an overlay may leave, and off the grid."""
    parts = [part for part in shapely.get_parts(shape) if isinstance(part, shapely.Polygon) and not part.is_empty]
    return shapely.set_precision(shapely.MultiPolygon(parts), 0)


def _without_slivers(shape: shapely.Polygon) -> shapely.Polygon:
    holes = [ring for ring in shape.interiors if shapely.Polygon(ring).area > CHORD_ERROR * ring.length]
    return shapely.Polygon(shape.exterior, holes).simplify(CHORD_ERROR / 20)
