from django import template
from django.db.models import Prefetch, QuerySet

from webrec.scenes.models import Detection, Scene
from webrec.teams.access import visible_to
from webrec.teams.models import User

register = template.Library()

LATEST = 4


def for_tiles(scenes: QuerySet[Scene]) -> QuerySet[Scene]:
    outlines = Prefetch("recognition__detections", Detection.objects.only("recognition", "kind", "outline"))
    return scenes.select_related("recognition__job").prefetch_related(outlines).order_by("-id")


@register.simple_tag
def latest_scenes(user: User) -> QuerySet[Scene]:
    return for_tiles(visible_to(user, Scene.objects.all()))[:LATEST]
