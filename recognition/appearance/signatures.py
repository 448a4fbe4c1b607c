"""Signatures: a face's field on rings, as Fourier terms, so that one product compares it at every turn.

They are taken in the frame that whitens the outline's moments. There any view of one outline, however slanted, differs
from another by a turn alone.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from recognition.appearance.fields import field_of, lay_grid
from recognition.tracing.grey_pyramid import GreyPyramid

CELLS, REACH = 40, 2.3  # across the frame, and its half side in standard deviations. A disc's radius is 2
RINGS, SPOKES, HARMONICS = 14, 96, 24
SHAPE = (HARMONICS, 3 * RINGS)
MARGIN = 2.0  # cells
_STEP, _MIDDLE = 2 * REACH / CELLS, (CELLS - 1) / 2
_WHITE_FROM_CELLS = np.array([[_STEP, 0, -_STEP * _MIDDLE], [0, _STEP, -_STEP * _MIDDLE], [0, 0, 1]])
_ANGLES = 2 * np.pi / SPOKES * np.arange(SPOKES)
_RADII = (np.arange(RINGS) + 0.7) * (_MIDDLE - 1) / RINGS
_POLAR = [(_MIDDLE + np.outer(_RADII, wave(_ANGLES))).astype(np.float32) for wave in (np.cos, np.sin)]
_WAVES = np.exp(1j * np.outer(np.arange(HARMONICS), _ANGLES)).astype(np.complex64)


def whitened_frame(ring: np.ndarray) -> np.ndarray:
    """`ring_from_white`, which does not mirror."""
    moments = cv2.moments(ring.astype(np.float32))
    area, x, y, xx, xy, yy = (moments[name] for name in ("m00", "m10", "m01", "mu20", "mu11", "mu02"))
    variances, axes = np.linalg.eigh(np.array([[xx, xy], [xy, yy]]) / area)
    frame = np.array([[0, 0, x / area], [0, 0, y / area], [0, 0, 1]])
    frame[:2, :2] = axes * np.sqrt(variances.clip(1e-9)) @ axes.T
    return frame


class Frame:
    """The whitened frame of one view."""

    def __init__(self, rings: Sequence[np.ndarray], zones: Sequence[np.ndarray] = ()) -> None:
        self.unit_from_white = whitened_frame(rings[0])
        self._grid = lay_grid(rings, zones, self.unit_from_white @ _WHITE_FROM_CELLS, (CELLS, CELLS), MARGIN)

    def signature(self, picture: GreyPyramid, picture_from_unit: np.ndarray) -> np.ndarray:
        """SHAPE complex numbers, scaled so that two signatures give a correlation."""
        field = field_of(picture, picture_from_unit, self._grid)[0]
        polar = cv2.remap(np.ascontiguousarray(field[..., :3]), _POLAR[0], _POLAR[1], cv2.INTER_LINEAR)
        radial = (polar[..., 0] + 1j * polar[..., 1]) * np.exp(-2j * _ANGLES)
        rings = np.stack([radial.real, radial.imag, polar[..., 2]]) * np.sqrt(_RADII)[:, None]
        terms = np.fft.rfft(rings.reshape(-1, SPOKES))[:, :HARMONICS].T
        terms[0] *= 0.3  # what no turn changes is mostly a rim or a bezel, which many faces share
        return (terms / (np.linalg.norm(terms) + 1e-9)).astype(np.complex64)


def correlations(stored: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """For signatures (HARMONICS, views, terms), the correlation of each at each turn, as (views, SPOKES)."""
    return ((stored @ seen.conj()[..., None])[..., 0].T @ _WAVES.conj()).real


def peaks(scores: np.ndarray, most: int) -> list[tuple[int, int, float]]:
    """The best local maxima of `correlations`, each as its row, its spoke and its score."""
    rows = np.argsort(-scores.max(1), kind="stable")[:most]
    some = scores[rows]
    tops = np.where((some >= np.roll(some, 1, 1)) & (some > np.roll(some, -1, 1)), some, -1)
    best = zip(*np.unravel_index(np.argsort(-tops, axis=None, kind="stable")[:most], tops.shape), strict=True)
    return [(int(rows[row]), int(spoke), float(tops[row, spoke])) for row, spoke in best]


def seen_from_stored(spoke: int) -> np.ndarray:
    """The turn between the two whitened frames."""
    cos, sin = np.cos(_ANGLES[spoke]), np.sin(_ANGLES[spoke])
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
