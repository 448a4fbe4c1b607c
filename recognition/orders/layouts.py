"""How the pieces in a photo lie, in terms that do not depend on where the camera was.

An outline's second moments undo the camera's distance and slant around it, all but a turn. That gives each piece a
frame, in which a disc has the radius 2. Points are complex numbers here, so that a turn is a product.
"""

from collections.abc import Sequence

import cv2
import numpy as np
import shapely

from recognition.orders.photos import Photo

NEIGHBOURS = 8
EDGE_POINTS, PROBE_STEP = 160, 7
SHAPE_SLACK = 0.3  # in a piece's frame: two views of one piece stray less than this from each other
_MOMENTS = ("m00", "m10", "m01", "mu20", "mu11", "mu02")
_TRIAL_TURN = np.exp(0.4j)  # a piece that this turn leaves alone does not show which way it lies


def as_complex(points: np.ndarray) -> np.ndarray:
    return points[..., 0] + 1j * points[..., 1]


def as_points(numbers: np.ndarray) -> np.ndarray:
    return np.stack([numbers.real, numbers.imag], -1)


class Layout:
    """The offset z in a piece's frame is `size * z + skew * conj(z)` in the photo."""

    def __init__(self, photo: Photo) -> None:
        outlines = [sighting.outline for sighting in photo.sightings]
        self.photo, self.every = photo, np.arange(len(outlines))
        self.named = np.array([bool(sighting.likeness) for sighting in photo.sightings])
        self.found = np.array([sighting.found for sighting in photo.sightings])
        self.by_part: dict[str, list[int]] = {}
        for number, sighting in enumerate(photo.sightings):
            for part in sighting.likeness:
                self.by_part.setdefault(part, []).append(number)

        moments = [cv2.moments(outline.rings[0].astype(np.float32)) for outline in outlines]
        area, x, y, xx, xy, yy = np.array([[each[name] for name in _MOMENTS] for each in moments]).T + 1e-9
        self.centres = (x + 1j * y) / area
        self.size = np.sqrt((xx + yy + 2 * np.sqrt(np.maximum(xx * yy - xy**2, 0))) / area + 1e-6) / 2
        self.skew = (xx - yy + 2j * xy) / area / (4 * self.size)
        self.edges = self.to_frame(self.every, np.array([_along(each.rings) for each in outlines])).astype("c8")
        self.radii = np.abs(self.from_frame(self.every, self.edges) - self.centres[:, None]).max(1)
        self._areas = shapely.STRtree([shapely.linestrings(outline.rings[0]).convex_hull for outline in outlines])

        apart = np.abs(self.centres[:, None] - self.centres) + np.where(self.named, 0, np.inf)
        np.fill_diagonal(apart, np.inf)
        self.neighbours = np.argsort(apart, 1)[:, : np.clip(self.named.sum() - 1, 0, NEIGHBOURS)]
        self.offsets = self.to_frame(self.every, self.centres[self.neighbours]).astype("c8") + 1e-6

    def to_frame(self, pieces: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Places (n, k) in the photo, in the frames of n pieces."""
        size, skew, offsets = self.size[pieces, None], self.skew[pieces, None], places - self.centres[pieces, None]
        return (size * offsets - skew * offsets.conj()) / (size**2 - np.abs(skew) ** 2)

    def from_frame(self, pieces: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        return self.centres[pieces, None] + self.size[pieces, None] * offsets + self.skew[pieces, None] * offsets.conj()

    def misfit(self, pieces: np.ndarray, turns: np.ndarray, other: "Layout", partners: np.ndarray) -> np.ndarray:
        """How far each piece's outline, once turned, strays from its partner's."""
        turned = self.edges[pieces, ::PROBE_STEP] * turns[:, None].astype("c8")
        return np.abs(turned[:, :, None] - other.edges[partners, None]).min(2).max(1)

    def are_round(self, pieces: np.ndarray) -> np.ndarray:
        return self.misfit(pieces, np.full(len(pieces), _TRIAL_TURN), self, pieces) < SHAPE_SLACK

    def holds(self, places: np.ndarray, margins: np.ndarray) -> np.ndarray:
        """Whether places lie in the photo, at least their margins from its border."""
        half = np.array(self.photo.size) / 2
        return (np.abs(as_points(places) - half) < half - margins[..., None]).all(-1)

    def pieces_at(self, places: np.ndarray) -> np.ndarray:
        """Rows of a place's number and a piece that it lies on."""
        return self._areas.query(shapely.points(as_points(places)), "within").T

    def alike(self, other: "Layout") -> np.ndarray:
        """Which of these pieces (rows) may be the same part as which of the other's."""
        table = np.zeros((len(self.every), len(other.every)), bool)
        for part in self.by_part.keys() & other.by_part.keys():
            table[np.ix_(self.by_part[part], other.by_part[part])] = True
        return table


def _along(rings: Sequence[np.ndarray]) -> np.ndarray:
    closed = [as_complex(np.vstack([ring, ring[:1]])) for ring in rings]
    lengths = np.concatenate([np.abs(np.diff(ring, prepend=ring[0])) for ring in closed]).cumsum()
    return np.interp(np.linspace(0, lengths[-1], EDGE_POINTS, endpoint=False), lengths, np.concatenate(closed))
