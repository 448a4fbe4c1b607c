"""The search for printed faces: within the outlines that were found, and by keypoints where none was."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from recognition.appearance.colours import Photo
from recognition.verification.faces.printed import MOST_BEHIND, OUTLINED, PROMISING, WHOLE, Find, PrintedFaces
from recognition.verification.faces.sightings import Sighting, follow
from recognition.verification.faces.voting import FRONTAL, guess_from_keypoints
from recognition.verification.matches import Match, Origin
from recognition.verification.selection import Fate
from recognition.verification.verifier import Verifier

METHOD = "faces"
MOST_DOUBTFUL, WORTH_A_LOOK = 12, 0.01  # unaccepted outlines, with one more for each find; their least score
MOST_FAILURES = 25  # among the guesses from keypoints
STEEP = 1.6  # anisotropy
CLEAR = 0.8  # the likeness of a whole face that no other reading of its place will beat
SAME_OBJECT, ALIKE_IN_AREA = 0.5, 0.35  # the share of the smaller that lies in the larger, and its share of that's area


@dataclass(eq=False)
class _Lead:
    """The sightings of one object, and what they come to beside the finds so far."""

    sightings: list[Sighting]
    origin: Origin
    place: Match | None
    find: Find | None = None

    @property
    def strength(self) -> float:
        return self.find.agreement.likeness * self.find.agreement.visible if self.find else 0.0


def is_one_object(hull: np.ndarray, other: np.ndarray, hidden: float = 0) -> bool:
    smaller, larger = sorted(map(cv2.contourArea, (hull, other)))
    shared = cv2.intersectConvexConvex(hull, other)[0]
    return smaller > ALIKE_IN_AREA * larger and shared > min(SAME_OBJECT + hidden, 0.9) * smaller


class PrintedSearch:
    """A clear face is taken at once. Any other waits, since a later find may lie on it or explain it better."""

    def __init__(self, verifier: Verifier, scene: Photo, faces: PrintedFaces) -> None:
        self._verifier, self._scene, self._faces = verifier, scene, faces
        self._waiting: list[_Lead] = []
        self._finds: list[Find] = []

    def finds(self, fates: list[Fate]) -> list[Find]:
        self._look_within_outlines(fates)
        if not self._steepest():
            self._look_for_keypoints(FRONTAL)
        # Keypoints survive only so much slant, so the table's is undone once a face has shown it.
        if steepest := self._steepest():
            self._look_for_keypoints(steepest.slant)
        while self._waiting and (lead := max(self._waiting, key=lambda lead: lead.strength)).find:
            self._waiting.remove(lead)
            self._take(lead.find)
        return self._finds

    def _look_within_outlines(self, fates: list[Fate]) -> None:
        accepted = [fate.match for fate in fates if fate.accepted and self._faces.may_be_printed(fate.match)]
        rest = (fate.match for fate in fates if not fate.accepted and self._faces.is_printed(fate.match.view))
        doubtful = [match for match in rest if match.visible >= OUTLINED and match.score > WORTH_A_LOOK]
        looked: list[Match] = []
        for match in (each for some in (accepted, doubtful) for each in sorted(some, key=lambda each: -each.merit)):
            if len(looked) >= len(accepted) + MOST_DOUBTFUL + len(self._finds):
                break
            known = self._finds + self._whole_but_unclear()
            if not _is_taken(match.hull, 1 - match.visible, known) and not any(
                _repeats(match, each) for each in looked
            ):
                looked.append(match)
                self._follow_up(_Lead(self._faces.within(match), match.origin, match))

    def _look_for_keypoints(self, slant: np.ndarray) -> None:
        known, failures = [find.match.hull for find in self._finds], 0
        appearances = self._verifier.examiner.catalogue.appearances
        for guess in guess_from_keypoints(self._scene, appearances, self._faces.searched, known, slant):
            if failures >= MOST_FAILURES:
                break
            sighting = self._faces.sighting(guess.view, guess.pose, 0)
            if not sighting.is_possible or _is_taken(sighting.rim, 0.3, self._finds) or self._was_tried(sighting):
                continue
            self._verifier.tested += 1
            if follow([sighting]) and sighting.promise > PROMISING and not self._was_tried(sighting):
                lead = _Lead(follow([sighting, *self._faces.like(sighting)], MOST_BEHIND), Origin(METHOD), None)
                self._follow_up(lead)
                failures -= lead.find is not None
            failures += 1

    def _steepest(self) -> Sighting | None:
        """Of the clear faces, if all are steep."""
        sightings = [find.agreement.sighting for find in self._finds]
        if not sightings or any(each.shape.anisotropy < STEEP for each in sightings):
            return None
        return max(sightings, key=lambda each: each.shape.anisotropy)

    def _whole_but_unclear(self) -> list[Find]:
        return [lead.find for lead in self._waiting if lead.find and lead.find.agreement.visible > WHOLE]

    def _was_tried(self, sighting: Sighting) -> bool:
        """Unless it has been aligned better since."""
        likeness = sighting.likeness - 0.03 if sighting.finished else 0.0
        tried = (each for lead in self._waiting if lead.find or sighting.finished for each in lead.sightings)
        return any(each.likeness > likeness and each.repeats(sighting) for each in tried)

    def _follow_up(self, lead: _Lead) -> None:
        if not lead.sightings or lead.sightings[0].promise <= PROMISING:
            return
        self._judge(lead)
        if lead.find and lead.find.agreement.visible > WHOLE and lead.find.agreement.likeness > CLEAR:
            self._take(lead.find)
        else:
            self._waiting.append(lead)

    def _judge(self, lead: _Lead) -> None:
        find = self._faces.judge(lead.sightings, lead.origin, lead.place, [each.agreement for each in self._finds])
        lead.find = find if find and not _is_taken(find.match.hull, 1 - find.agreement.visible, self._finds) else None

    def _take(self, find: Find) -> None:
        self._finds.append(find)
        for lead in list(self._waiting):
            if _is_taken(rim := lead.sightings[0].rim, 0.3, [find]):
                self._waiting.remove(lead)
            elif cv2.intersectConvexConvex(rim, find.match.hull)[0] > 0:
                self._judge(lead)


def _is_taken(hull: np.ndarray, hidden: float, finds: list[Find]) -> bool:
    area, middle = cv2.contourArea(hull), hull.mean(0).tolist()
    for match, agreement in finds:
        if math.dist(middle, match.centre) > 2 * match.radius:
            continue
        if is_one_object(hull, match.hull, max(hidden, 1 - agreement.visible)):
            return True
        if area < ALIKE_IN_AREA * cv2.contourArea(match.hull) and agreement.explains(hull):
            return True
    return False


def _repeats(match: Match, other: Match) -> bool:
    return math.dist(match.centre, other.centre) + abs(match.radius - other.radius) < 0.06 * match.radius
