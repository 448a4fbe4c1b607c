"""The sub-pixel outlines, with their holes, of the shapes in a silhouette."""

import cv2
import numpy as np

from recognition.compiled.kernels import kernel
from recognition.errors import InputError
from recognition.geometry.outlines import Outline
from recognition.geometry.places import as_outline
from recognition.geometry.rings import simplify_ring, smooth_ring

_MIN_CONTRAST = 12  # grey levels
_MIN_PART_AREA = 64  # pixels
_MIN_HOLE_AREA = 4
_MIN_HOLE_SHARE = 2e-5  # of the part's area: anything smaller is dust
_MOST_HOLES = 20_000
_TOLERANCE = 0.03  # pixels
MARGIN = 2  # empty pixels that a coverage map needs on each side
# A pixel this close to empty or full (of 255) lies clear of the edge.
_CLEAR = 4


def trace_silhouette(pixels: np.ndarray) -> Outline:
    """The largest shape in an image of two flat tones. Photos are for `reading.pictures`."""
    coverage = two_tone_coverage(pixels)
    if coverage is None or not (outlines := trace_coverage(coverage)):
        raise InputError("the image is not a silhouette; use one flat tone for the part and another for the ground")
    return outlines[0]


def two_tone_coverage(pixels: np.ndarray) -> np.ndarray | None:
    """How much of each pixel is part (0 to 255), if the image has just two flat tones and the edges between them."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels
    counts = cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel()
    frame = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    ground = int(np.sort(frame)[len(frame) // 2])
    far = np.abs(np.arange(256) - ground)
    part = int(np.where(far >= _MIN_CONTRAST, counts, 0).argmax())
    if far[part] < _MIN_CONTRAST or not counts[part]:
        return None
    shares = (np.arange(256) - ground) / (part - ground)
    if counts[np.abs(shares - 1) < 0.02].sum() < 0.6 * counts[shares > 0.5].sum():
        return None
    if counts[np.abs(shares) < 0.02].sum() < 0.8 * counts[shares < 0.5].sum():
        return None
    return cv2.LUT(grey, np.rint(255 * shares.clip(0, 1)).astype(np.uint8))


def trace_coverage(coverage: np.ndarray, least_share: float = 1.0, most: int = 1) -> list[Outline]:
    """The regions of a coverage map (0 to 255) with at least this share of the largest one's area, largest first."""
    coverage = cv2.copyMakeBorder(coverage, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_CONSTANT)
    _, mask = cv2.threshold(coverage, 127, 255, cv2.THRESH_BINARY)
    # OpenCV takes time by the square of the number of holes. Only a large image can have enough to matter.
    if mask.size > 25 * _MOST_HOLES and cv2.connectedComponents(255 - mask, connectivity=4)[0] > _MOST_HOLES:
        raise InputError(f"the image has over {_MOST_HOLES:,} specks or holes; save it without dithering")
    contours, tree = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    if not contours:
        return []
    stepped = not cv2.norm(coverage, mask, cv2.NORM_INF) > 32
    areas, parents = np.array([cv2.contourArea(contour) for contour in contours]), tree[0, :, 3]

    def ring(number: int) -> np.ndarray:
        # OpenCV starts an outer contour right of an outer pixel, and a hole's contour left of one.
        x, y = contours[number][0, 0].tolist()
        points = follow_border(coverage, x, y, -1 if parents[number] < 0 else 1, 4 * len(contours[number]) + 4)
        if stepped:
            points = smooth_ring(points, min(3.0, len(points) / 16), leash=0.6)
        return simplify_ring(points, 3 * _TOLERANCE if stepped else _TOLERANCE) - MARGIN

    outlines: list[Outline] = []
    for number in np.argsort(-areas, kind="stable"):
        if areas[number] < max(_MIN_PART_AREA, least_share * areas.max()) or len(outlines) == most:
            break
        if parents[number] < 0:
            is_hole = (parents == number) & (areas > max(_MIN_HOLE_AREA, _MIN_HOLE_SHARE * areas[number]))
            outlines.append(valid_outline([ring(number), *map(ring, np.flatnonzero(is_hole).tolist())]))
    return outlines


def valid_outline(rings: list[np.ndarray]) -> Outline:
    """Smoothing can make rings cross at a narrow neck; then the largest piece is kept."""
    outline = Outline(tuple(ring for ring in rings if len(ring) >= 3))
    return outline if outline.polygon.is_valid else as_outline(outline.rings)


@kernel
def _crossing(coverage: np.ndarray, x: int, y: int, dx: int, dy: int) -> float:
    """How far from an inner pixel towards its outer neighbour (x + dx, y + dy) the edge lies."""
    inner, outer = float(coverage[y, x]), float(coverage[y + dy, x + dx])
    behind, beyond = float(coverage[y - dy, x - dx]), float(coverage[y + 2 * dy, x + 2 * dx])
    if behind >= 255 - _CLEAR and beyond <= _CLEAR:
        # Across a sharp edge the covered area gives the place exactly; interpolation would be off by up to 0.09 px.
        return (inner + outer + behind + beyond) / 255 - 1.5
    return min(max((inner - 127.5) / max(inner - outer, 1.0), 0.0), 1.0)


@kernel
def follow_border(coverage: np.ndarray, x: int, y: int, dx: int, capacity: int) -> np.ndarray:
    """Points (n, 2) round the border that passes between the inner pixel (x, y) and the outer one (x + dx, y)."""
    points = np.empty((capacity, 2))
    count, dy = 0, 0
    start = (x, y, dx, dy)
    while count < capacity:
        along_x, along_y = -dy, dx
        across = float(coverage[y, x]) - float(coverage[y + dy, x + dx])
        sideways = 0.0
        for step in range(2):
            sideways += float(coverage[y + step * dy + along_y, x + step * dx + along_x])
            sideways -= float(coverage[y + step * dy - along_y, x + step * dx - along_x])
        # A crossing that grazes the edge is inexact, and the crossings at right angles to it are near.
        if abs(sideways) <= 2.6 * across or count == 0:
            share = _crossing(coverage, x, y, dx, dy)
            points[count, 0], points[count, 1] = x + share * dx, y + share * dy
            count += 1
        if coverage[y + dy + along_y, x + dx + along_x] > 127:
            x, y, dx, dy = x + dx + along_x, y + dy + along_y, -along_x, -along_y
        elif coverage[y + along_y, x + along_x] > 127:
            x, y = x + along_x, y + along_y
        else:
            dx, dy = along_x, along_y
        if (x, y, dx, dy) == start:
            break
    return points[:count]
