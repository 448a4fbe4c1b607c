"""Small operations on boolean masks."""

from collections.abc import Iterator

import cv2
import numpy as np

_MARGIN = 8  # pixels around a region that are looked at with it

Window = tuple[slice, slice]


def _disc(radius: int) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))


def grown(mask: np.ndarray, radius: int) -> np.ndarray:
    return cv2.dilate(mask.view(np.uint8), _disc(radius)) > 0


def shrunk(mask: np.ndarray, radius: int) -> np.ndarray:
    return cv2.erode(mask.view(np.uint8), _disc(radius)) > 0


def opened(mask: np.ndarray, radius: int) -> np.ndarray:
    """Without whatever is too narrow to hold a disc of this radius."""
    return grown(shrunk(mask, radius), radius)


def label(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's region, numbered from 1, and for each number its left, top, width, height and area."""
    _, numbers, facts, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
    return numbers, facts


def regions(mask: np.ndarray, least_area: float) -> Iterator[tuple[Window, np.ndarray]]:
    """A window on each region, and the region's mask within it."""
    numbers, facts = label(mask)
    for number, (x, y, width, height, area) in enumerate(facts[1:], 1):
        if area >= least_area:
            window = np.s_[max(y - _MARGIN, 0) : y + height + _MARGIN, max(x - _MARGIN, 0) : x + width + _MARGIN]
            yield window, numbers[window] == number


def reaching(mask: np.ndarray, seeds: np.ndarray, least: float = 1) -> np.ndarray:
    """The regions of the mask that hold at least so many seed pixels."""
    numbers, facts = label(mask)
    return (np.bincount(numbers[seeds & mask], minlength=len(facts)) >= max(least, 1))[numbers]


def frame_band(shape: tuple[int, ...], width: int) -> np.ndarray:
    band = np.ones(shape[:2], bool)
    band[width:-width, width:-width] = False
    return band


def filled(mask: np.ndarray) -> np.ndarray:
    """With its holes filled."""
    return ~reaching(~mask, frame_band(mask.shape, 1))


def hull(spot: np.ndarray) -> np.ndarray:
    corners = cv2.convexHull(cv2.findNonZero(spot.view(np.uint8)))
    return cv2.fillConvexPoly(np.zeros(spot.shape, np.uint8), corners, 1) > 0


def distances(mask: np.ndarray) -> np.ndarray:
    """How far each pixel is from the mask."""
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3)


def largest(mask: np.ndarray) -> np.ndarray:
    """The largest region alone."""
    numbers, facts = label(mask)
    return numbers == 1 + facts[1:, 4].argmax() if len(facts) > 1 else mask


def box_of(mask: np.ndarray) -> np.ndarray:
    """The top left and bottom right pixel (2, 2)."""
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    return np.array([[x, y], [x + width - 1, y + height - 1]])


def innermost(mask: np.ndarray) -> np.ndarray:
    """The pixel (x, y) that lies deepest within the mask."""
    return np.array(cv2.minMaxLoc(distances(np.pad(~mask, 1, constant_values=True)))[3]) - 1


def share(mask: np.ndarray, within: np.ndarray) -> float:
    """How much of the mask lies within the other."""
    return int(np.count_nonzero(mask & within)) / max(int(np.count_nonzero(mask)), 1)


def iou(one: np.ndarray, other: np.ndarray) -> float:
    return share(one | other, one & other)


def count(mask: np.ndarray) -> int:
    return len(label(mask)[1]) - 1


def core(mask: np.ndarray, margin: int) -> np.ndarray:
    """Without a margin, except that the middle of whatever is narrow stays."""
    depth = distances(~mask)
    return mask & (depth >= np.minimum(margin + 1, 0.6 * cv2.dilate(depth, _disc(margin + 1))))
