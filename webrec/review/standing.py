"""A scene's parts as they now stand: the result that it shows, with people's verdicts applied."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from typing import Any, Literal, cast

import numpy as np
from django.db.models import Prefetch

from recognition import Inspection
from recognition.geometry import Points, pair_places, placed_points, points_to_json
from webrec.catalogue.models import Part, Revision
from webrec.review.models import Annotation, Check
from webrec.scenes.models import Candidate, Detection, Recognition, Scene

Status = Literal["unreviewed", "accepted", "relabelled", "added", "rejected", "extra"]
WAITING = "it has not been checked yet"


def kept(part: Part | None) -> Part | None:
    """The part that stands for this one since any merge."""
    return part and (part.merged_into or part)


@dataclass(frozen=True, eq=False)
class Finding:
    """One object in a scene, as the engine, people or both have seen it."""

    scene: Scene
    detection: Detection | None
    annotation: Annotation | None
    check: Check | None = None  # if people have named its part

    @property
    def status(self) -> Status:
        """It is "extra" if it is in another recognition than the one that was signed off."""
        if self.annotation is None:
            return "extra" if self.scene.status == Scene.Status.SIGNED_OFF else "unreviewed"
        if self.annotation.state == Annotation.State.ABSENT:
            return "rejected"
        if self.detection is None:
            return "added"
        return "accepted" if kept(self.detection.part) == self.part else "relabelled"

    @property
    def stands(self) -> bool:
        return self.status not in ("rejected", "extra")

    @property
    def confirmed(self) -> bool:
        return self.annotation is not None and not self.annotation.disputed

    @property
    def disputed(self) -> bool:
        return self.annotation is not None and self.annotation.disputed

    @property
    def source(self) -> Annotation | Detection:
        return self.annotation or cast(Detection, self.detection)

    @property
    def part(self) -> Part | None:
        """None for an unknown object."""
        return kept(self.source.part)

    @property
    def candidates(self) -> list[Part]:
        """Empty, or all the parts that it may be while nobody has decided. `part` is the first."""
        undecided = self.detection.candidates if self.detection and not self.annotation else []
        parts = list(dict.fromkeys(cast(Part, kept(candidate.part)) for candidate in undecided))
        return parts if len(parts) > 1 else []

    @property
    def rivals(self) -> dict[Part, float]:
        """The parts that were weighed, with their scores: all that it may be, the runner-up, or the nearest."""
        return self._weighed(by_face=False)

    @property
    def face_rivals(self) -> dict[Part, float]:
        """The other parts of its outline, with the likeness of their faces."""
        return {part: likeness for part, likeness in self._weighed(by_face=True).items() if part != self.part}

    def _weighed(self, by_face: bool) -> dict[Part, float]:
        scores: dict[Part, float] = {}
        for candidate in self.detection.weighed.all() if self.detection else []:
            if (candidate.role == Candidate.Role.FACE) == by_face:
                scores.setdefault(cast(Part, kept(candidate.part)), candidate.score)
        return scores

    @property
    def score(self) -> float | None:
        """The engine's, unless people have put another part here."""
        return self.detection.score if self.detection and self.status != "relabelled" else None

    @property
    def named_by_people(self) -> bool:
        """The engine did not say that this part lies here, so what it measured does not hold for it."""
        if not (self.annotation and self.stands and self.part):
            return False
        return self.status != "accepted" or cast(Detection, self.detection).kind == Detection.Kind.UNDECIDED

    @property
    def millimetres(self) -> dict[str, Any] | None:
        return self._measured.millimetres if self._measured else None

    @property
    def inspection(self) -> dict[str, Any] | None:
        """The check of the part as it now stands. None if no part stands here, or it has no tolerance."""
        if self._measured:
            return self._measured.inspection
        return self.unchecked(WAITING) if self.named_by_people and not self._is_closed else None

    @property
    def check_result(self) -> str:
        """One of `Detection.CheckResult`, or empty if there is no `inspection`."""
        return inspection["result"] if (inspection := self.inspection) else ""

    @property
    def check_word(self) -> str:
        """Its `check_result` as people read it."""
        return str(Detection.CheckResult(result).label) if (result := self.check_result) else ""

    @property
    def awaits_check(self) -> bool:
        return self.check is not None and not self.check.done

    def unchecked(self, reason: str) -> dict[str, Any] | None:
        """The `inspection` of its part while nothing has been seen of it."""
        tolerance = cast(Part, self.part).tolerance or self.scene.catalogue.tolerance
        return Inspection("not-checkable", tolerance, False, 0.0, (reason,)).to_json() if tolerance else None

    @property
    def _measured(self) -> Check | Detection | None:
        if not (self.stands and self.part):
            return None
        return self.check or (None if self.named_by_people else self.detection)

    @property
    def _is_closed(self) -> bool:
        """It was signed off with all the checks that were due, so a tolerance that came later does not count."""
        signed_off = self.scene.status == Scene.Status.SIGNED_OFF
        return signed_off and cast(Recognition, self.scene.recognition).checked is not None

    @property
    def revision(self) -> Revision | None:
        return self.source.revision

    @property
    def transform(self) -> list[list[float]] | None:
        return self.source.transform

    @property
    def outline(self) -> list[list[list[float]]]:
        return self.source.outline

    @property
    def centre(self) -> list[float]:
        return self.source.centre

    @property
    def points(self) -> dict[str, list[float]]:
        """Where its part's named points lie in the scene."""
        if self.detection and self.status != "relabelled":
            return self.detection.points or {}
        if not (self.part and self.revision):
            return {}
        return points_to_json(
            placed_points(np.array(self.transform), _points_of(self.revision.pk, self.revision.created_at))
        )

    @property
    def key(self) -> str:
        """Its name on the scene's page."""
        return f"d{self.detection.pk}" if self.detection else f"a{self.source.pk}"

    def get_absolute_url(self) -> str:
        return f"{self.scene.get_absolute_url()}#{self.key}"


@lru_cache(maxsize=4096)
def _points_of(revision: int, created_at: datetime) -> Points:
    """A revision never changes. The time tells apart two that got one id, as after a backup was restored."""
    return Revision.objects.get(pk=revision).all_points


def standing_parts(scenes: Iterable[Scene]) -> dict[int, list[Finding]]:
    """By scene id, what lies in each scene, unknown objects included. It makes four queries."""
    return {pk: [each for each in findings if each.stands] for pk, findings in findings_of(scenes).items()}


def findings_in(scene: Scene) -> list[Finding]:
    return findings_of([scene])[scene.pk]


def findings_of(scenes: Iterable[Scene]) -> dict[int, list[Finding]]:
    """As `standing_parts`, with what was rejected too."""
    scenes = list(scenes)
    related, bulky = ("part__merged_into", "revision"), "revision__points"
    weighed = Prefetch("weighed", Candidate.objects.select_related("part__merged_into"))
    found = Detection.objects.filter(recognition__in=[scene.recognition_id for scene in scenes])
    detections = defaultdict(list)
    for detection in found.select_related(*related).defer(bulky, "stretches", "face_edges").prefetch_related(weighed):
        detections[detection.recognition_id].append(detection)
    judged = Annotation.objects.filter(scene__in=scenes).exclude(state=Annotation.State.OPEN)
    annotations = defaultdict(list)
    for annotation in judged.select_related(*related).defer(bulky):
        annotations[annotation.scene_id].append(annotation)
    found_in = {
        scene.pk: combine(scene, detections[scene.recognition_id or 0], annotations[scene.pk]) for scene in scenes
    }
    return _with_checks(found_in, scenes) if any(annotations.values()) else found_in


def _with_checks(found_in: dict[int, list[Finding]], scenes: Sequence[Scene]) -> dict[int, list[Finding]]:
    rows = Check.objects.filter(recognition__in=[scene.recognition_id for scene in scenes])
    checks = {check.annotation_id: check for check in rows}
    return {
        pk: [replace(each, check=checks.get(each.annotation.pk)) if each.annotation else each for each in findings]
        for pk, findings in found_in.items()
    }


def combine(scene: Scene, detections: Sequence[Detection], annotations: Sequence[Annotation]) -> list[Finding]:
    """Each detection of one recognition with its annotation, and then the parts that only people found."""
    recognition = detections[0].recognition_id if detections else None
    partners = {
        each.detection_id: each for each in annotations if each.recognition_id == recognition and each.detection_id
    }
    for state in (Annotation.State.PRESENT, Annotation.State.ABSENT):
        free = [detection for detection in detections if detection.pk not in partners]
        earlier = [each for each in annotations if each.recognition_id != recognition and each.state == state]
        partners |= _by_place(free, earlier, present=state == Annotation.State.PRESENT)
    paired = set(partners.values())
    alone = [each for each in annotations if each not in paired and (each.state == each.State.PRESENT or each.disputed)]
    findings = [Finding(scene, detection, partners.get(detection.pk)) for detection in detections]
    return findings + [Finding(scene, None, annotation) for annotation in alone]


def _by_place(
    detections: Sequence[Detection], annotations: Sequence[Annotation], present: bool
) -> dict[int, Annotation]:
    """That one part is absent says nothing of another in its place."""

    def alike(one: int, other: int) -> bool:
        return kept(detections[one].part) == kept(annotations[other].part)

    outlines = [each.outline for each in detections], [each.outline for each in annotations]
    pairs = pair_places(*outlines, alike, only_alike=not present)
    return {detections[one].pk: annotations[other] for one, other in pairs.items()}
