"""A look at one frame: the verifier weighs the poses that were carried there, and a search covers what is new."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from recognition.geometry.poses import measure_pose
from recognition.geometry.scales import Scale
from recognition.geometry.transforms import PoseKind, similarity
from recognition.index import Index
from recognition.indexing.catalogue import NOT_SEARCHED
from recognition.measuring.choosing import scale_in
from recognition.measuring.patterns import measured_patterns
from recognition.measuring.settings import Measuring
from recognition.measuring.surveying import Survey
from recognition.proposing import Hypotheses
from recognition.results import Detection, Result
from recognition.scoping.scopes import Scope
from recognition.scoping.turning import turned_patterns
from recognition.scoping.windows import Window
from recognition.tracing.scenes import FocusedScene, TracedScene
from recognition.tracking.patterns import look_for_patterns
from recognition.tracking.sightings import Guess, Sighting
from recognition.verification.examining import Examiner
from recognition.verification.faces.weighing import weigh_faces
from recognition.verification.icp import is_plausible
from recognition.verification.matches import ACCEPTED, Match, Origin
from recognition.verification.pyramid import search_pyramid
from recognition.verification.reporting import detection_of
from recognition.verification.selection import Fate, seat_on_walls, select_matches
from recognition.verification.table import table_of
from recognition.verification.verifier import Verifier

METHOD = "tracking"
DRIFT = 3.0  # pixels by which a carried pose may be off
# Of a photo's allowances for an area like the focus. Less will do, since a video gives each piece several chances,
# except where a bold pattern uses them up.
LEAST_ATTENTION, MOST_ATTENTION = 0.7, 2.5
BOLD, BOLD_EDGES = 12.0, 11_000  # grey levels a pixel, and such edges in a megapixel for each allowance
MOST_LEADS, LEAST_LEAD, LEAD_IN_VIEW = 4, 0.03, 0.7  # doubtful matches, their score, and the share on edges
MOST_WITNESSES = 3  # of the table, from earlier frames


@dataclass(frozen=True)
class Request:
    pixels: np.ndarray
    time: float
    guesses: Sequence[Sequence[Guess]]  # for each piece, where it may lie, the likeliest first
    focus: np.ndarray  # a coarse mask of what is to be searched
    table_motion: np.ndarray | None  # since the last look, unless it was lost
    window: Window  # where `pixels` lie in the frame


class Findings(NamedTuple):
    sightings: list[Sighting]
    scale: Scale | None


class Looker:
    def __init__(
        self, index: Index, method: str, only: Collection[str] | None, measuring: Measuring, scope: Scope
    ) -> None:
        self._scope = scope
        self._catalogue, self._only, self._measuring = index.catalogue, only, measuring
        self._proposers, self._patterns = index.proposers(method), index.patterns(only)
        self._has_outlines = bool((self._catalogue.chiralities(only) != NOT_SEARCHED).any())
        self._numbers = {name: number for number, name in enumerate(index.part_names)}
        self._witnesses: list[Match] = []

    def look(self, request: Request) -> Findings:
        size = request.pixels.shape[1::-1]
        result, leads = self._for_outlines(request) if self._has_outlines else (Result(size, ()), [])
        found, scale = list(result.detections), result.scale
        if self._patterns:
            scale = scale or scale_in(request.window, self._measuring, has_markers=False)
            guesses = [guess for own in request.guesses for guess in own]
            patterns = look_for_patterns(self._catalogue, self._patterns, request.pixels, guesses, request.focus)
            patterns = turned_patterns(patterns, self._scope, self._catalogue, self._patterns)
            found += measured_patterns(patterns, scale, self._measuring)
        shapes, sightings = self._catalogue.shapes, list[Sighting]()
        for detection in (*found, *leads):
            view = int(shapes.owners.searchsorted(self._numbers[detection.part])) + detection.view
            sightings.append(Sighting.of(detection, request.time, view, shapes, size, len(sightings) < len(found)))
        return Findings(sightings, scale)

    def _for_outlines(self, request: Request) -> tuple[Result, list[Detection]]:
        """What is accepted, and the leads."""
        scene = FocusedScene(request.pixels, request.focus)
        if request.focus.any():
            scene.attention = _attention(scene, float(request.focus.mean()))
        motion, begun = request.table_motion, False
        earlier = [] if motion is None else [replace(each, pose=motion @ each.pose) for each in self._witnesses]

        def verifier_for(picture: TracedScene) -> Verifier:
            nonlocal begun
            verifier = Verifier(Examiner(self._catalogue, picture), self._only, explain=False)
            if picture is scene:
                verifier.earlier, verifier.examiner.table = earlier, table_of(earlier)
            if picture is scene or not begun:  # a large frame is first searched in a reduced copy
                self._carry(request.guesses, verifier)
            begun = True
            return verifier

        if request.focus.any():
            verifier, fates = search_pyramid(scene, self._proposers, verifier_for)
        else:
            fates = select_matches(verifier := verifier_for(scene))
            seat_on_walls(verifier, fates)
        weigh_faces(verifier, fates)
        found = [fate.match for fate in fates if fate.accepted]
        self._witnesses = [each for each in found if each.flawless and each.reduction == 1][:MOST_WITNESSES]
        survey = Survey(verifier, self._measuring, False, request.window, self._scope)
        named = tuple(detection_of(match, self._catalogue) for match in survey.sort_by_size(found))
        leads = [detection_of(match, self._catalogue) for match in _leads(fates, found)]
        return survey.complete(Result(scene.size, named)), leads

    def _carry(self, guesses: Sequence[Sequence[Guess]], verifier: Verifier) -> None:
        """A pose that has drifted too far for ICP gets the cascade's wider search."""
        scene, shapes = verifier.examiner.scene, self._catalogue.shapes
        reducing = similarity(1 / scene.reduction, 0, ((1 / scene.reduction - 1) / 2,) * 2)
        for own in guesses:
            for view, full_size in own:
                pose, before = reducing @ full_size, len(verifier.matches)
                if verifier.chiralities[view] == NOT_SEARCHED or not is_plausible(pose, max(scene.size)):
                    continue
                match = verifier.consider(view, pose, Origin(METHOD), DRIFT)
                if match is None or match.score < ACCEPTED:
                    anchor = [*(pose[:2, 2] / pose[2, 2]), 2 * measure_pose(pose).radius]
                    transform = pose @ shapes.unit_from_model(view)
                    guess = Hypotheses(np.array([view]), transform[None], np.array([anchor]), PoseKind.SIMILARITY)
                    verifier.verify(guess, METHOD)
                if any(each.score >= ACCEPTED for each in verifier.matches[before:]):
                    break


def _attention(scene: TracedScene, share: float) -> float:
    bold = np.count_nonzero(scene.edges.strength > BOLD) / scene.megapixels
    return share * float(np.clip(bold / BOLD_EDGES, LEAST_ATTENTION, MOST_ATTENTION))


def _leads(fates: Sequence[Fate], found: Sequence[Match]) -> list[Match]:
    """The doubtful matches that a sharper frame may bear out."""
    leads: list[Match] = []
    for fate in sorted(fates, key=lambda fate: -fate.match.score):
        match = fate.match
        hopeful = not (fate.accepted or fate.lost_to) and match.score > LEAST_LEAD and match.visible > LEAD_IN_VIEW
        if hopeful and len(leads) < MOST_LEADS and not any(map(match.overlaps, (*found, *leads))):
            leads.append(match)
    return leads
