"""Which of a pattern's edges a scene bears out. They are only for show: no search and no score depends on them."""

from typing import Literal, NamedTuple

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.geometry.transforms import project
from recognition.patterns.templates import Template
from recognition.results import Stretch
from recognition.tracing.polylines import Curves

BORNE_OUT = 0.6  # the correlation in the pixels round an edge point
WEAKEST_EDGE = 0.35  # in the template's field
POINTS_ACROSS = 48
_KINDS: tuple[Literal["supported", "hidden", "contradicted"], ...] = ("supported", "hidden", "contradicted")
SUPPORTED, HIDDEN, CONTRADICTED = range(3)


class Bearing(NamedTuple):
    stretches: tuple[Stretch, ...]
    share: float  # of the edges that are borne out
    residual: float  # their root mean square offset, in the template's pixels


class EdgePoints(NamedTuple):
    """A pattern's curves on one template."""

    points: np.ndarray  # (n, 2), in unit coordinates
    pixels: np.ndarray  # (n,): the number of the nearest of the template's
    joined: np.ndarray  # (n,): whether each follows on from the one before

    @classmethod
    def of(cls, curves: Curves, template: Template) -> "EdgePoints":
        """From curves in unit coordinates. What is masked, or too fine for the template, is left out."""
        lines = [_thinned(curves[number], closed) for number, closed in enumerate(curves.closed.tolist())]
        points = np.concatenate([np.empty((0, 2)), *lines])
        owners = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
        x, y = np.rint(project(template.pixels_from_unit, points)).astype(int).T
        pixels = np.ravel_multi_index((y, x), template.grey.shape, mode="clip")
        kept = np.flatnonzero((template.usable & (np.abs(template.field) > WEAKEST_EDGE)).ravel()[pixels])
        joined = (np.diff(kept, prepend=-2) == 1) & (np.diff(owners[kept], prepend=-1) == 0)
        return cls(points[kept], pixels[kept], joined)

    def bearing(self, own: np.ndarray, seen: np.ndarray, width: int, pose: np.ndarray) -> Bearing:
        """From the fields of template and scene, with the same polarity."""
        runs, share, residual = _judge(self.pixels, self.joined, own.reshape(2, -1), seen.reshape(2, -1), width)
        points = project(pose, self.points)
        return Bearing(tuple(Stretch(_KINDS[kind], points[a:b]) for kind, a, b in runs.tolist()), share, residual)


def _thinned(curve: np.ndarray, closed: bool) -> np.ndarray:
    length = np.hypot(*np.diff(curve, axis=0).T).sum()
    return np.vstack([curve[:: max(int(len(curve) / (POINTS_ACROSS * length + 2)), 1)], curve[closed - 1]])


@kernel
def _judge(
    pixels: np.ndarray, joined: np.ndarray, own: np.ndarray, seen: np.ndarray, width: int
) -> tuple[np.ndarray, float, float]:
    """Each run's kind, begin and end; the share of the points that are supported; their offset."""
    runs, count, supported, squares = np.empty((len(pixels), 3), np.int64), 0, 0, 0.0
    for row, pixel in enumerate(pixels):
        correlation, offset = _compare(own, seen, pixel, width)
        out_of_frame = seen[0, pixel] == 0 and seen[1, pixel] == 0 and correlation == 0
        kind = SUPPORTED if correlation > BORNE_OUT else HIDDEN if out_of_frame else CONTRADICTED
        supported, squares = supported + (kind == SUPPORTED), squares + (kind == SUPPORTED) * offset**2
        if not joined[row] or kind != runs[count - 1, 0]:
            count -= count > 0 and runs[count - 1, 2] - runs[count - 1, 1] < 2  # one point makes no line
            runs[count, 0], runs[count, 1], count = kind, row - joined[row], count + 1
        runs[count - 1, 2] = row + 1
    count -= count > 0 and runs[count - 1, 2] - runs[count - 1, 1] < 2
    return runs[:count], supported / max(len(pixels), 1), np.sqrt(squares / max(supported, 1))


@kernel
def _compare(own: np.ndarray, seen: np.ndarray, pixel: int, width: int) -> tuple[float, float]:
    """Along the edge's normal: the fields' correlation, and how far apart their centres of energy lie."""
    across, down = abs(own[0, pixel]), abs(own[1, pixel])
    diagonal = width + (1 if own[0, pixel] * own[1, pixel] > 0 else -1)
    stride = 1 if across > 2.4 * down else width if down > 2.4 * across else diagonal
    shared = own_energy = seen_energy = own_moment = seen_moment = 0.0
    for step in range(-2, 3):
        at = min(max(pixel + step * stride, 0), own.shape[1] - 1)
        mine, theirs = own[0, at] ** 2 + own[1, at] ** 2, seen[0, at] ** 2 + seen[1, at] ** 2
        shared += own[0, at] * seen[0, at] + own[1, at] * seen[1, at]
        own_energy, own_moment = own_energy + mine, own_moment + step * mine
        seen_energy, seen_moment = seen_energy + theirs, seen_moment + step * theirs
    apart = seen_moment / (seen_energy + 1e-9) - own_moment / own_energy
    return shared / np.sqrt(own_energy * seen_energy + 1e-9), apart * (np.sqrt(2) if stride == diagonal else 1.0)
