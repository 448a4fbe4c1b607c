"""What a search need not look at again: the edges of sure matches, and the poses that it has examined."""

import numpy as np

from recognition.compiling import kernel
from recognition.tracing.bearings import enter
from recognition.tracing.edges import X, Y
from recognition.tracing.scenes import TracedScene
from recognition.verification.deviations import contradicted_points, has_extra_opening
from recognition.verification.matches import Match
from recognition.verification.matrices import apply
from recognition.verification.occupancy import NOBODY, hand_over, reach_of
from recognition.verification.states import CORNER

FEWEST_OPEN_EDGES = 60
_CELL = 2  # pixels
_LANDMARKS = ((0.7, 0.4), (-0.7, 0.4), (0.0, -0.8))  # in unit coordinates; two poses are compared where these fall


class Claims:
    def __init__(self, scene: TracedScene) -> None:
        self._number_at = scene.edges.number_at
        self.owners = np.full(len(scene.edges.table), NOBODY, np.int32)
        self.look_at(scene)
        self._beside = np.zeros((scene.size[1] // _CELL + 1, scene.size[0] // _CELL + 1), bool)
        self._tried, self._count = np.empty((64, 1 + len(_LANDMARKS)), complex), 0

    def look_at(self, scene: TracedScene) -> None:
        """Go on with another choice of salient edges."""
        self._scene, self.bearings = scene, scene.bearings.copy()  # of the open edges
        self._close(np.flatnonzero(self.owners))

    def add(self, match: Match) -> None:
        reach = reach_of(match)
        # The edges of a match with a flaw stay open, since another part may explain them without one.
        if not _has_a_flaw(match):
            self._close(hand_over(self.owners, NOBODY, NOBODY + 1, match.pairs, match.states, reach, self._number_at))
        _mark(self._beside, match.pairs, match.states, reach + 0.5)

    def _close(self, edges: np.ndarray) -> None:
        enter(self.bearings, self._scene.edges.table, edges, False, *self._number_at.shape)

    def explained(self, points: np.ndarray) -> np.ndarray:
        return _are_marked(self._beside, np.ascontiguousarray(points, float))

    @property
    def all_explained(self) -> bool:
        """Whether too few edges are left to outline anything more."""
        return int(np.count_nonzero(self.owners[self._scene.salient.order] == NOBODY)) < FEWEST_OPEN_EDGES

    def is_new(self, view: int, pose: np.ndarray) -> bool:
        """Whether no pose like this has been examined for the view. It is remembered if so."""
        if self._count == len(self._tried):
            self._tried = np.concatenate([self._tried, self._tried])
        new = _differs_from_all(self._tried, self._count, view, pose)
        self._count += new
        return new


def _has_a_flaw(match: Match) -> bool:
    if match.states[: match.firsts[1]].max() <= CORNER:  # with its whole rim in view, nothing hides its holes
        return not match.flawless
    return has_extra_opening(match) or bool(contradicted_points(match).any())


@kernel
def _mark(beside: np.ndarray, pairs: np.ndarray, states: np.ndarray, reach: float) -> None:
    height, width = beside.shape
    for row in range(len(pairs)):
        if states[row] <= CORNER:
            x, y, cells = (pairs[row, X] + 0.5) / _CELL, (pairs[row, Y] + 0.5) / _CELL, reach / _CELL
            for line in range(max(int(y - cells), 0), min(int(y + cells) + 1, height)):
                for column in range(max(int(x - cells), 0), min(int(x + cells) + 1, width)):
                    beside[line, column] = True


@kernel
def _are_marked(beside: np.ndarray, points: np.ndarray) -> np.ndarray:
    answers = np.empty(len(points), np.bool_)
    for row in range(len(points)):
        column, line = int((points[row, X] + 0.5) / _CELL), int((points[row, Y] + 0.5) / _CELL)
        answers[row] = 0 <= line < beside.shape[0] and 0 <= column < beside.shape[1] and beside[line, column]
    return answers


@kernel
def _differs_from_all(tried: np.ndarray, count: int, view: int, pose: np.ndarray) -> bool:
    """Writes the view and its landmarks into row `count`, and compares them with the rows before."""
    tried[count, 0] = view
    for place, (u, v) in enumerate(_LANDMARKS):
        tried[count, place + 1] = apply(pose, u, v)
    least = (2 + 0.012 * abs(tried[count, 1] - tried[count, 2])) ** 2
    for row in range(count):
        alike = tried[row, 0] == view
        for place in range(1, tried.shape[1]):
            offset = tried[row, place] - tried[count, place]
            alike &= offset.real**2 + offset.imag**2 < least
        if alike:
            return False
    return True
