"""Recording and withdrawing verdicts, and what they make of their annotations. Callers hold the scene's lock."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, cast

import numpy as np
from django.db.models import QuerySet

from recognition import points_json
from recognition.geometry import centre_of
from webrec.review import checking
from webrec.review.models import Annotation, Event, Verdict
from webrec.review.standing import kept
from webrec.scenes.models import Scene


def counting() -> QuerySet[Verdict]:
    return Verdict.objects.filter(undone=False, replaced_by=None)


def meaning(verdict: Verdict) -> object:
    """Verdicts that mean the same agree, however much their poses differ."""
    return Verdict.Action.REJECT if verdict.action == Verdict.Action.REJECT else kept(verdict.part)


def placing(verdict: Verdict) -> dict[str, Any]:
    """Where the verdict puts its part."""
    if verdict.detection and verdict.action in (Verdict.Action.ACCEPT, Verdict.Action.REJECT):
        return {"outline": verdict.detection.outline, "centre": verdict.detection.centre}
    if verdict.revision is None:
        return {}
    outline = [
        points_json(ring) for ring in verdict.revision.faceless_outline.transformed(np.array(verdict.transform)).rings
    ]
    return {"outline": outline, "centre": centre_of(outline)}


def give(event: Event, given: Sequence[tuple[Annotation | None, Verdict]], overruled: Collection[int] = ()) -> None:
    """Save verdicts, each on an annotation or on a place that has none. Each replaces its author's earlier one."""
    scene, known = event.scene, [annotation for annotation, _ in given if annotation]
    fresh = []
    for annotation, verdict in given:
        if annotation is None:
            fresh.append(annotation := Annotation(scene=scene, **_conclusion([verdict])))
        annotation.recognition_id, annotation.detection = scene.recognition_id, verdict.detection
        verdict.annotation, verdict.event, verdict.author = annotation, event, event.actor
    Annotation.objects.bulk_create(fresh)
    Annotation.objects.bulk_update(known, ["recognition", "detection"])
    earlier = list(counting().filter(annotation__in=known))
    saved = {each.annotation_id: each for each in Verdict.objects.bulk_create(verdict for _, verdict in given)}
    for verdict in earlier:
        if verdict.author_id == event.actor_id or verdict.pk in overruled:
            Verdict.objects.filter(pk=verdict.pk).update(replaced_by=saved[verdict.annotation_id])
    _conclude([annotation.pk for annotation in known])
    checking.follow(scene)


def withdraw(event: Event) -> None:
    """What the event's verdicts replaced takes their place again."""
    for replaced in Verdict.objects.filter(replaced_by__event=event).select_related("replaced_by"):
        successor = cast(Verdict, replaced.replaced_by).replaced_by_id
        Verdict.objects.filter(pk=replaced.pk).update(replaced_by=successor)
    event.verdicts.update(undone=True)
    _conclude(list(event.verdicts.values_list("annotation", flat=True)))
    checking.follow(Scene.objects.get(pk=event.scene_id))


def _conclude(annotation_ids: Sequence[int]) -> None:
    by_annotation = defaultdict(list)
    related = ("part__merged_into", "revision", "detection")
    for verdict in counting().filter(annotation__in=annotation_ids).select_related(*related):
        by_annotation[verdict.annotation_id].append(verdict)
    for pk, verdicts in by_annotation.items():
        Annotation.objects.filter(pk=pk).update(**_conclusion(verdicts))
    bare = set(annotation_ids) - set(by_annotation)
    Annotation.objects.filter(pk__in=bare).update(state=Annotation.State.OPEN, disputed=False)


def _conclusion(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    """The earliest verdict holds, so that nobody's word is lost to a later one that they have not seen."""
    first = verdicts[0]
    return placing(first) | {
        "state": Annotation.State.ABSENT if first.action == Verdict.Action.REJECT else Annotation.State.PRESENT,
        "disputed": len({meaning(verdict) for verdict in verdicts}) > 1,
        "part": first.part,
        "revision_id": first.revision_id,
        "transform": first.transform,
    }
