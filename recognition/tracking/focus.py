"""What a look searches: ground that has come into view since the last one, or has changed."""

import cv2
import numpy as np

from recognition.tracking.flow import Thumbnail

CELL = 8  # pixels of a thumbnail
SLACK = np.ones((5, 5), np.uint8)  # by which the flow may have misplaced a pixel
LEAST_CHANGE, CHANGE_IN_CONTRAST = 5, 0.3  # grey levels, and a share of their standard deviation in the frame
AMPLE_CONTRAST = 50
CHANGED_SHARE = 0.08  # of a cell's pixels
MARGIN = 0.1  # of the frame's longer side. A piece that the frame's edge cut at the last look lies there


class Focus:
    """A coarse mask over a frame, at first of nothing."""

    def __init__(self, frame: Thumbnail) -> None:
        self._frame, self._size = frame, -(-np.array(frame.grey.shape[::-1]) // CELL)
        self._cells_per_pixel = self._size / frame.grey.shape[::-1] / frame.factor
        self._cells = np.zeros(self._size[::-1], np.uint8)

    def add_all(self) -> None:
        self._cells[:] = 1

    def add_changes(self, searched: Thumbnail, motion: np.ndarray) -> None:
        shares = cv2.resize(_novel(searched, self._frame, motion), self._size.tolist(), interpolation=cv2.INTER_AREA)
        margin = np.ones((2 * round(MARGIN * self._size.max()) + 1,) * 2, np.uint8)
        self._cells[cv2.dilate((shares > CHANGED_SHARE).astype(np.uint8), margin) > 0] = 1

    @property
    def mask(self) -> np.ndarray:
        return self._cells > 0

    def any(self) -> bool:
        return bool(self._cells.any())

    def all(self) -> bool:
        return bool(self._cells.all())

    def add(self, points: np.ndarray) -> None:
        self._box(points)[:] = 1

    def touches(self, points: np.ndarray) -> bool:
        return bool(self._box(points).any())

    def _box(self, points: np.ndarray) -> np.ndarray:
        """The cells round some points of the frame."""
        cells = np.maximum(points * self._cells_per_pixel, 0)
        (left, top), (right, bottom) = cells.min(0).astype(int), cells.max(0).astype(int) + 1
        return self._cells[top:bottom, left:right]


def _novel(searched: Thumbnail, now: Thumbnail, motion: np.ndarray) -> np.ndarray:
    size, warp = now.grey.shape[::-1], now.from_frame @ motion @ now.to_frame
    former = cv2.warpPerspective(searched.grey, warp, size, borderMode=cv2.BORDER_REPLICATE)
    known = cv2.warpPerspective(np.full_like(searched.grey, 255), warp, size, flags=cv2.INTER_NEAREST)
    # A camera's automatic exposure changes all pixels alike.
    former = cv2.convertScaleAbs(former, alpha=(cv2.mean(now.grey, known)[0] + 1) / (cv2.mean(former, known)[0] + 1))
    change = cv2.max(_beyond(now.grey, former), _beyond(former, now.grey))
    least = max(LEAST_CHANGE, CHANGE_IN_CONTRAST * min(float(cv2.meanStdDev(now.grey)[1][0, 0]), AMPLE_CONTRAST))
    return ((change > least) | (cv2.dilate(known, SLACK) == 0)).astype(np.float32)


def _beyond(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """By how much each pixel lies outside the range of those near it in the other picture."""
    return cv2.max(cv2.subtract(one, cv2.dilate(other, SLACK)), cv2.subtract(cv2.erode(other, SLACK), one))
