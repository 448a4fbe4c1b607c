"""Where a frame shows something that has not been searched: ground that has come into view, or has changed."""

import cv2
import numpy as np

from recognition.tracking.flow import Thumbnail

CELL = 8  # pixels of a thumbnail
SLACK = np.ones((5, 5), np.uint8)  # by which the flow may have misplaced a pixel
LEAST_CHANGE, CHANGE_IN_CONTRAST = 5, 0.3  # grey levels, and a share of their standard deviation in the frame
CHANGED_SHARE = 0.08  # of a cell's pixels


def novel_cells(searched: Thumbnail, now: Thumbnail, motion: np.ndarray) -> np.ndarray:
    """A mask over the frame, in which a cell is `CELL * now.factor` pixels wide."""
    size, warp = now.grey.shape[::-1], now.from_frame @ motion @ now.to_frame
    former = cv2.warpPerspective(searched.grey, warp, size, borderMode=cv2.BORDER_REPLICATE)
    known = cv2.warpPerspective(np.full_like(searched.grey, 255), warp, size, flags=cv2.INTER_NEAREST)
    # A camera's automatic exposure changes all pixels alike.
    former = cv2.convertScaleAbs(former, alpha=(cv2.mean(now.grey, known)[0] + 1) / (cv2.mean(former, known)[0] + 1))
    change = cv2.max(_beyond(now.grey, former), _beyond(former, now.grey))
    least = max(LEAST_CHANGE, CHANGE_IN_CONTRAST * min(float(cv2.meanStdDev(now.grey)[1][0, 0]), 50))
    novel = ((change > least) | (cv2.dilate(known, SLACK) == 0)).astype(np.float32)
    return cv2.resize(novel, cells_of(now)[::-1], interpolation=cv2.INTER_AREA) > CHANGED_SHARE


def cells_of(thumbnail: Thumbnail) -> tuple[int, int]:
    """Rows and columns."""
    height, width = thumbnail.grey.shape
    return -(-height // CELL), -(-width // CELL)


def _beyond(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """By how much each pixel lies outside the range of those near it in the other picture."""
    return cv2.max(cv2.subtract(one, cv2.dilate(other, SLACK)), cv2.subtract(cv2.erode(other, SLACK), one))
