"""What lists say of a scene in short, with people's corrections."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from django.db.models import F

from recognition.drawing import rough_rings
from webrec.review.models import Annotation
from webrec.review.standing import Finding, findings_of
from webrec.scenes.models import Scene
from webrec.web import svg


@dataclass(frozen=True)
class Tile:
    scene: Scene
    parts: int | None = None  # None without a result
    doubts: int | None = None  # what still needs a look
    paths: Sequence[str] = ()  # the rough outlines, for SVG


def tiles_of(scenes: Iterable[Scene]) -> list[Tile]:
    """Outlines are slow to read, so the engine's own summary serves wherever it still holds."""
    scenes = list(scenes)
    judged = Annotation.objects.filter(scene__in=scenes).exclude(state=Annotation.State.OPEN)
    plain = {"state": Annotation.State.PRESENT, "part": F("detection__part"), "recognition": F("scene__recognition")}
    corrections = judged.exclude(pk__in=judged.filter(disputed=False, **plain).values("pk"))
    corrected = set(corrections.values_list("scene", flat=True))
    changed = (scene for scene in scenes if scene.pk in corrected or _may_have_fewer_doubts(scene))
    findings = findings_of(scene for scene in changed if scene.recognition and scene.recognition.found is not None)
    return [_corrected(scene, findings[scene.pk]) if scene.pk in findings else _as_found(scene) for scene in scenes]


def _may_have_fewer_doubts(scene: Scene) -> bool:
    return scene.status == Scene.Status.IN_REVIEW and bool(scene.recognition and scene.recognition.doubts)


def _as_found(scene: Scene) -> Tile:
    if not (result := scene.recognition):
        return Tile(scene)
    return Tile(
        scene, result.found, 0 if scene.status == Scene.Status.SIGNED_OFF else result.doubts, result.rough_outlines
    )


def _corrected(scene: Scene, findings: Sequence[Finding]) -> Tile:
    standing = [each for each in findings if each.stands]
    rings = rough_rings([np.array(each.outline[0]) for each in standing], max(scene.width or 0, scene.height or 0))
    paths = [svg.rings([ring.tolist()]) for ring in rings]
    return Tile(scene, sum(each.part is not None for each in standing), sum(map(_is_doubtful, findings)), paths)


def _is_doubtful(finding: Finding) -> bool:
    if finding.status != "unreviewed" or not finding.detection:
        return finding.disputed
    return bool(not finding.part or finding.candidates or finding.detection.deviating or finding.check_result == "fail")
