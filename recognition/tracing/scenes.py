"""A scene with what has been traced in it. Each stage is computed when first asked for, and shared."""

from functools import cached_property

import numpy as np

from recognition.tracing.curves import Curves, find_curves
from recognition.tracing.edges import Edges, colour_planes, find_edges


class TracedScene:
    def __init__(self, pixels: np.ndarray) -> None:
        """`pixels` is uint8, (height, width) grey or (height, width, 3) RGB."""
        self.pixels = pixels
        self.size = (pixels.shape[1], pixels.shape[0])

    @cached_property
    def planes(self) -> np.ndarray:
        return colour_planes(self.pixels)

    @cached_property
    def edges(self) -> Edges:
        return find_edges(self.planes)

    @cached_property
    def curves(self) -> Curves:
        return find_curves(self.planes, self.edges)
