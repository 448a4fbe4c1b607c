"""A look at one frame: the verifier weighs the poses that were carried there, and a search covers what is new."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from recognition.geometry.poses import measure_pose
from recognition.geometry.transforms import PoseKind, similarity
from recognition.index import Index
from recognition.indexing.catalogue import NOT_SEARCHED
from recognition.measuring.choosing import scale_of
from recognition.measuring.patterns import measured_patterns
from recognition.measuring.settings import Measuring
from recognition.measuring.surveying import Survey
from recognition.patterns.searching import search_patterns
from recognition.proposing import Hypotheses
from recognition.results import Detection, Result
from recognition.tracing.scenes import FocusedScene, TracedScene
from recognition.verification.examining import Examiner
from recognition.verification.faces.weighing import weigh_faces
from recognition.verification.icp import is_plausible
from recognition.verification.matches import ACCEPTED, Origin
from recognition.verification.pyramid import search_pyramid
from recognition.verification.reporting import detection_of
from recognition.verification.selection import seat_on_walls, select_matches
from recognition.verification.verifier import Verifier

METHOD = "tracking"
DRIFT = 3.0  # pixels by which a carried pose may be off
Guess = tuple[int, np.ndarray]  # a view and its pose, `scene_from_unit`


@dataclass(frozen=True)
class Request:
    pixels: np.ndarray
    guesses: Sequence[Sequence[Guess]]  # for each piece, where it may lie, the likeliest first
    focus: np.ndarray  # a coarse mask of what is to be searched
    effort: float


class Looker:
    def __init__(self, index: Index, method: str, only: Collection[str] | None, measuring: Measuring | None) -> None:
        self._catalogue, self._only, self._measuring = index.catalogue, only, measuring or Measuring()
        self._proposers, self._patterns = index.proposers(method), index.patterns(only)
        self._has_outlines = bool((self._catalogue.chiralities(only) != NOT_SEARCHED).any())

    def look(self, request: Request) -> Result:
        result = self._for_outlines(request) if self._has_outlines else Result(request.pixels.shape[1::-1], ())
        if not self._patterns:
            return result
        scale = result.scale or scale_of(request.pixels, self._measuring, has_markers=False)
        found = search_patterns(self._catalogue, self._patterns, request.pixels)[0]
        measured = measured_patterns(found, scale, self._measuring)
        return replace(result, detections=(*result.detections, *measured), scale=scale)

    def _for_outlines(self, request: Request) -> Result:
        scene = FocusedScene(request.pixels, request.focus, request.effort)
        begun = False

        def verifier_for(picture: TracedScene) -> Verifier:
            nonlocal begun
            verifier = Verifier(Examiner(self._catalogue, picture), self._only, explain=False)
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
        survey = Survey(verifier, self._measuring, has_markers=False)
        named: list[Detection] = [detection_of(match, self._catalogue) for match in survey.sort_by_size(found)]
        return survey.complete(Result(scene.size, tuple(named)))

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
