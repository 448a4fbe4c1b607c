"""What the parts found so far take up: the edges that they explain and the ground that they cover."""

import math
from collections import defaultdict
from itertools import product

import cv2
import numpy as np

from recognition.compiled.kernels import kernel
from recognition.geometry.poses import apply, measure_pose
from recognition.tracing.edges import NX, NY, Edges, X, Y
from recognition.tracing.orientation_maps import set_edges
from recognition.tracing.scenes import TracedScene
from recognition.verification.correspondences import EDGE, Correspondences, polarity_at
from recognition.verification.evidence.occlusion import CORNER, COVER_CELL
from recognition.verification.matches import Match

NOBODY = 0
FEWEST_OPEN_EDGES = 60
_CELL = 2  # pixels
BUCKET = 256  # pixels
_LANDMARKS = ((0.7, 0.4), (-0.7, 0.4), (0.0, -0.8))  # in unit coordinates; two poses are compared where these fall


class Occupancy:
    """The edges that the selected matches own, and the ground that they cover."""

    def __init__(self, scene: TracedScene) -> None:
        self._scene_edges = scene.edges
        self.matches: dict[int, Match] = {}
        # For each edge, a key of `matches`. It is negative if that match lies on the edge's lighter side.
        self.owners = np.full(len(scene.edges.table), NOBODY, np.int32)
        self._edges: dict[int, np.ndarray] = {}
        self._footprints: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        self._unpainted: set[int] = set()
        self._near: defaultdict[tuple[int, ...], set[int]] = defaultdict(set)  # the keys that may reach each bucket
        self._cover = np.zeros((scene.size[1] // COVER_CELL + 1, scene.size[0] // COVER_CELL + 1), np.uint8)

    def add(self, key: int, match: Match) -> None:
        """Give a match its ground, and the free edges along its inliers."""
        self.matches[key] = match
        self._edges[key] = take_edges(
            self.owners, key, match.correspondences, match.states, margin_of(match), self._scene_edges
        )
        self._unpainted.add(key)
        spans = (range(_bucket(at - match.radius), _bucket(at + match.radius) + 1) for at in match.centre)
        for bucket in product(*spans):
            self._near[bucket].add(key)

    def remove(self, key: int) -> None:
        del self.matches[key]
        self.owners[self._edges.pop(key)] = NOBODY
        if key in self._unpainted:
            self._unpainted.remove(key)
        else:
            window, mask = self._footprints[key]
            window -= mask

    def rivals_for(self, match: Match) -> np.ndarray:
        """The owner of each of a match's edges that another match has taken from the same side."""
        return _owners_on_its_side(self.owners, match.correspondences, match.paired, self._scene_edges.table)

    def reaches(self, match: Match) -> bool:
        """Whether another match may lie over or under its middle."""
        centre = match.centre
        near = map(self.matches.get, self._near[tuple(map(_bucket, centre))])
        return any(math.dist(centre, each.centre) < each.radius for each in near if each and each is not match)

    def share_covered(self, match: Match) -> float:
        window, mask = _footprint(match, self.cover)
        return float(np.count_nonzero(window * mask) / (np.count_nonzero(mask) or 1))

    @property
    def cover(self) -> np.ndarray:
        """How many matches lie on each cell. Where parts lie apart nobody asks, so it is painted only now."""
        while self._unpainted:
            if (key := self._unpainted.pop()) not in self._footprints:
                self._footprints[key] = _footprint(self.matches[key], self._cover)
            window, mask = self._footprints[key]
            window += mask
        return self._cover


def _bucket(coordinate: float) -> int:
    return int(coordinate // BUCKET)


def _footprint(match: Match, cover: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A window of the cover, and the match's cells in it."""
    rings = [(ring[:: 1 + (len(ring) > 60)] / COVER_CELL).astype(np.int32) for ring in match.outline.rings]
    x, y, width, height = cv2.boundingRect(rings[0])
    left, top = max(x, 0), max(y, 0)
    window = cover[top : max(y + height, 0), left : max(x + width, 0)]
    mask = np.zeros_like(window)
    return window, cv2.fillPoly(mask, rings, 1, offset=(-left, -top)) if mask.size else mask


def margin_of(match: Match) -> int:
    """How many pixels from its outline its edges may lie."""
    return round(max(abs(match.fit.bias) + min(3 * match.fit.sigma, 4), match.fit.spacing / 2) + 0.51)


@kernel
def take_edges(
    owners: np.ndarray, owner: int, pairs: Correspondences, states: np.ndarray, margin: int, edges: Edges
) -> np.ndarray:
    """Give the free edges near the inliers an owner, and return their numbers."""
    table, edge_at = edges
    (height, width), moved, count = edge_at.shape, np.empty(len(pairs) * (2 * margin + 1) ** 2, np.int64), 0
    for row in range(len(pairs)):
        if states[row] <= CORNER:
            x, y = int(pairs[row, X] + 0.5), int(pairs[row, Y] + 0.5)
            for line in range(max(y - margin, 0), min(y + margin + 1, height)):
                for column in range(max(x - margin, 0), min(x + margin + 1, width)):
                    edge = edge_at[np.uint64(line), np.uint64(column)]
                    if edge >= 0 and owners[np.uint32(edge)] == NOBODY:
                        facing = pairs[row, NX] * table[edge, NX] + pairs[row, NY] * table[edge, NY]
                        owners[np.uint32(edge)], moved[count] = owner if facing > 0 else -owner, edge
                        count += 1
    return moved[:count]


@kernel
def _owners_on_its_side(owners: np.ndarray, pairs: Correspondences, rows: np.ndarray, table: np.ndarray) -> np.ndarray:
    found, count = np.empty(len(rows), np.int64), 0
    for row in rows:
        owner = owners[int(pairs[row, EDGE])]
        found[count] = abs(owner)
        count += owner * polarity_at(pairs, row, table) > 0
    return found[:count]


class Claims:
    """What a search need not look at again: the edges of sure matches, and the poses that it has examined."""

    def __init__(self, scene: TracedScene) -> None:
        self._edge_at = scene.edges.edge_at
        self.owners = np.full(len(scene.edges.table), NOBODY, np.int32)
        self.look_at(scene)
        self._beside = np.zeros((scene.size[1] // _CELL + 1, scene.size[0] // _CELL + 1), np.uint8)
        self._tried, self._count = np.empty((64, 1 + len(_LANDMARKS)), complex), 0

    def look_at(self, scene: TracedScene) -> None:
        """Go on with another choice of salient edges."""
        self._scene, self.orientation_maps = scene, scene.orientation_maps.copy()  # of the open edges
        self._close(np.flatnonzero(self.owners))

    def add(self, match: Match) -> None:
        margin = margin_of(match)
        # The edges of a match with a flaw stay open, since another part may explain them without one.
        if sound := not _has_a_flaw(match):
            self._close(
                take_edges(self.owners, NOBODY + 1, match.correspondences, match.states, margin, self._scene.edges)
            )
        _mark(self._beside, match.correspondences, match.states, margin + 0.5, 1 + sound)

    def _close(self, edges: np.ndarray) -> None:
        set_edges(self.orientation_maps, self._scene.edges.table, edges, False, *self._edge_at.shape)

    def explained(self, points: np.ndarray, flawlessly: bool) -> np.ndarray:
        return _marks_at(self._beside, np.ascontiguousarray(points, float)) > flawlessly

    @property
    def all_explained(self) -> bool:
        """Whether too few edges are left to outline anything more."""
        return int(np.count_nonzero(self.owners[self._scene.salient.order] == NOBODY)) < FEWEST_OPEN_EDGES

    def is_new(self, view: int, pose: np.ndarray) -> bool:
        """Whether no pose like this has been examined for the view. It is remembered if so."""
        if self._count == len(self._tried):
            self._tried = np.concatenate([self._tried, self._tried])
        new = _differs_from_all(self._tried, self._count, view, pose)
        self._count += new
        return new


@kernel
def place_of(pose: np.ndarray) -> tuple[int, int, int]:
    """Roughly its size and its centre, whatever its turn."""
    size, centre = round(4 * np.log2(measure_pose(pose).radius)), apply(pose, 0.0, 0.0)
    cell = 2 ** (size / 4) / 3
    return size, round(centre.real / cell), round(centre.imag / cell)


def _has_a_flaw(match: Match) -> bool:
    if match.states[: match.ring_starts[1]].max() <= CORNER:  # with its whole rim in view, nothing hides its holes
        return not match.flawless
    return match.deviating or match.blunt


@kernel
def _mark(beside: np.ndarray, pairs: Correspondences, states: np.ndarray, margin: float, mark: int) -> None:
    height, width = beside.shape
    for row in range(len(pairs)):
        if states[row] <= CORNER:
            x, y, cells = (pairs[row, X] + 0.5) / _CELL, (pairs[row, Y] + 0.5) / _CELL, margin / _CELL
            for line in range(max(int(y - cells), 0), min(int(y + cells) + 1, height)):
                for column in range(max(int(x - cells), 0), min(int(x + cells) + 1, width)):
                    beside[line, column] = max(beside[line, column], mark)


@kernel
def _marks_at(beside: np.ndarray, points: np.ndarray) -> np.ndarray:
    answers = np.zeros(len(points), np.uint8)
    for row in range(len(points)):
        column, line = int((points[row, X] + 0.5) / _CELL), int((points[row, Y] + 0.5) / _CELL)
        if 0 <= line < beside.shape[0] and 0 <= column < beside.shape[1]:
            answers[row] = beside[line, column]
    return answers


@kernel
def _differs_from_all(tried: np.ndarray, count: int, view: int, pose: np.ndarray) -> bool:
    """Writes the view and its landmarks into row `count`, and compares them with the rows before."""
    tried[count, 0] = view
    for place, (u, v) in enumerate(_LANDMARKS):
        tried[count, place + 1] = apply(pose, u, v)
    least = (2 + 0.012 * abs(tried[count, 1] - tried[count, 2])) ** 2
    for row in range(count):
        alike = tried[row, 0] == view
        for place in range(1, tried.shape[1]):
            offset = tried[row, place] - tried[count, place]
            alike &= offset.real**2 + offset.imag**2 < least
        if alike:
            return False
    return True
