"""A picture of the edges that a search starts from, to lay over the scene."""

import numpy as np
from PIL import Image

from recognition.tracing.scenes import TracedScene

STRENGTHS = (3, 8)  # grey levels per pixel; stronger edges are drawn more opaque
_OPACITIES = bytes([0, 90, 170, 255])
_WHITE = (255, 255, 255)


def edge_map(pixels: np.ndarray, longest_side: int) -> Image.Image:
    """White on clear, and no larger than `longest_side`."""
    edges, scale = TracedScene(pixels).edges, min(longest_side / max(pixels.shape[:2]), 1)
    height, width = (max(round(side * scale), 1) for side in pixels.shape[:2])
    columns, rows = ((edges.points + 0.5) * scale).astype(int).clip(0, [width - 1, height - 1]).T
    levels = np.zeros((height, width), np.uint8)
    np.maximum.at(levels, (rows, columns), 1 + np.digitize(edges.strength, STRENGTHS).astype(np.uint8))
    picture = Image.fromarray(levels)
    picture.putpalette(_WHITE * len(_OPACITIES))
    picture.info["transparency"] = _OPACITIES
    return picture
