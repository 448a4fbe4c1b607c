"""The faces' turn, once the outlines have been selected: name what they enclose, then look for what they missed."""

import math
from dataclasses import replace

import cv2
import numpy as np

from recognition.results import FaceEvidence
from recognition.tracing.grey_pyramid import GreyPyramid
from recognition.verification.faces.marked import LIT, MarkedFaces
from recognition.verification.faces.printed import MOST_BEHIND, OUTLINED, Find, PrintedFaces, is_plain
from recognition.verification.faces.sightings import Sighting, follow
from recognition.verification.faces.voting import guess_from_keypoints
from recognition.verification.lookalikes import tied_readings
from recognition.verification.matches import FaceVerdict, Match, Origin
from recognition.verification.selection import Fate
from recognition.verification.verifier import Verifier

METHOD = "faces"
MOST_DOUBTFUL, WORTH_A_LOOK = 12, 0.01  # outlines that were not accepted, and their least score
MOST_FAILURES = 25  # among the guesses from keypoints
SAME_OBJECT, ALIKE_IN_AREA = 0.5, 0.35  # the share of the smaller that lies in the larger, and its share of that's area
OTHER_FACE = "it has the outline of this part, but not its face"
REFUSED = 0.1  # what is left of such a match's score
SILHOUETTE = 4.0  # grey levels by which one varies


def weigh_faces(verifier: Verifier, fates: list[Fate]) -> None:
    """Change the fates, and add those of the parts that only their faces show."""
    catalogue, pixels = verifier.examiner.catalogue, verifier.examiner.scene.pixels
    if not catalogue.appearances:
        return
    scene = GreyPyramid(pixels if pixels.ndim == 2 else cv2.cvtColor(np.ascontiguousarray(pixels), cv2.COLOR_RGB2GRAY))
    if len(catalogue.appearances.printed):
        _PrintedSearch(verifier, scene, fates).run()
    if len(catalogue.appearances.marked):
        faces = MarkedFaces(verifier, scene, [fate.match for fate in fates if fate.accepted])
        for fate in fates:
            if fate.accepted and fate.match.face is None:
                fate.match = faces.read(fate.match)


def _is_one_object(hull: np.ndarray, other: np.ndarray, hidden: float = 0) -> bool:
    smaller, larger = sorted(map(cv2.contourArea, (hull, other)))
    shared = cv2.intersectConvexConvex(hull, other)[0]
    return smaller > ALIKE_IN_AREA * larger and shared > min(SAME_OBJECT + hidden, 0.9) * smaller


class _PrintedSearch:
    def __init__(self, verifier: Verifier, scene: GreyPyramid, fates: list[Fate]) -> None:
        self._verifier, self._scene, self._fates = verifier, scene, fates
        self._catalogue = verifier.examiner.catalogue
        self._printed = set(self._catalogue.appearances.printed.tolist())
        self._accepted = [fate.match for fate in fates if fate.accepted]
        self._others = [each for each in self._accepted if each.view not in self._printed or not self._is_plain(each)]
        self._faces = PrintedFaces(verifier, scene, self._others)
        self._finds: list[Find] = []

    def run(self) -> None:
        if not len(self._faces.searched):
            return
        self._look_within_outlines()
        self._look_for_keypoints()
        for fate in self._fates:
            if fate.accepted:
                self._settle(fate)
        self._fates += [Fate(find.match, True) for find in self._finds]

    def _is_plain(self, match: Match) -> bool:
        return is_plain(match, self._catalogue.shapes.outline(match.view).rings[0])

    def _may_be_printed(self, match: Match) -> bool:
        views = {match.view, *(rival.view for rival, _ in match.rivals or [])}
        return not views.isdisjoint(self._printed) or not self._printed.isdisjoint(
            self._catalogue.twins_of(match.view).tolist()
        )

    def _look_within_outlines(self) -> None:
        accepted = sorted(filter(self._may_be_printed, self._accepted), key=lambda match: -match.merit)
        rest = (fate.match for fate in self._fates if not fate.accepted and fate.match.view in self._printed)
        doubtful = [match for match in rest if match.visible >= OUTLINED and match.score > WORTH_A_LOOK]
        looked: list[Match] = []
        for match in accepted + sorted(doubtful, key=lambda match: -match.merit):
            if len(looked) >= len(accepted) + MOST_DOUBTFUL:
                break
            if not self._is_taken(match.hull, 1 - match.visible) and not any(_repeats(match, each) for each in looked):
                looked.append(match)
                self._take(self._faces.judge(self._faces.within(match), match.origin, match))

    def _look_for_keypoints(self) -> None:
        known = [find.match.hull for find in self._finds if find.agreement.visible > 0.9]
        guesses = guess_from_keypoints(self._scene, self._catalogue.appearances, self._faces.searched, known)
        failures = 0
        for guess in guesses:
            sighting = self._faces.sighting(guess.view, guess.pose, 0)
            if failures >= MOST_FAILURES:
                break
            if not sighting.is_possible or self._is_taken(sighting.rim, 0.3):
                continue
            self._verifier.tested += 1
            failures += not (follow([sighting]) and self._take(self._judged_with_its_kin(sighting)))

    def _judged_with_its_kin(self, sighting: Sighting) -> Find | None:
        origin = Origin(METHOD)
        kin = self._faces.like(sighting) if sighting.likeness * sighting.significance > 2 else []
        return self._faces.judge(follow([sighting, *kin], MOST_BEHIND), origin, None)

    def _is_taken(self, hull: np.ndarray, hidden: float) -> bool:
        area, middle = cv2.contourArea(hull), hull.mean(0).tolist()
        for match, agreement in self._finds:
            if math.dist(middle, match.centre) > 2 * match.radius:
                continue
            if _is_one_object(hull, match.hull, max(hidden, 1 - agreement.visible)):
                return True
            if area < ALIKE_IN_AREA * cv2.contourArea(match.hull) and agreement.explains(hull):
                return True
        return False

    def _take(self, find: Find | None) -> bool:
        if find is None or self._is_taken(find.match.hull, 1 - find.agreement.visible):
            return False
        self._finds.append(find)
        self._others.append(find.match)
        return True

    def _settle(self, fate: Fate) -> None:
        """An accepted outline gives way to a face in its place. Without one, it stands if it can do so alone."""
        match = fate.match
        for find in self._finds:
            if _is_one_object(
                match.hull, find.match.hull, 0.2 * (not self._is_plain(match))
            ) or find.agreement.explains(match.points):
                fate.accepted, fate.lost_to = False, find.match
                return
        readings = tied_readings(match)
        if not (printed := [each for each in readings if each.view in self._printed]):
            return
        twins = np.intersect1d(self._catalogue.twins_of(printed[0].view), self._faces.searched).tolist()
        names = {self._catalogue.name_of(view) for view in (*twins, *(each.view for each in readings))}
        if not self._is_plain(match) or (len(names) > 1 and self._is_a_silhouette(match)):
            fate.match = replace(match, face=FaceVerdict(FaceEvidence("unseen", 0.0, ()), None, tuple(twins)))
        elif unprinted := [each for each in readings if each.view not in self._printed]:
            fate.match = replace(unprinted[0], score=match.score, rivals=[(each, 0.0) for each in unprinted[1:]])
        else:
            fate.match, fate.accepted, fate.refusal = replace(match, score=REFUSED * match.score), False, OTHER_FACE

    def _is_a_silhouette(self, match: Match) -> bool:
        """Whether it is seen against the light, which hides any face."""
        rim = match.outline.rings[0]
        points = np.concatenate([match.centre + share * (rim - match.centre) for share in (0.2, 0.4, 0.6, 0.8)])
        greys = cv2.remap(self._scene.sharp(0), points[None].astype(np.float32), None, cv2.INTER_NEAREST)
        return bool(np.median(greys) < LIT[0] and np.subtract(*np.percentile(greys, (90, 10))) < 2 * SILHOUETTE)


def _repeats(match: Match, other: Match) -> bool:
    return math.dist(match.centre, other.centre) + abs(match.radius - other.radius) < 0.06 * match.radius
