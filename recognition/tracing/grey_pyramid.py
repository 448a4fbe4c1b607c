"""A grey picture at ever smaller sizes, each half an octave below the last. A level is made when first asked for."""

import math

import cv2
import numpy as np

LEVELS_IN_AN_OCTAVE = 2


def reduction_of(level: int) -> float:
    return 2 ** (level / LEVELS_IN_AN_OCTAVE)


def level_for(reduction: float) -> int:
    return max(round(LEVELS_IN_AN_OCTAVE * math.log2(reduction)), 0)


def smoothed(grey: np.ndarray) -> np.ndarray:
    """Enough for the differences between neighbouring pixels to be gradients."""
    return cv2.GaussianBlur(grey, (3, 3), 0, borderType=cv2.BORDER_REPLICATE)


class GreyPyramid:
    def __init__(self, grey: np.ndarray) -> None:
        self.shape = grey.shape
        self._sharp = {0: grey}
        self._smooth: dict[int, np.ndarray] = {}

    def sharp(self, level: int) -> np.ndarray:
        if level not in self._sharp:
            # Level 1 is large and slow to make, so none depends on it.
            above = level - 1 if level in (1, 3) else level - LEVELS_IN_AN_OCTAVE
            source, factor = self.sharp(above), 1 / reduction_of(level - above)
            # At exactly a half, linear interpolation is the mean of four pixels.
            self._sharp[level] = cv2.resize(source, None, fx=factor, fy=factor) if min(source.shape[:2]) > 3 else source
        return self._sharp[level]

    def smooth(self, level: int) -> np.ndarray:
        if level not in self._smooth:
            self._smooth[level] = smoothed(self.sharp(level))
        return self._smooth[level]

    def window(self, scene_from_window: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """A piece of the picture, resampled from the smallest level that still has its detail."""
        depth = scene_from_window[2] @ (shape[1] / 2, shape[0] / 2, 1)
        step = math.sqrt(abs(np.linalg.det(scene_from_window) / depth**3))
        level = level_for(step / reduction_of(1) ** 0.5 + 1e-6)
        factor = 1 / reduction_of(level)
        level_from_scene = np.array([[factor, 0, (factor - 1) / 2], [0, factor, (factor - 1) / 2], [0, 0, 1]])
        flags, matrix = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, level_from_scene @ scene_from_window
        return cv2.warpPerspective(self.sharp(level), matrix, shape[::-1], None, flags, cv2.BORDER_REPLICATE)
