"""A scene's curves cut into fragments, as the camera saw them or with its slant undone."""

import numpy as np

from recognition.fragments.constellations import find_spots
from recognition.fragments.cutting import BEGIN, END, cut_fragments
from recognition.fragments.landmarks import find_corners
from recognition.fragments.sweeps import sweep
from recognition.tracing.curves import Curves
from recognition.tracing.scenes import TracedScene
from recognition.tracing.sides import clarity, sum_sides
from recognition.transforms import project

STEP = 1.5  # pixels; the lengths below count steps
WINDOWS = 2.0 * 2 ** np.arange(8)
CORNER_WINDOW = 4.0
SHORTEST, AMPLE_LENGTH = 24, 200
SWEEP_LENGTHS, SWEEP_STRIDE = 50 * 1.4 ** np.arange(10), 0.15
FAR = 10_000  # pixels; points near the table's horizon are held back to this
_PROBES = np.linspace(0.1, 0.9, 5)


class Reading:
    def __init__(self, scene: TracedScene, curves: Curves, table_from_scene: np.ndarray | None = None) -> None:
        self.scene_from_table = None if table_from_scene is None else np.linalg.inv(table_from_scene)
        self._closed = curves.closed
        points = curves.points if table_from_scene is None else project(table_from_scene, curves.points).clip(-FAR, FAR)
        self._points, self._starts = points, curves.starts
        self.sums, self._extents, self.fragments = cut_fragments(
            points, curves.starts, curves.closed, STEP, WINDOWS, SHORTEST
        )
        samples = np.diff(self.sums).view(float).reshape(-1, 2)
        self._samples = samples if self.scene_from_table is None else project(self.scene_from_table, samples)
        self._sides = sum_sides(scene.planes, self._samples)

    @property
    def rectified(self) -> bool:
        return self.scene_from_table is not None

    def sweeps(self) -> np.ndarray:
        return sweep(self.sums, self._extents, self._closed, SWEEP_LENGTHS, SWEEP_STRIDE)

    def corners(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Corners as landmarks, where each lies in the scene, and roughly the log odds that it is a part's."""
        corners, measures = find_corners(self.sums, self._extents, self._closed, CORNER_WINDOW)
        rows, reach = measures[:, 0].astype(int), int(3 * CORNER_WINDOW)
        odds = clarity(self._sides, np.maximum(rows - reach, 0), np.minimum(rows + reach, len(self._samples)))
        return corners, self._samples[rows], odds + 2 * np.log(measures[:, 1])

    def spots(self) -> np.ndarray:
        return find_spots(self._points, self._starts, self._closed, STEP)

    def promise(self, fragments: np.ndarray) -> np.ndarray:
        """Roughly the log odds that each fragment lies on a part."""
        begins, ends = fragments[:, BEGIN].astype(int), fragments[:, END].astype(int)
        return clarity(self._sides, begins, ends) + 1.5 * np.log(np.minimum(ends - begins, AMPLE_LENGTH))

    def probes(self, fragments: np.ndarray) -> np.ndarray:
        """A few scene points along each fragment: (n, 5, 2)."""
        begins, ends = fragments[:, BEGIN, None], fragments[:, END, None]
        return self._samples.take((begins + (ends - begins) * _PROBES).astype(int), axis=0)
