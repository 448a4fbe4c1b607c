"""A scene with what has been traced in it. Each stage is computed when first asked for, and shared."""

from functools import cached_property

import cv2
import numpy as np

from recognition.tracing.bearings import map_bearings
from recognition.tracing.curves import find_borders, find_curves
from recognition.tracing.edges import Edges, colour_planes, find_edges
from recognition.tracing.polylines import Curves
from recognition.tracing.salience import Salient, find_salient


class TracedScene:
    def __init__(self, pixels: np.ndarray) -> None:
        """`pixels` is uint8, (height, width) grey or (height, width, 3) RGB."""
        self.pixels = pixels
        self.size = (pixels.shape[1], pixels.shape[0])
        self.megapixels = self.size[0] * self.size[1] / 1e6

    def reduced(self, factor: int) -> "TracedScene":
        width, height = self.size[0] // factor, self.size[1] // factor
        whole = self.pixels[: height * factor, : width * factor]
        return TracedScene(cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA))

    @cached_property
    def planes(self) -> np.ndarray:
        return colour_planes(self.pixels)

    @cached_property
    def edges(self) -> Edges:
        return find_edges(self.planes)

    @cached_property
    def salient(self) -> Salient:
        return find_salient(self.edges, self.megapixels)

    @cached_property
    def outstanding(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """What poses are screened against: the table of edges, the map of the salient ones, and their bearings."""
        table = self.edges.table
        return table, self.salient.number_at, map_bearings(table, self.salient.order, self.size[1], self.size[0])

    @cached_property
    def curves(self) -> Curves:
        return find_curves(self.planes, self.edges, self.salient)

    @cached_property
    def borders(self) -> Curves:
        return find_borders(self.planes)
