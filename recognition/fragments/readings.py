"""A scene's curves cut into fragments, as the camera saw them or with its slant undone."""

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.fragments.constellations import find_arcs, find_spots
from recognition.fragments.cutting import FRAGMENT, cut_fragments, samples_of, sweep
from recognition.fragments.landmarks import find_corners, side_probes, spots_as_landmarks
from recognition.geometry.transforms import project
from recognition.tracing.polylines import Curves
from recognition.tracing.scenes import TracedScene
from recognition.tracing.sides import clarity, sum_sides

STEP = 1.5  # pixels; the lengths below count steps
WINDOWS = 2.0 * 2 ** np.arange(8)
CORNER_WINDOW = 4.0
SHORTEST, AMPLE_LENGTH = 24.0, 200
SWEEP_LENGTHS, SWEEP_STRIDE = 50 * 1.4 ** np.arange(10), 0.15
FAR = 10_000  # pixels; points near the table's horizon are held back to this
PROBES = 5
SAME_PLACE = 6.0  # pixels. Most edges lie on several curves, which give the same fragments and corners
_SLOTS = 2**15


class Reading:
    def __init__(self, scene: TracedScene, curves: Curves, table_from_scene: np.ndarray | None = None) -> None:
        self.scene_from_table = None if table_from_scene is None else np.linalg.inv(table_from_scene)
        self._closed = curves.closed
        points = curves.points if table_from_scene is None else project(table_from_scene, curves.points).clip(-FAR, FAR)
        self._points, self._starts = points, curves.starts
        self.sums, self._extents, self.fragments = cut_fragments(
            points, curves.starts, curves.closed, STEP, WINDOWS, SHORTEST
        )
        self._flat = samples_of(self.sums)
        self._samples = self.in_scene(self._flat)
        self._sides = sum_sides(scene.channels, self._samples)

    @property
    def rectified(self) -> bool:
        return self.scene_from_table is not None

    def in_scene(self, points: np.ndarray) -> np.ndarray:
        return points if self.scene_from_table is None else project(self.scene_from_table, points)

    def sweeps(self) -> np.ndarray:
        return sweep(self.sums, self._extents, self._closed, SWEEP_LENGTHS, SWEEP_STRIDE)

    def landmarks(self, most: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The likeliest corners, holes and arcs: each with a scene point on either side, and roughly its log odds."""
        corners = find_corners(self.sums, self._extents, self._closed, CORNER_WINDOW)
        chosen, odds = _likeliest_corners(corners, self._sides, most)
        holes = find_spots(self._points, self._starts, self._closed, STEP)
        arcs = find_arcs(self._flat, self._extents, self._closed, STEP)
        spots = spots_as_landmarks(np.concatenate([holes[distinct_places(holes["centre"].copy(), most // 3)], arcs]))
        landmarks = np.concatenate([corners[chosen], spots[distinct_places(spots["place"].copy(), 2 * most // 3)]])
        odds = np.concatenate([odds, np.full(len(landmarks) - len(odds), odds[len(odds) // 8] if len(odds) else 0)])
        return landmarks, self.in_scene(side_probes(landmarks)), odds

    def ranked(self, fragments: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The likeliest distinct fragments, roughly the log odds that each is a part's, and scene points along it."""
        odds = _promise(self._sides, fragments)
        return _distinct(fragments, odds, np.argsort(-odds), self._samples, most)


@kernel
def _promise(sides: np.ndarray, fragments: np.ndarray) -> np.ndarray:
    odds = np.empty(len(fragments))
    for row in range(len(fragments)):
        begin, end = int(fragments[row].begin), int(fragments[row].end)
        odds[row] = clarity(sides, begin, end) + 1.5 * np.log(min(end - begin, AMPLE_LENGTH))
    return odds


@kernel
def _cell(x: float, y: float) -> int:
    return int((x + FAR) / SAME_PLACE) * 92_821 + int((y + FAR) / SAME_PLACE) * 7_919_111


@kernel
def _distinct(
    fragments: np.ndarray, odds: np.ndarray, order: np.ndarray, samples: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    seen, capacity, count = np.zeros(_SLOTS, np.uint16), min(most, len(order)), 0
    kept, kept_odds, probes = np.empty(capacity, FRAGMENT), np.empty(capacity), np.empty((capacity, PROBES, 2))
    for row in order:
        if count == capacity:
            break
        begin, end = fragments[row].begin, fragments[row].end
        first, last = _cell(samples[int(begin), 0], samples[int(begin), 1]), _cell(*_at(samples, end))
        key = first * last % 1_000_000_007 * 31 + first + last + int((end - begin) / SAME_PLACE) * 104_729
        if seen[key % _SLOTS] == key // _SLOTS % 65_535 + 1:
            continue
        seen[key % _SLOTS], kept_odds[count] = key // _SLOTS % 65_535 + 1, odds[row]
        kept[count] = fragments[row]
        for probe in range(PROBES):
            position = begin + (end - begin) * (probe + 0.5) / PROBES
            probes[count, probe, 0], probes[count, probe, 1] = _at(samples, position)
        count += 1
    return kept[:count], kept_odds[:count], probes[:count]


@kernel
def _at(samples: np.ndarray, position: float) -> tuple[float, float]:
    return samples[int(position), 0], samples[int(position), 1]


@kernel
def _likeliest_corners(corners: np.ndarray, sides: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    odds, arm = np.empty(len(corners)), int(3 * CORNER_WINDOW)
    for row in range(len(corners)):
        position = int(corners[row].position)
        odds[row] = clarity(sides, max(position - arm, 0), position + arm) + 2 * np.log(corners[row].straight)
    order = np.argsort(-odds)
    chosen = order[distinct_places(corners["place"][order], most)]
    return chosen, odds[chosen]


@kernel
def distinct_places(places: np.ndarray, most: int) -> np.ndarray:
    """The rows of the first `most` complex points that have no earlier one beside them."""
    kept, count = np.empty(most, np.int64), 0
    for row in range(len(places)):
        new = count < most
        for other in range(count if new else 0):
            offset = places[row] - places[kept[other]]
            new &= offset.real**2 + offset.imag**2 > SAME_PLACE**2
        if new:
            kept[count] = row
            count += 1
    return kept[:count]
