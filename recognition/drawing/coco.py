"""An outline as a COCO annotation's shape."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely


def coco_shape(rings: Sequence[Any], size: tuple[int, int]) -> dict[str, Any] | None:
    """`segmentation`, `bbox` and `area` of what lies within an image of this width and height; None if nothing does."""
    outer, *holes = (np.asarray(ring, float) + 0.5 for ring in rings)  # COCO's whole numbers are pixels' corners
    shape = shapely.make_valid(shapely.Polygon(outer, holes), method="structure", keep_collapsed=False)
    pieces = [piece for piece in shapely.get_parts(shape & shapely.box(0, 0, *size)) if piece.area > 0]
    if not pieces:
        return None
    left, top, right, bottom = shapely.total_bounds(pieces).tolist()
    return {
        "segmentation": [np.round(_one_ring(piece), 2).ravel().tolist() for piece in pieces],
        "bbox": [round(value, 2) for value in (left, top, right - left, bottom - top)],
        "area": round(sum(piece.area for piece in pieces), 2),
    }


def _one_ring(piece: shapely.Polygon) -> np.ndarray:
    """COCO's polygons have no holes, so each hole is joined to the outer ring by a slit of no width."""
    outer, *holes = (shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.orient_polygons(piece)))
    joints = [int(np.square(outer - hole[0]).sum(1).argmin()) for hole in holes]
    runs, start = [], 0
    for joint, hole in sorted(zip(joints, holes, strict=True), key=lambda pair: pair[0]):
        runs += [outer[start : joint + 1], hole]
        start = joint
    return np.concatenate([*runs, outer[start:-1]])
