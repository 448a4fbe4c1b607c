"""The outline of a part, with its holes, from a silhouette or a photo on a plain ground."""

import cv2
import numpy as np
import shapely

from recognition.errors import InputError
from recognition.outlines import Outline
from recognition.tracing.borders import MARGIN, follow_border, simplify_ring, smooth_ring

_MIN_CONTRAST = 12  # grey levels
_MIN_PART_AREA = 64  # pixels
_MIN_HOLE_AREA = 4
_MIN_HOLE_SHARE = 2e-5  # of the part's area: anything smaller is dust
_TOLERANCE = 0.03  # pixels


def trace_silhouette(pixels: np.ndarray) -> Outline:
    """The largest object in a grey or RGB image, lighter or darker than its ground."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels
    coverage = two_tone_coverage(grey)
    outlines = trace_coverage(_photo_coverage(grey) if coverage is None else coverage)
    if not outlines:
        raise InputError("no part stands out from the ground; photograph it on a plain ground of another colour")
    return outlines[0]


def frame_of(image: np.ndarray) -> np.ndarray:
    """The outermost pixels."""
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def two_tone_coverage(grey: np.ndarray) -> np.ndarray | None:
    """How much of each pixel is part (0 to 255), if the image has just two flat tones and the edges between them."""
    counts = cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel()
    ground = int(np.bincount(frame_of(grey)).argmax())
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


def _photo_coverage(grey: np.ndarray) -> np.ndarray:
    """Threshold, then put each edge half-way between the tones on its two sides."""
    level, _ = cv2.threshold(grey, 0, 255, cv2.THRESH_OTSU)
    if np.median(frame_of(grey)) > level:
        grey, level = ~grey, 254 - level
    mask = (grey > level).astype(np.uint8)
    if not mask.any() or mask.all():
        return np.zeros_like(grey)
    ground, part = np.median(frame_of(grey)), np.median(grey[mask > 0])
    if part - ground < _MIN_CONTRAST:
        return np.zeros_like(grey)
    contours, tree = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    gaps = [contour for contour, links in zip(contours, tree[0], strict=True) if links[3] >= 0]
    depths = []
    for gap in gaps:
        x, y, width, height = cv2.boundingRect(gap)
        inside = np.zeros((height, width), np.uint8)
        cv2.fillPoly(inside, [gap], 1, offset=(-x, -y))
        tones = np.quantile(grey[y : y + height, x : x + width][inside > 0], [0.15, 0.7])
        depths.append(np.abs(tones - ground) / (part - ground))
    # Through a hole one sees the ground. Where most gaps show something else, the part is printed.
    printed = bool(depths) and np.median(depths, axis=0)[0] > 0.35
    for gap, depth in zip(gaps, depths, strict=True):
        if depth.max() > 0.15 if printed else depth[0] > 0.35:
            cv2.fillPoly(mask, [gap], 1)
    window = np.ones((7, 7), np.uint8)
    low, high = cv2.erode(grey, window), cv2.dilate(grey, window)
    band = cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return np.where(band, cv2.divide(grey - low, high - low, scale=255), 255 * mask)


def trace_coverage(coverage: np.ndarray, least_share: float = 1.0) -> list[Outline]:
    """The regions of a coverage map (0 to 255) with at least this share of the largest one's area, largest first."""
    coverage = cv2.copyMakeBorder(coverage, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_CONSTANT)
    _, mask = cv2.threshold(coverage, 127, 255, cv2.THRESH_BINARY)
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

    outlines = []
    for number in np.argsort(-areas, kind="stable"):
        if areas[number] < max(_MIN_PART_AREA, least_share * areas.max()):
            break
        if parents[number] < 0:
            is_hole = (parents == number) & (areas > max(_MIN_HOLE_AREA, _MIN_HOLE_SHARE * areas[number]))
            outlines.append(valid_outline([ring(number), *map(ring, np.flatnonzero(is_hole).tolist())]))
    return outlines


def valid_outline(rings: list[np.ndarray]) -> Outline:
    """Smoothing can make rings cross at a narrow neck; then the largest piece is kept."""
    outline = Outline(tuple(ring for ring in rings if len(ring) >= 3))
    if outline.polygon.is_valid:
        return outline
    pieces = shapely.get_parts(shapely.make_valid(outline.polygon, method="structure", keep_collapsed=False))
    return Outline.from_polygon(max(pieces, key=lambda piece: piece.area))
