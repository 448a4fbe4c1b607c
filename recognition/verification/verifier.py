"""The verifier: it takes batches of hypotheses, keeps the matches among them, and notes what they explain."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from recognition.geometry.poses import measure_pose
from recognition.proposing import Hypotheses, Proposer, Steps
from recognition.tracing.scenes import TracedScene
from recognition.verification.cascade import CLEAR, Cascade, Conditions, Screening, fitted_cascade, is_fresh
from recognition.verification.examining import FEWEST_CHAINS, Examiner
from recognition.verification.lookalikes import contest
from recognition.verification.matches import ACCEPTED, SURE, Match, Origin
from recognition.verification.occupancy import Claims, place_of
from recognition.verification.table import MOST_WITNESSES, UNKNOWN_PLANE, table_of

# The doubtful matches allowed in a scene: for each megapixel, and more for each sure one.
EXAMINATIONS, EARNED = 500, 10
PATIENCE = 5  # after this many failures in a row, the still weaker survivors of a batch are passed over
MOST_TURNS = 3  # of one part in one place, from a batch. A round part comes in any number
SLANTED = 1.03  # a table with more anisotropy than this is looked at with its slant undone
CROWDED = 12  # parts in a megapixel
# A picture with the fewest chains of edges loses none of an outline, so more of each must be in view.
CLEAN_SHARE = 0.11
LEAST_CROSSWISE = 0.15  # in any other, stripes and planks fit the long sides of anything


@dataclass(frozen=True)
class Pass:
    """One run of a proposer over the scene."""

    reduction: int  # it saw the scene this many times smaller
    first: int  # the number of its first hypothesis
    steps: Steps


class Verifier:
    """The search of one picture. Proposers see it as a `Search`."""

    def __init__(
        self, examiner: Examiner, only: Collection[str] | None, explain: bool, cascade: Cascade | None = None
    ) -> None:
        """`cascade` replaces the fitted one while that is being fitted."""
        self.examiner, self.chiralities = examiner, examiner.catalogue.chiralities(only)
        self.matches: list[Match] = []  # all that were examined
        self.sure: list[Match] = []
        self.earlier: Sequence[Match] = ()  # witnesses of the table from the frames before, in a video
        self.passes: list[Pass] = []
        self.tested, self.cut_short, self.effort = 0, False, 1.0
        self._cascade, self._explain = cascade or fitted_cascade(), explain
        self._claims, self._table_from_scene = Claims(examiner.scene), UNKNOWN_PLANE
        megapixels, chains = max(examiner.scene.megapixels, 1), len(examiner.scene.salient.starts)
        self.clean = chains < FEWEST_CHAINS * megapixels
        self._allowance = EXAMINATIONS * megapixels

    def run(self, proposers: Mapping[str, Proposer]) -> None:
        self.take_proposals(proposers, self.examiner.scene)
        # Parts that lie side by side leave each other no quiet side, so a crowded scene is searched on all its edges.
        crowded = self.found > CROWDED * max(self.examiner.scene.megapixels, 1)
        if crowded and not self.exhausted and (scene := self.examiner.scene.with_every_edge()):
            self.examiner.look_at(scene)
            self._claims.look_at(scene)
            self.cut_short = False
            self.take_proposals(proposers, scene)

    def take_proposals(self, proposers: Mapping[str, Proposer], scene: TracedScene) -> None:
        """From the examiner's scene, or a focus within it."""
        for name, proposer in proposers.items():
            for batch in proposer.propose(scene, self):
                self.verify(batch, name)
                if self.exhausted:
                    return

    def verify(self, batch: Hypotheses, method: str) -> None:
        """Screen a batch with the cascade, and examine the survivors for as long as they keep giving matches."""
        screening, first = Screening(batch, self.examiner.catalogue.shapes.placing), self.tested
        self.tested += len(batch.views)

        def consider(row: int) -> Match | None:
            return self.consider(int(screening.views[row]), screening.poses[row], Origin(method, first + row))

        # A convincing one is examined at once, since it makes short work of the many hypotheses that repeat it.
        while (row := screening.next_convincing(conditions := self.conditions())) is not None:
            consider(row)
        patience = full_patience = PATIENCE * max(self.examiner.scene.megapixels * self.effort, 1) ** 0.5
        tries = Counter[tuple[int, ...]]()
        for row in screening.survivors(conditions):
            if patience < 1 and screening.shares[row] < CLEAR:
                break
            place = int(screening.views[row]), *place_of(screening.poses[row])
            if tries[place] < MOST_TURNS and (match := consider(row)):
                patience = full_patience if match.score >= ACCEPTED else patience - (not tries[place])
                tries[place] += 1

    def consider(self, view: int, pose: np.ndarray, origin: Origin, doubt: float = 1) -> Match | None:
        """Fit and score a pose that is within about `doubt` pixels of its edges, and try its lookalikes there."""
        if self.exhausted or not self._is_new(view, pose, doubt):
            return None
        match = self.examiner.examine(view, pose, origin)
        if match.score >= ACCEPTED:
            match = contest(match, self.examiner, self.chiralities)
        self.matches.append(match)
        if match.score >= SURE:
            self.claim(match)
        self._allowance += EARNED if match.score >= SURE else -1
        self.cut_short |= self.exhausted
        return match

    def _is_new(self, view: int, pose: np.ndarray, doubt: float) -> bool:
        probes, edges = self.examiner.catalogue.shapes.probes[view], self.examiner.scene.edges
        return is_fresh(probes, pose, edges, self._claims.owners, float(doubt)) and self._claims.is_new(view, pose)

    def claim(self, match: Match) -> None:
        """Take a match's edges out of the search, and learn the table's plane from it."""
        self.sure.append(match)
        self._claims.add(match)
        if len(self.sure) <= MOST_WITNESSES:
            self.examiner.table = table_of(self.sure)
            self._table_from_scene = np.linalg.inv(self.examiner.table.plane)

    def conditions(self) -> Conditions:
        examiner, claims = self.examiner, self._claims
        scene = examiner.picture, claims.orientation_maps, claims.owners, self._table_from_scene, examiner.busy
        demands = (CLEAN_SHARE, 0.0) if self.clean else (0.0, LEAST_CROSSWISE)
        return Conditions(examiner.catalogue.shapes.probes, self.chiralities, *scene, *demands, self._cascade)

    def explained(self, points: np.ndarray, flawlessly: bool = False) -> np.ndarray:
        return self._claims.explained(points, flawlessly)

    def table_from_scene(self) -> np.ndarray | None:
        if not self.sure:
            return None
        shape = measure_pose(self.examiner.table.plane)
        slanted = shape.anisotropy + shape.perspective * max(self.examiner.scene.size) / 2 > SLANTED
        return self._table_from_scene if slanted else None

    def record(self, steps: Steps) -> None:
        if self._explain:
            self.passes.append(Pass(self.examiner.scene.reduction, self.tested, steps))

    @property
    def found(self) -> int:
        return len(self.sure)

    @property
    def all_explained(self) -> bool:
        return self._claims.all_explained

    @property
    def exhausted(self) -> bool:
        return self._allowance < 1 or not len(self._claims.owners)  # without edges there is nothing to verify
