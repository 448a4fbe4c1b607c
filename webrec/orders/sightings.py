"""A scene's findings as the counting takes them."""

from collections.abc import Collection, Sequence
from typing import Any, cast

import numpy as np

from recognition import Outline
from recognition.orders import CUT_SHORT, Check, Photo as EnginePhoto, Sighting
from webrec.catalogue.models import Catalogue, Part, View
from webrec.orders.models import Photo
from webrec.orders.stacks import place_of, stacks_on
from webrec.review.standing import Finding, kept
from webrec.scenes.models import Detection, Scene


def as_seen(photo: Photo, findings: Sequence[Finding], catalogue: Catalogue, drawings: Collection[int]) -> EnginePhoto:
    """`drawings` are the ids of the revisions that the parts have today."""
    scene, stacks = photo.scene, stacks_on(photo, findings)

    def sighting(number: int, finding: Finding) -> Sighting:
        found_as = _found_as(finding.detection)
        parts = tuple(part.key for part in finding.candidates or filter(None, [finding.part]))
        named = finding.detection if found_as else None
        return Sighting(
            Outline(tuple(np.array(ring, float) for ring in place_of(finding))),
            parts if finding.stands else tuple(dict.fromkeys(parts + found_as)),
            quantity=stacks[number].quantity if number in stacks else 1,
            check=_check(finding, catalogue, drawings),
            deviating=bool(named and named.deviating),
            visible=named.visible if named and named.visible is not None else 1,
            confirmed=finding.confirmed,
            rejected=not finding.stands,
            found_as=found_as,
        )

    sightings = tuple(sighting(number, finding) for number, finding in enumerate(findings))
    size = scene.width or 0, scene.height or 0
    return EnginePhoto(scene.name, size, sightings, _caveat(scene, findings), scene.digest or str(scene.pk))


def drawings_among(revisions: Collection[int | None]) -> set[int]:
    """Those that a part has today."""
    views = View.objects.filter(revision__in=set(revisions) - {None}, removed=False)
    return set(views.values_list("revision", flat=True))


def _found_as(detection: Detection | None) -> tuple[str, ...]:
    if detection is None or detection.part is None:
        return ()
    parts = [candidate.part for candidate in detection.candidates] or [detection.part]
    return tuple(dict.fromkeys(cast(Part, kept(part)).key for part in parts))


def _check(finding: Finding, catalogue: Catalogue, drawings: Collection[int]) -> Check:
    is_current = finding.source.revision_id in drawings if finding.inspection else False
    return standing_check(finding.check_result, finding.inspection if is_current else None, finding.part, catalogue)


def standing_check(result: str, inspection: dict[str, Any] | None, part: Part | None, catalogue: Catalogue) -> Check:
    """A pass holds for the tolerance and the drawing of its time. A failure stays until the photo is checked again.

    An `inspection` against an older drawing counts as none.
    """
    tolerance = part and (part.tolerance or catalogue.tolerance)
    if result == Detection.CheckResult.FAIL:
        return "fail"
    if not tolerance:
        return ""
    if not inspection:
        return "outdated"
    if result == Detection.CheckResult.PASS:
        return "pass" if inspection["to_scale"] and inspection["tolerance_mm"] <= tolerance else "outdated"
    return "not-checkable"


def _caveat(scene: Scene, findings: Sequence[Finding]) -> str:
    recognition = scene.recognition
    if recognition is None or recognition.job.unfinished:
        return "it has not been recognised yet"
    if not recognition.job.done:
        return "it could not be recognised; retake or remove it"
    caveats = list(recognition.warnings)
    if recognition.narrowing:
        caveats.append(f"{recognition.narrowing}; recognise it again")
    if any(finding.disputed for finding in findings):
        caveats.append("reviewers disagree about a piece in it")
    if recognition.cut_short and scene.status != Scene.Status.SIGNED_OFF:
        caveats.append(CUT_SHORT)
    return "; ".join(caveats)
