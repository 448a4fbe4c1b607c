"""The borders of evenly coloured regions: a second source of curves, for where edges lead astray.

Lines of a pattern that run into a part make its edge wander off, but hardly change the region that it fills.
"""

import cv2
import numpy as np

from recognition.compiled.kernels import kernel
from recognition.tracing.edges import CHROMA_WEIGHT

REDUCTION = 2
SMALLEST_AREA = 200  # reduced pixels
REGIONS_PER_MEGAPIXEL = 40
SEED_SPACING = 5
# A region's colour may drift this much of the way to each new pixel's, which follows shading but not a blurred edge.
DRIFT = 0.04
_SQUARE = np.ones((3, 3), np.uint8)
_SMOOTHING = np.array([1, 4, 6, 4, 1]) / 16


def reduced_colours(channels: np.ndarray, reduction: int = REDUCTION) -> np.ndarray:
    """(height, width, 3) at the size at which regions are grown."""
    size = max(channels.shape[2] // reduction, 1), max(channels.shape[1] // reduction, 1)
    whole = channels[:, : size[1] * reduction, : size[0] * reduction]
    small = [cv2.resize(channel, size, interpolation=cv2.INTER_AREA) for channel in whole]
    return cv2.merge(small + [np.zeros_like(small[0])] * (3 - len(small)))


def region_borders(colours: np.ndarray, tolerance: float) -> list[np.ndarray]:
    """Closed polylines in the full image's pixels. A region holds the colours within `tolerance` of its own."""
    labels, regions = grow_regions(colours, tolerance)
    most = int(REGIONS_PER_MEGAPIXEL * max(labels.size * REDUCTION**2 / 1e6, 1))
    borders = []
    for label, _, left, top, right, bottom in regions[np.argsort(-regions[:, 1], kind="stable")[:most]].tolist():
        left, top = max(left - 2, 0), max(top - 2, 0)
        mask = (labels[top : bottom + 3, left : right + 3] == label).view(np.uint8)
        # Opening cuts off leaks along thin lines; one more dilation gives back the blurred rim.
        mask = cv2.dilate(cv2.erode(mask, _SQUARE), _SQUARE, iterations=2)
        for contour in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE, offset=(left, top))[0]:
            if len(contour) ** 2 > 8 * SMALLEST_AREA:
                borders.append(_smoothed(contour.reshape(-1, 2)))
    return borders


@kernel
def _smoothed(contour: np.ndarray) -> np.ndarray:
    points = np.full((len(contour), 2), (REDUCTION - 1) / 2)
    for row in range(len(contour)):
        for tap in range(len(_SMOOTHING)):
            for axis in range(2):
                points[row, axis] += REDUCTION * _SMOOTHING[tap] * contour[row - tap, axis]
    return points


@kernel
def grow_regions(colours: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's label (0 for none), and a row for each large region: label, area, left, top, right, bottom."""
    height, width = colours.shape[:2]
    labels, regions = np.zeros((height, width), np.int32), np.empty((height * width // SMALLEST_AREA + 1, 6), np.int64)
    labels[0], labels[-1], labels[:, 0], labels[:, -1] = -1, -1, -1, -1
    flat_labels, pixels = labels.ravel(), colours.reshape(-1, 3)
    queue, expected = np.empty(height * width, np.int32), np.empty((height * width, 3), np.float32)
    limit, chroma, drift = np.float32(tolerance**2), np.float32(CHROMA_WEIGHT**2), np.float32(DRIFT)
    label = count = 0
    for y in range(2, height - 2, SEED_SPACING):
        for x in range(2, width - 2, SEED_SPACING):
            if labels[y, x] or not _is_flat(colours, x, y, tolerance):
                continue
            label, done, area = label + 1, 0, 1
            labels[y, x], queue[0] = label, y * width + x
            for channel in range(3):
                expected[0, channel] = colours[y, x, channel]
            while done < area:
                here, a, b, c = queue[done], expected[done, 0], expected[done, 1], expected[done, 2]
                done += 1
                for step in (-1, 1, -width, width):
                    there = np.uint64(here + step)
                    if flat_labels[there]:
                        continue
                    da, db, dc = pixels[there, 0] - a, pixels[there, 1] - b, pixels[there, 2] - c
                    if da * da + chroma * (db * db + dc * dc) < limit:
                        flat_labels[there], queue[area] = label, there
                        expected[area, 0], expected[area, 1] = a + drift * da, b + drift * db
                        expected[area, 2] = c + drift * dc
                        area += 1
            if area >= SMALLEST_AREA:
                columns = queue[:area] % np.int32(width)
                top, bottom = queue[:area].min() // width, queue[:area].max() // width
                for place, value in enumerate((label, area, columns.min() + 0, top, columns.max() + 0, bottom)):
                    regions[count, place] = value
                count += 1
    return labels, regions[:count]


@kernel
def _is_flat(colours: np.ndarray, x: int, y: int, tolerance: float) -> bool:
    for row in range(y - 2, y + 3, 2):
        for column in range(x - 2, x + 3, 2):
            if abs(np.float32(colours[row, column, 0]) - colours[y, x, 0]) > 0.6 * tolerance:
                return False
    return True
