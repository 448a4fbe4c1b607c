from django import template
from django.db.models import QuerySet

from webrec.scenes.models import Scene
from webrec.teams.access import visible_to
from webrec.teams.models import User

register = template.Library()

LATEST = 4


def for_tiles(scenes: QuerySet[Scene]) -> QuerySet[Scene]:
    return scenes.select_related("recognition__job").order_by("-id")


@register.simple_tag
def latest_scenes(user: User) -> QuerySet[Scene]:
    return for_tiles(visible_to(user, Scene.objects.all()))[:LATEST]
