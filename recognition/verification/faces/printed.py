"""Printed faces. Most have plain outlines, so the face names the part and the outline places it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from recognition.appearance.colours import Photo
from recognition.appearance.plainness import is_round, plainness_of
from recognition.appearance.signatures import Frame, correlations, peaks, seen_from_stored, whitened_frame
from recognition.geometry.transforms import project
from recognition.indexing.catalogue import NOT_SEARCHED
from recognition.verification.evidence.occlusion import CORNER
from recognition.verification.faces.agreement import Agreement
from recognition.verification.faces.sightings import LEGIBLE_LEVEL, STEPS, Sighting, follow
from recognition.verification.faces.verdicts import Contest, covers_of
from recognition.verification.lookalikes import DECISIVE, advantage
from recognition.verification.matches import ACCEPTED, Match, Origin
from recognition.verification.verifier import Verifier

MOST_LISTED, LISTED_SHARE, LEAST_LISTED = 10, 0.5, 0.15  # by their signatures' correlation, and of the best's
SAME_DESIGN, MOST_OF_A_FAMILY, EXACT_PRINT = 0.75, 40, 0.8  # by their signatures; the last is a likeness
MOST_BEHIND = 0.22  # in likeness. A face further behind needs no duel
OUTLINED = 0.6  # with so much of its outline on edges, a face has that to speak for it
WITH_OUTLINE, ALONE = 3.0, 4.2  # the products of likeness and significance that confirm a face
PER_DECADE, COARSE = 0.6, 1.2  # chance reaches higher with ten times the faces, and in a face of few pixels
PROMISING = 1.5  # below this product of the whole face, no cover makes up for it
LEAST_SIGNED, LEAST_COLOURED, COLOUR_WEIGHT = 0.4, 0.55, 0.35
LEAST_VISIBLE, MOST_OF_IT, WHOLE = 0.3, 2 / 3, 0.9  # of a face
RIMLESS = 0.4  # of an outline on edges. Chance gives as much
SAME_POSE = 0.08  # radii between the rims by the face's pose and by the outline's
SHALLOWEST = 4.0  # pixels. A straight edge passes for any shallower notch
OTHER_OUTLINE = 0.15  # of the rim. Two photos' outlines of one shape may differ along less


class Find(NamedTuple):
    match: Match
    agreement: Agreement


def _past_its_covers(agreement: Agreement, sightings: Sequence[Sighting]) -> list[Sighting]:
    """What lies on a face pulls its pose aside, and those of its kin alike."""
    first = agreement.sighting
    pose = first.template.without(agreement.hidden).align(first.scene, first.pose, STEPS[0])[0]
    correction = pose @ np.linalg.inv(first.pose)
    return [replace(each, pose=correction @ each.pose) for each in sightings]


class PrintedFaces:
    def __init__(self, verifier: Verifier, scene: Photo, accepted: Sequence[Match]) -> None:
        self._examiner, self._scene = verifier.examiner, scene
        self._catalogue, self._appearances = verifier.examiner.catalogue, verifier.examiner.catalogue.appearances
        self.searched = self._appearances.printed[verifier.chiralities[self._appearances.printed] != NOT_SEARCHED]
        self._printed = set(self._appearances.printed.tolist())
        # These may lie on a face. A plain printed outline may just as well be a piece of its print.
        self._others = [each for each in accepted if not (self.is_printed(each.view) and self.is_plain(each))]

    def is_printed(self, view: int) -> bool:
        return view in self._printed

    def may_be_printed(self, match: Match) -> bool:
        rivals = (rival.view for rival, _ in match.rivals or [])
        return not self._printed.isdisjoint((*self._catalogue.twins_of(match.view).tolist(), match.view, *rivals))

    def is_plain(self, match: Match) -> bool:
        """Whether countless things have this outline, as far as it is to be seen."""
        return bool(
            plainness_of(match.samples[:, :2], match.ring_starts, match.states <= CORNER, SHALLOWEST / match.radius)
        )

    def sighting(self, view: int, pose: np.ndarray, first_level: int) -> Sighting:
        return Sighting(view, self._appearances.of(view), self._scene, pose, first_level - 1)

    def within(self, match: Match) -> list[Sighting]:
        """The faces whose signatures are like what a match's outline encloses, aligned there."""
        rings = self._catalogue.shapes.outline(match.view).rings
        frame = Frame(rings[:1])
        # An ellipse leaves a homography's perspective open, and what was fitted to it is noise.
        scene_from_white = (
            whitened_frame(match.outline.rings[0]) if is_round(rings[0]) else match.pose @ frame.unit_from_white
        )
        if np.linalg.det(scene_from_white / scene_from_white[2, 2]) < 0:
            rim = project(np.diag([1.0, -1, 1]), rings[0])
            scene_from_white, frame = scene_from_white @ np.diag([1.0, -1, 1]), Frame([rim])
        return follow(self._listed(frame, scene_from_white), MOST_BEHIND)

    def like(self, sighting: Sighting) -> list[Sighting]:
        """The faces that could be taken for one that was sighted, and its own other turns."""
        frame = Frame(sighting.appearance.rings[:1])
        return self._listed(frame, sighting.pose @ frame.unit_from_white)

    def _family_of(self, sighting: Sighting, tried: Sequence[Sighting]) -> list[Sighting]:
        """Further faces of its design, the likest to the scene first. A cover may have kept them off the list."""
        stored, frame = self._appearances.printed_signatures, Frame(sighting.appearance.rings[:1])
        own = stored[:, self._appearances.printed.searchsorted(sighting.view)]
        alike = correlations(stored, own) > SAME_DESIGN
        alike[np.isin(self._appearances.printed, [each.view for each in tried])] = False
        if not alike.any():
            return []
        scores = (1 + correlations(stored, frame.signature(self._scene, sighting.pose))) * alike
        scene_from_white = sighting.pose @ frame.unit_from_white
        family = (
            self._posed(row, spoke, scene_from_white)
            for row, spoke, score in peaks(scores, MOST_OF_A_FAMILY)
            if score > 0
        )
        return follow(list(family))

    def _listed(self, frame: Frame, scene_from_white: np.ndarray) -> list[Sighting]:
        seen = frame.signature(self._scene, scene_from_white @ np.linalg.inv(frame.unit_from_white))
        scores = correlations(self._appearances.printed_signatures, seen)
        least = max(LISTED_SHARE * scores.max(), scores.max() - MOST_BEHIND, LEAST_LISTED)
        listed = (
            self._posed(row, spoke, scene_from_white)
            for row, spoke, score in peaks(scores, MOST_LISTED)
            if score > least
        )
        return [each for each in listed if each.finest_level >= LEGIBLE_LEVEL]

    def _posed(self, row: int, spoke: int, scene_from_white: np.ndarray) -> Sighting:
        view = int(self._appearances.printed[row])
        white_from_unit = np.linalg.inv(whitened_frame(self._appearances.of(view).rings[0]))
        return self.sighting(view, scene_from_white @ seen_from_stored(spoke) @ white_from_unit, LEGIBLE_LEVEL)

    def judge(
        self,
        sightings: Sequence[Sighting],
        origin: Origin,
        place: Match | None,
        found: Sequence[Agreement],
        is_rematch: bool = False,
    ) -> Find | None:
        """What the sightings of one object come to. `place` is the match that led to them, if one did."""

        @cache
        def match_of(sighting: Sighting) -> Match:
            return self._outlined(sighting, origin)

        @cache
        def weigh(sighting: Sighting) -> Agreement:
            return Agreement(sighting, covers_of(match_of(sighting), self._others), found)

        if place and place.score >= ACCEPTED and not self.is_plain(place):
            slack = DECISIVE + OTHER_OUTLINE * place.fit.spacing * len(place.states)
            sightings = [
                each for each in sightings if each.view == place.view or advantage(place, match_of(each)) < slack
            ]
        if not sightings or sightings[0].promise <= PROMISING:
            return None
        if (first := weigh(sightings[0])).likeness > EXACT_PRINT and not is_rematch:
            sightings = [*sightings, *self._family_of(first.sighting, sightings)]
        if first.visible < WHOLE:
            sightings = _past_its_covers(first, sightings)
        contest = Contest.among(sightings, weigh)
        match = match_of(contest.winner)
        if (surplus := self._surplus(contest, match)) < 0:
            return None
        owners = self._catalogue.shapes.owners
        open_duels = (
            each for each, duel in contest.duels if not duel.is_won and owners[each.view] != owners[match.view]
        )
        ties = [(rival, self._outline_lead(match, rival)) for rival in map(match_of, open_duels)]
        if ties and (best := min(ties, key=lambda entry: entry[1]))[1] <= -DECISIVE:
            return self.judge([each for each in sightings if each.view != match.view], origin, best[0], found, True)
        by_outline = place is not None and place.score >= ACCEPTED and match.visible >= OUTLINED
        chose = len(set(owners[self._catalogue.twins_of(match.view)])) > 1 or (
            place and len(self.searched) > 1 and self.is_plain(match)
        )
        verdict = contest.verdict("found" if not by_outline else "chose" if chose else "confirmed", self._catalogue)
        score = max(match.score, 1 - (1 - ACCEPTED) * math.exp(-min(surplus, 5)))
        return Find(replace(match, score=score, rivals=ties, face=verdict), contest.agreement)

    def _outline_lead(self, match: Match, rival: Match) -> float:
        """Plain outlines differ mostly by how their photos were traced."""
        return 0.0 if self.is_plain(match) and self.is_plain(rival) else advantage(match, rival)

    def _outlined(self, sighting: Sighting, origin: Origin) -> Match:
        """The verifier's match at a face's pose. Edges place it best, if they are its own."""
        match = self._examiner.examine(sighting.view, sighting.pose, origin)
        rim = sighting.appearance.rings[0]
        moved = np.hypot(*(project(match.pose, rim) - project(sighting.pose, rim)).T).max()
        if match.visible >= OUTLINED and moved < SAME_POSE * match.radius:
            return match
        return self._examiner.at(match, sighting.pose)

    def _surplus(self, contest: Contest, match: Match) -> float:
        """By how much the winner is more than confirmed."""
        agreement, sighting, outlined = contest.agreement, contest.winner, match.visible >= OUTLINED
        if agreement.shows_another_face or contest.is_a_stranger or agreement.visible < LEAST_VISIBLE:
            return -1
        if match.visible < RIMLESS and agreement.visible < MOST_OF_IT:  # strangers may share an emblem with it
            return -1
        # Relief has no sign and may have no colours, but it takes a whole face and its rim to make up for that.
        witnessed = agreement.signed_likeness > LEAST_SIGNED or agreement.colour_likeness > LEAST_COLOURED
        if not (witnessed or (outlined and agreement.visible > WHOLE)):
            return -1
        likeness = agreement.likeness + COLOUR_WEIGHT * max(agreement.colour_likeness, 0)
        chance = PER_DECADE * math.log10(max(len(self._printed) / 10, 1)) + COARSE * (sighting.level == LEGIBLE_LEVEL)
        needed = chance + (WITH_OUTLINE if outlined else ALONE)
        return likeness * sighting.significance * agreement.visible**0.5 - needed
