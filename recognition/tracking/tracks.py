"""A track: one piece, with where it is thought to lie and the evidence for its name."""

import math

import numpy as np

from recognition.geometry.transforms import project
from recognition.tracking.flow import STILLNESS, Flow
from recognition.tracking.naming import Ballot
from recognition.tracking.records import Piece
from recognition.tracking.sightings import Sighting, Verdict, centre_of, share_in_frame

CLEAR = 0.8  # a view's weight
# A piece is settled by this much evidence, where a flawless view gives 1, or by less once no more will come.
ENOUGH, ENOUGH_AT_LAST = 1.5, 0.85
UNDECIDED = 2  # "one of these" waits so many times as long for a better view
MISS, UNLIKELY = 0.5, 0.2  # evidence that is lost when it should be in full view, but has no more than that score
MOST_MISSES = 3  # after which a piece that is not settled is dropped
STALE = 0.9  # seconds after which a settled piece is verified again
SHOWN_HIDDEN = 1.5  # seconds for which a piece that is not found is still followed
SLIDING, LEAST_SLIP = 0.5, 1.0  # its motion against the table: as a share of all its motion, and in pixels a frame
STEPS_AHEAD = 3
APART = 2.0  # pixels between two poses that are each worth a try


class Track:
    """Its poses are those in the frame of the latest look."""

    def __init__(self, number: int, sighting: Sighting) -> None:
        self.id, self.born, self.seen = number, sighting.time, sighting.time
        self.sighting = sighting  # the latest that bears its name
        self.pose = sighting.pose  # as the flow has carried it
        self.resting = sighting.pose  # if it has lain still on the table since it was seen
        self.in_frame = sighting.in_frame
        self.followed = False  # by the flow, while it is in view
        self.motion = STILLNESS  # since the latest look, if it is followed
        self.step: np.ndarray | None = None  # its motion into the latest frame
        self.epoch, self.doubt = 0, 0.0  # since it was seen: as the ledger's then, and the pixels of drift
        self.misses, self.missing_since = 0, math.inf  # the looks in a row that did not find it in the frame
        self.covered = False  # one of those should have seen all of it
        self.disturbed = False  # it was hidden after its last clear view, and so may have been replaced
        self.piece: Piece | None = None  # once it is settled
        self.picture: np.ndarray | None = None  # until it is handed out
        self.best_view = sighting.detection  # in the frame of that picture
        self.pictured = 0.0  # the weight of that view
        self._ballot = Ballot()
        self._evidence, self._sliding = 0.0, False
        self.add(sighting)

    @property
    def best_weight(self) -> float:
        """It is 0 for a lead: a place that is only tried again, since no match there has been accepted yet."""
        return self._ballot.best_weight

    @property
    def verdict(self) -> Verdict:
        return self._ballot.verdict

    @property
    def names(self) -> tuple[str, ...]:
        return self._ballot.names or self.sighting.names

    @property
    def is_shown(self) -> bool:
        return self.followed and bool(self.piece or (self.best_weight and not self.misses))

    @property
    def is_gone(self) -> bool:
        """It has long been missing from its place, and only a search can find it again."""
        return not self.followed and self.misses > MOST_MISSES and self.in_frame == 1

    def is_proven(self, at_last: bool) -> bool:
        return self._evidence >= (ENOUGH_AT_LAST if at_last else ENOUGH * (UNDECIDED if self.names[1:] else 1))

    def is_due(self, time: float) -> bool:
        """Whether a look should verify it, even if nothing near it has changed."""
        return not (self.piece and self.followed) or self.disturbed or time - self.seen > STALE

    def corners(self) -> np.ndarray:
        """In the latest frame."""
        return project(self.motion @ self.pose, self.sighting.corners)

    def poses(self) -> list[np.ndarray]:
        """The flow may have followed a hand rather than the piece, or a sleeve rather than the table."""
        poses = [self.pose]
        for pose in (self.resting, self.sighting.pose)[: 2 if self.covered else 1]:
            if all(abs(centre_of(pose) - centre_of(other)) > APART for other in poses):
                poses.append(pose)
        return poses

    def carry(self, step: np.ndarray | None, flow: Flow, size: tuple[int, int]) -> None:
        """Without a step of its own, it moves with the table or, if it is sliding out of the frame, as it did."""
        if step is flow.table:
            self._sliding = False
        elif step is not None:
            centre = centre_of(pose := self.motion @ self.pose)
            slip = abs(centre_of(step @ pose) - centre_of(flow.table @ pose))
            self._sliding = slip > SLIDING * abs(centre_of(step @ pose) - centre) + LEAST_SLIP
        elif (self._sliding or flow.is_lost) and self.step is not None and self._is_leaving(self.step, size):
            step, self._sliding = self.step, True
        else:
            step, self._sliding = flow.table, False
        self.step, self.motion = step, step @ self.motion

    def _is_leaving(self, step: np.ndarray, size: tuple[int, int]) -> bool:
        """The flow loses a piece a little before the frame's edge."""
        return share_in_frame(project(np.linalg.matrix_power(step, STEPS_AHEAD), self.corners()), size) < 1

    def advance(self, table_motion: np.ndarray, drift: float, size: tuple[int, int]) -> None:
        self.pose, self.motion = (self.motion if self.followed else table_motion) @ self.pose, STILLNESS
        self.resting, self.doubt = table_motion @ self.resting, self.doubt + drift
        self.in_frame = share_in_frame(self.corners(), size) if self.pose[2, 2] > 0 else 0.0
        if self.followed and not self.in_frame:
            self.followed, self.missing_since = False, math.inf
            self.pose = self.resting = self.pose if self._sliding else self.resting

    def shift(self, motion: np.ndarray) -> None:
        """Correct the table's motion. A piece that is followed has its own."""
        self.pose, self.resting = self.pose if self.followed else motion @ self.pose, motion @ self.resting

    def add(self, sighting: Sighting) -> None:
        self.seen, self.misses, self.missing_since, self.doubt = sighting.time, 0, math.inf, 0.0
        self.covered = False
        self.disturbed, self.in_frame = sighting.weight < CLEAR * self.best_weight, sighting.in_frame
        if sighting.weight:
            self.born = self.born if self.best_weight else sighting.time
            self._evidence += sighting.weight
            self._ballot.add(sighting.names, sighting.weight, sighting.score)
        elif sighting.score < UNLIKELY:
            self._doubt()
        if not self.best_weight or (sighting.weight and self._bears_its_name(sighting)):
            self.sighting, self.pose = sighting, sighting.pose
        elif sighting.view == self.sighting.view:
            self.pose = sighting.pose
        self.resting = self.pose

    def _bears_its_name(self, sighting: Sighting) -> bool:
        former = self.sighting
        return sighting.detection.part in self.names or not former.weight or former.detection.part not in self.names

    def miss(self, time: float) -> None:
        self.misses, self.missing_since, self.disturbed = self.misses + 1, min(self.missing_since, time), True
        self.covered |= self.in_frame == 1
        self._doubt()
        if time - self.missing_since > SHOWN_HIDDEN:
            self.followed, self.pose = False, self.resting

    def absorb(self, later: "Track") -> None:
        """Go on as a track that has proved to be the same piece."""
        self._ballot.add(later.names, later.best_weight, later.sighting.score)
        self.sighting, self.pose, self.resting, self.in_frame = (
            later.sighting,
            later.pose,
            later.resting,
            later.in_frame,
        )
        self.followed, self.motion, self.step = later.followed, later.motion, later.step
        self.seen, self.misses, self.missing_since = later.seen, later.misses, later.missing_since
        self.epoch, self.doubt, self.covered, self.disturbed = later.epoch, later.doubt, later.covered, later.disturbed

    def _doubt(self) -> None:
        if self.in_frame == 1:
            self._evidence = max(self._evidence - MISS, 0)
