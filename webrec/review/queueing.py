"""The scenes that wait for review, least certain first, and who is looking at which."""

from datetime import timedelta
from typing import Any

import django_filters
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from webrec.catalogue.models import Part
from webrec.jobs.models import UNFINISHED, UNSUCCESSFUL
from webrec.review.models import Annotation, Comment, Visit
from webrec.scenes.models import Detection, Scene
from webrec.teams.models import User

PRESENT_FOR = timedelta(seconds=45)  # after a page last asked for news
SCENES_FOR_CROPS = 100

_OPEN = Q(status__in=(Scene.Status.NEW, Scene.Status.IN_REVIEW))
_WITHOUT_RESULT = Scene._base_manager.filter(recognition__job__state__in=(*UNFINISHED, *UNSUCCESSFUL)).values("pk")
# For most scenes an index answers the first.
_RECOGNISED = Q(lowest_score__isnull=False) | (Q(width__isnull=False) & ~Q(pk__in=_WITHOUT_RESULT))


def least_certain_first(scenes: QuerySet[Scene]) -> QuerySet[Scene]:
    """A scene in which nothing was found has no score, and is the most suspect of all."""
    return scenes.order_by(F("lowest_score").asc(nulls_first=True), "id")


def shown(name: str, user: User) -> Q:
    return {
        "open": _OPEN & _RECOGNISED,
        "mine": _OPEN & _RECOGNISED & Q(assignee=user),
        "unassigned": _OPEN & _RECOGNISED & Q(assignee=None),
        "disputed": Q(pk__in=Annotation.objects.filter(disputed=True).values("scene")),
        "commented": Q(pk__in=Comment.objects.filter(resolved_at=None, reply_to=None).values("scene")),
        "signed-off": Q(status=Scene.Status.SIGNED_OFF),
    }[name]


SHOWN = ("open", "mine", "unassigned", "disputed", "commented", "signed-off")


class QueueFilter(django_filters.FilterSet):
    catalogue = django_filters.NumberFilter()
    batch = django_filters.NumberFilter()
    assignee = django_filters.NumberFilter()
    show = django_filters.ChoiceFilter(
        method="narrow", choices=[(name, name) for name in SHOWN], help_text="The default is `open`."
    )

    def filter_queryset(self, scenes: QuerySet[Scene]) -> QuerySet[Scene]:
        self.form.cleaned_data["show"] = self.form.cleaned_data.get("show") or "open"
        return least_certain_first(super().filter_queryset(scenes))

    def narrow(self, scenes: QuerySet[Scene], name: str, value: Any) -> QuerySet[Scene]:
        return scenes.filter(shown(value, self.request.user))


def with_marks(scenes: QuerySet[Scene]) -> QuerySet[Scene]:
    return scenes.annotate(
        disputed=Exists(Annotation.objects.filter(scene=OuterRef("pk"), disputed=True)),
        commented=Exists(Comment.objects.filter(scene=OuterRef("pk"), resolved_at=None, reply_to=None)),
    )


def unjudged(waiting: QuerySet[Scene], parts: QuerySet[Part] | None) -> QuerySet[Detection]:
    """The named finds that nobody has judged in the least certain scenes, least certain first.

    A scene that was judged under another recognition is left out: only its geometry tells which finds those were.
    """
    judged = Annotation.objects.exclude(state=Annotation.State.OPEN)
    finds = Detection.objects.filter(~Exists(judged.filter(detection=OuterRef("pk"))), kind=Detection.Kind.NAMED)
    if parts is not None:
        finds = finds.filter(part__in=parts)
        waiting = waiting.filter(pk__in=Detection.objects.filter(part__in=parts).values("recognition__scene"))
    earlier = judged.filter(scene=OuterRef("pk")).exclude(recognition=OuterRef("recognition"))
    scenes = waiting.filter(Exists(finds.filter(recognition=OuterRef("recognition"))), ~Exists(earlier))
    recognitions = list(least_certain_first(scenes).values_list("recognition", flat=True)[:SCENES_FOR_CROPS])
    return finds.filter(recognition__in=recognitions).order_by("score", "id")


def next_for(user: User, waiting: QuerySet[Scene], after: Scene | None = None) -> Scene | None:
    """The user's own scenes come first, then those of nobody that nobody else has open. It wraps round at the end."""
    busy = _visits().exclude(user=user).values("scene_id")
    waiting = least_certain_first(waiting.exclude(pk=after.pk) if after else waiting)
    for pool in (waiting.filter(assignee=user), waiting.filter(assignee=None).exclude(pk__in=busy)):
        if scene := (after and pool.filter(_later_than(after)).first()) or pool.first():
            return scene
    return None


def _later_than(scene: Scene) -> Q:
    if scene.lowest_score is None:
        return Q(lowest_score__isnull=False) | Q(pk__gt=scene.pk)
    return Q(lowest_score__gt=scene.lowest_score) | Q(lowest_score=scene.lowest_score, pk__gt=scene.pk)


def visit(scene: Scene, user: User) -> list[str]:
    """Note that a reviewer has the scene open, and name the others who do."""
    now, here = timezone.now(), list(_visits().filter(scene_id=scene.pk).select_related("user"))
    noted = any(each.user_id == user.pk and now - each.seen_at < PRESENT_FOR / 2 for each in here)
    if not noted and scene.owning_team_id in user.reviews_in:
        Visit.objects.update_or_create(user=user, defaults={"scene_id": scene.pk, "seen_at": now})
    return sorted(each.user.username for each in here if each.user_id != user.pk)


def _visits() -> QuerySet[Visit]:
    return Visit.objects.filter(seen_at__gt=timezone.now() - PRESENT_FOR)
