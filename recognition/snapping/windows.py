"""The scene around one point, at full size and halved again and again."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from recognition.geometry.places import Rings
from recognition.geometry.transforms import project, similarity
from recognition.tracing.scenes import TracedScene

HALF_SIDE = 400  # it holds any part of up to twice the largest radius that is fitted


@dataclass(frozen=True)
class Window:
    scene: TracedScene
    from_scene: np.ndarray
    taken: Sequence[Rings]

    @cached_property
    def free_edges(self) -> tuple[np.ndarray, np.ndarray]:
        """The points, in the whole scene's pixels, and normals of edges that no other part owns. Strongest first."""
        edges, owned = self.scene.edges, np.zeros(self.scene.pixels.shape[:2], np.uint8)
        rings = [project(self.from_scene, np.asarray(ring, float)) for outline in self.taken for ring in outline]
        cv2.polylines(owned, [np.rint(ring).astype(np.int32) for ring in rings], True, 1, 2)
        columns, rows = np.rint(edges.points).astype(int).clip(0, np.subtract(self.scene.size, 1)).T
        free = np.flatnonzero(owned[rows, columns] == 0)
        free = free[np.argsort(-edges.strength[free], kind="stable")]
        return project(np.linalg.inv(self.from_scene), edges.points[free]), edges.normals[free]


class Windows:
    def __init__(
        self, pixels: np.ndarray, size: tuple[int, int], point: tuple[float, float], taken: Sequence[Rings]
    ) -> None:
        self.point, self._taken = np.array(point, float), taken
        self._halvings, self._scales = [pixels], np.divide(pixels.shape[1::-1], size)
        self._windows: dict[int, Window] = {}

    def showing(self, radius: float, least_radius: float) -> Window:
        """The coarsest one in which a part of this radius still has the least."""
        coarsest = int(math.log2(max(min(self._halvings[0].shape[:2]) / 16, 1)))
        level = min(int(math.log2(max(radius * self._scales[0] / least_radius, 1))), coarsest)
        if level not in self._windows:
            self._windows[level] = self._window(level)
        return self._windows[level]

    def _window(self, level: int) -> Window:
        while len(self._halvings) <= level:
            self._halvings.append(TracedScene(self._halvings[-1]).reduced(2).pixels)
        pixels, (across, down) = self._halvings[level], self._scales * 0.5**level
        reduction = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])
        middle = project(reduction, self.point).clip(0, pixels.shape[1::-1]).astype(int)
        (left, top), (right, bottom) = np.maximum(middle - HALF_SIDE, 0), middle + HALF_SIDE
        scene = TracedScene(np.ascontiguousarray(pixels[top:bottom, left:right]))
        return Window(scene, similarity(shift=(-left, -top)) @ reduction, self._taken)
