"""A part's length and width against those of its drawing.

As in ISO 14253-1, the uncertainty of a measurement counts against both verdicts: a size passes only if all that it may
be lies within the tolerance, and fails only if none of it does.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recognition.geometry.adjustment import INDEPENDENT_POINTS
from recognition.geometry.transforms import PoseKind
from recognition.measuring.inspection.gauging import Track
from recognition.measuring.limits import SIZE_SLACK
from recognition.results import Dimension

SURE_IN_SIGMAS = 3
_NAMES: tuple[Dimension, ...] = ("length", "width", "diagonal", "diagonal")
# A diagonal runs from edge to edge, and each may be off by the tolerance. It is there to show a skewed part.
_ALLOWANCES = np.array([1, 1, 2, 2])


@dataclass(frozen=True, eq=False)
class Dimensions:
    sides: np.ndarray  # (2, 2): the drawing's length and width, as vectors in unit coordinates
    mm_from_unit: np.ndarray  # (2, 2), as the part lies on the table
    edge_bias: float  # mm by which all its edges lie further out than that
    drawn: float  # mm to a unit in the drawing, or 0 if that has no size
    # The shares by which the scale may have made the part look too large, and too small.
    over: float = 0.0
    under: float = 0.0
    may_lean: bool = False  # on something that it touches

    @cached_property
    def _spans(self) -> np.ndarray:
        length, width = self.sides
        return np.array([length, width, length + width, length - width])

    @cached_property
    def measured(self) -> np.ndarray:
        """The length, the width and both diagonals."""
        return np.linalg.norm(self._spans @ self.mm_from_unit.T, axis=1) + 2 * self.edge_bias

    @cached_property
    def errors(self) -> np.ndarray:
        return self.measured - self.drawn * np.linalg.norm(self._spans, axis=1)

    @cached_property
    def anisotropy(self) -> float:
        return float(np.linalg.cond(self.mm_from_unit))

    @cached_property
    def _excuses(self) -> tuple[float, float]:
        """As `over` and `under`. A part that leans is nearer the camera, and keeps its size in just one direction."""
        if not self.may_lean:
            return self.over, self.under
        return self.over + 1 - 1 / self.anisotropy + SIZE_SLACK, self.under + self.anisotropy - 1

    def _bounds(self, over: float, under: float) -> tuple[np.ndarray, np.ndarray]:
        return self.errors - over * self.measured, self.errors + under * self.measured

    @property
    def least_errors(self) -> np.ndarray:
        """How far off each is at least, whatever the error of the scale."""
        return np.abs(np.clip(0, *self._bounds(*self._excuses)))

    def doubt(self, tolerance: float) -> str:
        """Empty if length and width are sure to be within the tolerance."""
        if (np.abs(self._bounds(self.over, self.under)).max(0) <= tolerance * _ALLOWANCES).all():
            return ""
        if self.may_lean:
            return "it may lean on an object beside it, so its size is unsure"
        if max(self.over, self.under) * self.measured[0] > tolerance / 2:
            return "the scale is too rough for the tolerance"
        return "its size is too close to the limit to tell"

    def faults(self, limit: float, track: Track, seen: np.ndarray, sigma: float) -> Iterator[tuple[Dimension, float]]:
        """Those that are surely off by more than `limit` mm, by edges that scatter by `sigma` pixels where `seen`."""
        jacobian = track.jacobian(PoseKind.AFFINE)[seen]
        information = jacobian.T @ jacobian * INDEPENDENT_POINTS / len(seen) + 1e-6 * np.eye(PoseKind.AFFINE)
        x, y = (self._spans / np.linalg.norm(self._spans, axis=1, keepdims=True)).T
        slopes = np.stack([0 * x, 0 * x, x * x + y * y, 0 * x, x * x - y * y, 2 * x * y], axis=1)
        sigmas = sigma * self.measured * np.sqrt((slopes @ np.linalg.inv(information) * slopes).sum(1))
        wrong = self.least_errors > limit * _ALLOWANCES + SURE_IN_SIGMAS * sigmas
        diagonal = 2 + int((wrong * np.abs(self.errors))[2:].argmax())
        for row in (0, 1) if wrong[:2].any() else (diagonal,):
            if wrong[row]:
                yield _NAMES[row], float(self.errors[row])

    def strain(self, track: Track) -> np.ndarray:
        """The pixels by which the fit has, beyond the scale's doubt, moved each point out from its drawn place."""
        _, stretches, axes = np.linalg.svd(self.mm_from_unit)
        shares, (over, under) = 1 - self.drawn / stretches, self._excuses
        strain = axes.T @ np.diag(np.clip(0, shares - over, shares + under)) @ axes
        return (track.model[:, :2] @ strain * track.model[:, 2:]).sum(1) * track.stretch
