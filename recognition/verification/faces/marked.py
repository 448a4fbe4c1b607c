"""Marked faces. The outline has found the part, and its marks say which of its twins it is and how it is turned."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from recognition.appearance.colours import Photo
from recognition.appearance.fields import field_of
from recognition.appearance.signatures import Frame, correlations, peaks, seen_from_stored, whitened_frame
from recognition.geometry.poses import measure_pose
from recognition.geometry.transforms import project, similarity
from recognition.indexing import relatives
from recognition.indexing.catalogue import NOT_SEARCHED
from recognition.results import Candidate, FaceEvidence
from recognition.verification.faces.agreement import Agreement
from recognition.verification.faces.sightings import LEGIBLE_LEVEL, Sighting, follow
from recognition.verification.faces.verdicts import SHOWN_RIVALS, Contest, covers_of
from recognition.verification.lookalikes import DECISIVE, advantage, tied_readings
from recognition.verification.matches import FaceVerdict, Match
from recognition.verification.verifier import Verifier

MOST_TRIED, TURNS_OF_A_ROUND_PART = 24, 3
LEAST_LIKENESS, LEAST_SIGNIFICANCE = 0.55, 2.5
MOST_DRIFT = 0.04  # radii by which a mark may lie off its place
# A blank face is only seen to be blank if it is neither a silhouette nor burnt out, and a mark would be this large.
LIT, SMALLEST_MARK = (60, 245), 12  # grey levels, pixels
BARE = 3.0  # grey levels a pixel
WHOLE = 0.9  # of the outline


class MarkedFaces:
    def __init__(self, verifier: Verifier, scene: Photo, others: Sequence[Match]) -> None:
        self._examiner, self._chiralities, self._scene, self._others = (
            verifier.examiner,
            verifier.chiralities,
            scene,
            others,
        )
        self._catalogue, self._appearances = verifier.examiner.catalogue, verifier.examiner.catalogue.appearances

    def read(self, match: Match) -> Match:
        """The match as its marks leave it: they refuse nothing."""
        catalogue, readings = self._catalogue, self._readings(match)
        marked = np.intersect1d(list(readings), self._appearances.marked)
        has_twins = len(set(catalogue.shapes.owners[list(readings)])) > 1
        drawn = [self._appearances.of(view).face.kind == "marks" for view in marked[:MOST_TRIED].tolist()]
        if not (any(drawn) or (drawn and (has_twins or catalogue.relatives_of(match.view).symmetry != 1))):
            return match
        return self._weighed(match, list(self._placings(match, marked, readings)), readings, has_twins)

    def _weighed(self, match: Match, tried: list[Sighting], readings: dict[int, Match], has_twins: bool) -> Match:
        anchors = {each: each.pose for each in tried}
        seen = [each for each in follow(tried) if self._is_made_out(each, anchors[each])]
        covers = covers_of(match, self._others)
        while seen:
            contest = Contest.among(seen, lambda each: Agreement(each, covers))
            if contest.is_a_stranger or contest.agreement.shows_another_face:
                break
            winner = self._examiner.examine(contest.winner.view, self._pose_of(contest.winner, anchors), match.origin)
            if advantage(match, winner) < DECISIVE or (winner.view == match.view and winner.flawless):
                return self._chosen(match, winner, contest, readings, has_twins)
            seen.remove(contest.winner)
        blank = np.setdiff1d(list(readings), self._appearances.marked).tolist()
        if blank and self._is_seen_to_be_blank(match, tried, readings, covers):
            return self._blank(match, blank, tried, readings)
        own = next((each for each in tried if each.view == match.view and each.level >= 0), None)
        stretches = Agreement(own, []).stretches(made_out=False) if own and own.finished else ()
        twins = tuple(view for view in readings if self._chiralities[view] != NOT_SEARCHED)
        return replace(match, face=FaceVerdict(FaceEvidence("unseen", 0.0, stretches), None, twins))

    def _readings(self, match: Match) -> dict[int, Match]:
        """All views that the outline allows, each with a match of its shape."""
        readings: dict[int, Match] = {}
        for each in tied_readings(match):
            if each.view not in readings:
                readings |= dict.fromkeys(self._catalogue.twins_of(each.view).tolist(), each)
            readings[each.view] = each
        return readings

    def _poses(self, view: int, reading: Match) -> np.ndarray:
        """Each way that a view can lie on a match of its shape, face up or not."""
        polar = self._catalogue.shapes.polar(reading.view)
        rows = self._catalogue.alignments(polar, np.array([view]), relatives.IDENTICAL)
        return reading.pose @ relatives.aligning_matrices(rows[np.argsort(rows["difference"], kind="stable")])

    def _is_face_up(self, view: int, pose: np.ndarray) -> bool:
        return bool(measure_pose(pose).chirality == self._catalogue.shapes.upright[view])

    def _placings(self, match: Match, marked: np.ndarray, readings: dict[int, Match]) -> Iterator[Sighting]:
        is_round = not self._catalogue.relatives_of(match.view).symmetry
        scores = self._by_signature(match, marked) if is_round or len(marked) > MOST_TRIED else None
        rows = np.arange(len(marked)) if scores is None else np.argsort(-scores[0].max(1), kind="stable")[:MOST_TRIED]
        for row, view in zip(rows.tolist(), marked[rows].tolist(), strict=True):
            appearance = self._appearances.of(view)
            if is_round and scores:
                white_from_unit = np.linalg.inv(whitened_frame(appearance.rings[0]))
                turns = (spoke for _, spoke, _ in peaks(scores[0][[row]], TURNS_OF_A_ROUND_PART))
                poses = [scores[1] @ seen_from_stored(spoke) @ white_from_unit for spoke in turns]
            else:
                poses = list(self._poses(view, readings[view]))
            for pose in [each for each in poses if self._is_face_up(view, each)][:MOST_TRIED]:
                sighting = Sighting(view, appearance, self._scene, pose)
                sighting.level = max(sighting.finest_level - 2 - is_round, -1)
                yield sighting

    def _by_signature(self, match: Match, marked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each view's correlation at each turn, and `scene_from_white`."""
        flip = np.diag([1.0, 1 if self._is_face_up(marked[0], match.pose) else -1, 1])
        frame = Frame(self._catalogue.shapes.outline(match.view).transformed(flip).rings)
        seen = frame.signature(self._scene, match.pose @ flip)
        return correlations(
            self._appearances.marked_signatures(marked), seen
        ), match.pose @ flip @ frame.unit_from_white

    def _pose_of(self, sighting: Sighting, anchors: dict[Sighting, np.ndarray]) -> np.ndarray:
        """The outline's pose. A round part takes its turn from where its marks were found."""
        if self._catalogue.relatives_of(sighting.view).symmetry:
            return anchors[sighting]
        marks = sighting.appearance.marks
        found = project(np.linalg.inv(anchors[sighting]) @ sighting.pose, marks)
        return anchors[sighting] @ similarity(1, np.degrees(np.angle(np.vdot(marks @ (1, 1j), found @ (1, 1j)))))

    def _is_made_out(self, sighting: Sighting, anchor: np.ndarray) -> bool:
        marks = sighting.appearance.marks
        drift = project(np.linalg.inv(self._pose_of(sighting, {sighting: anchor})) @ sighting.pose, marks) - marks
        in_place = np.hypot(*drift.T).mean() < MOST_DRIFT + 1 / sighting.shape.radius
        like = sighting.likeness > LEAST_LIKENESS and sighting.significance > LEAST_SIGNIFICANCE
        return bool(in_place and like and sighting.level >= LEGIBLE_LEVEL)

    def _chosen(self, match: Match, winner: Match, contest: Contest, readings: dict[int, Match], chose: bool) -> Match:
        tied = {each.view for each, duel in contest.duels if not duel.is_won} - {winner.view}
        verdict = contest.verdict("chose" if chose else "confirmed", self._catalogue)
        return replace(winner, score=match.score, rivals=self._rivals(match, winner, tied, readings), face=verdict)

    def _rivals(
        self, match: Match, winner: Match, tied: set[int], readings: dict[int, Match]
    ) -> list[tuple[Match, float]]:
        beaten = [(rival, lead) for rival, lead in match.rivals or [] if lead >= DECISIVE]
        return [*((self._laid(view, readings[view]), 0.0) for view in sorted(tied)[:MOST_TRIED]), *beaten]

    def _laid(self, view: int, reading: Match) -> Match:
        if view == reading.view:
            return reading
        poses = sorted(self._poses(view, reading), key=lambda pose: not self._is_face_up(view, pose))
        return self._examiner.examine(view, poses[0], reading.origin)

    def _is_seen_to_be_blank(
        self, match: Match, tried: Sequence[Sighting], readings: dict[int, Match], covers: Sequence[np.ndarray]
    ) -> bool:
        """Whether each twin's marks would have shown: it cannot lie face down, and their place is lit and bare."""
        marked = np.intersect1d(list(readings), self._appearances.marked).tolist()
        if len(marked) > MOST_TRIED or any(self._appearances.of(view).face.kind != "marks" for view in marked):
            return False
        for view in marked:
            face_down = not all(self._is_face_up(view, pose) for pose in self._poses(view, readings[view]))
            if face_down and self._catalogue.shapes.reversible[view]:
                return False
        for each in tried:
            each.level = each.finest_level
            grid, points = each.template.grid, project(each.pose, each.appearance.marks).astype(np.float32)
            window = self._scene.window(each.pose @ grid.unit_from_cells, grid.mask.shape)[grid.mask > 0]
            covered = any(
                cv2.intersectConvexConvex(cv2.convexHull(points), cv2.convexHull(cover.astype(np.float32)))[0]
                for cover in covers
            )
            if covered or each.level < LEGIBLE_LEVEL or np.ptp(points, axis=0).max() < SMALLEST_MARK or not window.size:
                return False
            if not LIT[0] < np.median(window) < LIT[1] or field_of(self._scene, each.pose, grid)[1].max() > BARE:
                return False
        return bool(tried) and match.visible > WHOLE

    def _blank(self, match: Match, blank: list[int], tried: Sequence[Sighting], readings: dict[int, Match]) -> Match:
        view = match.view if match.view in blank else blank[0]
        names = dict.fromkeys(self._catalogue.name_of(each.view) for each in tried)
        places = (
            cv2.convexHull(project(each.pose, each.appearance.marks).astype(np.float32))[:, 0] for each in tried[:1]
        )
        evidence = FaceEvidence(
            "chose", 1.0, (), tuple(Candidate(name, 0.0) for name in names)[:SHOWN_RIVALS], tuple(places)
        )
        winner = self._laid(view, readings[view])
        rivals = self._rivals(match, winner, set(blank) - {view}, readings)
        return replace(winner, score=match.score, rivals=rivals, face=FaceVerdict(evidence))
