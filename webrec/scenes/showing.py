"""Which of its recognitions a scene shows: the newest that has not come to nothing, until the scene is signed off."""

from collections.abc import Callable, Sequence

from django.db.models import Exists, Min, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from webrec.jobs import lifecycle
from webrec.jobs.models import UNSUCCESSFUL, Job
from webrec.scenes.models import Detection, Recognition, Scene

_OPEN = Scene._base_manager.exclude(status=Scene.Status.SIGNED_OFF)

Follower = Callable[[Scene], None]
_FOLLOWERS: list[Follower] = []


def follows_results(follower: Follower) -> Follower:
    """Have a later app's function called, under its lock, with each scene in review that comes to show a result."""
    _FOLLOWERS.append(follower)
    return follower


def tell_followers(ids: Sequence[int]) -> bool:
    """Whether any of these scenes is in review."""
    scenes = Scene._base_manager.filter(pk__in=ids, status=Scene.Status.IN_REVIEW).select_for_update().order_by("id")
    for scene in scenes:
        for follower in _FOLLOWERS:
            follower(scene)
    return bool(scenes)


def lock_open(scenes: Sequence[Scene]) -> list[Scene]:
    """Those that are not signed off, and cannot be until the transaction ends."""
    rows = _OPEN.filter(pk__in=[scene.pk for scene in scenes]).select_for_update().order_by("id")
    ids = set(rows.values_list("pk", flat=True))
    return [scene for scene in scenes if scene.pk in ids]


def show_pending(scenes: Sequence[Scene], recognitions: Sequence[Recognition]) -> None:
    for scene, recognition in zip(scenes, recognitions, strict=True):
        scene.recognition, scene.lowest_score = recognition, None
    Scene.objects.filter(pk__in=[scene.pk for scene in scenes]).update(recognition=_newest(), lowest_score=None)


def show_result(recognition: Recognition, lowest_score: float | None) -> None:
    """The scene has been waiting for it, unless it was cancelled or failed and has been retried."""
    if not recognition.aside:
        waiting = _OPEN.filter(pk=recognition.scene_id, recognition__lte=recognition.pk)
        waiting.update(recognition=recognition.pk, lowest_score=lowest_score)


@lifecycle.when_abandoned("recognize")
def fall_back(jobs: QuerySet[Job]) -> None:
    """A scene that has no other recognition goes on showing why it has no result."""
    stranded = _OPEN.filter(Exists(_newest().query), recognition__in=Recognition.objects.filter(job__in=jobs))
    if ids := list(stranded.values_list("pk", flat=True)):
        finds = Detection.objects.filter(recognition=OuterRef("recognition")).values("recognition").order_by()
        lowest = finds.annotate(lowest=Min(Coalesce("score", 0.0))).values("lowest")
        stranded.update(recognition=_newest())
        _OPEN.filter(pk__in=ids).update(lowest_score=Subquery(lowest))
        tell_followers(ids)


def _newest() -> Subquery:
    usable = Recognition.objects.filter(scene=OuterRef("pk"), aside=False).exclude(job__state__in=UNSUCCESSFUL)
    return Subquery(usable.order_by("-id").values("pk")[:1])
