"""The verifier: it takes batches of hypotheses, keeps the matches among them, and notes what they explain."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from recognition.compiling import kernel
from recognition.cores import shared_out
from recognition.proposing import Hypotheses, Proposer, Steps
from recognition.verification.claims import Claims
from recognition.verification.contests import contest
from recognition.verification.evidence import FEATURES
from recognition.verification.examining import Examiner
from recognition.verification.fitting import measure_pose
from recognition.verification.gates import Gates, fitted_gates
from recognition.verification.matches import ACCEPTED, SURE, Match, Origin
from recognition.verification.matrices import invert
from recognition.verification.planes import MOST_WITNESSES, UNKNOWN_PLANE, plane_of
from recognition.verification.refining import CLOSER
from recognition.verification.screening import CLEAR, STAGES, Conditions, is_fresh, room_for_clues, screen

# The doubtful matches allowed in a scene: for each megapixel, and more for each sure one.
EXAMINATIONS, EARNED = 500, 10
CONVINCING = 7.0  # a margin at the last gate that few wrong hypotheses reach
LIKELIEST = 200  # hypotheses of a batch. The rest are screened in one go
PATIENCE = 5  # after this many failures in a row, the still weaker survivors of a batch are passed over
SLANTED = 1.03  # a table squashed by more than this is looked at with its slant undone
CROWDED = 12  # parts in a megapixel
# A picture with so few chains of edges to a megapixel loses none of an outline, so more of each must be in view.
CLEAN_CHAINS, CLEAN_SHARE = 120, 0.11
LEAST_CROSSWISE = 0.15  # in any other, stripes and planks fit the long sides of anything
RESTARTS, PROMISING, CLOSE_FIT = 2, 0.05, 0.3  # the last two are a score, and a spread in pixels
STRAINED = 0.7  # share of an outline on edges
_FREEDOM = FEATURES.index("freedom")


@dataclass(frozen=True)
class Pass:
    """One run of a proposer over the scene."""

    reduction: int  # it saw the scene this many times smaller
    first: int  # the number of its first hypothesis
    steps: Steps


class Verifier:
    """Proposers see it as a `Search`."""

    def __init__(
        self, examiner: Examiner, only: Collection[str] | None, explain: bool, gates: Gates | None = None
    ) -> None:
        """`gates` replace the fitted ones while those are being fitted."""
        self._gates = gates or fitted_gates(len(STAGES))
        self.examiner, self.hands = examiner, examiner.catalogue.hands(only)
        self.passes: list[Pass] = []
        self._explain = explain
        self.matches: list[Match] = []
        self.tested = 0
        self.cut_short = False
        self.sure: list[Match] = []
        self.effort = 1.0
        self._claims = Claims(examiner.scene)
        megapixels = max(examiner.scene.megapixels, 1)
        self.clean = len(examiner.scene.salient.starts) < CLEAN_CHAINS * megapixels
        self._busy = math.log(len(examiner.scene.salient.starts) / examiner.scene.megapixels + CLEAN_CHAINS)
        self._allowance = EXAMINATIONS * megapixels
        self._patience = PATIENCE * megapixels**0.5

    def explained(self, points: np.ndarray) -> np.ndarray:
        return self._claims.explained(points)

    def record(self, steps: Steps) -> None:
        if self._explain:
            self.passes.append(Pass(self.examiner.scene.reduction, self.tested, steps))

    def claim(self, match: Match) -> None:
        """Take a match's edges out of the search."""
        self.sure.append(match)
        self._claims.add(match)
        if len(self.sure) <= MOST_WITNESSES:
            self.examiner.plane = plane_of(self.sure)

    def table_from_scene(self) -> np.ndarray | None:
        plane = self.examiner.plane
        if not plane[2, 2]:
            return None
        _, squash, perspective, _ = measure_pose(plane)
        return np.linalg.inv(plane) if squash + perspective * max(self.examiner.scene.size) / 2 > SLANTED else None

    def run(self, proposers: Mapping[str, Proposer]) -> None:
        self._take_proposals(proposers)
        # Parts that lie side by side leave each other no quiet side.
        crowded = self.found > CROWDED * max(self.examiner.scene.megapixels, 1)
        if crowded and not self.exhausted and (scene := self.examiner.scene.with_every_edge()):
            self.examiner.look_at(scene)
            self._claims.look_at(scene)
            self.cut_short = False
            self._take_proposals(proposers)

    def _take_proposals(self, proposers: Mapping[str, Proposer]) -> None:
        for name, proposer in proposers.items():
            for batch in proposer.propose(self.examiner.scene, self):
                self.verify(batch, name)
                if self.exhausted:
                    return

    def verify(self, batch: Hypotheses, method: str) -> None:
        if not len(batch.views):
            return
        first, self.tested = self.tested, self.tested + len(batch.views)
        views, poses, anchors = self.in_unit_coordinates(batch)
        freedom, likeliest = int(batch.freedom), min(len(views), LIKELIEST)

        def screened(rows: slice, enough: float = np.inf) -> tuple[np.ndarray, np.ndarray]:
            return screen(views[rows], poses[rows], anchors[rows], freedom, conditions, enough, room_for_clues(1))

        # A convincing one is examined at once, since it makes short work of the many hypotheses that repeat it.
        shares, margins, done, conditions = np.zeros(len(views)), np.empty(len(views)), 0, self.conditions(self._gates)
        while done < likeliest and not self.exhausted:
            some, their_margins = screened(slice(done, likeliest), CONVINCING)
            shares[done : done + len(some)], margins[done : done + len(some)] = some, their_margins
            done += len(some)
            if some[-1] and their_margins[-1] >= CONVINCING:
                self.consider(int(views[done - 1]), poses[done - 1], Origin(method, first + done - 1))
                shares[done - 1], conditions = 0, self.conditions(self._gates)
        if len(views) > likeliest:
            shares[likeliest:], margins[likeliest:] = shared_out(
                lambda rows: screened(slice(likeliest + rows.start, likeliest + rows.stop)), len(views) - likeliest
            )
        survivors, patience = shares.nonzero()[0], self._patience
        for number in survivors[np.argsort(-margins[survivors], kind="stable")].tolist():
            if match := self.consider(int(views[number]), poses[number], Origin(method, first + number)):
                patience = self._patience if match.score >= ACCEPTED else patience - 1
            if patience < 1 and shares[number] < CLEAR:
                break

    def in_unit_coordinates(self, batch: Hypotheses) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Its views, poses and anchors, as `screen` takes them."""
        views, placing = np.ascontiguousarray(batch.views, np.int32), self.examiner.catalogue.shapes.placing
        poses = _scene_from_unit(placing, views, np.ascontiguousarray(batch.scene_from_model, float))
        return views, poses, np.ascontiguousarray(batch.anchors, float)

    def conditions(self, gates: Gates) -> Conditions:
        examiner, claims = self.examiner, self._claims
        table_from_scene = invert(examiner.plane) if examiner.plane[2, 2] else UNKNOWN_PLANE
        scene = examiner.picture, claims.bearings, claims.owners, table_from_scene, self._busy
        demands = (CLEAN_SHARE, 0.0) if self.clean else (0.0, LEAST_CROSSWISE)
        return Conditions(examiner.catalogue.shapes.probes, self.hands, *scene, *demands, gates)

    def consider(self, view: int, pose: np.ndarray, origin: Origin, doubt: float = 1) -> Match | None:
        """Examine a pose that is within about `doubt` pixels of its edges, unless it is nothing new."""
        probes, edges = self.examiner.catalogue.shapes.probes[view], self.examiner.scene.edges
        if (
            self.exhausted
            or not is_fresh(probes, pose, *edges, self._claims.owners, float(doubt))
            or not self._claims.is_new(view, pose)
        ):
            return None
        match = self._settled(self.examiner.examine(view, pose, origin))
        if match.score >= ACCEPTED:
            match = contest(match, self.examiner, self.hands)
        self.matches.append(match)
        if match.score >= SURE and not _is_strained(match):
            self.claim(match)
        self._allowance += EARNED if match.score >= SURE else -1
        self.cut_short |= self.exhausted
        return match

    def _settled(self, match: Match) -> Match:
        """A fit can come to rest on half its edges. Starting again from there reaches the others."""
        for _ in range(RESTARTS):
            if match.score < PROMISING or (match.fit[0] == 4 and match.fit[2] < CLOSE_FIT):
                break
            again = self.examiner.examine(match.view, match.pose, match.origin)
            if again.merit < CLOSER * match.merit:
                break
            match = again
        return match

    @property
    def found(self) -> int:
        return len(self.sure)

    @property
    def all_explained(self) -> bool:
        return self._claims.all_explained

    @property
    def exhausted(self) -> bool:
        return self._allowance < 1 or not len(self._claims.owners)  # without edges there is nothing to verify


@kernel
def _scene_from_unit(placing: np.ndarray, views: np.ndarray, scene_from_model: np.ndarray) -> np.ndarray:
    poses = np.empty((len(views), 3, 3))
    for guess, view in enumerate(views):
        for row in range(3):
            across, down, shift = scene_from_model[guess, row]
            poses[guess, row, 0], poses[guess, row, 1] = across * placing[view, 2], down * placing[view, 2]
            poses[guess, row, 2] = shift + across * placing[view, 0] + down * placing[view, 1]
    return poses


def _is_strained(match: Match) -> bool:
    """Half an outline at a slant of its own. It leaves its edges open, since a plainer reading may yet explain them."""
    return match.visible < STRAINED and match.features[_FREEDOM] > 0
