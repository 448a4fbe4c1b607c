"""What was left out or guessed at, in words for the warnings and as lines for the preview."""

from collections.abc import Iterable

import numpy as np
import shapely


class Doubts:
    def __init__(self, warnings: Iterable[str] = ()) -> None:
        self.warnings = list(warnings)
        self.lines: list[np.ndarray] = []

    def add(self, warning: str, shapes: Iterable[shapely.Geometry]) -> None:
        """Nothing is added without shapes. "{}" in the warning stands for the place of the first."""
        if not (found := list(shapes)):
            return
        left, low, right, high = found[0].bounds
        place = f"near ({(left + right) / 2 + 0:.4g}, {(low + high) / 2 + 0:.4g})"
        self.warnings.append(warning.replace("{}", place + f" and {len(found) - 1:,} more" * (len(found) > 1), 1))
        for shape in shapely.get_parts(found):
            lines = shapely.get_rings(shape) if isinstance(shape, shapely.Polygon) else [shape]
            self.lines += [shapely.get_coordinates(line) for line in lines]
