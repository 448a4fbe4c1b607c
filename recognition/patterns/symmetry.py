"""The turns at which a pattern is like itself."""

from typing import NamedTuple

import cv2
import numpy as np

from recognition.geometry.transforms import similarity
from recognition.patterns.aligning import Aligner
from recognition.patterns.fields import field_at
from recognition.patterns.templates import Template
from recognition.tracing.grey_pyramid import GreyPyramid

TURNS = 48
ALIAS_CORRELATION = 0.72
SYMMETRIC_CORRELATION = 0.88
MOST_DIFFERENCE = 0.3  # between the fields, anywhere. A dot or a notch that marks one way round makes more
_SETTLED = 0.03


class Symmetry(NamedTuple):
    order: int  # as a Detection's `symmetry`
    centre: np.ndarray  # of its turns, in unit coordinates
    aliases: np.ndarray  # (n, 3, 3): other turns, which only a close look tells from the right one
    likenesses: np.ndarray  # (n,): the correlation at each of those, from afar

    def turn(self, degrees: float) -> np.ndarray:
        return similarity(1, degrees, tuple(self.centre)) @ similarity(shift=tuple(-self.centre))

    def folded(self, degrees: np.ndarray | float) -> np.ndarray:
        """The least turn that looks the same."""
        step = 360 / max(self.order, 1)
        return np.asarray((degrees + step / 2) % step - step / 2) * bool(self.order)

    def upright(self, pose: np.ndarray) -> np.ndarray:
        """Of the poses that look the same, the one that is turned least."""
        if self.order == 1:
            return pose
        degrees = float(degrees_of(pose))
        return pose @ self.turn(float(self.folded(degrees)) - degrees)


def degrees_of(poses: np.ndarray) -> np.ndarray:
    return np.degrees(np.arctan2(poses[..., 1, 0] - poses[..., 0, 1], poses[..., 0, 0] + poses[..., 1, 1]))


def find_symmetry(coarse: Template, fine: Template) -> Symmetry:
    """Align the pattern to itself from every turn."""
    none = Symmetry(1, coarse.grid.places @ coarse.grid.emphasis.astype(float), np.empty((0, 3, 3)), np.empty(0))
    seeds = np.array([none.turn(360 * number / TURNS) for number in range(1, TURNS)])
    turns, correlations, _ = _aligned_to_itself(coarse, seeds)
    scales = np.sqrt(np.abs(np.linalg.det(turns)))
    alike = (np.abs(correlations) > ALIAS_CORRELATION) & (np.abs(scales - 1) < 0.15)
    rows = np.flatnonzero(alike)[np.argsort(-np.abs(correlations[alike]), kind="stable")]
    rows = rows[_distinct(turns[rows], none)]
    aliases, likenesses = turns[rows], np.abs(correlations[rows])
    refined, correlations, shown = _aligned_to_itself(fine, aliases)
    same = [turn for turn in refined[(correlations > SYMMETRIC_CORRELATION) & (shown > 0.9)] if _is_same(fine, turn)]
    same = [same[row] for row in _distinct(np.reshape(same, (-1, 3, 3)), none)]
    if not same:
        return none._replace(aliases=aliases, likenesses=likenesses)
    centre = np.linalg.lstsq(
        np.vstack([np.eye(2) - each[:2, :2] for each in same]), np.hstack([each[:2, 2] for each in same])
    )[0]
    symmetry = none._replace(centre=centre)
    # One turn that is no simple share of a circle stands for all.
    for order, degrees in [(0, 137.5), *((order, 360 / order) for order in range(len(same) + 1, 1, -1))]:
        if _is_same(fine, symmetry.turn(degrees)) and _is_same(
            fine, symmetry.turn(degrees * max(order // 2, 1) + 31 * (not order))
        ):
            symmetry = symmetry._replace(order=order)
            break
    rows = _distinct(aliases, symmetry)
    return symmetry._replace(aliases=aliases[rows], likenesses=likenesses[rows])


def _distinct(turns: np.ndarray, symmetry: Symmetry) -> np.ndarray:
    """The rows of the first of each that differ from no turn and from each other, but for the symmetry."""
    degrees, rows = degrees_of(turns), list[int]()
    for row, own in enumerate(degrees):
        if np.abs(symmetry.folded(own - np.append(degrees[rows], 0))).min() > 180 / TURNS:
            rows.append(row)
    return np.array(rows, int)


def _aligned_to_itself(template: Template, turns: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    frame, pyramid = template.pixels_from_unit, GreyPyramid(template.sharp.round().astype(np.uint8))
    poses, correlations, shown = Aligner.of(template).align(pyramid, 0, frame @ turns, ALIAS_CORRELATION, _SETTLED)
    return np.linalg.inv(frame) @ poses, correlations, shown


def _is_same(template: Template, turn: np.ndarray) -> bool:
    grey, frame = template.grey.round().astype(np.uint8), template.pixels_from_unit
    own, turned = (field_at(grey, *template.grid, frame @ each) for each in (np.eye(3), turn))
    squares = ((own - turned).reshape(2, *grey.shape) ** 2).sum(0) * template.usable
    return bool(cv2.blur(squares, (5, 5)).max() < MOST_DIFFERENCE)
