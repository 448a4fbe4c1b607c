"""How thick a part is, from the picture. Only its share of the camera's height shows, so that serves for either."""

import numpy as np

from recognition.geometry.scales import Scale
from recognition.measuring.inspection.gauging import FIT_POINTS, Gauge
from recognition.measuring.inspection.walls import Tops, Walls

HEIGHTS = np.geomspace(0.002, 0.04, 90)  # shares of the camera's height
RESOLVED = 2.0  # sigmas of an edge across a wall, from which its top and foot show apart
NEAR = 0.6  # pixels
FACING = 0.4  # the cosine of a wall's normal with the way that it sinks
SEEN, FEWEST_WALLS = 0.6, 12  # the share of the walls that show both edges, beyond that of the far side


def height_of_walls(gauge: Gauge, scale: Scale, search_radius: float) -> float | None:
    """In mm, if most edges that face the camera are double, as widely as one height makes them, and the others not."""
    assert scale.camera and gauge.face
    track, heights = gauge.track(FIT_POINTS // 2), HEIGHTS * scale.camera[2]
    sinking = (scale.to_scene(scale.to_mm(track.points, heights[-1])) - track.points) / heights[-1]
    widths, length = (sinking * track.normals).sum(1), np.linalg.norm(sinking, axis=1)
    reach = min(search_radius + length.max() * heights[-1], gauge.radius / 4)
    edges = Walls.read(gauge.pixels, track.points, track.points, track.normals, reach, gauge.step, gauge.edge_sigma)
    peaks = edges.peaks(Tops(np.zeros((1, 1)), 1), edges.least_slope(), gauge.face.at(track.points), np.inf)
    # The gauge lies on the top or on the foot.
    own = np.where(peaks.odds > 0, np.abs(peaks.offsets), np.inf).argmin(1)[:, None]
    offsets = np.where(peaks.odds > 0, peaks.offsets - np.take_along_axis(peaks.offsets, own, 1), np.inf)
    apart = np.abs(widths) * heights[:, None]
    misses = np.abs(np.abs(offsets) - apart[..., None]).min(2)
    wide = (apart > RESOLVED * gauge.edge_sigma) & (np.abs(widths) > FACING * length)
    near, far = (
        (np.maximum(1 - (misses / (2 * NEAR)) ** 2, 0) * some).sum(1) / np.maximum(some.sum(1), FEWEST_WALLS)
        for some in (wide & (widths > 0), wide & (widths < 0))
    )
    best = int((near - far).argmax())
    return float(heights[best]) if near[best] - far[best] > SEEN else None
